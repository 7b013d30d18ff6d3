"""The one way to read a motion file, and to write motion that came from none."""

from dataclasses import replace
from pathlib import Path

from ..errors import errors_in
from ..motion.clip import Clip
from .bvh.convert import NEW_SPACE, BvhWriter, empty_bvh, load_bvh, new_bvh
from .bvh.file import write_bvh
from .capture import Capture, RawMotion
from .gaps import without_gaps
from .interpret import interpret
from .settings import ImportSettings

# By suffix. Each takes a path and any frame rate to use, and returns a `RawMotion`, which has
# NaN wherever the file has no value.
READERS = {".bvh": load_bvh}
SUFFIXES = " or ".join(READERS)  # for messages


def is_motion_file(name: str | Path) -> bool:
    return str(name).lower().endswith(tuple(READERS))


def load_capture(path: Path, settings: ImportSettings, own_floor: bool = False) -> Capture:
    """A file whose suffix names no format is read as BVH. Stimuli stand on their `own_floor`."""
    with errors_in(path):
        read = READERS.get(path.suffix.lower(), load_bvh)
        raw = without_gaps(read(path, settings.source_fps), settings)
        return interpret(raw, settings, own_floor)


def generated_capture(clip: Clip, name: str) -> Capture:
    """Of a clip in metres with Z up. Its name is its digest, and it is saved as `save_clip` is."""
    raw = RawMotion(clip, name, BvhWriter(empty_bvh(clip)))
    capture = interpret(raw, ImportSettings(units="m", up="Z", first_frame=0), own_floor=True)
    return replace(capture, space=replace(NEW_SPACE, floor=capture.space.floor))


def save_clip(clip: Clip, path: Path) -> None:
    write_bvh(new_bvh(clip), path)
