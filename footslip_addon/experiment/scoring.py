"""Which answer means that the artifact was seen, and stored answers scored by a corrected one."""

import re
from collections.abc import Sequence

from ..errors import FootslipError
from ..study.spec.experiment import Experiment
from .schema import Protocol, Rules, Trial
from .stock_wording import sentences_in, translations

PICKS = ("reference", "clip")

# Either suits a yes-no and a choice, so a study file may keep it when its task changes.
_ASKS_FOR_SLIP = ("questionYesNo", "questionChoice")


class SeenError(FootslipError):
    """`experiment.seen` is needed, or names no answer."""


def seen_index(experiment: Experiment, answers: Sequence[str], question: str, usual: int) -> int:
    """The index of the answer that counts. `question` and `usual` are the task's own.

    Yes or Different counts on whichever side it is put. What Yes or a pick of one clip means
    depends on the question, so with any but the task's own it must be given. The answers of
    the other tasks name what was seen, whatever is asked.
    """
    is_pair = experiment.task == "choice" and not experiment.sides
    options = PICKS if is_pair else answers
    folded = [answer.casefold() for answer in options]
    stock = map(_plain, translations(experiment, *_ASKS_FOR_SLIP))
    is_stock = _plain(experiment.question or question) in stock
    yes, different = (
        [
            word.casefold()
            for word in (sentences_in(experiment)[key], *translations(experiment, key))
        ]
        for key in ("yes", "different")
    )
    if experiment.seen:
        words = [experiment.seen.casefold()]
    elif experiment.task == "yes-no":
        words = yes + different if is_stock else different
    elif experiment.task == "same-different":
        words = different
    else:
        words = [folded[usual]] if is_stock or not is_pair else []
    if found := [folded.index(word) for word in words if word in folded]:
        return found[0]
    lines = " or ".join(f'"{each}"' for each in options)
    asked = f"“{experiment.question or question}”"
    who = "pick: the clip that has it, or its reference" if is_pair else "answer"
    raise SeenError(
        f"experiment.seen must name the answer that means it was seen. Asked {asked}, what would "
        f"someone who sees the artifact {who}? Under [experiment], write seen = {lines}"
    )


def seen_word(rules: Rules) -> str:
    """The counted answer, as `experiment.seen` names it."""
    assert rules["seen"] is not None
    is_pair = rules["task"] == "choice" and rules["paired"]
    return (PICKS if is_pair else rules["answers"])[rules["seen"]]


def wording_of(rules: Rules) -> tuple[object, ...]:
    """Equal for rules under which an answer means the same, wherever its button is."""
    answers = frozenset(answer.casefold() for answer in rules["answers"])
    return rules["task"], bool(rules["sides"]), _plain(rules["question"]), answers


def with_seen(protocol: Protocol, word: str) -> Protocol:
    """The protocol with another answer counted, or itself if that one is."""
    rules = protocol["rules"]
    counted = (rules | {"seen": index} for index in range(len(rules["answers"])))
    new = next(each for each in counted if seen_word(each).casefold() == word.casefold())
    return protocol if new == rules else protocol | {"rules": new}


def rescored(trial: Trial, rules: Rules) -> Trial:
    """A stored trial as `rules` score it, which count another answer than its own did.

    A match's right answer is the reference that was shown, and a told answer stays what was told.
    """
    is_match, right = rules["task"] == "match", trial["right"]
    seen = rules["seen"] if is_match else 1 - trial["seen"]
    if right is not None and not is_match and not trial["told"]:
        right = 1 - right
    return trial | {"seen": seen, "right": right, "score": int(trial["answer"] == seen)}


def _plain(question: str) -> str:
    return " ".join(re.findall(r"\w+", question.casefold())) or question.strip()
