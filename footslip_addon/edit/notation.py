"""Keys, speeds and paths, as they are typed in a flag, a field or a study file."""

import re
from dataclasses import dataclass

import numpy as np

from ..errors import OptionError
from ..motion.rotations import Array

MOVES, TURNS = ("ahead", "left", "up"), ("roll", "pitch", "yaw")
MOST_KEYS = 2_000
FASTEST = 50.0  # metres a second
LATEST = 1e7
FARTHEST = 1e5  # metres

_NUMBER = r"[-+]?(?:\d{1,9}(?:\.\d*)?|\.\d+)(?:e-?\d)?"
_TIME = rf"({_NUMBER})\s*([sf](?![^\W\d])|)"  # the s of "1 spine" is no unit
_AMOUNT = rf"({'|'.join(MOVES + TURNS)})\s*=\s*({_NUMBER})"


@dataclass(frozen=True)
class Moment:
    value: float
    is_frame: bool

    def __str__(self) -> str:
        return f"{self.value:g}{'f' if self.is_frame else ' s'}"

    def seconds(self, frames: Array, fps: float) -> float:
        """From the first of `frames`, which are the numbers that the user knows the rows by."""
        step = (frames[-1] - frames[0]) / (len(frames) - 1) if len(frames) > 1 else 1
        return float((self.value - frames[0]) / step / fps) if self.is_frame else self.value


@dataclass(frozen=True)
class PoseKey:
    moment: Moment
    joint: str  # empty for a key that only holds the pose as it is
    amounts: tuple[float, ...]  # `MOVES` in metres, and `TURNS` in degrees

    def __str__(self) -> str:
        named = zip(MOVES + TURNS, self.amounts, strict=True)
        amounts = [f"{name}={value:g}" for name, value in named if value]
        return " ".join([f"{self.moment}:", self.joint, *amounts]).strip()


def _items(text: str, separators: str, pattern: str, name: str, form: str) -> list[re.Match[str]]:
    parts = re.split(separators, text.replace("−", "-"))
    parts = [" ".join(part.split()) for part in parts if part.strip()]  # long gaps match slowly
    if len(parts) > MOST_KEYS:
        raise OptionError(name, f"has over {MOST_KEYS:,} parts")
    found = []
    for part in parts:
        if len(part) > 500 or not (match := re.fullmatch(pattern, part, re.IGNORECASE)):
            raise OptionError(name, f'cannot have "{part[:60]}"; write it as in "{form}"')
        found.append(match)
    return found


def _moment(number: str, unit: str) -> Moment:
    if abs(float(number)) > LATEST:
        raise OptionError("keys", f"must be at times within {LATEST:,.0f} seconds or frames")
    return Moment(float(number), unit.lower() == "f")


def time_pairs(text: str) -> list[tuple[Moment, Moment]]:
    items = _items(text, r"[;,\n]", rf"{_TIME}\s*(?:=|->|:)\s*{_TIME}", "keys", "1=1.3, 2.5=2.4")
    return [(_moment(m[1], m[2]), _moment(m[3], m[4])) for m in items]


def weight_keys(text: str, limits: tuple[float, float] | None = None) -> list[tuple[Moment, float]]:
    items = _items(text, r"[;,\n]", rf"{_TIME}\s*[=:]\s*({_NUMBER})", "keys", "1=0, 2.5=1")
    if limits and not all(limits[0] <= float(m[3]) <= limits[1] for m in items):
        raise OptionError("keys", f"must have weights from {limits[0]:g} to {limits[1]:g}")
    return [(_moment(m[1], m[2]), float(m[3])) for m in items]


def pose_keys(text: str) -> list[PoseKey]:
    pattern = rf"{_TIME}\s*:?\s*(?:([^=]+?)((?:[\s,]+{_AMOUNT})+))?"
    keys = []
    for item in _items(
        text, r"[;\n]", pattern, "keys", "1.2: Hips up=-0.1 yaw=20; 2: Head pitch=9"
    ):
        given = dict(re.findall(_AMOUNT, (item[4] or "").lower()))
        if len(given) < item[0].count("="):
            raise OptionError("keys", f'gives an amount twice in "{item[0][:60]}"')
        amounts = tuple(float(given.get(name, 0)) for name in MOVES + TURNS)
        keys.append(PoseKey(_moment(item[1], item[2]), (item[3] or "").strip(), amounts))
    return keys


def speeds(text: str) -> Array:
    """(keys, seconds and metres a second), in order of time."""
    pattern = rf"(?:({_NUMBER})\s*s?\s*[=:]\s*)?({_NUMBER})\s*(?:m/s)?"
    items = _items(text, r"[;,\n]", pattern, "speed", "0=0.5, 2=1.6")
    if any(not m[1] for m in items[1:]) or (len(items) > 1 and re.match(r"\s*\d+,\d", text)):
        raise OptionError("speed", 'needs decimal points, and times, as in "0=0.5, 2=1.6"')
    keys = np.array(sorted((float(m[1] or 0), float(m[2])) for m in items)).reshape(-1, 2)
    if (np.diff(keys[:, 0]) == 0).any():
        raise OptionError("speed", 'has two values for one time; write it as in "0=0.5, 2=1.6"')
    if (keys < 0).any() or (keys[:, 1] > FASTEST).any():
        raise OptionError("speed", f"must be from 0 to {FASTEST:g} m/s, at times from 0 on")
    if len(keys) and not keys[:, 1].any():
        raise OptionError("speed", "must be over 0 at some time")
    return keys


def points(text: str) -> Array:
    """(points, 3)"""
    pattern = rf"\(?\s*({_NUMBER})[\s,]+({_NUMBER})(?:[\s,]+({_NUMBER}))?\s*\)?"
    items = _items(text, r"[;\n]", pattern, "path", "0,0; 3,1; 6,-1")
    for m in (m for m in items if re.search(r"\d,\d", m[0]) and re.search(r"\d [-+.\d]", m[0])):
        raise OptionError("path", f'cannot have "{m[0][:60]}"; write decimal points, as in 1.5')
    found = np.array([[float(value or 0) for value in m.groups()] for m in items]).reshape(-1, 3)
    if (np.abs(found) > FARTHEST).any():
        raise OptionError("path", f"must stay within {FARTHEST:,.0f} m")
    return found
