"""Make a new action the one that the sidebar is about."""

from ...scene.rig.action_copy import ActionCopy
from ...scene.rig.keyed import Rig
from ...slip.contacts.gait import Gait
from . import compare, preview, restore_channels, step_list, user_contacts


def activate_action(take: ActionCopy, rig: Rig, before: Gait, in_time: bool = True) -> None:
    """Analyze the new action next. Unless it is `in_time` with the old, it gets no guides of it."""
    obj = rig.object
    if in_time:
        user_contacts.share(obj, take.before, take.after)
    else:
        user_contacts.find(obj, make=True)
    restore_channels.remember(take)
    preview.keep(obj)
    preview.reset_sliders(rig.scene)
    step_list.store_analysis(rig, before)
    compare.remember(take, step_list.saved(obj))
