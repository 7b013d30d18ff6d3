"""The paragraphs, put together."""

from ..sample import Sample
from .analysis import analysis
from .findings import Findings
from .participants import participants
from .procedure import procedure
from .results import results
from .stimuli import stimuli

BREAK = "\n\n"  # between paragraphs, each of which begins with its heading and a full stop


def methods_of(sample: Sample, found: Findings) -> str:
    paragraphs = {
        "Simulated observers" if sample.simulated else "Participants": participants(sample),
        "Stimuli": stimuli(sample),
        "Procedure": procedure(sample),
        "Analysis": analysis(sample, found),
        "Simulated results" if sample.simulated else "Results": results(sample, found),
    }
    texts = (f"{heading}. {' '.join(sentences)}" for heading, sentences in paragraphs.items())
    return BREAK.join(" ".join(text.split()) for text in texts)
