"""The names of clips that are added to a file."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ..words import readable, unused_name
from .motion_file import Change, MotionFile

LONGEST = 58  # bytes, which leaves room for a number within Blender's limit of 63
# What programs call a clip that nobody named.
_GENERIC = re.compile(
    r"(mixamo\.com|((unreal|default) )?take|(base ?|anim)?layer|anim(ation|stack)?|clip|scene"
    r"|motion|timeline|action|(armature|rig|metarig|root)([\d.]{0,5}action)?)[\d_. ]*",
    re.IGNORECASE,
)


def telling_name(file: MotionFile, index: int) -> str:
    """A clip's own name, or its file's where that would say nothing."""
    parts = file.clip_names[index].split("|")  # Blender puts an object's name before a take's
    own = "|".join(part for part in parts if not _GENERIC.fullmatch(part.strip()))
    stem = readable(file.path.stem)
    return own or (f"{stem} {index}" if len(file.clip_names) > 1 else stem)


def free_name(name: str, file: MotionFile, added: Iterable[str]) -> str:
    """One like it that every format can hold, and that the file and its `added` clips lack."""
    plain = re.sub(r'(::|["\s\0-\x1f])+', " ", name).encode(errors="replace")
    short = plain[:LONGEST].decode(errors="ignore").strip() or "Clip"
    return unused_name(short, {*file.names_in_use(), *added})


def named_apart(file: MotionFile, changes: Iterable[Change]) -> list[Change]:
    """The same changes, with a number after the name of a new clip that an earlier one has."""
    found, taken = [], set(file.names_in_use())
    for change in changes:
        if change.new:
            taken.add(name := unused_name(change.new.name, taken))
            change = replace(change, new=replace(change.new, name=name))
        found.append(change)
    return found
