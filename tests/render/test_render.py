import json
import subprocess
import sys
import time

import bpy
import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.jobs.job import Progress, options_of
from footslip_addon.render import engine_choice
from footslip_addon.render.render_jobs import ClipRequest, RenderJob
from footslip_addon.render.settings import RenderSettings
from footslip_addon.stimuli.settings import CameraSettings, CharacterSettings, StageSettings

from ..support.blender import mannequin_mask, pixels
from ..support.samples import real

ops = bpy.ops.footslip
OPTIONS = options_of(ImportSettings(), CharacterSettings(), StageSettings(), CameraSettings())


@pytest.fixture
def command(tmp_path):
    if not bpy.app.binary_path:
        pytest.skip("the bpy wheel has no blender program")

    def run(line, *more):
        words = [bpy.app.binary_path, "-c", "footslip", *line.split(), *map(str, more)]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_the_installed_command_does_the_whole_job(command, tmp_path):
    assert json.loads(command("inspect --json", real("cmu/02_01.bvh")).stdout)["frames"] == 344
    assert command("inject -o slip.bvh --speed 1.15", real("cmu/02_01.bvh")).returncode == 0
    assert command("inspect slip.bvh --fail-above 50").returncode == 1
    assert command("clean slip.bvh -o clean.bvh").returncode == 0
    assert command("inspect clean.bvh --fail-above 2").returncode == 0
    (tmp_path / r"take #1\{é}").mkdir()
    done = command("render clean.bvh --size 160x120 --fps 5 -o", video := r"take #1\{é}/a.mp4")
    assert (done.returncode, done.stdout) == (0, f"{video}: 15 frames at 5 fps\n")
    assert all(line.startswith(("Rendering with", "Frame ")) for line in done.stderr.splitlines())
    video = (tmp_path / video).rename(tmp_path / "a.mp4")
    movie = bpy.data.movieclips.load(str(video))
    assert (tuple(movie.size), movie.frame_duration, movie.fps) == ((160, 120), 15, 5)
    assert b"avc1" in video.read_bytes()
    assert 0.02 < mannequin_mask(pixels(video)).mean() < 0.2


def test_bad_input_gets_one_line(command, tmp_path):
    (tmp_path / "a.bvh").touch()
    done = command("render a.bvh -o a.mp4")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "footslip: a.bvh: the file is empty\n"


@pytest.mark.parametrize(
    ("engine", "stage"), [("eevee", "plain"), ("cycles", "grid"), ("workbench", "checker")]
)
def test_each_engine_draws_the_walker_its_stage_and_its_shadow(engine, stage, scene, tmp_path):
    ops.load_sample(seconds=2, fps=24)
    ops.add_mannequin()
    ops.add_stage(stage=stage)
    ops.add_camera(camera="side")
    before = (scene.render.engine, scene.render.resolution_x, scene.view_settings.view_transform)
    ops.render(filepath=str(tmp_path / "f.png"), engine=engine, size="240x180", fps=1, samples=4)
    assert before == (scene.render.engine, 1920, scene.view_settings.view_transform)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["f_0001.png", "f_0002.png"]

    first, second = (pixels(file) for file in sorted(tmp_path.iterdir()))
    masks = mannequin_mask(first), mannequin_mask(second)
    columns = [np.nonzero(mask)[1].mean() for mask in masks]
    assert columns[1] - columns[0] > 50
    sky, floor = first[-1].mean(axis=0), first[:20, :, 1]
    assert sky.max() < 0.02 if stage == "checker" else sky[2] > 2 * sky[0]
    assert (floor.std() < 0.02) == (stage == "plain")
    shaded = (second[..., 2] < 0.85 * first[..., 2]) & ~masks[0] & ~masks[1]
    assert (shaded & (second[..., 2] >= second[..., 0] - 0.01))[:60].sum() > 20


def test_frames_fall_between_the_scenes_own(scene, tmp_path):
    ops.load_sample(fps=10, seconds=1)
    ops.add_mannequin()
    ops.add_camera(camera="side")
    ops.render(filepath=str(tmp_path), engine="workbench", size="240x180", fps=40, seconds=0.1)
    columns = [np.nonzero(mannequin_mask(pixels(f)))[1].mean() for f in sorted(tmp_path.iterdir())]
    assert len(columns) == 4
    assert np.diff(columns).min() > 1


def test_earlier_frames_need_force_and_are_then_all_replaced(scene, tmp_path):
    for name in ("0001.png", "0002.png", "2024.png"):
        (tmp_path / name).write_text("old")
    ops.load_sample()
    ops.add_camera()
    settings = {"filepath": str(tmp_path), "engine": "cycles", "size": "32x32", "seconds": 0.01}
    with pytest.raises(RuntimeError, match="already exists"):
        ops.render(**settings)
    ops.render(**settings, force=True)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["0001.png", "2024.png"]
    assert pixels(tmp_path / "0001.png").shape == (32, 32, 3)


def test_a_stopped_render_estimated_its_time_and_leaves_the_old_video(walk_file, tmp_path):
    video = tmp_path / "a.mp4"
    video.write_text("old")
    with RenderJob(video, RenderSettings(engine="cycles", size="320x240"), force=True) as job:
        job.start(ClipRequest(options=OPTIONS, labels={str(walk_file): ""}))
        while job.running() and job.progress().done < 2:
            time.sleep(0.05)
        assert job.progress().text.endswith(" of 90")
        assert job.progress().seconds_left > 0
    assert not job.running()
    assert sorted(tmp_path.iterdir()) == [video, walk_file]
    assert video.read_text() == "old"
    assert str(Progress(3, 90, 75.2, "Frame 3 of 90")) == "Frame 3 of 90, 1:15 left"


@pytest.mark.skipif(sys.platform != "linux", reason="hides Linux's drivers")
@pytest.mark.parametrize(
    ("variable", "value", "reason"),
    [
        ("__EGL_VENDOR_LIBRARY_FILENAMES", "/none", "Eevee needs a graphics driver"),
        pytest.param("LIBGL_ALWAYS_SOFTWARE", "1", "uses no GPU", marks=pytest.mark.thorough),
    ],
)
def test_a_gpu_that_eevee_cannot_use_gives_cycles(variable, value, reason, monkeypatch, tmp_path):
    monkeypatch.setattr(engine_choice, "DEVICE_FILES", ("null",))
    monkeypatch.setattr(engine_choice, "_why_not_eevee", engine_choice._why_not_eevee.__wrapped__)
    monkeypatch.setenv(variable, value)
    monkeypatch.chdir(tmp_path)  # for any core dump
    with RenderJob(tmp_path / "a.mp4", RenderSettings(), force=False) as job:
        assert job.description.startswith("Rendering with Cycles") and reason in job.description


def test_a_gpu_that_draws_gives_eevee(monkeypatch):
    monkeypatch.setattr(engine_choice, "DEVICE_FILES", ("null",))
    monkeypatch.setattr(engine_choice, "_why_not_eevee", engine_choice._why_not_eevee.__wrapped__)
    monkeypatch.setattr(engine_choice, "ask_once", lambda _: {"software": False})
    assert engine_choice.choose_engine("auto")[0] == "eevee"


def test_a_failure_in_the_worker_comes_back_as_a_message(tmp_path):
    with RenderJob(tmp_path / "a.mp4", RenderSettings(), force=False) as job:
        job.start(ClipRequest(options=OPTIONS, labels={str(tmp_path / "gone.bvh"): ""}))
        job.wait()
        with pytest.raises(FootslipError, match=r"gone\.bvh: No such file"):
            job.finish()
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_demo_shows_three_labelled_walkers(command, tmp_path):
    done = command("demo -o out --engine workbench")
    slips = [float(line.split()[4]) for line in done.stdout.splitlines()[:3]]
    assert max(slips[0], slips[2]) < 1 < 80 < slips[1]
    for panel in np.hsplit(pixels(tmp_path / "out/demo.mp4"), 3):
        assert mannequin_mask(panel).mean() > 0.04
        assert (panel[-35:].min(axis=-1) > 0.8).sum() > 100
