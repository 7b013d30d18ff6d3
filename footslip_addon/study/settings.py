"""Every setting of a study file, and the `Shot` that one cell's values make."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from ..errors import FootslipError
from ..feet.capture import ImportSettings
from ..feet.clean_settings import CleanSettings
from ..feet.inject import InjectSettings
from ..motion.walk import WalkSettings
from ..options import Settings, option
from ..render.settings import RenderSettings
from ..scene.settings import MOVES, CameraSettings, CharacterSettings, StageSettings, colour_option

GENERATED, NONE, SECOND = "generated", "none", "second"
SECOND_APART = 1.0  # metres ahead and to the left, where it is in view from the side and the front
_FITTED = "0 fits it to the set"

Value = bool | int | float | str
Values = Mapping[str, Value]  # by keys such as inject.front


@dataclass(frozen=True)
class SeedSettings(Settings):
    seed: int = option(0, "Seed", "Sets Cycles' noise and the distractors", limits=(0, 2**31 - 1))


@dataclass(frozen=True)
class MotionSettings(ImportSettings):
    file: str = option(GENERATED, "File", f"A BVH file, a pattern with *, or {GENERATED}")
    start: float = option(
        0.0, "Start", "How much to skip after the rest pose", limits=(0, 1e5), unit="s"
    )
    skip_standing: bool = option(
        False,
        "Skip Standing",
        "Then also skip to where it is under way, as far as its length allows",
    )


@dataclass(frozen=True)
class RepairSettings(CleanSettings):
    method: str = option(
        NONE,
        "Method",
        "The cleanup that follows the injection",
        choices={NONE: "Leave the slip", **(CleanSettings.options()["method"].choices or {})},
    )


@dataclass(frozen=True)
class PlaceSettings(Settings):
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
class FloorSettings(StageSettings):
    length: float = option(
        0.0, "Length", f"Of the area walked on. {_FITTED}", limits=(0, 60), unit="m"
    )
    width: float = option(
        0.0, "Width", f"Of the area walked on. {_FITTED}", limits=(0, 60), unit="m"
    )


@dataclass(frozen=True)
class ViewSettings(CameraSettings):
    locked: bool = option(
        False, "Locked", "A moving camera goes with the unedited motion, whatever was injected"
    )


@dataclass(frozen=True)
class DistractorSettings(Settings):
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
class ClipSettings(RenderSettings):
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
    "motion": MotionSettings,
    "walk": WalkSettings,
    "inject": InjectSettings,
    "clean": RepairSettings,
    "character": CharacterSettings,
    "place": PlaceSettings,
}
SETTING: dict[str, type[Settings]] = {
    "stage": FloorSettings,
    "camera": ViewSettings,
    "distractors": DistractorSettings,
    "render": ClipSettings,
}
SECTIONS = ROLE | {f"{SECOND}.{name}": kind for name, kind in ROLE.items()} | SETTING

# Each key's settings class and option.
KEYS: dict[str, tuple[type[Settings], str]] = {"seed": (SeedSettings, "seed")} | {
    f"{section}.{name}": (kind, name)
    for section, kind in SECTIONS.items()
    for name in kind.options()
}


@dataclass(frozen=True)
class Role:
    """One character and what it does."""

    motion: MotionSettings
    walk: WalkSettings
    inject: InjectSettings
    clean: RepairSettings
    character: CharacterSettings
    place: PlaceSettings

    def unedited(self) -> "Role":
        return replace(self, inject=InjectSettings(), clean=RepairSettings())


@dataclass(frozen=True)
class Shot:
    """All that a study says of one clip. What has no effect on it is left at its default."""

    seed: int
    roles: tuple[Role, ...]
    stage: FloorSettings
    camera: ViewSettings
    distractors: DistractorSettings
    render: ClipSettings

    def values(self) -> dict[str, Value]:
        """The fewest values from which `shot_of` makes this shot."""
        parts = vars(self.roles[0]) | {name: getattr(self, name) for name in SETTING}
        values: dict[str, Value] = {"seed": self.seed} if self.seed else {}
        values |= {f"{s}.{k}": v for s, part in parts.items() for k, v in part.changed().items()}
        for role in self.roles[1:]:
            own = {f"{s}.{k}": v for s, part in vars(role).items() for k, v in vars(part).items()}
            first = {f"{s}.{k}": v for s in ROLE for k, v in vars(parts[s]).items()}
            kept = (key for key in own if own[key] != first[key] or key in _SET_APART)
            values |= {f"{SECOND}.{key}": own[key] for key in kept}
        return values


_SET_APART = ("character.colour", "place.ahead", "place.left")


def is_file(key: str) -> bool:
    return key.endswith("motion.file")


def shot_of(values: Values) -> Shot:
    """A second character is there if any of its keys is, and takes the rest from the first."""
    given: dict[str, dict[str, Any]] = {section: {} for section in ("", *SECTIONS)}
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        given[section][name] = value
    roles = [_role(given)]
    if any(given[f"{SECOND}.{section}"] for section in ROLE):
        first = roles[0]
        apart: dict[str, dict[str, Any]] = {
            "character": {"colour": "blue"},
            "place": {
                name: getattr(first.place, name) + SECOND_APART for name in ("ahead", "left")
            },
        }
        roles.append(_role({s: given[s] | apart.get(s, {}) | given[f"{SECOND}.{s}"] for s in ROLE}))

    kind = given["camera"].get("camera")
    unread = {name for other, names in MOVES.items() if other != kind for name in names}
    given["camera"] = {name: value for name, value in given["camera"].items() if name not in unread}
    if not given["distractors"].get("count"):
        given["distractors"] = {}
    if given["render"].get("engine") == "workbench":
        given["render"].pop("samples", None)
    parts = {section: _made(section, frozenset(given[section].items())) for section in SETTING}
    return Shot(given[""].get("seed", 0), tuple(roles), **parts)


def _role(given: dict[str, dict[str, Any]]) -> Role:
    parts = {section: given[section] for section in ROLE}
    if parts["motion"].get("file", GENERATED) == GENERATED:
        parts["motion"] = {"start": parts["motion"].get("start", 0.0)}
    else:
        parts["walk"] = {}
    if parts["clean"].get("method", NONE) == NONE:
        parts["clean"] = {}
    return Role(**{section: _made(section, frozenset(parts[section].items())) for section in ROLE})


@lru_cache(maxsize=4096)
def _made(section: str, values: frozenset[tuple[str, Value]]) -> Any:
    """Cells share most of their settings, so they share the objects."""
    try:
        return SECTIONS[section](**dict(values))
    except FootslipError as error:
        raise FootslipError(f"in [{section}], {error.cause}") from error
