import os
import signal
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.render.settings import RenderSettings
from footslip_addon.render.video import encode as video

from ...support.blender import pixels
from .playback.pictures import LEVELS, PATCHES, SIZE, patches_of, write_frames, write_png

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process limits")


def encode(frames, out, fps=30):
    video.encode([frames], [""], RenderSettings(size=SIZE, fps=fps), out)
    return out


@pytest.fixture
def frames(tmp_path):
    return write_frames(tmp_path, ["patches", "grey1", "patches", "reversed"])


def test_the_open_scene_neither_affects_the_video_nor_is_changed(scene, frames, tmp_path):
    scene.view_settings.exposure, scene.render.resolution_percentage = 2, 50
    scene.frame_set(7, subframe=0.5)
    out = encode(frames, tmp_path / "#{a}.partial", fps=7.5)
    assert (list(bpy.data.scenes), bpy.context.scene) == ([scene], scene)
    assert (scene.frame_current_final, scene.view_settings.exposure) == (7.5, 2)
    movie = bpy.data.movieclips.load(str(out.rename(tmp_path / "a.mp4")))
    assert (movie.frame_duration, movie.fps) == (4, 7.5)
    assert np.abs(255 * patches_of(pixels(movie.filepath)) - PATCHES).max() <= LEVELS


def test_repeats_give_the_same_bytes_and_leave_nothing_behind(frames, tmp_path):
    def held():
        kinds = bpy.data.scenes, bpy.data.images, bpy.app.handlers.render_pre
        return [len(kind) for kind in kinds], sorted(Path(bpy.app.tempdir).iterdir())

    first, before = encode(frames, tmp_path / "a.mp4").read_bytes(), held()
    assert encode(frames, tmp_path / "b.mp4").read_bytes() == first
    frames[0].write_bytes(frames[1].read_bytes())
    assert encode(frames, tmp_path / "b.mp4").read_bytes() != first
    assert held() == before


@on_linux
def test_no_picture_stays_in_memory(tmp_path):
    frame, held = write_png(tmp_path / "a.png", np.zeros((480, 640, 3))), []
    for _ in range(50):
        video.encode([[frame]], [""], RenderSettings(), tmp_path / "a.mp4")
        held.append(int(Path("/proc/self/statm").read_text().split()[1]))
    pictures = np.diff(held) * os.sysconf("SC_PAGESIZE") / (640 * 480 * 4)
    assert np.median(pictures) < 0.25


@on_linux
def test_the_encoder_has_one_thread_and_blender_keeps_its_cpus(frames, tmp_path):
    cpus = os.sched_getaffinity(os.getppid())
    assert b" threads=1 " in encode(frames, tmp_path / "a.mp4").read_bytes()
    assert os.sched_getaffinity(0) == cpus


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.unlink(), "No such file"),
        (lambda file: file.write_bytes(b""), "not a whole PNG"),
        (lambda file: file.write_bytes(file.read_bytes()[:-12]), "not a whole PNG"),
        (lambda file: file.write_bytes(file.read_bytes().replace(b"Tx", b"T\0")), "not a whole"),
        (lambda file: write_png(file, np.zeros((16, 32, 3))), "32x16, not 128x72"),
    ],
)
def test_a_bad_frame_is_named_and_not_shown_as_a_blank(damage, message, frames, tmp_path):
    damage(frames[1])
    with pytest.raises(FootslipError, match=rf"grey1\.png: .*{message}"):
        encode(frames, tmp_path / "a.mp4")
    assert not (tmp_path / "a.mp4").exists()


def test_no_frames_and_frames_from_two_folders_are_refused(frames, tmp_path):
    with pytest.raises(FootslipError, match="no frames"):
        encode([], tmp_path / "a.mp4")
    (tmp_path / "other").mkdir()
    with pytest.raises(FootslipError, match="same folder"):
        encode(frames + write_frames(tmp_path / "other", ["grey2"]), tmp_path / "a.mp4")


@on_linux
@pytest.mark.parametrize("room", [0, 0.5, 0.98])
def test_a_full_disk_leaves_the_old_video(room, frames, tmp_path):
    import resource

    out = encode(frames, tmp_path / "a.mp4")
    old, files, scenes = out.read_bytes(), set(tmp_path.iterdir()), len(bpy.data.scenes)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room * len(old)), limits[1]))
    try:
        with pytest.raises(FootslipError, match=r"a\.mp4: "):
            encode(frames, out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert (out.read_bytes(), set(tmp_path.iterdir()), len(bpy.data.scenes)) == (old, files, scenes)
