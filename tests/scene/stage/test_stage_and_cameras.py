import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from footslip_addon.stimuli.settings import CameraSettings

from ...support.blender import heads, vertices
from ...support.samples import REAL_FILES, real

ops = bpy.ops.footslip


def add_mannequin(**settings):
    ops.add_mannequin(**settings)
    return bpy.context.object.children[0]


@pytest.mark.parametrize("character", ["ellipsoids", "subdivided", "boxes"])
def test_soles_stand_on_the_floor(character, scene):
    ops.load_sample()
    assert vertices(add_mannequin(character=character), 1)[:, 2].min() == pytest.approx(
        0, abs=0.002
    )


@pytest.mark.parametrize("name", REAL_FILES)
def test_every_real_skeleton_gets_a_body_that_stands_on_its_stage(name, scene):
    ops.import_bvh(filepath=str(real(name)))
    body = add_mannequin()
    ops.add_stage()
    bpy.context.view_layer.update()
    to_floor = np.array(bpy.data.objects["Footslip Floor"].matrix_world.inverted())[2]
    frames = np.linspace(scene.frame_start, scene.frame_end, 24).astype(int)
    lowest = [(vertices(body, int(f)) @ to_floor[:3] + to_floor[3]).min() for f in frames]
    assert abs(np.quantile(lowest, 0.25)) < 0.035
    assert 0.4 < np.ptp(vertices(body, scene.frame_start)[:, 2]) < 2.3


def test_a_lengthened_leg_lengthens_its_part(scene):
    ops.load_sample()
    rig, body = bpy.context.object, add_mannequin(character="boxes")
    ops.inject(speed=1.3)
    ops.clean(method="lengthen")
    group = body.vertex_groups["LeftUpLeg"].index
    thigh = [vertex.index for vertex in body.data.vertices if vertex.groups[0].group == group]
    spare, lengths = [], []
    for frame in range(1, 70, 3):
        points, bones = heads(rig, [frame])
        bone = points[0, bones.index("LeftLeg")] - points[0, bones.index("LeftUpLeg")]
        lengths.append(np.linalg.norm(bone))
        spare.append(np.ptp(vertices(body, frame)[thigh] @ bone) / lengths[-1] - lengths[-1])
    assert np.ptp(spare) < 0.001 < 0.02 < np.ptp(lengths)


@pytest.mark.parametrize("size", ["640x480", "300x600"])
@pytest.mark.parametrize("camera", CameraSettings.options()["camera"].choices)
def test_each_camera_keeps_the_whole_character_in_view(camera, size, scene):
    ops.load_sample(seconds=2.5)
    ops.inject(turn=10)
    body = add_mannequin()
    scene.footslip.render.size = size
    scene.render.resolution_x, scene.render.resolution_y = map(int, size.split("x"))
    ops.add_camera(camera=camera)
    reach = 0
    for frame in (1, 40, 80, 120, 150):
        points = vertices(body, frame)[::40]
        seen = np.array([world_to_camera_view(scene, scene.camera, Vector(p)) for p in points])
        assert seen[:, 2].min() > 0
        reach = max(reach, np.abs(seen[:, :2] - 0.5).max())
    assert 0.2 < reach < 0.5
    assert not scene.camera.constraints
    assert not scene.camera.animation_data


def camera_path(scene, frames):
    places = []
    for frame in frames:
        scene.frame_set(frame)
        places.append(scene.camera.matrix_world.translation.copy())
    return np.array(places)


def test_strawns_cameras_have_his_numbers(scene):
    ops.load_sample(speed=0.96, seconds=2.5, fps=30)
    ops.add_camera(camera="strawn-still")
    assert np.degrees(scene.camera.data.angle_y) == pytest.approx(35, abs=0.01)
    assert scene.camera.location.x == pytest.approx(-4.25, abs=0.03)
    ops.add_camera(camera="strawn-tracking")
    velocities = np.diff(camera_path(scene, range(1, 76)), axis=0) * 30
    np.testing.assert_allclose(velocities, np.tile([0, -2.1, 0], (74, 1)), atol=0.02)


@pytest.mark.parametrize(("way", "ratio"), [("in", 0.5), ("out", 2)])
def test_the_dolly_goes_the_way_asked(way, ratio, scene):
    ops.load_sample(seconds=2)
    ops.add_camera(camera="dolly", dolly=way)
    start, end = camera_path(scene, [1, 120])
    assert end[0] / start[0] == pytest.approx(ratio, rel=0.05)


def test_a_new_stage_or_mannequin_replaces_only_the_last_one(scene):
    scene.world = mine = bpy.data.worlds.new("Mine")
    bpy.ops.mesh.primitive_cube_add()
    ops.load_sample()
    for stage in ("checker", "plain"):
        ops.add_stage(stage=stage)
        ops.add_mannequin()
    names = ["Cube", "Footslip Floor", "Footslip Sun", "Walk", "Walk Mannequin"]
    assert sorted(obj.name for obj in bpy.data.objects) == names
    assert len(bpy.data.materials) == 3
    assert mine.use_fake_user
    wall = bpy.data.objects["Footslip Floor"].copy()
    scene.collection.objects.link(wall)
    ops.add_stage()
    assert wall.name in scene.objects
