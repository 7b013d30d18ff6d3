import numpy as np

from ...support import reference
from ...support.bvh_cases import assert_plays, written_cases
from ...support.node import run_node

PLAY = """
import { readFileSync } from "node:fs";
import { AnimationMixer, LoopOnce, Vector3 } from "three";
import { BVHLoader } from "three/addons/loaders/BVHLoader.js";

function main(paths) {
  return paths.map((path) => {
    const { skeleton, clip } = new BVHLoader().parse(readFileSync(path, "utf8"));
    const bones = skeleton.bones.filter((bone) => bone.name !== "ENDSITE");
    const pose = () => bones.map((bone) => bone.getWorldPosition(new Vector3()).toArray());
    const rest = pose();
    const mixer = new AnimationMixer(bones[0]);
    mixer.clipAction(clip).setLoop(LoopOnce).play().clampWhenFinished = true;
    const heads = Array.from(clip.tracks[0].times, (time) => (mixer.setTime(time), pose()));
    return { names: bones.map((bone) => bone.name), rest, heads };
  });
}
"""


def test_threejs_plays_what_was_written(tmp_path):
    cases = written_cases(tmp_path)
    for (clip, names), found in zip(cases.values(), run_node(PLAY, list(cases)), strict=True):
        rest, heads = (reference.z_up(np.array(found[k]), "Y") / 100 for k in ("rest", "heads"))
        assert_plays(clip, names, found["names"], rest, heads)
