"""A study file's `[experiment]` and `[analysis]`: what observers do, and what is made of it."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from ...errors import FootslipError, OptionError
from ...options import Settings, option
from ...words import nearest
from ..language.sentences import ENGLISH, check_language, shipped_sentences
from .design import level_text
from .settings import Value
from .values import as_option, is_number, standard_spelling

Names = tuple[str, ...]
Levels = tuple[tuple[str, tuple[Value, ...]], ...]  # factors, each with the levels that are meant
Texts = tuple[tuple[str, str], ...]  # sentences, each after its key

TASKS = {
    "yes-no": "One clip, and one of two answers",
    "same-different": "A clip and its reference in turn, in random order",
    "choice": "One of two clips, or of two sides of one clip",
    "match": "The looping reference that a clip is most like",
    "rating": "One clip, on one or more scales",
    "sorting": "All the levels, looping, to be put in order",
    "paired": "Two methods' clips of one prompt, side by side",
}
PROCEDURES = {
    "constant": "Every clip equally often, in random order",
    "limits": "Runs that rise and fall in turn, each until the answer changes",
    "staircase": "Interleaved staircases with separate up and down steps",
    "halving": "Interleaved staircases whose step halves at the first reversals",
}
ORDERS = {
    "latin": "A balanced Latin square, by order of arrival",
    "fixed": "The study's order",
    "random": "Shuffled for each participant",
}
CURVES = {"logistic": "Logistic", "normal": "Cumulative normal"}
MASKS = ("place.ahead", "place.left", "render.seconds")  # may differ within a pair of clips
LARGEST_NUMBER = 1e12  # that a question takes, if it has no limits of its own
_STOCK = shipped_sentences(ENGLISH)


@dataclass(frozen=True)
class Question(Settings):
    name: str = option("", "Name", "Its column in the results")
    text: str = option("", "Text", "What is asked")
    choices: Names = option((), "Choices", "The answers to pick from; without any it is typed")
    number: bool = option(False, "Number", "A typed answer must be a number")
    required: bool = option(False, "Required", "It cannot be left out")
    lowest: float = option(-LARGEST_NUMBER, "Lowest", "The least number that is taken")
    highest: float = option(LARGEST_NUMBER, "Highest", "The greatest number that is taken")

    def __post_init__(self) -> None:
        if not self.text:
            raise OptionError("text", "is needed for each question")
        for key in self.limits():
            if not self.number or self.choices:
                raise OptionError(key, "is only for a question with number = true and no choices")
        if self.lowest >= self.highest:
            raise OptionError("highest", "must be above lowest")

    def limits(self) -> dict[str, float]:
        """`lowest` and `highest`, as far as they are set."""
        return {key: value for key, value in self.changed().items() if key in ("lowest", "highest")}


@dataclass(frozen=True)
class Experiment(Settings):
    task: str = option("yes-no", "Task", "What a trial asks", choices=TASKS)
    procedure: str = option("constant", "Procedure", "How levels are chosen", choices=PROCEDURES)
    question: str = option("", "Question", "Asked on each trial")
    answers: Names = option((), "Answers", "From left to right")
    seen: str = option("", "Seen", "The answer that is counted, and grows likelier with the level")
    consent: str = option(_STOCK["consent"], "Consent", "Nothing is stored until it is agreed to")
    instructions: str = option("", "Instructions", "Shown before the practice")
    thanks: str = option(_STOCK["thanks"], "Thanks", "The last screen")
    language: str = option(ENGLISH, "Language", "Of all that the player says, as a code such as de")
    text: Texts = option((), "Text", "Sentences to say in place of the language's own, by key")

    fullscreen: bool = option(False, "Full Screen", "Ask for it before the trials")
    calibrate: bool = option(False, "Calibrate", "Measure the display's size and distance")
    degrees: float = option(
        0.0, "Degrees", "A clip's width as a visual angle; 0 keeps its pixels", limits=(0, 90)
    )

    level: Names = option((), "Level", "The factor that a threshold is found along, or none")
    pool: Names = option(
        ("seed", "motion.file", *MASKS), "Pool", "Factors that only vary the clips"
    )
    sides: str = option("", "Sides", "The factor whose two levels swap the sides of a clip")
    references: Levels = option((), "References", "The clips that the others are compared with")
    blocks: Names = option((), "Blocks", "Factors whose levels are shown one after another")
    order: str = option("latin", "Order", "Of the blocks", choices=ORDERS)
    blocks_each: int = option(0, "Blocks Each", "For one participant; 0 is all", limits=(0, 1000))
    between: Names = option((), "Between", "Factors of which a participant sees one level")

    repeats: int = option(4, "Repeats", "Of each clip, with constant stimuli", limits=(1, 1000))
    trials: int = option(
        0, "Trials", "Pairs that a participant compares; 0 is up to 60", limits=(0, 10_000)
    )
    tie: bool = option(False, "Tie", "In a paired comparison, neither clip need be picked")
    runs: int = option(8, "Runs", "In each condition, by the method of limits", limits=(1, 200))
    step: float = option(0.0, "Step", "A staircase's step up; 0 fits the levels", limits=(0, 1e6))
    down_ratio: float = option(0.0, "Down Ratio", "Of the step down to the step up", limits=(0, 10))
    reversals: int = option(20, "Reversals", "After which a staircase ends", limits=(1, 100))
    halvings: int = option(4, "Halvings", "How many reversals halve the step", limits=(0, 20))

    scales: Names = option((_STOCK["scale"],), "Scales", "What is rated")
    lowest: int = option(1, "Lowest", "The lowest rating", limits=(-100, 100))
    highest: int = option(7, "Highest", "The highest rating", limits=(-100, 100))
    ends: Names = option((), "Ends", "Words for the two ends of a scale or a sorted row")
    compare: str = option("", "Compare", "Asked before the ratings, and answered with a scale")
    truth: str = option("", "Truth", "The factor whose level has a true value for each scale")

    practice: int = option(2, "Practice", "Trials with feedback", limits=(0, 100))
    practice_level: float = option(0.0, "Practice Level", "0 is the highest", limits=(0, 1e6))
    catch: int = option(0, "Catch", "Trials in each block with a known answer", limits=(0, 100))
    break_every: int = option(60, "Break Every", "Trials; 0 for no breaks", limits=(0, 10_000))
    gap: float = option(0.5, "Gap", "Before each clip", limits=(0, 30), unit="s")
    replays: int = option(0, "Replays", "Allowed on each trial", limits=(0, 100))
    questions: tuple[Question, ...] = option((), "Questions", "Asked at the end")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_language(self.language, dict(self.text))
        if not 0 < self.highest - self.lowest <= 100:
            raise OptionError("highest", "must be from 1 to 100 above lowest")
        if len(self.ends) not in (0, 2):
            raise OptionError("ends", 'must be two words, as in ["Soft", "Stiff"]')
        names = [question.name or question.text for question in self.questions]
        lists = {"answers": self.answers, "scales": self.scales, "questions": names}
        for key, words in lists.items():
            if len(set(words)) < len(words):
                raise OptionError(key, "must all have different names")

    @property
    def calibrates(self) -> bool:
        return self.calibrate or self.degrees > 0


@dataclass(frozen=True)
class Anova(Settings):
    factors: Names = option((), "Factors", "Up to three; any others are averaged over")
    only: Levels = option((), "Only", "The levels that are analysed, if not all")

    def __post_init__(self) -> None:
        if not 1 <= len(self.factors) <= 3:
            raise OptionError("factors", "must name one, two or three")


@dataclass(frozen=True)
class Published(Settings):
    where: Levels = option((), "Where", "The conditions that the figure is for")
    value: float = option(0.0, "Value", "A threshold, a percentage of answers, or a mean rating")
    jnd: float = option(0.0, "JND", "From the 50% point to the 75% point", limits=(0, 1e6))


@dataclass(frozen=True)
class Analysis(Settings):
    curve: str = option("logistic", "Curve", "The psychometric function", choices=CURVES)
    lapse: float = option(0.02, "Lapse", "The share of answers given at random", limits=(0, 0.2))
    false_alarms: bool = option(True, "False Alarms", "Estimate their rate, and allow for it")
    guessing: bool = option(True, "Guessing", "Give no threshold where it explains the answers")
    accept: float = option(
        0.0, "Accept", "Also give the level that is unseen this often", limits=(0, 99), unit="%"
    )
    exclude: Levels = option((), "Exclude", "Participants to leave out, each with the reason")
    least_catch: float = option(
        70.0, "Least Catch", "Of catch trials to get right", limits=(0, 100), unit="%"
    )
    most_dropped: float = option(
        20.0, "Most Dropped", "Of a trial's frames", limits=(0, 100), unit="%"
    )
    size_ratio: float = option(
        1.5, "Size Ratio", "Of the largest displayed clip to the smallest", limits=(1, 1000)
    )
    anova: tuple[Anova, ...] = option((), "ANOVA", "Instead of one over all the factors")
    mixed_model: bool = option(True, "Mixed Model", "Fit one to the single trials")
    mixed_factors: Names = option((), "Mixed Factors", "Its fixed effects, instead of the first")
    paper: str = option("", "Paper", "Where the published figures are from")
    published: tuple[Published, ...] = option((), "Published", "Figures to show beside the new")
    findings: Names = option((), "Findings", "The paper's other results, as text")
    departures: Names = option((), "Departures", "How the study differs from it, as sentences")


# Reading the two tables as people type them. No list in them is a factor.
KINDS: dict[str, type[Settings]] = {"experiment": Experiment, "analysis": Analysis}
LONGEST = 20_000  # characters in one text

Tables = dict[str, dict[str, Any]]


def tables_in(parsed: dict[str, Any]) -> Tables:
    """The two tables of a study file, checked but as they were typed."""
    tables = {name: parsed[key] for key in parsed if (name := standard_spelling(key)) in KINDS}
    for name, table in tables.items():
        _settings(KINDS[name], name, table)
    return tables


def settings_in(tables: Tables) -> tuple[Experiment, Analysis]:
    experiment, analysis = (_settings(KINDS[name], name, tables.get(name, {})) for name in KINDS)
    return experiment, analysis


def publishable(tables: Tables) -> Tables:
    """The tables without `exclude`, which holds participants' names."""
    return {
        name: {key: value for key, value in table.items() if standard_spelling(key) != "exclude"}
        for name, table in tables.items()
    }


def _settings(kind: type[Settings], section: str, table: Any) -> Any:
    if not isinstance(table, dict):
        raise FootslipError(f"{section} must be a table of keys")
    fields, values = {field.name: field.type for field in dataclasses.fields(kind)}, {}
    for typed, value in table.items():
        key = f"{section}.{(name := standard_spelling(typed))}"
        if name not in fields:
            best = nearest(name, fields)
            raise FootslipError(f"unknown key {key}; the nearest is {section}.{best}")
        if name in values:
            raise FootslipError(f"{key} is set twice")
        values[name] = _value(key, value, fields[name], kind)
    try:
        return kind(**values)
    except OptionError as error:
        raise FootslipError(f"{section}.{error.option} {error.complaint}") from error


def _value(key: str, value: Any, wanted: Any, kind: type[Settings]) -> Any:
    if wanted == Names:
        return tuple(level_text(each) for each in _scalars(key, value))
    if wanted == Levels:
        return tuple(_levels(key, value, ""))
    if wanted == Texts:
        if not isinstance(value, dict) or not all(isinstance(x, str) for x in value.values()):
            raise FootslipError(
                f'{key} must give sentences by key, as in {{ agree = "I consent" }}'
            )
        return tuple(zip(value, _scalars(key, list(value.values())), strict=True))
    if inner := get_args(wanted):
        return tuple(_settings(inner[0], key, each) for each in _as_list(value))
    _scalars(key, value)
    return as_option(key, value, kind.options()[key.rpartition(".")[2]])


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _scalars(key: str, value: Any) -> tuple[Any, ...]:
    for each in _as_list(value):
        if not isinstance(each, str | bool) and not is_number(each):
            raise FootslipError(f"{key} takes text in quotes or numbers, not {str(each)[:60]}")
        if len(str(each)) > LONGEST:
            raise FootslipError(f"{key} may have at most {LONGEST:,} characters")
    return tuple(each.strip() if isinstance(each, str) else each for each in _as_list(value))


def _levels(key: str, table: Any, prefix: str) -> Iterator[tuple[str, tuple[Any, ...]]]:
    if key == "analysis.exclude" and not isinstance(table, dict):
        yield from ((level_text(name), ()) for name in _scalars(key, table))
        return
    if not isinstance(table, dict):
        raise FootslipError(f'{key} must name factors and levels, as in {{ stage = "grid" }}')
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _levels(key, value, f"{prefix}{name}.")
        else:
            yield prefix + name, _scalars(key, value)
