"""The humanoid that a VRM file describes."""

import re
from collections.abc import Mapping

from ...files import Json
from ...slip.contacts.legs import LegSettings

AVATARS = ("VRMC_vrm", "VRM")  # the extensions of VRM 1 and VRM 0


def is_avatar(tree: Json) -> bool:
    return any(name in tree.get("extensions", ()) for name in AVATARS)


def humanoid_nodes(tree: Json) -> dict[str, int]:
    """By the bone names of the file's own version of VRM. Empty if it has no humanoid."""
    for name in (*AVATARS, "VRMC_vrm_animation"):
        if bones := tree.get("extensions", {}).get(name, {}).get("humanoid", {}).get("humanBones"):
            pairs = bones.items() if name != "VRM" else ((b.get("bone"), b) for b in bones)
            return {bone: each["node"] for bone, each in pairs if each.get("node", -1) >= 0}
    return {}


def humanoid_legs(humanoid: Mapping[str, str]) -> LegSettings:
    """From joint names by bone name. Legs that cannot be listed so are left to be detected."""
    legs = []
    for side in ("left", "right"):
        names = [humanoid.get(side + part, "") for part in ("UpperLeg", "LowerLeg", "Foot", "Toes")]
        if not all(names[:3]) or any(re.search(r"[,;]|^\s|\s$", name) for name in names):
            return LegSettings()
        legs.append(",".join(filter(None, names)))
    return LegSettings(*legs)
