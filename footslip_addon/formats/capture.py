"""Open a BVH file with no options: work out its units, up axis, floor and rest-pose frames."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import FootslipError, errors_in
from ..motion import rotations as rot
from ..motion.clip import Clip, Pose
from ..options import option
from ..slip.contacts.gait import Gait, detect_gait
from ..slip.contacts.ground import find_ground
from ..slip.contacts.legs import Legs, LegSettings, find_legs, leg_length, pelvis
from ..words import counted
from .bvh.convert import UP_AXES, Space, to_bvh, to_clip, with_rest_pose
from .bvh.file import BvhFile, write_bvh
from .bvh.reader import FPS_LIMITS, read_bvh
from .interpret import rest_frames

UNITS = {
    "m": 1.0,
    "ft": 0.3048,
    "dm": 0.1,
    "cmu": 0.0254 / 0.45,
    "in": 0.0254,
    "cm": 0.01,
    "mm": 0.001,
}
USUAL_LEG = 0.85  # thigh + shin, in metres
FLOOR_RATE = 30  # poses a second are enough to find the floor
AUTO = "auto"


@dataclass(frozen=True)
class ImportSettings(LegSettings):
    units: str = option(
        AUTO, "Units", f"The file's unit of length: auto, {', '.join(UNITS)}, or metres per unit"
    )
    up: str = option(
        AUTO,
        "Up Axis",
        "The axis that points up in the file",
        choices={AUTO: "Work it out from the motion"} | {a: f"{a} points up" for a in UP_AXES},
    )
    floor: str = option(AUTO, "Floor", "Height of the floor in the file, in metres, or auto")
    source_fps: float = option(
        0.0,
        "Source Rate",
        "Frames per second of the file. 0 takes it from the file's frame time",
        limits=(0, FPS_LIMITS[1]),
        unit="fps",
    )
    first_frame: int = option(
        -1,
        "First Frame",
        "The first row of motion, from 0. Rows before it are a rest pose. -1 works it out",
        limits=(-1, 10**8),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.source_fps < FPS_LIMITS[0]:
            raise FootslipError(f"source-fps must be 0, or at least {FPS_LIMITS[0]:g}")
        self.metres_per_unit()
        self.floor_height()

    def metres_per_unit(self) -> float | None:
        name = self.units.strip().lower()
        return UNITS.get(name) or _number("units", name, 1e-6, 1e3, ", ".join([AUTO, *UNITS]))

    def floor_height(self) -> float | None:
        return _number("floor", self.floor.strip().lower(), -1e4, 1e4, AUTO)


def _number(name: str, text: str, low: float, high: float, words: str) -> float | None:
    if text in (AUTO, ""):
        return None
    try:
        if low <= (value := float(text.replace(",", "."))) <= high:
            return value
    except ValueError:
        pass
    raise FootslipError(f"{name} must be {words}, or from {low:g} to {high:g} metres, not {text}")


@dataclass(frozen=True, eq=False)
class Capture:
    """A file, and what was worked out about it."""

    file: BvhFile
    space: Space
    clip: Clip  # every row, the rest pose included
    first_frame: int
    legs: Legs
    notes: tuple[str, ...]

    @cached_property
    def gait(self) -> Gait:
        """Of the rows from `first_frame` on."""
        return detect_gait(self.clip[self.first_frame :], self.legs)

    def summary(self) -> str:
        scale = self.space.metres_per_unit
        unit = next((f" ({name})" for name, metres in UNITS.items() if metres == scale), "")
        rest = counted(self.first_frame, "rest-pose frame")
        return (
            f"{counted(len(self.clip), 'frame')} at {self.clip.fps:.5g} fps, {rest}, "
            f"{self.space.up} up, "
            f"{scale:.4g} m per unit{unit}, floor at {self.space.floor:.3g} m"
        )

    def save(self, motion: Clip, path: Path) -> tuple[str, ...]:
        """Write edited motion in this file's own form. Returns notes on any added channels."""
        return self.save_whole(self.clip.ending_with(motion), path)

    def save_whole(self, clip: Clip, path: Path) -> tuple[str, ...]:
        """The same for every row, which may have another length, rate or rest pose."""
        file = to_bvh(clip, self.form_for(clip), self.space)
        write_bvh(file, path)
        return file.notes

    def form_for(self, clip: Clip) -> BvhFile:
        like = self.file
        if clip.fps != self.clip.fps:
            like = replace(like, frame_time=round(1 / clip.fps, 8))
        if clip.skeleton is not self.clip.skeleton:
            like = replace(like, joints=with_rest_pose(like.joints, clip.skeleton, self.space))
        return like


def load_capture(path: Path, settings: ImportSettings) -> Capture:
    with errors_in(path):
        return interpret(read_bvh(path, settings.source_fps), settings)


def interpret(file: BvhFile, settings: ImportSettings) -> Capture:
    frames = len(file.values)
    if settings.first_frame >= frames:
        raise FootslipError(f"first-frame is {settings.first_frame}, past the last, {frames - 1}")
    poses = to_clip(replace(file, values=file.values[:: -(-frames // 200)]), Space())
    legs = find_legs(poses, settings)
    scale, notes = settings.metres_per_unit(), file.notes
    if sum(joint.parent < 0 for joint in file.joints) > 1:
        root = poses.skeleton.names[poses.skeleton.lineage(legs[0].hip)[-1]]
        notes += (f"The file has several roots, and only the legs under {root} are used.",)
    if scale is None:
        scale, doubts = _guess_scale(leg_length(legs))
        notes += doubts
    space = Space(_guess_up(poses, legs) if settings.up == AUTO else settings.up, scale)
    legs = tuple(replace(leg, length=leg.length * scale) for leg in legs)

    clip = to_clip(file, space)
    first = settings.first_frame
    if first < 0:
        first = rest_frames(clip, leg_length(legs), pelvis(clip.skeleton, legs))
    floor = settings.floor_height()
    if floor is None:
        stride = max(int(clip.fps / FLOOR_RATE), 1)
        sketch = replace(clip[first::stride], fps=clip.fps / stride)
        floor = round(float(find_ground(detect_gait(sketch, legs)).origin[2]), 4)
    if floor:
        roots = np.array(clip.skeleton.parents)[:, None] < 0
        clip = replace(clip, translations=clip.translations - roots * rot.UP * floor)
    return Capture(file, replace(space, floor=floor), clip, first, legs, notes)


def _guess_scale(leg: float) -> tuple[float, tuple[str, ...]]:
    """The usual unit that makes a leg of this many units likeliest, and any doubt about it."""

    def surprise(unit: str) -> float:
        # Children and animals are common, and giants are not.
        ratio = np.log(leg * UNITS[unit] / USUAL_LEG)
        return float(ratio / 0.13 if ratio > 0 else -ratio / 0.35)

    best, second = sorted(UNITS, key=surprise)[:2]
    if surprise(best) > 3:
        return USUAL_LEG / leg, (f"No usual unit fits, so legs are taken to be {USUAL_LEG} m.",)
    legs = [f"{unit} (legs of {leg * UNITS[unit]:.2f} m)" for unit in (best, second)]
    doubt = f"The unit is taken to be {legs[0]}, but may be {legs[1]}; see units."
    return UNITS[best], (doubt,) * (surprise(second) - surprise(best) < 1.5)


def _guess_up(poses: Clip, legs: Legs) -> str:
    """Hips are above ankles. For a body lying down, the rest pose and a floor at zero decide."""
    joints = Pose(poses).positions()
    hips, ankles = [leg.hip for leg in legs], [leg.ankle for leg in legs]
    rest, length = poses.skeleton.rest_positions(), leg_length(legs)
    standing = (joints[:, hips] - joints[:, ankles]).mean(axis=(0, 1)) / length
    resting = (rest[hips] - rest[ankles]).mean(axis=0) / length
    body = poses.skeleton.descendants(pelvis(poses.skeleton, legs))

    def evidence(name: str) -> float:
        axis = Space(name).to_file(rot.UP)
        lowest = (joints[:, body] @ axis).min(axis=1) / length
        grounded = np.mean(np.abs(lowest - 0.05) < 0.12)
        usual = name in ("Y", "Z")
        return float(standing @ axis + 0.35 * resting @ axis + (0.7 * grounded + 0.3) * usual)

    return max(UP_AXES, key=evidence)
