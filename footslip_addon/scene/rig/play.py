"""Make an armature play a whole new clip, in an action of its own."""

import numpy as np
from bpy.types import Object

from ...edit.retarget.roles import Humanoid
from ...errors import FootslipError
from ...motion.clip import Clip
from ...motion.rotations import Array
from ...slip.contacts.legs import Legs
from .. import keys
from .action_copy import ActionCopy, keyed_channels
from .channels import rest_values
from .keyed import FIRST_FRAME, Rig, WriteResult
from .motion_sources import OBJECT_TRANSFORMS, animated_channels, is_keyed_directly


def play_clip(
    rig: Rig,
    legs: Legs,
    humanoid: Humanoid | None,
    clip: Clip,
    frames: Array,
    name: str,
    style: keys.KeyStyle = keys.PLAIN,
) -> WriteResult:
    """Play `clip`, which is on the rig's skeleton, on these scene frames in a new action.

    The old action stays in the file. After an error the armature is as it was.
    """
    if not is_keyed_directly(rig.object):
        raise FootslipError("the armature has constraints or drivers")
    at_rest = _at_rest(rig.object)
    with ActionCopy(rig.object, name, empty=True).rolled_back_on_error() as action_copy:
        action_copy.after[FIRST_FRAME] = 0
        rig.key(clip, frames, style=style)
        keyed = {path for path, _ in keyed_channels(rig.object)}
        action_copy.hold({path: at_rest[path] for path in at_rest if path not in keyed}, frames[0])
    return WriteResult(action_copy, clip)


def _at_rest(obj: Object) -> dict[str, Array]:
    """What keeps the object where it is, and puts each posed or animated bone at rest."""
    animated = {path for path, _ in animated_channels(obj)}
    own = (path for path in sorted(animated) if path.startswith(OBJECT_TRANSFORMS))
    held = {path: now for path in own if (now := keys.values_of(obj, path)) is not None}
    for bone in obj.pose.bones:
        for name, rest in rest_values(bone).items():
            path = bone.path_from_id(name)
            if path in animated or np.abs(rest - getattr(bone, name)[:]).max() > 1e-6:
                held[path] = rest
    return held
