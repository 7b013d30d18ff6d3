"""A character from a file, checked by the vertices that Blender evaluates."""

import shutil

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Matrix, Vector

from footslip_addon.errors import FootslipError
from footslip_addon.formats.save import save_clips
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.jobs.bake_cache import BakeCache
from footslip_addon.jobs.job import options_of
from footslip_addon.jobs.worker import WorkerContext
from footslip_addon.render.render_jobs import ClipRequest
from footslip_addon.render.settings import RenderSettings
from footslip_addon.render.workers import clip as clip_worker
from footslip_addon.scene import compat
from footslip_addon.scene.rig.import_export import build_armature
from footslip_addon.stimuli.character.own_character import OwnCharacter
from footslip_addon.stimuli.settings import CameraSettings, StageSettings
from footslip_addon.study.plan.motions import MotionCache
from footslip_addon.study.worker import build_scene

from ..support.blender import vertices
from ..support.boots import booted
from ..support.samples import opened
from ..support.studies import planned

FPS, FRAMES, HAT = 20, 36, 1.2  # the hat's height in metres
STUDY = f'camera = "side"\nrender = {{ size = "96x72", fps = {FPS}, seconds = {FRAMES / FPS} }}\n'


def empty_scene():
    """A worker's own would also turn the add-on off."""
    bpy.ops.wm.read_homefile(use_empty=True)
    return bpy.context.scene


def paint(path, colour):
    image = bpy.data.images.new("Cloth", 2, 2)
    image.pixels[:] = colour * 4
    image.save(filepath=str(path))
    bpy.data.images.remove(image)


def add_mesh(name, points, faces, material):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points, [], faces)
    mesh.uv_layers.new()
    mesh.materials.append(material)
    bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new(name, mesh))
    return obj


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A short figure in long boots and a tall hat, whose .blend has a texture and a script."""
    folder, figure = tmp_path_factory.mktemp("hero"), booted(thigh=0.7, shin=0.8, toe=0.3)
    empty_scene()
    paint(folder / "cloth.png", (1, 0, 0, 1))
    material = bpy.data.materials.new("Cloth")
    tree = compat.node_tree(material)
    texture, surface, output = (
        tree.nodes.new(f"ShaderNode{kind}")
        for kind in ("TexImage", "BsdfPrincipled", "OutputMaterial")
    )
    texture.image = bpy.data.images.load(str(folder / "cloth.png"))
    tree.links.new(texture.outputs[0], surface.inputs[0])
    tree.links.new(surface.outputs[0], output.inputs[0])

    armature, bones = build_armature(bpy.context, figure.skeleton, "Hero")
    skin = figure.skin
    faces = [
        (k, k + 2, k + 32, k + 30) for foot in (0, 60) for k in range(foot, foot + 28)
    ]  # soles and uppers
    boots = add_mesh("Boots", skin.points.tolist(), faces, material)
    for vertex, (joints, weights) in enumerate(zip(skin.joints, skin.weights, strict=True)):
        for joint, weight in zip(joints, weights, strict=True):
            groups = boots.vertex_groups
            (groups.get(bones[joint]) or groups.new(name=bones[joint])).add([vertex], weight, "ADD")
    boots.parent, boots.modifiers.new("Armature", "ARMATURE").object = armature, armature
    hat = add_mesh("Hat", [(0, -0.1, 0), (0, 0.1, 0), (0, 0, HAT)], [(0, 1, 2)], material)
    hat.parent, hat.parent_type, hat.parent_bone = armature, "BONE", "Head"
    bpy.context.view_layer.update()
    hat.matrix_world = Matrix.Translation(armature.data.bones["Head"].head_local)
    bpy.context.view_layer.update()

    compat.settle_context()
    bpy.ops.export_scene.gltf(filepath=str(folder / "hero.glb"))
    bpy.ops.export_scene.fbx(filepath=str(folder / "hero.fbx"), path_mode="RELATIVE")
    touch = f"open({str(folder / 'ran')!r}, 'w').close() or 0.5"
    material["script"] = script = bpy.data.texts.new("script.py")
    script.from_string(touch)
    script.use_module = True
    texture.image.filepath = "//cloth.png"
    surface.inputs["Roughness"].driver_add("default_value").driver.expression = touch
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "hero.blend"), relative_remap=False)
    empty_scene()
    (folder / "ran").unlink(missing_ok=True)
    return folder


def built(spec, motions, bakes=None):
    empty_scene()
    return build_scene.build(bpy.context, spec, build_scene.prepare(spec, motions, bakes), motions)


def sole_slip(boots, frames):
    """In mm per step, along X: the pace of the vertices that are on the floor, by a step's time."""
    points = np.array([vertices(boots, frame) for frame in frames])
    assert -0.004 < points[..., 2].min() < 0.002
    down = points[..., 2] < 0.002
    flat = down.sum(axis=1) >= 16  # and not only a heel or a toe
    pace = np.median(np.diff(points[..., 0], axis=0)[down[1:] & down[:-1] & flat[1:, None]])
    by_side = points[0, :, 1] > np.median(points[0, :, 1])  # so the boots must not overlap
    apart = points[:, by_side, 0].mean(axis=1) - points[:, ~by_side, 0].mean(axis=1)
    passing = np.flatnonzero(apart[1:] * apart[:-1] < 0)
    times = passing + apart[passing] / (apart[passing] - apart[passing + 1])
    return 1e3 * pace * np.diff(times).mean()


def assert_in_view(obj, frames):
    scene = bpy.context.scene
    for frame in frames:
        for point in vertices(obj, frame):
            x, y, _ = world_to_camera_view(scene, scene.camera, Vector(point))
            assert 0 < x < 1 and 0 < y < 1


def test_injected_slip_is_calibrated_on_the_soles_of_each_format(home):
    levels = (
        f'[[factors.body]]\ncharacter = "hero.{suffix}"\ninject.front = {level}\n'
        for suffix, level in (("blend", 40), ("glb", 0), ("fbx", -20))
    )
    plan, motions = planned(home, STUDY + "".join(levels)), MotionCache()
    assert len(plan.clips) == 3
    for entry in plan.entries:
        ((boots, hat),) = (item.meshes for item in built(entry.spec, motions))
        level = entry.cell.values["inject.front"]
        assert sole_slip(boots, range(1, FRAMES + 1)) == pytest.approx(level, abs=1.5)
        assert np.ptp(vertices(hat, 20)[:, 2]) == pytest.approx(HAT, abs=0.05)
        assert_in_view(hat, (1, FRAMES))
        (image,) = (n.image for n in boots.data.materials[0].node_tree.nodes if "TEX_I" in n.type)
        assert image.pixels[:3] == (1, 0, 0)
        assert not (bpy.data.texts or boots.data.materials[0].node_tree.animation_data)
    assert not (home / "ran").exists()


def test_a_moved_character_keeps_its_clips_and_a_repainted_one_does_not(home, tmp_path):
    def plan(folder):
        return planned(folder, f'character = "hero.blend"\n{STUDY}')

    moved = shutil.copytree(home, tmp_path / "moved")
    first = plan(moved)
    assert first.clips.keys() == plan(home).clips.keys() != set()
    paint(moved / "cloth.png", (0, 1, 0, 1))
    assert not plan(moved).clips.keys() & first.clips.keys()
    with pytest.raises(FootslipError, match="changed after the clips were planned"):
        built(first.entries[0].spec, MotionCache())


def test_it_loops_as_the_second_character_among_mannequins(home, tmp_path):
    second = (
        'second.character = "hero.glb"\nsecond.motion.loop = true\nsecond.impostor.frames = 4\n'
    )
    (entry,) = planned(home, second + STUDY).entries
    first, _ = built(entry.spec, MotionCache(), BakeCache(tmp_path))
    assert "Mannequin" in first.meshes[0].name
    poses = [obj.data for obj in bpy.data.objects if obj.name.startswith("Pose")]
    heights = [[vertex.co.z for vertex in mesh.vertices] for mesh in poses]
    assert len(poses) == 2 * 4
    assert max(map(max, heights)) > 1.2 + HAT and abs(min(map(min, heights))) < 0.005


def test_render_adds_no_slip_to_a_walk_that_has_none(home, walk_file, tmp_path, monkeypatch):
    monkeypatch.setattr(clip_worker, "empty_scene", empty_scene)
    hero = OwnCharacter(home / "hero.glb")
    options = options_of(ImportSettings(), StageSettings(), CameraSettings("side"))
    worker = WorkerContext(ClipRequest(options=options), tmp_path, 0)
    scene, frames = clip_worker._build_scene(worker, walk_file, RenderSettings(), hero)
    boots, hat = (scene.objects[f"walk {name}"] for name in ("Boots", "Hat"))
    points = np.array([vertices(boots, int(frame)) for frame in frames[10:50]])
    down = (points[1:, :, 2] < 0.002) & (points[:-1, :, 2] < 0.002)
    assert down.any(axis=1).all()
    assert np.median(np.linalg.norm(np.diff(points, axis=0), axis=2)[down]) < 2e-4
    assert_in_view(hat, (int(frames[0]), int(frames[-1])))


def test_what_cannot_work_is_refused_at_planning(home, walk_file):
    with pytest.raises(FootslipError, match=r"garment fits only a mannequin, and not hero\.glb"):
        planned(home, f'character = "hero.glb"\ncloth = "long-skirt"\n{STUDY}')
    save_clips({"walk": opened(walk_file).clip}, home / "bones.glb")
    (entry,) = planned(home, f'character = "bones.glb"\n{STUDY}').entries
    assert "bones.glb: it has no skinned mesh" in entry.error
    (home / "bones.map.toml").write_text('[target]\nhead = "Crown"')
    assert "Crown" in planned(home, f'character = "bones.glb"\n{STUDY}').entries[0].error
