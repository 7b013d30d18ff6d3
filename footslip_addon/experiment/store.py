"""What participants answered, in SQLite. A change is on the disk when its `with` block ends."""

import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from json import dumps, loads
from pathlib import Path

from ..errors import FootslipError, errors_in
from ..files import Json
from . import protocol as protocols
from .schema import Protocol, Trial

VERSION = 1
RESULTS = "results"  # the folder in a set that holds all that participants gave
LOCK_TIMEOUT = 60  # seconds to wait for another writer

_LATER = "these results need a later Footslip"
_SCHEMA = """
CREATE TABLE about (simulated INTEGER NOT NULL);
CREATE TABLE editions (name TEXT PRIMARY KEY, protocol TEXT NOT NULL);
CREATE TABLE sessions (
    id INTEGER PRIMARY KEY, folded TEXT UNIQUE NOT NULL, participant TEXT NOT NULL,
    edition TEXT NOT NULL REFERENCES editions, seed INTEGER NOT NULL, number INTEGER NOT NULL,
    started TEXT NOT NULL, details TEXT NOT NULL, finished TEXT, questionnaire TEXT, token TEXT);
CREATE TABLE trials (
    session INTEGER NOT NULL REFERENCES sessions, number INTEGER NOT NULL, time TEXT NOT NULL,
    answer TEXT NOT NULL, trial TEXT NOT NULL, playback TEXT NOT NULL,
    PRIMARY KEY (session, number));
CREATE TABLE faults (
    session INTEGER NOT NULL REFERENCES sessions, name TEXT NOT NULL, number INTEGER NOT NULL,
    time TEXT NOT NULL, error TEXT NOT NULL, PRIMARY KEY (session, name))
"""


@dataclass(frozen=True)
class SessionRecord:
    """One participant's stored session. Times are ISO 8601, in UTC."""

    participant: str
    edition: str  # of the protocol
    seed: int
    number: int  # by which they were counterbalanced
    started: str  # which is when they consented
    details: Json = field(default_factory=dict)  # such as the browser, and Prolific's parameters
    finished: str | None = None  # when the last trial was answered
    questionnaire: Json | None = None
    id: int = 0


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def normalized_id(participant: str) -> str:
    """IDs that differ only in case or spacing are one person's."""
    return " ".join(unicodedata.normalize("NFKC", participant).casefold().split())


def database_of(folder: Path, simulated: bool = False) -> Path:
    return folder / RESULTS / ("simulated.sqlite" if simulated else "results.sqlite")


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def add_protocol(self, protocol: Protocol) -> str:
        name = protocols.edition_of(protocol)
        self._run("INSERT OR IGNORE INTO editions VALUES (?, ?)", (name, dumps(protocol)))
        return name

    def has_protocol(self, edition: str) -> bool:
        return bool(self._run("SELECT 1 FROM editions WHERE name = ?", (edition,)).fetchone())

    def editions(self) -> list[Protocol]:
        """Each that someone began or that was exported to JATOS, oldest first."""
        names = self._run("SELECT name FROM editions ORDER BY rowid").fetchall()
        return [self.protocol(name) for (name,) in names]

    def protocol(self, edition: str) -> Protocol:
        row = self._run("SELECT protocol FROM editions WHERE name = ?", (edition,)).fetchone()
        if not row:
            raise sqlite3.DataError(f"these results are damaged: they lack the edition {edition}")
        found: Protocol = loads(row[0])
        if found["version"] != protocols.VERSION:
            raise sqlite3.DataError(_LATER)
        return found

    def sessions(self) -> list[SessionRecord]:
        """Every session, in order of arrival."""
        return self._sessions("1")

    def count(self) -> int:
        return int(self._run("SELECT count(*) FROM sessions").fetchone()[0])

    def session_of(self, participant: str) -> SessionRecord | None:
        return next(iter(self._sessions("folded = ?", normalized_id(participant))), None)

    def session_with_token(self, token: str) -> SessionRecord | None:
        return next(iter(self._sessions("token = ?", token)), None)

    def _sessions(self, where: str, *values: str) -> list[SessionRecord]:
        names = "participant, edition, seed, number, started, details, finished, questionnaire, id"
        rows = self._run(f"SELECT {names} FROM sessions WHERE {where} ORDER BY id", values)
        return [
            SessionRecord(who, edition, seed, number, start, loads(details), end, loads(asked), id)
            for who, edition, seed, number, start, details, end, asked, id in rows
        ]

    def add_session(self, new: SessionRecord) -> SessionRecord:
        fixed = normalized_id(new.participant), new.participant, new.edition, new.seed, new.number
        rest = new.started, dumps(new.details), new.finished, dumps(new.questionnaire)
        marks = ", ".join("?" * 9)
        added = self._run(f"INSERT INTO sessions VALUES (NULL, {marks}, NULL)", fixed + rest)
        return replace(new, id=added.lastrowid or 0)

    def check_writable(self) -> None:
        """Writes without changing anything. Merely opening a file that is read-only succeeds."""
        self._run(f"PRAGMA user_version = {VERSION}")

    def token(self, session: SessionRecord) -> str:
        query = "SELECT token FROM sessions WHERE id = ?"
        return self._run(query, (session.id,)).fetchone()[0] or ""

    def set_token(self, session: SessionRecord, token: str) -> None:
        self._run("UPDATE sessions SET token = ? WHERE id = ?", (token, session.id))

    def finish(self, session: SessionRecord, time: str) -> None:
        self._run("UPDATE sessions SET finished = ? WHERE id = ?", (time, session.id))

    def add_questionnaire(self, session: SessionRecord, answers: Json) -> None:
        """Does nothing if the session has one already."""
        update = "UPDATE sessions SET questionnaire = ? WHERE id = ? AND questionnaire = 'null'"
        self._run(update, (dumps(answers), session.id))

    def add_trial(
        self, session: SessionRecord, number: int, trial: Trial, playback: Json, time: str
    ) -> None:
        """`trial` is as `Session.record` returns it."""
        texts = map(dumps, (trial["answer"], trial, playback))
        self._run(
            "INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?)", (session.id, number, time, *texts)
        )

    def add_fault(
        self, session: SessionRecord, name: str, number: int, error: str, time: str
    ) -> None:
        """Stores a failed playback. The player gives each a `name`, so that it is stored once."""
        values = session.id, name, number, time, error
        self._run("INSERT OR IGNORE INTO faults VALUES (?, ?, ?, ?, ?)", values)

    def answers(self, session: SessionRecord) -> list[object]:
        query = "SELECT answer FROM trials WHERE session = ? ORDER BY number"
        return [loads(answer) for (answer,) in self._run(query, (session.id,))]

    def answer_count(self, session: SessionRecord) -> int:
        query = "SELECT max(number) FROM trials WHERE session = ?"  # one look into the index
        (last,) = self._run(query, (session.id,)).fetchone()
        return 0 if last is None else int(last) + 1

    def faults(self, session: SessionRecord) -> list[tuple[int, str]]:
        """The trial number and the error of each playback that failed."""
        query = "SELECT number, error FROM faults WHERE session = ? ORDER BY time"
        return list(self._run(query, (session.id,)))

    def trials(self, session: SessionRecord) -> list[Trial]:
        """The answered trials, each with its `number`, `time`, `playback` and `errors`."""
        errors: dict[int, list[str]] = {}
        for number, error in self.faults(session):
            errors.setdefault(number, []).append(error)
        query = "SELECT number, time, trial, playback FROM trials WHERE session = ? ORDER BY number"
        rows = self._run(query, (session.id,)).fetchall()
        # As one document they are read twice as fast, and share the strings of their keys.
        read = loads(f"[{','.join(f'[{trial},{playback}]' for _, _, trial, playback in rows)}]")
        for (number, time, *_), (trial, playback) in zip(rows, read, strict=True):
            trial.update(number=number, time=time, playback=playback, errors=errors.get(number, []))
        return [trial for trial, _ in read]


@contextmanager
def writing(path: Path, simulated: bool = False) -> Iterator[Store]:
    """One transaction, alone among writers. The file is made if need be."""
    with errors_in(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    with _transaction(path, "BEGIN IMMEDIATE") as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in _SCHEMA.split(";"):
                connection.execute(statement)
            connection.execute("INSERT INTO about VALUES (?)", (simulated,))
            connection.execute(f"PRAGMA user_version = {VERSION}")
        yield _checked(connection, simulated)


@contextmanager
def reading(path: Path, simulated: bool = False) -> Iterator[Store]:
    """One transaction that only reads. Keep it short, since a server must wait to write."""
    if not path.is_file():
        cause = "footslip study simulate makes some" if simulated else "nobody has taken part yet"
        raise FootslipError(f"there are no results; {cause}", file=str(path.parent.parent))
    with _transaction(path, "BEGIN") as connection:
        yield _checked(connection, simulated)


def stored_editions(folder: Path) -> list[Protocol]:
    """The editions in a set's real results, of which there may be none."""
    with errors_in(database := database_of(folder)):
        if not database.is_file() or not database.stat().st_size:
            return []
    with reading(database) as store:
        return store.editions()


@contextmanager
def _transaction(path: Path, begin: str) -> Iterator[sqlite3.Connection]:
    try:
        opened = sqlite3.connect(path, timeout=LOCK_TIMEOUT, isolation_level=None)
        with closing(opened) as connection, connection:
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute(begin)
            yield connection
    except sqlite3.Error as error:
        raise FootslipError(str(error), file=str(path)) from error


def _checked(connection: sqlite3.Connection, simulated: bool) -> Store:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version != VERSION:
        later = version > VERSION
        raise sqlite3.DataError(_LATER if later else "these are not Footslip's results")
    if connection.execute("SELECT simulated FROM about").fetchone() != (simulated,):
        kinds = "real, not simulated" if simulated else "simulated, not real"
        raise sqlite3.DataError(f"these results are {kinds}")
    return Store(connection)
