"""Clean a cycle on the spot as it would travel, and take the travel out of a result.

The ground speed is settled here, so a cleanup itself only ever sees a ground that is still.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ....motion import rotations as rot
from ....motion import signals
from ....motion.rotations import Array
from ....notes import Note
from ...contacts.foot import BALL
from ...contacts.gait import Gait
from ...measure.ground_speed import has_ground_speed, on_moving_ground, with_ground
from .. import climb
from ..hold import with_retry
from ..result import CleanResult
from ..settings import CleanInputs, CleanSettings
from . import root_motion

FLIGHT = 0.05  # of the frames; fewer cannot take up a change of speed

Cleanup = Callable[[Gait, CleanSettings, CleanInputs], CleanResult]


def on_still_ground(
    cleanup: Cleanup, gait: Gait, settings: CleanSettings, inputs: CleanInputs, may_retry: bool
) -> CleanResult:
    """The result is on the spot if the gait is to stay there, or if the settings ask for that."""
    if _stays(gait, settings):
        result = _against_ground(cleanup, gait, settings, inputs)
    elif settings.in_place:
        result = _without_own_travel(cleanup(gait, settings, inputs), settings)
    else:
        return cleanup(gait, settings, inputs)

    def retry() -> CleanResult | None:
        """Held feet can touch on other frames, and then suit a slightly different ground speed."""
        forced = replace(settings, in_place=True)
        if result.hips.any():
            return result.followed_by(_against_ground(cleanup, result.gait, forced, inputs))
        if settings.in_place or (result.skipped and result.notes[0].code != "no_improvement"):
            return None
        again = _against_ground(cleanup, gait, forced, inputs)
        return again if again.after_mm < result.after_mm / 2 else None

    return with_retry(result, retry) if may_retry and result.gait.on_the_spot else result


def travel_from_feet(gait: Gait, strength: Array) -> Array:
    """Root motion. A cycle's has its own ground speed, with the surge of each step if that helps.

    Any other clip's just follows its feet, which finds a path that turns or slows more truly.
    """
    if not (has_ground_speed(gait) and (gait.loop or root_motion.ends_alike(gait))):
        return root_motion.from_feet(gait, strength)
    found, share = on_moving_ground(gait), strength[1:].mean(axis=1, keepdims=True)
    readings = gait, replace(gait, contacts=found.gait.contacts)
    travels = [_surging(each, found.travel) for each in readings] + [found.travel]
    best = min(travels, key=lambda travel: with_ground(gait, travel).slip_mm)
    return np.vstack([np.zeros(3), (share * np.diff(best, axis=0)).cumsum(axis=0)])


def _surging(gait: Gait, ground: Array) -> Array:
    """The feet's own travel. What it lacks of the `ground`'s is made up in flight, or on heels."""
    gait = _without_drags(gait, ground)
    own = root_motion.from_feet(gait, np.ones(gait.contacts.toes.shape), skimming=False)
    missing = np.diff(ground - root_motion.steady(own, gait), axis=0)
    down = gait.contacts.down
    for held in (down.any(axis=(1, 2)), down[:, :, BALL].any(axis=1)):
        free = signals.blur(1.0 * ~(held[1:] & held[:-1]), root_motion.JITTER * gait.clip.fps)
        if free.mean() > FLIGHT:
            missing *= free[:, None] / free.mean()
            break
    return own + np.vstack([np.zeros(3), missing.cumsum(axis=0)])


def _without_drags(gait: Gait, ground: Array) -> Gait:
    """Without the contacts that drag while another keeps pace. To follow them jerks the body."""
    down, steps = gait.contacts.down.copy(), np.diff(ground, axis=0)[:, None, None]
    astray = rot.norm(rot.horizontal(np.diff(gait.points, axis=0) + steps))
    keeping_up, held = astray < root_motion.KEEPING_UP * rot.norm(steps), down[1:] & down[:-1]
    others = (held & keeping_up).any(axis=(1, 2), keepdims=True)
    down[1:] &= ~(held & ~keeping_up & others)
    return replace(gait, contacts=replace(gait.contacts, down=down))


def _against_ground(
    cleanup: Cleanup, gait: Gait, settings: CleanSettings, inputs: CleanInputs
) -> CleanResult:
    found = on_moving_ground(gait)
    result = cleanup(found.gait, settings, replace(inputs, keeps_path=True))
    if not result.skipped:
        return _put_back(result, result.gait, found.travel)
    result = replace(result, gait=gait, removed=found.travel)
    return replace(result, notes=(*result.notes, result.speed_note()))


def _stays(gait: Gait, settings: CleanSettings) -> bool:
    if settings.in_place or settings.method not in ("balanced", "root"):  # which can move a root
        return gait.on_the_spot
    return settings.method == "balanced" and has_ground_speed(gait)


def _without_own_travel(result: CleanResult, settings: CleanSettings) -> CleanResult:
    moving, travel = result.gait, root_motion.own_travel(result.gait)
    if settings.method != "root":
        moving, travel = root_motion.with_steady_root(moving, travel)
    result = replace(result, travel=result.travel - travel)
    return _put_back(result, moving, travel) if travel.any() else result


def _put_back(result: CleanResult, moving: Gait, travel: Array) -> CleanResult:
    """With `moving`, less its travel, as the result's motion."""
    clip, hips = root_motion.with_travel(moving, -travel), result.hips
    if result.inputs.surface:  # it treads the slope where it is, and does not rise off it
        rise = root_motion.steady(hips, result.given)[:, [2]] * rot.UP
        clip, hips = climb.shifted(moving, clip, -rise), hips - rise
    result = replace(result, hips=hips, removed=travel).measured_on(moving.redetected(clip))
    no_cycle = () if has_ground_speed(result.gait) else (Note("no_cycle"),)
    return replace(result, notes=(*result.notes, result.speed_note(), *no_cycle))
