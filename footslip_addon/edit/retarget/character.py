"""A biped as the retargeter knows it: its parts, its T-pose, its soles and its floor."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType

import numpy as np

from ...errors import errors_in
from ...formats.capture import Capture
from ...motion import rotations as rot
from ...motion.clip import Clip, Skeleton
from ...motion.rotations import Array
from ...slip.contacts.floor import NEAR_ZERO, floor_level, ground_under_feet, stance_heights
from ...slip.contacts.foot import BALL
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import SOLE, find_ground
from ...slip.contacts.legs import Legs
from ...slip.contacts.sole_shape import Sole, plain_sole
from ...slip.contacts.soles import rest_sole
from .humanoid import find_humanoid
from .mapping.gaits import Attachment, attachment_of, on_mapped_legs
from .posing import FORWARD
from .roles import Humanoid
from .standing_pose import with_played_offsets
from .t_pose import t_pose

NO_NAMES: Mapping[str, str] = MappingProxyType({})


@dataclass(frozen=True, eq=False)
class Character:
    gait: Gait  # of any of its clips, or of its rest pose
    humanoid: Humanoid
    body: Skeleton  # with the offsets that it plays with
    t_pose: Array  # (joints, 4) world rotations from the rest pose
    modelled: bool
    floor: float
    # If it has loose joints: the same character without, which is the one to retarget with.
    attached: "tuple[Character, Attachment] | None" = None
    arm_spread: float = 0.0  # radians from hanging, at which its arms clear the skin of its trunk

    @cached_property
    def places(self) -> Array:
        """(joints, 3) in the T-pose."""
        above = np.vstack([self.t_pose, rot.IDENTITY])[list(self.body.parents)]
        return replace(self.body, offsets=rot.rotate(above, self.body.offsets)).rest_positions()

    @cached_property
    def soles(self) -> tuple[Sole, ...]:
        """The skin's own, or else an ordinary foot's, as high as its balls stand over the floor."""
        gait = self.gait
        if own := tuple(leg.sole for leg in gait.legs if leg.sole):
            return own
        resting = rest_sole(gait, self.floor) if self.modelled else None
        if resting is not None:
            heights = np.full(2, resting)
        elif gait.stances:
            heights = find_ground(gait).standing[:, BALL]
        else:
            heights = np.full(2, SOLE * gait.leg_length)
        return tuple(
            plain_sole(
                f.up, f.forward, f.ball, height - f.ball @ f.up, f.leg.length, resting is not None
            )
            for f, height in zip(gait.feet, heights, strict=True)
        )

    @cached_property
    def grounds(self) -> tuple[float, Array]:
        """Where its gait's plants put the floor, and the (frames, feet) ground under its feet."""
        level = floor_level(self.gait, self.floor)
        return level, ground_under_feet(self.gait, stance_heights(self.gait, level), level)

    @cached_property
    def soled_legs(self) -> Legs:
        return tuple(replace(x, sole=s) for x, s in zip(self.gait.legs, self.soles, strict=True))

    @property
    def hip_height(self) -> float:
        """Over the soles, in the T-pose."""
        each = (
            self.places[leg.hip, 2] - self.places[leg.ankle, 2] + sole.height_of(np.zeros(3))
            for leg, sole in zip(self.gait.legs, self.soles, strict=True)
        )
        return float(sum(each) / 2)


def character_of(
    gait: Gait,
    names: Mapping[str, str] = NO_NAMES,
    modelled: bool = False,
    floor: float = 0.0,
    opening: Clip | None = None,
) -> Character:
    """`names` are joints' names by role. A `modelled` rest pose stands on the level `floor`.

    `opening` is any rest-pose frame that came before the gait's.
    """
    humanoid = find_humanoid(gait.clip, gait.legs, names)
    gait = on_mapped_legs(gait, humanoid)
    if not humanoid.loose:
        return _character(gait, humanoid, modelled, floor, opening)
    change = attachment_of(gait.clip.skeleton, humanoid)
    whole = _character(change.apply(gait), change.humanoid(humanoid), modelled, floor)
    turns = whole.t_pose[change.numbers]
    return Character(gait, humanoid, gait.clip.skeleton, turns, modelled, floor, (whole, change))


def _character(
    gait: Gait, humanoid: Humanoid, modelled: bool, floor: float, opening: Clip | None = None
) -> Character:
    body = gait.clip.skeleton if modelled else with_played_offsets(gait).skeleton
    if modelled:
        gait = _with_rest_feet(gait)
    turns = t_pose(gait, body, humanoid, modelled, opening)
    return Character(gait, humanoid, body, turns, modelled, floor)


def character_in(capture: Capture, names: Mapping[str, str] = NO_NAMES) -> Character:
    """With any map that its file has. Its floor is at the height that its clips are saved from."""
    file, gait, floor = capture.file, capture.gait, 0.0
    if file.modelled:
        rest = gait.clip.skeleton.rest_positions()
        lowest = min(rest[x.ankle, 2] + (x.sole.heel[2] if x.sole else 0) for x in gait.legs)
        # One that was modelled about its middle stays at the height that its own clip has.
        if abs(lowest) < 2 * NEAR_ZERO * gait.leg_length:
            floor = -capture.space.floor
    opening = capture.clip[:1] if capture.first_frame else None
    with errors_in(capture.label):
        return character_of(gait, {**file.humanoid, **names}, file.modelled, floor, opening)


def _with_rest_feet(gait: Gait) -> Gait:
    """Feet with no skin lie flat in a standing rest pose, whatever one clip does with them."""
    rest, feet = gait.clip.skeleton.rest_positions(), list(gait.feet)
    for k, foot in enumerate(feet):
        stands = rot.unit(rest[foot.leg.knee] - rest[foot.leg.ankle])[2] > 0.85
        if stands and not foot.leg.sole:
            forward = rot.unit(rot.horizontal(foot.forward) + 1e-9 * FORWARD)
            feet[k] = replace(foot, up=rot.UP, forward=forward)
    return replace(gait, feet=tuple(feet))
