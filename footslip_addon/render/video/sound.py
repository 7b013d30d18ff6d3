"""The sound of a video or an audio file, through Blender's sequencer and FFmpeg.

It is rendered as a tiny video, since not every build has `aud`, and Blender 5 mixes down in a job.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import bpy
import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from ...scene import compat
from ..scene_setup import empty_scene
from ..settings import SIDES
from . import boxes
from .decode import linked
from .mp4 import SOUND_RATE, Sound

BITRATE = 192  # kbit/s
LOUDNESS_RATE = 10  # values a second


def encoded_sound(file: Path, seconds: float) -> Sound:
    """AAC of at least that length, which ends in silence if the file is shorter."""
    with _rendered(file, seconds, "MPEG4", "AAC") as (draft, samples):
        description = boxes.contents(draft, samples[b"stsd"])
        sizes = boxes.sample_sizes(draft, samples)
        return Sound(description, sizes, boxes.sample_data(draft, samples))


def loudness(file: Path, seconds: float) -> Array:
    """(seconds * LOUDNESS_RATE,) root mean squares, from 0 to 1. Zeros if the file has no sound."""
    with _rendered(file, seconds, "QUICKTIME", "PCM") as (draft, samples):
        waves = np.frombuffer(boxes.sample_data(draft, samples), "<i2")
    count, stereo = int(seconds * LOUDNESS_RATE), 2 * SOUND_RATE // LOUDNESS_RATE
    windows = waves[: count * stereo].reshape(count, stereo) / np.float32(1 << 15)
    return np.asarray(np.sqrt(np.mean(windows**2, axis=1)), float)


@contextmanager
def _rendered(
    file: Path, seconds: float, container: str, codec: str
) -> Iterator[tuple[BinaryIO, dict[bytes, boxes.Span]]]:
    """The video, and its table of sound samples. Only for workers, since it resets Blender."""
    scene = empty_scene()
    render, ffmpeg = scene.render, scene.render.ffmpeg
    with tempfile.TemporaryDirectory(dir=bpy.app.tempdir) as folder:
        draft = Path(folder, "draft")
        render.resolution_x = render.resolution_y = SIDES[0]
        render.fps, scene.frame_end = 1, int(seconds) + 2
        render.filepath, render.use_file_extension = str(draft), False
        compat.set_file_format(scene, "FFMPEG")
        ffmpeg.format, ffmpeg.codec, ffmpeg.audio_codec = container, "H264", codec
        ffmpeg.audio_mixrate, ffmpeg.audio_channels = SOUND_RATE, "STEREO"
        ffmpeg.audio_bitrate = BITRATE
        compat.new_text_strip(scene, 2, scene.frame_end).text = ""  # in place of a camera
        try:
            strip = compat.strips(scene).new_sound("Sound", str(linked(file, Path(folder))), 1, 1)
            # A strip ends on the nearest frame, which would cut up to half a second.
            strip.frame_final_duration = scene.frame_end
            bpy.ops.render.render(animation=True, scene=scene.name)
            with draft.open("rb") as stream:
                track = boxes.track_of(stream, b"soun")
                yield stream, boxes.children(stream, track, b"mdia", b"minf", b"stbl")
        except (RuntimeError, *boxes.DAMAGED) as error:
            raise FootslipError(f"Blender could not read its sound: {error}".strip()) from error
