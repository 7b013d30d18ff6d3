"""Frames to H.264, through Blender's own sequencer and FFmpeg."""

import os
import struct
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import bpy
from bpy.types import Scene

from ...errors import FootslipError, errors_in
from ...scene import compat, keys
from ..settings import SIDES, RenderSettings
from . import mp4

_QUALITIES = {17: "PERC_LOSSLESS", 20: "HIGH", 23: "MEDIUM"}
_PRESETS = {"slower": "BEST", "medium": "GOOD", "superfast": "REALTIME"}
_PNG_START, _PNG_END = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\0\0\0\0IEND\xaeB`\x82"


def encode(
    columns: list[list[Path]],
    labels: list[str],
    settings: RenderSettings,
    out: Path,
    sound: mp4.Sound | None = None,
) -> None:
    """One video of frame sequences side by side, each under its label.

    A sequence is PNG files in one folder. `out` appears whole or not at all.
    """
    count = min(map(len, columns), default=0)
    if not count:
        raise FootslipError("there are no frames to encode", file=str(out))
    for files in columns:
        for file in dict.fromkeys(files[:count]):
            with errors_in(file):
                if file.parent != files[0].parent:
                    raise FootslipError("this frame is not in the same folder as the first")
                _check_frame(file.read_bytes(), settings.pixels())

    # Blender reads '#' and braces in an output path as patterns, so it is given a plain one.
    with errors_in(out), tempfile.TemporaryDirectory(dir=bpy.app.tempdir) as folder:
        scene, draft = bpy.data.scenes.new("Footslip video"), Path(folder) / "draft.mp4"
        try:
            linked = [_linked_paths(files, Path(folder, str(k))) for k, files in enumerate(columns)]
            _add_strips(scene, linked, labels, settings, count)
            _set_encoder(scene, draft)
            with _one_encoder_thread():
                bpy.ops.render.render(animation=True, scene=scene.name)
            # Blender 5 keeps a removed scene's last picture until a file is opened: make it tiny.
            scene.render.resolution_x = scene.render.resolution_y = SIDES[0]
            bpy.ops.render.render(scene=scene.name)
        except RuntimeError as error:
            raise FootslipError(f"Blender could not encode it: {str(error).strip()}") from error
        finally:
            bpy.data.scenes.remove(scene)
        mp4.finish(draft, out, count, settings.fps, sound)


def _linked_paths(files: list[Path], link: Path) -> list[Path]:
    """The files by way of a link, since Blender takes any backslash for a separator."""
    if os.name == "nt":
        return files
    link.symlink_to(files[0].parent.absolute())
    return [link / file.name for file in files]


def _check_frame(png: bytes, size: tuple[int, int]) -> None:
    """Refuse a damaged PNG, which the sequencer would silently show as a blank."""
    at, view = 8, memoryview(png)
    while at < len(png):
        end = at + 8 + int.from_bytes(png[at : at + 4])
        if zlib.crc32(view[at + 4 : end]).to_bytes(4) != png[end : end + 4]:
            break
        at = end + 4
    if at != len(png) or not png.startswith(_PNG_START) or not png.endswith(_PNG_END):
        raise FootslipError("this frame is not a whole PNG file")
    if (found := struct.unpack_from(">II", png, len(_PNG_START))) != size:
        raise FootslipError("this frame is {}x{}, not {}x{}".format(*found, *size))


def _add_strips(
    scene: Scene, columns: list[list[Path]], labels: list[str], settings: RenderSettings, count: int
) -> None:
    render, (width, height) = scene.render, settings.pixels()
    render.resolution_x, render.resolution_y = width * len(columns), height
    render.resolution_percentage = 100
    keys.set_scene_fps(scene, settings.fps)
    scene.frame_start, scene.frame_end = 1, count
    editor = scene.sequence_editor_create()
    editor.use_cache_raw = editor.use_cache_final = editor.use_prefetch = False

    for index, (files, label) in enumerate(zip(columns, labels, strict=True)):
        strip = compat.strips(scene).new_image("Frames", str(files[0].absolute()), index + 1, 1)
        for file in files[1:count]:
            strip.elements.append(file.name)
        strip.colorspace_settings.name = "sRGB"
        strip.transform.offset_x = (index - (len(columns) - 1) / 2) * width
        strip.blend_type = "ALPHA_OVER"
        if label:
            text = compat.new_text_strip(scene, len(columns) + index + 1, count)
            text.text, text.font_size = label, min(height / 20, width / 15)
            text.location = ((index + 0.5) / len(columns), 0.95)
            text.blend_type, text.use_shadow = "ALPHA_OVER", True


def _set_encoder(scene: Scene, file: Path) -> None:
    render, view, ffmpeg = scene.render, scene.view_settings, scene.render.ffmpeg
    scene.display_settings.display_device = scene.sequencer_colorspace_settings.name = "sRGB"
    view.view_transform, view.look, view.exposure, view.gamma = "Standard", "None", 0, 1
    render.filepath, render.dither_intensity = str(file), 0
    render.use_sequencer, render.use_compositing = True, False
    compat.set_file_format(scene, "FFMPEG")
    ffmpeg.format, ffmpeg.codec, ffmpeg.audio_codec = "MPEG4", "H264", "NONE"
    render.image_settings.color_mode, render.image_settings.color_depth = "RGB", "8"
    ffmpeg.use_lossless_output = ffmpeg.use_autosplit = False
    ffmpeg.constant_rate_factor = _QUALITIES[mp4.ENCODER["crf"]]
    ffmpeg.ffmpeg_preset, ffmpeg.gopsize = _PRESETS[mp4.ENCODER["preset"]], mp4.ENCODER["gop"]
    ffmpeg.use_max_b_frames, ffmpeg.max_b_frames = True, mp4.ENCODER["b_frames"]


@contextmanager
def _one_encoder_thread() -> Iterator[None]:
    """Show x264 one CPU while it starts. Its pictures depend on how many it finds.

    Blender has no setting for this, and Python can do it only on Linux.
    """
    if sys.platform != "linux":
        yield
        return
    cpus = os.sched_getaffinity(0)
    one = {min(cpus)}

    def release(*_: object) -> None:
        if os.sched_getaffinity(0) != cpus:
            # Threads that started meanwhile have inherited the limit.
            for thread in (int(task.name) for task in Path("/proc/self/task").iterdir()):
                with suppress(ProcessLookupError):
                    if os.sched_getaffinity(thread) == one:
                        os.sched_setaffinity(thread, cpus)

    bpy.app.handlers.render_pre.append(release)
    try:
        os.sched_setaffinity(0, one)
        yield
    finally:
        bpy.app.handlers.render_pre.remove(release)
        release()
