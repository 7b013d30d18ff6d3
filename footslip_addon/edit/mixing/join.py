"""Join clips one after another, with a short cross-fade where they are most alike."""

from dataclasses import replace

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from ...notes import Note
from ...slip.contacts.gait import Gait
from .. import pose_distance
from ..footfalls import footfalls
from ..result import EditInput, EditResult, check_length, plant_feet
from ..retime_warp import repeated
from ..root_path import root_path_of, transform_joint, travel_joint_of
from ..settings import JoinSettings
from .mix import end_of_second, fine_times, mixable, mixed, time_map

SAME_STEP = 0.25  # seconds between two footfalls that are one, near a seam
OTHER_LEVEL = 0.08  # leg lengths; feet that are farther apart in height stand on different things
UNLIKE = 0.35  # leg lengths, from which a seam gets a note
DROPPED = 0.15  # leg lengths of pose distance that keeping a whole clip is worth


def join(inputs: EditInput, settings: JoinSettings) -> EditResult:
    seconds = sum(gait.clip.times[-1] for gait in inputs.gaits)
    given = sum(len(gait.clip) for gait in inputs.gaits)
    check_length(seconds * inputs.gait.clip.fps, inputs.gait.clip, given)
    gaits = [repeated(gait, 2) if gait.loop else gait for gait in mixable(inputs)]
    gait, seams, notes = gaits[0], [0.0], []
    for following, name in zip(gaits[1:], inputs.names[1:], strict=True):
        gait, seam, unlike = _joined(inputs, gait, following, seams[-1], settings)
        seams.append(seam)
        if unlike > UNLIKE:
            notes.append(Note("unlike_join", clip=name))
    result = plant_feet(gait, settings)
    dropped = max(sum(g.clip.times[-1] for g in gaits) - gait.clip.times[-1], 0)
    choice = Note("joined", seams=seams[1:], dropped=dropped)
    return replace(result, choice=choice, seams=tuple(seams[1:]), notes=(*notes, *result.notes))


def _joined(
    inputs: EditInput, a: Gait, b: Gait, after: float, settings: JoinSettings
) -> tuple[Gait, float, float]:
    """With the seam's time, which is later than `after`, and how unlike the clips are there."""
    fps, ends = a.clip.fps, (a.clip.times[-1], b.clip.times[-1])
    half = min(settings.overlap, 0.4 * (ends[0] - after), 0.4 * ends[1]) / 2
    earliest = max(ends[0] - half - settings.search, after + 0.55 * (ends[0] - after))
    rows = pose_distance.candidate_frames(a, earliest, ends[0] - half)
    columns = pose_distance.candidate_frames(b, half, min(half + settings.search, 0.45 * ends[1]))
    unlike = pose_distance.between(
        *(pose_distance.states(g, root_path_of(g), at) for g, at in ((a, rows), (b, columns)))
    )
    worth = np.maximum(pose_distance.SECOND_WORTH, DROPPED / np.array([ends[0] - after, ends[1]]))
    wasted = worth[1] * columns / b.clip.fps - worth[0] * rows[:, None] / fps
    i, j = np.unravel_index((unlike + wasted).argmin(), unlike.shape)
    seam = np.array([rows[i] / fps, columns[j] / b.clip.fps])

    rise = _floor_at(a, int(rows[i])) - _floor_at(b, int(columns[j]))
    if abs(rise) > OTHER_LEVEL * a.leg_length:
        b = b.with_clip(transform_joint(b.clip, travel_joint_of(b), rot.IDENTITY, rise * rot.UP))
    pairs = _pairs_near(a, b, seam, half + SAME_STEP)
    ours, theirs = fine_times(pairs, fps, end_of_second(pairs, b) + 1)
    ours, theirs = ours[theirs <= ends[1] + 1 / fps], theirs[theirs <= ends[1] + 1 / fps]
    first = max(seam[0] - half, np.interp(0, theirs, ours), 0)
    last = max(min(seam[0] + half, np.interp(ends[1], theirs, ours)), first + 1 / fps)
    weight = 1 - signals.ease_out((ours - first) / (last - first))
    ours, theirs, weight = time_map(ours, theirs, weight, fps)
    # So that the second clip's own frames are used, where the rates allow.
    theirs -= weight * ((theirs[-1] * b.clip.fps + 0.5) % 1 - 0.5) / b.clip.fps
    kept = theirs <= ends[1] + 1e-6
    gait = mixed(inputs, (a, b), (ours[kept], theirs[kept]), weight[kept])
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
