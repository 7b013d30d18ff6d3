"""One body for motions of any skeleton, so that no build or posture at rest tells their source."""

from dataclasses import replace
from functools import cache

from ...edit.retarget.as_is import retarget_as_is
from ...edit.retarget.character import Character, character_in
from ...errors import errors_in
from ...formats.capture import Capture
from ...formats.load import generated_capture
from ...motion.generate.walk import WalkSettings, generate_walk
from ...slip.contacts.ground import find_ground
from ...stimuli.character.body import BodySource
from ..spec.settings import GENERATED


@cache
def _figure() -> tuple[Capture, Character]:
    capture = generated_capture(generate_walk(WalkSettings()), GENERATED)
    return capture, character_in(capture)


def standard_body() -> BodySource:
    """What the mannequin is fitted to, whichever motion it then plays."""
    gait = _figure()[0].gait
    return gait, find_ground(gait, floor=0.0)


def is_standard(capture: Capture) -> bool:
    return capture.clip.skeleton is _figure()[0].clip.skeleton


def on_standard_body(capture: Capture) -> Capture:
    """The motion on the generated walk's skeleton, with the slip that it had."""
    figure, target = _figure()
    with errors_in(capture.label):
        clip = retarget_as_is(replace(character_in(capture), floor=0.0), target).clip
    return replace(figure, clip=clip, digest=capture.digest, notes=capture.notes)
