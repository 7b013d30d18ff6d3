"""The bone map that a target armature stores: a row for each role, with a bone on each side.

A bone that the user set stays. Every other is detected afresh whenever the map is used.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

from bpy import props
from bpy.types import Context, Object

from ...edit.retarget.bone_map import TABLES, BoneMap
from ...edit.retarget.roles import LEG, ROLES, SIDES
from ...slip.contacts.legs import LegSettings
from ...words import counted
from ..properties import stamp

FOUND, GUESSED, SET = "found", "guessed", "set"
_STATES = [
    (FOUND, "Found", "Its name and its place agree"),
    (GUESSED, "Guessed", "It was chosen by its place alone"),
    (SET, "Set", "You chose it, or loaded it from a file"),
]


def _marking_set(side: str) -> Callable[[Any, Context], None]:
    def update(row: Any, _: Context) -> None:
        setattr(row, f"{side}_state", SET)
        stamp(row)

    return update


def row_properties() -> dict[str, Any]:
    """Those of one row, whose `name` is its role."""
    found: dict[str, Any] = {}
    for side in TABLES:
        found[side] = props.StringProperty(
            name=f"{side.title()} Bone",
            description=f"The {side}'s bone for this role. Clear it to leave the role out",
            update=_marking_set(side),
        )
        found[f"{side}_state"] = props.EnumProperty(items=_STATES, options=set())
    return found


def state_of(row: Any, side: str) -> str:
    return str(getattr(row, f"{side}_state"))


def names_in(target: Object, side: str, *states: str) -> dict[str, str]:
    """One side's bones by role: all of them, or those in these states."""
    rows = (row for row in target.footslip.bone_map if not states or state_of(row, side) in states)
    return {row.name: getattr(row, side) for row in rows}


def chosen(target: Object) -> BoneMap:
    """What the user has set."""
    return BoneMap(*(names_in(target, side, SET) for side in TABLES))


def listed(target: Object) -> BoneMap:
    """All that the list shows, but for the roles that are empty only because none was found."""
    sides = [{role: n for role, n in names_in(target, side).items() if n} for side in TABLES]
    given = chosen(target)
    return BoneMap(sides[0] | dict(given.source), sides[1] | dict(given.target))


def guesses(target: Object) -> int:
    rows = (row for row in target.footslip.bone_map if row.source and row.target)
    return sum(GUESSED in (row.source_state, row.target_state) for row in rows)


def summary(target: Object) -> str:
    paired = sum(bool(row.source and row.target) for row in target.footslip.bone_map)
    return f"{counted(paired, 'role')} mapped, {guesses(target) or 'none'} by a guess"


def store(
    target: Object,
    side: str,
    given: Mapping[str, str],
    found: Mapping[str, str],
    guessed: frozenset[str] = frozenset(),
) -> None:
    """Replace one side. A name that was `given` loosely is `found` as the bone spells it."""
    rows = target.footslip.bone_map
    for role in ROLES:
        if (row := rows.get(role)) is None:
            (row := rows.add()).name = role
        setattr(row, side, found.get(role) or given.get(role, ""))
        state = SET if role in given else GUESSED if role in guessed else FOUND
        setattr(row, f"{side}_state", state)


def own_roles(obj: Object, legs: LegSettings) -> dict[str, str]:
    """The map that the armature's file had, less any renamed bones and what `legs` names."""
    named = [side for side in SIDES if getattr(legs, f"{side}_leg")]
    names = json.loads(obj.footslip.own_roles or "{}")
    for role in (f"{side}_{part}" for side in named for part in LEG):
        names.pop(role, None)
    return {role: name for role, name in names.items() if not name or name in obj.data.bones}


def set_own_roles(obj: Object, names: Mapping[str, str]) -> None:
    obj.footslip.own_roles = json.dumps(dict(names)) if names else ""
