"""The user's own SMPL, SMPL-H or SMPL-X model, which gives the joints of a body of any shape."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ....errors import FootslipError, OptionError, errors_in
from ....motion.rotations import Array
from ...motion_file import MAX_VALUE
from ..pickle_parser import Record
from ..storage import DAMAGE, load_arrays, unboxed
from .bodies import KINDS, SMPL, SMPL_H, SMPL_X, Offsets, offsets_between

PARTS = ("v_template", "shapedirs", "J_regressor")
FOLDER_DEPTH = 4
MAX_VERTICES = 100_000
GENDERS = {"female": "female|_f_", "male": "(?<!fe)male|_m_", "neutral": "neutral|_n_"}
NAMES = {SMPL_X: r"smpl[-_+]?x", SMPL_H: r"smpl[-_+]?h", "other": "mano|flame|dmpl", SMPL: "smpl"}
SHAPES_OF_SMPL_X = {20: 10, 400: 300}  # by its number of directions; the rest are expressions


@dataclass(frozen=True, eq=False)
class BodyModel:
    path: Path
    kind: str
    regressor: Array  # (joints, vertices)
    template: Array  # (vertices, 3)
    directions: Array  # (joints, 3, betas): how far each beta moves each joint

    def offsets(self, betas: Array, template: Array | None = None) -> Offsets:
        """Betas beyond the model's own are left out. A file may bring its own `template`."""
        if template is not None and template.shape != self.template.shape:
            raise FootslipError(f"its v_template does not have the vertices of {self.path.name}")
        count = min(len(betas), self.directions.shape[2])
        joints = self.regressor @ (self.template if template is None else template)
        return offsets_between(self.kind, joints + self.directions[..., :count] @ betas[:count])


def find_model(text: str, kind: str | None, gender: str | None) -> BodyModel:
    """The file that is named, or the right one in a folder. None is for what is not known."""
    path = Path(text).expanduser()
    if not path.exists():
        raise OptionError("body_model", f"must be a model file or a folder; there is no {text}")
    if path.is_dir():
        return _from_folder(path, kind, gender or "neutral")
    model, own = _model(path), _gender(path)
    if kind and (kind == SMPL_X) != (model.kind == SMPL_X):
        raise FootslipError(f"the motion is for {kind}, and {path} is a model of {model.kind}")
    if gender and own and own != gender:
        raise FootslipError(
            f"the motion is for the {gender} model, and {path} is {own}; betas mean another shape "
            f"in each, so give body-model as the {gender} one, or as their folder"
        )
    return model


def _from_folder(folder: Path, kind: str | None, gender: str) -> BodyModel:
    found = [
        path
        for depth in range(FOLDER_DEPTH)
        for suffix in ("npz", "pkl")
        for path in sorted(folder.glob("*/" * depth + f"*.{suffix}"))
        if _gender(path) == gender and _kind(path) != "other"
    ]
    if not kind and len({_kind(path) == SMPL_X for path in found}) > 1:
        raise FootslipError("it does not say which model it is for; give body-model as one file")
    for path in sorted(found, key=lambda path: _kind(path) != kind):
        likely = not kind or (_kind(path) or kind) in (kind, SMPL)
        if likely and kind in (None, (model := _model(path)).kind):
            return model
    raise FootslipError(
        f"{folder} has no {gender} model of {kind or SMPL}, which is known by a name such as "
        f"SMPLX_{gender.upper()}.npz or smplh/{gender}/model.npz"
    )


def _gender(path: Path) -> str | None:
    """By the file's name, or by a folder that is named for nothing else."""
    folder = path.parent.name.lower()
    named = (gender for gender, mark in GENDERS.items() if re.search(mark, path.stem.lower()))
    return next(named, folder if folder in GENDERS else None)


def _kind(path: Path) -> str | None:
    """By the nearest part of its path that names one."""
    parts = [part.lower() for part in path.parts[:-4:-1]]
    return next((k for part in parts for k, mark in NAMES.items() if re.search(mark, part)), None)


def _model(path: Path) -> BodyModel:
    with errors_in(path):
        return _read_model(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=6)
def _read_model(path: Path, modified: int) -> BodyModel:
    """Kept, since it may be hundreds of megabytes and serve a whole folder of motion."""
    value = load_arrays(path, stand_ins=True).value
    if not isinstance(value, dict) or not all(part in value for part in PARTS):
        raise FootslipError(f"it is not a body model, which has {', '.join(PARTS)}")
    try:
        template, shapes, regressor = (_dense(unboxed(value[part])) for part in PARTS)
        kind, vertices = KINDS[len(regressor)], regressor.shape[1]
        if template.shape != (vertices, 3) or shapes.shape[:-1] != (vertices, 3):
            raise ValueError("parts of different sizes")
        if not all((np.abs(part) < MAX_VALUE).all() for part in (template, shapes, regressor)):
            raise ValueError("not numbers")
        count = shapes.shape[2]
        shapes = shapes[..., : SHAPES_OF_SMPL_X.get(count, count) if kind == SMPL_X else count]
        directions = np.tensordot(regressor, shapes, 1)
    except DAMAGE as error:
        raise FootslipError("it is not a whole model of SMPL, SMPL-H or SMPL-X") from error
    return BodyModel(path, kind, regressor, template, directions)


def _dense(part: Any) -> Array:
    """From an array, or from the record of a chumpy array or of a sparse matrix of scipy's."""
    if not isinstance(part, Record):
        return np.asarray(part).astype(float, casting="same_kind", copy=False)
    state = part.state
    if "x" in state:
        return _dense(state["x"])
    if "idxs" in state:  # chumpy's choice of another array's elements
        return _dense(state["a"]).ravel()[state["idxs"]].reshape(state["preferred_shape"])
    rows, columns = state.get("_shape") or state["shape"]
    if rows not in KINDS or columns > MAX_VERTICES:
        raise ValueError("not a regressor")
    if "indptr" in state:
        outer = np.searchsorted(state["indptr"], np.arange(len(state["data"])), side="right") - 1
        places = (outer, state["indices"])[:: -1 if "csc" in part.name + _made(part) else 1]
    else:
        places = state.get("coords") or (state["row"], state["col"])
    dense = np.zeros((rows, columns))
    np.add.at(dense, tuple(places), state["data"])
    return dense


def _made(record: Record) -> str:
    """Before protocol 2, an object's class is the first argument of a general function."""
    return record.arguments[0].text if record.arguments else ""
