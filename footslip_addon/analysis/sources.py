"""Opening a folder's results to analyse them, and a study to simulate it."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import FootslipError, errors_in
from ..experiment.corrections import Corrections
from ..experiment.ownership import check_owner, check_title, reported_title
from ..experiment.schema import Protocol
from ..experiment.sets import open_set, planned_protocol
from ..experiment.store import database_of, reading
from ..study.plan.plan import make_plan, versions_with
from ..study.run.folder import MANIFEST, SetFolder
from ..study.spec.experiment import Analysis, settings_in
from ..study.spec.reader import read_header, read_study
from .factors import every_level
from .pseudonyms import Pseudonyms
from .sample import Participant, Sample, select_sample
from .settings import Selection
from .short_paths import without_folders


@dataclass(frozen=True)
class StudySetup:
    """A study to be simulated."""

    folder: Path
    study: str  # its file, from the folder; empty if only the manifest is left
    protocol: Protocol
    analysis: Analysis
    notes: list[str]


def open_sample(folder: Path, selection: Selection) -> Sample:
    with errors_in(folder):
        if not folder.is_dir():
            folder.stat()
            raise FootslipError("name the set's folder, not a file")
        database = database_of(folder, selection.simulated)
        if not database.exists() and database_of(folder, simulated=True).exists():
            raise FootslipError("nobody has taken part yet; for simulated results, add --simulated")
    with reading(database, selection.simulated) as store:
        sessions = store.sessions()
        read = [(each, store.trials(each), store.faults(each)) for each in sessions]
        names = dict.fromkeys(each.edition for each in sessions)
        editions = {name: store.protocol(name) for name in names}
    study, manifest = _simulated_study(folder) if selection.simulated else None, None
    if study and study.is_file():
        header = read_header(study)
        title, tables, notes = header.title, header.tables, []
    elif selection.simulated and not (folder / MANIFEST).is_file():
        cause = f"its study is no longer at {study}; simulate it again from where it is now"
        raise FootslipError(cause, file=str(folder))
    else:
        rendered = open_set(folder)
        rendered.save_tables()
        manifest, tables, notes = rendered.manifest, rendered.tables, rendered.notes
        title = manifest["title"]
    if selection.anonymous:
        hidden = Pseudonyms(sessions)
        read = [(hidden.session(s, editions[s.edition]), t, f) for s, t, f in read]
        editions = {name: hidden.protocol(each) for name, each in editions.items()}
        levels = every_level(editions.values())
        editions, tables, manifest = without_folders([editions, tables, manifest], levels)
    with errors_in(folder):
        experiment, analysis = settings_in(tables)
        # Simulated observers give the answer that is counted, whichever that is.
        corrections = Corrections(editions, sessions, None if selection.simulated else experiment)
        if selection.anonymous:
            analysis = replace(analysis, exclude=hidden.excluded(analysis))
        people = [
            Participant(s, corrections.trials(s, trials), faults, s.edition in corrections.changed)
            for s, trials, faults in read
        ]
        about = title, selection.simulated, analysis, corrections.editions
        sample = Sample(*about, people, manifest, [*notes])
        select_sample(sample, selection)
    answered = [editions[each.session.edition]["title"] for each in sample.included]
    sample.title, retitled = reported_title(title, answered)
    sample.notes += retitled + corrections.doubts(sample.edition)
    return sample


def _simulated_study(folder: Path) -> Path | None:
    if not (database := database_of(folder, simulated=True)).is_file():
        return None
    with reading(database, simulated=True) as store:
        name = next((each.details.get("study") for each in store.sessions()), None)
    return SetFolder(folder).absolute_path(name) if name else None


def open_setup(given: Path, output: Path | None) -> StudySetup:
    with errors_in(given):
        given.stat()
        if given.is_dir():
            study, folder = SetFolder(given).study() or _simulated_study(given), output or given
        else:
            study, folder = given, output or given.with_suffix("")
        if given.is_dir() and not (study and study.is_file()):
            if not (given / MANIFEST).is_file():
                raise FootslipError("this folder knows of no study; name the study file instead")
            rendered = open_set(given)
            if folder != given:
                check_title(rendered.manifest["title"], folder)
            analysis = settings_in(rendered.tables)[1]
            return StudySetup(folder, "", rendered.protocol(), analysis, rendered.notes)
    assert study
    with errors_in(folder):
        if folder.exists() and not folder.is_dir():
            raise FootslipError("the output must be a folder; name one with -o")
    plan = make_plan(read_study(study), SetFolder(folder).versions() or versions_with("unknown"))
    plan = plan.resumed(SetFolder(folder).record)
    check_owner(plan.study, SetFolder(folder), plan)
    with errors_in(study):
        protocol = planned_protocol(plan)
    analysis = settings_in(plan.study.tables)[1]
    return StudySetup(folder, SetFolder(folder).relative_path(study), protocol, analysis, [])
