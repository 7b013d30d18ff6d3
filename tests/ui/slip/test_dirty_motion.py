"""Motion that is sunk, tilted, drifting, noisy or glitched, on plain rigs and control rigs."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from footslip_addon.formats.bvh.convert import new_bvh
from footslip_addon.formats.bvh.file import write_bvh
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.transforms import move_joint, transform_clip
from footslip_addon.scene import compat

from ...support import reference, samples
from ...support.blender import heads, inventory
from ...support.rigs import FRAMES, reopen, rigify_walk, skinned, slipping_walk, worst_slide

ops = bpy.ops.footslip
TOES = ("DEF-toe.L", "DEF-toe.R")
TILT = rot.from_rotvec(np.radians([8.0, 0, 0]))


def walk():
    return samples.walk(fps=30, seconds=2.5)


def sunk(by=0.06):
    return transform_clip(walk().clip, rot.IDENTITY, np.array([0, 0, -by]))


def tilted():
    return transform_clip(walk().clip, TILT, np.zeros(3))


def drifting():
    clip = walk().clip.copy()
    move_joint(clip, walk().pose, 0, clip.times[:, None] * (0.15, 0, 0.02))
    return clip


def noisy():
    clip = walk().clip.copy()
    noise = np.random.default_rng(1).normal(0, np.radians(0.7), clip.translations.shape)
    clip.rotations[:] = rot.multiply(clip.rotations, rot.from_rotvec(noise))
    return clip


def flipped():
    clip = walk().clip.copy()
    clip.rotations[40:43, 0] = rot.multiply(np.array([0, 0, 0, 1.0]), clip.rotations[40:43, 0])
    return clip


@pytest.fixture
def imported(scene, tmp_path):
    def load(clip):
        write_bvh(new_bvh(clip), tmp_path / "in.bvh")
        ops.import_bvh(filepath=str(tmp_path / "in.bvh"))
        return bpy.context.object

    return load


def lowest(obj, bone="LeftToeBase"):
    points, names = heads(obj, FRAMES)
    return np.quantile(points[:, names.index(bone), 2], 0.2) * unit()


def unit():
    return bpy.context.scene.unit_settings.scale_length


def ball_height():
    return np.quantile(walk().points[:, 0, 1, 2], 0.2)


def to_the_object(obj, axes):
    """Move these axes of the hips' path from the bone to the object."""
    points, names = heads(obj, FRAMES)
    hips, place = obj.pose.bones["Hips"], np.array(obj.location)
    paths = (points[:, names.index("Hips")] - place) * axes
    for frame, path in zip(FRAMES, paths, strict=True):
        bpy.context.scene.frame_set(frame)
        hips.location = np.array(hips.location) - path @ np.array(hips.bone.matrix)
        hips.keyframe_insert("location")
        obj.location = place + path
        obj.keyframe_insert("location")


def gap_mm(a, b):
    return 1e3 * np.linalg.norm(a - b, axis=-1).max()


@pytest.mark.parametrize("on_object", [False, True])
@pytest.mark.parametrize("damage", [sunk, tilted, drifting, noisy, flipped])
def test_clean_gives_what_the_command_does_and_then_no_more(damage, on_object, imported, tmp_path):
    obj = imported(damage())
    obj.location.z = 3
    if on_object:
        to_the_object(obj, (1, 1, 0))
    result = samples.cleaned(samples.opened(tmp_path / "in.bvh").gait)
    assert not result.skipped
    ops.clean()
    points, names = heads(obj, FRAMES)
    wanted = result.gait.pose.positions(map(result.clip.skeleton.names.index, names))
    assert gap_mm(points - (0, 0, 3), wanted) < 0.5
    ops.clean()
    assert gap_mm(heads(obj, FRAMES)[0], points) < 2


@pytest.mark.parametrize("by", [0.06, -0.15])
def test_import_keeps_the_height_and_clean_corrects_it(by, imported, tmp_path):
    obj = imported(sunk(by))
    assert lowest(obj) == pytest.approx(ball_height() - by, abs=1e-4)
    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    rows = [reference.read(tmp_path / name).rows for name in ("in.bvh", "out.bvh")]
    np.testing.assert_allclose(*rows, atol=0.01)
    ops.clean()
    assert ("Raised" if by > 0 else "Lowered") in obj.footslip.outcome
    assert lowest(obj) == pytest.approx(ball_height(), abs=0.01)
    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    ops.import_bvh(filepath=str(tmp_path / "out.bvh"))
    assert lowest(bpy.context.object) == pytest.approx(lowest(obj), abs=1e-4)


def on_a_kerb(obj):
    obj.location.z = 0.12


def on_a_parent(obj):
    obj.parent = bpy.data.objects.new("Kerb", None)
    bpy.context.scene.collection.objects.link(obj.parent)
    obj.parent.location.z = 0.12


def in_centimetres(obj):
    bpy.context.scene.unit_settings.scale_length = 0.01
    obj.scale, obj.location.z = [100] * 3, 12


def with_the_object_as_its_hips(obj):
    to_the_object(obj, (1, 1, 1))
    on_a_parent(obj)


def with_its_origin_at_the_hips(obj):
    standing = ball_height() - obj.data.bones["LeftToeBase"].head_local.z
    for curve in compat.fcurves(obj):
        if curve.data_path.endswith('Hips"].location'):
            along = standing * obj.data.bones["Hips"].matrix[2][curve.array_index]
            for key in curve.keyframe_points:
                key.co.y -= along
    obj.location.z = 0.12 + standing


PLACES = [on_a_kerb, on_a_parent, in_centimetres]
PLACES += [with_the_object_as_its_hips, with_its_origin_at_the_hips]


@pytest.mark.parametrize("by", [0, 0.05])
@pytest.mark.parametrize("place", PLACES)
def test_the_floor_is_the_armatures_own(place, by, imported):
    place(obj := imported(sunk(by)))
    assert lowest(obj) == pytest.approx(0.12 + ball_height() - by, abs=1e-3)
    ops.analyze()
    assert [doubt.code for doubt in obj.footslip.doubts] == (["under_ground"] if by else [])
    ops.clean()
    assert lowest(obj) == pytest.approx(0.12 + ball_height(), abs=0.01)
    assert not obj.footslip.doubts


def test_an_object_that_was_tilted_onto_a_slope_stays_on_it(scene):
    obj, labels = slipping_walk()
    obj.rotation_euler.x = np.radians(8)
    heights = heads(obj, FRAMES)[0][:, 0, 2]
    ops.clean()
    assert worst_slide(obj, labels) < 1
    np.testing.assert_allclose(heads(obj, FRAMES)[0][:, 0, 2], heights, atol=0.03)


def test_flat_ground_is_the_armatures_own_too():
    rig, _ = rigify_walk(False)
    height, rig.location.z = lowest(rig, TOES[0]), 0.12
    ops.clean(ground="flat")
    assert lowest(rig, TOES[0]) == pytest.approx(height + 0.12, abs=0.005)


@pytest.mark.parametrize("clip", ["Fixing_Kneeling", "Crouch_Idle_Loop"])
def test_a_foot_on_its_toes_is_not_taken_for_a_sunk_or_tilted_one(clip):
    rig, frames = skinned(clip), range(0, 70, 5)
    points, names = heads(rig, frames)
    ops.analyze()
    slip = np.mean([step.slip_mm for step in rig.footslip.steps])
    assert not rig.footslip.doubts
    ops.clean()
    ball = names.index(TOES[0])
    assert gap_mm(heads(rig, frames)[0][:, ball], points[:, ball]) < 5
    assert np.mean([step.slip_mm for step in rig.footslip.steps]) <= slip


def move_controls(rig, names, change):
    """Key these controls where `change(frame)`, a matrix in the armature's space, takes them."""
    bones, placed = [rig.pose.bones[name] for name in names], []
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        placed.append([change(frame, bone) @ bone.matrix for bone in bones])
    for frame, matrices in zip(FRAMES, placed, strict=True):
        for bone, matrix in zip(bones, matrices, strict=True):
            bone.matrix = matrix
            for channel in ("location", "rotation_quaternion"):
                bone.keyframe_insert(channel, frame=frame)


def tilt(*_):
    return Matrix.Rotation(np.radians(15), 4, "X")


def drift(frame, _):
    return Matrix.Translation((0.005 * frame, 0, -0.05))


def flip(frame, _):
    about = Matrix.Translation((0, -2, 0))
    return about @ Matrix.Rotation(np.pi * (40 <= frame < 43), 4, "Z") @ about.inverted()


def hands_and_head(rig):
    """From the pelvis."""
    points, names = heads(rig, FRAMES)
    ends = [names.index(name) for name in ("DEF-hand.L", "DEF-hand.R", "DEF-spine.006")]
    return points[:, ends] - points[:, [names.index("DEF-spine")]]


@pytest.mark.parametrize(
    ("damage", "said"), [(tilt, "Levelled"), (drift, "Moved the root"), (flip, "Mended")]
)
@pytest.mark.slow
def test_rigifys_ik_hands_go_with_the_body_whatever_their_parent(damage, said):
    rig, labels = rigify_walk(False)
    rig.pose.bones["upper_arm_parent.R"]["IK_parent"] = 0  # none, where the left has the root
    torso, hands = rig.pose.bones["torso"], ["hand_ik.L", "hand_ik.R"]

    def held_out(_, hand):
        walked = torso.head - torso.bone.head_local
        return Matrix.Translation(np.add(walked, (-0.4 * hand.head.x, -0.2, 0)))

    move_controls(rig, hands, held_out)
    right = hands_and_head(rig)
    move_controls(rig, ["torso", "foot_ik.L", "foot_ik.R", *hands], damage)
    ops.clean()
    assert said in rig.footslip.outcome
    assert worst_slide(rig, labels, TOES) < 2
    assert gap_mm(hands_and_head(rig), right) < 35  # the hips' own shift leaves IK hands behind


def test_an_ik_hand_goes_along_on_a_rig_that_has_no_root(imported):
    obj = imported(drifting())
    points, names = heads(obj, FRAMES)
    hand, hips = names.index("LeftHand"), names.index("Hips")
    bpy.ops.object.mode_set(mode="EDIT")
    target = obj.data.edit_bones.new("Goal")
    target.tail, target.use_deform = (0, 0.1, 0), False
    bpy.ops.object.mode_set(mode="OBJECT")
    for frame, point in zip(FRAMES, points[:, hand], strict=True):
        obj.pose.bones["Goal"].location = point
        obj.pose.bones["Goal"].keyframe_insert("location", frame=frame)
    ik = obj.pose.bones["LeftForeArm"].constraints.new("IK")
    ik.target, ik.subtarget, ik.chain_count = obj, "Goal", 2
    ops.clean()
    after, names = heads(obj, FRAMES)
    carried = after[:, names.index("Hips")] - points[:, hips]
    assert gap_mm(carried, 0) > 300
    assert gap_mm(after[:, names.index("LeftHand")], points[:, hand] + carried) < 10


def test_a_bone_between_the_pelvis_and_the_thigh_is_not_the_legs_control(scene):
    obj, labels = slipping_walk()
    bpy.ops.object.mode_set(mode="EDIT")
    for thigh in [obj.data.edit_bones[f"{side}UpLeg"] for side in ("Left", "Right")]:
        between = obj.data.edit_bones.new(f"{thigh.name} base")
        between.head, between.tail, between.parent = thigh.parent.head, thigh.head, thigh.parent
        thigh.parent = between
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in obj.pose.bones:
        if bone.name.endswith(" base"):
            bone.keyframe_insert("rotation_quaternion")
    to_the_object(obj, (1, 1, 0))
    ops.clean()
    assert worst_slide(obj, labels) < 0.5


def test_a_result_that_plays_worse_is_rolled_back(imported, capfd):
    obj = imported(sunk(0.15))
    height = compat.fcurves(obj).find('pose.bones["Hips"].location', index=1)
    highest = max(key.co.y for key in height.keyframe_points)
    for side in ("Left", "Right"):  # once raised, the toes shake by too little to be off their goal
        driver = obj.pose.bones[f"{side}ToeBase"].driver_add("location", 0).driver
        target = driver.variables.new().targets[0]
        target.id, target.data_path = obj, f"{height.data_path}[1]"
        driver.expression = f"(var > {highest + 0.01}) * 0.002 * sin(frame / 3)"
    before = inventory(), obj.animation_data.action
    ops.clean()
    assert (inventory(), obj.animation_data.action) == before
    assert "on this rig the cleanup slips" in obj.footslip.outcome
    assert f"Warning: {obj.footslip.outcome}" in capfd.readouterr().out


def doubts(obj):
    return [(d.code, [(s.start, s.end) for s in d.spans]) for d in obj.footslip.doubts]


def test_doubts_lead_the_message_and_go_with_their_action(imported, scene, capfd, tmp_path):
    obj = imported(flipped())
    ops.analyze()
    found = doubts(obj)
    assert ("glitch", [(41, 43)]) in found
    assert "Warning: In doubt: " in capfd.readouterr().out
    assert "doubt" not in obj.footslip.summary
    ops.go_to_doubt(index=found.index(("glitch", [(41, 43)])))
    assert scene.frame_current == 41
    with pytest.raises(RuntimeError, match="no doubt 9"):
        ops.go_to_doubt(index=9)
    ops.clean()
    assert (doubts(obj), "Warning" in capfd.readouterr().out) == ([], False)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    obj = reopen(tmp_path / "a.blend")
    ops.compare()
    assert doubts(obj) == found


@pytest.mark.parametrize("speed", [1, 1.15])
def test_a_cleanup_warns_once_of_the_doubts_that_remain(speed, imported, capfd):
    obj = imported(sunk())
    if speed != 1:
        ops.inject(speed=speed)
    ops.clean(ground="uneven")
    message = obj.footslip.outcome
    assert message.count("under the ground") == 1
    assert message.index("In doubt") < message.index("Left as it was" if speed == 1 else "Slip")
    assert f"Warning: {message}" in capfd.readouterr().out
