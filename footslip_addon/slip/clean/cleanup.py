"""Remove slip: mend the clip, plant its feet, and keep the result only if it is better."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from ...notes import Note
from ..contacts.floor import find_plants
from ..contacts.gait import Gait
from ..measure.doubts import doubt_on
from ..measure.ground_speed import has_ground_speed, on_moving_ground
from ..measure.steps import LEAST_SLIP, Step, counted_steps, mean_slip, measure_steps, reportable
from . import climb, repair, root_motion
from .hold import LEFT_OVER, Attempt, hold_feet, hold_once, meant_slides
from .recover_root import root_correction
from .result import CleanResult, slip_left
from .settings import NOTICEABLE_STRETCH, CleanInputs, CleanSettings
from .terrain import is_grounded, soles_need_mending

PLANTED = 2.0  # mm; a step that slips less needs no cleaning
UNSEEN = 5.0  # mm; no published threshold is lower
LEAST_GAIN = (1.0, 0.15)  # of a pass, beyond that: in mm, and as a share of the first 100 mm
OFF_THE_FLOOR = 0.015  # leg lengths by which a plant may sink or hover and need no cleaning
MOVED_ON = 0.1  # leg lengths
MOST_PASSES = 6
NEARLY_PLANTED = 1.5  # mm of median slip, under which only the steps that slip are held
LEAST_ON_THE_SPOT = 1.5  # seconds
RELEASED = ("released", "try_root_method")  # the notes on steps that were left to slide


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
    result = _until_settled(mended, settings, inputs)
    if gait.legs[0].sole and not notes and result.skipped and result.ignored.any():
        return result  # its feet tread, perhaps in water, so the floor is not known to be there
    placed, lift, last = result.gait, 0.0, tuple[Note, ...]()
    if inputs.moves_to_floor(settings):
        placed, last = repair.levelled(placed, inputs.floor)  # a tilt that the slip had hidden
        placed, lift, lifted = repair.on_the_floor(placed, inputs.floor)
        last += lifted
    if not inputs.surface:
        placed, cleared = repair.soles_cleared(placed, settings.ground, inputs.floor, strength)
        last += cleared
    if not notes + last:
        return result
    kept = result.notes[1:] if result.skipped else result.notes
    notes += (*(note for note in kept if note.code not in {n.code for n in last}), *last)
    travel = result.travel + lift * rot.UP
    result = replace(result, gait=placed, travel=travel, notes=notes, skipped=False)
    if last and result.removed.any():  # a sole that was lifted can change the stances
        return result.measured_on(placed.redetected(placed.clip))
    return result


def plant(gait: Gait, settings: CleanSettings, inputs: CleanInputs) -> CleanResult:
    """One pass that only holds the feet, for motion whose root and floor are as they should be."""
    before = _measured(gait, settings, inputs)
    if reason := _nothing_to_do(before, settings):
        return _skipped(before, reason)
    slips = before.slip_beyond(LEAST_SLIP) or _asks_more(inputs, settings)
    root = settings.method == "root"
    if not slips and (root or is_grounded(before.given, settings.ground, inputs.floor)):
        return _skipped(before, "no_slip")
    after = _held(before, before.given, inputs.strengths(gait, settings), settings, hold_feet)
    if _is_worse(after) and not _asks_more(inputs, settings):
        return _skipped(before, "no_improvement", after)
    return after


def hold_only(gait: Gait, settings: CleanSettings, inputs: CleanInputs) -> CleanResult:
    """As `plant`, but not judged: holding a few steps says little about the whole clip's slip."""
    before = _measured(gait, settings, inputs)
    return _held(before, before.given, inputs.strengths(gait, settings), settings, hold_once)


def _until_settled(gait: Gait, settings: CleanSettings, inputs: CleanInputs) -> CleanResult:
    """Still feet can show a contact that was hidden, so go on until a pass is not worth making.

    Cleaning the result again then tries that same pass, and drops it too. A strength between 0 and
    1 would compound, and so would a budget of the user's, so those get one pass.
    """
    result = _pass(gait, settings, inputs, forced=_asks_more(inputs, settings))
    # Jitter that is kept on some frames would have the others filtered in every pass.
    whole = np.isin(
        inputs.strengths(gait, settings), 1 if gait.contacts.noise.jitter else (0, 1)
    ).all()
    if result.skipped or not whole or settings.changed().keys() & {"max_hips", "max_stretch"}:
        return result
    passes = [result]
    while len(passes) < MOST_PASSES:
        again = _pass(passes[-1].gait, replace(settings, in_place=False), inputs, known=passes[-1])
        if again.skipped:
            break
        passes.append(again)
    if len(passes) == 1:
        return result
    notes: dict[str, Note] = {}
    for note in (note for each in passes for note in each.notes):
        if note.code == "ground_speed" or note.code not in notes:
            notes[note.code] = note
    settled = replace(
        passes[-1],
        given=result.given,
        before_mm=result.before_mm,
        hips=np.sum([each.hips for each in passes], axis=0),
        travel=np.sum([each.travel for each in passes], axis=0),
        notes=tuple(notes.values()),
    ).measured_on(passes[-1].gait)
    if settled.after_mm < LEFT_OVER:  # a later pass held the steps that an earlier one let go
        kept = (note for note in settled.notes if note.code not in RELEASED)
        settled = replace(settled, notes=tuple(kept))
    return result if _is_worse(settled) else settled


def _pass(
    gait: Gait,
    settings: CleanSettings,
    inputs: CleanInputs,
    forced: bool = False,
    known: CleanResult | None = None,
) -> CleanResult:
    """Steady the legs, recover the root and hold the feet. `known` has this gait's steps."""
    before = _measured(gait, settings, inputs, known)
    excess = before.slip_beyond(PLANTED)
    slips = excess > LEAST_GAIN[0] and (
        before.before_mm > LEFT_OVER or before.slip_beyond(UNSEEN) > 0
    )
    if not forced and (reason := _nothing_to_do(before, settings)):
        return _skipped(before, reason)
    strength = inputs.strengths(gait, settings)
    moving, notes = repair.steadied(before.given, strength)
    correction = _root_correction(before, moving, strength, settings)
    far = rot.norm(correction - correction.mean(axis=0)).max() > OFF_THE_FLOOR * gait.leg_length
    mended = bool(notes or far)
    uneven = inputs.moves_to_floor(settings) and not _is_even(before.given)
    sunk = not known and soles_need_mending(before.given, settings.ground, inputs.floor)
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
    # Another pass would find another ground speed, so a cycle on the spot is tried twice in one.
    after = _held(
        before, moving, strength, settings, hold_feet if before.removed.any() else hold_once
    )
    better = mended or sunk or _gains(before, after) or (uneven and _is_even(after.gait))
    if not forced and (_is_worse(after) or not better):
        return _skipped(before, "no_improvement" if excess else "no_slip", after)
    if sunk:
        notes += (Note("soles_grounded"),)
    return replace(after, travel=after.travel + correction, notes=notes + after.notes)


def _measured(
    gait: Gait, settings: CleanSettings, inputs: CleanInputs, known: CleanResult | None = None
) -> CleanResult:
    """The clip as it is. A cycle that is to stay on the spot is measured against its own ground."""
    none, root = np.zeros((len(gait.clip), 3)), settings.method == "root"
    moving, ground = gait, none
    stays = gait.on_the_spot
    if not settings.in_place and settings.method in ("balanced", "root"):  # which can move a root
        stays = not root and has_ground_speed(gait)
    if stays:
        found = on_moving_ground(gait)
        moving, steps, ground = found.gait, found.steps, found.travel
    else:
        steps = known.steps if known and not known.removed.any() else measure_steps(gait)
    ignored = (
        np.zeros(len(none), bool)
        if root or moving.on_the_spot or moving.pinned
        else moving.treading
    )
    mm = mean_slip(steps, gait.clip.fps, ignored)
    return CleanResult(gait, moving, inputs, steps, mm, mm, none, none, ground, ignored)


def _held(
    before: CleanResult, moving: Gait, strength: Array, settings: CleanSettings, hold: Hold
) -> CleanResult:
    """Run the method on `moving`, which is `before.given` after any repairs."""
    gait, inputs, ground = before.gait, before.inputs, before.removed
    travel, notes = before.travel, tuple[Note, ...]()
    if settings.method != "root":
        own = before.steps if moving is before.given else measure_steps(moving)
        held = hold(moving, own, strength, inputs, settings)
        after, steps, notes = held.gait, held.steps, held.notes
    elif settings.in_place:
        after, steps = moving, before.steps
    else:
        travel = root_motion.from_feet(moving, strength)
        after = moving = moving.redetected(root_motion.with_travel(moving, travel))
        steps = measure_steps(after)
        if gait.on_the_spot:
            notes = (Note("travels", speed=root_motion.speed_of(travel, gait)),)
    after_mm = slip_left(before.given, after, steps, before.ignored)
    hips = np.subtract(*(each.pose.position(gait.legs[0].hip) for each in (after, moving)))
    if settings.in_place and not ground.any():
        ground = root_motion.own_travel(moving)
        if settings.method != "root":
            after, ground = root_motion.with_steady_root(after, ground)
        travel = travel - ground
    if ground.any():
        clip = root_motion.with_travel(after, -ground)
        if inputs.surface:  # it treads the slope where it is, and does not rise off it
            rise = root_motion.steady(hips, moving)[:, [2]] * rot.UP
            clip, hips = climb.shifted(gait, clip, -rise), hips - rise
        after = gait.redetected(clip)
    if inputs.surface:  # so that on a control rig the hands climb with the rest
        followed = signals.trend(hips, 0.15 * gait.clip.fps)[0]
        if (far := rot.norm(rot.horizontal(followed)).max()) > MOVED_ON * gait.leg_length:
            notes += (Note("steps_moved", mm=1e3 * far),)
        else:
            followed *= rot.UP
        travel = travel + followed
    result = replace(
        before, gait=after, steps=steps, after_mm=after_mm, hips=hips, travel=travel, removed=ground
    )
    if ground.any():
        result = result.measured_on(after)
        notes += (result.speed_note(),)
        if not has_ground_speed(after):
            notes += (Note("no_cycle"),)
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
    if before.removed.any():  # it is to stay on the spot, so only noise is taken out of its path
        kept = root_motion.steady(correction, gait) if gait.contacts.noise.matters else correction
        correction -= rot.horizontal(kept)
    return correction


def _skipped(before: CleanResult, reason: str, tried: CleanResult | None = None) -> CleanResult:
    notes = [Note(reason)]
    if tried:
        notes += [note for note in tried.notes if note.code in RELEASED]
    if before.removed.any():
        notes.append(before.speed_note())
    if reason in ("no_slip", "no_improvement"):
        frames = before.inputs.numbered(before.gait)
        notes += [doubt.note for doubt in doubt_on(before.ignored, frames, "partly_in_place")]
    return replace(before, notes=tuple(notes), skipped=True)


def _gains(before: CleanResult, after: CleanResult) -> bool:
    """Whether enough slip has gone from the steps, and not only from those still found."""
    excess, steps = before.slip_beyond(PLANTED), len(before.steps)
    gain = min(excess - after.slip_beyond(PLANTED), steps * (before.before_mm - after.after_mm))
    return gain > max(LEAST_GAIN[0], LEAST_GAIN[1] * min(excess, 100))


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
        inputs.surface or inputs.ground(settings) in ("flat", "known")
    )
    return bool(regrounding or settings.in_place)


def _nothing_to_do(before: CleanResult, settings: CleanSettings) -> str | None:
    """The code of a note that says why, or None if there is work."""
    gait, fps, root = before.given, before.clip.fps, settings.method == "root"
    if settings.in_place:
        return "in_place_already" if root and before.removed.any() else None
    if not reportable(before.steps, fps):
        return "no_steps"
    if not counted_steps(before.steps, fps, before.ignored):
        return "walks_in_place"
    return None if before.inputs.strengths(gait, settings).any() else "no_strength"
