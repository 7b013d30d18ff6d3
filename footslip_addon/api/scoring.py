"""The published measures of a batch of joint positions."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from ..errors import FootslipError
from ..formats.arrays.joints import USUAL_UP
from ..formats.arrays.layouts import Layout, find_layout
from ..formats.arrays.up_axis import up_evidence
from ..formats.interpret import PLAUSIBLE_LEGS
from ..formats.settings import AUTO, UNITS, ImportSettings
from ..formats.space import UP_AXES, Space
from ..motion.clip import FPS_LIMITS
from ..motion.rotations import Array
from ..slip.measure.published import MEASURES, Bodies
from ..slip.measure.skating import body_joints
from .batches import checked_clips, groups

SAMPLED_FRAMES = 6  # of each clip, from which the layout, unit and up axis are found
FOUND_UNITS = ("m", "cm", "mm")  # any other must be given
HUMAN_LEGS = (0.4, 1.4)  # metres of thigh + shin
SIZES_DIFFER = 2.5  # the factor between legs that cannot be in one unit
CLEAR_LEAD, CERTAIN_LEAD = 0.4, 1.3  # of one axis's evidence over another's
MOST_TURNED = 0.1  # the share of clips that may seem to have another up axis


def score(
    batch: ArrayLike | Sequence[ArrayLike],
    fps: float,
    *,
    lengths: ArrayLike | None = None,
    skeleton: str = "",
    parents: Sequence[int] | None = None,
    up: str = AUTO,
    units: str | float = AUTO,
    floor: float = 0.0,
) -> dict[str, Array]:
    """The measures of motion-generation papers, as their code computes them: (clips,) for each.

    `batch` holds joint positions: (clips, frames, joints, 3), a list of clips, or one clip.
    `lengths` gives each clip's frames, if they are padded. The joints are in a known layout,
    unless `skeleton` names one or a motion file, or `parents` gives each joint's parent.
    `up` is an axis such as "Y", `units` is a name such as "cm" or metres per unit, and `floor` is
    in metres. A measure is NaN for a clip that is too short for it, and for a skeleton
    without the toes that it needs.
    """
    rate, up = _checked_rate(fps), up if up == AUTO else str(up).upper()
    settings = ImportSettings(skeleton=str(skeleton), units=str(units), floor=str(floor), up=up)
    clips = checked_clips(batch, lengths)
    poses = np.stack([clip[_spread(len(clip))] for clip in clips])
    layout = find_layout(poses, settings, parents)
    legs = _leg_lengths(poses, layout)
    scale, height = _find_unit(float(np.median(legs)), settings), settings.floor_height() or 0.0
    space = Space(_find_up(poses, layout, height / scale, settings.up), scale, height)
    scores = {measure.key: np.full(len(clips), np.nan) for measure in MEASURES}
    has_toes = layout.toes != layout.ankles  # an ankle is too high ever to count as skating
    for numbers, bodies in _bodies(clips, layout, space, rate):
        for measure, compute in MEASURES.items():
            if has_toes or not measure.needs_toes:
                scores[measure.key][numbers] = compute(bodies)
    return scores


def _checked_rate(fps: float) -> float:
    low, high = FPS_LIMITS
    rate = np.asarray(fps)
    if rate.ndim or rate.dtype.kind not in "iuf" or not low <= rate <= high:
        raise FootslipError(
            f"fps must be the frames a second, from {low:g} to {high:g}, not {fps!r}; "
            "HumanML3D has 20"
        )
    return float(rate)


def _spread(frames: int) -> Array:
    """Some frames from the first to the last."""
    return np.arange(SAMPLED_FRAMES) * (frames - 1) // (SAMPLED_FRAMES - 1)


def _leg_lengths(poses: Array, layout: Layout) -> Array:
    """(clips,): thigh + shin in the batch's unit, from (clips, poses, joints, 3)."""
    lengths = layout.leg_lengths(poses)
    legs = np.median(lengths, axis=1)
    if len(padded := np.flatnonzero(lengths[:, -1] <= lengths[:, 0] / 100)):
        raise FootslipError(
            f"clip {padded[0]} ends in frames that hold no body; if it is padded, give lengths"
        )
    usual = np.median(legs)
    if len(odd := np.flatnonzero((legs > usual * SIZES_DIFFER) | (legs < usual / SIZES_DIFFER))):
        raise FootslipError(
            f"the legs of clip {odd[0]} are {legs[odd[0]]:.3g} long, against {usual:.3g} in the "
            "batch as a whole; bring the clips to one unit, or score them apart"
        )
    return legs


def _find_unit(leg: float, settings: ImportSettings) -> float:
    """Metres per unit, for a thigh + shin of this many units."""
    if (scale := settings.metres_per_unit()) is not None:
        if PLAUSIBLE_LEGS[0] < leg * scale < PLAUSIBLE_LEGS[1]:
            return scale
        raise FootslipError(
            f"with units of {settings.units}, a leg is {leg * scale:.3g} m long; correct the units"
        )
    for name in FOUND_UNITS:
        if HUMAN_LEGS[0] < leg * UNITS[name] < HUMAN_LEGS[1]:
            return UNITS[name]
    raise FootslipError(
        f"a leg is {leg:.3g} units long, which is no person's in {', '.join(FOUND_UNITS)}; "
        "give units, or undo any normalisation"
    )


def _find_up(poses: Array, layout: Layout, floor: float, given: str) -> str:
    """The axis of the batch as a whole. The floor's height is in the batch's unit."""
    names, evidence = list(UP_AXES), up_evidence(poses, layout, floor)
    overall = evidence.mean(axis=0) + [USUAL_UP * (name == layout.up) for name in names]
    best, second = np.argsort(-overall)[:2]
    if given == AUTO and overall[best] - overall[second] < CLEAR_LEAD:
        raise FootslipError(
            f"the up axis could be {names[best]} or {names[second]}; give up, and see that all "
            "the clips have the same"
        )
    chosen = best if given == AUTO else names.index(given)
    turned = evidence.max(axis=1) - evidence[:, chosen] > CERTAIN_LEAD
    if turned.mean() > MOST_TURNED:
        first = int(turned.argmax())
        raise FootslipError(
            f"{turned.sum()} of the {len(turned)} clips, such as clip {first}, stand on the floor "
            f"with {names[evidence[first].argmax()]} up, not {names[chosen]}; correct up, or bring "
            "the clips to one up axis"
        )
    return names[chosen]


def _bodies(
    clips: list[Array], layout: Layout, space: Space, fps: float
) -> Iterator[tuple[list[int], Bodies]]:
    """A few clips at a time, with their numbers in the batch."""
    order, tree = layout.order, layout.still(clips[0][:1]).skeleton
    hips, ankles = ([order.index(leg[k]) for leg in layout.leg_joints] for k in (0, 2))
    root = reduce(tree.fork, hips)
    body = sorted(order[j] for part in body_joints(tree, root, ankles) for j in part)
    turn = space.to_world(np.eye(3))
    for numbers, positions in groups(clips):
        world = np.empty((positions.shape[1], 3, len(layout), len(numbers)), positions.dtype)
        for source, axis in zip(*np.nonzero(turn), strict=True):
            along = np.moveaxis(positions[..., source], 0, -1)
            np.multiply(along, float(turn[source, axis]), out=world[:, axis])
        world[:, 2] -= space.floor
        joints = world if len(body) == len(layout) else world[:, :, body]
        feet = world[:, :, layout.ankles], world[:, :, layout.toes]
        yield numbers, Bodies(joints, world[:, :, order[root]], *feet, fps)
