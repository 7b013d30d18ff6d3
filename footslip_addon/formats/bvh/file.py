"""A BVH file as it is written: its own units, axes and channels.

Blender puts a joint's position channels in place of its OFFSET, and three.js adds them to it. They
agree only if that OFFSET is zero. So a joint that gains such channels gives its offset up to them.
"""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...files import atomic
from ...motion.rotations import Array
from ...notes import Note
from .decimals import write_rows
from .frame_time import SLIGHT, exact_rate, likely_rate

POSITIONS = ("Xposition", "Yposition", "Zposition")
ROTATIONS = ("Xrotation", "Yrotation", "Zrotation")
SCALES = ("Xscale", "Yscale", "Zscale")

Vector = tuple[float, ...]
ZERO = (0.0, 0.0, 0.0)


@dataclass
class BvhJoint:
    name: str  # with a surrogate escape for each byte that is not UTF-8
    parent: int
    offset: Vector = ZERO
    channels: tuple[str, ...] = ()
    end_sites: list[Vector] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class BvhFile:
    joints: list[BvhJoint]  # depth first, as in the file
    frame_time: float
    values: Array  # (frames, channels); NaN where the file that was read has no value
    notes: tuple[Note, ...] = ()
    rounded: bool = False  # whether the frame time may be a usual rate's, to only a few digits

    @property
    def fps(self) -> float:
        return likely_rate(self.frame_time) if self.rounded else exact_rate(self.frame_time)

    @property
    def rate_is_inferred(self) -> bool:
        return abs(self.fps / exact_rate(self.frame_time) - 1) > SLIGHT

    def digest(self) -> str:
        """Rendered sets are keyed by this, so the text that it hashes must never change."""
        joints = ", ".join(
            f"BvhJoint(name={_hashed(j.name)!r}, parent={j.parent}, offset={j.offset}, "
            f"channels={j.channels}, end_sites={j.end_sites})"
            for j in self.joints
        )
        frame_time = 1 / self.fps if self.rate_is_inferred else self.frame_time
        whole = hashlib.sha256(f"([{joints}], {frame_time})".encode())
        whole.update(np.ascontiguousarray(self.values, "<f8").data)
        return whole.hexdigest()


def _hashed(name: str) -> str:
    return " ".join(name.encode(errors="surrogateescape").decode(errors="replace").split())


def _number(value: float) -> str:
    return np.format_float_positional(value, trim="0")


def hierarchy_text(joints: list[BvhJoint]) -> str:
    lines = ["HIERARCHY"]
    nest: list[int] = []

    def add(*texts: str) -> None:
        lines.extend("\t" * len(nest) + text for text in texts)

    def close_until(parent: int) -> None:
        while nest and nest[-1] != parent:
            for site in joints[nest[-1]].end_sites:
                add("End Site", "{", "\tOFFSET " + " ".join(map(_number, site)), "}")
            nest.pop()
            add("}")

    for index, joint in enumerate(joints):
        close_until(joint.parent)
        add(f"{'JOINT' if nest else 'ROOT'} {joint.name}", "{")
        nest.append(index)
        add("OFFSET " + " ".join(map(_number, joint.offset)))
        add(" ".join(["CHANNELS", str(len(joint.channels)), *joint.channels]))
    close_until(-1)
    return "\n".join(lines) + "\n"


def write_bvh(file: BvhFile, path: Path) -> None:
    frame_time = _number(file.frame_time)
    if likely_rate(file.frame_time) != file.fps:
        frame_time = frame_time.ljust(10, "0")  # so 0.008 is not taken for 120 fps, rounded off
    head = f"MOTION\nFrames: {len(file.values)}\nFrame Time: {frame_time}\n"
    with atomic(path) as scratch, scratch.open("wb") as out:
        out.write((hierarchy_text(file.joints) + head).encode(errors="surrogateescape"))
        write_rows(file.values, out)
