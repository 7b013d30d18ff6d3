"""Published thresholds for seeing slip. All were measured on straight walks.

The two studies asked different questions, so their contexts are shown apart and never merged.
"""

from dataclasses import dataclass

# Context -> direction -> the 50% point and the just noticeable difference, in mm per step.
PRAZAK = {
    "grid": {"gliding": (21, 7), "moonwalking": (11, 5), "outwards": (6, 2), "inwards": (5, 1)},
    "plain": {"gliding": (84, 27), "moonwalking": (21, 9), "outwards": (18, 5), "inwards": (14, 5)},
}
# Context -> the 50% point as a percentage of the true speed. Only slowed roots were shown.
STRAWN = {"still-camera": 17.1, "moving-camera": 43.9}

CONTEXTS = {
    "grid": "Pražák 2011: 10 cm grid floor, told what to look for",
    "plain": "Pražák 2011: plain floor, told what to look for",
    "still-camera": "Strawn 2006: same or different, still camera",
    "moving-camera": "Strawn 2006: same or different, camera at 2.1 m/s (inconclusive)",
}


@dataclass(frozen=True)
class Verdict:
    threshold_mm: float  # per step, at which half of the viewings notice
    noticeable: bool
    probability: float | None  # of noticing, where the study gives a curve


def judge(context: str, direction: str, slip_mm: float, step_length_mm: float) -> Verdict | None:
    """How slip per step compares with a context's threshold; None if the study has none for it."""
    if direction in PRAZAK.get(context, ()):
        point, spread = PRAZAK[context][direction]
        return Verdict(point, slip_mm >= point, 1 / (1 + 3 ** ((point - slip_mm) / spread)))
    if context in STRAWN and direction == "moonwalking" and step_length_mm > 0:
        threshold = STRAWN[context] / 100 * step_length_mm
        return Verdict(threshold, slip_mm >= threshold, None)
    return None


def describe(context: str) -> list[str]:
    if context in STRAWN:
        return [f"moonwalking {STRAWN[context]}% of the speed"]
    return [f"{way} {point} ± {spread} mm" for way, (point, spread) in PRAZAK[context].items()]
