"""Read a video of any format that Blender's FFmpeg knows, through the sequencer."""

import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy
from bpy.types import Scene

from ...errors import FootslipError
from ...motion.rotations import Array
from ...scene import compat, keys
from ..pictures import read_targa
from ..scene_setup import empty_scene
from .boxes import display_of

_UNREADABLE = "this is not a video that Blender can play, or it is damaged"


class Movie:
    """It stands upright, and fills the picture about its middle."""

    def __init__(self, scene: Scene, file: Path, scratch: Path) -> None:
        self._scene, self._picture = scene, scratch / "frame.tga"
        editor = self._scene.sequence_editor_create()
        editor.use_cache_raw = editor.use_cache_final = editor.use_prefetch = False
        try:
            self._strip = strip = compat.strips(self._scene).new_movie("Video", str(file), 1, 1)
        except RuntimeError as error:
            raise FootslipError(_UNREADABLE) from error
        self.width, self.height = strip.elements[0].orig_width, strip.elements[0].orig_height
        self.fps = float(strip.fps)
        if not (self.width and self.height and self.fps > 0):
            raise FootslipError(_UNREADABLE)
        self._stretch = self._straighten(*display_of(file))
        keys.set_scene_fps(self._scene, self.fps)
        self.frames: int = strip.frame_duration
        strip.colorspace_settings.name, strip.blend_type = "sRGB", "REPLACE"
        render, self._scene.view_settings.view_transform = self._scene.render, "Standard"
        render.filepath, render.dither_intensity = str(self._picture), 0
        compat.set_file_format(self._scene, "TARGA_RAW")
        render.image_settings.color_mode = "RGBA"

    def _straighten(self, turns: int, aspect: float) -> tuple[float, float]:
        """Gives it the turn and the size that a player would. Returns its stretch in x and y."""
        is_sideways = turns % 2
        if compat.TURNS_VIDEOS:
            turns, aspect = 0, 1 / aspect if aspect and is_sideways else aspect
        if is_sideways and math.isclose(aspect, self.height / self.width):
            aspect = 0.0  # the file gave its size after the turn, and its pixels are square
        wider = aspect * self.height / self.width or 1.0
        stretch = max(wider, 1.0), max(1 / wider, 1.0)
        size = round(self.width * stretch[0]), round(self.height * stretch[1])
        self.width, self.height = size[::-1] if turns % 2 else size
        self._strip.transform.rotation = -turns * math.pi / 2
        return stretch

    def picture(self, frame: int, size: tuple[int, int]) -> Array:
        """(rows from the top, columns, RGB) bytes of a frame, counted from 0."""
        render, transform = self._scene.render, self._strip.transform
        (render.resolution_x, render.resolution_y), render.resolution_percentage = size, 100
        scale = max(size[0] / self.width, size[1] / self.height)
        transform.scale_x, transform.scale_y = (scale * each for each in self._stretch)
        self._scene.frame_set(1 + frame)
        bpy.ops.render.render(write_still=True, scene=self._scene.name)
        picture = read_targa(self._picture, *size, channels=4)[::-1]
        if not picture[..., 3].any():  # the sequencer says nothing of a frame that it cannot read
            raise FootslipError(
                f"frame {frame + 1} cannot be read; the video is damaged or cut off"
            )
        return picture[..., :3]


@contextmanager
def open_movie(file: Path) -> Iterator[Movie]:
    """Only for workers, since it resets Blender. That also empties its temporary folder."""
    scene = empty_scene()
    with tempfile.TemporaryDirectory(dir=bpy.app.tempdir) as folder:
        yield Movie(scene, linked(file, Path(folder)), Path(folder))


def linked(file: Path, folder: Path) -> Path:
    """The file by way of a link in `folder`, since Blender takes any backslash for a separator."""
    if os.name == "nt":
        return file
    (link := folder / f"linked{file.suffix}").symlink_to(file.absolute())
    return link
