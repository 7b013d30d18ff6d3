"""Skirts and a cloak, as meshes that fit a mannequin."""

from dataclasses import dataclass

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...motion.transforms import turn_joint
from ..character.body import SHAPES, Anatomy, BodyPart, BodySource, anatomy_of
from .fabric import GarmentSettings

CLEARANCE = 0.016  # leg lengths between the body and the cloth
ARM_CLEARANCE = 0.1  # leg lengths from a skirt to the bones of the arms
ARM_ANGLES = np.radians(np.arange(0, 61, 2))  # the angles tried for holding an arm out
ARM_EASING = 0.5  # seconds over which an arm moves out
WIDEST = 0.6  # leg lengths from the trunk's axis, within which the cloth goes round the body


@dataclass(frozen=True)
class _Style:
    top: float  # where it hangs from, as a share of the way from its part's middle to its top
    length: float  # leg lengths down the body
    flare: float  # degrees out from the body's axis
    arc: float  # degrees round the body, centred on the back
    grids: dict[str, tuple[int, int]]  # quads round and down; each is shown as two triangles


_STYLES = {
    "short-skirt": _Style(0.5, 0.4, 42, 360, {"high": (64, 22), "low": (28, 9)}),
    "long-skirt": _Style(0.5, 0.86, 19, 360, {"high": (48, 29), "low": (21, 12)}),
    "dress": _Style(0.5, 0.86, 12, 360, {"high": (44, 32), "low": (18, 14)}),
    "cloak": _Style(0.7, 1.05, 20, 140, {"high": (35, 40), "low": (15, 17)}),
}


@dataclass(frozen=True, eq=False)
class GarmentMesh:
    joint: int  # the joint that it is pinned to
    points: Array  # (vertices, 3): metres from that joint, in its axes
    quads: Array  # (quads, 4), of vertex numbers
    pins: Array  # (vertices,): how firmly each is held, from 0 to 1


def garment_rest_pose(first: Clip, anatomy: Anatomy) -> Clip:
    """Pose a clip of one frame with its legs straight down and its arms out of the way."""
    clip, pose = first.copy(), Pose(first)
    _, back, up = _axes(pose, anatomy, anatomy.hips)
    middle = np.mean([pose.position(hip)[0] for hip, _, _ in anatomy.limbs[:2]], axis=0)
    for number, (top, bend, end) in enumerate(anatomy.limbs):
        outward = rot.unit(rot.across(rot.across(pose.position(top)[0] - middle, up), back))
        goal = -up if number < 2 else outward - 1.5 * back
        for joint, child in ((top, bend), (bend, end)):
            now = Pose(clip.copy())
            turn = rot.arc(now.position(child) - now.position(joint), goal)
            turn_joint(clip, now, joint, rot.to_rotvec(turn))
    return clip


def make_garment(
    garment: str, detail: str, anatomy: Anatomy, rest: Clip, character: str, size: float
) -> GarmentMesh:
    """A cone from the waist or shoulders, widened wherever the body would show through it.

    `rest` is the `garment_rest_pose`, and `size` is a leg's length in metres.
    """
    style, pose = _STYLES[garment], Pose(rest)
    part = anatomy.chest if garment == "cloak" else anatomy.hips
    if not part:
        raise FootslipError("a cloak hangs from the shoulders, and no arms were found")
    (around, down), closed = style.grids[detail], style.arc == 360
    left, back, up = _axes(pose, anatomy, part)
    angles = np.radians(style.arc) * (np.arange(around if closed else around + 1) / around - 0.5)
    outward = np.cos(angles)[:, None] * back - np.sin(angles)[:, None] * left
    drops = np.linspace(0, style.length * size, down + 1)
    spine = pose.point(part.joint, part.centre + style.top * part.spans[2]) - drops[:, None] * up

    clear = _outline_radii(spine, outward, pose, anatomy, character, size) + CLEARANCE * size
    cone = clear[0] + (drops * np.tan(np.radians(style.flare)))[:, None]
    radii = np.maximum(cone, np.maximum.accumulate(clear))
    world = (spine[:, None] + radii[..., None] * outward).reshape(-1, 3)
    points = rot.unrotate(pose.rotation(part.joint), world - pose.position(part.joint))

    index = np.arange(len(points)).reshape(radii.shape)
    beside = np.roll(index, -1, axis=1)
    quads = np.stack([index[:-1], index[1:], beside[1:], beside[:-1]], axis=-1)[:, :around]
    pins = (index < radii.shape[1]).ravel().astype(float)
    return GarmentMesh(part.joint, points, quads.reshape(-1, 4), pins)


def with_arms_clear(
    clip: Clip, fit: BodySource, cloth: GarmentSettings
) -> tuple[Clip, tuple[str, ...]]:
    """Hold the arms out far enough to miss a skirt at its stiffest, with a note if they moved.

    Hands that hang beside the thighs would crush it, and differently at every level.
    """
    style = _STYLES.get(cloth.garment)
    if not style or style.arc < 360 or not cloth.clear_arms:
        return clip, ()
    anatomy, size = anatomy_of(*fit), fit[0].leg_length
    hips, out, pose = anatomy.hips, clip.copy(), Pose(clip)
    turn, flare, widest = pose.rotation(hips.joint), np.radians(style.flare), 0.0
    own = rot.unrotate(turn[0], _axes(Pose(clip[:1]), anatomy, hips))
    axes, (width, depth, _) = rot.rotate(turn, own[:, None]), rot.norm(hips.spans)
    waist = pose.point(hips.joint, hips.centre + style.top * hips.spans[2])

    def clearance(points: Array) -> Array:
        """(frames,): the least clearance of (points, frames, 3) beside the skirt or over it."""
        left, back, up = (rot.dot(points - waist, axis) for axis in axes)
        bearing = np.arctan2(back, left)
        radius = np.hypot(width * np.cos(bearing), depth * np.sin(bearing)) + CLEARANCE * size
        beside = (np.hypot(left, back) - radius) * np.cos(flare) + up * np.sin(flare)
        return np.minimum(np.maximum(beside, 2 * up), ARM_CLEARANCE * size).min(axis=0)

    both = sum(pose.position(top) for top, _, _ in anatomy.limbs[2:])
    for top, bend, end in anatomy.limbs[2:]:
        shoulder, elbow, wrist = (pose.position(joint) for joint in (top, bend, end))
        side = np.sign(rot.dot(2 * shoulder - both, axes[0]).mean())
        tip, axis = wrist + rot.unit(wrist - elbow) * 0.18 * size, -side * axes[1]
        arm = np.stack([elbow, (elbow + wrist) / 2, wrist, tip]) - shoulder
        gaps = [clearance(shoulder + rot.rotate(rot.about_axis(axis, a), arm)) for a in ARM_ANGLES]
        angles = signals.envelope(ARM_ANGLES[np.argmax(gaps, axis=0)], ARM_EASING * clip.fps)
        turn_joint(out, pose, top, axis * angles[:, None])
        widest = max(widest, float(np.degrees(angles.max())))
    note = f"The arms are held out by up to {widest:.0f}° more, to clear the skirt."
    return out, (note,) if widest >= 1 else ()


def _axes(pose: Pose, anatomy: Anatomy, part: BodyPart) -> Array:
    """(3, 3): unit rows for the part's left, back and up, in the world."""
    side, _, up = rot.unit(rot.rotate(pose.rotation(part.joint), part.spans))
    hips = pose.position(anatomy.limbs[0][0])[0] - pose.position(anatomy.limbs[1][0])[0]
    left = side * np.copysign(1, side @ hips)
    return np.array([left, rot.cross(up, left), up])


def _outline_radii(
    spine: Array, outward: Array, pose: Pose, anatomy: Anatomy, character: str, size: float
) -> Array:
    """(heights, directions): metres from the spine to the convex outline of the body."""
    steps = np.linspace(0, WIDEST * size, 150)
    points = spine[:, None, None] + outward[:, None] * steps[:, None]
    inside = np.zeros(points.shape[:-1], bool)
    for part in anatomy.parts:
        spans = rot.rotate(pose.rotation(part.joint), part.spans)
        own = (points - pose.point(part.joint, part.centre)) @ np.linalg.inv(spans)
        inside |= np.linalg.norm(own, ord=SHAPES[character][1], axis=-1) <= 1
    reach, facing = (inside * (steps + steps[1])).max(axis=-1), outward @ outward.T
    support = (reach[..., None] * facing).max(axis=1)
    return (support[:, None] / np.maximum(facing, 1e-3)).min(axis=-1)
