"""Measured thresholds of slip, as the viewing contexts that the add-on loads."""

from collections import defaultdict

from ..experiment.conditions import described
from ..files import Json
from ..slip.measure.thresholds import DIRECTIONS, UNITS, Threshold, ViewingContext
from ..slip.measure.user_thresholds import MOST_CHARACTERS, entry_of
from ..words import counted
from .sample import Sample

_TASKS = {
    "yes-no": "yes or no",
    "same-different": "same or different",
    "choice": "a choice of two",
    "match": "a match to references",
}
_HALF = MOST_CHARACTERS // 2 - 10


def contexts_of(sample: Sample, thresholds: list[Json]) -> list[Json]:
    """Conditions that differ only in direction, and in what goes with it, are one context."""
    slips = [each for each in thresholds if each["direction"] in DIRECTIONS]
    ways = {each["direction"] for each in slips}
    names = dict.fromkeys(name for each in slips for name in each["factors"])
    apart = [
        name
        for name in names
        if len({(each["direction"], each["factors"].get(name)) for each in slips}) > len(ways)
    ]
    members = defaultdict(list)
    for each in slips:
        if each["threshold"] and each["threshold"]["value"] > 0 and each["unit"] in UNITS:
            members[*((n, each["factors"][n]) for n in apart if n in each["factors"]),].append(each)
    return [entry_of(_context(sample, dict(key), own)) for key, own in members.items()]


def _context(sample: Sample, factors: Json, conditions: list[Json]) -> ViewingContext:
    title = sample.title[:_HALF].strip() or "Study"
    name = f"{title}, {described(factors)[:_HALF]}" if factors else title
    rows = [row for each in conditions for row in each["participants"]]
    people = {row["participant"] for row in rows if row["threshold"]}
    who = counted(len(people), "simulated " * sample.simulated + "participant")
    source = f"Footslip study: {_TASKS[sample.rules['task']]}, {who}"
    source += "; some had no threshold within the levels" * any(not r["threshold"] for r in rows)
    thresholds = []
    for each in conditions:
        jnd = each["jnd"]["value"] if each.get("jnd") else None
        curve = sample.analysis.curve if jnd else None
        point = each["threshold"]["value"]
        thresholds.append(Threshold(each["direction"], point, jnd, each["unit"], curve))
    return ViewingContext(name, source, tuple(thresholds))
