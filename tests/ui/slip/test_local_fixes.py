import bpy
import numpy as np
import pytest

from footslip_addon.scene import compat

from ...support.blender import heads
from ...support.hand_keyed import plain_poses
from ...support.rigs import FRAMES, all_keys, rigify_walk, slipping_walk

ops = bpy.ops.footslip
PLAIN = ("LeftToeBase", "RightToeBase", "LeftFoot", "LeftUpLeg")
RIGIFY = ("DEF-toe.L", "DEF-toe.R", "DEF-foot.L", "DEF-thigh.L")
LEFT, RIGHT, ANKLE, HIP = range(4)


class Walk:
    """A walk that slips, with the left foot's stance that is nearest to its middle."""

    def __init__(self, kind):
        if kind == "rigify":
            self.object, self.labels = rigify_walk(False)
        else:
            self.object, self.labels = slipping_walk()
        self.bones = RIGIFY if kind == "rigify" else PLAIN
        self.rows = min(self.labels[LEFT], key=lambda run: abs(run.start + run.stop - len(FRAMES)))
        self.step = {"foot": "left", "frame": FRAMES[self.rows][len(FRAMES[self.rows]) // 2]}
        self.keys, self.before = all_keys(self.object), self.paths()

    def paths(self):
        points, names = heads(self.object, FRAMES)
        return 1e3 * points[:, [names.index(name) for name in self.bones]]

    def changed_frames(self):
        """Of keys that were added, removed or changed at all. A new curve rests at its ends."""
        found = set()
        for channel, points in all_keys(self.object).items():
            old = self.keys.get(channel, [p for p in points if p[1] == points[0][1]])
            found |= {frame for frame, _ in set(points) ^ set(old)}
        return min(found), max(found)


def slide(path):
    return np.linalg.norm(path[:, :2] - path[0, :2], axis=1).max()


@pytest.mark.parametrize("kind", ["plain", "rigify"])
def test_one_step_is_cleaned_and_no_other(scene, kind):
    walk = Walk(kind)
    ops.clean_step(**walk.step)
    after, (first, last) = walk.paths(), walk.changed_frames()
    assert slide(after[walk.rows, LEFT]) < 1.5 < 40 < slide(walk.before[walk.rows, LEFT])
    moved = np.linalg.norm(after - walk.before, axis=2)
    assert moved[:, RIGHT].max() < 1.5
    for run in (run for run in walk.labels[LEFT] if run != walk.rows):
        assert moved[run].max() < 0.01
        assert FRAMES[run][-1] < first or last < FRAMES[run][0]
    assert np.abs(np.diff(after - walk.before, 2, axis=0)).max() < 20
    step = walk.object.footslip.steps[walk.object.footslip.active_step]
    assert step.foot == "left" and step.start <= walk.step["frame"] <= step.end


def test_nothing_outside_the_preview_range_changes(scene):
    walk = Walk("plain")
    cut = walk.rows.start + 3
    with pytest.raises(RuntimeError, match="no preview range"):
        ops.clean_range()
    scene.use_preview_range = True
    scene.frame_preview_start, scene.frame_preview_end = FRAMES[cut], 70
    ops.clean_range()
    after, (first, last) = walk.paths(), walk.changed_frames()
    assert FRAMES[cut] <= first < last <= 70
    outside = [*range(cut + 1), *range(69, len(FRAMES))]
    np.testing.assert_allclose(after[outside], walk.before[outside], atol=0.01)
    assert slide(after[cut + 3 : walk.rows.stop, LEFT]) < 1.5
    assert np.abs(np.diff(after - walk.before, 2, axis=0)).max() < 20
    assert "keeps its slip there" in walk.object.footslip.outcome


@pytest.mark.parametrize("kind", ["plain", "rigify"])
def test_a_step_is_moved_and_turned(scene, kind):
    walk = Walk(kind)
    ops.move_step(**walk.step, offset=(0.1, -0.08, 0))
    moved = walk.paths() - walk.before
    np.testing.assert_allclose(moved[walk.rows, LEFT] - (100, -80, 0), 0, atol=1.5)
    assert np.abs(moved[:, RIGHT]).max() < 1.5
    assert 20 < moved[walk.rows, HIP, 0].max() < 80
    ops.move_step(**walk.step, angle=0.4)
    old, new = (
        each[walk.rows, LEFT] - each[walk.rows, ANKLE] for each in (walk.before, walk.paths())
    )
    turns = np.angle((new[:, 0] + 1j * new[:, 1]) / (old[:, 0] + 1j * old[:, 1]))
    np.testing.assert_allclose(turns, 0.4, atol=0.02)
    ops.compare()
    assert all_keys(walk.object) == walk.keys


def test_the_offset_is_in_the_worlds_axes_and_units(scene):
    obj, labels = slipping_walk()
    obj.rotation_euler.z, obj.scale, scene.unit_settings.scale_length = 1, (-100, 100, 100), 0.01
    frame = FRAMES[labels[LEFT][1]][2]
    before, names = heads(obj, [frame])
    ops.move_step(foot="left", frame=frame, offset=(8, 3, 2))
    moved = (heads(obj, [frame])[0] - before)[0, names.index("LeftToeBase")]
    np.testing.assert_allclose(moved, (8, 3, 2), atol=0.05)


def test_mistakes_change_nothing(scene):
    walk = Walk("plain")
    action = compat.action_of(walk.object)
    walk.object.footslip.analyzed = ""
    for call, given, message in (
        (ops.clean_step, {}, "no step is selected"),
        (ops.clean_step, {"foot": "left", "frame": 900}, "not down on frame 900"),
        (ops.clean_range, {"start": 200, "end": 300}, "outside the keys"),
        (ops.move_step, walk.step | {"offset": (3, 0, 0)}, "cannot reach"),
    ):
        with pytest.raises(RuntimeError, match=message):
            call(**given)
    ops.clean_range(start=walk.step["frame"] - 2, end=walk.step["frame"] + 2)
    assert "widen the range" in walk.object.footslip.outcome
    assert compat.action_of(walk.object) == action and all_keys(walk.object) == walk.keys


def test_hand_keyed_curves_keep_their_keys_and_shape_outside(scene):
    obj = plain_poses()[0]
    outside = np.concatenate([np.arange(1, 24.1, 0.5), np.arange(63, 75.1, 0.5)])
    keys, before = all_keys(obj), heads(obj, outside)[0]
    ops.clean_range(start=24, end=63)
    assert all_keys(obj) != keys
    np.testing.assert_allclose(heads(obj, outside)[0], before, atol=1e-5)
    for channel, points in all_keys(obj).items():
        own = ([p for p in each if not 24 <= p[0] <= 63] for each in (points, keys[channel]))
        assert next(own) == next(own)
