"""A study's own contacts for a motion, as text such as "left 0-18, right 16-33"."""

import re
from dataclasses import replace

from ...errors import FootslipError
from ...formats.capture import Capture
from ...slip.contacts.gait import Gait
from ..spec.settings import NONE

_CONTACT = re.compile(r"\s*(\S.*?)\s+(\d{1,9})\s*-\s*(\d{1,9})\s*")


def contacts_text(gait: Gait, first_frame: int) -> str:
    """The stances that the user has set. The gait begins on this frame of its file."""
    spans = (
        (foot, max(start, 0), min(stop, len(gait.clip))) for foot, start, stop in gait.spans or ()
    )
    listed = (
        f"{gait.legs[foot].name} {first_frame + start}-{first_frame + stop - 1}"
        for foot, start, stop in sorted(spans, key=lambda span: span[1])
        if start < stop
    )
    return ", ".join(listed) or NONE


def with_contacts(capture: Capture, text: str) -> Capture:
    feet, spans = [leg.name for leg in capture.legs], []
    for each in text.split(",") if text.lower() != NONE else ():
        found = _CONTACT.fullmatch(each.lower())
        if not found or found[1] not in feet or int(found[2]) > int(found[3]):
            raise FootslipError(
                f'motion.contacts cannot have "{each.strip()}"; give a foot ({", ".join(feet)}) '
                f'and its first and last frames on the ground, as in "{feet[0]} 0-18"'
            )
        if int(found[2]) >= len(capture.clip):
            last = len(capture.clip) - 1
            raise FootslipError(
                f'motion.contacts has "{each.strip()}", and the last frame is {last}'
            )
        start, end = (int(frame) - capture.first_frame for frame in found.groups()[1:])
        spans.append((feet.index(found[1]), start, end + 1))
    return replace(capture, spans=spans)
