"""One cleaned version of each action: replace it, put it in the original's place, and go back.

An action is removed only if Footslip made it and its keys are as Footslip left them.
"""

from dataclasses import replace

import bpy
from bpy.types import Action, Object

from ... import compat
from ..action_copy import ActionCopy
from . import layers, marks
from .marks import Record, record_of

LONGEST_STEM = 50  # bytes, of the 63 that a name may have in Blender 4


def cleaned_from(original: Action, baked: bool = False) -> Action | None:
    records = ((action, record_of(action)) for action in bpy.data.actions)
    return next((a for a, r in records if r and (r.original, r.baked) == (original, baked)), None)


def adopt(copy: ActionCopy, baked: bool = False, adjusted: bool = False) -> Record:
    """Make a cleaned copy the only cleaned version of its original."""
    obj, source, new = copy.object, copy.before, copy.after
    record = record_of(source)
    if again := bool(record and record.baked == baked):
        previous = source
    elif source:
        previous = cleaned_from(source, baked)
    else:
        previous = bpy.data.actions.get(f"{obj.name} clean")
    record = record_of(previous)
    original = record.original if record and again else source
    if previous and record and (record.replaces or not is_shared(previous, obj)):
        name, edited = previous.name, marks.digest(previous) != record.digest
        adjusted |= again and (edited or record.adjusted)
        replace_uses(previous, new)
        new.use_fake_user = record.replaces or (again and copy.had_fake_user)
        valued = record.adjusted or (previous.use_fake_user and not record.replaces)
        if edited or (valued and not again):
            _keep(previous, _with_suffix(name, "edited"), hidden=record.replaces)
        else:
            _remove(previous)
        new.name, replaces = name, record.replaces
    else:
        if previous and record:
            marks.unmark(previous)
        original, replaces = source, False
    record = Record(new.name, marks.digest(new), original, baked, adjusted, replaces)
    record.store(new)
    return record


def _with_suffix(name: str, suffix: str) -> str:
    """Blender would cut the suffix off a long name."""
    return f"{name.encode()[:LONGEST_STEM].decode(errors='ignore')} {suffix}"


def _keep(action: Action, name: str, hidden: bool = False) -> None:
    marks.unmark(action)
    action.name, action.use_fake_user = name, True
    if hidden:
        marks.set_aside(action, action.name)


def _remove(action: Action) -> None:
    if action in constraint_actions():
        _keep(action, _with_suffix(action.name, "edited"))
    else:
        bpy.data.actions.remove(action)


def is_shared(action: Action, obj: Object) -> bool:
    """Whether anything plays it, or has it in a strip, apart from this object's own action."""
    users = bpy.data.user_map(subset=[action])[action]
    players = (player for user in users for player in compat.players(user))
    return any(p.action == action and p != obj.animation_data for p in players)


def other_armatures(action: Action, obj: Object) -> list[str]:
    """The names of those that play it too, or have it in a strip."""
    others = (each for each in bpy.data.objects if each.type == "ARMATURE" and each != obj)
    return [each.name for each in others if any(p.action == action for p in compat.players(each))]


def constraint_actions() -> set[Action]:
    bones = (bone for obj in bpy.data.objects if obj.pose for bone in obj.pose.bones)
    constraints = (c for holder in (*bpy.data.objects, *bones) for c in holder.constraints)
    return {each.action for each in constraints if each.type == "ACTION"}


def replace_uses(old: Action, new: Action) -> None:
    """In every strip, and wherever it is the active action. Constraints keep theirs."""
    for user in (each for each in bpy.data.user_map(subset=[old])[old] if not each.library):
        for player in (each for each in compat.players(user) if each.action == old):
            compat.swap_action(player, new)
        layers.silence_outdated(user)


def put_in_place(cleaned: Action) -> None:
    """Give a cleaned action the name and the strips of its original, and set that aside."""
    record = record_of(cleaned)
    if not record or record.replaces or not (original := record.original):
        return
    name = original.name
    replace_uses(original, cleaned)
    marks.set_aside(original, _with_suffix(name, "original"))
    cleaned.name, cleaned.use_fake_user = name, True
    replace(record, name=cleaned.name, replaces=True).store(cleaned)


def restore(original: Action) -> bool:
    """Undo `put_in_place`, and say whether it was. A cleaned action with work in it is kept."""
    name = original[marks.OWN_NAME]
    records = {a: marks.stored_record(a) for a in bpy.data.actions if not a.library}
    own = [a for a, r in records.items() if r and r.replaces and r.original == original]
    # Copies of the cleaned action have its record too.
    cleaned = next(filter(record_of, own), own[0] if len(own) == 1 else None)
    marks.unmark(original)
    if cleaned and (record := records[cleaned]):
        replace_uses(cleaned, original)
        if not record_of(cleaned):
            _keep(cleaned, cleaned.name)
        elif record.adjusted or marks.digest(cleaned) != record.digest:
            _keep(cleaned, _with_suffix(name, "edited"))
        else:
            _remove(cleaned)
    if bpy.data.actions.get(name) is None:
        original.name = name
    return cleaned is not None
