"""Added takes, against three.js's loader and mixer."""

import numpy as np

from footslip_addon.motion.clip import Pose

from ...support.fbx_characters import mixamo
from ...support.node import run_node
from .rigs import read
from .test_characters import add

PLAYER = """
import { readFileSync } from "node:fs";
import { AnimationMixer, LoopOnce, Vector3 } from "three";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";

const main = ({ path, joints, times }) => {
  const scene = new FBXLoader().parse(new Uint8Array(readFileSync(path)).buffer, "");
  const mixer = new AnimationMixer(scene);
  const action = mixer.clipAction(scene.animations.find(({ name }) => name === "Back"));
  action.setLoop(LoopOnce).play();
  return times.map((time) => {
    Object.assign(action, { time, paused: true });
    mixer.update(0);
    const bones = joints.map((name) => scene.getObjectByName(name));
    return bones.map((bone) => bone.getWorldPosition(new Vector3()).toArray());
  });
};
"""


def test_an_added_take_plays(tmp_path):
    file, out = read(mixamo().save(tmp_path / "a.fbx")), tmp_path / "b.fbx"
    clip = file.read(0).clip[:-9:-1]
    add(file, {"Back": clip}, out)
    joints = [name.replace(":", "") for name in clip.skeleton.names]
    played = run_node(PLAYER, {"path": out, "joints": joints, "times": clip.times.tolist()})
    np.testing.assert_allclose(played, Pose(clip).positions(), atol=0.01)
