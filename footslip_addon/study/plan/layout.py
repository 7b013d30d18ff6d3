"""The stage's size and each camera's framing, solved once for a whole set.

Both are centred on the baseline motions (with no slip injected or cleaned), and grow in coarse
steps until every clip fits. So a new level seldom changes them, or the clips already rendered.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from ...stimuli import framing
from ...stimuli.cloth.fabric import ClothSettings
from ...stimuli.framing import CameraPath, Framing, Subject
from ...stimuli.settings import CharacterSettings
from ..spec.settings import (
    GENERATORS,
    CameraSection,
    CleanSection,
    ImpostorSection,
    MotionSection,
    PlaceSection,
    WalkSection,
)
from ..spec.shots import CharacterShot, CharacterSpec, MotionSpec, shot_of
from .motions import MotionCache

GRAIN = 0.1  # metres, to which the centre is rounded
GROWTH = 1.1  # from one distance to the next
FARTHEST = 1500.0  # metres; within the cameras' clipping range
OVERRUN = 1.0  # metres that a body may go past the walked area, and still be on the full pattern
DISTRACTOR_GAP = 0.6  # metres between any body and the distractors

View = tuple[CameraSection, float]  # with the picture's aspect
Pair = tuple[Subject, Subject]  # as shown, and at the baseline

LANES = 4
LANE_WIDTH, SPACING = 0.8, 1.7  # metres
SPEEDS = (0.8, 1.5)  # metres a second


class Playback(NamedTuple):
    characters: tuple[CharacterSpec, ...]
    frames: int
    fps: float

    @property
    def times(self) -> Array:
        return np.arange(self.frames) / self.fps

    def baseline(self) -> "Playback":
        return self._replace(characters=tuple(each.baseline() for each in self.characters))


@dataclass(frozen=True)
class Layout:
    """Where a clip's camera and distractors go, and its stage's size. All are in metres."""

    centre: tuple[float, ...] = (0.0, 0.0, 0.0)  # that the camera aims at
    distance: float = 0.0  # of the camera, along its line of sight
    half: tuple[float, ...] = (0.0, 0.0)  # of the area walked on, along the path and across it
    clearance: float = 0.0  # from the middle to the distractors' first lane; 0 if there are none

    @property
    def framing(self) -> Framing:
        return Framing(0.0, self.centre, self.distance)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"centre": list(self.centre), "half": list(self.half)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Layout":
        return cls(tuple(data["centre"]), data["distance"], tuple(data["half"]), data["clearance"])


def in_order_of_reuse(playbacks: Iterable[Playback]) -> list[Playback]:
    """Those that share a file, a motion or an artifact are together, as a `MotionCache` needs."""
    motions: dict[tuple[MotionSpec, int, float], int] = {}

    def key(playback: Playback) -> tuple[Any, ...]:
        (first, *_), frames, fps = playback
        number = motions.setdefault((first.source, frames, fps), len(motions))
        return first.motion.file, number, [*first.inject.artifacts().items()]

    return sorted(playbacks, key=key)


def subject_of(characters: Iterable[CharacterSpec], times: Array, motions: MotionCache) -> Subject:
    """All the characters as one subject, at `times`: (frames,) seconds from the clip's start."""
    subjects = [motions.place(each, times[-1]).subject(times) for each in characters]
    return framing.merge_subjects(subjects)


def camera_of(
    shown: Subject, baseline: Subject, view: CameraSection, solved: Framing
) -> CameraPath:
    return framing.camera_path(baseline if view.locked else shown, view, solved)


def solve_layouts(
    clips: dict[int, tuple[CharacterShot, int]], motions: MotionCache
) -> tuple[dict[int, Layout], list[str]]:
    """A layout for each numbered shot, which comes with its number of frames, and notes."""
    if not clips:
        return {}, []
    playbacks: dict[View, dict[Playback, None]] = defaultdict(dict)
    for shot, frames in clips.values():
        characters = tuple(map(simplified, shot.characters))
        playbacks[_view(shot)][Playback(characters, frames, shot.render.fps)] = None
    corners = {view: extremes(each) for view, each in playbacks.items()}
    pairs, notes = _pairs(dict.fromkeys(chain(*corners.values())), motions)

    groups: dict[tuple[str, float], dict[View, list[Pair]]] = defaultdict(dict)
    for view, each in corners.items():
        # Strawn's two cameras are compared with each other, so they keep one distance.
        family = "strawn" if view[0].camera.startswith("strawn") else view[0].camera
        groups[family, view[0].distance][view] = [pairs[playback] for playback in each]
    framings: dict[View, Framing] = {}
    for (family, _), views in groups.items():
        own = _solve_framings(views)
        framings |= own
        notes += _distance_notes(own, is_factor=sum(key[0] == family for key in groups) > 1)

    shown, baseline = map(_reach, zip(*pairs.values(), strict=True))
    along, across = np.ceil(np.maximum(baseline, shown - OVERRUN)).tolist()
    clearance = math.ceil(2 * (shown[1] + DISTRACTOR_GAP)) / 2
    layouts = {}
    for number, (shot, _) in clips.items():
        solved = framings[_view(shot)]
        half = shot.stage.length / 2 or along, shot.stage.width / 2 or across
        lane = (shot.distractors.clearance or clearance) if shot.distractors.count else 0.0
        layouts[number] = Layout(solved.centre, solved.distance, half, lane)
    return layouts, list(dict.fromkeys(notes))


def _pairs(
    playbacks: Iterable[Playback], motions: MotionCache
) -> tuple[dict[Playback, Pair], list[str]]:
    """Each playback's subjects. One whose slip cannot be injected gets its baseline, and a note."""

    @cache
    def subject(playback: Playback) -> Subject:
        return subject_of(playback.characters, playback.times, motions)

    pairs, notes = {}, []
    for each in in_order_of_reuse(playbacks):
        baseline = subject(each.baseline())
        try:
            pairs[each] = subject(each), baseline
        except FootslipError as error:
            pairs[each] = baseline, baseline
            notes.append(f"Expect clips of {Path(error.file or '').name} to fail: {error.cause}.")
    return pairs, notes


def _view(shot: CharacterShot) -> View:
    return shot.camera, shot.render.aspect()


@lru_cache(maxsize=4096)
def simplified(spec: CharacterSpec) -> CharacterSpec:
    """Drop the settings that move the body by a few centimetres at most, so more clips match."""
    travels = spec.clean.method == "root" or spec.clean.in_place
    return replace(
        spec,
        inject=replace(spec.inject, clean_first=False),
        clean=spec.clean if travels else CleanSection(),
        character=spec.character if spec.character.file else CharacterSettings(),
        cloth=ClothSettings(spec.cloth.garment, clear_arms=spec.cloth.clear_arms),
        impostor=ImpostorSection(),
    )


def extremes(playbacks: Iterable[Playback]) -> list[Playback]:
    """The playbacks whose numbers lie at the corners of the design. The rest move between them."""
    alike: dict[tuple[Any, ...], dict[Playback, list[float]]] = defaultdict(dict)
    for playback in playbacks:
        characters, frames, fps = playback
        values = [v for c in characters for s in c.by_section().values() for v in vars(s).values()]
        # The straightest path reaches farthest ahead, so the least turn is a corner too.
        numbers = [v for v in values if type(v) is float] + [abs(c.inject.turn) for c in characters]
        kinds = [v for v in values if type(v) is not float]
        # Between two headings, or two parts of a capture, anything may happen.
        kinds += [c.place.heading for c in characters]
        kinds += [c.motion.start for c in characters if c.motion.file not in GENERATORS]
        alike[(*kinds, frames, fps)][playback] = numbers
    chosen = []
    for group in alike.values():
        members, points = list(group), np.array(list(group.values()))
        spread = np.ptp(points, axis=0)
        points = points[:, spread > 0] / spread[spread > 0]
        if 2 ** points.shape[1] >= len(members):
            chosen += members
            continue
        corners = product((-1, 1), repeat=points.shape[1])
        chosen += [members[k] for k in sorted({int((points @ way).argmax()) for way in corners})]
    return chosen


def _reach(subjects: Iterable[Subject]) -> Array:
    """How far any joint gets from the middle: (2,) metres along X and along Y."""
    return np.max([np.abs(each.points[..., :2]).max(axis=(0, 1)) for each in subjects], axis=0)


def _solve_framings(views: dict[View, list[Pair]]) -> dict[View, Framing]:
    """Views that differ only in a camera's options share a centre, and back away together."""
    baselines = {id(baseline): baseline for pairs in views.values() for _, baseline in pairs}
    square = min((replace(v, swing=0.0, tilt=0.0) for v, _ in views), key=lambda v: v.camera)
    centre = np.round(framing.aim_centre([*baselines.values()], square, 0.0) / GRAIN) * GRAIN
    solved = Framing(0.0, tuple((centre.round(3) + 0.0).tolist()), 0.0)
    nearest = {view: framing.sight_distance(view[0]) for view in views}
    if not framing.sight_distance(square):
        needed = max(
            framing.distance_to_fit(baseline, settings, solved, aspect)
            for (settings, aspect), pairs in views.items()
            for _, baseline in pairs
        )
        nearest = dict.fromkeys(views, GROWTH ** math.ceil(math.log(needed, GROWTH)))

    growth = 1.0

    def framed(view: View) -> Framing:
        return replace(solved, distance=round(nearest[view] * (growth if view[0].fit else 1), 3))

    for view, pairs in views.items():
        for shown, baseline in pairs if view[0].fit else ():
            while framed(view).distance < FARTHEST and not framing.is_in_view(
                camera_of(shown, baseline, view[0], framed(view)), shown, view[1]
            ):
                growth *= GROWTH
    return {view: framed(view) for view in views}


def _distance_notes(framings: dict[View, Framing], is_factor: bool) -> list[str]:
    """Notes on the cameras that had to stand farther off than they were told to."""
    notes = []
    for (view, _), solved in framings.items():
        asked, sight = framing.ground_distance(view), framing.sight_distance(view)
        if asked and solved.distance > sight + 0.001:
            needed = f"{asked * solved.distance / sight:.2f} m"
            if is_factor:
                raise FootslipError(
                    f"camera.distance has the level {asked:g}, where the character would leave "
                    f"the picture. Use {needed} or more, or set camera.fit = false"
                )
            notes.append(
                f"The {view.camera} camera stands at {needed}, not {asked:g}, to fit every clip."
            )
    return notes


def distractors(shot: CharacterShot, clearance: float) -> list[CharacterSpec]:
    """Other walkers, in lanes from `clearance` metres beside the path.

    Those in one lane keep one pace, so none collide. A larger count only adds some.
    """
    settings, walkers = shot.distractors, []
    first = shot.characters[0].character
    look = replace(CharacterSettings() if first.file else first, colour=settings.colour)
    plain = replace(shot_of({}).characters[0], character=look)
    for number in range(settings.count):
        slot, lane = divmod(number, LANES)
        # Only `random()` is promised to give the same numbers in every Python.
        shared = random.Random(f"{shot.seed} lane {lane}").random
        own = random.Random(f"{shot.seed} walker {number}").random
        speed = SPEEDS[0] + shared() * (SPEEDS[1] - SPEEDS[0])
        along = (slot + 1) // 2 * (-1) ** slot + (0.618 * lane + 0.3 * shared() + 0.1) % 1 - 0.5
        rank, side = divmod(lane, 2) if settings.lanes == "both" else (lane, 0)
        place = PlaceSection(
            ahead=SPACING * (along + 0.25 * (own() - 0.5)),
            left=min(clearance + LANE_WIDTH * rank, 50) * (-1) ** side,
            heading=180.0 * ((lane + shot.seed + 1) % 2),
        )
        walk = WalkSection(speed=speed, style=settings.style)
        motion = MotionSection(start=1.3 * own())
        walkers.append(replace(plain, motion=motion, walk=walk, place=place))
    return walkers
