"""A BVH file as it is written: its own units, axes and channels.

Blender puts a joint's position channels in place of its OFFSET, and three.js adds them to it. They
agree only if that OFFSET is zero. So a joint that gains such channels gives its offset up to them.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...files import atomic
from ...motion.rotations import Array
from ...notes import Note

POSITIONS = ("Xposition", "Yposition", "Zposition")
ROTATIONS = ("Xrotation", "Yrotation", "Zrotation")
SCALES = ("Xscale", "Yscale", "Zscale")

Vector = tuple[float, ...]
ZERO = (0.0, 0.0, 0.0)


@dataclass
class BvhJoint:
    name: str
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

    @property
    def fps(self) -> float:
        """The frame rate, as a whole number where the frame time is one rounded off."""
        rate = 1 / self.frame_time
        decimals = len(np.format_float_positional(self.frame_time).partition(".")[2])
        slack = np.clip(10.0**-decimals * rate, 1e-4, 5e-3)
        return float(round(rate)) if abs(round(rate) / rate - 1) <= slack else rate

    def digest(self) -> str:
        """Rendered sets are keyed by this, so the text that it hashes must never change."""
        joints = ", ".join(
            f"BvhJoint(name={j.name!r}, parent={j.parent}, offset={j.offset}, "
            f"channels={j.channels}, end_sites={j.end_sites})"
            for j in self.joints
        )
        whole = hashlib.sha256(f"([{joints}], {self.frame_time})".encode())
        whole.update(np.ascontiguousarray(self.values, "<f8").data)
        return whole.hexdigest()

    def columns(self) -> Iterator[dict[str, Array]]:
        """Each joint's values by channel name, in the file's order."""
        columns = iter(self.values.T)
        for joint in self.joints:
            yield {channel: next(columns) for channel in joint.channels}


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
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as out:
        out.write(hierarchy_text(file.joints))
        out.write(f"MOTION\nFrames: {len(file.values)}\nFrame Time: {_number(file.frame_time)}\n")
        np.savetxt(out, file.values.round(6) + 0.0, fmt="%.6f")  # adding zero drops "-0"
