"""Mix two clips along a time map, by a weight that runs from 0 for the first to 1."""

from dataclasses import replace

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose, sample_times
from ...motion.rotations import Array
from ...slip.contacts.foot import sole_points
from ...slip.contacts.gait import Gait, detect_gait
from ..footfalls import map_times, time_ratio
from ..one_skeleton import on_skeleton_of
from ..prefilter import played
from ..result import EditInput, check_joint_frames, check_length
from ..root_path import (
    ASKEW,
    GROUNDING_TIME,
    levelled,
    root_path_of,
    transform_joint,
    travel_joint_of,
    travels,
    with_root_motion,
)

SHORTEST = 0.2  # seconds
STANDING = 0.005  # seconds inside its contact, at which a standing foot gives way to a step
FINE = 8  # points of a time map to a frame


def mixable(inputs: EditInput) -> list[Gait]:
    """All on the first's skeleton and floor, and travelling if any is."""
    gaits = inputs.gaits
    if len(gaits) < 2:
        raise FootslipError("a second clip is needed")
    for gait in gaits[1:]:
        check_length(gait.clip.times[-1] * gaits[0].clip.fps, gaits[0].clip, len(gait.clip))
    if any(map(travels, gaits)):
        gaits = [with_root_motion(gait) for gait in gaits]
    found = [first := levelled(gaits[0])]
    for gait, name in zip(gaits, inputs.names, strict=True):
        if gait.clip.times[-1] < SHORTEST:
            raise FootslipError(f"the motion lasts under {SHORTEST} s", file=name)
    for gait, name in zip(gaits[1:], inputs.names[1:], strict=True):
        found.append(levelled(on_skeleton_of(first, gait, [inputs.names[0], name]), first))
    return found


def mixed(
    inputs: EditInput,
    pair: tuple[Gait, Gait],
    times: tuple[Array, Array],
    weight: Array,
    steps_win: bool = False,
) -> Gait:
    """On the first's frame rate, from where the first is, with a mix of their contacts too.

    With `steps_win`, a foot that only stands in one clip lifts whenever the other's steps.
    """
    fps, rows = pair[0].clip.fps, [t * g.clip.fps for t, g in zip(times, pair, strict=True)]
    base = max(map(travel_joint_of, pair))
    check_joint_frames(len(weight), pair[0].clip)
    parts = [(gait, at, inputs.strides(at)) for gait, at in zip(pair, rows, strict=True)]
    a, b = (played(gait, at, fps, strides) for gait, at, strides in parts)
    ours, theirs = (root_path_of(gait).at(at, strides) for gait, at, strides in parts)
    askew = abs(rot.wrap(theirs.yaws.mean() - ours.yaws.mean()))
    if askew < ASKEW and not any(map(travels, pair)):  # a game's clips all face one way
        ours, theirs = (replace(each, yaws=np.zeros(len(weight))) for each in (ours, theirs))
    places, turns = zip(ours.to_local(Pose(a), base), theirs.to_local(Pose(b), base), strict=True)
    share = weight[:, None]
    clip = _mixed_poses(a, b, weight)
    path = ours.with_moves(ours.moves + (share[1:] + share[:-1]) / 2 * (theirs.moves - ours.moves))
    place = places[0] + share * (places[1] - places[0])
    clip = path.to_world(clip, base, place, rot.steadily_towards(*turns, weight))
    # Legs that are halfway between two poses do not reach halfway, so the body makes that up.
    lowest = [sole_points(Pose(c), pair[0].feet)[..., 2].min(axis=(1, 2)) for c in (a, b, clip)]
    sunk = signals.blur(
        lowest[0] + weight * (lowest[1] - lowest[0]) - lowest[2], GROUNDING_TIME * fps
    )
    gait = detect_gait(
        transform_joint(clip, base, rot.IDENTITY, sunk[:, None] * rot.UP), pair[0].legs
    )
    depths = [_depth(each, at, steps_win) for each, at in zip(pair, rows, strict=True)]
    down = depths[0] + share[..., None] * (depths[1] - depths[0]) > 0
    contacts = replace(gait.contacts, toes=gait.contacts.toes & ~down.any(axis=2))
    return replace(gait, contacts=contacts.with_down(down))


def _mixed_poses(a: Clip, b: Clip, weight: Array) -> Clip:
    """Only the frames from the first that has both clips to the last are worked on."""
    out, second = a.copy(), weight >= 1
    out.rotations[second], out.translations[second] = b.rotations[second], b.translations[second]
    if len(both := np.flatnonzero((weight > 0) & ~second)):
        span = slice(both[0], both[-1] + 1)
        a, b, share = a[span], b[span], weight[span, None]
        out.rotations[span] = rot.steadily_towards(a.rotations, b.rotations, share)
        out.translations[span] = a.translations + share[..., None] * (
            b.translations - a.translations
        )
    return out


def _depth(gait: Gait, rows: Array, steps_win: bool) -> Array:
    """Seconds inside each heel's and ball's contact, or outside it. These can be mixed."""
    down, fps = gait.contacts.down, gait.clip.fps
    columns = [
        np.where(each, signals.distance_to(~each) - 0.5, 0.5 - signals.distance_to(each))
        for each in down.reshape(len(down), -1).T
    ]
    depths = np.clip(np.column_stack(columns) / fps, -0.3, 0.3).reshape(down.shape)
    for stance in (each for each in gait.stances if steps_win and not each.step_length):
        standing = depths[stance.start : stance.stop, stance.foot]
        np.minimum(standing, STANDING, out=standing)
    return signals.at_rows(depths, np.clip(rows, 0, len(down) - 1))


def time_map(
    ours: Array, theirs: Array, weight: Array, fps: float, to_the_end: bool = False
) -> list[Array]:
    """A fine time map at each frame. Its pace is a mix of the two clips' own."""
    share = (weight[1:] + weight[:-1]) / 2
    clock = np.append(0, ((1 - share) * np.diff(ours) + share * np.diff(theirs)).cumsum())
    times = sample_times(clock[-1], fps)
    if to_the_end:
        times = np.linspace(0, clock[-1], max(round(clock[-1] * fps), 4) + 1)
    return [np.interp(times, clock, each) for each in (ours, theirs, weight)]


def fine_times(pairs: Array, fps: float, seconds: float) -> tuple[Array, Array]:
    """Each clip's times, in step through the `pairs`, for this many seconds of the first."""
    ours = np.arange(int(FINE * fps * seconds)) / FINE / fps
    return ours, map_times(pairs, ours, time_ratio(pairs))


def end_of_second(pairs: Array, second: Gait) -> float:
    """About when it ends, in the first clip's time."""
    return float(pairs[-1, 0] + (second.clip.times[-1] - pairs[-1, 1]) / time_ratio(pairs))
