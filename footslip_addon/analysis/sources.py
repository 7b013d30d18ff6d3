"""Finding a folder's results, and the study that they are or will be of."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import FootslipError, errors_in
from ..experiment.sets import open_set, planned_protocol
from ..experiment.store import database_of, reading
from ..files import Json
from ..study.plan.plan import make_plan, versions_with
from ..study.run.folder import MANIFEST, SetFolder
from ..study.spec.experiment import Analysis
from ..study.spec.reader import read_header, read_study
from ..study.spec.tables import settings_in
from .sample import Sample, Visit, select
from .settings import Selection


@dataclass(frozen=True)
class StudySetup:
    """A study to be simulated."""

    folder: Path
    study: str  # its file, from the folder; empty if only the manifest is left
    protocol: Json
    analysis: Analysis
    notes: list[str]


def open_sample(folder: Path, wish: Selection) -> Sample:
    with errors_in(folder):
        if not folder.is_dir():
            folder.stat()
            raise FootslipError("name the set's folder, not a file")
        database = database_of(folder, wish.simulated)
        if not database.exists() and database_of(folder, simulated=True).exists():
            raise FootslipError("nobody has taken part yet; for simulated results, add --simulated")
    with reading(database, wish.simulated) as store:
        visits = [Visit(each, store.trials(each), store.faults(each)) for each in store.sessions()]
        names = dict.fromkeys(visit.session.edition for visit in visits)
        editions = {name: store.protocol(name) or {} for name in names}
    study, manifest = _simulated_study(folder) if wish.simulated else None, None
    if study and study.is_file():
        front = read_header(study)
        title, tables, notes = front.title, front.tables, []
    elif wish.simulated and not (folder / MANIFEST).is_file():
        cause = f"its study is no longer at {study}; simulate it again from where it is now"
        raise FootslipError(cause, file=str(folder))
    else:
        rendered = open_set(folder)
        rendered.keep()
        manifest, tables, notes = rendered.manifest, rendered.tables, rendered.notes
        title = manifest["title"]
    with errors_in(folder):
        sample = select(title, visits, editions, settings_in(tables)[1], wish)
    sample.manifest, sample.notes = manifest, notes + sample.notes
    return sample


def _simulated_study(folder: Path) -> Path | None:
    if not (database := database_of(folder, simulated=True)).is_file():
        return None
    with reading(database, simulated=True) as store:
        name = next((each.details.get("study") for each in store.sessions()), None)
    return SetFolder(folder).along(name) if name else None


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
            analysis = settings_in(rendered.tables)[1]
            return StudySetup(folder, "", rendered.protocol(), analysis, rendered.notes)
    assert study
    with errors_in(folder):
        if folder.exists() and not folder.is_dir():
            raise FootslipError("the output must be a folder; name one with -o")
    plan = make_plan(read_study(study), SetFolder(folder).versions() or versions_with("unknown"))
    with errors_in(study):
        protocol = planned_protocol(plan)
    return StudySetup(
        folder, SetFolder(folder).way_to(study), protocol, settings_in(plan.study.tables)[1], []
    )
