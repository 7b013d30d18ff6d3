"""Blend two clips, or join them. Both play the clips in step, and mix poses and root paths."""

from dataclasses import replace

import numpy as np

from ..errors import FootslipError, errors_in
from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Clip, Pose, sample_times
from ..motion.resampling import resampled
from ..motion.rest_poses import conformed, reordered
from ..motion.rotations import Array
from ..notes import Note
from ..slip.contacts.foot import sole_points
from ..slip.contacts.gait import Gait, detect_gait
from ..slip.contacts.legs import pelvis
from . import pose_distance
from .footfalls import footfalls, map_times, most_pairs, time_ratio
from .loop import close_range
from .result import EditInput, EditResult, plant_feet
from .retime_warp import repeated
from .root_path import (
    ASKEW,
    GROUNDING_TIME,
    levelled,
    root_path_of,
    transform_joint,
    travel_joint_of,
    travels,
    with_root_motion,
)
from .settings import BlendSettings, JoinSettings

SHORTEST = 0.2  # seconds
SAME_STEP = 0.25  # seconds between two footfalls that are one, near a seam
OTHER_LEVEL = 0.08  # leg lengths; feet that are farther apart in height stand on different things
UNLIKE = 0.35  # leg lengths, from which a seam gets a note
DROPPED = 0.15  # leg lengths of pose distance that keeping a whole clip is worth
FINE = 8  # points of a time map to a frame


def _conformed(inputs: EditInput) -> list[Gait]:
    """All on the first's skeleton and floor, and travelling if any is."""
    gaits = inputs.gaits
    if len(gaits) < 2:
        raise FootslipError("a second clip is needed")
    if any(map(travels, gaits)):
        gaits = [with_root_motion(gait) for gait in gaits]
    found = [first := levelled(gaits[0])]
    skeleton = first.clip.skeleton
    for gait, name in zip(gaits, inputs.names, strict=True):
        if gait.clip.times[-1] < SHORTEST:
            raise FootslipError(f"the motion lasts under {SHORTEST} s", file=name)
    for gait, name in zip(gaits[1:], inputs.names[1:], strict=True):
        with errors_in(name):
            clip = reordered(gait.clip, skeleton)
        bones = [j for leg in first.legs for j in skeleton.chain(leg.hip, leg.ankle)[1:]]
        scale = np.divide(*(rot.norm(c.translations[0, bones]).sum() for c in (first.clip, clip)))
        clip = conformed(clip, skeleton, scale, skeleton.lineage(pelvis(skeleton, first.legs)))
        found.append(levelled(detect_gait(clip, first.legs, gait.spans), first))
    return found


def _mixed(pair: tuple[Gait, Gait], times: tuple[Array, Array], weight: Array) -> Gait:
    """On the first's frame rate, from where the first is, with a mix of their contacts too."""
    fps, rows = pair[0].clip.fps, [t * g.clip.fps for t, g in zip(times, pair, strict=True)]
    base = max(map(travel_joint_of, pair))
    a, b = (resampled(gait.clip, at, fps) for gait, at in zip(pair, rows, strict=True))
    ours, theirs = (root_path_of(gait).at(at) for gait, at in zip(pair, rows, strict=True))
    askew = abs(rot.wrap(theirs.yaws.mean() - ours.yaws.mean()))
    if askew < ASKEW and not any(map(travels, pair)):  # a game's clips all face one way
        ours, theirs = (replace(each, yaws=np.zeros(len(weight))) for each in (ours, theirs))
    places, turns = zip(ours.to_local(Pose(a), base), theirs.to_local(Pose(b), base), strict=True)
    share = weight[:, None]
    clip = Clip(
        a.skeleton,
        rot.steadily_towards(a.rotations, b.rotations, share),
        a.translations + share[..., None] * (b.translations - a.translations),
        fps,
    )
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
    depths = [_depth(each, at) for each, at in zip(pair, rows, strict=True)]
    down = depths[0] + share[..., None] * (depths[1] - depths[0]) > 0
    contacts = replace(gait.contacts, toes=gait.contacts.toes & ~down.any(axis=2))
    return replace(gait, contacts=contacts.with_down(down))


def _depth(gait: Gait, rows: Array) -> Array:
    """Seconds inside each heel's and ball's contact, or outside it. These can be mixed."""
    down, fps = gait.contacts.down, gait.clip.fps
    columns = [
        np.where(each, signals.distance_to(~each) - 0.5, 0.5 - signals.distance_to(each))
        for each in down.reshape(len(down), -1).T
    ]
    depths = np.clip(np.column_stack(columns) / fps, -0.3, 0.3).reshape(down.shape)
    return signals.at_rows(depths, np.clip(rows, 0, len(down) - 1))


def _time_map(
    ours: Array, theirs: Array, weight: Array, fps: float, to_the_end: bool = False
) -> list[Array]:
    """A fine time map at each frame. Its pace is a mix of the two clips' own."""
    share = (weight[1:] + weight[:-1]) / 2
    clock = np.append(0, ((1 - share) * np.diff(ours) + share * np.diff(theirs)).cumsum())
    times = sample_times(clock[-1], fps)
    if to_the_end:
        times = np.linspace(0, clock[-1], max(round(clock[-1] * fps), 4) + 1)
    return [np.interp(times, clock, each) for each in (ours, theirs, weight)]


def blend(inputs: EditInput, settings: BlendSettings) -> EditResult:
    a, b = _conformed(inputs)
    periods = [gait.loop.period / gait.clip.fps for gait in (a, b) if gait.loop]
    cycle = len(footfalls(repeated(a, 3))) - len(footfalls(repeated(a, 2))) if a.loop else 0
    lasts = max(gait.clip.times[-1] for gait in (a, b))
    a, b = (repeated(g, 2 + int(2 * lasts / g.clip.times[-1])) if g.loop else g for g in (a, b))
    pairs, notes = most_pairs(footfalls(a), footfalls(b)), []
    choice: Note | None = Note("aligned", footfalls=len(pairs))
    span = np.array([0, np.inf])
    if len(periods) == 2 and 0 < cycle < len(pairs) - 1:
        span = pairs[[1, 1 + cycle], 0]
    elif len(periods) == 2:  # a whole number of each one's laps
        pairs = np.array([[0, 0], [p * round(max(periods) / p) for p in periods]])
        span = pairs[:, 0]
    elif not len(pairs):
        pairs, choice = np.zeros((1, 2)), None
        notes.append(Note("no_shared_footfalls"))
    ours = np.arange(FINE * (len(a.clip) - 1) + 1) / FINE / a.clip.fps
    theirs = map_times(pairs, ours, time_ratio(pairs))
    both = (theirs >= 0) & (theirs <= b.clip.times[-1]) & (abs(ours.clip(*span) - ours) < 1e-9)
    weight, loops = np.full(both.sum(), settings.weight), len(periods) == 2
    *times, weight = _time_map(ours[both], theirs[both], weight, a.clip.fps, to_the_end=loops)
    gait = _mixed((a, b), (times[0], times[1]), weight)
    result = plant_feet(close_range(gait, 0, len(gait.clip) - 1) if loops else gait, settings)
    choice = Note("blended_loop") if loops else choice
    return replace(result, choice=choice, notes=(*notes, *result.notes))


def join(inputs: EditInput, settings: JoinSettings) -> EditResult:
    gaits = [repeated(gait, 2) if gait.loop else gait for gait in _conformed(inputs)]
    gait, seams, notes = gaits[0], [0.0], []
    for following, name in zip(gaits[1:], inputs.names[1:], strict=True):
        gait, seam, unlike = _joined(gait, following, seams[-1], settings)
        seams.append(seam)
        if unlike > UNLIKE:
            notes.append(Note("unlike_join", clip=name))
    result = plant_feet(gait, settings)
    dropped = max(sum(g.clip.times[-1] for g in gaits) - gait.clip.times[-1], 0)
    choice = Note("joined", seams=seams[1:], dropped=dropped)
    return replace(result, choice=choice, seams=tuple(seams[1:]), notes=(*notes, *result.notes))


def _joined(a: Gait, b: Gait, after: float, settings: JoinSettings) -> tuple[Gait, float, float]:
    """With the seam's time, which is later than `after`, and how unlike the clips are there."""
    fps, ends = a.clip.fps, (a.clip.times[-1], b.clip.times[-1])
    half = min(settings.overlap, 0.4 * (ends[0] - after), 0.4 * ends[1]) / 2
    earliest = max(ends[0] - half - settings.search, after + 0.55 * (ends[0] - after))
    rows = pose_distance.candidate_frames(a, earliest, ends[0] - half)
    columns = pose_distance.candidate_frames(b, half, min(half + settings.search, 0.45 * ends[1]))
    unlike = pose_distance.pose_distances((a, root_path_of(a), rows), (b, root_path_of(b), columns))
    worth = np.maximum(pose_distance.SECOND_WORTH, DROPPED / np.array([ends[0] - after, ends[1]]))
    wasted = worth[1] * columns / b.clip.fps - worth[0] * rows[:, None] / fps
    i, j = np.unravel_index((unlike + wasted).argmin(), unlike.shape)
    seam = np.array([rows[i] / fps, columns[j] / b.clip.fps])

    rise = _floor_at(a, int(rows[i])) - _floor_at(b, int(columns[j]))
    if abs(rise) > OTHER_LEVEL * a.leg_length:
        b = b.with_clip(transform_joint(b.clip, travel_joint_of(b), rot.IDENTITY, rise * rot.UP))
    pairs = _pairs_near(a, b, seam, half + SAME_STEP)
    rate = time_ratio(pairs)
    longest = pairs[-1, 0] + (ends[1] - pairs[-1, 1]) / rate + 1
    ours = np.arange(int(FINE * fps * longest)) / FINE / fps
    theirs = map_times(pairs, ours, rate)
    ours, theirs = ours[theirs <= ends[1] + 1 / fps], theirs[theirs <= ends[1] + 1 / fps]
    first = max(seam[0] - half, np.interp(0, theirs, ours), 0)
    last = max(min(seam[0] + half, np.interp(ends[1], theirs, ours)), first + 1 / fps)
    weight = 1 - signals.ease_out((ours - first) / (last - first))
    ours, theirs, weight = _time_map(ours, theirs, weight, fps)
    # So that the second clip's own frames are used, where the rates allow.
    theirs -= weight * ((theirs[-1] * b.clip.fps + 0.5) % 1 - 0.5) / b.clip.fps
    kept = theirs <= ends[1] + 1e-6
    gait = _mixed((a, b), (ours[kept], theirs[kept]), weight[kept])
    return gait, float((weight < 0.5).sum() / fps), float(unlike[i, j])


def _floor_at(gait: Gait, row: int) -> float:
    reach = round(0.3 * gait.clip.fps)
    return float(gait.points[max(row - reach, 0) : row + reach + 1, ..., 2].min())


def _pairs_near(a: Gait, b: Gait, seam: Array, reach: float) -> Array:
    """The footfalls that the two clips have in common about a seam, or else the seam itself."""
    ours, theirs = (
        [(time, foot) for time, foot in footfalls(gait) if abs(time - at) < reach + SAME_STEP]
        for gait, at in zip((a, b), seam, strict=True)
    )
    pairs = [np.array([-np.inf, -np.inf])]
    for time, foot in (each for each in ours if abs(each[0] - seam[0]) < reach):
        like = (t for t, f in theirs if f == foot and t > pairs[-1][1])
        near = [t for t in like if abs(t - seam[1] - time + seam[0]) < SAME_STEP]
        pairs += [np.array([time, near[0]])] if near else []
    return np.array(pairs[1:] or [seam])
