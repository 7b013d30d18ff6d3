"""The frame rate that a BVH file's frame time stands for, since most writers round it."""

import numpy as np

USUAL_RATES = (10, 12, 12.5, 15, 20, 24, 25, 30, 48, 50, 60, 72, 90, 100, 120, 144, 200, 240, 250)
SLIGHT = 5e-3  # of a rate; a smaller correction goes without saying
FARTHEST = 0.12  # of a rate


def exact_rate(frame_time: float) -> float:
    """Its inverse, or a whole number that is very near that."""
    rate = 1 / frame_time
    slack = min(max(_last_digit(frame_time) * rate, 1e-4), SLIGHT)
    return float(round(rate)) if abs(round(rate) / rate - 1) <= slack else rate


def likely_rate(frame_time: float) -> float:
    """The nearest usual rate whose frame time has these digits, once it is rounded or cut off."""
    usual = min(USUAL_RATES, key=lambda rate: abs(1 / rate - frame_time))
    allowed = -0.5 <= (1 / usual - frame_time) / _last_digit(frame_time) < 0.99
    near = abs(usual * frame_time - 1) < FARTHEST
    return float(usual) if allowed and near else exact_rate(frame_time)


def _last_digit(value: float) -> float:
    return 10.0 ** -len(np.format_float_positional(value).partition(".")[2])
