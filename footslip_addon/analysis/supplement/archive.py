"""One zip file with a study's design, clips, data, codebook and report."""

import tempfile
import zipfile
from itertools import compress
from pathlib import Path

from ...errors import FootslipError
from ...experiment.csv_export import Visit, tables_of
from ...experiment.sets import RenderedSet, open_set
from ...files import atomic, write_csv, write_json
from ...study.run.folder import MANIFEST
from ...study.spec.design import levels_by_factor
from ...study.spec.experiment import KINDS, publishable
from ...study.spec.reader import KIND
from ...study.spec.settings import Value
from ...study.spec.values import standard_spelling
from ...study.spec.writer import toml_text
from ...toml_files import read_toml
from ..report.page import page_of
from ..results import results_of
from ..sample import Sample
from ..serialize import as_json
from ..settings import Selection
from ..short_paths import without_folders
from ..sources import open_sample
from .codebook import meanings_of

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
    levels = levels_by_factor(clip["factors"] for clip in rendered.manifest["clips"])
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch)
        _write_data(sample, made)
        write_json(made / MANIFEST, without_folders(rendered.manifest, levels), indent=1)
        write_json(made / "results.json", as_json(results), indent=1)
        texts = {
            "report.html": page_of(results, sample),
            "study.toml": _study(rendered, sample, levels),
        }
        title = f"Simulated: {sample.title}" if simulated else sample.title
        texts["README.txt"] = README.format(title=title, version=results.footslip)
        with atomic(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in texts.items():
                archive.writestr(name, text)
            for file in sorted(made.iterdir()):
                archive.writestr(file.name, file.read_bytes())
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


def _study(rendered: RenderedSet, sample: Sample, levels: dict[str, list[Value]]) -> str:
    """Without its comments, which may name participants, and without the folders of its files."""
    if not rendered.is_current:
        cause = "its study file is gone or no longer gives these clips; put back the one that does"
        raise FootslipError(cause, file=str(rendered.folder.path))
    parsed = read_toml(rendered.source, KIND)[0]
    study = {key: value for key, value in parsed.items() if standard_spelling(key) not in KINDS}
    tables = publishable(rendered.tables)
    if excluded := [name for name, _ in sample.analysis.exclude]:
        tables.setdefault("analysis", {})["exclude"] = excluded
    return toml_text(without_folders(study | tables, levels))


def _write_data(sample: Sample, folder: Path) -> None:
    visits, codebook = [], []
    any_rescored = any(each.rescored for each in sample.participants)
    for each in sample.participants:
        marks = {"simulated": sample.simulated, "counted": each.name in sample.trials}
        if any_rescored:
            marks["rescored"] = each.rescored
        visits.append(Visit(each.session, each.trials, len(each.faults), marks))
    tables = tables_of(visits, sample.editions)
    for name, table in zip(("trials.csv", "participants.csv"), tables, strict=True):
        meanings = meanings_of(table, [*sample.editions.values()])
        published = [column in meanings for column in table.header]
        write_csv(folder / name, meanings, (compress(row, published) for row in table.rows))
        codebook += [(name, *each) for each in meanings.items()]
    write_csv(folder / "codebook.csv", ("file", "column", "meaning"), codebook)
