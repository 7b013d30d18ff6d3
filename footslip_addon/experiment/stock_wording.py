"""What a study asks and says, in its language, where its `[experiment]` has no words of its own."""

from typing import NamedTuple

from ..files import Json
from ..study.language.sentences import ENGLISH, sentences_of, shipped_for, shipped_sentences
from ..study.spec.experiment import Experiment
from .schema import Rules

# The keys of each task's question and answers, and which answer is counted.
_TASKS: dict[str, tuple[str, tuple[str, ...], int | None]] = {
    "yes-no": ("questionYesNo", ("yes", "no"), 0),
    "same-different": ("questionSameDifferent", ("same", "different"), 1),
    "choice": ("questionChoice", ("firstClip", "secondClip"), 1),
    "sides": ("questionSides", ("left", "right"), 1),
    "match": ("questionMatch", (), -1),
    "rating": ("questionRating", (), None),
    "sorting": ("questionSorting", (), None),
    "paired": ("questionPaired", ("left", "right", "tie"), None),
}


class Wording(NamedTuple):
    question: str
    answers: tuple[str, ...]
    seen: int | None


def sentences_in(experiment: Experiment) -> dict[str, str]:
    return sentences_of(experiment.language, dict(experiment.text))


def stored_sentences(rules: Rules) -> dict[str, str]:
    return sentences_of(rules.get("language", ENGLISH), rules.get("text", {}))


def stock_wording(experiment: Experiment) -> Wording:
    question, answers, seen = _TASKS["sides" if experiment.sides else experiment.task]
    said = sentences_in(experiment)
    shown = answers if experiment.tie else answers[:2]
    return Wording(said[question], tuple(said[key] for key in shown), seen)


def has_stock_question(rules: Rules) -> bool:
    key = _TASKS["sides" if rules["sides"] else rules["task"]][0]
    return rules["question"] == stored_sentences(rules)[key]


def translations(experiment: Experiment, *keys: str) -> list[str]:
    """Sentences that are known to mean what the English does.

    One that replaces a shipped language's own is not among them, since it may ask the opposite.
    """
    shipped = shipped_for(experiment.language)
    own = shipped_sentences(shipped) if shipped else dict(experiment.text)
    return [each[key] for key in keys for each in (own, shipped_sentences(ENGLISH))]


def stock_texts(experiment: Experiment) -> Json:
    """The rules whose defaults are English, as far as the study leaves them alone."""
    said = sentences_in(experiment)
    consent = [said["consent"], *([said["consentCalibration"]] if experiment.calibrates else [])]
    texts = {"consent": "\n\n".join(consent), "thanks": said["thanks"], "scales": (said["scale"],)}
    return {key: text for key, text in texts.items() if key not in experiment.changed()}
