"""What each column of the exported tables holds. A column that is not here is not published."""

from ...experiment.csv_export import Table
from ...experiment.schema import Protocol
from ..factors import every_level

_SIZE = "in CSS pixels"
COLUMNS = {
    "participant": "A pseudonym, numbered in the order of arrival",
    "simulated": "Whether the observer was simulated",
    "counted": "Whether the analysis counts the participant. The report says why not",
    "rescored": "Whether the scores follow a later correction of which answer counts",
    "edition": "The version of the study that was shown",
    "number": "The place in the counterbalancing, from 0",
    "seed": "The random seed that ordered the trials",
    "trials": "How many trials were answered",
    "failed_showings": "How many times a trial failed to play, and was shown again",
    "catch_trials": "How many catch trials were answered",
    "catch_right": "How many of those were answered rightly",
    "trial": "The trial's number, from 1",
    "kind": "test, practice or catch. Only test trials are analysed",
    "block": "The block's number, from 1",
    "level": "The level that was shown. For slip it is the size, whatever the direction",
    "unit": "The unit of the level",
    "level_wanted": "The level that a staircase asked for. The nearest was shown",
    "track": "The number of the staircase, or of the run of limits, within its condition",
    "from": "Whether that began from below or from above",
    "scale": "The scale that was rated",
    "answer": "The answer picked, the rating, or the place where a sorted clip was put",
    "higher": "The scale that was judged higher",
    "score": "1 for the answer that is counted and 0 for any other, or a sorted clip's error, "
    "or the left clip's share of the win: 1, 0, or 0.5 for a tie",
    "prompt": "The name of the prompt that both clips show",
    "prompt_text": "The text that was shown above the two clips",
    "left": "The method whose clip was on the left",
    "right": "The method whose clip was on the right",
    "winner": "The method that was picked. Empty for a tie and for a catch trial",
    "loser": "The other method, where one was picked",
    "target_shown": "Whether the clip that was judged came first or second",
    "correct": "Whether the answer was right, where that is known",
    "response_ms": "Milliseconds from the question to the answer",
    "replays": "How many times the trial was replayed",
    "resumed": "1 on the first trial after a return, which may have been seen before",
    "frames": "Video frames played, as the browser counted them",
    "dropped_frames": "Video frames dropped",
    "clip_width": f"The clip's width on the screen, {_SIZE}",
    "clip_height": f"The clip's height on the screen, {_SIZE}",
    "window_width": f"The window's width, {_SIZE}",
    "window_height": f"The window's height, {_SIZE}",
    "screen_width": f"The screen's width, {_SIZE}",
    "screen_height": f"The screen's height, {_SIZE}",
    "pixel_ratio": "The screen's pixels for each CSS pixel",
    "fullscreen": "1 if the trial was answered in full screen",
    "pixels_per_mm": "CSS pixels in a millimetre of the screen, as calibrated with a card",
    "distance_mm": "The viewing distance in millimetres, as calibrated by the blind spot",
    "clip_degrees": "The clip's width in degrees of visual angle",
    "file": "The clips in the order shown, and then any references",
    "sha256": "The SHA-256 of each of those",
}


def meanings_of(table: Table, protocols: list[Protocol]) -> dict[str, str]:
    """By column, for those that are published. A question's is, if it was always from a list."""
    levels = every_level(protocols)
    questions = [each for protocol in protocols for each in protocol["rules"]["questions"]]
    typed = {each["name"] for each in questions if not each["choices"]}
    known = dict(COLUMNS)
    for one in (question for question in questions if question["name"] not in typed):
        known[f"question_{one['name']}"] = f"{one['text']} One of: {', '.join(one['choices'])}"
    for column, name in table.factors.items():
        known[column] = f"A factor, with the levels {', '.join(map(str, levels[name]))}"
    return {column: known[column] for column in table.header if column in known}
