"""A study's experiment, from a rendered set or from a plan of one."""

import json
from dataclasses import dataclass
from pathlib import Path

from ..errors import FootslipError, about
from ..study import manifest
from ..study.folder import MANIFEST, SetFolder
from ..study.plan import Plan
from ..study.reader import read_front
from ..study.settings import is_file
from ..study.tables import KINDS, Tables, settings_in
from ..words import counted
from .protocol import Json, make_protocol

RESULTS = "results"  # the folder in a set that holds all that participants gave


@dataclass(frozen=True)
class Rendered:
    """A set as its manifest has it, with `[experiment]` and `[analysis]` as they are now."""

    folder: SetFolder
    manifest: Json
    source: Path  # of the tables: the study file, or the manifest's copy if that is gone
    tables: Tables
    notes: list[str]

    def protocol(self) -> Json:
        """Of a set that is whole, and whose files are as they were rendered."""
        with about(self.folder.path):
            missing = len(self.manifest["missing"])
            missing += sum(not self.folder.find(clip) for clip in self.manifest["clips"])
            if missing:
                lacks = f"the set lacks {counted(missing, 'clip')}"
                raise FootslipError(f"{lacks}; run footslip study render to finish it")
        clips = [
            {key: clip[key] for key in ("factors", "file", "sha256", "width", "height")}
            | {"seconds": clip["frames"] / clip["fps"], "settings": clip["settings"]}
            for clip in self.manifest["clips"]
        ]
        with about(self.source):
            return make_protocol(self.manifest["title"], clips, settings_in(self.tables)[0])


def open_set(path: Path) -> Rendered:
    folder, file = SetFolder(path), path / MANIFEST
    with about(path):
        if not file.is_file():
            raise FootslipError("this is not a set's folder; footslip study render makes one")
    with about(file):
        try:
            found = json.loads(file.read_bytes())
            version, _, _ = found["version"], found["clips"], found["missing"]
        except (ValueError, KeyError, TypeError) as error:
            raise FootslipError("this file is damaged; render the study again") from error
        if version != manifest.VERSION:
            raise FootslipError("this set needs a later Footslip")
    study = folder.study()
    if not study or not study.is_file():
        note = f"{found['study']} is not where it was, so the manifest's copy of it is used."
        return Rendered(folder, found, file, {n: found[n] for n in KINDS if n in found}, [note])
    front = read_front(study)
    stale = f"The clips in {study.name} were edited since they were rendered. The old are used."
    notes = [stale] * (found.get("design", front.digest) != front.digest)
    return Rendered(folder, found | {"title": front.title}, study, front.tables, notes)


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
    with about(plan.study.path):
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
