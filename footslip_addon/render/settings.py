"""What to render with, and how large. Loads without Blender."""

import re
from dataclasses import dataclass, replace

from ..errors import OptionError
from ..options import Settings, option

SIDES = (16, 8192)  # pixels
ENGINE_NAMES = {"eevee": "Eevee", "cycles": "Cycles", "workbench": "Workbench"}
SAMPLES = {"eevee": 4, "cycles": 8, "workbench": 5}  # Workbench's number is fixed
QUICK_SAMPLES = SAMPLES | {"eevee": 3}
STAGE_FILE_SAMPLES = 64  # where the light comes from a user's stage, and has to be traced


@dataclass(frozen=True)
class RenderSettings(Settings):
    engine: str = option(
        "auto",
        "Engine",
        "The renderer",
        choices={
            "auto": "Eevee where it can use a GPU, and otherwise Cycles",
            "eevee": "Quick on a GPU, and slow without one",
            "cycles": "Ray traced, and quick even without a GPU",
            "workbench": "A quick draft",
        },
    )
    size: str = option("640x480", "Size", "Width and height in pixels, as in 1280x720")
    fps: float = option(30.0, "Frame Rate", "Frames per second", limits=(1, 240), unit="fps")
    seconds: float = option(
        0.0, "Length", "Render only this much from the start. 0 is all", limits=(0, 1e5), unit="s"
    )
    samples: int = option(
        0,
        "Samples",
        "Samples per pixel. 0 is {cycles} in Cycles and {eevee} in Eevee".format(**QUICK_SAMPLES),
        limits=(0, 4096),
    )
    device: str = option(
        "auto",
        "Device",
        "What Cycles renders on",
        choices={"auto": "A GPU where Blender has one", "cpu": "The processor"},
    )
    quick: bool = option(True, "Quick", "Take the shortcuts that change the picture very slightly")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.pixels()

    def pixels(self) -> tuple[int, int]:
        match = re.fullmatch(r"\s*(\d{1,6})\s*[x×*,]\s*(\d{1,6})\s*", self.size, re.I)
        if not match or not all(SIDES[0] <= int(side) <= SIDES[1] for side in match.groups()):
            raise OptionError(
                "size", f"must be WxH with each from {SIDES[0]} to {SIDES[1]}, not {self.size}"
            )
        return int(match[1]), int(match[2])

    def aspect(self) -> float:
        width, height = self.pixels()
        return width / height

    def sample_count(self) -> int:
        """Samples per pixel. The engine must not be "auto"."""
        usual = (QUICK_SAMPLES if self.quick else SAMPLES)[self.engine]
        return self.samples if self.samples and self.engine != "workbench" else usual

    def for_stage_file(self) -> "RenderSettings":
        return replace(self, samples=self.samples or STAGE_FILE_SAMPLES)


@dataclass(frozen=True)
class StartSettings(Settings):
    start: float = option(
        0.0, "Start", "How much to skip after the rest pose", limits=(0, 1e5), unit="s"
    )
