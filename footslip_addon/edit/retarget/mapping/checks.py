"""Check a user's bone map against a skeleton."""

from collections.abc import Mapping
from itertools import pairwise

from ....errors import FootslipError
from ....motion.clip import Skeleton
from ....motion.joint_names import joint_named
from ..roles import ARM, FINGERS, LEG, SIDES
from .figure import Figure

# In each of these, every joint hangs from those before it.
LINES = (
    ("chest", "neck", "head"),
    *(("hips", *(f"{side}_{part}" for part in LEG)) for side in SIDES),
    *(
        ("chest", *(f"{side}_{part}" for part in (*ARM, *(f"{finger}_{k}" for k in (1, 2, 3)))))
        for side in SIDES
        for finger in FINGERS
    ),
)


def check_legs(names: Mapping[str, str]) -> None:
    """A map may leave these to be detected, but may not say that there are none."""
    needed = ("hips", *(f"{side}_{part}" for side in SIDES for part in LEG[:3]))
    if missing := [role for role in needed if names.get(role) == ""]:
        legs = [f"the {side} leg" for side in SIDES if any(r.startswith(side) for r in missing)]
        lacks = " and ".join(legs) or "the hips"
        raise FootslipError(f"the bone map lacks {lacks}: it has no bone for {', '.join(missing)}")


def given_joints(skeleton: Skeleton, names: Mapping[str, str]) -> dict[str, int]:
    """The joints that a map names, by role."""
    roles: dict[int, str] = {}
    for role, name in names.items():
        try:
            joint = joint_named(skeleton, name) if name else None
        except FootslipError as error:
            raise FootslipError(f"for {role} in the bone map, {error.cause}") from error
        if joint is not None and roles.setdefault(joint, role) != role:
            raise FootslipError(f"the bone map gives {name} to both {roles[joint]} and {role}")
    return {role: joint for joint, role in roles.items()}


def disorder(figure: Figure, joints: Mapping[str, int]) -> tuple[str, str] | None:
    """The first two roles of which the second should hang from the first, and does not."""
    for line in LINES:
        for above, below in pairwise(role for role in line if role in joints):
            if not figure.hangs_from(joints[below], joints[above]):
                return above, below
    return None


def checked(figure: Figure, joints: Mapping[str, int], given: Mapping[str, int]) -> dict[str, int]:
    """The joints without any that were detected and that the `given` ones contradict."""
    names, roles = figure.skeleton.names, {joint: role for role, joint in given.items()}
    kept = dict(joints)

    def told(role: str) -> str:
        return f"{role} ({names[joints[role]]}{'' if role in given else ', detected'})"

    def drop(role: str, cause: str) -> None:
        if role in given or role == "hips" or role.endswith(LEG[:3]):
            raise FootslipError(f"in the bone map, {cause}")
        del kept[role]

    for role, joint in joints.items():
        if (other := roles.setdefault(joint, role)) != role:
            drop(role, f"{told(other)} and {told(role)} are one bone")
    while pair := disorder(figure, kept):
        above, below = pair
        drop(above if below in given else below, f"{told(below)} must hang from {told(above)}")
    for left, right in (("left_thigh", "right_thigh"), ("left_upper_arm", "right_upper_arm")):
        tops = [kept[role] for role in (left, right) if role in kept]
        if len(tops) == 2 and figure.skeleton.fork(*tops) in tops:
            raise FootslipError(f"in the bone map, {told(left)} and {told(right)} are one limb")
    return kept
