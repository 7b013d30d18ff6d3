"""A bone map: the bone that plays each role in a source and in a target, and its file."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import FootslipError, errors_in
from ...files import Json, atomic
from ...motion.clip import Skeleton
from ...toml_files import check_version, read_toml, with_line_number
from ...words import nearest
from .roles import ROLES, Humanoid

VERSION = 1
KIND = "a bone map"
TABLES = ("source", "target")
# What other programs call a part, where the nearest spelling would mislead.
_OTHER_WORDS = {
    **dict.fromkeys(("upperleg", "upleg", "hip"), "thigh"),
    **dict.fromkeys(("lowerleg", "knee", "calf"), "shin"),
    **dict.fromkeys(("lowerarm", "elbow"), "forearm"),
    **dict.fromkeys(("clavicle", "collar"), "shoulder"),
    **{"ankle": "foot", "ball": "toes", "wrist": "hand"},
}
_HEADING = """\
# A Footslip bone map. Each line is: role = "bone name"
# "" says that no bone has the role. A role without a line is detected.
"""


@dataclass(frozen=True)
class BoneMap:
    """Bone names by role. An empty name means none, and a role that is left out is detected."""

    source: Mapping[str, str] = field(default_factory=dict)
    target: Mapping[str, str] = field(default_factory=dict)


def names_of(humanoid: Humanoid, skeleton: Skeleton) -> dict[str, str]:
    """The name for every role, which is empty where no joint plays it."""
    joints = humanoid.joints
    return {role: skeleton.names[joints[role]] if role in joints else "" for role in ROLES}


def read_map(path: Path) -> BoneMap:
    with errors_in(path):
        parsed, text = read_toml(path, KIND)
        versions = [value for key, value in parsed.items() if key.lower() == "version"]
        check_version(versions[0] if versions else 1, VERSION, KIND)
        return with_line_number(_bone_map, parsed, text)


def write_map(
    bone_map: BoneMap,
    path: Path,
    source_guesses: Collection[str] = (),
    target_guesses: Collection[str] = (),
) -> None:
    """The roles that are guesses are marked by a comment."""
    lines = [_HEADING + f"version = {VERSION}"]
    for table, guesses in zip(TABLES, (source_guesses, target_guesses), strict=True):
        names = getattr(bone_map, table)
        lines.append(f"\n[{table}]")
        for role in sorted(names, key=ROLES.index):
            lines.append(f"{role} = {_quoted(names[role])}{'  # guess' if role in guesses else ''}")
    with atomic(path) as draft:
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8")


def role_named(typed: str) -> str:
    """'Left Upper Arm', 'left-upper-arm' and 'leftUpperArm' are all left_upper_arm."""
    letters = re.sub(r"[\s_.-]", "", typed.lower())
    for role in ROLES:
        if role.replace("_", "") == letters:
            return role
    if other := re.fullmatch(f"(left|right)({'|'.join(_OTHER_WORDS)})", letters):
        raise FootslipError(f"there is no role {typed}; write {other[1]}_{_OTHER_WORDS[other[2]]}")
    if "spine" in letters:
        raise FootslipError(f"there is no role {typed}; the spine is all between hips and chest")
    raise FootslipError(f"there is no role {typed}; the nearest is {nearest(typed, ROLES)}")


def _bone_map(parsed: Json) -> BoneMap:
    tables: dict[str, dict[str, str]] = {table: {} for table in TABLES}
    for key, value in parsed.items():
        if key.lower() == "version":
            continue
        if key.lower() not in tables:
            if not isinstance(value, dict):
                raise FootslipError(f"{key} must stand under a line [source] or [target]")
            raise FootslipError(f"there is no table [{key}]; write [source] or [target]")
        if not isinstance(value, dict):
            raise FootslipError(f'{key} must be a line [{key}], above lines like hips = "Hips"')
        names = tables[key.lower()]
        for typed, name in value.items():
            if (role := role_named(typed)) in names:
                raise FootslipError(f"[{key}] has {role} twice")
            if not isinstance(name, str):
                raise FootslipError(f'{typed} must be one bone name in quotes, or "" for none')
            names[role] = name
    return BoneMap(**tables)


def _quoted(name: str) -> str:
    """JSON's escapes are TOML's too, but JSON leaves the delete character as it is."""
    whole = name.encode("utf-8", "replace").decode()
    return json.dumps(whole, ensure_ascii=False).replace("\x7f", "\\u007f")
