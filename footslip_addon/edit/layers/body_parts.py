"""The joints that a list of body parts and joint names stands for."""

import re

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.clip import Pose
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import hips_joint, pelvis
from ...words import nearest
from ..retarget.roles import SIDES

PARTS = (
    *("upper body", "spine", "head", "arms", "left arm", "right arm"),
    *("lower body", "hips", "legs", "left leg", "right leg"),
)


def top_joint(gait: Gait) -> int:
    """The joint that shifts the body. It is not a root bone on the floor, if the hips can move."""
    skeleton, top = gait.clip.skeleton, hips_joint(gait.clip, gait.legs)
    line = skeleton.chain(top, pelvis(skeleton, gait.legs))
    places = Pose(gait.clip[:1]).positions(line)[0]
    near = rot.norm(places - places[-1]) < gait.leg_length / 2
    return next((j for j, n in zip(line, near, strict=True) if n and j not in skeleton.fixed), top)


def chosen_joints(gait: Gait, text: str) -> set[int]:
    """The whole body if the text is empty. A part wins over a joint only if it is in lower case."""
    items = [item.strip() for item in re.split(r"[;,\n]", text) if item.strip()]
    names, found = gait.clip.skeleton.names, set[int]()
    for item in dict.fromkeys(items or ("upper body", "lower body")):
        part, named = re.sub(r"[\s_-]+", " ", item), _named(names, item)
        if part in PARTS or (part.lower() in PARTS and not named):
            if not (named := _part(gait, part.lower())) and items:
                raise FootslipError(f"no joints were found for {item}; give their names instead")
        elif not named:
            best = nearest(item, [*PARTS, *names])
            raise FootslipError(f"there is no joint or body part {item}; the nearest is {best}")
        found |= named
    return found


def _named(names: tuple[str, ...], item: str) -> set[int]:
    """By its whole name, or in any case and without a `prefix:`."""
    if item in names:
        return {names.index(item)}
    return {
        joint
        for joint, name in enumerate(names)
        if item.casefold() in (name.casefold(), name.rpartition(":")[2].casefold())
    }


def _part(gait: Gait, part: str) -> set[int]:
    skeleton, top = gait.clip.skeleton, top_joint(gait)
    fork = pelvis(skeleton, gait.legs)

    def branch(joint: int | None) -> set[int]:
        return set() if joint is None else {joint, *skeleton.descendants(joint)}

    def sided(limb: str, by_side: dict[str, set[int]]) -> dict[str, set[int]]:
        both = {f"{limb}s": set[int]().union(*by_side.values())}
        return both | {f"{side} {limb}": joints for side, joints in by_side.items()}

    legs = {side: set[int]() for side in SIDES}
    for leg in gait.legs:
        legs[leg.side] |= branch(leg.hip)
    parts = sided("leg", legs)
    parts["hips"] = {j for leg in gait.legs for j in skeleton.chain(top, leg.hip)[:-1]} | {fork}
    parts["lower body"] = parts["hips"] | parts["legs"]
    parts["upper body"] = branch(top) - parts["lower body"]
    if part in parts or len(gait.legs) > 2:  # only a biped's other parts are known
        return parts.get(part, set())
    from ..retarget.humanoid import find_humanoid  # which is slow to import

    roles = find_humanoid(gait.clip, gait.legs).joints
    shoulders = {s: roles.get(f"{s}_shoulder", roles.get(f"{s}_upper_arm")) for s in SIDES}
    parts |= sided("arm", {side: branch(joint) for side, joint in shoulders.items()})
    parts["head"] = branch(roles.get("neck", roles.get("head"))) - parts["arms"]
    parts["spine"] = set(skeleton.lineage(roles.get("chest", -1))) & parts["upper body"]
    return parts[part]
