"""Where each foot should be, whichever way the leg then reaches it."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from ...motion import layout, signals
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...motion.spans import Spans
from ..contacts.foot import BALL, HEEL, foot_turns
from ..contacts.gait import Gait
from .grounding import Grounding, bent, grounding, normal_of
from .terrain import Terrain
from .uneven.swings import clear_swings

FADE_TRAVEL = 1.2  # times a correction's size: how far the foot goes while that fades
LEAST_TRAVEL = 0.1  # leg lengths
QUICKEST_FADE = 0.16  # seconds
CARRY = 0.03  # seconds for which the ground still slides under a foot that has left it
TURN_FADE = 0.2  # seconds
EDGE = 0.03  # seconds over which a hold takes effect, so that a landing keeps its shape
STEADYING = 0.025  # seconds; a planted foot's faster wobbles are jitter
SNAP = np.radians(2)  # in one frame, beyond the turn of the frames around it
NOISY_PIVOT = 4.0  # radians that a flat foot seems to turn, for each leg length of noise
PIVOT = np.radians([8, 16])  # a flat foot that turns by less is held, and by more is let turn


@dataclass(frozen=True, eq=False)
class FootGoal:
    ankle: Array  # (frames, 3)
    turn: Array  # (frames, 4), the ankle's world rotation
    points: Array  # (frames, heel and ball, 3)
    ground: Array  # (frames, heel and ball): the height that neither may go below
    carried: Array  # (frames, 3): from the foot's own ground to the one that it now walks on
    held: Array  # (frames,), true in the stances that are being held
    edges: Array  # (frames, 2): the last held frame and the next
    shares: Array  # (frames, 2): how much of the correction on each of those reaches this frame
    sole: Grounding | None = None  # where the foot has one
    slope: Array | None = None  # (frames, 4): from the level to the ground, where that is uneven


def foot_goal(gait: Gait, foot: int, strength: Array, terrain: Terrain, fade: float) -> FootGoal:
    """The pose that takes (frames,) `strength` of each slide out, fading over `fade` seconds."""
    fps, leg, every = gait.clip.fps, gait.legs[foot], gait.stance_spans
    chosen = every.columns == foot
    if not terrain.followed:  # a given surface carries even the feet that are let slide
        chosen &= every.max(strength[every.frames]) > 0
    spans, down = every[chosen], np.zeros((len(strength), 2), bool, order="F")
    down[spans.frames] = spans.of(gait.contacts.down)
    held, ankle = down.any(axis=1), gait.pose.position(leg.ankle)

    turn = gait.pose.rotation(leg.ankle)
    noise, eased = gait.contacts.noise.size, _glitch_correction(gait, foot, down)
    calmed = rot.multiply(rot.from_rotvec(eased), turn) if eased.any() else turn
    steadying = eased + rotation_correction(calmed, down, fps, noise)
    steadying *= signals.blur(strength, EDGE * fps)[:, None]
    correction, track = rot.from_rotvec(steadying), terrain.tracks[foot] if terrain.tracks else None
    arms = gait.points[:, foot] - ankle[:, None]
    if track:
        ankle, correction = ankle + track.landing, rot.multiply(track.tilt, correction)
    points = ankle[:, None] + rot.rotate(correction[:, None], arms)

    shift = _slide_correction(gait, foot, points, down, strength)
    if track:
        for stance in compress(gait.stances, chosen):
            move = track.footholds[stance].placement(points + shift[:, None], down)
            shift[stance.start : stance.stop] += move
    else:
        shift[spans.frames] += spans.each(_placement(chosen, points, shift, strength, terrain))
    lifted = np.zeros(len(held))
    if terrain.followed:
        lifted[spans.frames] = spans.each(spans.mean(shift[spans.frames, 2]))
        lifted = signals.bridge(lifted, held)
    onto = track.carried if track else rot.upward(lifted)
    shift -= onto
    edges, shares = _fade_weights(gait, foot, shift, held, fade)
    since = CARRY * np.tanh((np.arange(len(held))[:, None] - edges) / (CARRY * fps))
    drift = layout.take(gait.contacts.drift * strength[:, None], edges)
    carried = layout.take(shift, edges) - drift * since[..., None]
    shift = (carried * shares[..., None]).sum(axis=1) + onto

    heights = points[..., 2] + shift[:, [2]]
    if track:
        ground = track.under(points + shift[:, None])
    else:
        ground = terrain.under(foot, gait.points[:, foot], points + shift[:, None], down)
    clearing = 0.04 if terrain.followed else 0.015  # seconds
    sunk = np.maximum(ground - heights, 0).max(axis=1)
    clear = signals.envelope(sunk, clearing * fps) * signals.inside(~held, (clearing + 0.045) * fps)
    shift[:, 2] += clear
    if terrain.followed and not track:
        onto[:, 2] += clear
    turn, sole, slope = rot.multiply(correction, turn), None, track.slope if track else None
    shin, _, toes = foot_turns(gait.pose, leg)
    if track:  # the skin keeps its shape for now, since the shin is not yet posed
        shin = rot.multiply(track.tilt, shin)
    turns = shin, turn, rot.multiply(correction, toes)
    if terrain.grounds is not None:
        under = terrain.grounds[:, foot]
        share = np.ones(len(held)) if terrain.followed else signals.blur(strength, EDGE * fps)
        sole = grounding(leg, ankle + shift, turns, under, held, share, fps, slope)
        shift += sole.rise[:, None] * normal_of(slope)
        room = (sole.lowest - under).clip(0)[:, None]
        ground = np.maximum(ground, points[..., 2] + shift[:, [2]] - room)
    if track:
        turns = bent(track.sole, turns, sole.toe_bend) if sole else turns
        move, room = clear_swings(track, ankle + shift, turns, held, fps)
        shift += move
        ground = np.maximum(ground, points[..., 2] + shift[:, [2]] - room[:, None])
    points = points + shift[:, None]
    return FootGoal(ankle + shift, turn, points, ground, onto, held, edges, shares, sole, slope)


def _fade_weights(
    gait: Gait, foot: int, shift: Array, held: Array, fade: float
) -> tuple[Array, Array]:
    """A correction fades as the foot travels, so that a foot slow to leave is not pulled back."""
    fps, frames = gait.clip.fps, np.arange(len(held))
    edges = layout.stack(signals.neighbours(held))
    known = np.isfinite(edges)
    edges = np.where(known, edges, frames[:, None]).astype(int)
    velocity = signals.slope(gait.points[:, foot], STEADYING * fps) * fps
    speed = rot.norm(velocity - gait.contacts.drift[:, None]).min(axis=1)
    sizes = (layout.take(rot.norm(shift), edges) * known).max(axis=1)
    distance = np.maximum(FADE_TRAVEL * sizes, LEAST_TRAVEL * gait.leg_length)
    rate = np.maximum(np.minimum(speed / distance, 1 / QUICKEST_FADE), 1 / fade)
    clock = signals.integral(rate / fps)
    away = np.abs(layout.take(clock, edges) - clock[:, None])
    room = np.where(known.all(axis=1) & ~held, np.minimum(away.sum(axis=1), 1), 1)
    shares = signals.ease_out(away / room[:, None]) * known
    shares[held, 1] = 0
    return edges, shares


def _glitch_correction(gait: Gait, foot: int, down: Array) -> Array:
    """Rotation vectors that spread out a glitch in which the foot snaps round a steady ankle.

    Holding the ball through one would throw the ankle, and so the knee.
    """
    ankle = gait.legs[foot].ankle
    spin = rot.spin(gait.pose.rotation(ankle))
    paths = gait.points[:, foot, BALL], gait.pose.position(ankle)
    moves = (np.diff(path, axis=0) for path in paths)
    snap, ball, joint = (v - signals.running_median(v) for v in (spin, *moves))
    glitch = (rot.norm(snap) > SNAP) & (rot.norm(ball) > 2 * rot.norm(joint))
    glitch &= down[1:, BALL] & down[:-1, BALL] & ~gait.contacts.on_heel[:, foot]
    steps = layout.running_sum(snap * glitch[:, None])
    return signals.blur(steps, TURN_FADE / 2 * gait.clip.fps) - steps if glitch.any() else steps


def rotation_correction(turn: Array, down: Array, fps: float, noise: float) -> Array:
    """Rotation vectors that still a flat foot and calm one on its ball, but spare a pivot."""
    turn = rot.continuous(turn)
    smooth = rot.unit(signals.smoothed(turn, STEADYING * fps))
    calming = rot.to_rotvec(rot.between(turn, smooth))
    # What stands far out from the foot's usual wobble is a quick move, and is meant.
    size = rot.norm(calming)
    most = 3 * signals.median(size[down[:, BALL]]) if down[:, BALL].any() else 0.0
    calming *= (np.minimum(size, most) / np.maximum(size, 1e-12))[:, None]
    calming *= signals.inside(down[:, BALL], 2 * EDGE * fps)[:, None]

    flat = signals.inside(down.all(axis=1), EDGE * fps) > 0.5
    runs = Spans.runs(flat)
    turns, smooth = runs.of(turn), runs.of(smooth)
    turned = 2 * rot.norm(runs.max(smooth) - runs.min(smooth)) - NOISY_PIVOT * noise
    share = runs.each(signals.ease_out((turned - PIVOT[0]) / (PIVOT[1] - PIVOT[0])))
    to_usual = rot.to_rotvec(rot.between(turns, runs.each(rot.unit(runs.mean(turns)))))
    stilling = np.zeros_like(calming)
    stilling[runs.frames] = share[:, None] * (to_usual - runs.of(calming))
    return calming + signals.fade_outward(stilling, flat, TURN_FADE * fps, EDGE * fps)


def support(gait: Gait, foot: int, down: Array) -> Array:
    """(frames − 1, heel and ball): how firmly each point bears the foot, from one frame on."""
    edge, both, stance = EDGE * gait.clip.fps, down[1:] & down[:-1], down.any(axis=1)
    firm = signals.inside(stance[1:] & stance[:-1], edge)
    ball = signals.inside(both[:, BALL] & ~gait.contacts.on_heel[:, foot], edge)
    # A heel takes over only if it is down; on tiptoe the ball eases in alone.
    heel = (firm - ball) * both[:, HEEL]
    return layout.stack((heel, ball))


def _slide_correction(gait: Gait, foot: int, points: Array, down: Array, strength: Array) -> Array:
    """A running sum of what must be taken off the foot's travel to keep its support still."""
    shares, stance = support(gait, foot, down), down.any(axis=1)
    slide = (shares[..., None] * np.diff(points, axis=0)).sum(axis=1)
    arriving = (stance[1:] & stance[:-1]) - shares.sum(axis=1)
    slide += arriving[:, None] * gait.contacts.drift[1:] / gait.clip.fps
    # A quick foot goes from heel to ball between two frames, and its slip is measured at the ball.
    rolls = stance[1:] & stance[:-1] & ~(down[1:] & down[:-1]).any(axis=1)
    slide[rolls, :2] = np.diff(points[:, BALL, :2], axis=0)[rolls]
    slide *= np.minimum(strength[1:], strength[:-1])[:, None]
    return layout.running_sum(-slide)


def _placement(
    chosen: Array, points: Array, shift: Array, strength: Array, terrain: Terrain
) -> Array:
    """(stances, 3): what puts each `chosen` one on its ground, and disturbs it least."""
    spans = terrain.gait.stance_spans[chosen]
    shift = layout.take(shift, spans.frames)
    moves = -spans.median(shift)
    placed = layout.take(points, spans.frames) + (shift + spans.each(moves))[:, None]
    rises = terrain.rises(chosen, placed, spans.of(terrain.gait.contacts.down))
    moves[:, 2] += rises if terrain.followed else rises * spans.mean(strength[spans.frames])
    return moves
