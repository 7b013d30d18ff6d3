"""Make a new action the one that the sidebar is about."""

from ...scene.rig.action_copy import ActionCopy
from ...scene.rig.keyed import Rig
from ...slip.contacts.gait import Gait
from . import compare, preview, restore_channels, step_list, user_contacts


def activate_action(take: ActionCopy, rig: Rig, before: Gait, same_timing: bool = True) -> None:
    """Without `same_timing`, the contacts and ranges that the user set do not carry over."""
    obj = rig.object
    if same_timing:
        user_contacts.share(obj, take.before, take.after)
    else:
        user_contacts.find(obj, make=True)
    restore_channels.remember(take)
    preview.keep(obj)
    preview.reset_sliders(rig.scene)
    step_list.store_analysis(rig, before)
    compare.remember(take, step_list.saved(obj))
