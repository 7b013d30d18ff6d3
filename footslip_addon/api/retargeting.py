"""Put a motion on another character. The fields are those of the command's JSON."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from ..edit.retarget.bone_map import BoneMap, read_map
from ..edit.retarget.character_file import CharacterFile
from ..edit.retarget.retarget import RetargetSettings
from .keywords import Value, settings_from
from .motion import Motion, checked_motion
from .slip import Doubt, typed


@dataclass(frozen=True)
class Retargeting:
    """`str` gives its summary."""

    motion: Motion  # a new clip of the character's file
    before_mm: float | None  # mean slip before the feet were planted; None if there are no steps
    after_mm: float | None
    doubts: list[Doubt]
    notes: list[str]
    _summary: str = field(repr=False)

    def __str__(self) -> str:
        return self._summary


def retarget(
    motion: Motion,
    character: Motion,
    *,
    name: str = "",
    map: str | PathLike[str] | None = None,
    **options: Value,
) -> Retargeting:
    """Put `motion` on `character`, which is any clip of its file, and plant the feet.

    `name` is the new clip's, and `map` a bone map's file. `options` are those of the `retarget`
    command, such as `clean=False`.
    """
    source, own = checked_motion(motion)._capture, checked_motion(character)._capture
    settings = settings_from(RetargetSettings, options)
    target = CharacterFile(own, read_map(Path(map)) if map else BoneMap())
    done = target.retarget(source, settings, name)
    new = Motion(done.capture, character._settings)
    return typed(Retargeting, done.as_json(), motion=new, _summary=done.result.summary())
