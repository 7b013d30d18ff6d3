"""A shot is all that a study says of one clip. It shows characters, a crowd, a match or a video.

`shot_of` makes one from a cell's values. A setting that has no effect on the clip is left at its
default, so cells that would look the same give equal shots, and are rendered once.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar

from ...edit.catalogue import EDITS
from ...errors import FootslipError
from ...motion.generate.hop import HopSettings
from ...motion.generate.walk import WalkSettings
from ...motion.generate.walk_styles import STIFF
from ...options import Settings
from ...render.settings import STAGE_FILE_SAMPLES
from ...slip.inject import InjectSettings
from ...stimuli.cloth.fabric import NO_GARMENT, ClothSettings
from ...stimuli.crowd import settings as crowds
from ...stimuli.settings import CAMERA_OPTIONS, CharacterSettings
from ...stimuli.soccer.settings import TrackSettings
from . import settings as sections
from .settings import CHARACTER_SECTIONS, GENERATORS, NONE, SECOND, SECTIONS, Value, Values

Given = dict[str, dict[str, Any]]  # values by section and then by name; the seed's section is ""
Edits = tuple[tuple[str, Any], ...]  # names in `EDITS`, in its order, each with its settings

SECOND_APART = 1.0  # metres ahead and to the left, where it is in view from the side and the front
_SET_APART = ("character.colour", "place.ahead", "place.left")  # not taken from the first
_VIDEO_KEYS = ("render.size", "render.fps", "render.seconds", "render.blank")
_EDITS_OFF = {name: SECTIONS[name]() for name in EDITS}
_CROWD_DEFAULTS: dict[str, Value] = {  # as for the crowd command
    "cloth.garment": crowds.CrowdClothSettings().garment,
    "stage.stage": crowds.CrowdStageSettings().stage,
    "camera.camera": crowds.CrowdCameraSettings().camera,
    "render.seconds": crowds.DEFAULT_SECONDS,
}


@dataclass(frozen=True)
class MotionSpec:
    """A motion as it is before any slip is injected: read or generated, and then edited."""

    motion: sections.MotionSection
    generator: WalkSettings | HopSettings
    edits: Edits = ()
    character: str = ""  # the file of the character that it is then retargeted onto, if any
    walk_style: str = STIFF  # of a generated walk that an edit brings in


@dataclass(frozen=True)
class CharacterSpec:
    """One character and what it does. Each field but `edits` is a section of the study file."""

    motion: sections.MotionSection
    walk: WalkSettings
    hop: HopSettings
    edits: Edits  # only those that are on
    inject: InjectSettings
    clean: sections.CleanSection
    character: CharacterSettings
    place: sections.PlaceSection
    cloth: ClothSettings
    impostor: sections.ImpostorSection

    @property
    def source(self) -> MotionSpec:
        generator = self.hop if self.motion.file == sections.HOP else self.walk
        return MotionSpec(self.motion, generator, self.edits, self.character.file, self.walk.style)

    @property
    def is_baked(self) -> bool:
        return self.motion.loop or self.cloth.garment != NO_GARMENT

    def baseline(self) -> "CharacterSpec":
        """The same character with no slip injected or cleaned. It keeps its edits."""
        return replace(self, inject=InjectSettings(), clean=sections.CleanSection())

    def by_section(self) -> dict[str, Settings]:
        found = _EDITS_OFF | dict(self.edits) | vars(self)
        return {name: found[name] for name in CHARACTER_SECTIONS}


@dataclass(frozen=True)
class _Shot:
    """Each kind has `characters`, and `values()`: the fewest from which `shot_of` remakes it."""

    seed: int
    render: sections.RenderSection

    @property
    def engine(self) -> str:
        return self.render.engine

    def _changed(self, **by_section: Settings) -> dict[str, Value]:
        values = changed_values(by_section | {"render": self.render})
        return {"seed": self.seed} | values if self.seed else values


@dataclass(frozen=True)
class CharacterShot(_Shot):
    """One or two characters. The stage's size and the camera's framing are solved with the set."""

    characters: tuple[CharacterSpec, ...]
    stage: sections.StageSection
    camera: sections.CameraSection
    distractors: sections.DistractorSection

    def values(self) -> dict[str, Value]:
        first, *others = (each.by_section() for each in self.characters)
        values = self._changed(
            **first, stage=self.stage, camera=self.camera, distractors=self.distractors
        )
        for second in map(_all_values, others):
            inherited = _all_values(first)
            own = (key for key in second if second[key] != inherited[key] or key in _SET_APART)
            values |= {f"{SECOND}.{key}": second[key] for key in own}
        return values


@dataclass(frozen=True)
class CrowdShot(_Shot):
    """Many copies of one looping character. The crowd lays out its own stage and camera."""

    characters: tuple[CharacterSpec]
    stage: sections.StageSection
    camera: sections.CameraSection
    crowd: sections.CrowdSection

    def values(self) -> dict[str, Value]:
        own = self.characters[0].by_section() | {"stage": self.stage, "camera": self.camera}
        every = _all_values(own | {"render": self.render})
        return self._changed(**own, crowd=self.crowd) | {key: every[key] for key in _CROWD_DEFAULTS}


@dataclass(frozen=True)
class MatchShot(_Shot):
    """A soccer match, which brings its own players, pitch and camera."""

    match: sections.MatchSection
    characters: ClassVar[tuple[CharacterSpec, ...]] = ()

    def values(self) -> dict[str, Value]:
        return self._changed(match=self.match)


@dataclass(frozen=True)
class VideoShot(_Shot):
    """A video that exists already, which only gets the set's size, rate and encoding."""

    file: str
    characters: ClassVar[tuple[CharacterSpec, ...]] = ()

    @property
    def engine(self) -> str:
        return ""

    def values(self) -> dict[str, Value]:
        return {sections.VIDEO_FILE: self.file} | self._changed()


Shot = CharacterShot | CrowdShot | MatchShot | VideoShot


def changed_values(by_section: dict[str, Settings]) -> dict[str, Value]:
    """The values that are not at their defaults, by keys such as inject.front."""
    return {f"{s}.{k}": v for s, each in by_section.items() for k, v in each.changed().items()}


def _all_values(by_section: dict[str, Settings]) -> dict[str, Value]:
    return {f"{s}.{k}": v for s, each in by_section.items() for k, v in vars(each).items()}


def detail_system(shot: Shot, character: CharacterSpec) -> str:
    """What a baked character is drawn with, as one of the choices of crowd.system."""
    if isinstance(shot, CrowdShot):
        return shot.crowd.system
    return "high-impostor" if character.impostor.shown else "high"


def shot_of(values: Values) -> Shot:
    if file := values.get(sections.VIDEO_FILE):
        given = {key: values[key] for key in _VIDEO_KEYS if key in values}
        return VideoShot(0, file=str(file), **_settings(_by_section(given), "render"))
    if values.get("match.file"):
        return _match_shot(_by_section(values))
    if values.get("crowd.count"):
        is_own = _is_own(_by_section(values))
        defaults = _CROWD_DEFAULTS | ({"cloth.garment": NO_GARMENT} if is_own else {})
        return _crowd_shot(_by_section({**defaults, **values, "motion.loop": True}))
    return _character_shot(_by_section(values))


def _by_section(values: Values) -> Given:
    """Without the options of other cameras, and without Workbench's samples."""
    moves, camera = CAMERA_OPTIONS | crowds.CROWD_OPTIONS, values.get("camera.camera")
    unused = {f"camera.{name}" for other in moves if other != camera for name in moves[other]}
    stage = sections.option_of("stage.stage")
    if stage.names_file(values.get("stage.stage")) and not values.get("render.samples"):
        values = {**values, "render.samples": STAGE_FILE_SAMPLES}
    if values.get("render.engine") == "workbench":
        unused.add("render.samples")
    given: Given = defaultdict(dict)
    for key in (key for key in values if key not in unused):
        section, _, name = key.rpartition(".")
        given[section][name] = values[key]
    return given


def _character_shot(given: Given) -> CharacterShot:
    characters = _characters(given)
    if (camera := given["camera"].get("camera")) in crowds.CROWD_CAMERAS:
        raise FootslipError(f"the {camera} camera is for a crowd; see crowd.count")
    if not given["distractors"].get("count"):
        given["distractors"] = {}
    rest = _settings(given, "stage", "camera", "distractors", "render")
    return CharacterShot(given[""].get("seed", 0), characters=characters, **rest)


def _crowd_shot(given: Given) -> CrowdShot:
    first, *others = _characters(given)
    if others or given["distractors"].get("count"):
        raise FootslipError("a crowd can have neither a second character nor distractors")
    rest = _settings(given, "stage", "camera", "crowd", "render")
    dressed = first.cloth.garment != NO_GARMENT
    crowds.check_crowd(rest["crowd"].system, dressed, first.cloth.detail, rest["render"].seconds)
    if first.impostor.shown:
        raise FootslipError("in a crowd, crowd.system says who is an impostor, not impostor.shown")
    unplaced = replace(first, place=sections.PlaceSection())
    return CrowdShot(given[""].get("seed", 0), characters=(unplaced,), **rest)


def _match_shot(given: Given) -> MatchShot:
    generated = given["match"]["file"] == sections.GENERATED
    for unused in (*TrackSettings.options(), "goal") if generated else ("teams", "seed"):
        given["match"].pop(unused, None)
    return MatchShot(given[""].get("seed", 0), **_settings(given, "match", "render"))


def _characters(given: Given) -> tuple[CharacterSpec, ...]:
    """A second character is there if any of its keys is, and takes the rest from the first."""
    found = [first := _character(given)]
    if any(given[f"{SECOND}.{section}"] for section in CHARACTER_SECTIONS):
        place = {name: getattr(first.place, name) + SECOND_APART for name in ("ahead", "left")}
        apart: Given = {"character": {"colour": "blue"}, "place": place}
        own = {s: given[s] | apart.get(s, {}) | given[f"{SECOND}.{s}"] for s in CHARACTER_SECTIONS}
        found.append(_character(given | own))
    for each in found:
        each.cloth.check_level()
        each.character.check_undressed(each.cloth.garment != NO_GARMENT)
        if each.motion.loop and (each.inject.pop or each.inject.turn):
            raise FootslipError("a loop cannot show a pop or a turn, and impostors and crowds loop")
    return tuple(found)


def _character(given: Given) -> CharacterSpec:
    own = {section: given[section] for section in CHARACTER_SECTIONS}
    motion, is_impostor = own["motion"], own["impostor"].get("shown", False)
    generator = GENERATORS.get(motion.get("file", sections.GENERATED))
    own |= {section: {} for section in GENERATORS.values() if section != generator}
    if generator:
        motion = {name: motion[name] for name in ("file", "start") if name in motion}
    loops = own["motion"].get("loop", False) or is_impostor
    own["motion"] = motion | {"loop": loops}
    if not (is_impostor or given["crowd"].get("count")):  # any loop is baked in this many poses
        own["impostor"] = {"frames": own["impostor"].get("frames", 0)} if loops else {}
    own |= {name: _edit_values(name, own[name]) for name in EDITS if own[name]}
    if any(own[name] for name in EDITS) and "prefilter" in given["motion"]:
        own["motion"]["prefilter"] = given["motion"]["prefilter"]
    if any(own[name].get("file") == sections.GENERATED for name in EDITS):
        own["walk"] = own["walk"] or {k: v for k, v in given["walk"].items() if k == "style"}
    if own["cloth"].get("garment", NO_GARMENT) == NO_GARMENT:
        own["cloth"] = {}
    if _is_own(own):  # it has its own materials
        own["character"] = {"character": own["character"]["character"]}
        own["motion"].pop("same_body", None)  # and is one body already
    if own["clean"].get("method", NONE) == NONE:
        own["clean"] = {}
    made = _settings(own, *CHARACTER_SECTIONS)
    edits = {name: made.pop(name) for name in EDITS}
    return CharacterSpec(edits=tuple(edit for edit in edits.items() if own[edit[0]]), **made)


def _is_own(given: Given) -> bool:
    """Whether the character is a file's, and not a mannequin."""
    return sections.option_of("character.character").names_file(given["character"].get("character"))


def _edit_values(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """The values given for an edit, or none if they leave it off."""
    edit, off = EDITS[name], vars(_EDITS_OFF[name])
    if off[main := edit.enabled_by[0]] == NONE:  # any other key turns it on, with its usual choice
        given = {main: edit.settings.options()[main].default} | given
    if not (keys := given.keys() & edit.enabled_by):
        raise FootslipError(f"[{name}] has nothing to do without {' or '.join(edit.enabled_by)}")
    return given if any(given[key] != off[key] for key in keys) else {}


def _settings(given: Given, *names: str) -> dict[str, Any]:
    return {name: _section(name, frozenset(given[name].items())) for name in names}


@lru_cache(maxsize=4096)
def _section(name: str, values: frozenset[tuple[str, Value]]) -> Settings:
    """Cells share most of their settings, so they share the objects."""
    try:
        return SECTIONS[name](**dict(values))
    except FootslipError as error:
        raise FootslipError(f"in [{name}], {error.cause}") from error
