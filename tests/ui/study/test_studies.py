import json
import tomllib

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view

from footslip_addon.formats.bvh.convert import new_bvh
from footslip_addon.formats.bvh.file import write_bvh
from footslip_addon.scene.character.save_character import write_character
from footslip_addon.study.spec.writer import presets
from footslip_addon.ui.slip import user_contacts
from footslip_addon.ui.study.file_operators import _earlier_character
from footslip_addon.ui.study.operators import needs_force

from ...support.blender import heads, inventory, planted_slide, vertices
from ...support.experiments import take_part, unrendered_set
from ...support.samples import real, walk
from ...support.studies import TINY, written

ops = bpy.ops.footslip


def everything():
    kinds = (
        "scenes",
        "objects",
        "meshes",
        "armatures",
        "actions",
        "materials",
        "cameras",
        "worlds",
    )
    return {
        kind: sorted(getattr(bpy.data, kind).keys()) for kind in (*kinds, "lights", "shape_keys")
    }


def armatures():
    return [obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE"]


def test_a_preview_plays_the_cell_and_leaves_the_users_file_as_it_was(scene, tmp_path):
    ops.load_sample()
    ops.add_stage()
    before = everything(), inventory(), scene.world, scene.render.resolution_x
    study = (
        "camera = ['side', 'orbit']\ninject.speed = [1, 0.5]\nrender.seconds = 2\ndistractors = 0"
        "\nwalk.style = 'stiff'"
    )
    ops.open_study(filepath=str(written(tmp_path, study)))
    slides, sizes = [], []
    for cell in (0, 1, 2, 3):
        ops.preview_cell(cell=cell)
        shown = bpy.context.scene
        assert (shown != scene, shown.frame_end, shown.render.fps) == (True, 60, 30)
        slides.append(planted_slide(*armatures(), range(1, 8)))
        sizes.append(len(bpy.data.objects) + len(bpy.data.actions))
    assert slides == pytest.approx([0, 120, 0, 120], abs=8)
    assert sizes[0] == sizes[1] < sizes[2] == sizes[3]
    ops.close_preview()
    assert bpy.context.scene == scene
    assert (everything(), inventory(), scene.world, scene.render.resolution_x) == before


def rename_the_scene(_):
    bpy.context.scene.name = "Figure 1"


def rename_the_body(_):
    armatures()[0].children[0].name = "Keeper"


def add_a_camera(_):
    ops.add_camera(camera="orbit")


def copy_the_scene(_):
    bpy.context.scene.copy().name = "A linked copy"


def link_the_body(own):
    own.collection.objects.link(armatures()[0].children[0])


@pytest.mark.parametrize(
    "claim", [rename_the_scene, rename_the_body, add_a_camera, copy_the_scene, link_the_body]
)
def test_what_the_user_takes_from_a_preview_is_kept(claim, scene, tmp_path):
    ops.open_study(filepath=str(written(tmp_path, TINY)))
    ops.preview_cell()
    body, scene.world = armatures()[0].children[0], bpy.context.scene.world
    claim(scene)
    for _ in range(2):
        ops.preview_cell()
        ops.close_preview()
    assert body.users_scene
    assert body.parent.animation_data.action
    assert scene.world
    assert len(bpy.data.armatures) == 1


def test_the_way_back_survives_a_renamed_scene_and_a_study_does_not_outlive_its_blend(
    scene, tmp_path
):
    bpy.data.scenes.new("A")
    ops.open_study(filepath=str(written(tmp_path, TINY)))
    ops.preview_cell()
    scene.name = "Renamed"
    ops.close_preview()
    assert bpy.context.scene == scene
    bpy.ops.wm.read_homefile(use_empty=True)
    assert not ops.preview_cell.poll()


def test_a_preview_follows_edits_to_the_file_and_a_failed_one_changes_nothing(scene, tmp_path):
    ops.open_study(filepath=str(written(tmp_path, "inject.pop = [0, 5]")))
    written(tmp_path, "distractors = 2\ninject.pop = [0, 5]")
    ops.preview_cell(cell=1)
    assert len(armatures()) == 3
    before = everything()
    written(tmp_path, "inject.frnt = 1")
    with pytest.raises(RuntimeError, match=r"the nearest is inject\.front"):
        ops.preview_cell()
    assert everything() == before


def test_blue_stays_left_of_orange_and_only_one_of_them_slips(scene, tmp_path):
    ops.new_study(preset="prazak-cleanup", filepath=str(tmp_path / "pairs"))
    assert (tmp_path / "pairs.toml").read_bytes() == presets()["prazak-cleanup"].read_bytes()
    ops.preview_cell(cell=14)  # 196 mm, uncorrected and lengthened
    shown = bpy.context.scene
    bodies = {obj.children[0].data.materials[0].diffuse_color[2] > 0.5: obj for obj in armatures()}
    for frame in (1, shown.frame_end // 2, shown.frame_end):
        blue, orange = (
            [
                world_to_camera_view(shown, shown.camera, bone.head).x
                for bone in bodies[k].pose.bones
            ]
            for k in (True, False)
            if heads(bodies[k], [frame])
        )
        assert 0 < min(blue) < max(blue) < min(orange) < max(orange) < 1
    assert (
        planted_slide(bodies[False], range(1, 12))
        < 1
        < 50
        < planted_slide(bodies[True], range(1, 12))
    )


def test_the_panels_settings_become_a_study_that_shows_the_same(scene, tmp_path):
    (tmp_path / "mine.bvh").write_text("the user's")
    ops.import_bvh(filepath=str(real("cmu/02_01.bvh")))
    state, walker = scene.footslip, bpy.context.object
    state.inject.speed, state.stage.stage, state.render.fps = 0.85, "checker", 120
    seen = heads(walker, (2, 200))[0]
    ops.save_study(filepath=str(tmp_path / "mine.toml"))
    assert np.array_equal(heads(walker, (2, 200))[0], seen)
    assert (tmp_path / "mine.bvh").read_text() == "the user's"
    saved = tomllib.loads((tmp_path / "mine.toml").read_text())
    assert (saved["inject"], saved["stage"]) == ({"speed": 0.85}, {"stage": "checker"})
    assert saved["render"]["engine"] != "auto"
    with pytest.raises(RuntimeError, match="already exists"):
        ops.save_study(filepath=str(tmp_path / "mine.toml"))

    # The study cleans first, though the panel does not.
    state.inject.clean_first = True
    seen = heads(walker, (2, 200))[0]
    ops.preview_cell()
    played = heads(*armatures(), (1, 199))[0]
    travels = [np.linalg.norm(each[1] - each[0], axis=-1) for each in (seen, played)]
    assert travels[1] == pytest.approx(travels[0], abs=1e-3)


def test_a_saved_study_has_the_users_mesh_and_edited_contacts(scene, tmp_path):
    ops.load_sample()
    walker = bpy.context.object
    ops.add_mannequin(character="boxes")
    body = walker.children[0]
    del body["footslip_role"]  # which makes it the user's own
    body.data.materials[0].name, scene.frame_end = "Tweed", 40
    user_contacts.set_contacts(walker, [("left", 3, 30), ("right", 38, 60), ("left hand", 50, 55)])
    (tmp_path / "s-character.blend").write_text("the user's")
    before, seen = everything(), vertices(body, 1)
    ops.save_study(filepath=str(tmp_path / "s.toml"))
    assert everything() == before
    assert (tmp_path / "s-character.blend").read_text() == "the user's"
    saved = tomllib.loads((tmp_path / "s.toml").read_text())
    assert saved["motion"]["contacts"] == "left 2-29, right 37-59, left hand 49-54"
    body.data.materials[0].name = "Tweed, mended"
    ops.save_study(filepath=str(tmp_path / "s.toml"), force=True)
    assert len(list(tmp_path.glob("*.blend"))) == 2
    ops.preview_cell()
    (shown,) = (obj for obj in bpy.context.scene.objects if obj.find_armature())
    assert shown.data.materials[0].name.startswith("Tweed, mended")
    assert vertices(shown, 1)[:, 2] == pytest.approx(seen[:, 2], abs=0.01)


def test_a_character_that_was_edited_or_is_shared_is_not_replaced(scene, tmp_path):
    study, file = tmp_path / "s.toml", tmp_path / "s-character.blend"
    study.write_text(f"character = '{file.name}'")
    ops.load_sample()
    write_character(bpy.context.object, [], scene, file)
    assert _earlier_character(study) == file
    (other := tmp_path / "t.toml").write_text(study.read_text())
    assert _earlier_character(study) is None
    other.unlink()
    scene.name, name = "Footslip Character", scene.name
    bpy.ops.wm.save_as_mainfile(filepath=str(file), copy=True)
    scene.name = name
    assert _earlier_character(study) is None


def test_a_new_comparison_takes_the_folders_beside_it(scene, tmp_path):
    file, clip = tmp_path / "s.toml", new_bvh(walk(seconds=1.5).clip)
    write_bvh(clip, tmp_path / "ours/walk.bvh")
    write_bvh(clip, tmp_path / "set/walk.bvh")
    (tmp_path / "set/manifest.json").write_text("{}")
    with pytest.raises(RuntimeError, match="1 folder of motion"):
        ops.new_study(preset="compare", filepath=str(file))
    write_bvh(clip, tmp_path / "real/walk.bvh")
    ops.new_study(preset="compare", filepath=str(file))
    assert tomllib.loads(file.read_text())["compare"]["methods"] == ["ours", "real"]


def test_a_saved_study_names_the_panels_stage_file_from_its_own_folder(scene, tmp_path):
    (sky := tmp_path / "sky.hdr").write_text("not read until a clip is built")
    scene.footslip.stage_file, scene.footslip.render.seconds = str(sky), 0.2
    ops.save_study(filepath=str(file := tmp_path / "studies/s.toml"))
    assert tomllib.loads(file.read_text())["stage"] == {"stage": "../sky.hdr"}


def test_a_saved_study_has_the_playback_range_and_the_armatures_size(scene, tmp_path):
    ops.load_sample()
    walker, file = bpy.context.object, str(tmp_path / "s.toml")
    walker.scale, scene.frame_start, scene.frame_end = (2, 2, 2), 31, 91
    seen = heads(walker, (31, 89))[0]
    for _ in range(2):
        ops.save_study(filepath=file, force=True)
    assert len(list(tmp_path.glob("*.bvh"))) == 1
    bpy.context.view_layer.objects.active = None
    with pytest.raises(RuntimeError, match="Select an armature"):
        ops.save_study(filepath=file, force=True)
    ops.preview_cell()
    assert bpy.context.scene.frame_end == 30
    assert heads(*armatures(), (1, 30))[0][..., 2] == pytest.approx(seen[..., 2], abs=2e-3)


@pytest.mark.parametrize("engine", ["cycles", "workbench"])
@pytest.mark.slow
def test_the_panel_renders_a_study_and_leaves_the_open_file_alone(engine, scene, tmp_path):
    ops.load_sample()
    before = everything(), inventory(), scene.render.engine
    study = f"{TINY}engine = '{engine}'\n[factors]\nsecond.inject.side = [0, 30]"
    ops.open_study(filepath=str(written(tmp_path, study)))
    ops.render_study(workers=1)
    assert (everything(), inventory(), scene.render.engine) == before
    found = json.loads((tmp_path / "study/manifest.json").read_text())
    assert found["versions"]["blender"] == bpy.app.version_string.split()[0]
    slips = [(clip["side_mm"], clip["second"]["side_mm"]) for clip in found["clips"]]
    assert np.array(slips) == pytest.approx(np.array([(0, 0), (0, 30)]), abs=1)
    movie = bpy.data.movieclips.load(str(tmp_path / "study" / found["clips"][1]["file"]))
    assert (tuple(movie.size), movie.frame_duration, movie.fps) == ((96, 72), 8, 10)


def test_the_panel_keeps_a_folder_with_results(scene, tmp_path):
    study = f"title = 'Gliding'\n{TINY}[factors]\ninject.front = [0, 30]"
    take_part(folder := unrendered_set(tmp_path, study), "ann")
    ops.open_study(filepath=str(written(tmp_path, TINY, "other.toml")))
    with pytest.raises(RuntimeError, match="results of “Gliding”"):
        ops.render_study(output=str(folder), force=True)
    assert not needs_force and len(list(folder.glob("clips/*"))) == 2
    ops.open_study(filepath=str(written(tmp_path, study.replace("96x72", "64x48"))))
    (folder / "records/set.json").unlink()  # which would pin another Blender
    with pytest.raises(RuntimeError, match=r"(?s)2 clips that participants.*Replace Seen Clips"):
        ops.render_study(output=str(folder))
    assert needs_force == {(tmp_path / "study.toml", folder)}
