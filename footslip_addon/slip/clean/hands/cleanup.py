"""A cleanup of the whole body: the feet first, and then whatever else it rests on."""

from dataclasses import dataclass, replace

import numpy as np

from ....motion import rotations as rot
from ....motion import signals
from ....motion.clip import Clip
from ....motion.rotations import Array
from ....notes import Note
from ...contacts.arms import HANDS, hands_of
from ...contacts.floor_work import FloorWork, Touch, find_floor_work, resting_hands
from ...contacts.gait import Gait
from ...contacts.legs import pelvis
from ...measure.steps import measure_steps
from ..cleanup import PLANTED, clean
from ..hold import with_skids
from ..result import CleanResult
from ..root import root_motion
from ..settings import CleanInputs, CleanSettings
from ..strength import Range
from ..terrain import Surface
from .hold import LEAST_SHIFT, HandGoal, held_points, hips_shift, hold_hands, planted_goal
from .knees import harmed_touches, swivel_harmed
from .on_mesh import body_rise, clear_hands, feet_fit, laid, set_on

MARGIN = 0.4  # seconds either side of its contact, in which nothing is held if that harms it
MOST_SLIDE = 1.5  # times a foot's; a long stance is the rule, and the root takes a part of it
ROOT_SHARES = (0.5, 1.0)  # of the hands' slide, tried in turn
EASE = 0.06  # seconds over which the root takes to that


@dataclass(frozen=True, eq=False)
class _Held:
    gait: Gait
    hips: Array  # as in a `CleanResult`
    travel: Array
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, eq=False)
class _Laid:
    """Of a body that was laid on a mesh."""

    work: FloorWork  # as it was found on the level
    feet_fit: bool  # they are on the mesh already


def clean_body(gait: Gait, settings: CleanSettings, inputs: CleanInputs) -> CleanResult:
    """As `clean`, whose result it is unless a hand, a knee or an elbow rests on something."""
    if (mesh := inputs.surface) and settings.method == "balanced":
        work = find_floor_work(gait, inputs.floor, mesh)
        if clip := laid(gait, work, mesh):
            if settings.in_place or gait.on_the_spot or (work.hands and work.hands.on_the_spot):
                return _laid_afterwards(gait, settings, inputs, mesh)
            lying = gait.redetected(clip)
            known = _Laid(work, feet_fit(lying, work.heights(gait.points), mesh))
            return _with_laying(_without_harm(lying, known, settings, inputs), gait, lying)
    return _without_harm(gait, None, settings, inputs)


def hold_hands_only(
    feet: CleanResult, hands: Gait, settings: CleanSettings
) -> tuple[Clip, tuple[Note, ...]]:
    """After `hold_only`, and like it. The clip has any travel that the feet were measured with."""
    now = feet.given.with_clip(root_motion.with_travel(feet.gait, feet.removed))
    held = _hold(feet, replace(now, loop=feet.given.loop), FloorWork(hands), settings, ())
    return held.gait.clip, held.notes


def _laid_afterwards(
    gait: Gait, settings: CleanSettings, inputs: CleanInputs, mesh: Surface
) -> CleanResult:
    """A ground speed is level, so a crawl on the spot is cleaned before it is tilted."""
    result = _without_harm(gait, None, settings, replace(inputs, surface=None))
    level = result.gait
    if not (clip := laid(level, find_floor_work(level, inputs.floor), mesh)):
        return result
    lying, joint = level.redetected(clip), pelvis(clip.skeleton, gait.legs)
    tilt = rot.between(level.pose.rotation(joint), lying.pose.rotation(joint))[len(clip) // 2]
    given, removed = result.given.with_clip(clip), rot.rotate(tilt, result.removed)
    result = replace(result, gait=lying, given=given, removed=removed, inputs=inputs)
    return _with_laying(result, level, lying)


def _with_laying(result: CleanResult, gait: Gait, lying: Gait) -> CleanResult:
    """`lying` is the gait, laid on the mesh."""
    hip = gait.legs[0].hip
    moves = lying.pose.position(hip) - gait.pose.position(hip)
    note = Note("laid_on_mesh", mm=1e3 * rot.norm(moves).max())
    return replace(
        result,
        travel=result.travel + moves,
        notes=(note, *result.notes[result.skipped :]),
        skipped=False,
        arms=tuple(hand.leg for hand in hands_of(gait)),
    )


def _without_harm(
    gait: Gait, known: _Laid | None, settings: CleanSettings, inputs: CleanInputs
) -> CleanResult:
    """Nothing is held around a knee or an elbow that would be the worse for it."""
    result, harmed = _attempt(gait, known, settings, inputs)
    if not harmed:
        return result
    frames, margin = inputs.numbered(gait), round(MARGIN * gait.clip.fps)
    spared = [
        Range(
            "", 0, frames[max(x.start - margin, 0)], frames[min(x.stop + margin, len(frames)) - 1]
        )
        for x in harmed
    ]
    again, left = _attempt(gait, known, settings, replace(inputs, ranges=inputs.ranges + spared))
    code, best = ("touch_harmed", result) if len(left) >= len(harmed) else ("touch_spared", again)
    where = [(touch.name, frames[touch.start]) for touch in harmed]
    return replace(best, notes=(*best.notes, Note(code, touches=where)))


def _attempt(
    gait: Gait, known: _Laid | None, settings: CleanSettings, inputs: CleanInputs
) -> tuple[CleanResult, list[Touch]]:
    """The result, and the knees and elbows that it leaves worse."""
    if known and known.feet_fit:
        feet = clean(gait, replace(settings, ground="uneven"), replace(inputs, surface=None))
        feet = replace(feet, inputs=inputs)
    else:
        feet = clean(gait, settings, inputs)
    given, ground = feet.given, feet.removed
    work = known.work if known else find_floor_work(given, inputs.floor, inputs.surface)
    hands, root = work.hands, settings.method == "root"
    by_hands = not given.stances or (hands and hands.on_the_spot and not given.on_the_spot)
    if hands and root and by_hands and not settings.in_place:
        return _moved_by_hands(feet, hands, settings), []
    if not (hands or work.touches or feet.hips.any()):
        return feet, []
    if hands and hands.on_the_spot and settings.in_place and not root:
        whole = np.ones(hands.contacts.toes.shape)
        travel = root_motion.steady(root_motion.from_feet(hands, whole, skimming=False), hands)
        moving = gait.redetected(root_motion.with_travel(gait, travel))
        result, harmed = _attempt(moving, None, replace(settings, in_place=False), inputs)
        return _put_back(result, gait, travel), harmed

    clip = root_motion.with_travel(feet.gait, ground) if ground.any() else feet.clip
    start = replace(given.with_clip(given.clip if feet.skipped else clip), loop=feet.gait.loop)
    held = _Held(start, 0 * ground, 0 * ground)
    if settings.method == "balanced":
        held = _hold(feet, start, work, settings)
        if hands and held.gait is not start:
            found = find_floor_work(held.gait, inputs.floor, inputs.surface).hands
            if found and (wider := with_skids(hands, found, measure_steps(found))):
                held = _hold(feet, start, replace(work, hands=wider), settings)
    clip, harmed = held.gait.clip, list[Touch]()
    if clip is not given.clip and not root:
        carry = _carry(feet, start)
        clip = swivel_harmed(clip, given, work.touches, carry, inputs.surface)
        harmed = harmed_touches(clip, given, work.touches, carry, inputs.surface)
    if clip is start.clip:
        return _measured(replace(feet, notes=feet.notes + held.notes), hands, start), harmed
    moving = start.with_clip(clip)
    result = replace(
        feet,
        hips=feet.hips + held.hips,
        travel=feet.travel + held.travel,
        notes=feet.notes[feet.skipped :] + held.notes,
        skipped=False,
        arms=tuple(hand.leg for hand in hands_of(given)),
    )
    after = gait.redetected(root_motion.with_travel(moving, -ground) if ground.any() else clip)
    return _measured(result.measured_on(after), hands, moving), harmed


def _carry(feet: CleanResult, now: Gait) -> Array:
    """(frames, 3): how far the cleanup of the feet has taken the whole body."""
    hip = now.legs[0].hip
    return now.pose.position(hip) - feet.hips - feet.given.pose.position(hip)


def _hold(
    feet: CleanResult,
    now: Gait,
    work: FloorWork,
    settings: CleanSettings,
    shares: tuple[float, ...] = ROOT_SHARES,
) -> _Held:
    """Where the arms and the hips are not enough, hands that alone carry the body move its root."""
    hands, mesh = work.hands, feet.inputs.surface
    strength, notes = _affordable(feet, hands, settings)
    goals, travel = _goals(feet, now, work, strength), np.zeros((len(now.clip), 3))
    if all(goal.is_met for goal in goals):
        return _Held(now, travel, travel, notes)
    alone = signals.inside(~now.contacts.down.any(axis=(1, 2)), EASE * now.clip.fps)[:, None]
    start = now
    for share in shares if hands and not (now.loop or feet.removed.any()) else ():
        if rot.norm(hips_shift(now, goals)).max() < settings.max_hips * now.leg_length:
            break
        assert hands
        slide = root_motion.from_feet(hands.with_clip(start.clip), strength, skimming=False)
        moves = signals.blur(np.diff(slide, axis=0, prepend=slide[:1]), EASE * now.clip.fps)
        travel = share * (moves * alone).cumsum(axis=0)
        now = start.with_clip(root_motion.with_travel(start, travel))
        goals = _goals(feet, now, work, strength)
    if travel.any():
        notes += (Note("root_over_hands", mm=1e3 * rot.norm(travel).max()),)
    if hands and mesh and not (now.loop or work.touches):
        travel = travel + body_rise(now, goals, travel, mesh)
        now = start.with_clip(root_motion.with_travel(start, travel))
        goals = _goals(feet, now, work, strength)
    clip, hips = hold_hands(now, goals, settings)
    if hands and mesh:
        clear_hands(clip, now, work, mesh)
    return _Held(replace(now.with_clip(clip), loop=now.loop), hips, travel, notes)


def _affordable(
    feet: CleanResult, hands: Gait | None, settings: CleanSettings
) -> tuple[Array, tuple[Note, ...]]:
    """The (frames, hands) strength, which is 0 in the stances that are left as they are."""
    if not hands or hands.on_the_spot:
        return np.zeros((len(feet.clip), 2)), (Note("hands_on_the_spot"),) if hands else ()
    strength, frames = feet.inputs.strengths(hands, settings), feet.inputs.numbered(hands)
    freed, limit = [], 1e3 * MOST_SLIDE * settings.max_slide * feet.given.leg_length
    for step in measure_steps(hands):
        span = slice(step.stance.start, step.stance.off), step.stance.foot
        if step.slip_mm * strength[span].mean() > limit:
            strength[span] = 0
            freed.append((HANDS[step.stance.foot], frames[step.stance.start]))
        elif step.slip_mm < PLANTED and not (feet.hips.any() or feet.travel.any()):
            strength[span] = 0
    return strength, (Note("released", steps=freed, of=len(hands.stances)),) if freed else ()


def _goals(feet: CleanResult, now: Gait, work: FloorWork, strength: Array) -> list[HandGoal]:
    """Planted hands are to stand still, and resting ones to stay as they were."""
    given, mesh, goals = feet.given, feet.inputs.surface, []
    down = held_points(work.hands) if work.hands else np.zeros((*strength.shape, 2), bool)
    resting = np.zeros(strength.shape, bool) if feet.skipped else resting_hands(given)
    for k, hand in enumerate(hands_of(given) if down.any() or resting.any() else ()):
        carry = _carry(feet, now) + (feet.hips if mesh else 0)  # a mesh takes the whole body along
        back = given.pose.position(hand.leg.ankle) - now.pose.position(hand.leg.ankle)
        lift = (back + carry)[:, 2] * (not mesh)
        least = 1e-9 if mesh else 0.0  # a mesh carries even a hand that is let slide
        on_elbow = np.zeros(len(lift), bool)  # so that an elbow comes down where it did
        for touch in (each for each in work.touches if each.chain == hand.leg.chain):
            on_elbow[touch.start : touch.stop] = True
        goal = planted_goal(now, hand, down[:, k], strength[:, k].clip(least), lift, on_elbow)
        if mesh and work.hands:
            goal = set_on(goal, now, hand, work.hand_heights[:, k], mesh)
        for span in (slice(*run) for run in signals.runs(resting[:, k])):
            if not goal.held[span].any():
                goal.held[span], goal.shift[span] = True, back[span] + carry[span].mean(axis=0)
        goals.append(goal)
    return goals


def _put_back(result: CleanResult, gait: Gait, travel: Array) -> CleanResult:
    """On the spot again, after a cleanup of the gait with this travel."""
    note = Note("ground_speed", speed=root_motion.speed_of(travel, gait))
    if not result.skipped:
        gait = gait.redetected(root_motion.with_travel(result.gait, -travel))
    return replace(result, gait=gait, removed=travel, notes=(*result.notes, note))


def _moved_by_hands(result: CleanResult, hands: Gait, settings: CleanSettings) -> CleanResult:
    """The root method, for a body whose hands show its speed and whose feet do not."""
    travel = root_motion.from_feet(hands, result.inputs.strengths(hands, settings), skimming=False)
    if rot.norm(travel).max() < LEAST_SHIFT:
        return _measured(result, hands, result.gait)
    after = result.given.redetected(root_motion.with_travel(result.given, travel))
    note = Note("root_over_hands", mm=1e3 * rot.norm(travel).max())
    if hands.on_the_spot:
        note = Note("travels", speed=root_motion.speed_of(travel, hands))
    moved = replace(result, travel=travel, notes=(note,), skipped=False).measured_on(after)
    return _measured(moved, hands, after)


def _measured(result: CleanResult, hands: Gait | None, moving: Gait) -> CleanResult:
    """With the slip of the `hands`, whose stances are those from before the cleanup."""
    return replace(result, hands=hands).with_hand_slip(moving) if hands else result
