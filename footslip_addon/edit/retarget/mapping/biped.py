"""Refuse a body that walks on more than two legs, but not a person on all fours."""

import re
from collections.abc import Mapping

from ....errors import FootslipError
from ....motion import rotations as rot
from ....motion.limbs import ANY_LEG
from ....slip.contacts.legs import Leg, Legs
from ....words import short_list
from ..roles import SIDES
from .figure import Figure


def leg_copies(figure: Figure, joints: Mapping[str, int], legs: Legs) -> dict[int, int]:
    """The joints of legs that lie on the mapped ones, as in MMD and Rigify, with their twins."""
    copies: dict[int, int] = {}
    for leg in legs:
        for side in SIDES:
            own = [joints[f"{side}_{part}"] for part in ("thigh", "shin", "foot")]
            pairs = list(zip(leg.chain, own, strict=True))
            if all(figure.distance(*pair) < 0.1 for pair in pairs) and leg.hip not in own:
                copies |= {a: b for a, b in pairs if a != b and not figure.hangs_from(b, a)}
                toes = joints.get(f"{side}_toes")
                if leg.ball is not None and toes is not None and leg.ankle in copies:
                    copies[leg.ball] = toes
    return copies


def check_biped(
    figure: Figure, joints: Mapping[str, int], legs: Legs, given: Mapping[str, int]
) -> None:
    """`legs` are all that bear weight in some clip, but for copies. Arms in a map are believed."""
    if any(f"{side}_upper_arm" in given for side in SIDES):
        return
    own = set(joints.values())
    more = [leg for leg in legs if not any(joints[f"{side}_thigh"] == leg.hip for side in SIDES)]
    others = [leg for leg in more if not own.intersection(leg.chain)]
    has_arms = all(f"{side}_{part}" in joints for side in SIDES for part in ("upper_arm", "hand"))
    names = figure.skeleton.names
    if has_arms and _is_on_all_fours(figure, joints, walks_on_them=len(others) < len(more)):
        tops = [leg.hip for leg in more if leg not in others]
        fore = " and ".join(names[j] for j in tops or (joints[f"{s}_upper_arm"] for s in SIDES))
        cause = f"it has {4 + len(others)} legs and no arms, since it stands on {fore}"
    elif others := [leg for leg in others if _is_a_leg(figure, joints, leg)]:
        cause = f"it has {2 + len(others)} legs{'' if has_arms else ' and no arms'}"
        cause += f", with those from {short_list([names[leg.hip] for leg in others])}"
    else:
        return
    raise FootslipError(
        f"this is not a biped: {cause}. If it is one, name left_upper_arm and right_upper_arm "
        "in the bone map"
    )


def _is_on_all_fours(figure: Figure, joints: Mapping[str, int], walks_on_them: bool) -> bool:
    """Whether it is built so. A person has long legs and wide shoulders, or is modelled upright."""
    pairs = {
        part: [joints[f"{side}_{part}"] for side in SIDES]
        for part in ("thigh", "foot", "upper_arm", "hand")
    }
    hips, shoulders = (figure.between(*pairs[part]) for part in ("thigh", "upper_arm"))
    trunk = float(rot.norm(shoulders - hips).mean()) / figure.leg
    if trunk < 0.8 and figure.distance(*pairs["upper_arm"]) > 0.5 * trunk:
        return False
    rest = {part: figure.rest[pair].mean(axis=0) for part, pair in pairs.items()}
    down = rot.unit(rest["foot"] - rest["thigh"])
    upright = rot.unit(rest["thigh"] - rest["upper_arm"]) @ down > 0.7
    standing = (rest["hand"] - rest["foot"]) @ down > -0.35 * figure.leg
    return bool(not upright and (walks_on_them or standing))


def _is_a_leg(figure: Figure, joints: Mapping[str, int], leg: Leg) -> bool:
    """The bones of a long coat reach the floor too, but from around the hips."""
    named = re.search(f"{ANY_LEG.middle}|{ANY_LEG.end}", figure.labels[leg.knee].text)
    return bool(named) or min(figure.distance(leg.hip, joints[f"{s}_thigh"]) for s in SIDES) > 0.45
