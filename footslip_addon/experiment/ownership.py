"""A folder with results belongs to the study that got them, and keeps the clips that were seen.

A study has no identity but its file, its title and what it shows and asks. An edit leaves most of
those as they were, and another study does not.
"""

import difflib
import json
import re
from contextlib import suppress
from pathlib import Path

from ..errors import FootslipError, errors_in
from ..files import Json
from ..study.plan.plan import Plan
from ..study.run.folder import MANIFEST, SetFolder
from ..study.spec.experiment import settings_in
from ..study.spec.reader import StudyHeader, read_header
from ..words import counted
from .schema import Factors, Protocol
from .store import RESULTS, stored_editions

MOST_MISTYPED = 2  # letters in which a corrected title may differ


class AnotherStudyError(FootslipError):
    """The folder has the results of another study."""


class SeenClipsError(FootslipError):
    """A render would replace clips that participants have seen, and was not forced to."""


def is_same_title(one: str, other: str) -> bool:
    """Whether they differ by a typo at most. Study 1 is not Study 2, and Part A is not Part B."""
    words = [re.findall(r"\d+|[^\W\d_]+", title[:500].casefold()) for title in (one, other)]
    first, second = ("".join(own) for own in words)
    labels = [[w for w in own if re.fullmatch(r"\d+|[a-z]|[ivx]+", w)] for own in words]
    edits = difflib.SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    letters = sum(max(b - a, d - c) for kind, a, b, c, d in edits if kind != "equal")
    is_typo = labels[0] == labels[1] and letters <= min(MOST_MISTYPED, len(first) // 4)
    return first == second or is_typo


def reported_title(current: str, answered: list[str]) -> tuple[str, list[str]]:
    """The title for answers that were given under `answered`, oldest first, with any notes."""
    title = current if is_same_title(answered[0], current) else answered[0]
    later = [each for each in dict.fromkeys([*answered, current]) if not is_same_title(each, title)]
    return title, [
        f"The study was later titled “{each}”. The report keeps the title of its first answers."
        for each in later
    ]


def check_owner(study: StudyHeader, folder: SetFolder, plan: Plan | None = None) -> None:
    """Refuses a study that is not the one whose results the folder holds, nor an edit of it."""
    editions = stored_editions(folder.path)
    if not editions:
        return
    owner, file = _Owner(folder, editions), folder.study()
    if file and _is_same_file(file, study.path):
        is_own = owner.has_title(study) or owner.has_design(study, plan)
        way_on = "put its title back"
    elif original := owner.still_at(file):
        is_own = _content(original) == _content(study)
        way_on = f"edit {original.path} itself"
    else:
        is_alike = plan is not None and owner.has_title(study) and owner.has_cells(plan)
        is_own = is_alike or owner.has_design(study, plan)
        way_on = "render it once as it was, and then edit it"
    if not is_own:
        raise AnotherStudyError(
            f"this folder has the results of “{editions[-1]['title']}”, and {study.path.name} is "
            f"another study; give it another folder. If it is the same study, {way_on}",
            file=str(folder.path),
        )


def check_title(title: str, folder: Path) -> None:
    """Like `check_owner`, for a set whose study file is gone."""
    titles = [each["title"] for each in stored_editions(folder)]
    if titles and not any(is_same_title(each, title) for each in titles):
        cause = f"this folder has the results of another study, “{titles[-1]}”; name another folder"
        raise AnotherStudyError(cause, file=str(folder))


def replaced_clips(plan: Plan, folder: SetFolder, force: bool) -> list[str]:
    """The keys of the clips that participants were given, and that the plan drops or overwrites."""
    failed = [entry.cell.factors for entry in plan.entries if not entry.spec]
    given = [clip for each in stored_editions(folder.path) for clip in each["clips"]]
    keys = {Path(clip["file"]).stem for clip in given if clip["factors"] not in failed}
    with errors_in(folder.path):
        in_use = {key for key in keys if (folder.path / folder.name_of(key)).exists()}
        dropped = [*in_use - plan.clips.keys()]
        damaged = [key for key in keys & plan.clips.keys() if folder.is_unrecorded(key)]
    if (found := sorted(dropped + damaged)) and not force:
        edited = "An edit changed or removed them, or a new level needs another framing"
        why = edited if dropped else "They do not match their records"
        raise SeenClipsError(
            f"this would replace {counted(len(found), 'clip')} that participants have seen. {why}, "
            f"so new answers may not be pooled with those in {RESULTS}/. "
            "Use another folder, or --force to move those clips to unused/",
            file=str(folder.path),
        )
    return found


class _Owner:
    """What a folder knows of its study: the editions in its results, and its last render."""

    def __init__(self, folder: SetFolder, editions: list[Protocol]) -> None:
        self._editions, self._manifest = editions, _manifest_of(folder)

    def has_title(self, study: StudyHeader) -> bool:
        titles = [self._manifest.get("title"), *(each["title"] for each in self._editions)]
        return any(isinstance(each, str) and is_same_title(each, study.title) for each in titles)

    def has_design(self, study: StudyHeader, plan: Plan | None) -> bool:
        """Whether it asks what an edition asked, about mostly the same clips."""
        experiment = settings_in(study.tables)[0]
        files = {SetFolder.name_of(key) for key in plan.clips} if plan else set()
        unedited = study.digest == self._manifest.get("design")
        return any(
            experiment.task == each["rules"]["task"]
            and experiment.question in ("", each["rules"]["question"])
            and (unedited or _mostly([clip["file"] in files for clip in each["clips"]]))
            for each in self._editions
        )

    def has_cells(self, plan: Plan) -> bool:
        """Whether it has an edition's task and most of its cells, whatever they now look like."""
        task = settings_in(plan.study.tables)[0].task
        cells = {_cell_key(cell.factors) for cell in plan.study.cells}
        return any(
            task == each["rules"]["task"]
            and _mostly([_cell_key(clip["factors"]) in cells for clip in each["clips"]])
            for each in self._editions
        )

    def still_at(self, file: Path | None) -> StudyHeader | None:
        """The study, unless its file is gone or holds another by now."""
        with suppress(FootslipError):
            found = read_header(file) if file else None
            if found and (self.has_title(found) or self.has_design(found, None)):
                return found
        return None


def _manifest_of(folder: SetFolder) -> Json:
    with suppress(OSError, ValueError, TypeError):  # a render writes it anew
        return dict(json.loads((folder.path / MANIFEST).read_bytes()))
    return {}


def _is_same_file(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return one.samefile(other)
    return False


def _content(study: StudyHeader) -> tuple[str, str, Json | None]:
    return study.title, study.digest, study.tables.get("experiment")


def _cell_key(factors: Factors) -> frozenset[object]:
    return frozenset(factors.items())


def _mostly(found: list[bool]) -> bool:
    return 2 * sum(found) > len(found)
