"""Scale how far a motion departs from its own slow part or mean, perhaps in one band of frequency.

Giving a band its own gain follows Bruderlin and Williams, "Motion Signal Processing".
"""

import numpy as np

from ...errors import FootslipError
from ...motion import layout, signals
from ...motion import rotations as rot
from ...motion.rotations import Array
from ..result import EditInput, EditResult
from ..settings import ExaggerateSettings
from .body_parts import chosen_joints
from .footprints import finished
from .hips import Hips, played_on
from .limits import QUICKEST, low_passed, shortened

SLOW = 0.75  # seconds over which the slow part is averaged, which keeps half of 0.25 Hz
MOST_ADDED = np.radians(90)
FAR_SIDE = np.radians([120, 175])  # from the centre; over these the change fades, or it would flip
SPINNING = (0.3, 0.6)  # a mean of quaternions that is this short shows a joint that goes round


def exaggerate(inputs: EditInput, settings: ExaggerateSettings) -> EditResult:
    source, fps = inputs.gait, inputs.gait.clip.fps
    if settings.above >= fps / 2:
        raise FootslipError(f"above must be under half the frame rate, {fps / 2:g} Hz")
    chosen = chosen_joints(source, settings.joints)
    settling = max((3 / hertz for hertz in (settings.above, settings.below) if hertz), default=0)
    gait, own = played_on(source, 5 * SLOW + settling)
    hips, gain = Hips.of(gait), settings.factor - 1

    rotations, turns = hips.rotations(), np.zeros(gait.clip.translations.shape, order="F")
    moving = [j for j in sorted(chosen) if (rotations[:, j] != rotations[0, j]).any()]
    if moving:
        departures = _departures(layout.packed(rotations[:, moving]), fps, settings.about)
        turns[:, moving] = gain * _in_band(departures, fps, settings)
    places = hips.places()
    places[:, 2] -= signals.trend(places[:, 2], SLOW * fps)[0]  # which leaves stairs as they are
    moves = gain * _in_band(places, fps, settings)
    changed = hips.changed(shortened(turns, MOST_ADDED) if gain > 0 else turns, moves, chosen)
    return finished(source, changed[own], settings, inputs.frames, loops=True)


def _departures(rotations: Array, fps: float, about: str) -> Array:
    """(frames, joints, 3) rotation vectors, from each joint's centre to where it is."""
    own = rot.continuous(rotations)
    centre = own.mean(axis=0) if about == "mean" else signals.rough_blur(own, SLOW * fps)
    away = rot.to_rotvec(rot.between(rot.unit(centre), own))
    near = signals.ease_out((rot.norm(away) - FAR_SIDE[0]) / np.ptp(FAR_SIDE))
    steady = 1 - signals.ease_out((rot.norm(centre) - SPINNING[0]) / np.ptp(SPINNING))
    return away * (near * steady)[..., None]


def _in_band(values: Array, fps: float, settings: ExaggerateSettings) -> Array:
    """Unless a band is given, noise is damped but not exaggerated."""
    below = settings.below or (QUICKEST if settings.factor > 1 and not settings.above else 0)
    band = low_passed(values, fps, below) if below else values
    return band - low_passed(values, fps, settings.above) if settings.above else band
