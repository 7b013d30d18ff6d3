"""A study's experiment, from a rendered set or from a plan of one."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import FootslipError, errors_in
from ..files import Json, write_json
from ..study.plan.levels import notes_on_rendered
from ..study.plan.plan import Plan
from ..study.run import manifest
from ..study.run.folder import MANIFEST, SetFolder, read_versioned
from ..study.spec.experiment import KINDS, Experiment, Tables, settings_in
from ..study.spec.reader import read_header
from ..study.spec.settings import is_path
from ..study.spec.values import standard_spelling
from ..words import counted
from .ownership import AnotherStudyError, check_owner, replaced_clips
from .protocol import asks_the_same, make_protocol
from .schema import Protocol
from .scoring import SeenError, seen_word
from .store import RESULTS, stored_editions
from .untranslated import notes_on_language

SAVED_TABLES, SAVED_VERSION = "tables.json", 1


@dataclass(frozen=True)
class RenderedSet:
    """A set as its manifest has it, with `[experiment]` and `[analysis]` as they are now."""

    folder: SetFolder
    manifest: Json
    source: Path  # of the tables: the study file, or a copy if that is gone
    tables: Tables
    notes: list[str]
    refusal: AnotherStudyError | None = None  # if the study file holds another study by now

    @property
    def is_current(self) -> bool:
        """Whether `source` is a study file, and gives the clips that were rendered."""
        if self.source.name in (MANIFEST, SAVED_TABLES):
            return False
        return read_header(self.source).digest == self.manifest.get("design")

    def notes_before_showing(self) -> list[str]:
        return self.notes + notes_on_language(settings_in(self.tables)[0])

    def protocol(self) -> Protocol:
        """Makes the protocol, after checking that every clip is there as it was rendered."""
        if self.refusal:
            raise self.refusal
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
            | {key: clip[key] for key in ("prompt_text", "metrics", "sound") if key in clip}
            for clip in self.manifest["clips"]
        ]
        title, experiment = self.manifest["title"], settings_in(self.tables)[0]
        with errors_in(self.source):
            try:
                return make_protocol(title, clips, experiment)
            except SeenError:
                if not (seen := _earlier_seen(experiment, self.folder)):
                    raise
                return make_protocol(title, clips, replace(experiment, seen=seen))

    def save_tables(self) -> None:
        """Copies the tables beside the results, so that the set can move without its study file."""
        rendered = _tables_in(self.manifest)
        saved = {"version": SAVED_VERSION, "tables": self.tables, "rendered": rendered}
        if self.source.name not in (MANIFEST, SAVED_TABLES):
            with suppress(FootslipError):  # results may be read where they cannot be written
                write_json(self.folder.path / RESULTS / SAVED_TABLES, saved, indent=1)


def _earlier_seen(experiment: Experiment, folder: SetFolder) -> str:
    """What a study that lacks `seen` has been counting, so that it can go on. Empty if new."""
    editions = [] if experiment.seen else stored_editions(folder.path)
    asked = [each["rules"] for each in editions if asks_the_same(experiment, each["rules"])]
    return seen_word(asked[-1]) if asked else ""


def _tables_in(manifest: Json) -> Tables:
    return {name: manifest[name] for name in KINDS if name in manifest}


def _without_study(folder: SetFolder, found: Json, gone: str) -> RenderedSet:
    """Uses the later copy of the tables. Only that beside the results has analysis.exclude."""
    file, copy = folder.path / RESULTS / SAVED_TABLES, _tables_in(found)
    if not file.is_file():
        note = f"{gone} the manifest's copy of it is used, which has no analysis.exclude."
        return RenderedSet(folder, found, folder.path / MANIFEST, copy, [note])
    shape = {"tables": {"*": dict}, "rendered": dict}
    saved = read_versioned(file, SAVED_VERSION, shape, "delete it")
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
    found = read_versioned(file, manifest.VERSION, manifest.SHAPE, "render the study again")
    opened = _with_study(folder, found)
    return replace(opened, notes=opened.notes + notes_on_rendered(found["clips"]))


def _with_study(folder: SetFolder, found: Json) -> RenderedSet:
    study = folder.study()
    if not study or not os.path.isfile(study):  # noqa: PTH113 - which takes any name
        return _without_study(folder, found, f"There is no {study or found['study']}, so")
    header = read_header(study)
    try:
        if header.title != found.get("title"):
            check_owner(header, folder)
    except AnotherStudyError as error:
        gone = f"{study.name} now holds another study than “{found['title']}”. That is gone, so"
        return replace(_without_study(folder, found, gone), refusal=error)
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
        values = entry.spec.shot.values().items()
        settings = {key: Path(str(x)).name if is_path(key, x) else x for key, x in values}
        clips.append(
            {"factors": entry.cell.factors, "file": SetFolder.name_of(entry.key), "sha256": None}
            | {"width": width, "height": height, "settings": settings}
            | {"seconds": entry.spec.seconds}
            | entry.facts
        )
    with errors_in(plan.study.path):
        return make_protocol(plan.study.title, clips, settings_in(plan.study.tables)[0])


def current_experiment(folder: Path) -> Experiment | None:
    """A set's `[experiment]` as it is now. None if only its results are left."""
    return settings_in(open_set(folder).tables)[0] if (folder / MANIFEST).is_file() else None


def prepare_render(plan: Plan, folder: SetFolder, force: bool, dry_run: bool = False) -> list[str]:
    """Checks that the plan may be rendered into the folder, and returns any warnings.

    A cluster's tasks are never forced, so the seen clips that `force` gives up are moved here.
    """
    folder.check(plan.versions, force)
    check_owner(plan.study, folder, plan)
    notes, replaced = _notes_on(plan, folder), replaced_clips(plan, folder, force)
    if replaced and not dry_run:
        folder.retire(replaced)
        notes.append(f"Moved {counted(len(replaced), 'clip')} that participants saw to unused/.")
    return notes


def _notes_on(plan: Plan, folder: SetFolder) -> list[str]:
    """An experiment that does not fit its clips stops nothing, unless it lacks only `seen`."""
    notes = plan.notes + manifest.notes_on_changes(plan, folder)
    notes += notes_on_language(settings_in(plan.study.tables)[0])
    try:
        if "experiment" in plan.study.tables and all(entry.spec for entry in plan.entries):
            planned_protocol(plan)
    except SeenError as error:
        if not (seen := _earlier_seen(settings_in(plan.study.tables)[0], folder)):
            raise
        notes.append(f"{error.cause}. Until then, “{seen}” is counted, as it has been.")
    except FootslipError as error:
        notes.append(f"The clips can be rendered, but not yet shown to observers: {error.cause}.")
    return notes
