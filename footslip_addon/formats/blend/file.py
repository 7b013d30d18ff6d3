"""A .blend as a motion file. Its clips are the actions of one armature."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.skin import Skin
from ...notes import Note
from ...slip.clean.carry import Carry
from ..motion_file import Change, MotionFile, RawMotion, digest_of, read_bytes
from ..settings import ImportSettings
from ..space import Space
from . import session
from .exchange import (
    CARRY,
    CLIP,
    SKIN,
    notes_from_json,
    store_carry,
    store_clip,
    take_clip,
    take_skin,
)

_COMPRESSED = (b"\x28\xb5\x2f\xfd", b"\x1f\x8b")  # by Zstandard, and by gzip before Blender 3


class BlendFile(MotionFile):
    up = "Z"

    def __init__(self, path: Path, settings: ImportSettings) -> None:
        data = read_bytes(path)
        if not data.startswith((b"BLENDER", *_COMPRESSED)):
            raise FootslipError("this is not a .blend file")
        self.path, self._compressed = path, data.startswith(_COMPRESSED)
        self._source = {
            "path": session.full_name(path),
            "digest": digest_of(data),
            "legs": [settings.left_leg, settings.right_leg],
        }
        found = session.ask("describe", source=self._source)
        self.clip_names, self.modelled = found["clips"], found["modelled"]
        self.metres_per_unit = found["metres_per_unit"]
        self.notes, self._doubts = (notes_from_json(found[key]) for key in ("notes", "doubts"))
        self._space = Space("Z", found["metres_per_unit"])  # Blender's side works in metres
        self._actions: list[str] = found["actions"]

    def names_in_use(self) -> Collection[str]:
        return [*self.clip_names, *self._actions]

    def read(self, index: int) -> RawMotion:
        session.ask("read", source=self._source, index=index)
        clip = self._space.clip_to_file(take_clip(session.worker().scratch / CLIP.format(index)))
        return RawMotion(clip, digest_of(self._source["digest"], index), doubts=self._doubts)

    def skin(self, joints: set[int]) -> Skin | None:
        if not (
            self.modelled
            and session.ask("skin", source=self._source, joints=sorted(map(int, joints)))["found"]
        ):
            return None
        skin = take_skin(session.worker().scratch / SKIN)
        return replace(skin, points=self._space.to_file(skin.points))

    def write(self, changes: Sequence[Change], path: Path, only: bool = False) -> tuple[Note, ...]:
        for number, change in enumerate(changes):
            file = session.worker().scratch / CLIP.format(number)
            store_clip(self._space.clip_to_world(change.raw()), file)
            if change.carry:
                carry = self._in_blender(change.carry, change.space)
                store_carry(carry, file.with_name(CARRY.format(number)))
        with session.output(path) as draft:
            options = {"only": only, "target": draft, "compress": self._compressed}
            listed = [
                {"index": c.index, "new": c.new and asdict(c.new)}
                | {"cleanup": bool(c.carry), "arms": bool(c.carry and c.carry.arms)}
                for c in changes
            ]
            written = session.ask("write", source=self._source, changes=listed, **options)
        return notes_from_json(written["notes"])

    def _in_blender(self, carry: Carry, space: Space) -> Carry:
        """From a capture's `space`, whose origin is on the floor, to the scene's."""
        origin = (0, 0, -space.floor)
        shifts = carry.shifts + (rot.rotate(carry.turns, np.array(origin)) - origin)
        turns = rot.rebase(carry.turns, rot.inverse(space.turn))
        return replace(carry, turns=turns, shifts=self._space.to_world(space.to_file(shifts)))


def open_file(path: Path, settings: ImportSettings) -> BlendFile:
    return BlendFile(path, settings)
