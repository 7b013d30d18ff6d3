"""Settings of a crowd, and of its stage and camera. Loads without Blender."""

from dataclasses import dataclass

from ...errors import FootslipError
from ...options import Settings, option, redeclared
from ..cloth.fabric import ClothSettings
from ..settings import CameraSettings, StageSettings

MOST_FIGURES = 100_000
USUAL_SECONDS, LONGEST = 4.0, 120.0
CROWD_CAMERAS = {
    "pan": "Slides past a crowd from left to right",
    "corridor": "Runs up a corridor through a crowd, and back",
    "circle": "Still, where a texel is a pixel, while the figures go round a circle",
}
CROWD_MOVES = {"pan": ("pan_speed",), "corridor": ("run_speed",), "circle": ("radius", "direction")}


def check_crowd(system: str, dressed: bool, detail: str, seconds: float) -> None:
    if system == "high-low" and not (dressed and detail == "high"):
        raise FootslipError("high-low differs only in its garment, so it needs one in high detail")
    if seconds > LONGEST:
        raise FootslipError(f"a crowd may last {LONGEST:g} s, not {seconds:g}")


@dataclass(frozen=True)
class SeedSettings(Settings):
    seed: int = option(0, "Seed", "Sets all that is left to chance", limits=(0, 2**31 - 1))


@dataclass(frozen=True)
class CrowdSettings(Settings):
    count: int = option(100, "Count", "How many figures there are", limits=(1, MOST_FIGURES))
    system: str = option(
        "high-impostor",
        "System",
        "What the figures are made of, near and far",
        choices={
            "high": "Detailed geometry everywhere",
            "high-low": "Far figures wear the coarse garment",
            "high-impostor": "Far figures are impostors",
        },
    )
    vary_colour: bool = option(True, "Vary Colour", "Give each figure its own colours")


@dataclass(frozen=True)
class CrowdClothSettings(ClothSettings):
    garment: str = redeclared(ClothSettings, "garment", "short-skirt")


@dataclass(frozen=True)
class CrowdStageSettings(StageSettings):
    stage: str = redeclared(StageSettings, "stage", "square")


@dataclass(frozen=True)
class CrowdCameraSettings(CameraSettings):
    camera: str = redeclared(CameraSettings, "camera", "pan", CROWD_CAMERAS)
    pan_speed: float = option(2.0, "Pan Speed", "How fast the pan is", limits=(0, 20), unit="m/s")
    run_speed: float = option(
        4.0, "Run Speed", "How fast the camera runs along the corridor", limits=(0, 20), unit="m/s"
    )
    radius: float = option(
        2.0, "Radius", "Of the circle, if all fit on it", limits=(0.5, 100), unit="m"
    )
    direction: str = option(
        "anticlockwise",
        "Direction",
        "Which way the figures go round the circle",
        choices={way: f"{way.title()} from above" for way in ("anticlockwise", "clockwise")},
    )
