"""Against three.js's loader and mixer, and Khronos's validator."""

from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.formats.gltf.file import create_file
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose

from ...support.node import run_node
from ...support.samples import beside, real, walk
from .files import add, awkward, edited, opened, retimed, write

PLAYER = """
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { AnimationMixer, LoopOnce, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import validator from "gltf-validator";

globalThis.ProgressEvent ??= class {};

async function check({ path, nodes, clips, validate }) {
  const bytes = new Uint8Array(readFileSync(path));
  const beside = (uri) => new Uint8Array(readFileSync(join(dirname(path), decodeURI(uri))));
  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).register((parser) => {
    for (const buffer of parser.json.buffers ?? [])
      if (buffer.uri && !buffer.uri.startsWith("data:"))
        buffer.uri = "data:;base64," + Buffer.from(beside(buffer.uri)).toString("base64");
    return { name: "no images", loadTexture: () => Promise.resolve(null) };
  });
  const { scene, animations, parser } = await loader.parseAsync(bytes.buffer, "");
  const objects = await Promise.all(nodes.map((node) => parser.getDependency("node", node)));
  const played = clips.map(([index, times]) => {
    const mixer = new AnimationMixer(scene);
    const action = mixer.clipAction(animations[index]).setLoop(LoopOnce).play();
    const positions = times.map((time) => {
      Object.assign(action, { time, paused: true });
      mixer.update(0);
      return objects.map((object) => object.getWorldPosition(new Vector3()).toArray());
    });
    mixer.stopAllAction();
    return { positions, seconds: animations[index].duration };
  });
  const options = { maxIssues: 0, externalResourceFunction: async (uri) => beside(uri) };
  const issues = validate ? (await validator.validateBytes(bytes, options)).issues.messages : [];
  const faults = issues.filter(({ severity }) => severity < 2).map(({ code }) => code);
  const bones = objects.filter((object) => object.isBone).length;
  return { played, faults, bones, names: animations.map(({ name }) => name) };
}

const main = (jobs) => Promise.all(jobs.map(check));
"""


def job(path, file, clips, starts=None, validate=True):
    """To play these of its clips, a microsecond after each frame so that a step has been taken."""
    times = [(k, ((starts or {}).get(k, 0) + c.times + 1e-6).tolist()) for k, c in clips.items()]
    nodes = [file.tree.nodes[joint] for joint in file.tree.joints]
    return {"path": path, "nodes": nodes, "clips": times, "validate": validate}


def assert_played(result, clips, tolerance):
    for played, clip in zip(result["played"], clips.values(), strict=True):
        np.testing.assert_allclose(played["positions"], Pose(clip).positions(), atol=tolerance)


def first_key(file, index):
    tree = file.document.json
    inputs = [tree["accessors"][each["input"]] for each in tree["animations"][index]["samplers"]]
    return min(each["min"][0] for each in inputs if each["count"] > 1)


def test_every_kind_of_channel_plays_as_read_and_as_edited(tmp_path):
    jobs, wanted = [], []
    for seed in range(6):
        suffixes = (".glb", ".gltf") if seed % 2 else (".gltf", ".glb")
        path = awkward(seed).save(tmp_path / f"{seed}{suffixes[0]}", "a%20b" + f"{seed}.bin")
        file = opened(path)
        clip, starts = file.read(0).clip, {0: first_key(file, 0)}
        assert clip.fps == 30
        turned = edited(clip)
        spine = clip.skeleton.names.index("Spine")  # which has a matrix
        turned.rotations[:, spine] = rot.about_axis(rot.UP, 0.4)
        for number, each in enumerate((clip, turned, retimed(turned, 11, 24.0))):
            if number:
                write(file, {0: each}, path := tmp_path / f"out/{seed}-{number}{suffixes[1]}")
            jobs.append(job(path, file, {0: each}, starts))
            wanted.append(each)
    results = run_node(PLAYER, jobs)
    for number, (result, clip) in enumerate(zip(results, wanted, strict=True)):
        assert_played(result, {0: clip}, 2e-4)
        assert set(result["faults"]) <= set(results[number - number % 3]["faults"])
    for result, asked in zip(results[2::3], jobs[2::3], strict=True):
        assert result["played"][0]["seconds"] == pytest.approx(asked["clips"][0][1][-1], abs=1e-5)


def test_added_clips_play_under_their_names_with_no_new_fault(tmp_path):
    paths = [awkward(1).save(tmp_path / "a.glb"), beside("characters/avatar.vrm")]
    jobs, wanted = [], []
    for path in paths:
        file, out = opened(path), tmp_path / f"out{path.suffix}"
        clip, count = file.read(0).clip, len(file.clip_names) * file.animated
        clips = edited(retimed(clip, 9, 24.0)), retimed(clip, 1, 30.0)
        add(file, {"Sway": clips[0], "Pose": clips[1]}, out)
        wanted.append(dict(enumerate(clips, count)))
        jobs += [job(path, file, {}), job(out, file, wanted[-1])]
    results = run_node(PLAYER, jobs)
    for before, after, clips in zip(results[::2], results[1::2], wanted, strict=True):
        assert_played(after, clips, 2e-4)
        assert after["names"] == [*before["names"], "Sway", "Pose"]
        assert set(after["faults"]) <= set(before["faults"])


@pytest.mark.parametrize("name", ["knight.glb", "floor_work.glb", "cesium_man.gltf", "fox.glb", ""])
def test_real_files_play_as_read_and_as_edited_with_no_new_fault(name, tmp_path):
    path = beside(f"characters/{name}") if name else next(real("skinned").glob("*.gltf"))
    file, out = opened(path), tmp_path / "out.glb"
    clips = {index: file.read(index).clip for index in range(0, len(file.clip_names), 19)}
    changed = {index: edited(clip) for index, clip in clips.items()}
    write(file, changed, out)
    starts = {index: first_key(file, index) for index in clips}
    validate = len(file.clip_names) < 40  # which takes a second for a large file
    jobs = [job(path, file, clips, starts, validate), job(out, file, changed, starts, validate)]
    before, after = run_node(PLAYER, jobs)
    tolerance = 5e-5 * np.ptp(file.skeleton.rest_positions())
    assert_played(before, clips, tolerance)
    assert_played(after, changed, tolerance)
    assert (after["faults"], after["names"]) == (before["faults"], before["names"])


def test_a_new_file_is_valid_and_plays_as_bones(tmp_path):
    clip, jobs = walk(seconds=1).clip, []
    clips = {"Walk": clip, "Pose": replace(clip[5:6], fps=24.0)}
    for path in (tmp_path / "new.glb", tmp_path / "new.gltf"):
        create_file(clips, path)
        jobs.append(job(path, opened(path), dict(enumerate(clips.values()))))
    for result in run_node(PLAYER, jobs):
        assert (result["faults"], result["names"]) == ([], list(clips))
        assert result["bones"] == len(clip.skeleton)
        for played, each in zip(result["played"], clips.values(), strict=True):
            y_up = Pose(each).positions()[..., [0, 2, 1]] * [1, 1, -1]
            np.testing.assert_allclose(played["positions"], y_up, atol=2e-5)
