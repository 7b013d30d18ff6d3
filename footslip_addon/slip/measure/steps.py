"""How far, and which way, each planted foot slides."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from ..contacts.detect import COARSE
from ..contacts.foot import BALL, HEEL, leftward
from ..contacts.gait import USUAL_STEP_TIME, Gait, Stance

JITTER = 0.03  # seconds; faster wobbles than this are marker noise
EDGE = 0.033  # seconds in which a foot is still arriving or leaving; more in a slow walk
ROLL_RADIUS = 0.08  # leg lengths from the heel or ball to the farthest point that it may roll over
LEAST_SLOPE = 0.15  # a sine
SLIVER = 0.15  # seconds
LEAST_SLIP = 0.5  # mm per step; less has no direction


@dataclass(frozen=True, eq=False)
class Step:
    stance: Stance
    slip_mm: float  # the farthest that the supporting point gets from where it landed
    slip_per_step_mm: float  # slip speed × step time
    front_mm: float  # per step, along the heading; negative is moonwalking
    side_mm: float  # per step, away from the body; negative is inwards
    turn_deg: float  # per step, to the left
    footprint: Array  # (heel and ball, 3), the flat foot, put back to where it landed
    slide: Array  # (frames, 3): how far the supporting point is from where it landed

    @property
    def direction(self) -> str:
        if self.slip_per_step_mm < LEAST_SLIP:
            return "none"
        if abs(self.front_mm) >= abs(self.side_mm):
            return "gliding" if self.front_mm > 0 else "moonwalking"
        return "outwards" if self.side_mm > 0 else "inwards"


def measure_steps(gait: Gait) -> list[Step]:
    fps = gait.clip.fps
    # Smoothed first, or each change of support would add a raw sample's noise to all that follows.
    moves = np.diff(signals.trend(gait.points, JITTER / 3 * fps)[0], axis=0)
    moves = rot.horizontal(rot.across(moves, _ground_normals(gait)[:-1, :, None]))
    supports = np.where(gait.contacts.on_heel[..., None], moves[:, :, HEEL], moves[:, :, BALL])
    ahead = gait.heading
    outward = rot.cross(rot.UP, ahead)
    # Walking backwards puts the left foot to the right of the heading.
    outward *= np.where(rot.dot(outward, leftward(gait.pose, gait.legs)) < 0, -1, 1)[:, None]
    spins = np.stack([rot.spin(gait.pose.rotation(leg.ankle)) for leg in gait.legs], axis=1)
    toes = rot.unit(rot.horizontal(gait.points[:-1, :, BALL] - gait.points[:-1, :, HEEL]))
    sole = ROLL_RADIUS * gait.leg_length * rot.UP
    rolls = toes * rot.dot(rot.cross(spins, sole), toes)[..., None]
    each_frame = np.concatenate([supports, rolls, spins[..., 2:]], axis=2)
    totals = np.pad(each_frame, ((1, 0), (0, 0), (0, 0))).cumsum(axis=0)

    sides = np.array([1 if leg.side == "left" else -1 for leg in gait.legs])
    # Stances of one length are measured together, as (frames, stances, ...) arrays.
    alike, steps = defaultdict(list), dict[Stance, Step]()
    for stance in gait.stances:
        alike[stance.stop - stance.start, stance.off - stance.stop, _edge(stance, fps)].append(
            stance
        )
    for (frames, toe_frames, edge), stances in alike.items():
        starts, feet = np.array([(stance.start, stance.foot) for stance in stances]).T
        rows = starts + np.arange(frames)[:, None]
        times = _times(rows, gait.contacts.overhang[rows, feet], edge, len(gait.points))
        rates = np.zeros((frames + toe_frames, len(stances), 5))
        if frames > 1:
            moved = np.diff(_at_times(totals, times, feet), axis=0)
            move = _without_edges(_without_roll(moved[..., :3], moved[..., 3:6], fps), edge, fps)
            own = rates[1:frames]
            own[..., :2], own[..., 4] = move[..., :2], moved[..., 6]
            own[..., 2] = rot.dot(move, ahead[rows[:-1]])
            own[..., 3] = rot.dot(move, outward[rows[:-1]]) * sides[feet]
            rates[frames:] = signals.median(own)  # the toes go on at the stance's usual pace
        spacing = times[1] - times[0] if frames > 1 else np.ones(len(stances))
        found = _steps(stances, rates.cumsum(axis=0), gait.points[rows, feet], spacing, fps)
        steps |= zip(stances, found, strict=True)
    return [steps[stance] for stance in gait.stances]


def _ground_normals(gait: Gait) -> Array:
    """(frames, feet, 3). A foot that comes down square to a slope does not slide along it.

    Ground is level, unless a flat foot is tilted and its next or last plant lies in the same plane.
    """
    normals = np.broadcast_to(rot.UP, gait.points[:, :, BALL].shape).copy()
    for k, foot in enumerate(gait.feet):
        ups = rot.rotate(gait.pose.rotation(foot.leg.ankle), foot.up)
        own = [s for s in gait.stances if s.foot == k]
        balls = gait.points[[(s.start + s.stop) // 2 for s in own], k, BALL]
        strides = rot.unit(np.diff(balls, axis=0))
        for index in np.flatnonzero(np.abs(strides[:, 2]) > LEAST_SLOPE):
            for span in (slice(s.start, s.stop) for s in own[index : index + 2]):
                flat = ups[span][gait.contacts.down[span, k].all(axis=1)]
                if (off := np.abs(flat @ strides[index])).min(initial=1) < LEAST_SLOPE / 2:
                    normals[span, k] = flat[off.argmin()]
    return normals


def _times(rows: Array, overhang: Array, edge: int, count: int) -> Array:
    """The (frames, stances) `rows`, spread evenly between the stances' true ends."""
    # Any farther, and the pace would be taken from frames that no cleanup holds.
    before, after = np.clip(overhang[[0, -1]], -edge / 2, edge / 2)
    first, last = np.maximum(rows[0] - before, 0), np.minimum(rows[-1] + after, count - 1)
    return first + np.arange(len(rows))[:, None] * (last - first) / max(len(rows) - 1, 1)


def _at_times(values: Array, times: Array, columns: Array) -> Array:
    """Of (frames, columns, n) `values`, each of the `columns` at its own fractional frames."""
    whole = times.astype(int)
    before, after = values[whole, columns], values[np.minimum(whole + 1, len(values) - 1), columns]
    return before + (times - whole)[..., None] * (after - before)


def _without_roll(move: Array, roll: Array, fps: float) -> Array:
    """Take out the travel of a joint that rolls over the sole below it, like a wheel's hub.

    `roll` is the most that rolling could explain. Only what exceeds the steady slide of the
    calmer frames is put down to it, so a real slide still counts while the foot rolls.
    """
    smooth, roll = signals.blur(move, JITTER / 2 * fps), signals.blur(roll, JITTER / 2 * fps)
    size, way = rot.norm(roll), rot.unit(roll)
    calm = (size <= signals.median(size))[..., None]
    steady = (smooth * calm).sum(axis=0) / calm.sum(axis=0)
    return move - way * np.clip(rot.dot(smooth - steady, way), 0, size)[..., None]


def _edge(stance: Stance, fps: float) -> int:
    """The frames at each end in which the foot is still arriving or leaving."""
    moves = stance.stop - stance.start - 1
    walking = 1 < moves / fps / stance.step_time < 1.6
    slowness = min(max(stance.step_time / USUAL_STEP_TIME, 1), 2) if walking else 1
    return min(round(EDGE * slowness**2 * fps), moves // 4)


def _without_edges(move: Array, edge: int, fps: float) -> Array:
    """The last of a landing and the first of a lift-off take the pace of the frames within."""
    if edge:
        path = signals.trend(move[edge - 1 : -edge].cumsum(axis=0), JITTER * fps)[0]
        return (path[1:] - path[:-1]).take(np.arange(-edge, len(move) - edge), axis=0, mode="clip")
    return move


def _steps(
    stances: list[Stance], path: Array, points: Array, spacing: Array, fps: float
) -> list[Step]:
    """`path` is (frames, stances, 5): x, y, front, side and yaw, summed from the landing.

    Each stance's rows are its `spacing` apart, which is about one frame.
    """
    (path, slope), each = signals.trend(path, JITTER * fps), np.arange(len(stances))
    slides = rot.horizontal(path[..., :3])
    if fps >= COARSE:  # at a lower rate, an end frame may be still on its inner side only
        # The half frame beyond each end counts too, or the slip would depend on the rate.
        halves = np.outer([-0.5, 0.5], [s.whole and _edge(s, fps) > 0 for s in stances])
        slides[[0, -1]] += halves[..., None] * rot.horizontal(slope[[0, -1], :, :3])
    slides = slides - slides[0]
    flattest = points[..., 2].sum(axis=2).argmin(axis=0), each
    landed = points[flattest] - slides[flattest][:, None]
    # Speed is taken over the middle step of the stance, while this foot is the main support.
    frames = len(points) - 1
    step_frames = fps / spacing * np.array([stance.step_time for stance in stances])
    trim = np.clip((frames - step_frames) / 2, 0, 0.25 * step_frames)
    at = trim + np.arange(len(points))[:, None] * (frames - 2 * trim) / max(frames, 1)
    middle = _at_times(path, at, each)
    middle = (middle - middle[0]) * (step_frames / np.maximum(frames - 2 * trim, 1))[:, None]
    lengths = [rot.norm(slides).max(axis=0), rot.norm(middle[..., :2]).max(axis=0)]
    figures = np.column_stack([*lengths, middle[-1, :, 2:]]) * [1e3, 1e3, 1e3, 1e3, np.degrees(1)]
    return [
        Step(stance, slip, per_step, front, side, turn, landed[k], slides[:, k])
        for k, (stance, (slip, per_step, front, side, turn)) in enumerate(
            zip(stances, figures.tolist(), strict=True)
        )
    ]


def reportable(steps: list[Step], fps: float) -> list[Step]:
    """Without slivers at the clip's ends, which are all landing or lift-off and show no speed."""
    return [s for s in steps if s.stance.whole or s.stance.stop - s.stance.start > SLIVER * fps]


def whole_if_any(steps: list[Step]) -> list[Step]:
    """A stance that the clip cuts may be too short to show a speed, so prefer the others."""
    return [step for step in steps if step.stance.whole] or steps


def steps_within(steps: list[Step], rows: slice) -> list[Step]:
    """Those whose middles are on these rows, or else those that touch them."""
    inside = [s for s in steps if rows.start <= (s.stance.start + s.stance.stop) // 2 < rows.stop]
    return inside or [s for s in steps if s.stance.start < rows.stop and s.stance.stop > rows.start]


def counted_steps(steps: list[Step], fps: float, ignored: Array) -> list[Step]:
    """The reportable steps that touch none of the (frames,) `ignored`."""
    return [s for s in reportable(steps, fps) if not ignored[s.stance.start : s.stance.off].any()]


def mean_slip(steps: list[Step], fps: float, ignored: Array) -> float:
    """In millimetres, over the `counted_steps`."""
    return float(np.mean([step.slip_mm for step in counted_steps(steps, fps, ignored)] or [0.0]))
