"""Settings of the character, stage and camera. The command line loads this without Blender."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import FootslipError
from ..options import Settings, option

# Linear RGB. Blender stores a choice by its position, so add new ones at the end.
COLOURS = {
    "orange": (0.8, 0.42, 0.16),
    "blue": (0.16, 0.48, 0.95),
    "grey": (0.5, 0.5, 0.5),
    "white": (0.85, 0.85, 0.85),
    "red": (0.75, 0.07, 0.06),
    "yellow": (0.85, 0.7, 0.07),
    "green": (0.14, 0.55, 0.16),
}

# The options that only one camera reads.
CAMERA_OPTIONS = {
    "dolly": ("dolly", "dolly_range"),
    "strawn-tracking": ("track_speed",),
    "orbit": ("orbit_speed",),
}


def colour_option(default: str, help: str) -> Any:
    return option(default, "Colour", help, choices={name: name.title() for name in COLOURS})


@dataclass(frozen=True)
class CharacterSettings(Settings):
    character: str = option(
        "subdivided",
        "Character",
        "What the mannequin's parts are shaped like",
        files=(".glb", ".gltf", ".vrm", ".fbx", ".blend"),
        choices={
            "ellipsoids": "Ellipsoids, as in Strawn's study",
            "subdivided": "Subdivided boxes, as in Pražák's study",
            "boxes": "Plain boxes, as in Oesker's study",
        },
    )
    colour: str = colour_option("orange", "The mannequin's colour")

    @property
    def file(self) -> str:
        """That of the user's own character, or "" for a mannequin."""
        return self.character if self.options()["character"].names_file(self.character) else ""

    def check_undressed(self, dressed: bool) -> None:
        if dressed and self.file:
            raise FootslipError(
                f"a generated garment fits only a mannequin, and not {Path(self.file).name}; set "
                "the garment to none. For a garment of your own, use the Cloth panel in Blender"
            )


@dataclass(frozen=True)
class StageSettings(Settings):
    stage: str = option(
        "irregular",
        "Stage",
        "The floor and the background",
        choices={
            "checker": "A checkerboard of 50 cm squares on black",
            "grid": "White lines 10 cm apart on blue, as in Pražák's study",
            "plain": "Plain blue",
            "black": "Nothing but black, as in McDonnell's cloth experiments",
            "white": "Grey lines 50 cm apart on white, as in McDonnell's test of view rates",
            "square": "A paved town square",
            "irregular": "White lines unevenly spaced on blue; they never seem to run backwards",
        },
        files=(".blend", ".hdr", ".exr"),
    )

    def file(self) -> Path | None:
        """The user's own stage, if it is not a built-in one."""
        return Path(self.stage) if self.options()["stage"].names_file(self.stage) else None


@dataclass(frozen=True)
class CameraSettings(Settings):
    camera: str = option(
        "follow",
        "Camera",
        "Where the camera stands and how it moves",
        choices={
            "side": "Still, side-on to the path; best for gliding and moonwalking",
            "front": "Still, facing the character; best for sideways slip",
            "three-quarter": "Still, from ahead and to one side",
            "strawn-still": "Strawn's still camera: 35° high, 4.25 m from the path",
            "strawn-tracking": "Strawn's moving camera: 2.1 m/s beside the path, kept centred",
            "follow": "Travels with the character, smoothly",
            "orbit": "Circles the character",
            "dolly": "Travels with the character while closing in or drawing back",
        },
    )
    dolly: str = option(
        "in",
        "Dolly",
        "Which way the dolly camera moves",
        choices={"in": "Looming: towards the character", "out": "Receding: away from it"},
    )
    dolly_range: float = option(
        2.0, "Dolly Range", "The dolly's farthest distance over its nearest", limits=(1, 20)
    )
    track_speed: float = option(
        2.1,
        "Track Speed",
        "How fast Strawn's moving camera travels. Negative goes the opposite way to the character",
        limits=(-20, 20),
        unit="m/s",
    )
    orbit_speed: float = option(
        30.0, "Orbit Speed", "How fast the orbit goes round", limits=(-360, 360), unit="deg/s"
    )
    swing: float = option(
        0.0,
        "Swing",
        "Moves the camera round the character, clockwise from above",
        limits=(-180, 180),
        unit="deg",
    )
    tilt: float = option(
        0.0, "Tilt", "Raises the camera, to look further down", limits=(-15, 75), unit="deg"
    )
    distance: float = option(
        0.0,
        "Distance",
        "How far the camera is from the character's path, over the ground. 0 is automatic",
        limits=(0, 200),
        unit="m",
    )
    fit: bool = option(
        True, "Fit", "Stand farther off than Distance if the character would leave the picture"
    )
