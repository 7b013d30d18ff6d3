"""The `Shot` that one cell's values make."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from ...edit.settings import EditSettings, RetimeSettings
from ...errors import FootslipError
from ...motion.generate.hop import HopSettings
from ...motion.generate.walk import WalkSettings
from ...slip.inject import InjectSettings
from ...stimuli.cloth.fabric import NO_GARMENT, ClothSettings
from ...stimuli.crowd.settings import (
    CROWD_CAMERAS,
    CROWD_MOVES,
    USUAL_SECONDS,
    CrowdCameraSettings,
    CrowdClothSettings,
    CrowdStageSettings,
    check_crowd,
)
from ...stimuli.settings import MOVES, CharacterSettings
from ...stimuli.soccer.settings import TrackSettings
from ..plan.load_motion import MotionSpec
from . import edits
from .settings import (
    GENERATED,
    GENERATORS,
    HOP,
    NONE,
    ROLE,
    SECOND,
    SECTIONS,
    SETTING,
    CameraSection,
    CleanSection,
    CrowdSection,
    DistractorSection,
    ImpostorSection,
    MatchSection,
    MotionSection,
    PlaceSection,
    RenderSection,
    StageSection,
    Value,
    Values,
)

SECOND_APART = 1.0  # metres ahead and to the left, where it is in view from the side and the front
_MOVES = MOVES | CROWD_MOVES
_UNEDITED = {name: kind() for name, kind in edits.SECTIONS.items()}


@dataclass(frozen=True)
class CharacterSpec:
    """One character and what it does."""

    motion: MotionSection
    walk: WalkSettings
    hop: HopSettings
    repose: EditSettings
    smooth: EditSettings
    offset: EditSettings
    blend: EditSettings
    join: EditSettings
    loop: EditSettings
    follow: EditSettings
    warp: EditSettings
    retime: RetimeSettings
    inject: InjectSettings
    clean: CleanSection
    character: CharacterSettings
    place: PlaceSection
    cloth: ClothSettings
    impostor: ImpostorSection

    @property
    def generator(self) -> WalkSettings | HopSettings:
        return self.hop if self.motion.file == HOP else self.walk

    @property
    def source(self) -> MotionSpec:
        own = ((name, getattr(self, name)) for name in edits.SECTIONS)
        return MotionSpec(
            self.motion, self.generator, tuple(e for e in own if e[1] != _UNEDITED[e[0]])
        )

    @property
    def is_baked(self) -> bool:
        return self.motion.loop or self.cloth.garment != NO_GARMENT

    def unedited(self) -> "CharacterSpec":
        """Without the slip that is injected or cleaned. Its `source` keeps its edits."""
        return replace(self, inject=InjectSettings(), clean=CleanSection())


@dataclass(frozen=True)
class Shot:
    """All that a study says of one clip. What has no effect on it is left at its default."""

    seed: int
    roles: tuple[CharacterSpec, ...]  # none in a match
    stage: StageSection
    camera: CameraSection
    distractors: DistractorSection
    crowd: CrowdSection
    match: MatchSection
    render: RenderSection

    @property
    def is_framed(self) -> bool:
        """Whether its stage and camera are solved with the set's. Others lay themselves out."""
        return bool(self.roles) and not self.crowd.count

    def values(self) -> dict[str, Value]:
        """The fewest values from which `shot_of` makes this shot."""
        parts = vars(self.roles[0]) if self.roles else {}
        parts = parts | {name: getattr(self, name) for name in SETTING}
        values: dict[str, Value] = {"seed": self.seed} if self.seed else {}
        values |= {f"{s}.{k}": v for s, part in parts.items() for k, v in part.changed().items()}
        for key in _CROWD_DEFAULTS if self.crowd.count else ():
            section, name = key.split(".")
            values[key] = getattr(parts[section], name)
        for role in self.roles[1:]:
            own = {f"{s}.{k}": v for s, part in vars(role).items() for k, v in vars(part).items()}
            first = {f"{s}.{k}": v for s in ROLE for k, v in vars(parts[s]).items()}
            kept = (key for key in own if own[key] != first[key] or key in _SET_APART)
            values |= {f"{SECOND}.{key}": own[key] for key in kept}
        return values


_SET_APART = ("character.colour", "place.ahead", "place.left")
_CROWD_DEFAULTS: dict[str, Value] = {  # as for the command
    "cloth.garment": CrowdClothSettings().garment,
    "stage.stage": CrowdStageSettings().stage,
    "camera.camera": CrowdCameraSettings().camera,
    "render.seconds": USUAL_SECONDS,
}


def shot_of(values: Values) -> Shot:
    """A second character is there if any of its keys is, and takes the rest from the first."""
    given: dict[str, dict[str, Any]] = {section: {} for section in ("", *SECTIONS)}
    if values.get("match.file"):
        values = {k: v for k, v in values.items() if k.startswith(("match.", "render.", "seed"))}
    if values.get("crowd.count"):
        values = {**_CROWD_DEFAULTS, **values, "motion.loop": True}
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        given[section][name] = value
    roles = [] if values.get("match.file") else [_role(given)]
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
    unread = {name for other, names in _MOVES.items() if other != kind for name in names}
    given["camera"] = {name: value for name, value in given["camera"].items() if name not in unread}
    for section in ("distractors", "crowd"):
        if not given[section].get("count"):
            given[section] = {}
    unread = (
        {*TrackSettings.options(), "goal"}
        if values.get("match.file") == GENERATED
        else {"teams", "seed"}
    )
    given["match"] = {k: v for k, v in given["match"].items() if not roles and k not in unread}
    if given["render"].get("engine") == "workbench":
        given["render"].pop("samples", None)
    parts = {section: _made(section, frozenset(given[section].items())) for section in SETTING}
    return _checked(Shot(given[""].get("seed", 0), tuple(roles), **parts))


def _checked(shot: Shot) -> Shot:
    for role in shot.roles:
        role.cloth.check_level()
        if role.motion.loop and (role.inject.pop or role.inject.turn):
            raise FootslipError("a loop cannot show a pop or a turn, and impostors and crowds loop")
    if not shot.crowd.count:
        if shot.camera.camera in CROWD_CAMERAS:
            raise FootslipError(f"the {shot.camera.camera} camera is for a crowd; see crowd.count")
        return shot
    first = shot.roles[0]
    if len(shot.roles) > 1 or shot.distractors.count:
        raise FootslipError("a crowd can have neither a second character nor distractors")
    check_crowd(
        shot.crowd.system,
        first.cloth.garment != NO_GARMENT,
        first.cloth.detail,
        shot.render.seconds,
    )
    if first.impostor.shown:
        raise FootslipError("in a crowd, crowd.system says who is an impostor, not impostor.shown")
    return replace(shot, roles=(replace(first, place=PlaceSection()),))


def _role(given: dict[str, dict[str, Any]]) -> CharacterSpec:
    parts = {section: given[section] for section in ROLE}
    motion, impostor = parts["motion"], parts["impostor"]
    generator = GENERATORS.get(motion.get("file", GENERATED))
    parts |= {section: {} for section in GENERATORS.values() if section != generator}
    if generator:
        motion = {name: motion[name] for name in ("file", "start", "loop") if name in motion}
    parts["motion"] = motion | {"loop": motion.get("loop", False) or impostor.get("shown", False)}
    if not (impostor.get("shown") or given.get("crowd", {}).get("count")):
        poses = parts["motion"]["loop"] * impostor.get("frames", 0)
        parts["impostor"] = {"frames": poses}
    parts |= {section: edits.in_effect(section, parts[section]) for section in edits.SECTIONS}
    if parts["cloth"].get("garment", NO_GARMENT) == NO_GARMENT:
        parts["cloth"] = {}
    if parts["clean"].get("method", NONE) == NONE:
        parts["clean"] = {}
    return CharacterSpec(
        **{section: _made(section, frozenset(parts[section].items())) for section in ROLE}
    )


@lru_cache(maxsize=4096)
def _made(section: str, values: frozenset[tuple[str, Value]]) -> Any:
    """Cells share most of their settings, so they share the objects."""
    try:
        return SECTIONS[section](**dict(values))
    except FootslipError as error:
        raise FootslipError(f"in [{section}], {error.cause}") from error
