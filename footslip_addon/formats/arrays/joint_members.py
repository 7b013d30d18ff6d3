"""What a dict says beside its joint positions, as MDM, Kimodo and Footslip name it."""

from collections import Counter
from typing import Any

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.rotations import Array
from .batches import Batch, Place
from .layouts import Layout
from .members import MAX_CLIPS, begins, first_key, numbers, stated_rate

LENGTHS = ("lengths", "length", "m_lengths", "m_length")
NAMES = ("clip_names", "text", "texts")
PROMPTS = ("text", "texts", "caption", "prompt")
GLOBAL_TURNS, LOCAL_TURNS = "global_rot_mats", "local_rot_mats"
LONGEST_NAME = 80
KIMODO_FPS = 30.0


class JointMembers:
    def __init__(self, source: Any) -> None:
        self.source = source
        self.value: dict[Any, Any] = source if isinstance(source, dict) else {}
        self.lengths = self._lengths()
        self.lengths_key = first_key(self.value, LENGTHS) if self.lengths else ""

    def texts(self, key: str) -> list[str]:
        """Empty unless the key holds a text, or a list of them."""
        item = self.value.get(key)
        items = item.ravel().tolist() if isinstance(item, np.ndarray) else item
        items = items if isinstance(items, list | tuple) else [items]
        texts = [
            each.decode(errors="replace") if isinstance(each, bytes) else each for each in items
        ]
        return texts if all(isinstance(text, str) for text in texts) else []

    def prompt(self, index: int, clips: int) -> str:
        """The text of one of so many clips. Repetitions of the same prompts may share theirs."""
        texts = self.texts(first_key(self.value, PROMPTS))
        return texts[index % len(texts)] if texts and (clips == 1 or not clips % len(texts)) else ""

    def rate(self) -> float | None:
        """Kimodo states none, and has one for all its skeletons, of which one is HumanML3D's."""
        return stated_rate(self.value) or (KIMODO_FPS if "posed_joints" in self.value else None)

    def skeleton(self) -> tuple[list[int] | None, list[str] | None]:
        """Parents and names. Names alone are not needed."""
        if (parents := numbers(self.value.get("parents"))) is None:
            return None, None
        return parents.ravel().tolist(), self.texts("joint_names") or None

    def clip_names(self, places: list[Place]) -> list[str]:
        """For the clips in these places: their texts, or else the keys that tell them apart."""
        names = self.texts(first_key(self.value, NAMES))
        if len(names) != len(places):
            keys = [[key for key in place if isinstance(key, str)] for place in places]
            shared = set(keys[0]).intersection(*keys)
            names = [" ".join(key for key in own if key not in shared) for own in keys]
        printable = (
            "".join(c if c.isprintable() else " " for c in n[:LONGEST_NAME]) for n in names
        )
        counts = Counter(names := [name.strip() for name in printable])
        return [f"{n} ({k})" if n and counts[n] > 1 else n for k, n in enumerate(names)]

    def renamed(self, value: Any, name: str) -> Any:
        """The file's new value, which has one clip, with this in place of that clip's text."""
        if not self.texts(key := first_key(self.value, NAMES)) or key not in value:
            return value
        if isinstance(old := value[key], np.ndarray):
            return value | {key: np.full((1,) * old.ndim, name)}
        return value | {key: [name] if isinstance(old, list | tuple) else name}

    def _lengths(self) -> list[int]:
        key = first_key(self.value, LENGTHS)
        if (stated := numbers(self.value.get(key))) is None or stated.size > MAX_CLIPS:
            return []
        if not ((stated >= 0) & (stated < 2**53)).all() or (stated % 1).any():
            raise FootslipError(f"{key} must be each clip's number of frames")
        return list(stated.astype(int).ravel().tolist())

    def by_frame(self, key: str, batch: Batch) -> Array | None:
        """(clips, frames, ...), or None if the key does not hold that for the batch's frames."""
        item = self.value.get(key)
        if not isinstance(item, np.ndarray) or item.dtype.kind not in "fiub":
            return None
        if not begins(item, batch.lead):
            return None
        return item.reshape(*batch.values.shape[:2], *item.shape[len(batch.lead) :])

    def turns(self, batch: Batch, row: int, layout: Layout) -> Array | None:
        """(frames, joints, 4) in the world, if the file has rotations for that clip."""
        for key in (GLOBAL_TURNS, LOCAL_TURNS):
            stored = self.by_frame(key, batch)
            if stored is None or stored.shape[2:] != (len(layout), 3, 3):
                continue
            turns = rot.from_matrix(
                np.where(np.abs(stored[row]) < 2, stored[row], np.nan).astype(float)
            )
            for joint in layout.order if key == LOCAL_TURNS else ():
                if (parent := layout.parents[joint]) >= 0:
                    turns[:, joint] = rot.multiply(turns[:, parent], turns[:, joint])
            return turns
        return None
