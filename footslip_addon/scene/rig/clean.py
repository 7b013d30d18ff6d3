"""Clean an armature, on the ground that the scene gives it."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Context, Object
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...notes import STRETCH_NEEDS, Note
from ...slip.clean.cleanup import CleanResult, clean
from ...slip.clean.settings import CleanInputs, CleanSettings
from ...slip.clean.terrain import Surface
from ...slip.contacts.foot import BALL
from ...slip.contacts.gait import Gait
from ..sampling import local_vertices, triangles_of
from .keyed import Rig, WriteResult

BARELY_BETTER = 0.9  # of the slip before
HIGHEST_STEP = 0.5  # leg lengths; a surface farther above a foot is a roof, if there is one below
NEAR_FLOOR = 0.2  # leg lengths
THICKEST_SOLE = 0.1  # leg lengths

_DOWN = Vector((0, 0, -1))


@dataclass(frozen=True, eq=False)
class RigCleanResult:
    cleanup: CleanResult  # measured on what the rig now plays
    written: WriteResult | None  # None if the cleanup was skipped
    notes: tuple[Note, ...]  # the cleanup's and the rig's


def clean_rig(rig: Rig, gait: Gait, settings: CleanSettings, inputs: CleanInputs) -> RigCleanResult:
    """Play a cleaned copy of the rig's action. After an error, the rig is as it was."""
    rig.check_interpolated()
    notes = []
    if not rig.can_stretch(gait.legs):
        if settings.method == "lengthen":
            raise FootslipError(f"lengthen needs {STRETCH_NEEDS}; choose another method")
        if settings.max_stretch:
            notes.append(Note("no_stretch"))
        settings = replace(settings, stretch=False, max_stretch=0.0)
    if settings.ground == "flat" and not inputs.surface:
        inputs = replace(inputs, surface=_level_floor(rig, gait))
    result = clean(gait, settings, inputs)
    if result.skipped:
        return RigCleanResult(result, None, result.notes)

    written = rig.write(gait, result.clip, "clean", result.travel)
    if written.clip is not result.clip:
        result = result.measured_on(gait.redetected(written.clip))
    if written.notes and result.after_mm > BARELY_BETTER * result.before_mm:
        written.action_copy.roll_back()
        raise FootslipError(
            f"the rig defeats the fix, which only took the slip from {result.before_mm:.1f} mm "
            f"to {result.after_mm:.1f} mm, so nothing was changed. {written.notes[0]}"
        )
    notes += [*result.notes, *written.notes]
    if rig.timing.ends_repeat:
        notes.append(Note("repeat_ends", first=rig.frames[0], last=rig.frames[-1]))
    return RigCleanResult(result, written, tuple(notes))


def mesh_surface(ground: Object, context: Context, rig: Rig, gait: Gait) -> Surface:
    """A mesh as the ground: as it is on the current frame, with its modifiers."""
    if ground.type != "MESH":
        raise FootslipError(f"the ground, {ground.name}, is not a mesh")
    evaluated = ground.evaluated_get(context.evaluated_depsgraph_get())
    mesh, matrix = evaluated.data, rig.space @ np.array(evaluated.matrix_world)
    corners = local_vertices(mesh) @ matrix[:3, :3].T + matrix[:3, 3]
    tree = BVHTree.FromPolygons(corners.tolist(), triangles_of(mesh).tolist())

    def heights(points: Array) -> Array:
        starts = (points + HIGHEST_STEP * gait.leg_length * rot.UP).tolist()
        hits = (tree.ray_cast(p, _DOWN)[0] or tree.ray_cast(p, -_DOWN)[0] for p in starts)
        return np.array([np.nan if hit is None else hit.z for hit in hits])

    if np.isnan(heights(gait.points[:: -(-len(gait.clip) // 100)].reshape(-1, 3))).all():
        raise FootslipError(f"the ground, {ground.name}, is nowhere under or over the feet")
    return Surface(heights, _sole_thickness(rig, gait))


def _level_floor(rig: Rig, gait: Gait) -> Surface | None:
    """The world's floor, for a character whose soles are known and are near it."""
    sole, balls = _sole_thickness(rig, gait), np.quantile(gait.points[:, :, BALL, 2], 0.1)
    if sole is None or abs(balls - sole) > NEAR_FLOOR * gait.leg_length:
        return None
    return Surface(lambda points: np.zeros(len(points)), sole)


def _sole_thickness(rig: Rig, gait: Gait) -> float | None:
    """In metres. Characters are modelled standing on their origin, but captures often are not."""
    if (ball := gait.legs[0].ball) is None or rig.origin:
        return None
    height = float(rig.skeleton.rest_positions()[ball, 2] - rig.matrix[2, 3])
    return height if 0 <= height < THICKEST_SOLE * gait.leg_length else None
