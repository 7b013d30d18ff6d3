"""What a set holds, as JSON, as a table and as a gallery."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...files import Json, write_csv, write_json
from ...json_shapes import Shape, is_positive
from ...render.video.mp4 import ENCODER
from ...words import counted
from ..plan.plan import Entry, Plan
from ..spec.design import levels_by_factor
from ..spec.experiment import publishable
from ..spec.settings import Value, is_path
from .folder import GALLERY, MANIFEST, TABLE, SetFolder
from .gallery import write_gallery

VERSION = 1
_FIGURE = int | float | None
_CLIP_SHAPE: Shape = {"file": str, "sha256": str, "factors": {"*": Value}, "settings": {"*": Value}}
_CLIP_SHAPE |= dict.fromkeys(("frames", "fps", "width", "height"), is_positive)
_CLIP_SHAPE |= {"front_mm?": _FIGURE, "side_mm?": _FIGURE, "slip_per_step_mm?": {"mean?": _FIGURE}}
_CLIP_SHAPE |= {"prompt_text?": str, "metrics?": {"*": _FIGURE}}
# What experiments and analyses read of it.
SHAPE: Shape = {"title": str, "study": str, "versions": {"blender": str, "footslip": str}}
SHAPE |= {"clips": [_CLIP_SHAPE], "missing": list, "experiment?": dict, "analysis?": dict}


def write_manifest(plan: Plan, folder: SetFolder) -> dict[str, Json]:
    """Write the manifest, table and gallery, and return the records of the clips that are done.

    Another shard may finish and write while this does. Whichever writes last looks again
    afterwards, so the files end up listing every clip.
    """
    records: dict[str, Json] = {}
    written = None
    while True:
        records |= {k: r for k in plan.clips if k not in records and (r := folder.record(k))}
        if written == len(records):
            return records
        written, manifest = len(records), _manifest(plan, records, folder)
        write_json(folder.path / MANIFEST, manifest, indent=1)
        write_gallery(manifest, [cell.factors for cell in plan.study.cells], folder.path / GALLERY)
        _write_table(manifest, folder.path / TABLE)  # last, since a spreadsheet may have locked it


def notes_on_changes(plan: Plan, folder: SetFolder) -> list[str]:
    """Notes on why clips that were finished will be set aside, where the study does not show it."""
    try:
        earlier = json.loads((folder.path / MANIFEST).read_bytes())
        name, layouts = earlier["study"], {str(c["factors"]): c["layout"] for c in earlier["clips"]}
    except (OSError, ValueError, KeyError, TypeError):
        return []
    if name != plan.study.path.name and earlier.get("design") != plan.study.digest:
        return [f"The folder holds the set of {name}, which this replaces."] if layouts else []
    solved = {str(e.cell.factors): e.spec.layout.as_json() for e in plan.entries if e.spec}
    moved = sum(solved.get(cell, layout) != layout for cell, layout in layouts.items())
    note = f"The framing or the stage's size is new for {counted(moved, 'finished clip')}."
    return [note] if moved else []


def _manifest(plan: Plan, records: dict[str, Json], folder: SetFolder) -> Json:
    home = Path(os.path.abspath(plan.study.path.parent))  # noqa: PTH100 - as the motions' paths are
    clips = [_clip(e, records[e.key], home) for e in plan.entries if e.key in records]
    missing = [
        {"factors": e.cell.factors, "error": _error(e, folder, home)}
        for e in plan.entries
        if e.key not in records
    ]
    shots = [entry.spec.shot for entry in plan.clips.values() if entry.spec]
    return {
        "version": VERSION,
        "title": plan.study.title,
        "study": plan.study.path.name,
        "design": plan.study.digest,
        **publishable(plan.study.tables),
        "complete": not missing,
        "versions": plan.versions,
        "engine": ", ".join(sorted({shot.engine for shot in shots})),
        "device": ", ".join(sorted({clip["device"] for clip in clips})),
        "seeds": sorted({shot.seed for shot in shots}),
        "encoder": ENCODER,
        "factors": levels_by_factor(cell.factors for cell in plan.study.cells),
        "notes": plan.notes,
        "clips": clips,
        "missing": missing,
    }


def _clip(entry: Entry, record: Json, home: Path) -> Json:
    spec = entry.spec
    assert spec
    render, names = spec.shot.render, _short_names(entry, home)
    width, height = render.pixels()
    return {
        "file": SetFolder.name_of(entry.key),
        "factors": entry.cell.factors,
        "frames": spec.frames,
        "fps": render.fps,
        "width": width,
        "height": height,
        "sha256": record["sha256"],
        "bytes": record["bytes"],
        "seed": spec.shot.seed,
        "engine": spec.shot.engine,
        "samples": render.sample_count() if spec.shot.engine else 0,
        **entry.facts,
        **record["result"],
        "motions": list(spec.digests),
        "layout": spec.layout.as_json(),
        "settings": {key: names.get(value, value) for key, value in spec.shot.values().items()},
    }


def _short_names(entry: Entry, home: Path) -> dict[Value, str]:
    """A manifest gets published, so it names no folder outside the study's."""
    files = (value for key, value in entry.cell.values.items() if is_path(key, value))
    paths = {file: Path(str(file)) for file in files}
    return {
        file: path.relative_to(home).as_posix() if path.is_relative_to(home) else path.name
        for file, path in paths.items()
    }


def _error(entry: Entry, folder: SetFolder, home: Path) -> str | None:
    """Why a clip is missing. A record keeps that only as text, so paths are shortened in it."""
    error = entry.error or folder.failure(entry.key)
    for file, name in _short_names(entry, home).items():
        error = error and error.replace(str(file), name)
    return error


def factor_columns(factors: Iterable[str], others: list[str]) -> list[str]:
    """A factor's column has its name, unless that is another column's."""
    return [f"factor_{name}" if name in others else name for name in factors]


def _write_table(manifest: Json, path: Path) -> None:
    rows = [
        dict(_flat({k: v for k, v in clip.items() if k not in ("factors", "settings", "layout")}))
        | {"camera_distance": clip["layout"]["distance"]}
        | {f"{name}_version": version for name, version in manifest["versions"].items()}
        for clip in manifest["clips"]
    ]
    own = list({name: None for row in [{"file": ""}, *rows] for name in row})
    factors = manifest["factors"]
    lines = (
        [row["file"], *map(clip["factors"].get, factors), *map(row.get, own[1:])]
        for clip, row in zip(manifest["clips"], rows, strict=True)
    )
    write_csv(path, [own[0], *factor_columns(factors, own), *own[1:]], lines, keep=False)


def _flat(values: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}_")
        else:
            yield prefix + name, " ".join(value) if isinstance(value, list) else value
