"""The clips that the players are given."""

import json
import subprocess
from pathlib import Path

import pytest

from footslip_addon.jobs.find_blender import find_blender

from .pictures import SIZE, write_frames


def shuffled(count):
    """Repeated greys, out of order, between two black frames."""
    return ["grey0", *(f"grey{1 + 5 * index % 6}" for index in range(count - 2)), "grey0"]


CLIPS = {  # the frames and their rate
    "colours": (["patches", *shuffled(13), "reversed"], "30/1"),
    "long": (shuffled(260), "2997/100"),
    "ntsc": (shuffled(7), "30000/1001"),
    "fast": (shuffled(11), "60/1"),
    "slow": (shuffled(5), "15/2"),
    "one": (["patches"], "30/1"),
    "two": (["patches", "reversed"], "2997/100"),
}


def fps_of(name):
    frames, seconds = CLIPS[name][1].split("/")
    return int(frames) / int(seconds)


def encode(folder, names, prefix=()):
    order = {}
    for name in names:
        files = [file.name for file in write_frames(folder, CLIPS[name][0])]
        order[name] = files, {"size": SIZE, "fps": fps_of(name)}
    (folder / "order.json").write_text(json.dumps(order))
    script = Path(__file__).with_name("encode_in_blender.py")
    command = [find_blender() or pytest.skip("Blender is not installed"), "-b", "--factory-startup"]
    command += ["--python-exit-code", "1", "--python", script, "--", folder / "order.json"]
    done = subprocess.run([*prefix, *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder
