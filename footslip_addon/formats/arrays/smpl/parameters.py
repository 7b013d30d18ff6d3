"""Which keys of a dict hold SMPL's parameters, as AMASS, AIST++, EDGE and smplx name them."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....errors import FootslipError
from ....motion import rotations as rot
from ....motion.rotations import Array
from ...motion_file import NoMotionError, check_size
from ..members import JOINTS, MAX_CLIPS, checked, first_key, numbers, one_number
from .bodies import BODY, KINDS, SMPL, SMPL_H, SMPL_X, TREES

WHOLE_POSES = ("poses", "smpl_poses", "fullpose", "pose_aa", "pose", "thetas", "full_pose")
ROOTS = ("root_orient", "global_orient")
BODIES = ("pose_body", "body_pose")
TRANSLATIONS = ("trans", "transl", "smpl_trans", "root_trans", "root_translation", "translation")
BETAS = ("betas", "smpl_betas", "beta", "shape")
SCALING = "smpl_scaling"
_FINGERS = tuple(TREES[SMPL_H])[len(BODY) :]
_EYES = ("left_eye_smplhf", "right_eye_smplhf")
HANDS = {"pose_hand": _FINGERS, "left_hand_pose": _FINGERS[:15], "right_hand_pose": _FINGERS[15:]}
FACE = {"pose_jaw": ("jaw",), "jaw_pose": ("jaw",), "pose_eye": _EYES}
FACE |= {"leye_pose": _EYES[:1], "reye_pose": _EYES[1:]}


@dataclass(frozen=True, eq=False)
class Field:
    """A key that holds the rotations of some joints."""

    key: str
    joints: tuple[str, ...]
    values: Array  # (clips, frames, joints, 3) as axis-angle, or (clips, frames, joints, 3, 3)

    def rotations(self, index: int) -> Array:
        """(frames, joints, 4)"""
        values = checked(self.values[index], self.key)
        if values.ndim == 4:
            return rot.from_matrix(values)
        if (rot.norm(values) > 4 * np.pi).mean() > 0.05:
            raise FootslipError(f"the angles in {self.key} are too large to be in radians")
        return rot.from_rotvec(values)


def holds_smpl(value: Any) -> bool:
    """Also true of a body's shape or model without motion, which `Parameters` refuses."""
    if not isinstance(value, dict):
        return False
    posed = first_key(value, (*WHOLE_POSES[:-1], *BODIES))
    if posed and first_key(value, TRANSLATIONS):
        return True
    described = first_key(value, (*BETAS[:2], *BODIES, "smpl_poses", "J_regressor"))
    return bool(described and not first_key(value, JOINTS))


class Parameters:
    """A dict of them. Arrays that run over the frames are given an axis of clips in front."""

    def __init__(self, value: dict[Any, Any]) -> None:
        self.value = value
        if not first_key(value, (*WHOLE_POSES, *BODIES)):
            what = "a body model" if "J_regressor" in value else "a body's shape"
            raise NoMotionError(f"it holds {what}, and no motion")
        if not (key := first_key(value, TRANSLATIONS)):
            raise FootslipError("it has no trans or transl, and slip cannot be found without one")
        if "thetas" in value and self.array("thetas").shape[1:2] == (6,):
            raise NoMotionError("it holds MDM's fit of a mesh, whose motion is in results.npy")
        trans = self.array(key)
        if trans.ndim not in (2, 3) or trans.shape[-1] != 3 or not trans.size:
            raise FootslipError(f"{key} must be (frames, 3), and it is {trans.shape}")
        self.trans_key, self.lead = key, trans.shape[:-1]  # (frames,) or (clips, frames)
        self.trans = trans.reshape(-1, *trans.shape[-2:])
        if len(self.trans) > MAX_CLIPS:
            raise FootslipError(f"it has more clips than the limit of {MAX_CLIPS:,}")
        self.scaling = one_number(value, SCALING) if SCALING in value else 1.0
        self.kind, self.fields = self._fields()
        held = {joint for field in self.fields for joint in field.joints}
        self.joints = tuple(name for name in TREES[self.kind or SMPL_X] if name in held)
        check_size(self.lead[-1], len(self.joints))

    def array(self, key: str) -> Array:
        if (array := numbers(self.value[key])) is None:
            raise FootslipError(f"{key} must be an array of numbers")
        return array

    def text(self, key: str) -> str:
        """In lower case. Some of AMASS's text is bytes, and some is the printed form of bytes."""
        item = self.value.get(key, "")
        while isinstance(item, list | tuple | np.ndarray):
            item = next(iter(item.flat if isinstance(item, np.ndarray) else item), "")
        item = item.decode("latin-1") if isinstance(item, bytes) else item
        return re.sub(r"^b'|'$", "", item.strip().lower()) if isinstance(item, str) else ""

    @property
    def gender(self) -> str | None:
        """AIST++ and the dance generators that are trained on it use the male model."""
        text = self.text("gender")
        if text in ("", "none", "unknown"):
            return "male" if "smpl_poses" in self.value and self.kind == SMPL else None
        if not (known := [g for g in ("male", "female", "neutral") if text in (g, g[0])]):
            raise FootslipError(f"gender must be male, female or neutral, not {text[:20]!a}")
        return known[0]

    def betas(self, index: int) -> Array:
        """(betas,) of one clip. Where each frame has its own, their mean."""
        if not (key := first_key(self.value, BETAS)) or not (betas := self.array(key)).size:
            return np.zeros(0)
        betas = np.atleast_1d(betas)
        if len(self.lead) == 2 and betas.ndim > 1 and len(betas) == self.lead[0]:
            betas = betas[index]
        rows = checked(betas, key).reshape(-1, betas.shape[-1])
        if not len(rows := rows[np.isfinite(rows).all(axis=1)]):
            raise FootslipError(f"{key} has no finite values")
        return rows.mean(axis=0)

    def rotations(self, index: int) -> Array:
        """(frames, joints, 4). A joint that two keys hold is read from the first."""
        rotations, done = np.empty((self.lead[-1], len(self.joints), 4)), set[str]()
        for field in self.fields:
            if not done.issuperset(field.joints):
                rotations[:, self.columns(field)] = field.rotations(index)
                done.update(field.joints)
        return rotations

    def columns(self, field: Field) -> list[int]:
        return [self.joints.index(name) for name in field.joints]

    def by_frame(self, key: str) -> Array | None:
        """(clips, frames, ...), or None if the key does not hold numbers for each frame."""
        array = numbers(self.value.get(key))
        if array is None or array.shape[: len(self.lead)] != self.lead:
            return None
        return array.reshape(*self.trans.shape[:2], *array.shape[len(self.lead) :])

    def _rotations_in(self, key: str) -> Array | None:
        """In the shape of a `Field`'s values."""
        if (array := self.by_frame(key)) is None or not array.size or array[0, 0].size % 3:
            return None
        each = (3, 3) if array.ndim > 3 and array.shape[-2:] == (3, 3) else (3,)
        return array.reshape(*array.shape[:2], -1, *each)

    def _fields(self) -> tuple[str | None, list[Field]]:
        """The kind of model, or None if the file does not show it, and the keys for its joints."""
        whole = first_key(self.value, WHOLE_POSES[:-1])
        main = whole or first_key(self.value, BODIES) or "full_pose"
        shape, values = self.array(main).shape, self._rotations_in(main)
        if shape[: len(self.lead)] != self.lead:
            raise FootslipError(
                f"{main} is {shape} and {self.trans_key} is {(*self.lead, 3)}, "
                "so they do not have the same frames"
            )
        count = 0 if values is None else values.shape[2] + (main in BODIES)
        if count not in (len(BODY), *KINDS):
            raise FootslipError(
                f"{main} is {shape}, and SMPL, SMPL-H and SMPL-X have axis-angles or matrices for "
                "22, 24, 52 or 55 joints"
            )
        kind = KINDS.get(count) or self._named_kind()
        names = tuple(TREES[kind or SMPL_X])
        wanted = [(main, names[main in BODIES : count])]
        wanted += [(key, names[:1]) for key in ROOTS]
        wanted += [(key, joints) for key in BODIES for joints in (BODY[1:], names[1:24])]
        wanted += [(key, names) for key in WHOLE_POSES if key not in JOINTS]
        wanted += [part for part in (HANDS | FACE).items() if set(part[1]) <= set(names)]
        fields: dict[str, Field] = {}
        for key, joints in wanted:
            if (values := self._rotations_in(key)) is not None and values.shape[2] == len(joints):
                fields.setdefault(key, Field(key, joints, values))
        if not any(names[0] in field.joints for field in fields.values()):
            raise FootslipError(f"it has {main}, but no {' or '.join(ROOTS)} for each frame")
        return kind, list(fields.values())

    def _named_kind(self) -> str | None:
        text = self.text(first_key(self.value, ("surface_model_type", "model_type", "model")))
        if match := re.match(r"smpl[-_+]?([xh]?)", text):
            return {"x": SMPL_X, "h": SMPL_H, "": SMPL}[match[1]]
        if first_key(self.value, (*FACE, "expression")):
            return SMPL_X
        return SMPL_H if first_key(self.value, tuple(HANDS)) else None
