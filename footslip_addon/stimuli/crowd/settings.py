"""Settings of a crowd, and of its stage and camera."""

from dataclasses import dataclass

from ...errors import FootslipError
from ...options import Settings, option, redeclared
from ..cloth.fabric import ClothSettings
from ..settings import CameraSettings, StageSettings

MAX_FIGURES = 100_000
DEFAULT_SECONDS, MAX_SECONDS = 4.0, 120.0
CROWD_CAMERAS = {
    "pan": "Slides past a crowd from left to right",
    "corridor": "Runs up a corridor through a crowd, and back",
    "circle": "Still, at the distance where one texel covers one pixel; figures walk in a circle",
}
CROWD_OPTIONS = {
    "pan": ("pan_speed",),
    "corridor": ("run_speed",),
    "circle": ("radius", "direction"),
}


def check_crowd(system: str, dressed: bool, detail: str, seconds: float) -> None:
    if system == "high-low" and not (dressed and detail == "high"):
        raise FootslipError("high-low changes only the garment, so it needs one in high detail")
    if seconds > MAX_SECONDS:
        raise FootslipError(f"a crowd may last {MAX_SECONDS:g} s, not {seconds:g}")


@dataclass(frozen=True)
class SeedSettings(Settings):
    seed: int = option(0, "Seed", "Fixes every random choice", limits=(0, 2**31 - 1))


@dataclass(frozen=True)
class CrowdSettings(Settings):
    count: int = option(100, "Count", "How many figures there are", limits=(1, MAX_FIGURES))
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
    tops: bool = option(True, "Tops", "Give a dressed mannequin a top in its garment's colour")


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
        2.0, "Radius", "The circle's radius, if all figures fit", limits=(0.5, 100), unit="m"
    )
    direction: str = option(
        "anticlockwise",
        "Direction",
        "Which way the figures go round the circle",
        choices={way: f"{way.title()} from above" for way in ("anticlockwise", "clockwise")},
    )
