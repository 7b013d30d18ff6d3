"""`study render` with real Blenders, checked with FFmpeg."""

import csv
import hashlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from ...support.samples import ROOT
from ...support.studies import TINY, written

pytestmark = pytest.mark.skipif(
    not (os.environ.get("FOOTSLIP_BLENDER") and shutil.which("ffmpeg") and os.name == "posix"),
    reason="needs FOOTSLIP_BLENDER, FFmpeg and POSIX signals",
)

STUDY = TINY + "blank = 1\n[factors]\nstage = ['grid', 'checker']\ninject.front = [-60, 0, 150]\n"
COMMAND = [sys.executable, "-m", "footslip_addon.cli", "study", "render", "study.toml", "-o", "set"]
VARIABLES = os.environ | {"PYTHONPATH": str(ROOT)}


def start(folder, *more):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [*COMMAND, *more], cwd=folder, env=VARIABLES, start_new_session=True, **pipes
    )


def render(folder, *more):
    process = start(folder, *more)
    out, errors = process.communicate()
    return process.returncode, out, errors


def manifest(folder):
    return json.loads((folder / "set/manifest.json").read_text())


def decoded(file):
    command = ["ffmpeg", "-v", "error", "-i", file, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    raw = subprocess.run(command, capture_output=True, check=True).stdout
    return np.frombuffer(raw, np.uint8).reshape(-1, 72, 96, 3).astype(int)


def assert_same_set(folder, reference):
    assert manifest(folder) == manifest(reference)
    for clip in manifest(folder)["clips"]:
        assert np.array_equal(
            *(decoded(each / "set" / clip["file"]) for each in (folder, reference))
        )
    assert not (folder / "set/.work").exists()


def blenders_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_bytes()
        except OSError:
            continue
        if b"study.worker.main" in words and bytes(folder) in words:
            found.append(int(process.name))
    return found


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    written(folder, STUDY)
    status, out, _ = render(folder, "--workers", "1")
    assert (status, out) == (
        0,
        "set: 6 clips rendered, 0 already done. The set is whole; see set/gallery.html\n",
    )
    return folder


@pytest.fixture
def again(unbroken, tmp_path):
    """A copy with new file times, as if it had been sent to a colleague."""
    return Path(shutil.copytree(unbroken, tmp_path / "copy", copy_function=shutil.copy))


def test_the_manifest_tells_the_truth(unbroken):
    found = manifest(unbroken)
    assert (found["complete"], found["engine"], found["seeds"]) == (True, "cycles", [0])
    with (unbroken / "set/manifest.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert len(rows) == 6
    for clip, row in zip(found["clips"], rows, strict=True):
        file, front = unbroken / "set" / clip["file"], clip["factors"]["inject.front"]
        assert clip["sha256"] == row["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()
        assert int(file.stem, 16)
        assert clip["front_mm"] == float(row["front_mm"]) == pytest.approx(front, abs=0.5, rel=0.02)
        assert (row["stage"], float(row["inject.front"])) == (clip["factors"]["stage"], front)
        frames = decoded(file)
        assert len(frames) == clip["frames"] == 8
        assert frames[[0, -1]].max() <= 2 < 60 < frames[1:-1].mean(axis=(1, 2, 3)).min()


def test_only_the_walker_differs_between_levels(unbroken):
    slow, _, fast = (decoded(unbroken / "set" / c["file"]) for c in manifest(unbroken)["clips"][:3])
    change = np.abs(slow - fast).max(axis=-1)[-2]
    assert change.max() > 100
    assert change[:, :12].max() < 12 > change[:, -12:].max()
    centres = [
        np.nonzero(each[-2, ..., 0] - each[-2, ..., 2] > 30)[1].mean() for each in (slow, fast)
    ]
    assert centres[1] > centres[0] + 3


def test_only_what_changed_is_rendered(again, unbroken):
    assert "0 clips rendered, 6 already done" in render(again)[1]
    assert_same_set(again, unbroken)
    written(again, STUDY.replace("0, 150", "20, 150"))
    status, out, _ = render(again, "--dry-run")
    assert (status, out.count(" done "), "6 clips, 2 to render" in out) == (0, 4, True)
    assert "2 clips rendered, 4 already done" in render(again)[1]
    names = {Path(clip["file"]).name for clip in manifest(again)["clips"]}
    assert {file.name for file in (again / "set/clips").iterdir()} == names
    assert all(name in out for name in names)
    assert len(list((again / "set/unused").iterdir())) == 2

    written(again, STUDY)
    assert "6 clips, 0 to render" in render(again, "--dry-run")[1]
    assert "0 clips rendered" in render(again)[1]
    cut, flipped, lost = (again / "set" / clip["file"] for clip in manifest(again)["clips"][::2])
    cut.write_bytes(cut.read_bytes()[:-50])
    flipped.write_bytes(flipped.read_bytes()[::-1])
    lost.unlink()
    assert "3 clips rendered, 3 already done" in render(again)[1]
    assert_same_set(again, unbroken)


def test_a_study_whose_motion_fails_moves_no_clip(again):
    (again / "gone.bvh").touch()
    written(again, f"motion = 'gone.bvh'\n{STUDY}")
    assert render(again)[0] == 2
    assert len(list((again / "set/clips").iterdir())) == 6


def test_a_dry_run_writes_nothing(tmp_path):
    written(tmp_path, STUDY)
    status, out, _ = render(tmp_path, "--dry-run")
    assert (status, len(out.splitlines())) == (0, 7)
    assert "Estimated time" in out
    assert [file.name for file in tmp_path.iterdir()] == ["study.toml"]


def test_a_run_killed_at_random_moments_resumes_to_the_same_set(tmp_path, unbroken):
    written(tmp_path, STUDY)
    rng = random.Random(1)
    stops = [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT), (os.killpg, signal.SIGKILL)]
    for send, number in stops:
        earlier = set(tmp_path.glob("set/.work/*/*/progress"))
        process = start(tmp_path, "--workers", "1")
        wait_for(lambda: set(tmp_path.glob("set/.work/*/*/progress")) - earlier)  # noqa: B023
        time.sleep(rng.uniform(0, 0.6))
        send(process.pid, number)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == (130 if number == signal.SIGINT else -number)
        wait_for(lambda: not blenders_in(tmp_path))
        assert all(len(decoded(file)) == 8 for file in tmp_path.rglob("*.mp4"))
    assert not manifest(tmp_path)["complete"]

    process = start(tmp_path)
    wait_for(lambda: list(tmp_path.glob("set/.work/*/*/frames/*.png")) and blenders_in(tmp_path))
    os.kill(max(blenders_in(tmp_path)), signal.SIGKILL)
    process.communicate()
    assert process.returncode == 0
    assert_same_set(tmp_path, unbroken)


@pytest.mark.parametrize("shards", [("1/2", "2/2"), ("1/1", "1/1")])
def test_two_runs_at_once_give_the_same_set(shards, tmp_path, unbroken):
    written(tmp_path, STUDY)
    for process in [start(tmp_path, "--shard", shard, "--workers", "1") for shard in shards]:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors
    assert_same_set(tmp_path, unbroken)


def test_a_full_disk_stops_the_run_and_the_same_command_resumes(tmp_path, unbroken):
    written(tmp_path, STUDY)
    (tmp_path / "set").mkdir()
    small = ["bwrap", "--dev-bind", "/", "/", "--size", "2000000", "--tmpfs", tmp_path / "set"]
    if not shutil.which("bwrap") or subprocess.run([*small, "true"]).returncode:
        pytest.skip("needs bubblewrap, to make a small disk")
    script = """head -c 1930000 /dev/zero > set/filler; "$@"; echo $?
        rm set/filler; "$@" && cp -a set copy"""
    command = [*small, "sh", "-c", script, "sh", *COMMAND]
    done = subprocess.run(command, cwd=tmp_path, env=VARIABLES, capture_output=True, text=True)
    assert done.stdout.startswith("2\n")
    assert "the disk is full" in done.stderr
    assert "Traceback" not in done.stderr
    (tmp_path / "copy").replace(tmp_path / "set")
    assert_same_set(tmp_path, unbroken)


def test_failed_clips_do_not_stop_the_rest_and_users_text_stays_text(tmp_path):
    (tmp_path / "bad.bvh").write_text("HIERARCHY")
    shutil.copy(ROOT / "test_scenes/on-the-spot.bvh", tmp_path)
    name = "=1+1 <script>alert(1)</script>"
    levels = "{ motion = 'bad.bvh' }, { motion = 'on-the-spot.bvh' }"
    factors = f"[factors]\n'@x' = [{levels}, {{ name = '{name}' }}]\ninject.speed = [0.5]"
    written(tmp_path, f"title = '{name}'\nmotion.repeat = false\n{TINY}{factors}")
    status, out, errors = render(tmp_path)
    assert (status, "1 clip rendered, 0 already done, 2 failed" in out) == (2, True)
    assert "bad.bvh" in errors
    assert "on-the-spot.bvh: the root does not travel" in errors
    found = manifest(tmp_path)
    assert (found["complete"], len(found["clips"])) == (False, 1)
    assert [bool(each["error"]) for each in found["missing"]] == [True, True]
    assert str(tmp_path) not in json.dumps(found)
    header, row = (tmp_path / "set/manifest.csv").read_text(encoding="utf-8-sig").splitlines()
    assert (header.split(",")[1], row.split(",")[1]) == ("'@x", f"'{name}")

    page, tags, words = HTMLParser(), [], []
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes).get("src")))
    page.handle_data = words.append
    page.feed((tmp_path / "set/gallery.html").read_text(encoding="utf-8"))
    assert [each for each in tags if each[0] in ("script", "video")] == [
        ("video", found["clips"][0]["file"]),
        ("script", None),
    ]
    assert name in words


def test_versions_are_never_mixed_and_other_files_never_replaced(again, unbroken):
    about = again / "set/records/set.json"
    about.write_text(about.read_text().replace(manifest(again)["versions"]["blender"], "4.2.0"))
    status, _, errors = render(again)
    assert (status, "was rendered with Footslip 0.1.0 and Blender 4.2.0" in errors) == (2, True)
    assert render(again, "--force")[0] == 0
    assert_same_set(again, unbroken)
    shutil.rmtree(again / "set/records")
    assert "manifest.json is here already" in render(again)[2]
