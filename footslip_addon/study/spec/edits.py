"""The edits as sections of a study file. Each is off until one of its keys is given."""

from dataclasses import dataclass
from typing import Any

from ...edit import settings as edit
from ...edit.catalogue import EDITS
from ...errors import FootslipError
from ...options import Settings, option, redeclared

OFF = "none"


def _off(base: type[Settings], name: str) -> Any:
    return redeclared(base, name, OFF, {OFF: "Leave the motion as it is"})


@dataclass(frozen=True, kw_only=True)
class _Second(Settings):
    file: str = option("", "File", "The second clip: a BVH file, generated or hop")


@dataclass(frozen=True, kw_only=True)
class Repose(edit.ReposeSettings):
    rest: str = _off(edit.ReposeSettings, "rest")


@dataclass(frozen=True, kw_only=True)
class Smooth(edit.SmoothSettings):
    filter: str = _off(edit.SmoothSettings, "filter")


@dataclass(frozen=True, kw_only=True)
class Loop(edit.LoopSettings):
    span: str = _off(edit.LoopSettings, "span")


@dataclass(frozen=True, kw_only=True)
class Blend(edit.BlendSettings, _Second):
    pass


@dataclass(frozen=True, kw_only=True)
class Join(edit.JoinSettings, _Second):
    pass


@dataclass(frozen=True, kw_only=True)
class Warp(edit.WarpSettings, _Second):
    pass


_OWN = {kind.__name__.lower(): kind for kind in (Repose, Smooth, Loop, Blend, Join, Warp)}
SECTIONS: dict[str, type[Settings]] = {
    name: _OWN.get(name, e.settings) for name, e in EDITS.items()
}

# An edit is off unless one of these is set. Its section's name alone stands for the first.
SWITCHES: dict[str, tuple[str, ...]] = {
    "repose": ("rest",),
    "smooth": ("filter",),
    "offset": ("keys",),
    "blend": ("file",),
    "join": ("file",),
    "loop": ("span",),
    "follow": ("path",),
    "warp": ("keys", "step_time", "file"),
    "retime": ("speed", "start", "end", "shift", "fps"),
}


def in_effect(section: str, given: dict[str, Any]) -> dict[str, Any]:
    """The keys that were given, or none if the edit is off."""
    if not given:
        return given
    options, main = SECTIONS[section].options(), SWITCHES[section][0]
    if options[main].default == OFF:
        given = {main: EDITS[section].settings.options()[main].default} | given
    if not set(given) & set(SWITCHES[section]):
        raise FootslipError(
            f"[{section}] has nothing to do without {' or '.join(SWITCHES[section])}"
        )
    unset = (
        given.get(name, options[name].default) == options[name].default
        for name in SWITCHES[section]
    )
    return {} if all(unset) else given
