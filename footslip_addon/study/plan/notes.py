"""What a researcher should hear before using a clip: where it is not what the study asked for."""

from collections import defaultdict
from typing import Any

from ..spec.design import Cell
from ..spec.settings import NONE, Value
from ..spec.shots import CharacterSpec

MISS = (2.0, 0.15)  # a level is missed by more than both these millimetres and this share of it


def idle_factors(cells: list[Cell], keys: list[str]) -> list[str]:
    """Notes on the factors whose levels all come to the same clips."""
    clips: dict[str, dict[Value, set[str]]] = defaultdict(lambda: defaultdict(set))
    for cell, key in zip(cells, keys, strict=True):
        for factor, level in cell.factors.items() if key else ():
            clips[factor][level].add(key)
    return [
        f"{factor} has no effect with these settings: its levels share their clips."
        for factor, levels in clips.items()
        if len(levels) > 1 and len(set(map(frozenset, levels.values()))) == 1
    ]


def missed_levels(role: CharacterSpec, measured: dict[str, Any]) -> list[str]:
    """Only where the slip asked for should be all that there is."""
    asked = role.inject
    if not asked.clean_first or asked.speed != 1 or asked.turn or role.clean.method != NONE:
        return []
    return [
        f"The {name} slip measures {found:.1f} mm per step, and {level:g} was asked for."
        for name, level in (("front", asked.front), ("side", asked.side))
        if (found := measured[f"{name}_mm"]) is not None
        and abs(found - level) > max(MISS[0], MISS[1] * max(abs(asked.front), abs(asked.side)))
    ]
