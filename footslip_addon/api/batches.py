"""A caller's batch of joint positions, checked and handed on a few clips at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..errors import FootslipError
from ..formats.motion_file import MAX_VALUE, check_size
from ..motion.rotations import Array

GROUP_VALUES = 300_000  # numbers in one group, so that the work on it stays in the cache
FEATURES = (251, 263)  # columns of KIT's and HumanML3D's features
SHAPES = "(clips, frames, joints, 3), a list of (frames, joints, 3), or one such clip"


def checked_clips(batch: ArrayLike | Sequence[ArrayLike], lengths: ArrayLike | None) -> list[Array]:
    """Each clip as (frames, joints, 3) without its padding. Arrays are not copied."""
    if isinstance(batch, list | tuple) and batch and _numbers(batch[0]).ndim == 3:
        clips = [_numbers(clip) for clip in batch]
        for shape in {clip.shape for clip in clips}:
            _check_shape(shape, (3,))
    else:
        whole = _numbers(batch)
        _check_shape(whole.shape, (3, 4))
        clips = list(whole) if whole.ndim == 4 else [whole]
    if lengths is not None:
        clips = [clip[:count] for clip, count in zip(clips, _counts(lengths, clips), strict=True)]
    for number, clip in enumerate(clips):
        if clip.shape[1] != clips[0].shape[1]:
            raise FootslipError(
                f"clip {number} has {clip.shape[1]} joints, and clip 0 has {clips[0].shape[1]}; "
                "score each skeleton's clips apart"
            )
        if not -MAX_VALUE < float(clip.min()) <= float(clip.max()) < MAX_VALUE:
            frame, joint, _ = np.argwhere(~(np.abs(clip, dtype=float) < MAX_VALUE))[0]
            raise FootslipError(
                f"clip {number} has NaN or a huge value at frame {frame}, joint {joint}; "
                "leave the clip out, or give lengths if that is padding"
            )
    return clips


def groups(clips: list[Array]) -> Iterator[tuple[list[int], Array]]:
    """Clips of one length as (clips, frames, joints, 3) floats, with their numbers."""
    by_length = defaultdict(list)
    for number, clip in enumerate(clips):
        by_length[len(clip)].append(number)
    for numbers in by_length.values():
        most = max(GROUP_VALUES // clips[numbers[0]].size, 1)
        for start in range(0, len(numbers), most):
            stack = np.stack([clips[number] for number in numbers[start : start + most]])
            floats = stack.astype(np.promote_types(stack.dtype, np.float32), copy=False)
            yield numbers[start : start + most], floats


def _numbers(values: object) -> Array:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise FootslipError(
            f"the batch is not an array ({error}); give {SHAPES}, and for a tensor "
            "tensor.detach().cpu().float()"
        ) from error
    if array.dtype.kind == "O" and array.ndim == 1:
        raise FootslipError("the batch is an array of objects; give list(batch)")
    if array.dtype.kind not in "iuf":
        raise FootslipError(f"the batch is a {type(values).__name__} of no numbers; give {SHAPES}")
    return array


def _check_shape(shape: tuple[int, ...], dimensions: tuple[int, ...]) -> None:
    if 0 in shape:
        raise FootslipError(f"the shape is {shape}, which is empty; give {SHAPES}")
    if len(shape) in dimensions and shape[-1] == 3:
        check_size(*shape[-3:-1])
        return
    remedy = f"give {SHAPES}"
    if len(shape) in dimensions and shape[-2] == 3:
        remedy = "if the frames come last, as in MDM, give numpy.moveaxis(batch, -1, -3)"
    elif set(shape[1:]) & set(FEATURES):
        remedy = "if these are HumanML3D's features, give the joints from its recover_from_ric"
    raise FootslipError(f"the shape is {shape}, which does not end in joints and 3; {remedy}")


def _counts(lengths: ArrayLike, clips: list[Array]) -> list[int]:
    counts = np.ravel(lengths)
    if len(counts) != len(clips) or counts.dtype.kind not in "iuf":
        raise FootslipError(f"lengths must be one number of frames for each of {len(clips)} clips")
    for number, (count, clip) in enumerate(zip(counts.tolist(), clips, strict=True)):
        if not 1 <= count <= len(clip) or count % 1:
            raise FootslipError(
                f"lengths gives {count} frames for clip {number}; it must be a whole number "
                f"from 1 to {len(clip)}"
            )
    return counts.astype(int).tolist()
