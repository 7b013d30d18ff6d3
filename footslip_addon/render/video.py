"""Frames to H.264, through Blender's own sequencer and FFmpeg."""

import shutil
from pathlib import Path

import bpy

from ..scene import compat, keys
from .settings import RenderSettings


def encode(
    columns: list[list[Path]], labels: list[str], settings: RenderSettings, out: Path
) -> None:
    """One video of frame sequences side by side, each under its label."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene, (width, height) = bpy.context.scene, settings.pixels()
    render, count = scene.render, min(map(len, columns))
    render.resolution_x, render.resolution_y = width * len(columns), height
    keys.set_scene_fps(scene, settings.fps)
    scene.frame_start, scene.frame_end = 1, count
    scene.view_settings.view_transform, render.dither_intensity = "Standard", 0

    for index, (files, label) in enumerate(zip(columns, labels, strict=True)):
        strip = compat.strips(scene).new_image("Frames", str(files[0]), index + 1, 1)
        for file in files[1:count]:
            strip.elements.append(file.name)
        strip.transform.offset_x = (index - (len(columns) - 1) / 2) * width
        strip.blend_type = "ALPHA_OVER"
        if label:
            text = compat.new_text_strip(scene, len(columns) + index + 1, count)
            text.text, text.font_size = label, min(height / 20, width / 15)
            text.location = ((index + 0.5) / len(columns), 0.95)
            text.blend_type, text.use_shadow = "ALPHA_OVER", True

    compat.set_file_format(scene, "FFMPEG")
    render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"
    render.ffmpeg.constant_rate_factor = "PERC_LOSSLESS"
    # Blender reads '#' and braces in an output path as patterns, so it is given a plain one.
    render.filepath = str(Path(bpy.app.tempdir) / out.name)
    bpy.ops.render.render(animation=True)
    shutil.move(render.filepath, out)
