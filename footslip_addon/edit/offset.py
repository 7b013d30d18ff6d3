"""Change the pose at a few frames, spread the change, and keep the feet where they stood."""

from dataclasses import replace

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Clip, Pose
from ..motion.rotations import Array
from ..notes import Note
from ..slip.clean.ik_bones import move_followers
from ..slip.contacts.foot import leftward
from ..slip.contacts.gait import Gait
from ..slip.contacts.legs import Legs, hips_joint
from ..slip.measure.ground_speed import measure
from ..words import nearest
from . import notation
from .move_foot import reach_leg
from .result import PLANTED, EditInput, EditResult, plant_feet, with_contacts, without_cleanup
from .settings import OffsetSettings

WILDEST = 3.0  # times the largest key, that the change may swing to between keys
LIFTED = 0.04  # leg lengths; a foot whose own keys raise it this far is no longer planted
LEAVING = 0.15  # seconds in which a foot that leaves the ground is handed to its keys
MISSED = (0.001, np.radians(0.5))  # metres and radians


def body_axes(pose: Pose, legs: Legs) -> Array:
    """(frames, 3, 3): the level ahead, left and up of the body, as rows."""
    left = rot.unit(rot.horizontal(leftward(pose, legs)))
    return np.stack([rot.cross(left, rot.UP), left, left * 0 + rot.UP], axis=1)


def offset(inputs: EditInput, settings: OffsetSettings) -> EditResult:
    source = inputs.gait
    rows, joints, wanted, typed = _keyed_poses(inputs, settings.keys)
    start = plant_feet(source, settings, inputs.frames).gait if settings.clean else source
    # On the planted motion, though to the poses that the user saw.
    gait = replace(start, contacts=source.contacts) if source.spans else start
    change = _spread(gait, rows, joints, wanted, typed, settings.cutoff)
    if not settings.clean:
        raw = with_contacts(_changed(gait.clip, joints, change), gait)
        return replace(plant_feet(raw, settings), same_timing=True)
    result, names = _held(gait, joints, change, settings, inputs.frames), gait.clip.skeleton.names
    misses = rot.norm(_difference(result.clip[rows], wanted, joints).reshape(len(rows), -1, 2, 3))
    missed = [
        (names[joints[j]], inputs.frames[rows[k]], *_size(*misses[k, j]))
        for k, j in np.argwhere((misses > MISSED).any(axis=-1))
    ]
    if missed:
        result = replace(result, notes=(*result.notes, Note("keys_missed", keys=missed)))
    return replace(result, same_timing=True)


def _size(move: float, turn: float) -> tuple[float, str]:
    return (1e3 * move, "mm") if move > MISSED[0] else (np.degrees(turn), "degrees")


def _held(
    gait: Gait, joints: list[int], change: Array, settings: OffsetSettings, frames: Array
) -> EditResult:
    """The cleanup would move the hips off their keys, so it runs only if the knees fall short."""
    whole, own = (gait.unrolled(), gait.loop.middle) if gait.loop else (gait, slice(None))
    clip, down, short = _keep_feet(whole, joints, gait.loop.repeat(change) if gait.loop else change)
    held = with_contacts(clip[own], gait)
    held = replace(held, contacts=held.contacts.with_down(down[own]))
    if short > MISSED[0] or measure(held).slip_mm > PLANTED:
        return plant_feet(held, settings, frames)
    return without_cleanup(held)


def _keyed_poses(inputs: EditInput, text: str) -> tuple[Array, list[int], Clip, Array]:
    """The keyed rows and joints, the poses asked for there, and the turns as they were typed."""
    gait, names = inputs.gait, inputs.gait.clip.skeleton.names
    keys, clip = notation.pose_keys(text), gait.clip
    if not any(key.joint for key in keys):
        raise FootslipError('give keys, as in "1.2: Hips up=-0.1"')
    at = [round(inputs.time_of(key.moment) * clip.fps) for key in keys]
    rows = np.unique(at)
    pose, wanted, joints = Pose(clip[rows]), clip[rows], set()
    axes, typed = body_axes(pose, gait.legs), np.zeros(wanted.translations.shape)
    known = {name.casefold(): j for j, name in enumerate(names)} | {
        n: j for j, n in enumerate(names)
    }
    for key, k in zip(keys, np.searchsorted(rows, at), strict=True):
        if not key.joint:
            continue
        if (joint := known.get(key.joint, known.get(key.joint.casefold()))) is None:
            raise FootslipError(
                f"there is no joint {key.joint}; the nearest is {nearest(key.joint, names)}"
            )
        parent = pose.rotation(clip.skeleton.parents[joint])[k]
        move, turn = rot.unrotate(parent, np.reshape(key.amounts, (2, 3)) @ axes[k])
        wanted.translations[k, joint] += move
        typed[k, joint] += np.radians(turn)
        turn = rot.from_rotvec(np.radians(turn))
        wanted.rotations[k, joint] = rot.multiply(turn, wanted.rotations[k, joint])
        joints.add(joint)
    return rows, sorted(joints), wanted, typed[:, sorted(joints)]


def _difference(clip: Clip, other: Clip, joints: list[int]) -> Array:
    """(frames, joints, 6): the moves and rotation vectors that take one to the other."""
    turns = rot.to_rotvec(rot.between(clip.rotations[:, joints], other.rotations[:, joints]))
    return np.concatenate([other.translations[:, joints] - clip.translations[:, joints], turns], -1)


def _spread(
    gait: Gait, rows: Array, joints: list[int], wanted: Clip, typed: Array, cutoff: float
) -> Array:
    clip, period = gait.clip, gait.loop.period if gait.loop else 0
    keys = _difference(clip[rows], wanted, joints)
    # A turn of over 180° goes the way that it was typed.
    axes = rot.unit(np.where(rot.norm(keys[..., 3:])[..., None] > 1e-6, keys[..., 3:], typed))
    laps = np.round(rot.dot(typed - keys[..., 3:], axes) / (2 * np.pi))
    keys[..., 3:] += 2 * np.pi * laps[..., None] * axes
    keys = keys.reshape(len(rows), -1)
    change = displacement(rows, keys, len(clip), cutoff / clip.fps, period)
    unmet = np.abs(change[rows] - keys).max() > 1e-6
    if unmet or np.abs(change).max() > WILDEST * np.abs(keys).max() + 1e-6:
        gap = np.diff(rows, append=rows[0] + (period or np.inf)).min() / clip.fps
        if not gap:
            raise FootslipError("a loop's first and last frames are one, and their keys differ")
        raise FootslipError(
            f"keys that are {gap:.2g} s apart differ too much for a cutoff of {cutoff:g} Hz; "
            f"try {max(0.7 / gap, 2 * cutoff):.2g} Hz"
        )
    return change.reshape(len(clip), -1, 6)


def _changed(clip: Clip, joints: list[int], change: Array) -> Clip:
    out = clip.copy()
    out.translations[:, joints] += change[..., :3]
    out.rotations[:, joints] = rot.multiply(
        rot.from_rotvec(change[..., 3:]), out.rotations[:, joints]
    )
    return out


def _keep_feet(gait: Gait, joints: list[int], change: Array) -> tuple[Clip, Array, float]:
    """The changed clip, its contacts, and the most by which a planted foot is out of reach.

    A step goes wherever the hips were moved to over the ground, and a standing foot stays.
    """
    out = _changed(gait.clip, joints, change)
    fps, down, raw = out.fps, gait.contacts.down.copy(), Pose(out.copy())
    moved = np.subtract(*(p.positions(x.hip for x in gait.legs).mean(1) for p in (raw, gait.pose)))
    flying, short = signals.inside(~down.any(axis=(1, 2)), LEAVING * fps), 0.0
    above = out.skeleton.lineage(hips_joint(gait.clip, gait.legs))
    for foot, leg in enumerate(gait.legs):
        line = out.skeleton.lineage(leg.ankle)
        if not set(joints) & set(line):
            continue
        shift, stance = np.zeros((len(out), 3)), down[:, foot].any(axis=1)
        for step in (s for s in gait.stances if s.foot == foot and s.step_length):
            shift[step.start : step.stop] = rot.horizontal(
                moved[step.start : step.stop].mean(axis=0)
            )
        shift = np.column_stack([signals.bridge(column, stance) for column in shift.T])
        ankle, turn = gait.pose.position(leg.ankle) + shift, gait.pose.rotation(leg.ankle)
        free, least = flying, ankle[:, 2].copy()
        if own := [k for k, joint in enumerate(joints) if joint in line and joint not in above]:
            alone = gait.with_clip(_changed(gait.clip, [joints[k] for k in own], change[:, own]))
            rise = np.subtract(*(g.points[:, foot, :, 2].min(axis=1) for g in (alone, gait)))
            lifted = 1 - signals.ease_out(rise / (LIFTED * gait.leg_length))
            free = np.maximum(signals.inside(~stance, LEAVING * fps), lifted)
            down[lifted > 0.02, foot], least = (
                False,
                np.minimum(least, signals.running_min(least, round(fps))),
            )
        ankle += free[:, None] * (raw.position(leg.ankle) - ankle)
        ankle[:, 2] = np.maximum(ankle[:, 2], least)  # a body that ducks tucks its feet up
        turn = rot.towards(turn, raw.rotation(leg.ankle), free)
        missed = reach_leg(out, gait.legs, leg, ankle, turn)
        short = max(short, missed[down[:, foot].any(axis=1)].max(initial=0.0))
    move_followers(out, gait)
    return out, down, short


def displacement(rows: Array, values: Array, frames: int, cutoff: float, period: int = 0) -> Array:
    """(frames, columns), through (keys, columns) `values`. `cutoff` is in cycles a frame.

    Each key adds a bump whose spectrum is Bohman's window. That bump never dips below zero, and
    is over 1.5 periods of the cutoff from its key. It is mirrored at the clip's ends, or comes
    round again after a loop's `period`.
    """
    size = period or 2 * frames
    share = np.minimum(np.fft.rfftfreq(size) / cutoff, 1)
    spectrum = (1 - share) * np.cos(np.pi * share) + np.sin(np.pi * share) / np.pi
    bump = np.fft.irfft(spectrum, size)
    overlaps, mirrored = bump[(rows[:, None] - rows) % size], size - 1 - rows
    if not period:
        overlaps = overlaps + bump[(rows[:, None] - mirrored) % size]
    weights = np.linalg.lstsq(overlaps, values, rcond=None)[0]
    pulses = np.zeros((size, values.shape[1]))
    for places in (rows % size,) if period else (rows, mirrored):
        np.add.at(pulses, places, weights)
    curve = np.fft.irfft(np.fft.rfft(pulses, axis=0) * spectrum[:, None], size, axis=0)
    return curve[np.arange(frames) % size]
