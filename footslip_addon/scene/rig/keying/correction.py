"""Key a change to some bones: on every frame of a capture, or among an animator's own keys."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from bpy.types import FCurve, Object

from ....formats.nodes import SAME_PLACE, SAME_TURN
from ....motion import rotations as rot
from ....motion import signals
from ....motion.clip import Clip, Pose
from ....motion.rotations import Array
from ....slip.contacts.gait import Gait
from ....slip.contacts.legs import Legs
from ... import compat, keys
from .. import channels
from ..controls import influencing_bones
from ..motion_sources import Timing, strips
from . import bezier
from .curve_fit import CurveFit, is_open_seam

# Few keys on curves that have few; a key on every frame; or as the first, in an additive layer,
# which is a new one or else the one that is playing.
Keying = Literal["sparse", "dense", "layer", "same layer"]
LAYERED = ("layer", "same layer")

HELD = 0.001  # leg lengths, by which a planted foot may miss the place that dense keys give it
LOOSE = 0.006  # the same for a foot in the air, and for hips that no foot hangs from
LOOSENING = 0.15  # seconds from a contact, over which the one becomes the other
FIRST_SHARE = 0.8  # of those, for each curve. It shrinks where the curves' errors add up
RESTING = 0.4  # leg lengths a second; a held hand that is slower counts as planted
SHORTEST_LEVER = 0.1  # leg lengths
ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Correction:
    """New values for some bones' channels, and the motion that they give on every frame."""

    obj: Object
    timing: Timing
    gait: Gait  # before the change; the last rows of the frames
    arms: Legs  # whose hands are held as the feet are
    values: dict[str, Array]  # by path, (frames, components)
    kept: Array  # (frames,): where nothing is to change
    pose: Pose
    matrix: Array  # (4, 4), from the armature's space to the pose's
    above_ik: set[str] = field(default_factory=set)  # bones that move the hips, but no foot

    def old_values(self) -> dict[str, Array]:
        """What the action that is playing gives the same channels."""
        return {
            path: channels.read_keyed(*channels.of_path(self.obj, path), self.timing.frames)
            for path in self.values
        }

    def goals(self, old: dict[str, Array], fitted: Iterable[str]) -> dict[str, Array]:
        """The values, in the same form as the `old` ones wherever the two have to meet."""
        goals = dict(self.values)
        for path in goals if self.kept.any() else fitted:
            bone, name = channels.of_path(self.obj, path)
            own = goals[path] if name == "location" else channels.like(bone, goals[path], old[path])
            goals[path] = np.where(self.kept[:, None], old[path], own)
        return goals

    def key(self, evaluate: Callable[[], Clip], dense: bool) -> Clip | None:
        """In the action that is playing. Returns what `evaluate` then gives, if keys are sparse."""
        fitted = [] if dense else self.hand_keyed()
        old = self.old_values() if fitted or self.kept.any() else {}
        return self.key_goals(self.goals(old, fitted), old, fitted, evaluate)

    def hand_keyed(self) -> list[str]:
        return hand_keyed(self.obj, self.timing, self.pose.clip.fps, list(self.values))

    def key_goals(
        self,
        goals: dict[str, Array],
        old: dict[str, Array],
        fitted: list[str],
        evaluate: Callable[[], Clip],
    ) -> Clip | None:
        """Fit the curves of the `fitted` paths, and tighten them until the feet are held."""
        timing, played = self.timing, None
        for path, goal in goals.items():
            if path not in fitted:
                group = channels.bone_name(path)
                keys.write_keys(self.obj, path, timing.frames, goal, group, timing.style)
        curves = [
            self._curve(path, index, goals[path][:, index], old[path])
            for path in fitted
            for index in range(goals[path].shape[1])
        ]
        for _ in range(ROUNDS if curves else 0):
            for curve in curves:
                curve.fit(self)
            self.obj.animation_data.action.update_tag()
            played = evaluate()
            misses = self._misses(Pose(played))
            if misses.max() <= HELD:
                break
            for leg, miss in enumerate(misses.T):
                self._tighten([curve for curve in curves if leg in curve.legs], miss)
        self.obj.update_tag()
        return played

    @cached_property
    def _planted(self) -> Array:
        """(frames, legs and arms), before the change or after it."""
        first = len(self.kept) - len(self.gait.clip)
        both = (self.gait.contacts, self.gait.redetected(self.pose.clip[first:]).contacts)
        down = np.any([each.down.any(axis=2) | each.toes for each in both], axis=0)
        wrists = (self.pose.position(arm.ankle) for arm in self.arms)
        resting = RESTING * self.gait.leg_length / self.pose.clip.fps
        hands = [rot.norm(np.gradient(wrist, axis=0)) < resting for wrist in wrists]
        return np.column_stack([np.pad(down, ((first, 0), (0, 0))), *hands])

    @property
    def _limbs(self) -> Legs:
        return self.gait.legs + self.arms

    @cached_property
    def _carriers(self) -> list[set[str]]:
        """For each leg, the bones that may move it."""
        names = self.pose.clip.skeleton.names
        legs = ([names[joint] for joint in leg.joints] for leg in self._limbs)
        return [{bone.name for bone in influencing_bones(self.obj, own)} for own in legs]

    def _foot_points(self, pose: Pose, leg: int) -> Array:
        """(frames, points, 3): the ankle, the ball and the tip."""
        joints = self._limbs[leg].joints[2:]
        tip = pose.point(joints[-1], pose.clip.skeleton.tips[joints[-1]])
        return np.concatenate([pose.positions(joints), tip[:, None]], axis=1)

    def _misses(self, played: Pose) -> Array:
        """(frames, legs): how far each planted foot is from its place, in leg lengths."""
        legs = range(len(self._limbs))
        gaps = [self._foot_points(played, leg) - self._foot_points(self.pose, leg) for leg in legs]
        worst = np.column_stack([rot.norm(gap).max(axis=1) for gap in gaps])
        return worst * (self._planted & ~self.kept[:, None]) / self.gait.leg_length

    def _curve(self, path: str, index: int, goal: Array, old: Array) -> "_Curve":
        (bone, name), size = channels.of_path(self.obj, path), self.gait.leg_length
        legs = [leg for leg, bones in enumerate(self._carriers) if bone.name in bones]
        allowed, lever = np.full(len(goal), HELD), 1.0
        if legs:
            down = self._planted[:, legs].any(axis=1) & (bone.name not in self.above_ik)
            away = signals.distance_to(down) / self.pose.clip.fps if down.any() else np.inf
            allowed += (LOOSE - HELD) * np.minimum(away / LOOSENING, 1) ** 2
            skeleton, ends = self.pose.clip.skeleton, [self._limbs[k].joints[-1] for k in legs]
            head = (self.matrix @ (*bone.bone.head_local, 1))[:3]
            tips = skeleton.rest_positions()[ends] + skeleton.tips[ends]
            lever = max(rot.norm(tips - head).max() / size, SHORTEST_LEVER)
        levers = {"location": np.cbrt(np.linalg.det(self.matrix)) / size, "rotation_euler": lever}
        reach = float(levers.get(name, 2 * lever))
        direct = bone.name not in self.above_ik
        return _Curve(
            path,
            index,
            old[0],
            goal,
            goal - old[:, index],
            FIRST_SHARE * allowed,
            reach,
            legs,
            direct,
        )

    @staticmethod
    def _tighten(curves: list["_Curve"], miss: Array) -> None:
        """Where a foot misses, allow its curves less than the worst of them is off by."""
        if not curves:
            return
        off = np.array([np.abs(curve.errors) * curve.reach for curve in curves])
        direct = np.array([curve.direct for curve in curves])
        blamed = (direct[:, None] | (miss > 1.5 * off[direct].sum(axis=0))) & (miss > HELD)
        most = (off * blamed).max(axis=0) * FIRST_SHARE * HELD / np.maximum(miss, HELD)
        for curve, rows in zip(curves, blamed, strict=True):
            curve.allowed[rows] = np.clip(most, HELD / 30, curve.allowed)[rows]


@dataclass(eq=False)
class _Curve:
    path: str
    index: int
    start: Array  # (components,): the whole property on the first frame, before the change
    goal: Array  # (frames,)
    errors: Array  # (frames,): the goal, less what the curve gives now
    allowed: Array  # (frames,) leg lengths
    reach: float  # leg lengths by which a foot moves for each unit of the channel
    legs: list[int]  # that it may move
    direct: bool  # false if it moves them only where IK cannot reach
    fitting: CurveFit | None = None

    def fit(self, correction: Correction) -> None:
        """A curve that is close enough is left as it is, and one that cannot be fitted is baked."""
        timing, tolerance = correction.timing, self.allowed / self.reach
        drifts = timing.style.repeating and is_open_seam(self.errors)
        if (np.abs(self.errors) <= tolerance).all() and not drifts:
            return
        self.fitting = fit = self.fitting or CurveFit(
            self._fcurve(correction),
            timing.frames,
            self.goal,
            correction.kept,
            timing.style.repeating,
        )
        if keys.is_playing(fit.curve) and fit.fit(tolerance):
            self.errors = fit.errors
        else:
            keys.write_curve(fit.curve, timing.frames, self.goal, timing.style)
            self.errors = np.zeros_like(self.errors)

    def _fcurve(self, correction: Correction) -> FCurve:
        """A quaternion gets all four curves, since the NLA would make up those that it lacks."""
        obj, group, curves = correction.obj, channels.bone_name(self.path), {}
        for index in range(4) if self.path.endswith("quaternion") else [self.index]:
            curves[index] = keys.curve_for(obj, self.path, index, group)
            if not curves[index].keyframe_points:
                first = bezier.new_key(correction.timing.frames[0], self.start[index])
                bezier.store(curves[index], first)
        return curves[self.index]


def hand_keyed(obj: Object, timing: Timing, fps: float, paths: list[str]) -> list[str]:
    """Those that are to have few keys: all of them, unless most curves are a capture's."""
    if timing.style.stepped:
        return []
    players = [obj.animation_data, *strips(obj)]
    curves = (curve for player in players for curve in compat.played_by(player))
    moving = [c for c in curves if channels.BONE_CHANNEL.match(c.data_path) and keys.moves(c)]
    step = float(np.ptp(timing.frames)) / max(len(timing.frames) - 1, 1)
    sparse = [not keys.is_capture(c, step * fps) for c in moving]
    if 2 * sum(sparse) > len(sparse):
        return paths
    own = [curve.data_path for curve in moving]
    dense = {path for path, few in zip(own, sparse, strict=True) if not few}
    drawn = {c.data_path for c in moving if c.keyframe_points[0].interpolation == "BEZIER"}
    return [path for path in paths if path in drawn - dense]


def unchanged_frames(old: Clip, new: Clip) -> Array:
    """(frames,): where no joint has turned or moved."""
    turned = rot.angle_between(old.rotations, new.rotations) > SAME_TURN
    moved = np.abs(old.translations - new.translations).max(axis=2) > SAME_PLACE
    return ~(turned | moved).any(axis=1)
