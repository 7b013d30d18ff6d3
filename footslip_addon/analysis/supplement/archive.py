"""One zip file with a study's design, clips, data, codebook and report."""

import csv
import tempfile
import zipfile
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from ...errors import FootslipError
from ...experiment.csv_export import participants_path, write_tables
from ...experiment.sets import RenderedSet, open_set
from ...experiment.store import database_of
from ...files import atomic, write_csv, write_json
from ...study.run.folder import MANIFEST
from ...study.spec.experiment import KINDS, publishable
from ...study.spec.reader import KIND
from ...study.spec.values import standard_spelling
from ...study.spec.writer import toml_text
from ...toml_files import read_toml
from ..report.page import page_of
from ..results import results_of
from ..sample import Sample
from ..serialize import as_json
from ..settings import Selection
from ..sources import open_sample
from .codebook import COLUMNS, study_columns

README = """{title}

report.html       The results, with a draft of the methods
results.json      The same for scripts
trials.csv        A row for each answer
participants.csv  A row for each participant
codebook.csv      What each column of those two holds
study.toml        The design, as Footslip {version} reads it
manifest.json     Each clip's settings and measurements
clips/            The stimuli

Participants have pseudonyms. Dates, browsers and typed answers are left out.
"""


def write_supplement(folder: Path, path: Path, simulated: bool) -> Sample:
    """Returns the sample that it reports."""
    sample, rendered = open_sample(folder, Selection(simulated, anonymous=True)), open_set(folder)
    clips, results = _clips(rendered, sample), results_of(sample)
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch)
        _write_data(database_of(folder, simulated), sample, made)
        write_json(made / "results.json", as_json(results), indent=1)
        texts = {"report.html": page_of(results, sample), "study.toml": _study(rendered, sample)}
        title = f"Simulated: {sample.title}" if simulated else sample.title
        texts["README.txt"] = README.format(title=title, version=results.footslip)
        files = {each.name: each for each in sorted(made.iterdir())} | {MANIFEST: folder / MANIFEST}
        with atomic(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in texts.items():
                archive.writestr(name, text)
            for name, file in files.items():
                archive.writestr(name, file.read_bytes())
            for name, file in clips.items():
                archive.writestr(name, file.read_bytes(), zipfile.ZIP_STORED)
    return sample


def _clips(rendered: RenderedSet, sample: Sample) -> dict[str, Path]:
    """Those of the manifest, and those of earlier editions."""
    shown = [] if sample.simulated else [c for p in sample.editions.values() for c in p["clips"]]
    found = {}
    for clip in (*rendered.manifest["clips"], *map(dict, shown)):
        if not (file := rendered.folder.find(clip)):
            cause = f"{clip['file']} is missing or has changed, so the archive would lack it"
            raise FootslipError(cause, file=str(rendered.folder.path))
        found[str(clip["file"])] = file
    return found


def _study(rendered: RenderedSet, sample: Sample) -> str:
    """Without its comments, which may name participants, and without the folders of its files."""
    if not rendered.is_current:
        cause = "its study file is gone or no longer gives these clips; put back the one that does"
        raise FootslipError(cause, file=str(rendered.folder.path))
    parsed = read_toml(rendered.source, KIND)[0]
    study = {key: value for key, value in parsed.items() if standard_spelling(key) not in KINDS}
    tables = publishable(rendered.tables)
    if excluded := [name for name, _ in sample.analysis.exclude]:
        tables.setdefault("analysis", {})["exclude"] = excluded
    return toml_text(_without_folders(study) | tables)


def _without_folders(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_folders(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_folders(each) for each in value]
    paths = (kind(value) for kind in (PureWindowsPath, PurePosixPath) if isinstance(value, str))
    return next((path.name for path in paths if path.is_absolute()), value)


def _write_data(database: Path, sample: Sample, folder: Path) -> None:
    trials, people = folder / "trials.csv", folder / "participants.csv"
    write_tables(database, sample.simulated, trials)
    participants_path(trials).rename(people)
    meanings = study_columns([*sample.editions.values()]) | COLUMNS
    pairs = zip(_read(people), sample.participants, strict=True)  # both are in order of arrival
    names, codebook = {row["participant"]: each.name for row, each in pairs}, []
    for table in (trials, people):
        rows = _read(table)
        for row in rows:
            row["participant"] = name = names[row["participant"]]
            row["counted"] = str(name in sample.trials)
        columns = [column for column in rows[0] if column in meanings]
        codebook += [(table.name, column, meanings[column]) for column in columns]
        # The cells were made safe for spreadsheets when they were first written.
        with table.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
    write_csv(folder / "codebook.csv", ("file", "column", "meaning"), codebook)


def _read(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
