"""From folders to a set that can be served, with real Blenders. FFmpeg checks the videos."""

import json
import os
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

from footslip_addon.experiment.sets import open_set
from footslip_addon.study.spec.reader import read_study

from ...support.methods import method_folders

needs_blender = pytest.mark.skipif(
    not (os.environ.get("FOOTSLIP_BLENDER") and shutil.which("ffmpeg")),
    reason="needs FOOTSLIP_BLENDER and FFmpeg",
)


def test_a_new_comparison_names_its_folders_from_where_it_lies(footslip, tmp_path):
    method_folders(tmp_path)
    Path("studies").mkdir()
    status, out, _ = footslip("study new compare real ours/ -o studies/c.toml")
    assert (status, out) == (0, "studies/c.toml: 2 clips of 2 methods and 1 prompt\n")
    assert 'methods = ["../real", "../ours"]' in Path("studies/c.toml").read_text()
    assert [c.factors["method"] for c in read_study(Path("studies/c.toml")).cells] == [
        "real",
        "ours",
    ]
    for line in ("compare real", "compare real nowhere", "quick real ours"):
        assert footslip(f"study new {line} -o bad.toml")[0] == 2
    assert not Path("bad.toml").exists()


@needs_blender
def test_motions_are_rendered_with_their_own_slip_and_their_sound(footslip, tmp_path):
    method_folders(tmp_path)
    subprocess.run(
        ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", BEEP, "real/Walk.wav"], check=True
    )
    footslip("study new compare -o c.toml real ours")
    text = Path("c.toml").read_text().replace("480x480", "32x32")
    Path("c.toml").write_text(text.replace("\nfps = 30", "\nfps = 2\nsamples = 1"))
    assert footslip("study render c.toml -o set --workers 1")[0] == 0
    real, ours = json.loads(Path("set/manifest.json").read_text())["clips"]
    assert real["slip_mm"]["mean"] < 5 and real["prompt_text"] == "Walks on"
    assert ours["slip_mm"]["mean"] == pytest.approx(ours["metrics"]["slip_mm"] / 1.2, rel=0.15)
    assert beep_in(f"set/{ours['file']}") == pytest.approx([0.2, 0.3], abs=0.002)
    assert open_set(Path("set")).protocol()["rules"]["task"] == "paired"


BEEP = "aevalsrc='0.5*between(t,0.2,0.3)*sin(5000*t)':d=0.5"


def write_video(name, size, fps, *options):
    """Half a second of a grey that grows lighter with time, over a red lower half, and a beep."""
    width, height = size
    frames = np.zeros((fps // 2, height, width, 3), np.uint8)
    frames[:, : height // 2] = (40 + 400 * np.arange(fps // 2) / fps)[:, None, None, None]
    frames[:, height // 2 :, :, 0] = 200
    Path(name).parent.mkdir(exist_ok=True)
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {fps} -i -".split()
    command = ["ffmpeg", "-v", "error", *source, "-f", "lavfi", "-i", BEEP, *options, name]
    subprocess.run(command, input=frames.tobytes(), check=True)


def decoded(file, *options):
    command = ["ffmpeg", "-v", "error", "-i", file, *options, "-"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def pictures_of(file):
    return np.frombuffer(decoded(file, "-f", "rawvideo", "-pix_fmt", "rgb24"), np.uint8)


def beep_in(file):
    """When it starts and ends, in seconds."""
    waves = np.frombuffer(decoded(file, "-f", "s16le", "-ac", "1", "-ar", "8000"), "<i2")
    return np.flatnonzero(np.abs(waves) > 4000)[[0, -1]] / 8000


def write_as_a_phone_does(name, size, fps, *options):
    """On its side, with a matrix that asks for a quarter turn clockwise. Its pixels are oblong."""
    write_video(name, size, fps, "-vf", "transpose=cclock,scale=iw/2:ih,setsar=2", *options)
    data, one = Path(name).read_bytes(), 1 << 16
    at = data.index(b"tkhd") + 44
    Path(name).write_bytes(data[:at] + struct.pack(">5i", 0, one, 0, -one, 0) + data[at + 20 :])
    assert pictures_of(name).reshape(-1, size[1] // 2, size[0], 3)[0, -8:, :, 0].min() > 150


@needs_blender
def test_videos_come_out_alike_and_a_damaged_one_is_named(footslip):
    tagged = ("-metadata", "title=SECRET", "-movflags", "faststart")
    write_as_a_phone_does("a/one.mp4", (96, 64), 20, *tagged)
    write_video("b/One.webm", (49, 49), 10)
    whole = Path("a/one.mp4").read_bytes()
    Path("a/two.mp4").write_bytes(whole[: whole.index(b"mdat") + 300])
    Path("b/two.gif").write_text("nothing")
    footslip("study new compare a b -o v.toml")
    status, _, errors = footslip("study render v.toml -o set")
    assert status == 2 and "2 faults" in errors and "two.mp4" in errors and "two.gif" in errors

    for name in ("a/two.mp4", "b/two.gif"):
        Path(name).unlink()
    status, _, errors = footslip("study render v.toml -o set --workers 1")
    assert status == 0 and "edges are cut from 1 video" in errors
    clips = json.loads(Path("set/manifest.json").read_text())["clips"]
    assert [(c["width"], c["height"], c["fps"], c["frames"]) for c in clips] == [
        (48, 48, 10, 5)
    ] * 2
    for file in (f"set/{clip['file']}" for clip in clips):
        assert b"SECRET" not in Path(file).read_bytes()
        assert beep_in(file) == pytest.approx([0.2, 0.3], abs=0.012)
        frames = pictures_of(file).reshape(5, 48, 48, 3).astype(int)
        greys = 40 + 40 * np.arange(5)[:, None, None, None]
        assert np.abs(frames[:, 1:18, 1:-1] - greys).max() < 10
        assert np.abs(frames[:, 30:-1, 1:-1] - (200, 0, 0)).max() < 25
    rules = open_set(Path("set")).protocol()["rules"]
    assert rules["task"] == "paired" and rules["sound"]
