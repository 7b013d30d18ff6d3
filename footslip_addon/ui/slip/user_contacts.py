"""What the user has said about an action: its contacts, and where a slide is meant.

An action shares these with the edits made from it, so it does not matter which side is showing.
"""

from typing import Any

from bpy.types import Action, Object

from ...scene import compat
from ...slip.clean.strength import Range
from ..properties import empty, stamp

Contact = tuple[str, float, float]  # a foot, and its first and last frames on the ground


def _of(obj: Object, action: Action | None, make: bool) -> Any:
    state = obj.footslip
    if action and action == state.preview:
        action = state.preview_of
    for guide in state.guides:
        if any(each.action == action for each in guide.actions) if action else guide.bare:
            return guide
    if not make:
        return None
    stamp(state)
    guide = state.guides.add()
    guide.bare = not action
    if action:
        guide.actions.add().action = action
    return guide


def find(obj: Object, make: bool = False) -> Any:
    """The record for the action that is playing."""
    return _of(obj, compat.action_of(obj), make)


def share(obj: Object, source: Action | None, edit: Action) -> None:
    _of(obj, source, make=True).actions.add().action = edit


def contacts(obj: Object) -> list[Contact] | None:
    """None unless the user has edited them."""
    guide = find(obj)
    return [(c.foot, c.start, c.end) for c in guide.contacts] if guide and guide.edited else None


def set_contacts(obj: Object, edited: list[Contact] | None) -> None:
    guide = find(obj, make=True)
    guide.edited, obj.footslip.other_of = edited is not None, ""  # that side's steps are stale
    empty(guide, "contacts")
    for contact in edited or ():
        row = guide.contacts.add()
        row.foot, row.start, row.end = contact


def ranges(obj: Object) -> list[Range]:
    guide = find(obj)
    return [Range(r.foot, r.strength, r.start, r.end) for r in guide.ranges] if guide else []


def add_range(obj: Object, added: Range) -> None:
    row = find(obj, make=True).ranges.add()
    row.foot, row.strength = added.foot, added.strength
    row.start, row.end = round(added.first), round(added.last)


def foot_strengths(obj: Object) -> list[Range]:
    return [Range(foot.name, foot.strength) for foot in obj.footslip.feet if foot.strength < 1]
