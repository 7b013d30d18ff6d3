"""Filter a motion. A loop is filtered as it repeats, so it gains no seam."""

from dataclasses import replace
from functools import partial

from ..errors import FootslipError
from ..motion import filters
from ..notes import Note
from .result import EditInput, EditResult, plant_feet
from .settings import SmoothSettings

USUAL_CUTOFF = 6.0  # hertz


def smooth(inputs: EditInput, settings: SmoothSettings) -> EditResult:
    gait, fps = inputs.gait, inputs.gait.clip.fps
    through, choice = partial(filters.denoised, strength=settings.strength), None
    if settings.filter == "low-pass" or (settings.filter == "auto" and settings.cutoff):
        if (cutoff := settings.cutoff or USUAL_CUTOFF) >= fps / 2:
            raise FootslipError(f"cutoff must be under half the frame rate, {fps / 2:g} Hz")
        through = partial(filters.low_passed, cutoff=cutoff)
        choice = Note("low_pass", hertz=cutoff)
    if loop := gait.loop:
        clip = through(loop.unroll(gait.clip))[loop.middle]
    else:
        clip = through(gait.clip)
    return replace(
        plant_feet(gait.redetected(clip), settings, inputs.frames), choice=choice, same_timing=True
    )
