"""The parameters of each style of generated walk.

Times are shares of a stride from the left heel strike. Sizes are those at 1.3 m/s. At another
speed, a size with a `growth` is scaled by that power of the stride's relative length.
"""

from dataclasses import dataclass
from math import tau
from typing import NamedTuple

NATURAL, STIFF = "natural", "stiff"


class Harmonic(NamedTuple):
    cycles: int  # in a stride
    amplitude: float
    peak: float  # the time of a peak
    growth: float = 0.0


@dataclass(frozen=True)
class WalkStyle:
    stride: float  # metres
    stride_growth: float  # the power of the speed that scales it
    reach: tuple[float, float]  # the flat foot's lead on the pelvis at heel strike: strides, metres

    foot_flat: float
    heel_off: float
    toe_off: float
    strike_pitch: float  # degrees of the foot, toes up
    push_pitch: float  # degrees of the foot at toe-off, toes down
    push_growth: float
    heel_rise: float  # the power of time by which the pitch grows after heel-off
    toe_return: float  # how long the toes take to straighten after toe-off

    # What is added to the foot's shortest smooth path, early and late in the swing.
    swing_ahead: tuple[float, float]  # strides
    swing_lift: tuple[float, float]  # metres
    swing_pitch: tuple[float, float]  # radians, toes down
    swing_growth: float  # of lift and pitch

    straightest_knee: float  # degrees

    # The pelvis. Its dip just after heel strike is what bends the knee as that takes the weight.
    bob: tuple[Harmonic, ...] | None  # metres up; None keeps the knees as straight as it can
    sway: tuple[Harmonic, ...]  # metres to the left
    surge: tuple[Harmonic, ...]  # metres ahead
    rotation: tuple[Harmonic, ...]  # degrees, left hip ahead
    obliquity: tuple[Harmonic, ...]  # degrees, left hip up


STYLES = {
    # Fitted to five walks of the CMU motion capture database. Four others are kept for the tests.
    NATURAL: WalkStyle(
        stride=1.42,
        stride_growth=0.5,
        reach=(0.266, -0.031),
        foot_flat=0.10,
        heel_off=0.26,
        toe_off=0.60,
        strike_pitch=24,
        push_pitch=50,
        push_growth=0.95,
        heel_rise=3.9,
        toe_return=0.3,
        swing_ahead=(-0.05, -0.011),
        swing_lift=(0.09, -0.003),
        swing_pitch=(0.1, 0.38),
        swing_growth=1.2,
        straightest_knee=11,
        bob=(Harmonic(2, 0.0045, 0.282), Harmonic(2, 0.008, 0.282, growth=6)),
        sway=(Harmonic(1, 0.028, 0.34, growth=-0.3), Harmonic(3, 0.003, 0.17)),
        surge=(Harmonic(2, 0.01, 0.21),),
        rotation=(Harmonic(1, 5, 0.07, growth=1),),
        obliquity=(Harmonic(1, 4.8, 0.405, growth=0.5), Harmonic(3, 1.2, 0.18, growth=0.5)),
    ),
    # Sets that are already rendered hold this walk, so it must never change.
    STIFF: WalkStyle(
        stride=1.34,
        stride_growth=0.45,
        reach=(0.266, -0.038),
        foot_flat=0.12,
        heel_off=0.30,
        toe_off=0.61,
        strike_pitch=20,
        push_pitch=57,
        push_growth=0.15,
        heel_rise=3.7,
        toe_return=0.22,
        swing_ahead=(0.148, 0.031),
        swing_lift=(0.023, -0.007),
        swing_pitch=(-0.68, 0.11),
        swing_growth=0,
        straightest_knee=7,
        bob=None,
        sway=(Harmonic(1, 0.022, 0.3),),
        surge=(Harmonic(2, 0.011, 0.375),),
        rotation=(Harmonic(1, 5, 0, growth=1),),
        obliquity=(Harmonic(1, 2.5, 0.25 - 0.6 / tau),),
    ),
}
