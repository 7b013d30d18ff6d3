"""The scenes of `render` and of a study, from each kind of motion file."""

from types import SimpleNamespace

import bpy
import numpy as np
import pytest

from footslip_addon import api as footslip
from footslip_addon.formats.save import save_clips
from footslip_addon.render.settings import RenderSettings
from footslip_addon.render.workers import clip as render_worker
from footslip_addon.scene import managed_objects
from footslip_addon.study.plan.motions import MotionCache
from footslip_addon.study.worker import build_scene
from footslip_addon.study.worker.render_clip import measure

from ..formats.arrays import joint_files, smpl_files
from ..support import fbx_characters
from ..support.blender import heads, vertices
from ..support.studies import planned


def as_blend(path):
    save_clips({"Walk": fbx_characters.source()}, glb := path.with_suffix(".glb"))
    bpy.ops.footslip.import_bvh(filepath=str(glb))
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.read_homefile(use_empty=True)


WRITERS = {
    "walk.glb": lambda path: save_clips({"Walk": fbx_characters.source()}, path),
    "unreal.FBX": lambda path: fbx_characters.unreal().save(path),
    "walk.blend": as_blend,
    "humanml3d.npy": lambda path: np.save(path, joint_files.captured(speed=1.15)),
    "amass.npz": lambda path: np.savez(path, **smpl_files.amass(smpl_files.walk().drifting())),
}


def assert_the_mannequin_is(motion):
    """On frame 1: as tall as the file's body, and with no part far from a joint."""
    (body,) = managed_objects.find_objects(bpy.context.scene, "mannequin")
    points, (joints,) = vertices(body, 1), heads(body.parent, [1])[0]
    own = motion.joints()[0, :, "XYZ".index(motion.up)] * motion.metres_per_unit
    np.testing.assert_allclose(np.sort(joints[:, 2]), np.sort(own), atol=0.05)
    assert np.linalg.norm(points[:, None] - joints, axis=2).min(axis=1).max() < 0.3


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.slow
def test_a_file_is_shown_as_it_moves(scene, tmp_path, name, monkeypatch):
    WRITERS[name](path := tmp_path / name)
    motion, motions = footslip.load(path), MotionCache()
    (entry,) = planned(tmp_path, f'motion = "{name}"').entries
    parts = build_scene.prepare(entry.spec, motions)
    (item,) = build_scene.build(bpy.context, entry.spec, parts, motions)
    slip = measure(item, bpy.context.scene)["slip_mm"]["mean"]
    assert slip == pytest.approx(footslip.inspect(motion).slip_mm.mean, rel=0.15)
    assert_the_mannequin_is(motion)

    bpy.ops.wm.read_homefile(use_empty=True)
    # A worker's own would turn the extension off for the tests that follow.
    monkeypatch.setattr(render_worker, "empty_scene", lambda: bpy.context.scene)
    defaults = SimpleNamespace(settings=lambda kind: kind())
    render_worker._build_scene(defaults, path, RenderSettings())
    assert_the_mannequin_is(motion)
