"""The sections of a study file, and every key in them."""

from collections.abc import Mapping
from dataclasses import dataclass, make_dataclass
from pathlib import Path

from ...edit.catalogue import EDITS, Edit
from ...errors import OptionError
from ...formats.settings import ImportSettings
from ...motion.clip import FPS_LIMITS
from ...motion.generate.hop import HopSettings
from ...motion.generate.walk import WalkSettings
from ...motion.generate.walk_styles import STIFF
from ...options import Option, Settings, option, redeclared
from ...render.settings import RenderSettings, StartSettings
from ...slip.clean.settings import CleanSettings
from ...slip.inject import InjectSettings
from ...stimuli.cloth.fabric import ClothSettings
from ...stimuli.crowd.atlas import ImpostorSettings
from ...stimuli.crowd.settings import MAX_FIGURES, CrowdCameraSettings, CrowdSettings, SeedSettings
from ...stimuli.settings import CameraSettings, CharacterSettings, StageSettings, colour_option
from ...stimuli.soccer.settings import MatchSettings

GENERATED, HOP, NONE, SECOND = "generated", "hop", "none", "second"
GENERATORS = {GENERATED: "walk", HOP: "hop"}  # names in place of a file, and their sections
VIDEO_FILE = "video.file"  # no key of a study file; [compare] gives it to its videos' cells
BODY_OPTIONS = ("skeleton", "body_model")

Value = bool | int | float | str
Values = Mapping[str, Value]  # by keys such as inject.front


@dataclass(frozen=True)
class MotionSection(ImportSettings, StartSettings):
    file: str = option(GENERATED, "File", f"A motion file, a pattern with *, {GENERATED} or {HOP}")
    skip_standing: bool = option(
        False, "Skip Standing", "After the start, also skip any standing, if enough is left"
    )
    loop: bool = option(False, "Loop", "Repeat the part that loops best, as baked poses")
    same_body: bool = option(
        False, "Same Body", "Show it on one standard skeleton, with the slip that it has"
    )
    contacts: str = option(
        "", "Contacts", "The frames on the ground, as in left 0-18, right 16-33. Empty finds them"
    )
    repeat: bool = option(
        False, "Repeat", "Play a single cycle over and over, with the travel that its feet show"
    )
    prefilter: float = option(
        0.0,
        "Prefilter",
        "Take out what is too quick for this frame rate. 0 is off, in the edits too",
        limits=(0, FPS_LIMITS[1]),
        unit="fps",
    )


@dataclass(frozen=True)
class CleanSection(CleanSettings):
    method: str = option(
        NONE,
        "Method",
        "The cleanup that follows the injection",
        choices={NONE: "Leave the slip", **(CleanSettings.options()["method"].choices or {})},
    )


@dataclass(frozen=True)
class WalkSection(WalkSettings):
    style: str = redeclared(WalkSettings, "style", STIFF)  # version 1's; see `defaults`


@dataclass(frozen=True)
class PlaceSection(Settings):
    ahead: float = option(0.0, "Ahead", "Moves the path along itself", limits=(-50, 50), unit="m")
    left: float = option(0.0, "Left", "Moves the path sideways", limits=(-50, 50), unit="m")
    heading: float = option(
        0.0, "Heading", "Turns the path left about its middle", limits=(-360, 360), unit="deg"
    )


@dataclass(frozen=True)
class StageSection(StageSettings):
    """With the size of the area walked on."""

    stage: str = redeclared(StageSettings, "stage", "grid")  # version 1's; see `defaults`
    length: float = option(0.0, "Length", "0 fits it to the set", limits=(0, 60), unit="m")
    width: float = option(0.0, "Width", "0 fits it to the set", limits=(0, 60), unit="m")


@dataclass(frozen=True)
class CameraSection(CrowdCameraSettings):
    camera: str = redeclared(CrowdCameraSettings, "camera", CameraSettings().camera)
    locked: bool = option(
        False, "Locked", "A moving camera follows the motion as it was before the injection"
    )


@dataclass(frozen=True)
class ImpostorSection(ImpostorSettings):
    shown: bool = option(False, "Shown", "Show the character as an impostor")


@dataclass(frozen=True)
class CrowdSection(CrowdSettings):
    count: int = option(
        0, "Count", "Copies of the character to show instead of it", limits=(0, MAX_FIGURES)
    )
    tops: bool = redeclared(CrowdSettings, "tops", False)  # version 1's; see `defaults`


@dataclass(frozen=True)
class MatchSection(MatchSettings):
    file: str = option("", "File", f"Tracks to show in place of any character, or {GENERATED}")
    view: float = redeclared(MatchSettings, "view", 30.0)  # version 1's; see `defaults`
    clock: str = redeclared(MatchSettings, "clock", "ticks")  # likewise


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
    style: str = redeclared(WalkSection, "style", STIFF)
    clearance: float = option(
        0.0,
        "Clearance",
        "From the middle to the first lane. 0 fits it to the set",
        limits=(0, 40),
        unit="m",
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
    quick: bool = redeclared(RenderSettings, "quick", False)
    blank: int = option(0, "Blank Frames", "How many frames at each end are black", limits=(0, 600))

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(side % 2 for side in self.pixels()):
            raise OptionError("size", f"must have an even width and height, not {self.size}")


@dataclass(frozen=True, kw_only=True)
class _SecondClip(Settings):
    file: str = option("", "File", f"The second clip: a motion file, {GENERATED} or {HOP}")
    clip: str = option("", "Clip", "Which of that file's clips, if it has several")


def _edit_section(name: str, edit: Edit) -> type[Settings]:
    """An edit's settings, with a `file` if it needs one, and with defaults that leave it off."""
    bases = (edit.settings, _SecondClip) if "file" in edit.enabled_by else (edit.settings,)
    fields = [
        (key, str, redeclared(edit.settings, key, NONE, {NONE: "Leave the motion as it is"}))
        for key, spec in edit.settings.options().items()
        if key in edit.enabled_by and spec.choices
    ]
    return make_dataclass(f"{name.title()}Section", fields, bases=bases, frozen=True, kw_only=True)


CHARACTER_SECTIONS: dict[str, type[Settings]] = {
    "motion": MotionSection,
    "walk": WalkSection,
    "hop": HopSettings,
    **{name: _edit_section(name, edit) for name, edit in EDITS.items()},
    "inject": InjectSettings,
    "clean": CleanSection,
    "character": CharacterSettings,
    "place": PlaceSection,
    "cloth": ClothSettings,
    "impostor": ImpostorSection,
}
SECTIONS: dict[str, type[Settings]] = {
    **CHARACTER_SECTIONS,
    **{f"{SECOND}.{name}": kind for name, kind in CHARACTER_SECTIONS.items()},
    "stage": StageSection,
    "camera": CameraSection,
    "distractors": DistractorSection,
    "crowd": CrowdSection,
    "match": MatchSection,
    "render": RenderSection,
}

# Each key's settings class and option.
KEYS: dict[str, tuple[type[Settings], str]] = {"seed": (SeedSettings, "seed")} | {
    f"{section}.{name}": (kind, name)
    for section, kind in SECTIONS.items()
    for name in kind.options()
}


def option_of(key: str) -> Option:
    kind, name = KEYS[key]
    return kind.options()[name]


def is_amount(key: str) -> bool:
    """Whether it says how much of an artifact is injected."""
    return key.removeprefix(f"{SECOND}.").startswith("inject.") and not key.endswith("clean_first")


def is_file(key: str) -> bool:
    return key.endswith(".file")


def is_body(key: str) -> bool:
    """Whether it may name a file that says which body a motion is of."""
    return key.endswith(tuple(f"motion.{name}" for name in BODY_OPTIONS))


def may_name_file(key: str) -> bool:
    return is_file(key) or is_body(key) or (key in KEYS and bool(option_of(key).files))


def is_path(key: str, value: Value) -> bool:
    """Whether a checked value is a file's or folder's path, and not a name such as a layout's."""
    return may_name_file(key) and Path(str(value)).is_absolute()


def without_files(values: Values) -> dict[str, Value]:
    """For digests: a file counts by its contents and not its path, so a study can be moved."""
    return {k: v for k, v in values.items() if not (is_file(k) or is_path(k, v))}
