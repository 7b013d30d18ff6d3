"""Result data from JATOS, replayed through the procedures and added to a set's results."""

import json
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from ...errors import FootslipError, errors_in
from ...files import Json
from ..schema import Protocol
from ..server.api import store_answer
from ..server.validation import checked_details, checked_id, checked_questionnaire, checked_text
from ..session.session import Session
from ..sets import open_set
from ..store import SessionRecord, Store, database_of, writing
from .archive import VERSION

KINDS = ("begin", "answer", "fault", "questionnaire")  # of line
MOST_BYTES = 500_000_000  # bytes of result data in one file


@dataclass
class Imported:
    participants: int = 0  # who are new, or have answered more
    trials: int = 0
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # about answers that could not be added


def import_results(folder: Path, files: list[Path]) -> Imported:
    """Adds only what is new, so a growing export can be read again and again."""
    rendered, done = open_set(folder), Imported()
    visits: dict[str, list[Json]] = defaultdict(list)
    for file in files:
        with errors_in(file):
            for line in _lines(file, done.notes):
                visits[str(line.get("visit"))].append(line)
    with writing(database_of(folder)) as store:
        with suppress(FootslipError):  # in case it was exported from a copy of this folder
            store.add_protocol(rendered.protocol())
        known = {session.details.get("jatos_visit"): session for session in store.sessions()}
        for name in sorted(visits, key=lambda name: min(str(x.get("time")) for x in visits[name])):
            _add_visit(store, name, visits[name], known.get(name), done)
    return done


def _lines(file: Path, notes: list[str]) -> list[Json]:
    lines, damaged = [], 0
    for content in _contents(file):
        for row in filter(str.strip, re.split("[\r\n]", content.decode("utf-8-sig", "replace"))):
            try:
                line = json.loads(row)
                version = line["footslip"]
            except (ValueError, KeyError, TypeError, RecursionError):
                damaged += 1
                continue
            if type(version) is int and version > VERSION:
                raise FootslipError("these results need a later Footslip")
            if version == VERSION and line.get("kind") in KINDS:
                lines.append(line)
            else:
                damaged += 1
    if not lines:
        raise FootslipError("this has no result data of a Footslip study; export that from JATOS")
    if damaged:
        notes.append(f"{file}: lines that are damaged or not Footslip's: {damaged:,}.")
    return lines


def _contents(file: Path) -> Iterator[bytes]:
    """A plain text export, or each component result's data.txt in an archive."""
    too_large = FootslipError(f"a file may have at most {MOST_BYTES:,} bytes of result data")
    if not zipfile.is_zipfile(file):
        if file.stat().st_size > MOST_BYTES:
            raise too_large
        yield file.read_bytes()
        return
    try:
        with zipfile.ZipFile(file) as archive:
            data = [e for e in archive.infolist() if e.filename.rpartition("/")[2] == "data.txt"]
            if sum(entry.file_size for entry in data) > MOST_BYTES:
                raise too_large
            yield from map(archive.read, data)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise FootslipError(f"this archive cannot be read ({error})") from error


def _add_visit(
    store: Store, name: str, lines: list[Json], record: SessionRecord | None, done: Imported
) -> None:
    """Stores the lines of one visit to the study's page, up to the first that is damaged."""
    kinds: dict[str, list[Json]] = defaultdict(list)
    for line in lines:
        kinds[str(line.get("kind"))].append(line)
    before, is_new = done.trials, not record
    try:
        record = record or _add_session(store, name, kinds["begin"])
        protocol = store.protocol(record.edition)
        for line in kinds["fault"]:
            fault, cause = checked_text(line["name"], 64), checked_text(line["error"], 300)
            store.add_fault(record, fault, _whole(line["number"]), cause, _time(line))
        _add_trials(store, record, protocol, kinds["answer"], done)
        for line in kinds["questionnaire"][:1]:
            answers = checked_questionnaire(line["answers"], protocol["rules"]["questions"])
            store.add_questionnaire(record, answers)
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        cause = str(error) if isinstance(error, ValueError) else "A line is damaged."
        who = record.participant if record else next(iter(kinds["begin"]), {}).get("participant")
        left = "is read only in part" if record else "is left out"
        done.faults.append(f"the session of {who or 'someone'} {left}. {cause}")
    if record and (is_new or done.trials > before):
        done.participants += 1


def _add_session(store: Store, visit: str, beginnings: list[Json]) -> SessionRecord:
    """Someone who starts again gets a number after their ID, unless they had finished."""
    if not beginnings:
        raise ValueError("Its first line is not in the export.")
    line = beginnings[0]
    given, edition = checked_id(line["participant"]), checked_text(line["edition"], 64)
    if not store.has_protocol(edition):
        raise ValueError("It is of another study, or was exported from another folder.")
    details = checked_details(line["details"]) | {"jatos_visit": visit}
    for name in (f"{given} ({k})" if k > 1 else given for k in count(1)):
        if not (earlier := store.session_of(name)):
            break
        if "jatos_visit" in earlier.details:  # or else it is someone in the lab, with the same ID
            details.setdefault("first_visit", earlier.participant)
            if earlier.finished:
                raise ValueError("They had finished the study before.")
    seed, number = _whole(line["seed"]), _whole(line["number"])
    return store.add_session(SessionRecord(name, edition, seed, number, _time(line), details))


def _add_trials(
    store: Store, record: SessionRecord, protocol: Protocol, lines: list[Json], done: Imported
) -> None:
    session = Session(protocol, record.seed, record.number, store.answers(record))
    first = {_whole(line["number"]): line for line in reversed(lines)}
    while session.trial and (line := first.get(number := len(session.answered))):
        if line["clips"] != session.trial["clips"]:
            raise ValueError(f"Trial {number + 1} does not have the clips that it should.")
        store_answer(store, record, protocol["rules"], session, line, _time(line))
        done.trials += 1
    if max(first, default=0) > len(session.answered):
        raise ValueError(f"Trial {len(session.answered) + 1} is not in the export.")


def _whole(value: object) -> int:
    if type(value) is not int or not 0 <= value < 2**53:
        raise TypeError
    return value


def _time(line: Json) -> str:
    """A line's time in UTC, by the participant's own clock."""
    return datetime.fromisoformat(line["time"]).astimezone(UTC).isoformat(timespec="milliseconds")
