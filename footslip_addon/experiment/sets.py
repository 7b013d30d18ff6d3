"""A study's experiment, from a rendered set or from a plan of one."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import FootslipError, errors_in
from ..files import Json, write_json
from ..study.plan.plan import Plan
from ..study.run import manifest
from ..study.run.folder import MANIFEST, SetFolder
from ..study.spec.reader import read_header
from ..study.spec.settings import is_file
from ..study.spec.tables import KINDS, Tables, settings_in
from ..study.spec.values import spelled
from ..words import counted
from .protocol import make_protocol

RESULTS = "results"  # the folder in a set that holds all that participants gave
KEPT, KEPT_VERSION = "tables.json", 1


@dataclass(frozen=True)
class RenderedSet:
    """A set as its manifest has it, with `[experiment]` and `[analysis]` as they are now."""

    folder: SetFolder
    manifest: Json
    source: Path  # of the tables: the study file, or a copy if that is gone
    tables: Tables
    notes: list[str]

    def protocol(self) -> Json:
        """Of a set that is whole, and whose files are as they were rendered."""
        with errors_in(self.folder.path):
            missing = len(self.manifest["missing"])
            missing += sum(not self.folder.find(clip) for clip in self.manifest["clips"])
            if missing:
                lacks = f"the set lacks {counted(missing, 'clip')}"
                raise FootslipError(f"{lacks}; run footslip study render to finish it")
        clips = [
            {key: clip[key] for key in ("factors", "file", "sha256", "width", "height")}
            | {"seconds": clip["frames"] / clip["fps"], "settings": clip["settings"]}
            | {"slip": clip.get("slip_per_step_mm", {}).get("mean")}
            for clip in self.manifest["clips"]
        ]
        with errors_in(self.source):
            return make_protocol(self.manifest["title"], clips, settings_in(self.tables)[0])

    def keep(self) -> None:
        """Beside the results, so that the folder can be moved away from its study file."""
        kept = {"version": KEPT_VERSION, "tables": self.tables, "rendered": _copy_in(self.manifest)}
        if self.source.name not in (MANIFEST, KEPT):
            with suppress(FootslipError):  # results may be read where they cannot be written
                write_json(self.folder.path / RESULTS / KEPT, kept, indent=1)


def _copy_in(manifest: Json) -> Tables:
    return {name: manifest[name] for name in KINDS if name in manifest}


def _without_study(folder: SetFolder, found: Json, study: Path) -> RenderedSet:
    """Whichever copy is the later. Only the one beside the results names anybody."""
    file, copy, gone = folder.path / RESULTS / KEPT, _copy_in(found), f"There is no {study}, so"
    if not file.is_file():
        note = f"{gone} the manifest's copy of it is used, which has no analysis.exclude."
        return RenderedSet(folder, found, folder.path / MANIFEST, copy, [note])
    kept = _read(file, KEPT_VERSION, ("tables", "rendered"), "delete it")
    if kept["rendered"] != copy:
        named = {
            k: v for k, v in kept["tables"].get("analysis", {}).items() if spelled(k) == "exclude"
        }
        kept["tables"] = copy | {"analysis": copy.get("analysis", {}) | named}
    return RenderedSet(folder, found, file, kept["tables"], [f"{gone} it is used as it last was."])


def _read(file: Path, version: int, keys: tuple[str, ...], remedy: str) -> Json:
    with errors_in(file):
        try:
            found = json.loads(file.read_bytes())
            own, *_ = (found[key] for key in ("version", *keys))
        except (ValueError, KeyError, TypeError) as error:
            raise FootslipError(f"this file is damaged; {remedy}") from error
        if own != version:
            raise FootslipError("this set needs a later Footslip")
        return dict(found)


def open_set(path: Path) -> RenderedSet:
    folder, file = SetFolder(path), path / MANIFEST
    with errors_in(path):
        if not file.is_file():
            raise FootslipError("this is not a set's folder; footslip study render makes one")
    found = _read(file, manifest.VERSION, ("clips", "missing"), "render the study again")
    study = folder.study()
    if not study or not study.is_file():
        return _without_study(folder, found, study or Path(found["study"]))
    front = read_header(study)
    stale = f"The clips in {study.name} were edited since they were rendered. The old are used."
    notes = [stale] * (found.get("design", front.digest) != front.digest)
    return RenderedSet(folder, found | {"title": front.title}, study, front.tables, notes)


def planned_protocol(plan: Plan) -> Json:
    """Before anything is rendered, so no clip has a `sha256`."""
    clips = []
    for entry in plan.entries:
        if not entry.order:
            raise FootslipError(entry.error)
        width, height = entry.order.shot.render.pixels()
        settings = {k: v for k, v in entry.order.shot.values().items() if not is_file(k)}
        clips.append(
            {"factors": entry.cell.factors, "file": SetFolder.name_of(entry.key), "sha256": None}
            | {"width": width, "height": height, "settings": settings}
            | {"seconds": entry.order.frames / entry.order.shot.render.fps}
        )
    with errors_in(plan.study.path):
        return make_protocol(plan.study.title, clips, settings_in(plan.study.tables)[0])


def notes_on(plan: Plan, folder: SetFolder) -> list[str]:
    """Before rendering. An experiment that does not fit its clips is told of, but stops nothing."""
    notes = plan.notes + manifest.changes(plan, folder)
    try:
        if "experiment" in plan.study.tables and all(entry.order for entry in plan.entries):
            planned_protocol(plan)
    except FootslipError as error:
        notes.append(f"The clips can be rendered, but not yet shown to observers: {error.cause}.")
    return notes
