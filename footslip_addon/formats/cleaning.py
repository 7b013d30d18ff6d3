"""Clean a capture, as far as its file can store the result."""

from dataclasses import replace
from typing import Any

from ..errors import FootslipError
from ..slip.clean.carry import find_carry
from ..slip.clean.hands.cleanup import clean_body
from ..slip.clean.result import CleanResult
from ..slip.clean.settings import CleanInputs, CleanSettings
from .capture import Capture

JSON_VERSION = 1


def clean_capture(capture: Capture, settings: CleanSettings) -> CleanResult:
    inputs = CleanInputs(capture.frame_numbers)
    if settings.ground == "auto" and (seeming := capture.seeming_floor) is not None:
        settings, inputs = replace(settings, ground="uneven"), replace(inputs, floor=seeming)
    if not capture.file.stretches:
        if settings.method == "lengthen":
            raise FootslipError("lengthen stretches the legs, which this format cannot store")
        settings = replace(settings, stretch=False, max_stretch=0.0)
    result = clean_body(capture.gait, settings, inputs)
    notes = (*result.notes, *result.lost_steps)
    return replace(result, notes=notes, known_doubts=capture.file_doubts())


def cleaned_capture(capture: Capture, result: CleanResult) -> Capture:
    carry = find_carry(capture.gait, result)
    carry = carry.after(capture.carry) if capture.carry else carry
    return replace(capture, clip=capture.clip.ending_with(result.clip), carry=carry)


def cleanup_json(capture: Capture, result: CleanResult) -> dict[str, Any]:
    return {
        "version": JSON_VERSION,
        **capture.source_json(),
        "changed": not result.skipped,
        "before_mm": round(result.before_mm, 2),
        "after_mm": round(result.after_mm, 2),
        "hands_before_mm": result.hands_mm and round(result.hands_mm[0], 2),
        "hands_after_mm": result.hands_mm and round(result.hands_mm[1], 2),
        "hips_mm": round(result.hips_mm, 2),
        "stretch": round(result.stretch, 4),
        "doubts": [doubt.as_json() for doubt in result.doubts],
        "notes": list(map(str, capture.notes + result.notes)),
    }
