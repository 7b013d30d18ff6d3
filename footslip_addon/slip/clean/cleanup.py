"""Remove slip: mend the clip, plant its feet, and keep the result only if it is better."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from ...notes import Note
from ..contacts.floor import find_plants
from ..contacts.gait import Gait
from ..measure.doubts import doubt_on
from ..measure.ground_speed import has_ground_speed, measure
from ..measure.steps import LEAST_SLIP, Step, counted_steps, mean_slip, measure_steps, reportable
from . import repair
from .hold import LEFT_OVER, RELEASED, Attempt, hold_feet, hold_once, hold_with_seam, meant_slides
from .result import CleanResult, slip_left
from .root import in_place, root_motion
from .root.recover_root import root_correction
from .settings import NOTICEABLE_STRETCH, CleanInputs, CleanSettings
from .terrain import is_grounded, is_level, soles_need_mending, stands_on

PLANTED = 2.0  # mm; a step that slips less needs no cleaning
UNSEEN = 5.0  # mm; no published threshold is lower
MISJUDGED = 15.0  # mm by which one planted step with no skin may seem to slip on a slope
LEAST_GAIN = (1.0, 0.15)  # of a pass, beyond that: in mm, and as a share of the first 100 mm
OFF_THE_FLOOR = 0.015  # leg lengths by which a plant may sink or hover and need no cleaning
MOVED_ON = 0.1  # leg lengths
MOST_PASSES = 6
NEARLY_PLANTED = 1.5  # mm of median slip, under which only the steps that slip are held
LEAST_ON_THE_SPOT = 1.5  # seconds


Hold = Callable[[Gait, list[Step], Array, CleanInputs, CleanSettings], Attempt]


def clean(gait: Gait, settings: CleanSettings, inputs: CleanInputs | None = None) -> CleanResult:
    """A clip that needs nothing, or cannot be improved, comes back as the same object.

    Only the balanced method mends more than the feet. The others run once, as published.
    """
    inputs = inputs or CleanInputs()
    strength = inputs.strengths(gait, settings)
    if settings.method != "balanced" or not strength.any():
        return plant(gait, settings, inputs)
    mended, notes = repair.without_glitches(gait, inputs.numbered(gait), strength)
    if inputs.moves_to_floor(settings):
        mended, levelled = repair.levelled(mended, inputs.floor)
        notes += levelled
    return _run(partial(_mend, done=notes), mended, settings, inputs)


def plant(gait: Gait, settings: CleanSettings, inputs: CleanInputs) -> CleanResult:
    """One pass that only holds the feet, for motion whose root and floor are as they should be."""
    return _run(_root_only if settings.method == "root" else plant_once, gait, settings, inputs)


def hold_only(gait: Gait, settings: CleanSettings, inputs: CleanInputs) -> CleanResult:
    """As `plant`, but not judged: holding a few steps says little about the whole clip's slip."""
    return _held(
        _measured(gait, inputs), gait, inputs.strengths(gait, settings), settings, hold_once
    )


def plant_once(gait: Gait, settings: CleanSettings, inputs: CleanInputs) -> CleanResult:
    """As `plant`, on a ground that is still. `in_place.on_still_ground` gives any gait one."""
    before, forced = _measured(gait, inputs), _asks_more(inputs, settings)
    if reason := _nothing_to_do(before, settings):
        return _skipped(before, reason)
    slips = forced or before.slip_beyond(LEAST_SLIP)
    if not slips and is_grounded(gait, settings.ground, inputs.floor):
        return _skipped(before, "no_slip")
    after = _held(before, gait, inputs.strengths(gait, settings), settings, hold_feet)
    return _skipped(before, "no_improvement", after) if _is_worse(after) and not forced else after


def _run(
    cleanup: in_place.Cleanup, gait: Gait, settings: CleanSettings, inputs: CleanInputs
) -> CleanResult:
    may_retry = _repeatable(gait, settings, inputs)
    result = in_place.on_still_ground(cleanup, gait, settings, inputs, may_retry)
    if not inputs.surface or result.skipped:
        return result
    # The hips' trend counts as travel, so that on a control rig the hands climb with the rest.
    followed, notes = signals.smoothed(result.hips, 0.15 * gait.clip.fps), result.notes
    if (far := rot.norm(rot.horizontal(followed)).max()) > MOVED_ON * gait.leg_length:
        notes += (Note("steps_moved", mm=1e3 * far),)
    elif is_level(gait, inputs.surface):
        followed *= rot.UP
    return replace(result, travel=result.travel + followed, notes=notes)


def _repeatable(gait: Gait, settings: CleanSettings, inputs: CleanInputs) -> bool:
    """A strength between 0 and 1 would compound in a second pass, and so would a user's budget."""
    if settings.method != "balanced" or settings.changed().keys() & {"max_hips", "max_stretch"}:
        return False
    # Jitter that is kept on some frames would have the others filtered in every pass.
    whole = 1 if gait.contacts.noise.jitter else (0, 1)
    return bool(np.isin(inputs.strengths(gait, settings), whole).all())


def _root_only(gait: Gait, settings: CleanSettings, inputs: CleanInputs) -> CleanResult:
    before = _measured(gait, inputs, counts_treading=True)
    if settings.in_place:  # the travel is all that changes
        return _skipped(before, "in_place_already") if inputs.keeps_path else before
    if reason := _nothing_to_do(before, settings):
        return _skipped(before, reason)
    if not before.slip_beyond(LEAST_SLIP):
        return _skipped(before, "no_slip")
    travel = in_place.travel_from_feet(gait, inputs.strengths(gait, settings))
    notes = (Note("travels", speed=root_motion.speed_of(travel, gait)),) if gait.on_the_spot else ()
    after = replace(before, travel=travel, notes=notes)
    after = after.measured_on(gait.redetected(root_motion.with_travel(gait, travel)))
    if _is_worse(after):
        return _skipped(before, "no_improvement")
    return replace(after, before_mm=measure(gait).slip_mm) if has_ground_speed(gait) else after


def _mend(
    gait: Gait, settings: CleanSettings, inputs: CleanInputs, done: tuple[Note, ...]
) -> CleanResult:
    """The passes, and then the floor. `done` tells of what was mended before them."""
    result = _until_settled(gait, settings, inputs)
    if gait.legs[0].sole and not done and result.skipped and result.ignored.any():
        return result  # its feet tread, perhaps in water, so the floor is not known to be there
    placed, lift, last = result.gait, 0.0, tuple[Note, ...]()
    if inputs.moves_to_floor(settings):
        placed, last = repair.levelled(placed, inputs.floor)  # a tilt that the slip had hidden
        placed, lift, lifted = repair.on_the_floor(placed, inputs.floor)
        last += lifted
    if not inputs.surface:
        strength = inputs.strengths(gait, settings)
        placed, cleared = repair.soles_cleared(placed, settings, inputs, strength)
        last += cleared
    if not done + last:
        return result
    said = {note.code for note in last}
    kept = (note for note in result.notes[result.skipped :] if note.code not in said)
    travel = result.travel + lift * rot.UP
    return replace(result, gait=placed, travel=travel, notes=(*done, *kept, *last), skipped=False)


def _until_settled(gait: Gait, settings: CleanSettings, inputs: CleanInputs) -> CleanResult:
    """Still feet can show a contact that was hidden, so go on until a pass is not worth making.

    Cleaning the result again then tries that same pass, and drops it too.
    """
    stands = inputs.surface and not settings.in_place and stands_on(gait, inputs.surface)
    if stands and not gait.legs[0].sole:  # heels with no skin are misjudged on a slope
        before = _measured(gait, inputs)
        if before.before_mm < UNSEEN and not before.slip_beyond(MISJUDGED):
            return _skipped(before, "no_slip")
    first = partial(_pass, gait, settings, inputs, _asks_more(inputs, settings) and not stands)
    result, passes = first(), 1
    if result.skipped or not _repeatable(gait, settings, inputs):
        return result
    climbs = bool(inputs.surface and not is_level(gait, inputs.surface))
    while passes < MOST_PASSES and (further := _with_another_pass(result, settings, climbs)):
        result, passes = further, passes + 1
    # Passes seldom add up to worse, and keeping the first would cost a whole copy of the clip.
    return first() if passes > 1 and _is_worse(result) else result


def _with_another_pass(
    settled: CleanResult, settings: CleanSettings, climbs: bool
) -> CleanResult | None:
    again = _pass(settled.gait, replace(settings, in_place=False), settled.inputs, known=settled)
    if again.skipped:
        return None
    both = settled.followed_by(again)
    loosens = climbs and both.after_mm > settled.after_mm / 2 and _loosens(settled, both)
    return None if loosens else both


def _pass(
    gait: Gait,
    settings: CleanSettings,
    inputs: CleanInputs,
    forced: bool = False,
    known: CleanResult | None = None,
) -> CleanResult:
    """Steady the legs, recover the root and hold the feet. `known` has this gait's steps."""
    before = _measured(gait, inputs, known)
    excess = before.slip_beyond(PLANTED)
    slips = excess > LEAST_GAIN[0] and (
        before.before_mm > LEFT_OVER or before.slip_beyond(UNSEEN) > 0
    )
    if not forced and (reason := _nothing_to_do(before, settings)):
        return _skipped(before, reason)
    strength = inputs.strengths(gait, settings)
    moving, notes = repair.steadied(gait, strength)
    correction = _root_correction(before, moving, strength, settings)
    far = rot.norm(correction - correction.mean(axis=0)).max() > OFF_THE_FLOOR * gait.leg_length
    mended = bool(notes or far)
    uneven = inputs.moves_to_floor(settings) and not _is_even(gait)
    grounded = known or (inputs.surface and not forced)
    sunk = not grounded and soles_need_mending(gait, settings.ground, inputs.floor)
    if not (forced or slips or mended or uneven or sunk):
        return _skipped(before, "no_slip")
    if far and not np.isin(strength, (0, 1)).all():
        strength = 1 - np.sqrt(1 - strength)  # for the root and then the legs, each in turn
        correction = _root_correction(before, moving, strength, settings)
    if not (mended or gait.pinned or gait.contacts.noise.matters):
        correction = np.zeros_like(correction)  # the legs can take up so little
    if correction.any():
        moving = root_motion.carried(moving, correction)
    if far:
        notes += (Note("root_recovered", mm=1e3 * rot.norm(correction).max()),)
    if slips and not (forced or mended or sunk or gait.loop):
        strength *= _worth_holding(before)
    hold: Hold = hold_once if mended else hold_with_seam  # a new root has no seam to keep
    # A cycle's feet often land faster than they stand, as holding them shows. Paws skim a slope.
    if inputs.keeps_path or (inputs.surface and len(gait.legs) > 2):
        hold = hold_feet
    after = _held(before, moving, strength, settings, hold)
    better = mended or sunk or _gains(before, after) or (uneven and _is_even(after.gait))
    if not forced and (_is_worse(after) or not better):
        return _skipped(before, "no_improvement" if excess else "no_slip", after)
    if sunk:
        notes += (Note("soles_grounded"),)
    return replace(after, travel=after.travel + correction, notes=notes + after.notes)


def _measured(
    gait: Gait, inputs: CleanInputs, known: CleanResult | None = None, counts_treading: bool = False
) -> CleanResult:
    """The clip as it is."""
    none, steps = (
        np.zeros((len(gait.clip), 3), order="F"),
        known.steps if known else measure_steps(gait),
    )
    whole = counts_treading or gait.on_the_spot or gait.pinned
    ignored = np.zeros(len(none), bool) if whole else gait.treading
    mm = mean_slip(steps, gait.clip.fps, ignored)
    return CleanResult(gait, gait, inputs, steps, mm, mm, none, none, none, ignored)


def _held(
    before: CleanResult, moving: Gait, strength: Array, settings: CleanSettings, hold: Hold
) -> CleanResult:
    """Run the method on `moving`, which is `before.given` after any repairs."""
    own = before.steps if moving is before.given else measure_steps(moving)
    held = hold(moving, own, strength, before.inputs, settings)
    after_mm = slip_left(before.given, held.gait, held.steps, before.ignored)
    hips = np.subtract(*(each.pose.position(moving.legs[0].hip) for each in (held.gait, moving)))
    result = replace(before, gait=held.gait, steps=held.steps, after_mm=after_mm, hips=hips)
    notes = held.notes
    if 100 * result.stretch > NOTICEABLE_STRETCH + 0.01:
        notes += (Note("visible_stretch", percent=NOTICEABLE_STRETCH),)
    return replace(result, notes=notes)


def _worth_holding(before: CleanResult) -> Array:
    """(frames, feet). If most stances are planted, only those that slip and those beside them."""
    if np.median([step.slip_mm for step in before.steps]) >= NEARLY_PLANTED:
        return np.ones(before.given.contacts.toes.shape, bool)
    frames = np.zeros(len(before.clip), bool)
    for stance in (step.stance for step in before.steps if step.slip_mm > PLANTED):
        frames[stance.start : stance.off] = True
    chosen = np.zeros(before.given.contacts.toes.shape, bool)
    for stance in before.given.stances:
        chosen[stance.start : stance.off, stance.foot] = frames[stance.start : stance.off].any()
    return chosen


def _root_correction(
    before: CleanResult, gait: Gait, strength: Array, settings: CleanSettings
) -> Array:
    """(frames, 3) metres. A loop's root was made to meet itself, so it is left."""
    if gait.loop and not gait.pinned:
        return np.zeros((len(gait.clip), 3))
    if not gait.pinned:
        # A root that only falters for a step is wrong, and is not walking on the spot.
        stays = signals.debounce(gait.treading, 0, LEAST_ON_THE_SPOT * gait.clip.fps)
        strength = strength * ~(stays[:, None] | meant_slides(gait))
    correction = root_correction(gait, strength, not before.inputs.moves_to_floor(settings))
    if before.inputs.keeps_path:  # only noise is taken out of its path
        kept = root_motion.steady(correction, gait) if gait.contacts.noise.matters else correction
        correction -= rot.horizontal(kept)
    return correction


def _skipped(before: CleanResult, reason: str, tried: CleanResult | None = None) -> CleanResult:
    notes = [Note(reason)]
    if tried:
        notes += [note for note in tried.notes if note.code in RELEASED]
    if reason in ("no_slip", "no_improvement"):
        frames = before.inputs.numbered(before.gait)
        notes += [doubt.note for doubt in doubt_on(before.ignored, frames, "partly_in_place")]
    return replace(before, notes=tuple(notes), skipped=True)


def _gains(before: CleanResult, after: CleanResult) -> bool:
    """Whether enough slip has gone from the steps, and not only from those still found."""
    excess, steps = before.slip_beyond(PLANTED), len(before.steps)
    gain = min(excess - after.slip_beyond(PLANTED), steps * (before.before_mm - after.after_mm))
    return gain > max(LEAST_GAIN[0], LEAST_GAIN[1] * min(excess, 100))


def _loosens(settled: CleanResult, again: CleanResult) -> bool:
    """Whether the first plants slip again. On a slope, a later pass may misjudge the heels."""
    given = settled.given
    before, after = (
        max((step.slip_mm for step in measure_steps(given.with_clip(each.clip))), default=0.0)
        for each in (settled, again)
    )
    return after > max(before, PLANTED)


def _is_worse(result: CleanResult) -> bool:
    return result.after_mm > max(result.before_mm, LEAST_SLIP)


def _is_even(gait: Gait) -> bool:
    """Whether no plant on a level floor sinks or hovers."""
    plants = find_plants(gait)
    astray = np.abs(plants.unevenness) > OFF_THE_FLOOR * gait.leg_length
    return bool(plants.levels.any() or not astray.any())


def _asks_more(inputs: CleanInputs, settings: CleanSettings) -> bool:
    """Whether the clip is to change even if its slip does not."""
    regrounding = settings.method != "root" and (
        inputs.surface or inputs.all_on_floor or settings.ground == "flat"
    )
    return bool(regrounding or settings.in_place)


def _nothing_to_do(before: CleanResult, settings: CleanSettings) -> str | None:
    """The code of a note that says why, or None if there is work."""
    gait, fps = before.given, before.clip.fps
    if settings.in_place:
        return None
    if not reportable(before.steps, fps):
        return "no_steps"
    if not counted_steps(before.steps, fps, before.ignored):
        return "walks_in_place"
    return None if before.inputs.strengths(gait, settings).any() else "no_strength"
