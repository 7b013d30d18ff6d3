"""What a user may say about a file, in place of what would be worked out."""

from dataclasses import dataclass

from ..errors import OptionError
from ..motion.clip import FPS_LIMITS
from ..options import option
from ..slip.contacts.legs import LegSettings
from .space import UP_AXES

UNITS = {
    "m": 1.0,
    "ft": 0.3048,
    "dm": 0.1,
    "cmu": 0.0254 / 0.45,
    "in": 0.0254,
    "cm": 0.01,
    "mm": 0.001,
}
AUTO = "auto"


@dataclass(frozen=True)
class ImportSettings(LegSettings):
    units: str = option(
        AUTO, "Units", f"The file's unit of length: auto, {', '.join(UNITS)}, or metres per unit"
    )
    up: str = option(
        AUTO,
        "Up Axis",
        "The axis that points up in the file",
        choices={AUTO: "Work it out from the motion"} | {a: f"{a} points up" for a in UP_AXES},
    )
    floor: str = option(AUTO, "Floor", "Height of the floor in the file, in metres, or auto")
    source_fps: float = option(
        0.0,
        "Source Rate",
        "Frames per second of the file. 0 takes it from the file, or from its layout",
        limits=(0, FPS_LIMITS[1]),
        unit="fps",
    )
    first_frame: int = option(
        -1,
        "First Frame",
        "The first frame of motion, counted from 0. Earlier frames are a rest pose. -1 detects it",
        limits=(-1, 10**8),
    )

    clip: str = option(
        "",
        "Clip",
        "Which of the file's clips: names, patterns with * or numbers from 0, separated by "
        "semicolons. Leave empty for all",
        is_list=True,
    )
    skeleton: str = option(
        "",
        "Skeleton",
        "For an array of joint positions: a layout's name, or a file that has the same joints. "
        "Leave empty to work it out",
    )
    body_model: str = option(
        "", "Body Model", "For SMPL parameters: the model's file or folder, for the body's own legs"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.source_fps < FPS_LIMITS[0]:
            raise OptionError("source_fps", f"must be 0, or at least {FPS_LIMITS[0]:g}")
        self.metres_per_unit()
        self.floor_height()

    def metres_per_unit(self) -> float | None:
        name = self.units.strip().lower()
        return UNITS.get(name) or _number("units", name, 1e-6, 1e3, ", ".join([AUTO, *UNITS]))

    def floor_height(self) -> float | None:
        return _number("floor", self.floor.strip().lower(), -1e4, 1e4, AUTO)


def _number(name: str, text: str, low: float, high: float, words: str) -> float | None:
    if text in (AUTO, ""):
        return None
    try:
        if low <= (value := float(text.replace(",", "."))) <= high:
            return value
    except ValueError:
        pass
    raise OptionError(name, f"must be {words}, or from {low:g} to {high:g} metres, not {text}")
