"""The shapes of a protocol and of a trial, which are stored as JSON and also read in MicroPython.

A protocol is all that decides what participants are shown and asked. Results keep a copy.
"""

from typing import Any, NotRequired, TypedDict

from ..files import Json
from ..study.spec.settings import Value

Factors = dict[str, Value]


class Rules(TypedDict):
    """The `Experiment` settings with defaults filled in. Only the player reads those not listed."""

    task: str
    procedure: str
    question: str
    answers: list[str]
    seen: int | None  # an index into `answers`, or `PICKS` if two clips are chosen from; or None
    paired: bool  # a trial plays two clips in turn, which the task of that name does not
    consent: str
    sides: str
    pool: list[str]  # this and the next two have the factors' full names
    blocks: list[str]
    between: list[str]
    order: str
    blocks_each: int
    repeats: int
    trials: NotRequired[int]  # in the task paired, a participant's test trials
    tie: NotRequired[bool]  # in that task, whether there is a third answer
    runs: int
    down_ratio: float
    reversals: int
    halvings: int
    scales: list[str]
    lowest: int
    highest: int
    compare: str
    practice: int
    practice_level: float
    catch: int
    break_every: int
    gap: float
    replays: int
    questions: list[Json]  # each has the fields of a `Question`, but only limits that are set
    # Only where they are set
    language: NotRequired[str]
    text: NotRequired[dict[str, str]]
    fullscreen: NotRequired[bool]
    calibrate: NotRequired[bool]  # also if only `degrees` was given
    degrees: NotRequired[float]
    sound: NotRequired[bool]  # the clips have it


class Stimulus(TypedDict):
    """One rendered clip."""

    factors: Factors
    settings: dict[str, Value]
    file: str
    sha256: str | None  # None until it is rendered
    width: int
    height: int
    seconds: float
    slip: NotRequired[float | None]  # as measured, in mm per step
    truth: NotRequired[list[float]]  # a true value for each rating scale
    prompt_text: NotRequired[str]  # in a comparison, what is shown above it
    sound: NotRequired[str]  # the name of the file that its sound is from, if it has any
    metrics: NotRequired[dict[str, float | None]]  # of a method's motion, as in the manifest


class Item(TypedDict):
    """A clip that can be tested. Clips are indices into the protocol's."""

    clip: int
    references: list[list[int]]  # for each reference that is shown, the clips that may serve
    swapped: bool  # its left and right sides are


class Level(TypedDict):
    level: float | None  # None in a condition without levels
    items: list[Item]


class Condition(TypedDict):
    factors: Factors
    factor: str  # the one that the levels are of, or ""
    unit: str
    direction: str  # of slip, or ""
    levels: list[Level]  # from the lowest
    step: float | None  # a staircase's step up
    present: bool  # the artifact is surely there at the highest level
    absent: bool  # it is surely not there at the lowest
    # In the task paired
    methods: NotRequired[list[str]]  # in the study's order
    visits: NotRequired[list[list[list[int]]]]  # by order of arrival, each trial's left and right


class Protocol(TypedDict):
    version: int
    title: str
    rules: Rules
    clips: list[Stimulus]
    conditions: list[Condition]
    groups: list[list[list[int]]]  # for each group of participants, its blocks of conditions


class Trial(TypedDict, total=False):
    """Conditions and clips are indices into the protocol's. It gains keys in the order below."""

    # From `TrialMaker`
    kind: str  # practice, catch or test
    condition: int
    level: Any  # a float, or None if the trial has no one level
    target: Any  # the clip that is judged, or None in sorting and in the task paired
    clips: list[int]  # in the order shown, or from the left
    references: list[int]  # which loop beside them
    seen: Any  # the index of the answer that scores 1, or None if no one answer does
    right: int | None  # the answer that is known to be right
    told: bool  # the player says which that is
    # From `Schedule`. The first three are None with constant stimuli.
    wanted: float | None  # the level that a staircase asked for
    track: int | None  # the number of its run or staircase within the condition
    rising: bool | None  # that began from below
    progress: float  # from 0 to 1
    block: int | None
    before: str | None  # the screen to show first
    # From `Session.record`
    score: float
    answer: Any
    # From `Store.trials`
    number: int
    time: str
    playback: dict[str, float]
    errors: list[str]  # of playbacks that failed before it was answered


def level_values(condition: Condition) -> list[float]:
    """A condition's levels from the lowest, or nothing if it has none."""
    return [each["level"] for each in condition["levels"] if each["level"] is not None]


def items_of(protocol: Protocol) -> dict[tuple[int, int], tuple[Any, Item]]:
    """Each item with its level, by its condition and clip."""
    return {
        (index, item["clip"]): (level["level"], item)
        for index, condition in enumerate(protocol["conditions"])
        for level in condition["levels"]
        for item in level["items"]
    }
