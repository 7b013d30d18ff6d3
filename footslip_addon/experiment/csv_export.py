"""Results as two CSV files: one with a row for each answer, and one for each participant."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..files import Json, write_csv
from ..study.run.manifest import factor_columns
from .corrections import Corrections
from .pairs import METHOD, PROMPT
from .schema import Protocol, Rules, Stimulus, Trial
from .session.session import is_right, penalties
from .sets import current_experiment
from .store import SessionRecord, reading


class Visit(NamedTuple):
    session: SessionRecord
    trials: list[Trial]
    faults: int  # showings that failed
    marks: Json  # columns that follow the participant's name in both tables


class Table(NamedTuple):
    header: list[str]
    rows: Iterator[list[Any]]
    factors: dict[str, str]  # the factor that a column holds, for those that hold one


def participants_path(trials: Path) -> Path:
    return trials.with_stem(f"{trials.stem}-participants")


def write_tables(database: Path, simulated: bool, path: Path) -> tuple[int, int]:
    """Writes both files, and returns the numbers of participants and of trials."""
    with reading(database, simulated) as store:
        sessions = store.sessions()
        protocols = {name: store.protocol(name) for name in {s.edition for s in sessions}}
        read = [(s, store.trials(s), store.faults(s)) for s in sessions]
    # Simulated observers give the answer that is counted, whichever that is.
    study = None if simulated else current_experiment(database.parent.parent)
    corrections = Corrections(protocols, sessions, study)
    visits = []
    for session, stored, faults in read:
        marks = {"simulated": simulated}
        if corrections.changed:
            marks["rescored"] = session.edition in corrections.changed
        visits.append(Visit(session, corrections.trials(session, stored), len(faults), marks))
    answers, people = tables_of(visits, corrections.editions)
    write_csv(path, answers.header, answers.rows)
    write_csv(participants_path(path), people.header, people.rows)
    return len(sessions), sum(len(trials) for _, trials, _ in read)


def tables_of(visits: list[Visit], editions: dict[str, Protocol]) -> tuple[Table, Table]:
    """Of the answers, and of the participants."""
    answers: list[tuple[Json, Json]] = []
    people: list[tuple[Json, Json]] = []
    for session, trials, faults, marks in visits:
        who = {"participant": session.participant} | marks
        people.append((who | _participant(session, trials, faults), {}))
        who["edition"], protocol = session.edition, editions[session.edition]
        answers += [(who | row, own) for trial in trials for row, own in _rows(protocol, trial)]
    return _table(answers), _table(people)


def _participant(session: SessionRecord, trials: list[Trial], faults: int) -> Json:
    catches = [is_right(trial) for trial in trials if trial["kind"] == "catch"]
    row = {key: getattr(session, key) for key in ("edition", "number", "seed", "started")}
    row |= {"finished": session.finished, "trials": len(trials), "failed_showings": faults}
    row |= {"catch_trials": len(catches), "catch_right": catches.count(True)}
    replies = {f"question_{name}": reply for name, reply in (session.questionnaire or {}).items()}
    return row | {key: value for key, value in session.details.items() if key not in row} | replies


def _rows(protocol: Protocol, trial: Trial) -> Iterator[tuple[Json, Json]]:
    """A row for each pick, rating or sorted clip in a trial, with its factors."""
    rules, clips, answer = protocol["rules"], protocol["clips"], trial["answer"]
    condition = protocol["conditions"][trial["condition"]]
    row: Json = {"trial": trial["number"] + 1, "kind": trial["kind"], "time": trial["time"]}
    row |= {"block": _from_one(trial["block"]), "level": trial["level"], "unit": condition["unit"]}
    if rules["procedure"] != "constant":
        start = None if trial["rising"] is None else "below" if trial["rising"] else "above"
        row |= {"level_wanted": trial["wanted"], "track": _from_one(trial["track"]), "from": start}
    shown = [clips[clip] for clip in trial["clips"] + trial["references"]]
    rest: Json = {"correct": is_right(trial), **trial["playback"]}
    rest["errors"] = "; ".join(trial["errors"])
    rest["file"] = " ".join(clip["file"] for clip in shown)
    rest["sha256"] = " ".join(str(clip["sha256"]) for clip in shown)

    def factors(clip: int) -> Json:
        return condition["factors"] | clips[clip]["factors"]

    if rules["task"] == "paired":
        own = {key: value for key, value in row.items() if key not in ("block", "level", "unit")}
        others = {k: v for k, v in shown[0]["factors"].items() if k not in (METHOD, PROMPT)}
        yield own | _comparison(rules, trial, *shown) | rest, others
    elif rules["task"] == "sorting":
        costs = penalties(protocol, trial, answer)
        for level, cost in zip(condition["levels"], costs, strict=True):
            (clip,) = {item["clip"] for item in level["items"]} & set(trial["clips"])
            place = answer.index(trial["clips"].index(clip)) + 1
            given: Json = {"level": level["level"], "answer": place, "score": cost}
            yield row | given | rest, factors(clip)
    elif rules["task"] == "rating":
        higher = None if answer["higher"] is None else rules["scales"][answer["higher"]]
        for scale, rating in zip(rules["scales"], answer["ratings"], strict=True):
            given = {"scale": scale, "answer": rating, "higher": higher}
            yield row | given | rest, factors(trial["target"])
    else:
        given = {"answer": rules["answers"][answer], "score": trial["score"]}
        if rules["paired"]:
            given["target_shown"] = trial["clips"].index(trial["target"]) + 1
        yield row | given | rest, factors(trial["target"])


def _comparison(rules: Rules, trial: Trial, left: Stimulus, right: Stimulus) -> Json:
    """A tie has no winner, nor has a trial whose answer was dictated."""
    methods = [left["factors"][METHOD], right["factors"][METHOD]]
    is_won = not trial["told"] and trial["answer"] < len(methods)
    return {
        "prompt": left["factors"].get(PROMPT),
        "prompt_text": left["prompt_text"],
        "left": methods[0],
        "right": methods[1],
        "answer": rules["answers"][trial["answer"]],
        "winner": methods[trial["answer"]] if is_won else None,
        "loser": methods[1 - trial["answer"]] if is_won else None,
        "score": trial["score"],
    }


def _from_one(number: int | None) -> int | None:
    return None if number is None else number + 1


def _table(rows: list[tuple[Json, Json]]) -> Table:
    own = list({"participant": None} | {name: None for row, _ in rows for name in row})
    factors = list({name: None for _, levels in rows for name in levels})
    cut = own.index("level") if "level" in own else len(own)
    lines = (
        [*map(row.get, own[:cut]), *map(levels.get, factors), *map(row.get, own[cut:])]
        for row, levels in rows
    )
    columns = dict(zip(factor_columns(factors, own), factors, strict=True))
    return Table([*own[:cut], *columns, *own[cut:]], lines, columns)
