"""How the study reached its participants: its language, and the size of the clips on screen."""

import statistics
from collections.abc import Iterator

from ...study.language.sentences import ENGLISH, SHIPPED, shipped_for
from ...words import counted
from ..display_sizes import width_of
from ..sample import Sample
from ..wording import amount
from .prose import quoted


def language(sample: Sample) -> Iterator[str]:
    tag, own = sample.rules.get("language", ENGLISH), sample.rules.get("text", {})
    shipped = shipped_for(tag)
    if sample.simulated or shipped == ENGLISH:
        return
    if not shipped:
        yield f"The study was presented in the language {quoted(tag)}, in the authors' own wording."
        return
    replaced = f", apart from {counted(len(own), 'sentence')} that the authors gave" if own else ""
    yield (
        f"The study was presented in {SHIPPED[shipped]}. Footslip's standard wording was "
        f"model-translated from English{replaced}."
    )


def display(sample: Sample) -> Iterator[str]:
    trials = [trial for own in sample.trials.values() for trial in own if width_of(trial)]
    if not trials:  # they are simulated
        return
    playbacks = [trial["playback"] for trial in trials]
    if sample.rules.get("fullscreen"):
        others = sum(not each.get("fullscreen") for each in playbacks)
        but = f", except for {others} of the {counted(len(trials), 'trial')} analysed"
        yield f"The study ran in full screen{but if others else ''}."
    widths = [width_of(trial) for trial in trials]
    distances = [round(each["distance_mm"] / 10) for each in playbacks if "distance_mm" in each]
    if not distances:
        clips = "every clip analysed was" if len(set(widths)) == 1 else "clips analysed were"
        yield f"On screen, {clips} {_spread(widths, 'CSS pixels wide')}."
        yield "The physical size of the display and the viewing distance were not recorded."
        return
    yield (
        "Each display was calibrated with jsPsych's virtual chinrest, by matching a bank card and "
        "locating the blind spot, and an implausible calibration was repeated. The viewing "
        f"distance was {_spread(distances, 'cm')}, and the head was not restrained."
    )
    if degrees := sample.rules.get("degrees"):
        yield f"Clips were scaled to {amount(degrees)} degrees wide, or up to 10% less to fit."
    yield f"The clips analysed were {_spread(widths, 'degrees of visual angle wide')}."


def _spread(values: list[float] | list[int], unit: str) -> str:
    least, median, most = (amount(of(values)) for of in (min, statistics.median, max))
    return f"{least} {unit}" if least == most else f"{least} to {most} {unit} (median {median})"
