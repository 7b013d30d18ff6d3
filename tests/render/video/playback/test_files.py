import json
import os
import re
import shutil
import struct
import subprocess
from fractions import Fraction

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.render.video import mp4

from .clips import CLIPS, encode
from .pictures import COLOURS, HEIGHT, LEVELS, WIDTH, patches_of

TAGS = ("color_primaries", "color_transfer", "color_range")


def run(program, *words):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([program, "-v", "error", *map(str, words)], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def probe(file):
    shown = "-of json -count_frames -show_streams -show_packets -show_format"
    return json.loads(run("ffprobe", *shown.split(), file))


@pytest.mark.parametrize("name", CLIPS)
def test_every_frame_is_there_on_time_and_in_its_colours(name, clips):
    (frames, rate), file = CLIPS[name], clips / f"{name}.mp4"
    found = probe(file)
    (stream,), step = found["streams"], 1 / Fraction(rate)
    tick = Fraction(stream["time_base"])
    assert stream["r_frame_rate"] == stream["avg_frame_rate"] == rate
    assert int(stream["nb_read_frames"]) == len(frames)
    assert stream["duration_ts"] * tick == len(frames) * step
    assert float(found["format"]["duration"]) == pytest.approx(len(frames) * step, abs=1e-6)
    times = [(packet["pts"] * tick, packet["duration"] * tick) for packet in found["packets"]]
    assert times == [(index * step, step) for index in range(len(frames))]

    raw = run("ffmpeg", "-i", file, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    shown = patches_of(np.frombuffer(raw, np.uint8).reshape(-1, HEIGHT, WIDTH, 3))
    assert np.abs(shown - [COLOURS[frame] for frame in frames]).max() <= LEVELS


def test_the_stream_and_the_container_each_carry_the_tags(clips, tmp_path):
    file, bare = clips / "slow.mp4", tmp_path / "bare.h264"
    run("ffmpeg", "-i", file, "-c", "copy", bare)
    (stream,) = probe(bare)["streams"]
    assert [stream[tag] for tag in TAGS] == [mp4.ENCODER[tag] for tag in TAGS]
    matrix = {"bt709": 1, "smpte170m": 6}[stream["color_space"]]
    assert b"colrnclx" + struct.pack(">3HB", 1, 13, matrix, 0) in file.read_bytes()


def test_the_encoder_did_as_the_manifest_says(clips):
    file, said = clips / "long.mp4", json.loads(json.dumps(mp4.ENCODER))
    (stream,) = probe(file)["streams"]
    assert (stream["codec_name"], stream["pix_fmt"]) == (said["codec"], said["pixel_format"])
    assert stream["profile"].lower() == said["profile"]
    used = dict(re.findall(r" (\w+)=([\d.]+)", file.read_bytes().decode("latin-1")))
    numbers = [float(used[key]) for key in ("crf", "keyint", "bframes")]
    assert numbers == [said["crf"], said["gop"], said["b_frames"]]


def test_the_index_comes_first_and_names_nothing(clips):
    found, data = probe(clips / "colours.mp4"), (clips / "colours.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    assert set(found["format"]["tags"]) == {"major_brand", "minor_version", "compatible_brands"}
    assert clips.name.encode() not in data


def test_another_blender_on_one_cpu_writes_the_same_bytes(clips, tmp_path):
    if not shutil.which("taskset"):
        pytest.skip("taskset is not installed")
    encode(tmp_path, ["long"], ["taskset", "-c", str(max(os.sched_getaffinity(0)))])
    assert (tmp_path / "long.mp4").read_bytes() == (clips / "long.mp4").read_bytes()


def test_a_file_that_is_cut_anywhere_or_lacks_a_frame_is_refused(clips, tmp_path):
    whole, source, out = (clips / "two.mp4").read_bytes(), tmp_path / "in", tmp_path / "out"
    for length in range(len(whole)):
        source.write_bytes(whole[:length])
        with pytest.raises(FootslipError, match="cut short"):
            mp4.finish(source, out, 2, 29.97)
    source.write_bytes(whole)
    with pytest.raises(FootslipError, match="2 of 3 frames"):
        mp4.finish(source, out, 3, 29.97)
    assert list(tmp_path.iterdir()) == [source]
    mp4.finish(source, out, 2, 29.97)
    assert out.read_bytes() == whole
