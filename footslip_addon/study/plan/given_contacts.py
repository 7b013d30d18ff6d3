"""A study's own contacts for a motion, as text such as "left 0-18, right 16-33"."""

import re
from dataclasses import replace

from ...errors import FootslipError
from ...formats.capture import Capture
from ...slip.contacts.arms import HANDS
from ...slip.contacts.gait import Gait
from ..spec.settings import NONE

_CONTACT = re.compile(r"(.+?) (\d{1,9}) ?[-–] ?(\d{1,9})")


def contacts_text(gait: Gait, first_frame: int) -> str:
    """The stances that the user has set. The gait begins on this frame of its file."""
    spans = [(gait.legs[foot].name, on, off) for foot, on, off in gait.spans or ()]
    spans += [(HANDS[hand], on, off) for hand, on, off in gait.hand_spans or ()]
    inside = ((name, max(start, 0), min(stop, len(gait.clip))) for name, start, stop in spans)
    listed = (
        f"{name} {first_frame + start}-{first_frame + stop - 1}"
        for name, start, stop in sorted(inside, key=lambda span: span[1])
        if start < stop
    )
    return ", ".join(listed) or NONE


def with_contacts(capture: Capture, text: str) -> Capture:
    """Unless the text names a hand, the hands' contacts are still found."""
    feet, spans, hands = [leg.name for leg in capture.legs], [], []
    for each in text.split(",") if text.lower() != NONE else ():
        found = _CONTACT.fullmatch(" ".join(each.lower().split()))
        if not found or found[1] not in (*feet, *HANDS) or int(found[2]) > int(found[3]):
            raise FootslipError(
                f'motion.contacts cannot have "{each.strip():.60}"; give a foot or a hand '
                f"({', '.join([*feet, *HANDS])}) and its first and last frames on the ground, "
                f'as in "{feet[0]} 0-18"'
            )
        if int(found[2]) >= len(capture.clip):
            last = len(capture.clip) - 1
            raise FootslipError(
                f'motion.contacts has "{each.strip()}", and the last frame is {last}'
            )
        start, end = (int(frame) - capture.first_frame for frame in found.groups()[1:])
        if found[1] in feet:
            spans.append((feet.index(found[1]), start, end + 1))
        else:
            hands.append((HANDS.index(found[1]), start, end + 1))
    return replace(capture, spans=spans, hand_spans=hands or None)
