"""How conditions and levels differed."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import Any

from ...experiment.schema import Condition, Factors, level_values
from ...study.spec.design import levels_by_factor
from ...study.spec.settings import (
    SECOND,
    Value,
)
from ...study.spec.values import factor_name
from ..sample import Sample
from ..terms import Terms, graded
from ..wording import amount, listed, with_unit
from .clip_settings import IN_SCENE, WORDS, ClipSettings, Settings
from .prose import MOST_LISTED, either, level_list, span

_DIRECTIONS = {
    "inject.front": (
        "A planted foot slid",
        {"gliding": "forwards", "moonwalking": "backwards"},
        "",
    ),
    "inject.speed": (
        "A speed error is the percentage by which the body travelled",
        {"gliding": "faster", "moonwalking": "slower"},
        " than its steps",
    ),
}


def level_sentences(conditions: list[Condition]) -> Iterator[str]:
    """Conditions with the same levels are told together."""
    kinds: dict[tuple[str, str], dict[tuple[float, ...], list[Factors]]] = defaultdict(dict)
    for each in (condition for condition in conditions if condition["factor"]):
        alike = kinds[each["factor"], each["direction"]]
        alike.setdefault(tuple(level_values(each)), []).append(each["factors"])
    parts = []
    for (factor, direction), alike in kinds.items():
        terms, every = Terms(frozenset([factor])), [x for cells in alike.values() for x in cells]
        for levels, cells in alike.items():
            amounts = _steps(terms, factor, levels) or level_list(terms, factor, levels)
            parts.append((graded(factor, direction)[0] + _where(cells, every), amounts))
    if len(parts) == 1:
        yield "The levels of {} were {}.".format(*parts[0])
    elif parts:
        yield f"The levels were: {'; '.join(f'for {what}, {x}' for what, x in parts)}."
    yield from _meanings([*kinds])


def _where(cells: list[Factors], among: list[Factors]) -> str:
    if len(cells) == len(among):
        return ""
    own, every = levels_by_factor(cells), levels_by_factor(among)
    names = [name for name in own if len(own[name]) < len(every[name])]
    phrases = [either(WORDS.phrase(name, level) for level in own[name]) for name in names]
    return f" with {listed(phrases)}" if phrases else " in some conditions"


def _meanings(kinds: list[tuple[str, str]]) -> Iterator[str]:
    """Defines the words for each factor and direction."""
    for key, (start, ways, end) in _DIRECTIONS.items():
        own = [way for way in ways if any(f.endswith(key) and d == way for f, d in kinds)]
        if own:
            yield f"{start} {either(f'{ways[way]} ({way})' for way in own)}{end}."


def baseline(sample: Sample, conditions: list[Condition]) -> Iterator[str]:
    lowest = [each["levels"][0] for each in conditions if each["direction"]]
    clips = [item["clip"] for level in lowest if level["level"] == 0 for item in level["items"]]
    slips = [sample.protocol["clips"][index].get("slip") for index in clips]
    if measured := [each for each in slips if each is not None]:
        yield f"At level 0, the slip in the clips measured {span(measured, 2)} mm per step."


def _steps(terms: Terms, factor: str, levels: tuple[float, ...]) -> str:
    """Empty unless there are many levels, evenly spaced."""
    steps = {round(b - a, 6) for a, b in pairwise(levels)}
    if len(levels) < 6 or len(steps) > 1:
        return ""
    ends = " to ".join(terms.levels(factor, [levels[0], levels[-1]]))
    unit = unit if (unit := terms.unit(factor)) in ("%", "deg") else ""
    return f"{ends} in increments of {with_unit(amount(steps.pop(), 6), unit)}"


def factor_sentences(
    sample: Sample, conditions: list[Condition], clips: ClipSettings
) -> Iterator[str]:
    every = levels_by_factor(clip["factors"] for clip in clips.clips)
    derived = levels_by_factor(each["factors"] for each in conditions).items()
    every |= {name: x for name, x in derived if name not in every and "direction" not in name}
    told = {sample.rules["sides"], *(each["factor"] for each in conditions)}
    names = [name for name, levels in every.items() if len(levels) > 1 and name not in told]
    clips.told |= {key for key in clips.untold() if factor_name(key) in (*names, *told)}
    texts = {name: _factor(name, every[name], clips) for name in names}
    if "motion.file" in names and "motion.file" in sample.rules["pool"]:  # they are named above
        texts["motion.file"] = "the motions"
    if varied := [texts[name] for name in names if name not in sample.rules["pool"]]:
        yield f"The conditions differed in {listed(varied)}."
    if pooled := [texts[name] for name in names if name in sample.rules["pool"]]:
        yield f"Within a condition, answers were pooled over {listed(pooled)}."
    for key in clips.untold():
        if len(clips.values(key)) > 1 and key not in IN_SCENE:
            yield f"The {WORDS.factor(key)} was {_by_two_factors(key, names, clips)}."
    if any(clips.values("cloth.level")):
        top = clips.words("cloth.levels")
        yield f"Cloth stiffness is on a scale from 1 (limp) to {top} (rigid)."


def _by_two_factors(key: str, names: list[str], clips: ClipSettings) -> str:
    """The values of a setting that no one factor decides."""
    for pair in combinations(names, 2):
        cells: list[tuple[Any, ...]] = [
            tuple(map(clip["factors"].get, pair)) for clip in clips.clips
        ]
        rows = dict.fromkeys(zip(cells, clips.each(key), strict=True))
        if len(rows) == len(set(cells)) <= MOST_LISTED and all(None not in c for c in cells):
            return "; ".join(
                f"{WORDS.named(key, value)} with {listed([*map(WORDS.phrase, pair, cell)])}"
                for cell, value in rows
            )
    return f"{level_list(WORDS, key, clips.values(key), 'or')}, depending on the clip"


def _factor(name: str, levels: list[Value], clips: ClipSettings) -> str:
    """A level that the study named is followed by the settings that it stands for."""
    meanings: dict[Value, Settings] = defaultdict(dict)
    of_clips = [clip["factors"].get(name) for clip in clips.clips]
    for key in clips.untold() if len(levels) <= MOST_LISTED else ():
        rows = [*zip(of_clips, clips.each(key), clips.usual(key), strict=True)]
        values = {(level, value) for level, value, _ in rows if level is not None}
        if len(values) == len(levels) and len({value for _, value in values}) > 1:
            for level, value, usual in rows:
                is_news = value != level if key in IN_SCENE else value != usual
                if level is not None and is_news:
                    meanings[level][key] = value
            clips.told |= set() if None in of_clips else {key}
    if not meanings:
        return f"{WORDS.factor(name)} ({level_list(WORDS, name, levels)})"
    parts = (WORDS.named(name, level) + _having(meanings[level]) for level in levels)
    return f"{WORDS.factor(name)} ({'; '.join(parts)})"


def _having(settings: Settings) -> str:
    first = [WORDS.phrase(key, x) for key, x in settings.items() if not key.startswith(SECOND)]
    second = [
        WORDS.phrase(key.removeprefix(f"{SECOND}."), x)
        for key, x in settings.items()
        if key.startswith(SECOND)
    ]
    parts = [f"with {listed(first)}"] if first else []
    parts += [f"the second character having {listed(second)}"] if second else []
    return "".join(f", {part}" for part in parts)
