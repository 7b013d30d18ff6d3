"""Each foot's way over a surface: its footholds, and the ground that leads from one to the next."""

from dataclasses import dataclass, replace

import numpy as np

from ....motion import rotations as rot
from ....motion import signals
from ....motion.rotations import Array
from ...contacts.foot import BALL, sole_points
from ...contacts.gait import Gait, Stance
from ...contacts.sole_shape import Sole, plain_sole
from .footholds import LEDGE, Foothold, Heights, find_footholds
from .landings import find_landings

# A foot rises before it goes on to a higher tread, and goes on before it drops to a lower one.
DELAYS = (0.25, 1.2)  # as `_delayed` takes them: with room in front of the riser, and with none
FULL_DELAY = 0.3  # leg lengths between the treads
THICKEST = 0.06  # leg lengths under the ball of a foot


@dataclass(frozen=True, eq=False)
class Track:
    """Arrays are (frames, ...), in metres."""

    heights: Heights
    sole: Sole  # the skin's, or else an ordinary one
    size: float  # the leg's length
    standing: Array  # (heel and ball,): their heights over the ground
    footholds: dict[Stance, Foothold]
    carried: Array  # (frames, 3): from the foot's own ground to this one
    landing: Array  # (frames, 3): the ankle's move as the foot lands in another way
    tilt: Array  # (frames, 4): rotations that lay the foot on it
    slope: Array  # (frames, 4): rotations from the level to the plane under the foot
    ground: Array  # the plane's height along its normal

    def under(self, points: Array) -> Array:
        """(frames, heel and ball): the heights at which these points would stand on the plane."""
        normal = rot.rotate(self.slope, rot.UP)[:, None]
        beside = rot.dot(rot.horizontal(points), normal)
        return (self.ground[:, None] + self.standing - beside) / normal[..., 2]


def find_tracks(
    gait: Gait, heights: Heights, standing: Array, guessed: bool
) -> tuple[Gait, tuple[Track, ...]]:
    """With the gait as it is on them.

    `standing` is as a track's, for each foot. It is `guessed` if only the motion shows it.
    """
    soles = _soles(gait, standing)
    every = find_footholds(gait, heights, soles, standing)
    if not gait.legs[0].sole and _already_climbs(gait, every):
        gait, shown = _refitted(gait, every, standing)
        ball = shown[:, BALL].clip(0, THICKEST * gait.leg_length) if guessed else standing[:, BALL]
        standing = shown + (ball - shown[:, BALL])[:, None]
        soles = _soles(gait, standing)
        every = find_footholds(gait, heights, soles, standing)
    tracks, down = [], gait.contacts.down.copy()
    for foot, sole in enumerate(soles):
        own = {each.stance: each for each in every if each.stance.foot == foot}
        carried, tilt, slope, ground = _path(gait, foot, list(own.values()), every, heights)
        landings = find_landings(gait, foot, every, heights)
        tilt = rot.multiply(rot.from_rotvec(tilt), landings.turn)
        path = carried, landings.move, tilt, slope, ground
        down[landings.on_ball, foot] = False, True
        tracks.append(Track(heights, sole, gait.leg_length, standing[foot], own, *path))
    return replace(gait, contacts=gait.contacts.with_down(down)), tuple(tracks)


def _already_climbs(gait: Gait, every: list[Foothold]) -> bool:
    """Whether the clip was animated on this ground, and not on the level or pushed along it."""
    climb, added = np.ptp([(each.ball[2], each.move[2]) for each in every], axis=0)
    pushed = np.ptp(np.cumsum(gait.contacts.drift[:, 2])) / gait.clip.fps
    return bool(max(added, pushed) < climb / 2)


def _refitted(gait: Gait, every: list[Foothold], standing: Array) -> tuple[Gait, Array]:
    """Feet with no skin were taken to lie flat on the level. These do so on their footholds.

    Also gives the `standing` that they show there.
    """
    feet, standing = list(gait.feet), standing.copy()
    for k, foot in enumerate(gait.feet):
        flat, turn = gait.contacts.down[:, k].all(axis=1), gait.pose.rotation(foot.leg.ankle)
        if own := [each for each in every if each.stance.foot == k and flat[each.frame]]:
            ups = [rot.unrotate(turn[each.frame], each.normal) for each in own]
            feet[k] = foot.with_up(rot.unit(np.median(ups, axis=0)))
            points = feet[k].points(gait.pose)
            standing[k] = np.median([(points[x.frame] - x.ball) @ x.normal for x in own], axis=0)
    return replace(gait, feet=tuple(feet), points=sole_points(gait.pose, tuple(feet))), standing


def _soles(gait: Gait, standing: Array) -> list[Sole]:
    soles = []
    for foot, height in zip(gait.feet, standing[:, BALL], strict=True):
        leg, depth = foot.leg, float(height - foot.ball @ foot.up)
        bends = leg.ball is not None
        soles.append(
            leg.sole or plain_sole(foot.up, foot.forward, foot.ball, depth, leg.length, bends)
        )
    return soles


def _path(
    gait: Gait, foot: int, own: list[Foothold], every: list[Foothold], heights: Heights
) -> tuple[Array, Array, Array, Array]:
    """A track's `carried`, `tilt`, `slope` and `ground`."""
    frames, points = len(gait.clip), gait.points[:, foot]
    rows = np.full((frames, 4, 3), np.nan)  # the move, the tilt, the plane's normal, and its point
    cramped, climbs = np.zeros(frames), _already_climbs(gait, every)
    for each in own:
        span = slice(each.stance.start, each.stance.stop)
        rows[span] = each.move, _tilt(gait, each, climbs), each.normal, each.ball
        cramped[span] = each.cramped
    planted = np.isfinite(rows[:, 0, 0])
    for end, order in ((0, 1), (-1, -1)):
        if not planted[end]:  # a swing that the clip cuts goes on as the steps beside it do
            nearest = (own or every)[end]
            move = _extrapolated(every[::order][:2], points[end, BALL])
            spot = points[end, BALL] + move
            spot[2] = heights(spot[None])[0]
            over = (nearest.ball - spot) @ nearest.normal / nearest.normal[2]  # the real ground
            lower = np.fmax(2 * abs(move[2] - nearest.move[2]), over) * rot.UP
            rows[end] = move, _tilt(gait, nearest, climbs), nearest.normal, nearest.ball - lower

    delays, sag = np.zeros((frames, 3)), np.zeros(frames)
    speed = rot.norm(rot.horizontal(np.diff(points, axis=0))).min(axis=1)
    for start, stop in signals.runs(np.isnan(rows[:, 0, 0])):
        before, after, span = rows[start - 1], rows[stop], slice(start, stop)
        time = np.linspace(0, 1, stop - start + 2)
        # By the foot's travel, so that one that is slow to leave is not pulled away.
        gone = np.cumsum(speed[start - 1 : stop] + 1e-4 * np.sin(np.pi * time[1:]) + 1e-9)
        share = gone[:-1] / gone[-1]
        rows[span] = before + share[:, None, None] * (after - before)
        if planted[start - 1] and planted[stop]:
            ledge = min(((after[3] - before[3]) @ n for n in (before[2], after[2])), key=abs)
            sag[span] = abs(ledge) * 4 * share * (1 - share)  # the edges are left to the swing
            change = min(ledge, after[0, 2] - before[0, 2], key=abs) / gait.leg_length
            if abs(change) > LEDGE:
                way = (points[:, BALL] + rows[:, 0])[start - 1 : stop + 1]
                delay = float(np.interp(cramped[start - 1 if change > 0 else stop], (0, 1), DELAYS))
                order = 1 if change > 0 else -1
                late = _delayed(way[::order], delay * min(abs(change) / FULL_DELAY, 1))
                delays[span] = late[::order][1:-1]
    normal = rot.unit(rows[:, 2])
    ground = rot.dot(rows[:, 3], normal) - sag
    return (
        rows[:, 0] + delays,
        rows[:, 1],
        rot.arc(np.broadcast_to(rot.UP, normal.shape), normal),
        ground,
    )


def _delayed(way: Array, delay: float) -> Array:
    """The level shifts that make a (frames, 3) path start slowly, and end on time."""
    time = np.linspace(0, 1, len(way))
    late = time ** (1 + delay * (1 - time))
    return rot.horizontal(signals.at_rows(way, late * (len(way) - 1)) - way)


def _tilt(gait: Gait, foothold: Foothold, climbs: bool) -> Array:
    """A foot that was animated on this slope already lies on it."""
    stance, foot = foothold.stance, gait.feet[foothold.stance.foot]
    ups = rot.rotate(gait.pose.rotation(foot.leg.ankle)[stance.start : stance.stop], foot.up)
    flat = ups[foothold.frame - stance.start]
    was = max((rot.UP, foothold.normal), key=lambda up: float(flat @ up)) if climbs else rot.UP
    return rot.to_rotvec(rot.arc(was, foothold.normal))


def _extrapolated(nearest: list[Foothold], ball: Array) -> Array:
    """The move of a foot at `ball`, from those of the one or two footholds that are nearest."""
    first, second = nearest[0], nearest[-1]
    step = rot.horizontal((first.ball - first.move) - (second.ball - second.move))
    beyond = (ball - first.ball + first.move) @ step / max(step @ step, 1e-9)
    return first.move + np.clip(beyond, -1, 1) * (first.move - second.move)
