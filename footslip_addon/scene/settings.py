"""Settings of the character, stage and camera. The command line loads this without Blender."""

from dataclasses import dataclass

from ..options import Settings, option


@dataclass(frozen=True)
class CharacterSettings(Settings):
    character: str = option(
        "subdivided",
        "Character",
        "What the mannequin's parts are shaped like",
        choices={
            "ellipsoids": "Ellipsoids, as in Strawn's study",
            "subdivided": "Subdivided boxes, as in Pražák's study",
            "boxes": "Plain boxes, as in Oesker's study",
        },
    )


@dataclass(frozen=True)
class StageSettings(Settings):
    stage: str = option(
        "grid",
        "Stage",
        "The floor and the background",
        choices={
            "checker": "A checkerboard of 50 cm squares on black",
            "grid": "White lines 10 cm apart on blue, where slip is easiest to see",
            "plain": "Plain blue",
        },
    )


@dataclass(frozen=True)
class CameraSettings(Settings):
    camera: str = option(
        "follow",
        "Camera",
        "Where the camera stands and how it moves",
        choices={
            "side": "Still, square to the path; best for gliding and moonwalking",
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
        choices={"in": "Towards the character", "out": "Away from the character"},
    )
