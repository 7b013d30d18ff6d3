"""A study's experiment, from a rendered set or from a plan of one."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import FootslipError, errors_in
from ..files import Json, write_json
from ..study.plan.plan import Plan
from ..study.run import manifest
from ..study.run.folder import MANIFEST, SetFolder, read_versioned
from ..study.spec.experiment import KINDS, Tables, settings_in
from ..study.spec.reader import read_header
from ..study.spec.settings import without_files
from ..study.spec.values import standard_spelling
from ..words import counted
from .protocol import make_protocol
from .schema import Protocol

RESULTS = "results"  # the folder in a set that holds all that participants gave
SAVED_TABLES, SAVED_VERSION = "tables.json", 1


@dataclass(frozen=True)
class RenderedSet:
    """A set as its manifest has it, with `[experiment]` and `[analysis]` as they are now."""

    folder: SetFolder
    manifest: Json
    source: Path  # of the tables: the study file, or a copy if that is gone
    tables: Tables
    notes: list[str]

    def protocol(self) -> Protocol:
        """Makes the protocol, after checking that every clip is there as it was rendered."""
        with errors_in(self.folder.path):
            missing = len(self.manifest["missing"])
            missing += sum(not self.folder.find(clip) for clip in self.manifest["clips"])
            if missing:
                lacks = f"the set lacks {counted(missing, 'clip')}"
                raise FootslipError(f"{lacks}; run footslip study render to finish it")
        clips: list[Any] = [
            {key: clip[key] for key in ("factors", "file", "sha256", "width", "height")}
            | {"seconds": clip["frames"] / clip["fps"], "settings": clip["settings"]}
            | {"slip": clip.get("slip_per_step_mm", {}).get("mean")}
            for clip in self.manifest["clips"]
        ]
        with errors_in(self.source):
            return make_protocol(self.manifest["title"], clips, settings_in(self.tables)[0])

    def save_tables(self) -> None:
        """Copies the tables beside the results, so that the set can move without its study file."""
        rendered = _tables_in(self.manifest)
        saved = {"version": SAVED_VERSION, "tables": self.tables, "rendered": rendered}
        if self.source.name not in (MANIFEST, SAVED_TABLES):
            with suppress(FootslipError):  # results may be read where they cannot be written
                write_json(self.folder.path / RESULTS / SAVED_TABLES, saved, indent=1)


def _tables_in(manifest: Json) -> Tables:
    return {name: manifest[name] for name in KINDS if name in manifest}


def _without_study(folder: SetFolder, found: Json, study: Path) -> RenderedSet:
    """Uses the later copy of the tables. Only that beside the results has analysis.exclude."""
    file, copy = folder.path / RESULTS / SAVED_TABLES, _tables_in(found)
    gone = f"There is no {study}, so"
    if not file.is_file():
        note = f"{gone} the manifest's copy of it is used, which has no analysis.exclude."
        return RenderedSet(folder, found, folder.path / MANIFEST, copy, [note])
    saved = read_versioned(file, SAVED_VERSION, ("tables", "rendered"), "delete it")
    if saved["rendered"] != copy:
        analysis = saved["tables"].get("analysis", {})
        named = {key: analysis[key] for key in analysis if standard_spelling(key) == "exclude"}
        saved["tables"] = copy | {"analysis": copy.get("analysis", {}) | named}
    return RenderedSet(folder, found, file, saved["tables"], [f"{gone} it is used as it last was."])


def open_set(path: Path) -> RenderedSet:
    folder, file = SetFolder(path), path / MANIFEST
    with errors_in(path):
        if not file.is_file():
            raise FootslipError("this is not a set's folder; footslip study render makes one")
    found = read_versioned(file, manifest.VERSION, ("clips", "missing"), "render the study again")
    study = folder.study()
    if not study or not study.is_file():
        return _without_study(folder, found, study or Path(found["study"]))
    header = read_header(study)
    stale = f"The clips in {study.name} were edited since they were rendered. The old are used."
    notes = [stale] if found.get("design", header.digest) != header.digest else []
    return RenderedSet(folder, found | {"title": header.title}, study, header.tables, notes)


def planned_protocol(plan: Plan) -> Protocol:
    """The protocol of a study that is not rendered yet, so no clip has a `sha256`."""
    clips: list[Any] = []
    for entry in plan.entries:
        if not entry.spec:
            raise FootslipError(entry.error)
        width, height = entry.spec.shot.render.pixels()
        settings = without_files(entry.spec.shot.values())
        clips.append(
            {"factors": entry.cell.factors, "file": SetFolder.name_of(entry.key), "sha256": None}
            | {"width": width, "height": height, "settings": settings}
            | {"seconds": entry.spec.frames / entry.spec.shot.render.fps}
        )
    with errors_in(plan.study.path):
        return make_protocol(plan.study.title, clips, settings_in(plan.study.tables)[0])


def notes_on(plan: Plan, folder: SetFolder) -> list[str]:
    """Warnings before a render. An experiment that does not fit its clips stops nothing."""
    notes = plan.notes + manifest.notes_on_changes(plan, folder)
    try:
        if "experiment" in plan.study.tables and all(entry.spec for entry in plan.entries):
            planned_protocol(plan)
    except FootslipError as error:
        notes.append(f"The clips can be rendered, but not yet shown to observers: {error.cause}.")
    return notes
