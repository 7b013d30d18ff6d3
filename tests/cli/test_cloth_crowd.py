"""`cloth`, `impostor` and `crowd` with real Blenders, checked with FFmpeg and scipy."""

import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

from ..support.cloth import most_inside, shadow, sweep_in
from ..support.samples import ROOT

needs_blender = pytest.mark.skipif(
    not (os.environ.get("FOOTSLIP_BLENDER") and shutil.which("ffmpeg") and os.name == "posix"),
    reason="needs FOOTSLIP_BLENDER, FFmpeg and POSIX signals",
)
SMALL = "--size 96x72 --fps 5 --samples 2"


def decoded(file, width=96, height=72):
    command = ["ffmpeg", "-v", "error", "-i", file, "-f", "rawvideo", "-pix_fmt", "rgba", "-"]
    raw = subprocess.run(command, capture_output=True, check=True).stdout
    return np.frombuffer(raw, np.uint8).reshape(-1, height, width, 4).astype(int)


def stamps(folder):
    return {file.name: file.stat().st_mtime_ns for file in folder.iterdir()}


@needs_blender
def test_eight_levels_of_a_hop_go_evenly_from_limp_to_rigid(footslip, tmp_path):
    footslip("hop -o hop.bvh --seconds 1")
    status, out, _ = footslip(f"cloth hop.bvh -o out --seconds 0.6 {SMALL}")
    assert status == 0
    assert "geometric measure" in out
    sweep, bakes = sweep_in(tmp_path / "out")
    assert (np.diff([shadow(bake) for bake in bakes]) > 0).all()
    steps = np.array([level["distance_mm"] for level in sweep["levels"][1:]])
    assert len(steps) == 7
    assert np.abs(steps / steps.mean() - 1).max() <= 0.3
    assert max(most_inside(bake, tmp_path / "hop.bvh", 0.6) for bake in bakes) < 0.01
    assert most_inside(bakes[0] + np.array([0.1, 0, 0]), tmp_path / "hop.bvh", 0.6) > 0.05
    clips = [decoded(tmp_path / "out" / level["file"]) for level in sweep["levels"]]
    whites = [(clip[..., :3].min(axis=-1) > 150).sum() for clip in clips]
    assert [len(clip) for clip in clips] == [3] * 8
    assert all(np.abs(clip[0] - clip[1]).max() > 100 for clip in clips)
    assert whites[-1] > 1.1 * whites[0]

    # Another camera and engine bake nothing, and the values can be typed back in.
    before, chosen = stamps(tmp_path / "out/footslip-bakes"), sweep["levels"][2::4]
    given = [f"--{k} {chosen[0][k]},{chosen[1][k]}" for k in ("bending", "stretch", "shear")]
    again = f"cloth hop.bvh -o out --seconds 0.6 {SMALL} {' '.join(given)} --camera side"
    assert "already exists" in footslip(again)[2]
    assert footslip(f"{again} --engine workbench --force")[0] == 0
    assert stamps(tmp_path / "out/footslip-bakes") == before
    assert len(list((tmp_path / "out").glob("*.mp4"))) == 2

    assert footslip(again.replace("-o out", "-o anew"))[0] == 0
    for bake, repeated in zip(bakes[2::4], sweep_in(tmp_path / "anew")[1], strict=True):
        assert np.array_equal(bake, repeated)


@needs_blender
def test_an_interrupted_bake_leaves_no_output_and_no_blender(footslip, tmp_path):
    command = [sys.executable, "-m", "footslip_addon.cli", "cloth", "walk.bvh", "-o", "out"]
    variables = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        assert any("Baking cloth, round 1: " in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["footslip-bakes"]
    assert not [*tmp_path.glob(".footslip*"), *tmp_path.rglob("*.npz")]


@needs_blender
def test_the_json_tells_an_engine_where_each_picture_is(footslip, tmp_path):
    footslip("hop -o hop.bvh")
    status, out, _ = footslip("impostor hop.bvh -o out --views 4 --frames 2 --texels 64")
    assert status == 0
    assert "acceptance 0%" in out
    told = json.loads((tmp_path / "out/impostor.json").read_text())
    colour, normal = (
        decoded(tmp_path / "out" / told[k], *told["size"])[0] for k in ("colour", "normal")
    )
    assert told["texture_bytes"] == colour.size + normal.size
    width, height = told["tile"]

    def picture(sheet, frame, view):
        row, column = divmod(frame * told["views"] + view, told["columns"])
        return sheet[row * height : (row + 1) * height, column * width : (column + 1) * width]

    tops = [(picture(colour, frame, 0)[..., 3] > 127).any(axis=1).argmax() for frame in (0, 1)]
    assert (tops[0] - tops[1]) * told["metres_per_texel"] == pytest.approx(0.24, abs=0.05)
    # View 1 is from its left, where the lifted foot sticks out to the right.
    for view, side in ((1, 1), (3, -1)):
        columns = np.nonzero(picture(colour, 1, view)[height // 2 :, :, 3] > 127)[1] - width / 2
        assert side * (columns.max() + columns.min()) > width / 5
    head = picture(normal, 1, 0)[tops[1] + 3][picture(colour, 1, 0)[tops[1] + 3, :, 3] > 127]
    assert head[0, 0] < 100 < 156 < head[-1, 0]
    assert head[len(head) // 2, 2] > 230


@needs_blender
def test_a_study_of_cloth_impostors_and_crowds_shares_its_bakes(footslip, tmp_path):
    (tmp_path / "study.toml").write_text(
        """version = 1
        motion = "hop"
        stage = "black"
        cloth = { garment = "short-skirt", detail = "low", level = 8 }
        impostor = { views = 4, frames = 3, texels = 64 }
        render = { size = "96x72", fps = 5, seconds = 0.6, samples = 4 }
        [factors]
        kind = [
            { name = "poses", camera.camera = "front", camera.tilt = -12 },
            { name = "impostor", camera.camera = "front", camera.tilt = -12, impostor = true },
            { name = "through", camera.camera = "front", camera.tilt = -12, motion.loop = false },
            { name = "crowd", crowd = 30 },
        ]"""
    )
    assert footslip("study render study.toml -o set --workers 2")[0] == 0
    clips = json.loads((tmp_path / "set/manifest.json").read_text())["clips"]
    assert sorted(name[:5] for name in stamps(tmp_path / "set/bakes")) == [
        "cloth",
        "cloth",
        "impos",
    ]
    assert {clip["fabric"]["bending"] for clip in clips} == {600}
    assert [clip.get("impostor", {}).get("views") for clip in clips] == [None, 4, None, 4]
    poses, *others = (decoded(tmp_path / "set" / c["file"])[..., 0] > 60 for c in clips)
    overlaps = [(poses & each).sum() / (poses | each).sum() for each in others]
    assert overlaps[0] > 0.75
    assert overlaps[1] > 0.5 > 0.3 > overlaps[2]  # which is centred on its feet, not its hips


@needs_blender
def test_a_crowd_of_walkers_is_the_same_for_the_same_seed(footslip, tmp_path):
    line = f"crowd walk.bvh --count 20 --garment none --system high --seconds 0.4 {SMALL}"
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert footslip(f"{line} --seed {seed} -o {name}.mp4")[0] == 0
    a, b, c = (decoded(tmp_path / f"{name}.mp4") for name in "abc")
    assert len(a) == 2
    assert np.array_equal(a, b)
    assert np.abs(a[0] - a[1]).mean() > 1
    assert np.abs(a - c).mean() > 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cloth walk.bvh -o out --levels 1", "levels must be from 2"),
        ("cloth walk.bvh -o walk.bvh", "must be a folder"),
        ("cloth walk.bvh -o out --garment none", "needs a garment"),
        ("cloth walk.bvh -o out --size 97x72", "even width"),
        ("impostor missing.bvh -o out", "missing.bvh"),
        ("impostor walk.bvh -o out --views 1000", "views must be from"),
        ("crowd walk.bvh -o out.mp4 --count 0", "count must be from 1"),
        ("crowd walk.bvh -o out.mp4 --seconds 1000", "may last 120 s"),
        ("crowd walk.bvh -o out.mp4 --system high-low --garment none", "needs one"),
    ],
)
def test_mistakes_are_refused_before_blender_starts(line, cause, footslip, tmp_path):
    status, out, errors = footslip(line)
    assert (status, out) == (2, "")
    assert cause in errors
    assert [file.name for file in tmp_path.iterdir()] == ["walk.bvh"]
