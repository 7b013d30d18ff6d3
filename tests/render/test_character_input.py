"""The poses that cloth, impostors and crowds are baked from."""

from types import SimpleNamespace

import numpy as np

from footslip_addon.formats.save import save_clips
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.generate.walk import WalkSettings, generate_walk
from footslip_addon.render.workers import character
from footslip_addon.stimuli.cloth.fabric import GarmentSettings


def baked_poses(clip, file):
    save_clips({"": clip}, file)
    worker = SimpleNamespace(request=SimpleNamespace(blend="", file=file), settings=lambda s: s())
    loaded = character.load_character(worker, GarmentSettings(clear_arms=False))
    return loaded.sample_start(1.5)[0].body[0].points


def test_a_buzz_does_not_become_a_nod(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(character, "empty_scene", lambda: scene)  # it would unload the extension
    calm = generate_walk(WalkSettings(seconds=2, fps=120))
    buzzing, neck = calm.copy(), calm.skeleton.names.index("Neck")
    nod = rot.about_axis(np.array([1.0, 0, 0]), 0.2 * np.sin(2 * np.pi * 29 * calm.times))
    buzzing.rotations[:, neck] = rot.multiply(calm.rotations[:, neck], nod)
    poses = [baked_poses(clip, tmp_path / f"{k}.bvh") for k, clip in enumerate((calm, buzzing))]
    assert rot.norm(poses[0] - poses[1])[3:].max() < 0.003  # the head's top swings by 5 cm
