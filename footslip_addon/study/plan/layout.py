"""The stage's size and each camera's framing, solved once for a whole set.

Both are centred on the unedited motions and grow in coarse steps until every clip fits, so a
new level seldom changes them, and with them the clips that are already rendered.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from ...stimuli import framing
from ...stimuli.cloth.fabric import ClothSettings
from ...stimuli.framing import CameraPath, Framing, Subject
from ...stimuli.settings import CharacterSettings
from ..spec.settings import GENERATORS, CameraSection, CleanSection, ImpostorSection
from ..spec.shots import CharacterSpec, Shot
from .motions import MotionCache

GRAIN = 0.1  # metres, to which the centre is rounded
GROWTH = 1.1  # from one distance to the next
FARTHEST = 1500.0  # metres; within the cameras' clipping range
OVERRUN = 1.0  # metres that a body may go past the walked area, and still be on the full pattern
ELBOW_ROOM = 0.6  # metres between any body and the distractors

View = tuple[CameraSection, float]  # with the picture's aspect
Pair = tuple[Subject, Subject]  # edited, and unedited
Cast = tuple[tuple[CharacterSpec, ...], int, float]  # with the number of frames, and their rate


@dataclass(frozen=True)
class Layout:
    framing: Framing
    half: tuple[float, float]  # of the area walked on, along the path and across it
    clearance: float  # from the middle to the distractors' first lane; 0 if there are none

    def as_json(self) -> dict[str, Any]:
        centre, distance = list(self.framing.centre), self.framing.distance
        return {
            "centre": centre,
            "distance": distance,
            "half": list(self.half),
            "clearance": self.clearance,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Layout":
        view = Framing(0.0, tuple(data["centre"]), data["distance"])
        return cls(view, tuple(data["half"]), data["clearance"])


UNSOLVED = Layout(Framing(0.0, (0.0, 0.0, 0.0), 0.0), (0.0, 0.0), 0.0)  # for crowds and matches


def times_of(frames: int, fps: float) -> Array:
    return np.arange(frames) / fps


def subject_of(roles: Iterable[CharacterSpec], times: Array, motions: MotionCache) -> Subject:
    return framing.together([motions.perform(role, times[-1]).subject(times) for role in roles])


def camera_of(
    edited: Subject, unedited: Subject, view: CameraSection, solved: Framing
) -> CameraPath:
    return framing.camera_path(unedited if view.locked else edited, view, solved)


def solve_layouts(
    clips: list[tuple[Shot, int]], motions: MotionCache
) -> tuple[list[Layout], list[str]]:
    """A layout for each shot, which comes with its number of frames, and notes."""
    framed = [clip for clip in clips if clip[0].is_framed]
    layouts, notes = _solve(framed, motions) if framed else ([], [])
    solved = iter(layouts)
    return [next(solved) if shot.is_framed else UNSOLVED for shot, _ in clips], notes


def _solve(clips: list[tuple[Shot, int]], motions: MotionCache) -> tuple[list[Layout], list[str]]:
    casts: dict[View, dict[Cast, None]] = defaultdict(dict)
    moving = {role: _as_it_moves(role) for role in {r for shot, _ in clips for r in shot.roles}}
    for shot, frames in clips:
        roles = tuple(moving[role] for role in shot.roles)
        casts[_view(shot)][roles, frames, shot.render.fps] = None
    extremes = {view: _extremes(list(each)) for view, each in casts.items()}
    pairs, notes = _pairs({cast: None for each in extremes.values() for cast in each}, motions)

    groups: dict[tuple[str, float], dict[View, list[Pair]]] = defaultdict(dict)
    for view, each in extremes.items():
        # Strawn's two cameras are compared with each other, so they keep one distance.
        family = "strawn" if view[0].camera.startswith("strawn") else view[0].camera
        groups[family, view[0].distance][view] = [pairs[cast] for cast in each]
    framings: dict[View, Framing] = {}
    for (family, _), views in groups.items():
        own = _frame(views)
        framings |= own
        notes += _remark_on_distance(own, is_factor=sum(key[0] == family for key in groups) > 1)

    edited, unedited = (_reach(pair[k] for pair in pairs.values()) for k in (0, 1))
    along, across = np.ceil(np.maximum(unedited, edited - OVERRUN)).tolist()
    clearance = math.ceil(2 * (edited[1] + ELBOW_ROOM)) / 2
    layouts = [
        Layout(
            framings[_view(shot)],
            (shot.stage.length / 2 or along, shot.stage.width / 2 or across),
            (shot.distractors.clearance or clearance) * bool(shot.distractors.count),
        )
        for shot, _ in clips
    ]
    return layouts, list(dict.fromkeys(notes))


def _pairs(casts: Iterable[Cast], motions: MotionCache) -> tuple[dict[Cast, Pair], list[str]]:
    pairs, notes = {}, []
    plain: dict[Cast, Subject] = {}
    for cast in sorted(casts, key=lambda cast: cast[0][0].motion.file):
        roles, times = cast[0], times_of(*cast[1:])
        base = (tuple(role.unedited() for role in roles), *cast[1:])
        plain[base] = plain.get(base) or subject_of(base[0], times, motions)
        try:
            edited = plain[base] if cast == base else subject_of(roles, times, motions)
            pairs[cast] = edited, plain[base]
        except FootslipError as error:
            pairs[cast] = plain[base], plain[base]
            notes.append(f"Expect clips of {Path(error.file or '').name} to fail: {error.cause}.")
    return pairs, notes


def _view(shot: Shot) -> View:
    return shot.camera, shot.render.aspect()


def _as_it_moves(role: CharacterSpec) -> CharacterSpec:
    """Without what leaves the body within a few centimetres of where it was."""
    travels = role.clean.method == "root" or role.clean.in_place
    return replace(
        role,
        inject=replace(role.inject, clean_first=False),
        clean=role.clean if travels else CleanSection(),
        character=CharacterSettings(),
        cloth=ClothSettings(role.cloth.garment, clear_arms=role.cloth.clear_arms),
        impostor=ImpostorSection(),
    )


def _extremes(casts: list[Cast]) -> list[Cast]:
    """Those whose numbers lie at the corners of the design. The rest move between them."""
    alike: dict[tuple[Any, ...], dict[Cast, list[float]]] = defaultdict(dict)
    for cast in casts:
        values = [
            v for role in cast[0] for part in vars(role).values() for v in vars(part).values()
        ]
        # The straightest path reaches farthest ahead, so the least turn is a corner too.
        numbers = [v for v in values if type(v) is float] + [abs(r.inject.turn) for r in cast[0]]
        kinds = [v for v in values if type(v) is not float]
        # Between two headings, or two parts of a capture, anything may happen.
        kinds += [
            (r.place.heading, r.motion.file not in GENERATORS and r.motion.start) for r in cast[0]
        ]
        alike[(*kinds, *cast[1:])][cast] = numbers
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
    return np.max([np.abs(each.points[..., :2]).max(axis=(0, 1)) for each in subjects], axis=0)


def _frame(views: dict[View, list[Pair]]) -> dict[View, Framing]:
    """Views that differ only in a camera's options share a centre, and back away together."""
    unedited = list({id(plain): plain for pairs in views.values() for _, plain in pairs}.values())
    square = min((replace(v, swing=0.0, tilt=0.0) for v, _ in views), key=lambda v: v.camera)
    centre = np.round(framing.centre_of(unedited, square, 0.0) / GRAIN) * GRAIN
    solved = Framing(0.0, tuple((centre.round(3) + 0.0).tolist()), 0.0)
    nearest = {view: framing.set_distance(view[0]) for view in views}
    if not framing.set_distance(square):
        needed = max(
            framing.distance_for(plain, settings, solved, aspect)
            for (settings, aspect), pairs in views.items()
            for _, plain in pairs
        )
        nearest = dict.fromkeys(views, GROWTH ** math.ceil(math.log(needed, GROWTH)))

    growth = 1.0

    def framed(view: View) -> Framing:
        return replace(solved, distance=round(nearest[view] * (growth if view[0].fit else 1), 3))

    for view, pairs in views.items():
        for edited, plain in pairs if view[0].fit else ():
            while framed(view).distance < FARTHEST and not framing.shows(
                camera_of(edited, plain, view[0], framed(view)), edited, view[1]
            ):
                growth *= GROWTH
    return {view: framed(view) for view in views}


def _remark_on_distance(framings: dict[View, Framing], is_factor: bool) -> list[str]:
    """Where a camera had to stand farther off than it was told to."""
    notes = []
    for (view, _), solved in framings.items():
        asked, sight = framing.ground_distance(view), framing.set_distance(view)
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
