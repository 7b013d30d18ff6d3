"""The command on .blend files, with a real Blender behind a script that counts its starts."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from footslip_addon.api import FootslipError, load
from footslip_addon.formats.blend import session
from footslip_addon.formats.save import save_changes
from footslip_addon.jobs.find_blender import find_blender

from ...support.samples import ROOT, beside, opened

MAKE = """
import bpy
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.import_anim.bvh(filepath={bvh!r}, global_scale=0.01, update_scene_fps=True)
obj, proof = bpy.context.object, "open(%r, 'w')" % {proof!r}
bpy.ops.wm.save_as_mainfile(filepath={folder!r} + "/plain.blend", compress=False)
bpy.ops.wm.save_as_mainfile(filepath={folder!r} + "/packed.blend", compress=True)
bpy.data.scenes.new("Second")
text = bpy.data.texts.new("start.py")
text.from_string(proof)
text.use_module = True
obj.pose.bones["Head"].driver_add("scale", 0).driver.expression = "1 + 0 * len(str(%s))" % proof
bpy.ops.wm.save_as_mainfile(filepath={folder!r} + "/scripted.blend")
"""


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture(scope="module")
def blender():
    return find_blender() or pytest.skip("Blender is not installed")


@pytest.fixture(scope="module")
def files(blender, tmp_path_factory):
    """Three sound files. The scripts of one make the file `ran`, as a trusting Blender shows."""
    folder, start = tmp_path_factory.mktemp("blends"), [blender, "-b", "--factory-startup"]
    bvh, proof = ROOT / "test_scenes/gliding.bvh", folder / "ran"
    script = MAKE.format(bvh=str(bvh), proof=str(proof), folder=str(folder))
    subprocess.run([*start, "--python-exit-code", "1", "--python-expr", script], check=True)
    proof.unlink(missing_ok=True)
    subprocess.run([*start, "--enable-autoexec", folder / "scripted.blend"], check=True)
    proof.unlink()
    return folder


@pytest.fixture
def footslip(blender, tmp_path):
    """Gives the status, the lines of output and of errors, and how many Blenders were started."""
    (temporary := tmp_path / "tmp").mkdir()

    def run(*arguments, first_start="", **variables):
        program, own = tmp_path / "blender", shlex.quote(blender)
        program.write_text(
            f'#!/bin/sh\n[ "$1" = --version ] && exec {own} --version\necho >> starts\n'
            f'[ $(wc -l < starts) = 1 ] && set -- {first_start} "$@"\nexec {own} "$@"\n'
        )
        program.chmod(0o755)
        (starts := tmp_path / "starts").write_text("")
        own = {"FOOTSLIP_BLENDER": str(program), "PYTHONPATH": str(ROOT), "TMPDIR": str(temporary)}
        command = [sys.executable, "-m", "footslip_addon.cli", *arguments]
        env = os.environ | own | variables
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert list(temporary.iterdir()) == []
        lines = done.stdout.splitlines(), done.stderr.splitlines()
        return done.returncode, *lines, len(starts.read_text())

    return run


def test_a_batch_starts_one_blender_and_runs_no_script(footslip, files, tmp_path):
    status, out, _, starts = footslip("clean", files, "-o", "clean", "--json")
    results = {Path(each["output"]).name: each for each in map(json.loads, out)}
    assert (status, starts) == (0, 1)
    assert sorted(results) == names_in(tmp_path / "clean") == names_in(files)
    assert all(each["before_mm"] > 80 and each["after_mm"] < 1 for each in results.values())
    assert [each["code"] for each in results["scripted.blend"]["doubts"]] == ["drivers_off"]

    status, _, errors, starts = footslip("convert", "clean", "-o", "fbx", "--format", "fbx")
    assert (status, starts) == (0, 1)
    (lost,) = [line for line in errors if "does not keep" in line]
    assert "scripted.fbx" in lost and "drivers" in lost and "any scene but Scene" in lost
    status, out, _, starts = footslip("inspect", "fbx", "--json")
    assert (status, starts, len(out)) == (0, 0, 3)
    assert all(0 <= json.loads(line)["slip_mm"]["mean"] < 1 for line in out)
    assert not (files / "ran").exists()


def test_each_bad_file_gets_one_message_and_the_others_are_done(footslip, files, tmp_path):
    (folder := tmp_path / "in").mkdir()
    plain, packed = ((files / f"{name}.blend").read_bytes() for name in ("plain", "packed"))
    cases = {
        "cut": (plain[: len(plain) // 2], "damaged or cut off"),
        "cut_packed": (packed[: len(packed) // 2], "damaged or cut off"),
        "empty": (b"", "the file is empty"),
        "noise": (plain[:17] + packed, "damaged"),
        "text": (b"HIERARCHY", "not a .blend file"),
    }
    for name, (data, _) in cases.items():
        (folder / f"{name}.blend").write_bytes(data)
    shutil.copy(files / "plain.blend", folder / "whole.blend")
    status, out, errors, _ = footslip("clean", "in", "-o", "out")
    assert (status, len(out), names_in(tmp_path / "out")) == (2, 1, ["whole.blend"])
    for name, (_, cause) in cases.items():
        (message,) = [line for line in errors if f"{name}.blend" in line]
        assert cause in message


def test_a_blender_that_dies_costs_one_file(footslip, files, tmp_path):
    dying = "-b --python-expr 'import os, sys; sys.stdin.readline(); os.kill(os.getpid(), 9)'"
    inputs = files / "packed.blend", files / "plain.blend"
    status, out, errors, starts = footslip("clean", *inputs, "-o", "out", first_start=dying)
    assert (status, len(out), starts, names_in(tmp_path / "out")) == (2, 1, 2, ["plain.blend"])
    (message,) = [line for line in errors if "packed.blend" in line]
    assert "Blender stopped with status" in message


def test_a_blender_that_takes_too_long_is_stopped(files, monkeypatch):
    session.stop()
    monkeypatch.setattr(session, "LONGEST_REQUEST", 0)
    worker = session.worker()
    with pytest.raises(FootslipError, match="Blender was stopped after"):
        load(files / "plain.blend")
    assert not worker.running() and not worker.scratch.exists()


def test_a_loss_is_told_before_the_output_is_written(blender, tmp_path):
    told, out = [], tmp_path / "avatar.fbx"
    capture = opened(beside("characters/avatar.vrm"))

    def warn(notes):
        told.append(("avatar_lost" in [note.code for note in notes], out.exists()))

    save_changes(capture.file, [capture.changed_to(capture.clip)], out, warn=warn)
    session.stop()
    assert told == [(True, False)] and out.exists()


def test_a_missing_blender_is_named_with_the_remedy(footslip, files):
    status, out, errors, _ = footslip("inspect", files / "plain.blend", FOOTSLIP_BLENDER="nowhere")
    assert (status, out, len(errors)) == (2, [], 1)
    assert "FOOTSLIP_BLENDER is nowhere, which is not Blender 4.2 or later" in errors[0]
