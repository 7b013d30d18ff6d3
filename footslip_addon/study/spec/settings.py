"""Every setting of a study file."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...errors import FootslipError
from ...formats.settings import ImportSettings
from ...motion.generate.hop import HopSettings
from ...motion.generate.walk import WalkSettings
from ...options import Option, Settings, option, redeclared
from ...render.settings import RenderSettings, StartSettings
from ...slip.clean.settings import CleanSettings
from ...slip.inject import InjectSettings
from ...stimuli.cloth.fabric import ClothSettings
from ...stimuli.crowd.atlas import ImpostorSettings
from ...stimuli.crowd.settings import MOST_FIGURES, CrowdCameraSettings, CrowdSettings, SeedSettings
from ...stimuli.settings import CameraSettings, CharacterSettings, StageSettings, colour_option
from ...stimuli.soccer.settings import MatchSettings
from . import edits

GENERATED, HOP, NONE, SECOND = "generated", "hop", "none", "second"
GENERATORS = {GENERATED: "walk", HOP: "hop"}  # names in place of a file, and their sections
_FITTED = "0 fits it to the set"

Value = bool | int | float | str
Values = Mapping[str, Value]  # by keys such as inject.front


@dataclass(frozen=True)
class MotionSection(ImportSettings, StartSettings):
    file: str = option(GENERATED, "File", f"A BVH file, a pattern with *, {GENERATED} or {HOP}")
    skip_standing: bool = option(
        False,
        "Skip Standing",
        "Then also skip to where it is under way, as far as its length allows",
    )
    loop: bool = option(False, "Loop", "Repeat the part that loops best, as baked poses")


@dataclass(frozen=True)
class CleanSection(CleanSettings):
    method: str = option(
        NONE,
        "Method",
        "The cleanup that follows the injection",
        choices={NONE: "Leave the slip", **(CleanSettings.options()["method"].choices or {})},
    )


@dataclass(frozen=True)
class PlaceSection(Settings):
    ahead: float = option(0.0, "Ahead", "Moves the path along itself", limits=(-50, 50), unit="m")
    left: float = option(0.0, "Left", "Moves the path sideways", limits=(-50, 50), unit="m")
    heading: float = option(
        0.0,
        "Heading",
        "Turns the path to the left about its middle",
        limits=(-360, 360),
        unit="deg",
    )


@dataclass(frozen=True)
class StageSection(StageSettings):
    length: float = option(
        0.0, "Length", f"Of the area walked on. {_FITTED}", limits=(0, 60), unit="m"
    )
    width: float = option(
        0.0, "Width", f"Of the area walked on. {_FITTED}", limits=(0, 60), unit="m"
    )


@dataclass(frozen=True)
class CameraSection(CrowdCameraSettings):
    camera: str = redeclared(CrowdCameraSettings, "camera", CameraSettings().camera)
    locked: bool = option(
        False, "Locked", "A moving camera goes with the unedited motion, whatever was injected"
    )


@dataclass(frozen=True)
class ImpostorSection(ImpostorSettings):
    shown: bool = option(False, "Shown", "Show the character as an impostor")


@dataclass(frozen=True)
class CrowdSection(CrowdSettings):
    count: int = option(
        0, "Count", "Copies of the character, in its place", limits=(0, MOST_FIGURES)
    )


@dataclass(frozen=True)
class MatchSection(MatchSettings):
    file: str = option("", "File", f"Tracks to show in place of any character, or {GENERATED}")


@dataclass(frozen=True)
class DistractorSection(Settings):
    count: int = option(0, "Count", "Other walkers, who do not slip", limits=(0, 48))
    lanes: str = option(
        "behind",
        "Lanes",
        "Where they walk",
        choices={"behind": "On the character's left, beyond it from the side", "both": "Each side"},
    )
    colour: str = colour_option("grey", "Their colour")
    clearance: float = option(
        0.0, "Clearance", f"From the middle to the first lane. {_FITTED}", limits=(0, 40), unit="m"
    )


@dataclass(frozen=True)
class RenderSection(RenderSettings):
    engine: str = option(
        "cycles",
        "Engine",
        "The renderer. A study names it, so that every machine uses the same",
        choices={
            name: about
            for name, about in (RenderSettings.options()["engine"].choices or {}).items()
            if name != "auto"
        },
    )
    blank: int = option(0, "Blank Frames", "How many frames at each end are black", limits=(0, 600))

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(side % 2 for side in self.pixels()):
            raise FootslipError(f"size must have an even width and height, not {self.size}")


ROLE: dict[str, type[Settings]] = {
    "motion": MotionSection,
    "walk": WalkSettings,
    "hop": HopSettings,
    **edits.SECTIONS,
    "inject": InjectSettings,
    "clean": CleanSection,
    "character": CharacterSettings,
    "place": PlaceSection,
    "cloth": ClothSettings,
    "impostor": ImpostorSection,
}
SETTING: dict[str, type[Settings]] = {
    "stage": StageSection,
    "camera": CameraSection,
    "distractors": DistractorSection,
    "crowd": CrowdSection,
    "match": MatchSection,
    "render": RenderSection,
}
SECTIONS = ROLE | {f"{SECOND}.{name}": kind for name, kind in ROLE.items()} | SETTING

# Each key's settings class and option.
KEYS: dict[str, tuple[type[Settings], str]] = {"seed": (SeedSettings, "seed")} | {
    f"{section}.{name}": (kind, name)
    for section, kind in SECTIONS.items()
    for name in kind.options()
}


def option_of(key: str) -> Option:
    kind, name = KEYS[key]
    return kind.options()[name]


def is_file(key: str) -> bool:
    return key.endswith(".file")
