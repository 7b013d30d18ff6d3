"""What the user has said about an action: its contacts, and where a slide is meant.

An action shares these with the edits made from it, so it does not matter which side is showing.
"""

from typing import Any

from bpy.types import Action, Object

from ...scene import compat
from ...slip.clean.strength import Range
from ..properties import clear_collection, stamp

Contact = tuple[str, float, float]  # a foot, and its first and last frames on the ground


def record_for(obj: Object, action: Action | None, create: bool) -> Any:
    state = obj.footslip
    if action and action == state.preview:
        action = state.preview_of
    for record in state.guides:
        if any(each.action == action for each in record.actions) if action else record.bare:
            return record
    if not create:
        return None
    stamp(state)
    record = state.guides.add()
    record.bare = not action
    if action:
        record.actions.add().action = action
    return record


def record_of(obj: Object, create: bool = False) -> Any:
    """The row of `Object.footslip.guides` that belongs to the action that is playing."""
    return record_for(obj, compat.action_of(obj), create)


def share(obj: Object, source: Action | None, edit: Action) -> None:
    record_for(obj, source, create=True).actions.add().action = edit


def forget_removed(obj: Object) -> None:
    for record in obj.footslip.guides:
        for index in reversed(range(len(record.actions))):
            if not record.actions[index].action and not obj.override_library:
                record.actions.remove(index)


def contacts(obj: Object) -> list[Contact] | None:
    """The contacts of the action that is playing, or None unless the user has edited them."""
    record = record_of(obj)
    return [(c.foot, c.start, c.end) for c in record.contacts] if record and record.edited else None


def set_contacts(obj: Object, edited: list[Contact] | None) -> None:
    record = record_of(obj, create=True)
    record.edited, obj.footslip.other_of = edited is not None, ""  # that side's steps are stale
    clear_collection(record, "contacts")
    for contact in edited or ():
        row = record.contacts.add()
        row.foot, row.start, row.end = contact


def ranges(obj: Object) -> list[Range]:
    record = record_of(obj)
    return [Range(r.foot, r.strength, r.start, r.end) for r in record.ranges] if record else []


def foot_strengths(obj: Object) -> list[Range]:
    return [Range(foot.name, foot.strength) for foot in obj.footslip.feet if foot.strength < 1]
