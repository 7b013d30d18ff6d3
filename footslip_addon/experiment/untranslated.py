"""The words that a study in another language has kept from an English preset."""

from ..study.language.sentences import ENGLISH, shipped_for
from ..study.spec.experiment import Experiment, settings_in
from ..study.spec.reader import read_header
from ..study.spec.writer import presets
from ..words import short_list

_TEXT_KEYS = ("instructions", "question", "answers", "scales", "ends", "compare")


def notes_on_language(experiment: Experiment) -> list[str]:
    if shipped_for(experiment.language) == ENGLISH:
        return []
    theirs = (settings_in(read_header(file).tables)[0] for file in presets().values())
    english = {words for each in theirs for _, words in _shown(each)}
    keys = dict.fromkeys(key for key, words in _shown(experiment) if words in english)
    note = (
        f"The study's language is {experiment.language}, but participants would read a preset's "
        f"English in {short_list([f'experiment.{key}' for key in keys], len(keys))}. "
        "Translate that in the study file."
    )
    return [note] if keys else []


def _shown(experiment: Experiment) -> list[tuple[str, tuple[str, ...]]]:
    """Its own texts by key. A list counts as one, since a single word may be in both languages."""
    texts = {key: x for key, x in experiment.changed().items() if key in _TEXT_KEYS}
    shown = [(key, x if isinstance(x, tuple) else (x,)) for key, x in texts.items()]
    for question in experiment.questions:
        shown += [("questions", words) for words in ((question.text,), question.choices) if words]
    return shown
