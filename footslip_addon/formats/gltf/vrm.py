"""The humanoid that a VRM file describes."""

import re
from collections.abc import Mapping

from ...files import Json
from ...slip.contacts.legs import LegSettings

AVATARS = ("VRMC_vrm", "VRM")  # the extensions of VRM 1 and VRM 0
_LEG = {"thigh": "UpperLeg", "shin": "LowerLeg", "foot": "Foot", "toes": "Toes"}
_ARM = {"shoulder": "Shoulder", "upper_arm": "UpperArm", "forearm": "LowerArm", "hand": "Hand"}
_PHALANGES = ("Proximal", "Intermediate", "Distal")
_THUMB = ("Metacarpal", "Proximal", "Distal")  # since VRM 1. Before, it was named like a finger


def is_avatar(tree: Json) -> bool:
    return any(name in tree.get("extensions", ()) for name in AVATARS)


def humanoid_nodes(tree: Json) -> dict[str, int]:
    """By the bone names of the file's own version of VRM. Empty if it has no humanoid."""
    for name in (*AVATARS, "VRMC_vrm_animation"):
        if bones := tree.get("extensions", {}).get(name, {}).get("humanoid", {}).get("humanBones"):
            pairs = bones.items() if name != "VRM" else ((b.get("bone"), b) for b in bones)
            return {bone: each["node"] for bone, each in pairs if each.get("node", -1) >= 0}
    return {}


def humanoid_roles(tree: Json) -> dict[str, int]:
    """Its nodes by the roles of a bone map."""
    nodes, parts = humanoid_nodes(tree), _LEG | _ARM
    # Drafts of VRM 1 still had the old names, so those decide before the version does.
    old = any(bone.endswith("ThumbIntermediate") for bone in map(str, nodes))
    new = any(bone.endswith("ThumbMetacarpal") for bone in map(str, nodes))
    new_thumb = new or not (old or "VRM" in tree.get("extensions", ()))
    for finger in ("thumb", "index", "middle", "ring", "little"):
        for k, phalanx in enumerate(_THUMB if finger == "thumb" and new_thumb else _PHALANGES, 1):
            parts[f"{finger}_{k}"] = finger.title() + phalanx
    chest = next((bone for bone in ("upperChest", "chest") if bone in nodes), "spine")
    bones = {"hips": "hips", "chest": chest, "neck": "neck", "head": "head"}
    for side in ("left", "right"):
        bones |= {f"{side}_{part}": side + bone for part, bone in parts.items()}
    return {role: nodes[bone] for role, bone in bones.items() if bone in nodes}


def humanoid_legs(humanoid: Mapping[str, str]) -> LegSettings:
    """From joint names by role. Legs that cannot be listed so are left to be detected."""
    legs = []
    for side in ("left", "right"):
        names = [humanoid.get(f"{side}_{part}", "") for part in _LEG]
        if not all(names[:3]) or any(re.search(r"[,;]|^\s|\s$", name) for name in names):
            return LegSettings()
        legs.append(",".join(filter(None, names)))
    return LegSettings(*legs)
