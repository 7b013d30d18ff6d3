"""The clips that a study asks for. Each is named by a digest of all that affects it."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ... import VERSION
from ...errors import FootslipError, errors_in
from ...files import Json
from ...jobs.parallel import parallel_map
from ...motion.rotations import Array
from ...render.video.mp4 import ENCODER
from ...stimuli.cloth.fabric import ClothSettings
from ...stimuli.settings import CharacterSettings
from ..spec.compare.prompts import METHOD, PROMPT, Comparison
from ..spec.defaults import injects
from ..spec.design import Cell
from ..spec.reader import Study
from ..spec.settings import (
    VIDEO_FILE,
    ImpostorSection,
    PlaceSection,
    Value,
    without_files,
)
from ..spec.shots import CharacterShot, CharacterSpec, Shot, VideoShot, changed_values, shot_of
from .checks import Planned, find_faults
from .comparison import fault_of_all, metrics_of, notes_on_lengths, notes_on_twins
from .layout import Layout, solve_layouts
from .lengths import MOST_FRAMES, frame_counts, read_sources
from .motions import MotionCache
from .sounds import Prompt, Soundtrack, soundtracks
from .videos import Video, notes_on_format, read_videos, shared_format


@dataclass(frozen=True)
class ClothKey:
    """A body, its motion and its garment. Characters that differ in nothing else share bakes."""

    character: CharacterSpec
    seconds: float  # 0 for a loop
    digest: str  # of its motion

    @classmethod
    def of(cls, spec: CharacterSpec, seconds: float, digest: str) -> "ClothKey":
        body = CharacterSettings(spec.character.character)
        cloth = ClothSettings(spec.cloth.garment, clear_arms=spec.cloth.clear_arms)
        bare = replace(
            spec, character=body, place=PlaceSection(), cloth=cloth, impostor=ImpostorSection()
        )
        return cls(bare, 0.0 if spec.motion.loop else float(seconds), digest)

    def as_json(self) -> Json:
        values = changed_values(self.character.by_section())
        return {"values": values, "seconds": self.seconds, "digest": self.digest}

    @classmethod
    def from_json(cls, data: Json) -> "ClothKey":
        return cls(shot_of(data["values"]).characters[0], data["seconds"], data["digest"])

    def recipe(self) -> Json:
        """What the names of its bakes are a digest of."""
        data = self.as_json()
        return data | {"values": without_files(data["values"])}


@dataclass(frozen=True, eq=False)
class ClipSpec:
    """All that a worker needs to render one clip."""

    shot: Shot
    frames: int
    layout: Layout  # all zeros for a crowd or a match, which lay themselves out
    digests: tuple[str, ...]  # of each character's motion, or of a match's tracks
    # For each character, the cloth on which its levels of stiffness are spaced, if it needs one.
    stiffness_references: tuple[ClothKey | None, ...]
    files: dict[str, str] = field(default_factory=dict)  # from `NamedFiles.digests`
    sound: Soundtrack | None = None

    @property
    def seconds(self) -> float:
        return self.frames / self.shot.render.fps

    @property
    def times(self) -> Array:
        """Each frame's time: (frames,) seconds from 0."""
        return np.arange(self.frames) / self.shot.render.fps

    def cloth_keys(self) -> Iterator[tuple[CharacterSpec, ClothKey, ClothKey | None]]:
        """Each character, with its own key and that of its stiffness reference."""
        seconds = (self.frames - 1) / self.shot.render.fps
        for k, each in enumerate(self.shot.characters):
            yield each, ClothKey.of(each, seconds, self.digests[k]), self.stiffness_references[k]

    def as_json(self) -> Json:
        """The names in it enter `key`, so changing one would rename every rendered clip."""
        return {
            "values": self.shot.values(),
            "frames": self.frames,
            "layout": self.layout.as_json(),
            "digests": list(self.digests),
            "yardsticks": [each and each.as_json() for each in self.stiffness_references],
            **({"files": self.files} if self.files else {}),
            **({"sound": vars(self.sound)} if self.sound else {}),
        }

    @classmethod
    def from_json(cls, data: Json) -> "ClipSpec":
        shot, layout = shot_of(data["values"]), Layout.from_json(data["layout"])
        references = tuple(each and ClothKey.from_json(each) for each in data["yardsticks"])
        digests, files = tuple(data["digests"]), data.get("files", {})
        sound = Soundtrack(**data["sound"]) if "sound" in data else None
        return cls(shot, data["frames"], layout, digests, references, files, sound)

    def __reduce__(self) -> tuple[Any, ...]:
        """The classes of edits' settings are made at run time, and so cannot be pickled."""
        return ClipSpec.from_json, (self.as_json(),)

    def key(self, versions: dict[str, str]) -> str:
        """The clip's name in a set."""
        recipe = self.as_json() | {"versions": versions, "encoder": ENCODER}
        values = recipe["values"] = without_files(recipe["values"])
        recipe["yardsticks"] = [each and each.recipe() for each in self.stiffness_references]
        if not any(self.stiffness_references):
            del recipe["yardsticks"]
        if self.sound:
            recipe["sound"] = self.sound.digest
        # The seed sets Cycles' noise, and the places of distractors and crowds, and nothing else.
        placed_by_chance = "distractors.count" in values or "crowd.count" in values
        if self.shot.render.engine != "cycles" and not placed_by_chance:
            values.pop("seed", None)
        return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:20]


@dataclass(frozen=True, eq=False)
class Entry:
    """One cell of the design, and its clip."""

    cell: Cell
    key: str  # cells that come to the same clip share it
    spec: ClipSpec | None  # None if the cell's motion cannot be used
    error: str = ""
    withheld: ClipSpec | None = None  # in place of `spec`, if the clip would mislead
    facts: Json = field(default_factory=dict)  # for the manifest; they do not affect the clip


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
    notes: list[str]

    @cached_property
    def clips(self) -> dict[str, Entry]:
        """The first cell of each different clip, by key."""
        return {e.key: e for e in self.entries[::-1] if e.spec}

    def resumed(self, is_rendered: Callable[[str], object]) -> "Plan":
        """The plan for a set that may have been begun before clips were checked.

        If it has a level that would now be withheld, its clips go on as they were, with a note.
        Level zero does not count, since a study with no slip may have rendered that.
        """
        withheld = [entry for entry in self.entries if entry.withheld]
        if not any(injects(e.cell.values) and is_rendered(e.key) for e in withheld):
            return self
        entries = [Entry(e.cell, e.key, e.withheld) if e.withheld else e for e in self.entries]
        causes = dict.fromkeys(entry.error for entry in withheld)
        notes = [f"The set keeps clips that may mislead: {cause}." for cause in causes]
        return replace(self, entries=entries, notes=self.notes + notes)

    def share(self, shard: Shard) -> list[Entry]:
        """A shard's entries: every Nth of the different clips, whether or not they are done."""
        unique = [e for e in self.entries if not e.spec or self.clips[e.key] is e]
        return unique[shard.number - 1 :: shard.count]


def failed_entries(entries: list[Entry]) -> list[tuple[Entry, str]]:
    """The entries that failed in planning, each with its cause."""
    return [(entry, entry.error) for entry in entries if not entry.spec]


def versions_with(blender: str) -> dict[str, str]:
    return {"footslip": VERSION, "blender": blender}


def make_plan(study: Study, versions: dict[str, str]) -> Plan:
    if not (comparison := study.comparison):
        return _plan_set(study, versions, MotionCache())
    with errors_in(study.path):
        files = [str(cell.values[VIDEO_FILE]) for cell in study.cells if comparison.of_videos]
        videos, unread = read_videos(files)
        plan = partial(_plan_videos, videos) if comparison.of_videos else _plan_prompts
        entries, notes, faults = plan(study, versions, comparison.faults + unread)
        if not faults:
            entries, sound_notes, faults = _with_sound(entries, comparison, videos, versions)
            notes += sound_notes
        if faults:
            raise fault_of_all(faults)
    texts = [{"prompt_text": comparison.texts[str(e.cell.factors[PROMPT])]} for e in entries]
    entries = [replace(e, facts=text | e.facts) for e, text in zip(entries, texts, strict=True)]
    notes = comparison.notes + notes + notes_on_twins((e.cell, e.key) for e in entries)
    notes += notes_on_lengths((e.cell, e.spec.seconds) for e in entries if e.spec)
    return Plan(study, versions, entries, list(dict.fromkeys(notes)))


_Compared = tuple[list[Entry], list[str], list[str]]  # with notes and faults


def _plan_prompts(study: Study, versions: dict[str, str], known: list[str]) -> _Compared:
    """If there are `known` faults, the files are only read, to find any others."""
    prompts = [[*own] for _, own in groupby(study.cells, key=lambda cell: cell.factors[PROMPT])]
    planner = _PromptPlanner(
        replace(study, cells=[]), versions, max(map(len, prompts)), bool(known)
    )
    entries, notes, faults = list[Entry](), list[str](), list(known)
    for found in parallel_map(planner, prompts):
        if isinstance(found, FootslipError):
            raise found
        entries += found[0]
        notes += found[1]
        faults += found[2]
    return entries, notes, faults


@dataclass(frozen=True)
class _PromptPlanner:
    """Frames each prompt by itself. Those of one process share their character and their files."""

    study: Study
    versions: dict[str, str]
    methods: int
    only_reads: bool

    @cached_property
    def _motions(self) -> MotionCache:
        return MotionCache(self.methods)

    def __call__(self, cells: list[Cell]) -> _Compared | FootslipError:
        try:
            return self._plan(cells)
        except FootslipError as error:  # of the study's settings, and not of one file
            return FootslipError(error.cause, error.line, error.file)  # a subclass may not pickle

    def _plan(self, cells: list[Cell]) -> _Compared:
        facts, notes, faults = [], [], []
        for cell in cells:
            motion, method = shot_of(cell.values).characters[0].motion, str(cell.factors[METHOD])
            try:
                metrics, doubts = metrics_of(motion, method, self._motions.captures)
            except FootslipError as error:
                faults.append(str(error))
            else:
                facts.append({"metrics": metrics})
                notes += doubts
        if faults or self.only_reads:
            return [], notes, faults
        plan = _plan_set(replace(self.study, cells=cells), self.versions, self._motions)
        entries = [replace(e, facts=own) for e, own in zip(plan.entries, facts, strict=True)]
        return entries, notes + plan.notes, [entry.error for entry in entries if entry.error]


def _with_sound(
    entries: list[Entry], comparison: Comparison, videos: dict[str, Video], versions: dict[str, str]
) -> _Compared:
    specs: dict[str, list[ClipSpec]] = defaultdict(list)
    for entry in entries:
        specs[str(entry.cell.factors[PROMPT])] += [entry.spec] if entry.spec else []
    prompts = {}
    for name, own in specs.items():
        files = [spec.shot.file for spec in own if isinstance(spec.shot, VideoShot)]
        prompts[name] = Prompt(max(spec.seconds for spec in own), {f: videos[f] for f in files})
    tracks, notes, faults = soundtracks(comparison, prompts)

    def sounding(entry: Entry) -> Entry:
        if not (entry.spec and (track := tracks.get(str(entry.cell.factors[PROMPT])))):
            return entry
        spec, facts = replace(entry.spec, sound=track), {"sound": Path(track.file).name}
        return replace(entry, key=spec.key(versions), spec=spec, facts=entry.facts | facts)

    return list(map(sounding, entries)), notes, faults


def _plan_videos(
    videos: dict[str, Video], study: Study, versions: dict[str, str], known: list[str]
) -> _Compared:
    if faults := list(known):
        return [], [], faults
    entries, shared = [], shared_format([*videos.values()])
    for cell in study.cells:
        shot, video = shot_of(shared | cell.values), videos[file := str(cell.values[VIDEO_FILE])]
        frames = video.frames_in(shot.render)
        if not 2 * shot.render.blank < frames <= MOST_FRAMES:
            faults.append(f"{file}: it has {frames:,} frames; see render.seconds and render.blank")
        spec = ClipSpec(shot, frames, Layout(), (video.digest,), ())
        entries.append(Entry(cell, spec.key(versions), spec))
    return entries, notes_on_format([*videos.values()], shot.render), faults


def _plan_set(study: Study, versions: dict[str, str], motions: MotionCache) -> Plan:
    with errors_in(study.path):
        shots, loop_notes = _shots(study.cells)
        sources = read_sources(shots, motions)
        errors = [next((each.error for each in own if each.error), "") for own in sources]
        usable = {k: shot for k, shot in enumerate(shots) if not errors[k]}
        frames, length_notes = frame_counts(usable, sources, bool(study.comparison))
        framed = {k: (s, frames[k]) for k, s in usable.items() if isinstance(s, CharacterShot)}
        layouts, layout_notes = solve_layouts(framed, motions)
        planned = {
            k: Planned(study.cells[k].values, shot, frames[k], layouts.get(k, Layout()))
            for k, shot in usable.items()
        }
        faults, fault_notes = find_faults(planned, motions)
    entries = [Entry(cell, "", None, errors[k]) for k, cell in enumerate(study.cells)]
    first_wearers: dict[str, ClothKey] = {}
    for k, shot in usable.items():
        digests, references = tuple(source.digest for source in sources[k]), []
        # Stiffness is spaced on each garment's first wearer, so a level is one fabric throughout.
        for each, digest in zip(shot.characters, digests, strict=False):
            if (garment := each.cloth.garment) not in first_wearers:
                seconds = (frames[k] - 1) / shot.render.fps
                first_wearers[garment] = ClothKey.of(each.baseline(), seconds, digest)
            references.append(first_wearers[garment] if each.cloth.needs_sweep() else None)
        files = motions.files.digests(shot.values())
        spec = ClipSpec(shot, frames[k], planned[k].layout, digests, tuple(references), files)
        entries[k] = Entry(study.cells[k], spec.key(versions), spec)
    notes = length_notes + loop_notes + layout_notes
    notes += [] if study.comparison else _factors_without_effect(entries)
    for k, fault in faults.items():
        entries[k] = replace(entries[k], spec=None, error=fault, withheld=entries[k].spec)
    return Plan(study, versions, entries, notes + fault_notes)


def _shots(cells: list[Cell]) -> tuple[list[Shot], list[str]]:
    """An impostor can only loop, so what it is compared with does too, unless told not to."""
    shots = [shot_of(cell.values) for cell in cells]
    if not any(each.impostor.shown for shot in shots for each in shot.characters):
        return shots, []
    looping = [shot_of({"motion.loop": True} | cell.values) for cell in cells]
    note = "An impostor can only loop, so the other clips do too; see motion.loop."
    return looping, [note] if looping != shots else []


def _factors_without_effect(entries: list[Entry]) -> list[str]:
    """Notes on the factors whose levels all come to the same clips."""
    clips: dict[str, dict[Value, set[str]]] = defaultdict(lambda: defaultdict(set))
    for entry in entries:
        for factor, level in entry.cell.factors.items() if entry.spec else ():
            clips[factor][level].add(entry.key)
    return [
        f"{factor} has no effect with these settings: its levels share their clips."
        for factor, levels in clips.items()
        if len(levels) > 1 and len(set(map(frozenset, levels.values()))) == 1
    ]
