"""What a browser sends, checked before it is stored. Anything amiss is a ValueError."""

from typing import Any

from ...files import Json
from ...study.spec.experiment import LARGEST_NUMBER
from ...study.spec.values import is_number
from ..schema import Trial

LONGEST_ID = 64
LONGEST_ANSWER = 2000
DETAILS = ("browser", "PROLIFIC_PID", "STUDY_ID", "SESSION_ID", "jatos_result")

# Times are in milliseconds and sizes in CSS pixels. Frames are summed over the trial's clips.
PLAYBACK = (
    *("response_ms", "replays", "resumed", "frames", "dropped_frames"),
    *("clip_width", "clip_height", "pixel_ratio"),
    *("window_width", "window_height", "screen_width", "screen_height"),
)


def checked_text(value: Any, longest: int) -> str:
    if not isinstance(value, str):
        raise ValueError("Some text is missing.")
    return value[:longest].encode(errors="replace").decode()


def checked_id(value: Any) -> str:
    name = " ".join(checked_text(value, 1000).split())
    if not 0 < len(name) <= LONGEST_ID or not name.isprintable():
        raise ValueError(f"An ID has from 1 to {LONGEST_ID} letters, digits or signs.")
    return name


def checked_details(given: Any) -> dict[str, str]:
    pairs = given.items() if isinstance(given, dict) else ()
    return {key: checked_text(value, 300) for key, value in pairs if key in DETAILS}


def checked_playback(given: Any, trial: Trial) -> Json:
    """`played` counts the trial's clips and references that ran from start to end."""
    shown = len(trial["clips"]) + len(trial["references"])
    if not isinstance(given, dict) or given.get("played") != shown:
        raise ValueError("The clips have not all been played.")
    if not all(is_number(given.get(key)) and 0 <= given[key] < 1e12 for key in PLAYBACK):
        raise ValueError("The record of the playback is incomplete.")
    return {key: given[key] for key in PLAYBACK}


def checked_questionnaire(given: Any, questions: list[Json]) -> Json:
    """`given` has an answer or None for each question in turn. Returns them by name."""
    if not isinstance(given, list) or len(given) != len(questions):
        raise ValueError("The answers do not match the questions.")
    return {q["name"]: _reply(q, reply) for q, reply in zip(questions, given, strict=True)}


def _reply(question: Json, given: Any) -> Any:
    if given is None and not question["required"]:
        return None
    if question["choices"]:
        fits = given in question["choices"]
    else:
        fits = is_number(given) if question["number"] else isinstance(given, str)
    if not fits:
        raise ValueError(f"This needs an answer: {question['text']}")
    if question["number"] and not question["choices"]:
        low, high = question.get("lowest", -LARGEST_NUMBER), question.get("highest", LARGEST_NUMBER)
        if not low <= given <= high:
            raise ValueError(f"This needs a number from {low:g} to {high:g}: {question['text']}")
    return checked_text(given, LONGEST_ANSWER) if isinstance(given, str) else given
