"""Turn a pose that the user has made, and not keyed, into keys of a displacement map."""

import numpy as np

from ...edit import notation
from ...edit.offset import body_axes
from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.clip import Pose
from ...scene.rig.evaluated import EvaluatedRig
from ...scene.rig.keyed import Rig
from ...slip.contacts.gait import Gait

LEAST = np.repeat([2e-4, 0.02], 3)  # metres and degrees


def with_pose(text: str, rig: Rig, gait: Gait) -> str:
    """The keys in `text`, with those of the current frame replaced by how the bones are posed."""
    if isinstance(rig, EvaluatedRig):
        raise FootslipError("poses can be taken only from a rig that its own keys alone move")
    frames, now = rig.frames_of(gait), rig.scene.frame_current_final
    if not frames[0] - 0.5 <= now <= frames[-1] + 0.5:
        raise FootslipError(f"the motion is on frames {frames[0]:g} to {frames[-1]:g}")
    played, posed = rig.played(np.array([now])), rig.played(None)
    pose, moment = Pose(played), notation.Moment(now, is_frame=True)
    changes = np.stack(
        [
            posed.translations[0] - played.translations[0],
            np.degrees(rot.to_rotvec(rot.between(played.rotations[0], posed.rotations[0]))),
        ],
        axis=1,
    )
    axes, found = body_axes(pose, gait.legs)[0], []
    for joint, change in enumerate(changes):
        amounts = (rot.rotate(pose.rotation(rig.skeleton.parents[joint]), change) @ axes.T).ravel()
        if (np.abs(amounts) > LEAST).any():
            amounts = np.hstack([amounts[:3].round(5), amounts[3:].round(3)])
            found.append(notation.PoseKey(moment, rig.skeleton.names[joint], tuple(amounts)))
    kept = [key for key in notation.pose_keys(text) if key.moment != moment]
    return "; ".join(map(str, kept + (found or [notation.PoseKey(moment, "", (0,) * 6)])))
