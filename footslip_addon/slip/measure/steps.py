"""How far, and which way, each planted foot slides."""

from dataclasses import dataclass

import numpy as np

from ...motion import layout, signals
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...motion.spans import Spans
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
    """All stances are measured together, as the rows of `Spans`."""
    if not (stances := gait.stances):
        return []
    fps, down = gait.clip.fps, gait.stance_spans
    offs, step_times, whole = np.array([(s.off, s.step_time, s.whole) for s in stances]).T
    edges = _edges(down.lengths - 1, step_times, fps)
    first, spacing = _timing(gait, edges)
    times, feet = down.each(first) + down.within * down.each(spacing), down.index[1]
    moves = Spans(down.firsts, down.firsts + down.lengths - 1)  # from each row to the next
    totals = _at_times(_totals(gait), times, feet)
    moved = layout.take(totals, moves.frames + 1) - moves.of(totals)
    move = _without_roll(moves, moved[:, :2], moved[:, 2:4], fps)
    move = _without_edges(moves, move, edges, fps)

    frames, ahead = moves.of(down.frames), gait.heading
    outward = rot.cross(rot.UP, ahead)
    # Walking backwards puts the left foot to the right of the heading.
    outward *= np.where(rot.dot(outward, leftward(gait.pose, gait.legs)) < 0, -1, 1)[:, None]
    sides = np.array([1 if leg.side == "left" else -1 for leg in gait.legs])[moves.of(feet)]
    front, side = (rot.dot(move, layout.take(way[:, :2], frames)) for way in (ahead, outward))
    own = layout.side_by_side(move, front, side * sides, moved[:, 4])

    borne = Spans(down.starts, offs.astype(int))
    rates = borne.each(moves.median(own))  # the toes go on at the stance's usual pace
    rates[borne.firsts] = 0
    rates.T[:, moves.each(borne.firsts) + moves.within + 1] = own.T
    path, slope = borne.trend(borne.running_sum(rates), JITTER * fps)
    slides = _slides(borne, path, slope, whole * (edges > 0) * (fps >= COARSE))

    flattest = down.argmin(down.of(gait.points[..., 2].sum(axis=2)))
    landed = gait.points[down.frames[flattest], down.columns]
    landed -= slides[borne.firsts + down.within[flattest], None]
    per_step = _per_step(down, path, borne.firsts, fps / spacing * step_times)
    figures = np.column_stack([borne.max(rot.norm(slides)), per_step])
    figures *= [1e3, 1e3, 1e3, 1e3, np.degrees(1)]
    return list(map(Step, stances, *figures.T.tolist(), landed, borne.split(slides)))


def _totals(gait: Gait) -> Array:
    """(frames, feet, 5) running sums: x and y of the support and of its rolling, and the yaw."""
    # Smoothed first, or each change of support would add a raw sample's noise to all that follows.
    moves = np.diff(signals.smoothed(gait.points, JITTER / 3 * gait.clip.fps), axis=0)
    on_heel = np.asfortranarray(gait.contacts.on_heel)[..., None]
    supports = np.where(on_heel, moves[:, :, HEEL], moves[:, :, BALL])
    supports = rot.across(supports, _ground_normals(gait)[:-1])[..., :2]
    spins = layout.stack(rot.spin(gait.pose.rotation(leg.ankle)) for leg in gait.legs)
    toes = rot.unit(rot.horizontal(gait.points[:-1, :, BALL] - gait.points[:-1, :, HEEL]))
    sole = ROLL_RADIUS * gait.leg_length * rot.UP
    rolls = toes[..., :2] * rot.dot(rot.cross(spins, sole), toes)[..., None]
    return layout.running_sum(np.concatenate([supports, rolls, spins[..., 2:]], axis=2))


def _ground_normals(gait: Gait) -> Array:
    """(frames, feet, 3). A foot that comes down square to a slope does not slide along it.

    Ground is level, unless a flat foot is tilted and its next or last plant lies in the same plane.
    """
    normals = np.broadcast_to(rot.UP, gait.points[:, :, BALL].shape).copy("F")
    every = gait.stance_spans
    middles = (every.starts + every.stops) // 2
    for k, foot in enumerate(gait.feet):
        own = np.flatnonzero(every.columns == k)
        strides = rot.unit(np.diff(gait.points[middles[own], k, BALL], axis=0))
        if not (sloping := np.abs(strides[:, 2]) > LEAST_SLOPE).any():
            continue
        ups = rot.rotate(gait.pose.rotation(foot.leg.ankle), foot.up)
        for spans in (every[own[1:][sloping]], every[own[:-1][sloping]]):
            off = np.abs(rot.dot(layout.take(ups, spans.frames), spans.each(strides[sloping])))
            off[~spans.of(gait.contacts.down).all(axis=1)] = 1
            best = spans.argmin(off)
            square = spans[found := off[best] < LEAST_SLOPE / 2]
            normals[square.index] = square.each(ups[spans.frames[best[found]]])
    return normals


def _edges(moves: Array, step_times: Array, fps: float) -> Array:
    """The frames at each end of each stance in which the foot is still arriving or leaving."""
    steps = moves / fps / step_times
    slowness = np.where((steps > 1) & (steps < 1.6), (step_times / USUAL_STEP_TIME).clip(1, 2), 1)
    return np.minimum((EDGE * slowness**2 * fps).round().astype(int), moves // 4)


def _timing(gait: Gait, edges: Array) -> tuple[Array, Array]:
    """Each stance's true first frame, and the spacing that spreads its rows to its true last."""
    down = gait.stance_spans
    overhang = gait.contacts.overhang[[down.starts, down.stops - 1], down.columns]
    # Any farther, and the pace would be taken from frames that no cleanup holds.
    before, after = np.clip(overhang, -edges / 2, edges / 2)
    first = np.maximum(down.starts - before, 0)
    last = np.minimum(down.stops - 1 + after, len(gait.points) - 1)
    return first, np.where(down.lengths > 1, (last - first) / np.maximum(down.lengths - 1, 1), 1)


def _at_times(values: Array, times: Array, columns: Array) -> Array:
    """Of (frames, columns, n) `values`, each of the `columns` at its own fractional frame."""
    whole = times.astype(int)
    before = layout.take_each(values, whole, columns)
    after = layout.take_each(values, np.minimum(whole + 1, len(values) - 1), columns)
    return before + (times - whole)[:, None] * (after - before)


def _without_roll(moves: Spans, move: Array, roll: Array, fps: float) -> Array:
    """Take out the travel of a joint that rolls over the sole below it, like a wheel's hub.

    `roll` is the most that rolling could explain. Only what exceeds the steady slide of the
    calmer frames is put down to it, so a real slide still counts while the foot rolls.
    """
    both = moves.blur(layout.side_by_side(move, roll), JITTER / 2 * fps)
    smooth, size, way = both[:, :2], rot.norm(both[:, 2:]), rot.unit(both[:, 2:])
    calm = (size <= moves.each(moves.median(size)))[:, None]
    steady = moves.each(moves.sum(smooth * calm) / np.maximum(moves.sum(calm), 1))
    return move - way * np.clip(rot.dot(smooth - steady, way), 0, size)[:, None]


def _without_edges(moves: Spans, move: Array, edges: Array, fps: float) -> Array:
    """The last of a landing and the first of a lift-off take the pace of the frames within."""
    if not edges.any():
        return move
    starts = moves.firsts + edges - 1
    inner = Spans(starts, np.where(edges, moves.firsts + moves.lengths - edges, starts))
    path = inner.trend(inner.running_sum(inner.of(move)), JITTER * fps)[0]
    edge = moves.each(edges)
    rows = moves.each(inner.firsts) + (moves.within - edge).clip(0, moves.each(inner.lengths) - 2)
    return np.where(edge[:, None], layout.take(np.diff(path, axis=0), rows), move)


def _slides(borne: Spans, path: Array, slope: Array, has_ends: Array) -> Array:
    """(rows, 3) from where each stance landed. `path` has x and y first.

    The half frame beyond each end counts too, or the slip would depend on the rate. At a low rate
    it does not, since an end frame may be still on its inner side only.
    """
    slides = rot.horizontal(path[:, :3])
    for rows, way in ((borne.firsts, -0.5), (borne.firsts + borne.lengths - 1, 0.5)):
        slides[rows, :2] += way * has_ends[:, None] * slope[rows, :2]
    return slides - borne.each(slides[borne.firsts])


def _per_step(down: Spans, path: Array, firsts: Array, step_rows: Array) -> Array:
    """(stances, 4): the slip, front, side and yaw in a step, which takes this many rows of each.

    `path` is x, y, front, side and yaw, and each stance's rows in it begin at its `firsts`.
    """
    # Speed is taken over the middle step of the stance, while this foot is the main support.
    rows = down.lengths - 1
    trim = np.clip((rows - step_rows) / 2, 0, 0.25 * step_rows)
    spacing = (rows - 2 * trim) / np.maximum(rows, 1)
    middle = signals.at_rows(path, down.each(firsts + trim) + down.within * down.each(spacing))
    middle -= down.each(middle[down.firsts])
    figures = np.column_stack([down.max(rot.norm(middle[:, :2])), middle[down.firsts + rows, 2:]])
    return figures * (step_rows / np.maximum(rows - 2 * trim, 1))[:, None]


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
    steps = reportable(steps, fps)
    if not ignored.any():
        return steps
    return [s for s in steps if not ignored[s.stance.start : s.stance.off].any()]


def mean_slip(steps: list[Step], fps: float, ignored: Array) -> float:
    """In millimetres, over the `counted_steps`."""
    return float(np.mean([step.slip_mm for step in counted_steps(steps, fps, ignored)] or [0.0]))
