"""The commented study file that `study new compare` writes."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ....errors import errors_in
from ....files import atomic
from ..writer import toml_value
from .listing import files_of
from .prompts import has_videos
from .section import COMPARE, compare_in


def write_comparison(folders: list[Path], path: Path) -> None:
    """Its folders are named from the study's own, so that they can be moved together."""
    names = [way_to(folder, path.parent) for folder in folders]
    section = compare_in({COMPARE: {"methods": list(map(str, folders))}}, Path())
    assert section
    of_videos = has_videos(section, {method.name: files_of(method) for method in section.methods})
    with errors_in(template := Path(__file__).with_suffix(".toml")):
        top, motion, videos, end = re.split(r"(?m)^# (?:IF \w+|END)\n", template.read_text("utf-8"))
    top = top.replace("METHODS", f"[{', '.join(map(toml_value, names))}]")
    with atomic(path) as draft:
        draft.write_text(top + (videos if of_videos else motion) + end, encoding="utf-8")


def way_to(path: Path, home: Path) -> str:
    """As a study in the folder `home` names it."""
    way = Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its name, which is the method's
    with suppress(ValueError):  # on another drive, it stays absolute
        near = Path(os.path.relpath(way, home))
        if (home / near).resolve() == way.resolve():
            way = near
    return way.as_posix()
