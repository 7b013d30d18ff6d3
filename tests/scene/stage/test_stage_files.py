"""Stages from files, and the light and lines of the built-in ones, as Cycles draws them."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot
from footslip_addon.render import engines
from footslip_addon.render.frame_renderer import FrameRenderer
from footslip_addon.render.scene_setup import SceneSetup
from footslip_addon.render.settings import RenderSettings
from footslip_addon.scene import compat, shading
from footslip_addon.scene.managed_objects import add_object, new_mesh
from footslip_addon.scene.rig.keyed import Rig
from footslip_addon.scene.stage.build_stage import place_stage
from footslip_addon.scene.stage.stage_file import add_stage_file, check_stage_file, stage_notes
from footslip_addon.slip.contacts.gait import detect_gait
from footslip_addon.slip.contacts.ground import find_ground
from footslip_addon.slip.contacts.legs import LegSettings, find_legs
from footslip_addon.stimuli.floors import FLOORS
from footslip_addon.stimuli.settings import CameraSettings, StageSettings
from footslip_addon.study.plan.named_files import NamedFiles

from ...support.blender import vertices

HALF = np.array([2.0, 1.0, 0.0])
SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)


def plane(name, size, height, into):
    obj = bpy.data.objects.new(name, new_mesh(size * SQUARE, [[0, 1, 2, 3]]))
    obj.location.z = height
    into.objects.link(obj)
    return obj


def saved(scene, file):
    """Write the scene alone, and take it out of the open file."""
    compat.write_library(file, {scene})
    bpy.data.batch_remove([*scene.objects, scene])
    return file


def panorama(file, pixels):
    image = bpy.data.images.new("Sky", *pixels.shape[1::-1], float_buffer=True, is_data=True)
    image.pixels = np.dstack([pixels, np.ones(pixels.shape[:2])]).ravel()
    image.file_format = "HDR" if file.suffix == ".hdr" else "OPEN_EXR"
    image.save(filepath=str(file))
    return file


def picture(scene, folder, place, pitch, samples=0, size="32x24"):
    """(rows, columns, 3), from a camera that faces +Y and is `pitch` degrees up from the nadir."""
    data = bpy.data.cameras.new("Camera")
    data.sensor_fit, data.angle_y = "VERTICAL", np.radians(35)
    scene.camera = add_object(scene, "Camera", data, "camera")
    scene.camera.location, scene.camera.rotation_euler.x = place, np.radians(pitch)
    engines.configure(scene, RenderSettings("cycles", size, samples=samples, device="cpu"))
    scene.cycles.use_denoising = False
    return FrameRenderer(scene, folder, own_scene=False).render(1).astype(float)


def test_a_blend_brings_what_it_renders_in_metres_with_its_ground_at_zero(scene, tmp_path):
    street = bpy.data.scenes.new("Street")
    street.unit_settings.scale_length, street.world = 0.01, bpy.data.worlds.new("Dusk")
    plane("Road", 500, 20, street.collection)
    street.collection.children.link(spare := bpy.data.collections.new("Spare"))
    plane("Cutter", 500, 60, spare)
    spare.hide_render = True
    add_stage_file(scene, saved(street, tmp_path / "street.blend"), HALF)
    assert [obj.name for obj in scene.objects if obj.type == "MESH"] == ["Road"]
    assert vertices(scene.objects["Road"], 1) == pytest.approx(5 * SQUARE, abs=1e-5)
    assert scene.world.name.startswith("Dusk")
    assert stage_notes(scene) == []
    assert not bpy.data.libraries


def test_a_blends_python_never_runs_though_the_user_allows_scripts(scene, tmp_path):
    street, proof = bpy.data.scenes.new("Street"), tmp_path / "ran"
    road = plane("Road", 1, 0, street.collection)
    road.driver_add("location", 1).driver.expression = "frame / 4"
    road.driver_add("location", 0).driver.expression = f"open({str(proof)!r}, 'w').close() or 0"
    file, paths = saved(street, tmp_path / "street.blend"), bpy.context.preferences.filepaths
    proof.unlink(missing_ok=True)
    allowed, paths.use_scripts_auto_execute = paths.use_scripts_auto_execute, True
    try:
        add_stage_file(scene, file, HALF)
        scene.frame_set(2)
    finally:
        paths.use_scripts_auto_execute = allowed
    assert not proof.exists()
    assert scene.objects["Road"].location.y == pytest.approx(0.5)
    drivers, uneven, dark = stage_notes(scene)
    assert "1 driver" in drivers and "not level" in uneven and "neither a light" in dark


def test_a_stage_that_cannot_be_used_is_refused(scene, tmp_path):
    for name in ("text.blend", "text.exr"):
        (tmp_path / name).write_text("not a stage")
        with pytest.raises(FootslipError, match=r"damaged|cannot read"):
            check_stage_file(tmp_path / name)
    with pytest.raises(FootslipError, match="twice as wide"):
        check_stage_file(panorama(tmp_path / "photo.exr", np.ones((8, 8, 3))))
    with pytest.raises(FootslipError, match="no ground"):
        add_stage_file(scene, saved(bpy.data.scenes.new("Void"), tmp_path / "void.blend"), HALF)


@pytest.mark.parametrize(("name", "brightness"), [("sky.exr", 0.01), ("sky.hdr", 300)])
def test_an_overcast_sky_of_any_exposure_shows_and_gives_a_shadow(
    name, brightness, scene, tmp_path
):
    sky = np.full((8, 16, 3), brightness) * (1, 0.5, 0.25)
    add_stage_file(scene, panorama(tmp_path / name, sky), HALF)
    lit = picture(scene, tmp_path, (0, 0, 2), 0, 8)
    plane("Body", 0.3, 0.6, scene.collection).visible_camera = False
    shaded = picture(scene, tmp_path, (0, 0, 2), 0, 8)
    assert 80 < lit.mean() < 220
    assert np.quantile(shaded / lit, 0.05) < 0.8
    red, green, blue = picture(scene, tmp_path, (0, 0, 2), 150, 1).mean(axis=(0, 1))
    assert red > green + 15 > blue + 30


def test_a_panoramas_sun_casts_its_shadow_and_leaves_little_grain(scene, tmp_path):
    sky = np.ones((32, 64, 3))
    sky[24, 16] = 2000  # 48° up, towards +Y
    add_stage_file(scene, panorama(tmp_path / "sun.exr", sky), HALF)
    bpy.context.view_layer.update()
    assert scene.objects["Footslip Sun"].matrix_world.col[2][:3] == pytest.approx(
        (0, 0.67, 0.74), abs=0.05
    )
    plane("Body", 5, 0.5, scene.collection).data.materials.append(shading.body_material((1, 1, 1)))
    lit = picture(scene, tmp_path, (0, 0, 2), 0, 4)
    assert 200 < lit.mean() < 250 and lit.std() < 2


def test_a_linked_collection_is_brought_to_the_ground_with_the_rest(scene, tmp_path):
    props = bpy.data.collections.new("Props")
    plane("Mat", 1, 0.5, props)
    compat.write_library(tmp_path / "props.blend", {props})
    bpy.data.batch_remove([*props.objects, props])
    with bpy.data.libraries.load(str(tmp_path / "props.blend"), link=True) as (_, wanted):
        wanted.collections = ["Props"]
    street = bpy.data.scenes.new("Street")
    street.collection.children.link(wanted.collections[0])
    file = saved(street, tmp_path / "street.blend")
    bpy.data.batch_remove(bpy.data.libraries[:])
    add_stage_file(scene, file, HALF)
    hit, place, *_ = scene.ray_cast(bpy.context.evaluated_depsgraph_get(), (0, 0, 2), (0, 0, -1))
    assert hit and place.z == pytest.approx(0, abs=1e-5)


def test_the_panel_brings_a_stage_file_to_the_character_and_can_replace_it(scene, tmp_path):
    street = bpy.data.scenes.new("Street")
    plane("Road", 9, 0.3, street.collection)
    file, own = str(saved(street, tmp_path / "street.blend")), bpy.data.worlds.new("Own")
    bpy.ops.footslip.load_sample()
    walker, scene.world = bpy.context.object, own
    walker.location = (20, 5, 0)
    bpy.ops.footslip.add_stage()
    bpy.ops.footslip.add_stage(file=file)
    assert walker.location[:] == (20, 5, 0) and "Footslip Floor" not in scene.objects
    middle = vertices(scene.objects["Road"], 1).mean(axis=0)
    assert middle[[0, 2]] == pytest.approx((20, 0), abs=0.02)
    staged, worlds = set(scene.objects), len(bpy.data.worlds)
    for wrong in (saved(bpy.data.scenes.new("Void"), tmp_path / "void.blend"), "a.png", "a.hdr"):
        with pytest.raises(RuntimeError, match=r"no ground|must end in|no such file"):
            bpy.ops.footslip.add_stage(file=str(tmp_path / wrong))
    assert set(scene.objects) == staged
    bpy.ops.footslip.add_stage(file=str(panorama(tmp_path / "sky.exr", np.ones((4, 8, 3)))))
    bpy.ops.footslip.add_stage()
    assert len(scene.objects) == 3 and len(bpy.data.worlds) == worlds and own.use_fake_user


def test_a_sets_keys_cover_the_textures_of_a_stages_libraries(scene, tmp_path):
    image = bpy.data.images.load(str(panorama(tmp_path / "sky.exr", np.ones((4, 8, 3)))))
    nodes = shading.Nodes(compat.node_tree(world := bpy.data.worlds.new("Dusk")))
    nodes.add("TexEnvironment", image=image)
    compat.write_library(tmp_path / "worlds.blend", {world})
    street = bpy.data.scenes.new("Street")
    with bpy.data.libraries.load(str(tmp_path / "worlds.blend"), link=True) as (_, wanted):
        wanted.worlds = ["Dusk"]
    street.world = wanted.worlds[0]
    values, files = {"stage.stage": str(saved(street, tmp_path / "street.blend"))}, NamedFiles()
    digests = [files.digests(values)["stage.stage"]]
    for name in ("sky.exr", "worlds.blend"):
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes() + b" ")
        digests.append(files.digests(values)["stage.stage"])
    assert len(set(digests)) == 3
    (tmp_path / "sky.exr").unlink()
    with pytest.raises(FootslipError, match=r"street.blend: it needs .*sky.exr"):
        NamedFiles().digests(values)


def test_a_dark_stage_leaves_a_mannequin_dark(scene, tmp_path):
    night = bpy.data.scenes.new("Night")
    plane("Road", 5, 0, night.collection)
    plane("Body", 5, 0.5, scene.collection).data.materials.append(shading.body_material((1, 1, 1)))
    assert picture(scene, tmp_path, (0, 0, 2), 0, 1).min() > 150
    add_stage_file(scene, saved(night, tmp_path / "night.blend"), HALF)
    assert picture(scene, tmp_path, (0, 0, 2), 0, 1).max() < 5


def test_a_walk_is_brought_to_the_stages_origin_and_goes_along_x(scene, tmp_path):
    bpy.ops.footslip.load_sample()
    obj = bpy.context.object
    obj.location, obj.rotation_euler.z = (7, -3, 0), 1.0
    bpy.context.view_layer.update()
    bpy.ops.footslip.add_mannequin()
    rig = Rig(obj, scene)
    gait = detect_gait(rig.clip, find_legs(rig.clip, LegSettings()))
    stage = StageSettings(str(panorama(tmp_path / "sky.exr", np.ones((4, 8, 3)))))
    setup = SceneSetup(RenderSettings(), stage, CameraSettings())
    setup.around_gait(scene, gait, find_ground(gait), rig.frames_of(gait))
    first, last = (vertices(obj.children[0], int(f)).mean(axis=0) for f in rig.frames[[0, -1]])
    assert last[0] > 1
    assert np.abs([first[0] + last[0], first[1], last[1]]).max() < 0.3


def test_the_users_own_material_is_not_black_away_from_the_sun(scene, tmp_path):
    place_stage(scene, np.zeros(3), rot.IDENTITY, HALF, StageSettings("black"))
    material = bpy.data.materials.new("Skin")
    nodes = shading.Nodes(compat.node_tree(material))
    nodes.add("OutputMaterial", nodes.out("BsdfPrincipled", (0.8, 0.8, 0.8, 1)))
    plane("Chin", 5, 2, scene.collection).data.materials.append(material)
    once = picture(scene, tmp_path, (0, 0, 1), 180, 1)
    assert once.min() > 90
    assert np.array_equal(once, picture(scene, tmp_path, (0, 0, 1), 180, 1))


def test_the_default_floors_lines_do_not_speckle(scene, tmp_path, monkeypatch):
    """A few samples come nearer to what very many give of the plain texture, than they do on it."""

    def drawn(samples):
        place_stage(scene, np.zeros(3), rot.IDENTITY, 10 * HALF, StageSettings())
        return picture(scene, tmp_path, (0, 0, 1.2), 62, samples)[..., 0]

    filtered = drawn(8)
    monkeypatch.setitem(FLOORS, "irregular", replace(FLOORS["irregular"], filtered=False))
    plain, truth = drawn(8), drawn(256)
    assert np.abs(filtered - truth).mean() < 0.4 * np.abs(plain - truth).mean()
