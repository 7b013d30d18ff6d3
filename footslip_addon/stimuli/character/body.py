"""A mannequin's parts as blocks, fitted to any skeleton. Needs no Blender."""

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

# Half width and half depth, in leg lengths.
THIGH, SHIN = (0.082, 0.088), (0.058, 0.062)
UPPER_ARM, FOREARM, HAND = (0.05, 0.052), (0.04, 0.043), (0.02, 0.046)
NECK, HEAD, OTHER = (0.05, 0.05), (0.092, 0.11), (0.035, 0.035)
HIPS, WAIST, CHEST = (0.185, 0.12), (0.15, 0.105), (0.195, 0.125)
FOOT_WIDTH = 0.055
OVERLAP = 0.5  # of a part's girth, past each of its joints

# Cuts along each edge of a part's box, and the p-norm whose unit sphere it is pulled onto.
SHAPES = {"ellipsoids": (6, 2.0), "subdivided": (6, 3.5), "boxes": (1, np.inf)}


@dataclass(frozen=True, eq=False)
class BodyPart:
    joint: int
    centre: Array  # from the joint, in its axes
    spans: Array  # (3, 3): from the centre to three faces, the last along the part
    end: int | None = None  # the joint whose travel stretches the part


@dataclass(frozen=True, eq=False)
class Anatomy:
    parts: list[BodyPart]
    hips: BodyPart
    chest: BodyPart | None
    limbs: list[tuple[int, int, int]]  # the joints of the two legs, and then of any arms


def anatomy_of(gait: Gait, ground: Ground) -> Anatomy:
    """Only the first pair are fitted as legs. A quadruped's forelegs do for its arms."""
    body = _Body(gait)
    for foot, standing in zip(gait.feet[:2], ground.standing, strict=False):
        body.leg(foot, float(standing[BALL]))
    return body.upper()


def unit_shape(character: str) -> tuple[Array, Array]:
    """Vertices and quads of a box from −1 to 1, rounded off."""
    (cuts, power), quads = SHAPES[character], []
    for axis, side, i, j in product(range(3), (0, cuts), range(cuts), range(cuts)):
        ring = [(side, i + di, j + dj) for di, dj in ((0, 0), (1, 0), (1, 1), (0, 1))]
        quads.append(np.roll(ring if side else ring[::-1], axis, axis=1))
    lattice, faces = np.unique(np.vstack(quads), axis=0, return_inverse=True)
    box = 2 * lattice / cuts - 1
    return box / np.linalg.norm(box, ord=power, axis=1, keepdims=True), faces.reshape(-1, 4)


def surface_of(parts: list[BodyPart], character: str) -> tuple[Array, Array]:
    """Each part's vertices from its joint, and the quads of them all, facing outwards."""
    corners, faces = unit_shape(character)
    quads = [
        index * len(corners) + faces[:, :: int(np.sign(np.linalg.det(part.spans)))]
        for index, part in enumerate(parts)
    ]
    return np.array([part.centre + corners @ part.spans for part in parts]), np.vstack(quads)


class _Body:
    def __init__(self, gait: Gait) -> None:
        self.skeleton, self.legs, self.size = gait.clip.skeleton, gait.legs[:2], gait.leg_length
        self.pose = Pose(gait.clip.sparse(60))
        self.left = leftward(self.pose, gait.legs)
        self.parts: list[BodyPart] = []
        self.covered: set[int] = set()  # joints whose bones are already inside some part

    def seen_from(self, joint: int, vectors: Array) -> Array:
        return np.median(rot.unrotate(self.pose.rotation(joint), vectors), axis=0)

    def reach(self, joint: int, other: int) -> Array:
        return self.seen_from(joint, self.pose.position(other) - self.pose.position(joint))

    def block(
        self,
        joint: int,
        start: Array,
        stop: Array,
        girth: tuple[float, ...],
        end: int | None = None,
    ) -> None:
        along = rot.unit(stop - start)
        side = rot.across(self.seen_from(joint, self.left), along)
        if rot.norm(side) < 0.3:
            side = rot.cross(along, np.eye(3)[np.abs(along).argmin()])
        side, (width, depth) = rot.unit(side), np.array(girth) * self.size
        length = rot.norm(stop - start) / 2 + OVERLAP * min(width, depth)
        spans = np.array([side * width, rot.cross(along, side) * depth, along * length])
        self.parts.append(BodyPart(joint, (start + stop) / 2, spans, end))

    def bone(self, joint: int, end: int, girth: tuple[float, ...]) -> None:
        if rot.norm(reach := self.reach(joint, end)) > 0.03 * self.size:
            direct = self.skeleton.parents[end] == joint
            self.block(joint, np.zeros(3), reach, girth, end if direct else None)
        self.covered.update(self.skeleton.chain(joint, end)[1:])

    def limb(self, top: int, bottom: int, girth: tuple[float, ...]) -> None:
        """One part, unless the bone is split by a joint that bends."""
        chain = self.skeleton.chain(top, bottom)
        links = list(pairwise(chain))
        path = sum(rot.norm(self.reach(a, b)) for a, b in links)
        for a, b in links if path > 1.01 * rot.norm(self.reach(top, bottom)) else [(top, bottom)]:
            self.bone(a, b, girth)

    def cover(self, joint: int) -> None:
        self.covered.update(self.skeleton.descendants(joint))

    def leg(self, foot: Foot, ball_height: float) -> None:
        leg, size, up, forward = foot.leg, self.size, foot.up, foot.forward
        self.limb(leg.hip, leg.knee, THIGH)
        self.limb(leg.knee, leg.ankle, SHIN)
        self.cover(leg.hip)
        sole = min(float(foot.ball @ up) - ball_height, -0.02 * size)
        ball = max(float(foot.ball @ forward), 0.13 * size)
        across = rot.cross(forward, up) * FOOT_WIDTH * size

        def slab(joint: int, base: Array, back: float, front: float, height: float) -> None:
            centre = forward * (back + front) / 2 + up * (sole + height / 2) - base
            spans = np.array([across, up * height / 2, forward * (front - back) / 2])
            if joint != leg.ankle:
                # The toes lie flat whenever the foot does, whatever their own axes.
                flat = self._standing_frames(foot)
                own = rot.inverse(self.pose.rotation(joint))
                turns = rot.continuous(rot.multiply(own, self.pose.rotation(leg.ankle))[flat])
                centre, spans = (rot.rotate(rot.unit(turns.mean(0)), v) for v in (centre, spans))
            self.parts.append(BodyPart(joint, centre, spans))

        height, toes = max(0.085 * size, 0.01 * size - sole), 0.075 * size
        if leg.ball is None:
            slab(leg.ankle, np.zeros(3), -0.06 * size, ball + toes / 2, height)
        else:
            slab(leg.ankle, np.zeros(3), -0.06 * size, ball + toes / 5, height)
            slab(leg.ball, foot.ball, ball - toes / 2, ball + toes, 0.55 * height)

    def _standing_frames(self, foot: Foot) -> Array:
        upright = rot.rotate(self.pose.rotation(foot.leg.ankle), foot.up)[:, 2]
        return upright >= np.quantile(upright, 0.75)

    def upper(self) -> Anatomy:
        skeleton, size = self.skeleton, self.size
        base = pelvis(skeleton, self.legs)
        taken = self.covered | {leg.hip for leg in self.legs}
        arms = limbs.find_pair(skeleton, self.pose.positions(), limbs.ARM, frozenset(taken))
        chest = skeleton.fork(arms[0].upper, arms[1].upper) if arms else base
        hips = np.mean([self.reach(base, leg.hip) for leg in self.legs], axis=0)
        neck = self.pose.position(base) + 0.5 * size * rot.UP
        if arms:
            neck = self.pose.positions(arm.upper for arm in arms).mean(axis=1)
        spine = self.seen_from(base, neck - self.pose.position(base)) - hips
        self.block(base, hips, hips + rot.unit(spine) * 0.12 * size, HIPS)
        seat, ribs = self.parts[-1], None
        self.covered.update(j for leg in self.legs for j in skeleton.lineage(leg.hip))
        if arms:
            self._trunk(chest, neck, float(rot.norm(spine)))
            ribs = self.parts[-1]
            for arm in arms:
                self._arm(arm, chest)
            self._head(chest, neck, {j for arm in arms for j in skeleton.lineage(arm.upper)})
        for joint in skeleton.descendants(base):
            parent = skeleton.parents[joint]
            lengths = rot.norm(self.pose.clip.translations[:, joint])
            if joint not in self.covered and np.ptp(lengths) < 0.2 * lengths.mean():
                self.bone(parent, joint, OTHER)
        chains = [(leg.hip, leg.knee, leg.ankle) for leg in self.legs]
        chains += [(arm.upper, arm.middle, arm.end) for arm in arms or ()]
        return Anatomy(self.parts, seat, ribs, chains)

    def _trunk(self, chest: int, neck: Array, height: float) -> None:
        """A belly and a ribcage, each on the spine joint nearest its lower end."""
        line = self.skeleton.lineage(chest)
        below = np.array([np.median(rot.norm(self.pose.position(j) - neck)) for j in line])
        ribs, belly = (line[np.abs(below - share * height).argmin()] for share in (0.5, 0.75))
        hips = self.pose.positions(leg.hip for leg in self.legs).mean(axis=1)
        waist = self.pose.position(ribs) - neck
        waist = neck + rot.unit(waist + 0.1 * (hips - neck)) * 0.42 * height
        for joint, start, stop, girth in (
            (belly, hips + 0.3 * (waist - hips), waist, WAIST),
            (ribs, waist, neck, CHEST),
        ):
            ends = (self.seen_from(joint, p - self.pose.position(joint)) for p in (start, stop))
            self.block(joint, next(ends), next(ends), girth)
        self.covered.update(line)

    def _arm(self, arm: limbs.Limb, chest: int) -> None:
        self.limb(arm.upper, arm.middle, UPPER_ARM)
        self.limb(arm.middle, arm.end, FOREARM)
        self.covered.update(self.skeleton.chain(chest, arm.upper))
        self.cover(arm.upper)
        self.block(arm.end, np.zeros(3), self._onward(arm.end, arm.middle) * 0.15 * self.size, HAND)

    def _onward(self, joint: int, behind: int) -> Array:
        """The way that a hand or head points, from what hangs on it or else from the limb."""
        ends = [self.reach(joint, j) for j in self.skeleton.descendants(joint)]
        onward = -rot.unit(self.reach(joint, behind))
        own = rot.unit(np.sum([self.skeleton.tips[joint], *ends], axis=0))
        return own if own @ onward > 0.85 else onward

    def _head(self, chest: int, base: Array, shoulders: set[int]) -> None:
        skeleton = self.skeleton
        free = [j for j in skeleton.descendants(chest) if j not in self.covered]
        if not free:
            return
        named = (j for j in free if "head" in limbs.words(skeleton.names[j]).split()[-1:])
        head = next(named, max(free, key=lambda j: float(rot.norm(self.reach(chest, j)))))
        neck = [j for j in skeleton.chain(chest, head) if j not in shoulders]
        holder = neck[0] if len(neck) > 1 else skeleton.parents[head]
        start = self.seen_from(holder, base - self.pose.position(holder))
        self.block(holder, start, self.reach(holder, head) + 1e-6, NECK)
        self.covered.update(neck)
        self.cover(neck[0])
        up = self._onward(head, chest) * self.size
        self.block(head, 0.02 * up, 0.19 * up, HEAD)
