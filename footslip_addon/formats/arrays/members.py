"""The members of a dict of arrays: reading them, and keeping them in step with new motion."""

from typing import Any

import numpy as np

from ...errors import FootslipError
from ...motion.clip import FPS_LIMITS
from ...motion.rotations import Array
from ...notes import Note, define_notes
from ...words import short_list
from ..motion_file import MAX_VALUE

MAX_CLIPS = 100_000
USUAL_FPS = 30.0
RATES = ("mocap_framerate", "mocap_frame_rate", "fps", "frame_rate", "framerate")
JOINTS = ("full_pose", "joints", "joints3d", "joints_3d", "Jtr", "jtr", "keypoints3d")
COUNTS = ("n_frames", "num_frames")

define_notes(
    {
        "keys_not_updated": lambda keys: (
            f"These are copied, and still describe the motion as it was: {short_list(keys, 8)}."
        ),
        "keys_dropped": lambda keys: (
            f"These no longer match the frames, and are left out: {short_list(keys, 8)}."
        ),
        "keys_averaged": lambda keys: (
            f"These no longer match the frames, and hold their mean: {short_list(keys, 8)}."
        ),
        "rate_assumed": "The file has no frame rate, so {fps:g} is used; see source-fps.",
        "rate_added": "The file had no frame rate, so the new one, {fps:g}, is added as {key}.",
    }
)


def first_key(value: dict[Any, Any], keys: tuple[str, ...]) -> str:
    return next((key for key in keys if key in value), "")


def numbers(value: Any) -> Array | None:
    """As an array in its own type, or None if it is anything but numbers."""
    try:
        array = np.asarray(value)
    except ValueError:  # a list whose items differ in shape
        return None
    return array if array.dtype.kind in "fiu" else None


def checked(values: Array, key: str) -> Array:
    """In double precision, with NaN for whatever is not finite."""
    values = np.where(np.isfinite(values), values, np.nan).astype(float)
    if (np.abs(values) > MAX_VALUE).any():
        raise FootslipError(f"{key} has values past the limit of {MAX_VALUE:g}")
    return values


def one_number(value: dict[Any, Any], key: str) -> float:
    array = numbers(value[key])
    first = array.flat[0] if array is not None and array.size else 0
    if 1e-6 < first < MAX_VALUE and np.all(array == first):
        return float(first)
    raise FootslipError(f"{key} must be one number above zero")


def stated_rate(value: dict[Any, Any]) -> float | None:
    if not (key := first_key(value, RATES)):
        return None
    if not FPS_LIMITS[0] <= (fps := one_number(value, key)) <= FPS_LIMITS[1]:
        raise FootslipError(f"{key} is {fps:g}, which is not a frame rate; give source-fps")
    return float(round(fps)) if abs(fps - round(fps)) < 1e-4 * fps else fps


def picked(item: Any, kept: list[int]) -> Any:
    """Those rows of an array or a list."""
    return item[kept] if isinstance(item, np.ndarray) else [item[k] for k in kept]


def begins(item: Any, lead: tuple[int, ...]) -> bool:
    """Whether the first axes of an array, or of lists in a list, have these lengths."""
    if isinstance(item, np.ndarray):
        return item.shape[: len(lead)] == lead
    if not isinstance(item, list) or len(item) != lead[0]:
        return False
    return len(lead) == 1 or begins(item[0], lead[1:])


def in_type_of(item: Any, values: Array) -> Any:
    """Whole numbers become fractions if they must."""
    dtype = np.asarray(item).dtype
    whole = dtype.kind in "iu" and np.array_equal(values, values.round())
    if dtype.kind == "f" or (whole and np.abs(values).max() <= np.iinfo(dtype).max):
        values = values.astype(dtype)
    if isinstance(item, np.ndarray | np.generic):
        return values if isinstance(item, np.ndarray) else values[()]
    arrays = isinstance(item, list) and isinstance(item[0], np.ndarray)
    return list(values) if arrays else values.tolist()


def retime(
    value: dict[Any, Any], old_fps: float, fps: float, old_length: int, length: int
) -> tuple[Note, ...]:
    """Set the keys that state the rate and the length."""
    figures = dict.fromkeys(RATES, fps) if fps != old_fps else {}
    if figures or length != old_length:
        figures |= {"mocap_time_length": length / fps} | dict.fromkeys(COUNTS, length)
    for key, figure in figures.items():
        if (stated := numbers(value.get(key))) is not None and stated.size:
            value[key] = in_type_of(value[key], np.full(stated.shape, figure))
    if fps == old_fps or first_key(value, RATES):
        return ()
    value[RATES[0]] = fps
    return (Note("rate_added", fps=fps, key=RATES[0]),)
