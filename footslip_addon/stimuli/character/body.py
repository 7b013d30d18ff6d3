"""Fit a mannequin's parts, as rounded boxes, to any skeleton."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from ...motion import limbs
from ...motion import rotations as rot
from ...motion.clip import Pose
from ...motion.rotations import Array
from ...slip.contacts.foot import BALL, Foot, leftward
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import Ground
from ...slip.contacts.legs import pelvis

Radii = tuple[float, float]  # a part's half width and half depth, in leg lengths
THIGH, SHIN = (0.082, 0.088), (0.058, 0.062)
UPPER_ARM, FOREARM, HAND = (0.05, 0.052), (0.04, 0.043), (0.02, 0.046)
NECK, HEAD, OTHER_BONE = (0.05, 0.05), (0.092, 0.11), (0.035, 0.035)
HIPS, WAIST, CHEST = (0.185, 0.12), (0.15, 0.105), (0.195, 0.125)
FOOT_WIDTH = 0.055
OVERLAP = 0.5  # how far a part reaches past each of its joints, as a share of its radius

# Cuts along each edge of a part's box, and the p-norm whose unit sphere it is pulled onto.
SHAPES = {"ellipsoids": (6, 2.0), "subdivided": (6, 3.5), "boxes": (1, np.inf)}

BodySource = tuple[Gait, Ground]  # the motion that a mannequin is fitted to, and its floor


@dataclass(frozen=True, eq=False)
class BodyPart:
    joint: int
    centre: Array  # (3,): metres from the joint, in its axes
    spans: Array  # (3, 3): rows from the centre to three faces, the last along the part
    end: int | None = None  # the joint whose translation stretches the part


@dataclass(frozen=True, eq=False)
class Anatomy:
    parts: list[BodyPart]
    hips: BodyPart
    chest: BodyPart | None
    limbs: list[tuple[int, int, int]]  # the joints of the two legs, and then of any arms

    def under_a_top(self) -> list[bool]:
        """For each part, whether it is of the hips, the trunk or an upper arm."""
        first, last = (self.parts.index(each) for each in (self.hips, self.chest or self.hips))
        shoulders = {limb[0] for limb in self.limbs[2:]}
        return [first <= k <= last or part.joint in shoulders for k, part in enumerate(self.parts)]


def anatomy_of(gait: Gait, ground: Ground) -> Anatomy:
    """Fit the parts to a gait's skeleton. A quadruped's forelegs are fitted as arms."""
    fitter = _PartFitter(gait)
    for foot, standing in zip(gait.feet[:2], ground.standing, strict=False):
        fitter.add_leg(foot, float(standing[BALL]))
    return fitter.add_upper_body()


def unit_shape(character: str) -> tuple[Array, Array]:
    """The (vertices, 3) and (quads, 4) of a box from −1 to 1, rounded for this character."""
    (cuts, power), quads = SHAPES[character], []
    for axis, side, i, j in product(range(3), (0, cuts), range(cuts), range(cuts)):
        ring = [(side, i + di, j + dj) for di, dj in ((0, 0), (1, 0), (1, 1), (0, 1))]
        quads.append(np.roll(ring if side else ring[::-1], axis, axis=1))
    lattice, faces = np.unique(np.vstack(quads), axis=0, return_inverse=True)
    box = 2 * lattice / cuts - 1
    return box / np.linalg.norm(box, ord=power, axis=1, keepdims=True), faces.reshape(-1, 4)


def surface_of(parts: list[BodyPart], character: str) -> tuple[Array, Array]:
    """(parts, vertices, 3) in metres from each part's joint, and all (quads, 4), facing out."""
    corners, faces = unit_shape(character)
    quads = [
        index * len(corners) + faces[:, :: int(np.sign(np.linalg.det(part.spans)))]
        for index, part in enumerate(parts)
    ]
    return np.array([part.centre + corners @ part.spans for part in parts]), np.vstack(quads)


class _PartFitter:
    def __init__(self, gait: Gait) -> None:
        self.skeleton, self.legs, self.size = gait.clip.skeleton, gait.legs[:2], gait.leg_length
        self.pose = Pose(gait.clip.sparse(60))
        self.left = leftward(self.pose, gait.legs)
        self.parts: list[BodyPart] = []
        self.covered: set[int] = set()  # joints whose bones are already inside some part

    def to_local(self, joint: int, vectors: Array) -> Array:
        """The median of (frames, 3) world vectors, in the joint's axes."""
        return np.median(rot.unrotate(self.pose.rotation(joint), vectors), axis=0)

    def offset(self, joint: int, other: int) -> Array:
        return self.to_local(joint, self.pose.position(other) - self.pose.position(joint))

    def add_box(self, joint: int, start: Array, to: Array, radii: Radii, end: int | None) -> None:
        along = rot.unit(to - start)
        side = rot.across(self.to_local(joint, self.left), along)
        if rot.norm(side) < 0.3:
            side = rot.cross(along, np.eye(3)[np.abs(along).argmin()])
        side, (width, depth) = rot.unit(side), np.array(radii) * self.size
        length = rot.norm(to - start) / 2 + OVERLAP * min(width, depth)
        spans = np.array([side * width, rot.cross(along, side) * depth, along * length])
        self.parts.append(BodyPart(joint, (start + to) / 2, spans, end))

    def add_bone(self, joint: int, end: int, radii: Radii) -> None:
        if rot.norm(offset := self.offset(joint, end)) > 0.03 * self.size:
            direct = self.skeleton.parents[end] == joint
            self.add_box(joint, np.zeros(3), offset, radii, end if direct else None)
        self.covered.update(self.skeleton.chain(joint, end)[1:])

    def add_limb(self, top: int, bottom: int, radii: Radii) -> None:
        """Add one part for the bone, or one for each link if a joint splits it and bends."""
        links = list(pairwise(self.skeleton.chain(top, bottom)))
        path = sum(rot.norm(self.offset(a, b)) for a, b in links)
        is_bent = path > 1.01 * rot.norm(self.offset(top, bottom))
        for a, b in links if is_bent else [(top, bottom)]:
            self.add_bone(a, b, radii)

    def add_leg(self, foot: Foot, ball_height: float) -> None:
        leg, size, up, forward = foot.leg, self.size, foot.up, foot.forward
        self.add_limb(leg.hip, leg.knee, THIGH)
        self.add_limb(leg.knee, leg.ankle, SHIN)
        self.covered.update(self.skeleton.descendants(leg.hip))
        sole = min(float(foot.ball @ up) - ball_height, -0.02 * size)
        ball = max(float(foot.ball @ forward), 0.13 * size)
        across = rot.cross(forward, up) * FOOT_WIDTH * size

        def add_slab(joint: int, base: Array, back: float, front: float, height: float) -> None:
            centre = forward * (back + front) / 2 + up * (sole + height / 2) - base
            spans = np.array([across, up * height / 2, forward * (front - back) / 2])
            if joint != leg.ankle:
                # The toes lie flat whenever the foot does, whatever their own axes.
                upright = rot.rotate(self.pose.rotation(leg.ankle), up)[:, 2]
                flat = upright >= np.quantile(upright, 0.75)
                own = rot.inverse(self.pose.rotation(joint))
                turns = rot.continuous(rot.multiply(own, self.pose.rotation(leg.ankle))[flat])
                centre, spans = (rot.rotate(rot.unit(turns.mean(0)), v) for v in (centre, spans))
            self.parts.append(BodyPart(joint, centre, spans))

        height, toes = max(0.085 * size, 0.01 * size - sole), 0.075 * size
        if leg.ball is None:
            add_slab(leg.ankle, np.zeros(3), -0.06 * size, ball + toes / 2, height)
        else:
            add_slab(leg.ankle, np.zeros(3), -0.06 * size, ball + toes / 5, height)
            add_slab(leg.ball, foot.ball, ball - toes / 2, ball + toes, 0.55 * height)

    def add_upper_body(self) -> Anatomy:
        skeleton, size = self.skeleton, self.size
        base = pelvis(skeleton, self.legs)
        taken = self.covered | {leg.hip for leg in self.legs}
        arms = limbs.find_pair(skeleton, self.pose.positions(), limbs.ARM, frozenset(taken))
        chest = skeleton.fork(arms[0].upper, arms[1].upper) if arms else base
        hips = np.mean([self.offset(base, leg.hip) for leg in self.legs], axis=0)
        neck = self.pose.position(base) + 0.5 * size * rot.UP
        if arms:
            neck = self.pose.positions(arm.upper for arm in arms).mean(axis=1)
        spine = self.to_local(base, neck - self.pose.position(base)) - hips
        self.add_box(base, hips, hips + rot.unit(spine) * 0.12 * size, HIPS, None)
        hip_part, chest_part = self.parts[-1], None
        self.covered.update(j for leg in self.legs for j in skeleton.lineage(leg.hip))
        if arms:
            self._add_trunk(chest, neck, float(rot.norm(spine)))
            chest_part = self.parts[-1]
            for arm in arms:
                self._add_arm(arm, chest)
            self._add_head(chest, neck, {j for arm in arms for j in skeleton.lineage(arm.upper)})
        for joint in skeleton.descendants(base):
            lengths = rot.norm(self.pose.clip.translations[:, joint])
            if joint not in self.covered and np.ptp(lengths) < 0.2 * lengths.mean():
                self.add_bone(skeleton.parents[joint], joint, OTHER_BONE)
        chains = [(leg.hip, leg.knee, leg.ankle) for leg in self.legs]
        chains += [(arm.upper, arm.middle, arm.end) for arm in arms or ()]
        return Anatomy(self.parts, hip_part, chest_part, chains)

    def _add_trunk(self, chest: int, neck: Array, height: float) -> None:
        """Add a belly and a ribcage, each on the spine joint nearest its lower end."""
        line = self.skeleton.lineage(chest)
        below = np.array([np.median(rot.norm(self.pose.position(j) - neck)) for j in line])
        ribs, belly = (line[np.abs(below - share * height).argmin()] for share in (0.5, 0.75))
        hips = self.pose.positions(leg.hip for leg in self.legs).mean(axis=1)
        waist = self.pose.position(ribs) - neck
        waist = neck + rot.unit(waist + 0.1 * (hips - neck)) * 0.42 * height
        lower = belly, hips + 0.3 * (waist - hips), waist, WAIST
        for joint, start, stop, radii in (lower, (ribs, waist, neck, CHEST)):
            ends = (self.to_local(joint, p - self.pose.position(joint)) for p in (start, stop))
            self.add_box(joint, next(ends), next(ends), radii, None)
        self.covered.update(line)

    def _add_arm(self, arm: limbs.Limb, chest: int) -> None:
        self.add_limb(arm.upper, arm.middle, UPPER_ARM)
        self.add_limb(arm.middle, arm.end, FOREARM)
        self.covered.update(self.skeleton.chain(chest, arm.upper))
        self.covered.update(self.skeleton.descendants(arm.upper))
        fingertips = self._direction(arm.end, arm.middle) * 0.15 * self.size
        self.add_box(arm.end, np.zeros(3), fingertips, HAND, None)

    def _direction(self, joint: int, behind: int) -> Array:
        """The way that a hand or head points, from what hangs on it or else from the limb."""
        ends = [self.offset(joint, j) for j in self.skeleton.descendants(joint)]
        onward = -rot.unit(self.offset(joint, behind))
        own = rot.unit(np.sum([self.skeleton.tips[joint], *ends], axis=0))
        return own if own @ onward > 0.85 else onward

    def _add_head(self, chest: int, base: Array, shoulders: set[int]) -> None:
        skeleton = self.skeleton
        free = [j for j in skeleton.descendants(chest) if j not in self.covered]
        if not free:
            return
        named = (j for j in free if "head" in limbs.words(skeleton.names[j]).split()[-1:])
        head = next(named, max(free, key=lambda j: float(rot.norm(self.offset(chest, j)))))
        neck = [j for j in skeleton.chain(chest, head) if j not in shoulders]
        parent = neck[0] if len(neck) > 1 else skeleton.parents[head]
        start = self.to_local(parent, base - self.pose.position(parent))
        self.add_box(parent, start, self.offset(parent, head) + 1e-6, NECK, None)
        self.covered.update(neck, skeleton.descendants(neck[0]))
        up = self._direction(head, chest) * self.size
        self.add_box(head, 0.02 * up, 0.19 * up, HEAD, None)
