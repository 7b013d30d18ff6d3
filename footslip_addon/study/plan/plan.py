"""The clips that a study asks for, each keyed by all that affects it."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ... import VERSION
from ...errors import FootslipError, errors_in
from ...motion.clip import sample_times
from ...motion.rotations import Array
from ...render.video.mp4 import ENCODER
from ...stimuli.cloth.fabric import LONGEST
from ...stimuli.soccer.match import frames_of, length_of
from ..spec.design import Cell
from ..spec.reader import Study
from ..spec.settings import GENERATORS, is_file
from ..spec.shots import CharacterSpec, Shot, shot_of
from .cloth_keys import ClothKey, StiffnessReferences
from .layout import Layout, solve_layouts, times_of
from .motions import MotionCache
from .notes import idle_factors

SHORTEST = 0.5  # seconds; a motion with less to show fails, and does not shorten all the others
MOST_FRAMES = 100_000  # in one clip


@dataclass(frozen=True, eq=False)
class ClipSpec:
    """All that a worker needs to render one clip."""

    shot: Shot
    frames: int
    layout: Layout
    digests: tuple[str, ...]  # of the roles' motions, or of a match's tracks
    yardsticks: tuple[ClothKey | None, ...]  # on which the roles' levels of stiffness are spaced

    @property
    def times(self) -> Array:
        return times_of(self.frames, self.shot.render.fps)

    def as_json(self) -> dict[str, Any]:
        return {
            "values": self.shot.values(),
            "frames": self.frames,
            "layout": self.layout.as_json(),
            "digests": list(self.digests),
            "yardsticks": [each and each.as_json() for each in self.yardsticks],
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "ClipSpec":
        layout = Layout.from_json(data["layout"])
        yardsticks = tuple(each and ClothKey.from_json(each) for each in data["yardsticks"])
        shot, digests = shot_of(data["values"]), tuple(data["digests"])
        return cls(shot, data["frames"], layout, digests, yardsticks)

    def key(self, versions: dict[str, str]) -> str:
        """A motion counts by its contents, so a study can be moved."""
        recipe = self.as_json() | {"versions": versions, "encoder": ENCODER}
        recipe["values"] = {k: v for k, v in recipe["values"].items() if not is_file(k)}
        recipe["yardsticks"] = [each and each.recipe() for each in self.yardsticks]
        if not any(self.yardsticks):
            del recipe["yardsticks"]
        others = self.shot.distractors.count or self.shot.crowd.count
        if self.shot.render.engine != "cycles" and not others:
            recipe["values"].pop("seed", None)
        return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:20]


@dataclass(frozen=True, eq=False)
class Entry:
    cell: Cell
    key: str  # cells that come to the same clip share it
    order: ClipSpec | None  # None if the cell's motion cannot be used
    error: str = ""


@dataclass(frozen=True)
class Shard:
    number: int = 1
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        """Schedulers count from 0 or from 1, so 0 is the same as N."""
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not match or not int(match[2]) or int(match[1]) > int(match[2]):
            raise FootslipError(f"shard must be I/N with I from 1 to N, as in 2/8, not {text}")
        return cls(int(match[1]) or int(match[2]), int(match[2]))


@dataclass(frozen=True, eq=False)
class Plan:
    study: Study
    versions: dict[str, str]
    entries: list[Entry]
    notes: list[str] = field(default_factory=list)

    @cached_property
    def clips(self) -> dict[str, Entry]:
        """The first cell of each different clip, by key."""
        return {e.key: e for e in self.entries[::-1] if e.order}

    def share(self, shard: Shard) -> list[Entry]:
        """One cell for each clip, dealt in turn, whatever is done already."""
        unique = [e for e in self.entries if not e.order or self.clips[e.key] is e]
        return unique[shard.number - 1 :: shard.count]


def unusable(entries: list[Entry]) -> list[tuple[Entry, str]]:
    """Those that failed in planning, each with its cause."""
    return [(entry, entry.error) for entry in entries if not entry.order]


def versions_with(blender: str) -> dict[str, str]:
    return {"footslip": VERSION, "blender": blender}


def make_plan(study: Study, versions: dict[str, str]) -> Plan:
    with errors_in(study.path):
        (shots, looped), motions = _shots(study.cells), MotionCache()
        surveys = _Surveys(shots, motions)
        usable = {k: shot for k, shot in enumerate(shots) if not surveys.error(shot)}
        frames, notes = _lengths(list(usable.values()), surveys)
        clips = list(zip(usable.values(), frames, strict=True))
        layouts, remarks = solve_layouts(clips, motions)
    orders, yardsticks = {}, StiffnessReferences()
    for index, (shot, count), layout in zip(usable, clips, layouts, strict=True):
        digests, seconds = surveys.digests(shot), (count - 1) / shot.render.fps
        scales = (yardsticks.of(r, seconds, d) for r, d in zip(shot.roles, digests, strict=False))
        orders[index] = ClipSpec(shot, count, layout, digests, tuple(scales))
    entries = [
        Entry(cell, orders[k].key(versions), orders[k])
        if k in orders
        else Entry(cell, "", None, surveys.error(shot))
        for k, (cell, shot) in enumerate(zip(study.cells, shots, strict=True))
    ]
    notes += looped + remarks + idle_factors(study.cells, [entry.key for entry in entries])
    return Plan(study, versions, entries, notes)


def _shots(cells: list[Cell]) -> tuple[list[Shot], list[str]]:
    """An impostor can only loop, so what it is compared with does too, unless told not to."""
    shots = [shot_of(cell.values) for cell in cells]
    if not any(role.impostor.shown for shot in shots for role in shot.roles):
        return shots, []
    looping = [shot_of({"motion.loop": True} | cell.values) for cell in cells]
    note = "An impostor can only loop, so the other clips do too; see motion.loop."
    return looping, [note] * (looping != shots)


class _Surveys:
    """Each motion's digest and length, or what is wrong with it."""

    def __init__(self, shots: list[Shot], motions: MotionCache) -> None:
        self._found: dict[Any, tuple[str, float]] = {}
        self._errors: dict[Any, str] = {}
        uses = {self._key(role, shot): role for shot in shots for role in shot.roles}
        for key, role in sorted(uses.items(), key=lambda use: use[1].motion.file):
            try:
                _, lasts = self._found[key] = motions.survey(role, seconds := key[-1])
                if (
                    lasts < min(SHORTEST, seconds or SHORTEST)
                    and role.motion.file not in GENERATORS
                ):
                    cause = f"only {lasts:.2f} s of motion are there to show"
                    raise FootslipError(cause, file=role.motion.file)
            except FootslipError as error:
                self._errors[key] = str(error)
        for key in sorted(
            {(s.match, s.render.fps, s.render.seconds) for s in shots if not s.roles}, key=str
        ):
            try:
                with errors_in(key[0].file):
                    tracks, digest = motions.read_tracks(key[0])
                    frames_of(tracks, *key)
                    self._found[key] = digest, length_of(tracks, key[0])
            except FootslipError as error:
                self._errors[key] = str(error)

    @staticmethod
    def _key(role: CharacterSpec, shot: Shot) -> tuple[Any, ...]:
        return role.source, shot.render.seconds

    def _keys(self, shot: Shot) -> list[tuple[tuple[Any, ...], str]]:
        """Of each of the shot's motions or of its match, with the file."""
        match = (shot.match, shot.render.fps, shot.render.seconds), shot.match.file
        return [(self._key(role, shot), role.motion.file) for role in shot.roles] or [match]

    def error(self, shot: Shot) -> str:
        errors = (
            self._errors.get(key, "") for key, _ in (self._keys(shot) if self._errors else ())
        )
        return next(filter(None, errors), "")

    def digests(self, shot: Shot) -> tuple[str, ...]:
        return tuple(self._found[key][0] for key, _ in self._keys(shot))

    def shortest(self, shot: Shot) -> tuple[float, str]:
        """The length and file of the shot's shortest motion."""
        return min((self._found[key][1], file) for key, file in self._keys(shot))


def _lengths(shots: list[Shot], surveys: _Surveys) -> tuple[list[int], list[str]]:
    """Unless length is a factor, every clip is as long as the shortest motion allows."""
    own = [surveys.shortest(shot) for shot in shots]
    varied = len({shot.render.seconds for shot in shots}) > 1
    common, uneven = min(own, default=(0.0, "")), len({lasts for lasts, _ in own}) > 1
    counts: list[int] = []
    notes: dict[str, None] = {}
    for shot, its_own in zip(shots, own, strict=True):
        lasts, file = its_own if varied else common
        fps, seconds = shot.render.fps, shot.render.seconds
        if min(lasts, seconds or lasts) * fps > MOST_FRAMES:
            raise FootslipError(
                f"a clip may have at most {MOST_FRAMES:,} frames; see render.seconds"
            )
        frames = len(sample_times(min(lasts, seconds or lasts), fps, seconds))
        if frames < round(seconds * fps) and varied:
            raise FootslipError(f"render.seconds is {seconds:g}, but {file} lasts {lasts:.2f} s")
        if frames < round(seconds * fps) or (uneven and not seconds and not varied):
            notes[f"Every clip is cut to {lasts:.2f} s, the length of {Path(file).name}."] = None
        if frames > LONGEST * fps + 1 and any(r.is_baked and not r.motion.loop for r in shot.roles):
            raise FootslipError(f"cloth can be baked for at most {LONGEST} s; see render.seconds")
        if 2 * shot.render.blank >= frames:
            raise FootslipError(f"render.blank leaves none of a clip's {frames} frames")
        counts.append(frames)
    return counts, list(notes)
