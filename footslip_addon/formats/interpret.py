"""Tell a file's opening rest pose from its motion."""

import numpy as np

from ..motion import rotations as rot
from ..motion.clip import Clip, Pose

LONGEST_HOLD = 2.0  # seconds
LONGEST_BLEND = 0.08  # seconds; some converters filter the jump from the rest pose
LEAST_JUMP = 0.1  # mean joint movement in one frame, in leg lengths


def rest_frames(clip: Clip, leg_length: float, pelvis: int) -> int:
    """How many opening frames come before a jump that no body could make."""
    joints = Pose(clip[: int((LONGEST_HOLD + 1) * clip.fps) + 8]).positions() / leg_length
    moves = [
        rot.norm(np.diff(points, axis=0)).mean(axis=1)
        for points in (joints, joints - joints[:, [pelvis]])
    ]
    if len(clip) < 5:
        return 0
    # Only a pose that looks like the skeleton's own may be held: blocking holds poses too.
    unposed = np.median(rot.angle_between(clip.rotations[0], rot.IDENTITY)) < np.radians(3)
    held = int((moves[0] > 1e-3).argmax()) if unposed else 0
    if held > min(LONGEST_HOLD * clip.fps, len(moves[0]) - 4):
        return 0
    blend = max(round(LONGEST_BLEND * clip.fps), 1)
    for move in (move[held:] for move in moves):
        usual = np.median(move[1 : 4 * blend + 4])
        if move[0] > max(3 * usual, LEAST_JUMP):
            blends = move[1] > max(2 * usual, LEAST_JUMP / 4)
            unsettled = move[: blend if blends else 1] > max(1.5 * usual, LEAST_JUMP / 20)
            return held + int(np.flatnonzero(unsettled)[-1]) + 1
    return 0
