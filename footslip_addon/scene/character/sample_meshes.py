"""Find, check and sample the meshes of the user's own character and garment."""

import math
import uuid
from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import LayerCollection, Mesh, Object, Scene

from ...errors import FootslipError
from ...motion.rotations import Array
from ...stimuli.cloth.fabric import TRIANGLES
from ...words import counted
from .. import managed_objects
from ..sampling import Sampler, sampler, vertices
from . import material_overrides
from .vertex_animation import AnimatedMesh, Garment, SampledCharacter, build_character, edges_of

_SURFACES = ("MESH", "CURVE", "SURFACE", "FONT")

MAX_POINTS = 100_000_000  # vertices times poses
MAX_CLOTH = 30_000  # vertices
_SUBDIVIDING = ("SUBSURF", "MULTIRES")
SEAM = 1e-4  # metres within which a garment's vertices are one, as exporters split them


def character_objects(armature: Object, scene: Scene) -> list[Object]:
    """Every surface that the armature moves. Of Footslip's own objects, only a mannequin counts."""
    children = set(armature.children_recursive)

    def moves(obj: Object) -> bool:
        targets = (c.target for c in obj.constraints if c.type in ("CHILD_OF", "COPY_TRANSFORMS"))
        return obj in children or obj.find_armature() == armature or armature in targets

    shapes = {bone.custom_shape for bone in armature.pose.bones}
    found = (obj for obj in scene.objects if obj.type in _SURFACES and obj not in shapes)
    return [o for o in found if o.get(managed_objects.KIND) in (None, "mannequin") and moves(o)]


def rendered_objects(armature: Object, scene: Scene) -> list[Object]:
    shown = {obj for layer in scene.view_layers for obj in _rendered(layer.layer_collection)}
    return [obj for obj in character_objects(armature, scene) if obj in shown]


def _rendered(layer: LayerCollection) -> Iterator[Object]:
    if layer.collection.hide_render:
        return
    if not layer.exclude:
        yield from (obj for obj in layer.collection.objects if not obj.hide_render)
    for child in layer.children:
        yield from _rendered(child)


def check_character(armature: Object, garment: Object | None, pins: str, scene: Scene) -> None:
    if not set(rendered_objects(armature, scene)) - {garment}:
        lack = f"no other mesh for {garment.name} to hang on" if garment else "no mesh that renders"
        raise FootslipError(f"{armature.name} has {lack}")
    if not garment:
        return
    if garment.type != "MESH" or garment.name not in scene.objects:
        raise FootslipError(f"the garment, {garment.name}, is not a mesh in this scene")
    if pins not in garment.vertex_groups:
        problem = f"has no vertex group {pins}" if pins else "needs a pin group"
        raise FootslipError(f"the garment, {garment.name}, {problem}")
    skinned = any(m.type in ("ARMATURE", "SURFACE_DEFORM", "HOOK") for m in garment.modifiers)
    parented = garment.parent and (garment.parent != armature or garment.parent_type != "OBJECT")
    if not (skinned or parented or garment.constraints):
        raise FootslipError(f"{garment.name} follows no bone; skin it, or parent it to one")


def sample_character(
    scene: Scene, armature: Object, garment: Object | None, pins: str, times: Array, frames: Array
) -> SampledCharacter:
    """Sample on (poses,) `frames`, at `times` in seconds. For workers, as it changes the scene."""
    body = [obj for obj in rendered_objects(armature, scene) if obj != garment]
    for obj in filter(None, [*body, garment]):
        as_rendered(obj)
    versions = _garment_versions(garment, pins) if garment else {}
    objects, metres = [*body, *versions.values()], scene.unit_settings.scale_length
    with sampler(scene, armature, *objects) as poses:
        armature.data.pose_position = "REST"
        graph = poses.at(frames[0])
        resting = [obj.evaluated_get(graph) for obj in objects]
        meshes = [copy_mesh(obj, graph) for obj in resting]
        rests = [vertices(obj) * metres for obj in resting]
        armature.data.pose_position = "POSE"
        check_points(sum(map(len, rests)), len(frames))
        points = _sample(objects, rests, poses, frames, metres)

    weights = {d: _pin_weights(o, meshes[objects.index(o)], pins) for d, o in versions.items()}
    if versions:
        pinned, index = weights["high"] > 0, len(body)
        turn, shift = _alignment(rests[index][pinned], points[index][0, pinned])
        rests = [rest @ turn + shift for rest in rests]
    sampled = [AnimatedMesh(*each) for each in zip(meshes, points, rests, strict=True)]
    garments = {}
    for detail, animated in zip(versions, sampled[len(body) :], strict=True):
        faces = [list(face.vertices) for face in animated.mesh.polygons]
        garments[detail] = Garment(animated, faces, weights[detail])
    if garment:
        _check_pins(garment.name, garments["high"])
    solid = [each for each in sampled[: len(body)] if len(each.mesh.polygons)]
    if not solid:
        raise FootslipError(f"the meshes of {armature.name} have no faces")
    return build_character(solid, garments, times, look=uuid.uuid4().hex)


def check_points(count: int, poses: int) -> None:
    if count * poses > MAX_POINTS:
        raise FootslipError(
            f"{count:,} vertices over {poses} poses are too many; the limit is "
            f"{MAX_POINTS:,} in all. Shorten the playback range, or lower the subdivision"
        )


def failed_driver_notes() -> list[str]:
    """A note on drivers that failed during sampling, since workers run none of a file's Python."""
    animated = (getattr(block, "animation_data", None) for block in bpy.data.user_map())
    curves = (curve for animation in animated if animation for curve in animation.drivers)
    scripted = (curve.driver for curve in curves if curve.driver.type == "SCRIPTED")
    count = sum(not driver.is_simple_expression and not driver.is_valid for driver in scripted)
    note = f"{counted(count, 'driver')} with Python could not run; bake what they move."
    return [note] if count else []


def as_rendered(obj: Object) -> None:
    """Evaluate the object as it renders, but subdivided only as in the viewport, or once."""
    obj.hide_viewport = False
    for modifier in obj.modifiers:
        modifier.show_viewport = modifier.show_render
        if modifier.type in _SUBDIVIDING:
            modifier.levels = min(modifier.render_levels, max(modifier.levels, 1))


def _garment_versions(garment: Object, pins: str) -> dict[str, Object]:
    """The garment at each detail: one sheet, with no simulation of its own. Low has fewer faces."""
    kinds = [modifier.type for modifier in garment.modifiers]
    simulated = min([len(kinds), *(kinds.index(k) for k in ("CLOTH", "SOFT_BODY") if k in kinds)])
    for index, modifier in enumerate(garment.modifiers[:]):
        if modifier.type == "SOLIDIFY" or (index >= simulated and modifier.type != "ARMATURE"):
            garment.modifiers.remove(modifier)
    weld = _insert_modifier(garment, "WELD", 0)
    weld.merge_threshold = SEAM / max(garment.matrix_world.median_scale, 1e-9)
    coarse = garment.copy()
    triangles = len(garment.data.loop_triangles) * 2 ** kinds.count("MIRROR")
    for modifier in (m for m in coarse.modifiers if m.type in _SUBDIVIDING):
        wanted = round(math.log(TRIANGLES["low"] / max(triangles, 1), 4))
        modifier.levels = min(max(wanted, 0), modifier.levels)
        triangles *= 4**modifier.levels
    if triangles > 2 * TRIANGLES["low"]:
        decimate = _insert_modifier(coarse, "DECIMATE", 1)
        decimate.ratio = TRIANGLES["low"] / triangles
        decimate.vertex_group, decimate.invert_vertex_group = pins, True
    return {"high": garment, "low": coarse}


def _insert_modifier(obj: Object, kind: str, index: int) -> bpy.types.Modifier:
    modifier = obj.modifiers.new(kind, kind)
    obj.modifiers.move(len(obj.modifiers) - 1, index)
    return modifier


def copy_mesh(obj: Object, graph: bpy.types.Depsgraph) -> Mesh:
    mesh = bpy.data.meshes.new_from_object(obj, preserve_all_data_layers=True, depsgraph=graph)
    if obj.matrix_world.is_negative:
        mesh.flip_normals()
    for index, slot in enumerate(obj.original.material_slots[: len(mesh.materials)]):
        if slot.link == "OBJECT":
            mesh.materials[index] = slot.material
    material_overrides.keep_texture_space(mesh)
    return mesh


def _sample(
    objects: list[Object], rests: list[Array], poses: Sampler, frames: Array, metres: float
) -> list[Array]:
    points = [np.empty((len(frames), *rest.shape), np.float32) for rest in rests]
    for row, frame in enumerate(frames):
        graph = poses.at(frame)
        for obj, rows in zip(objects, points, strict=True):
            if len(found := vertices(obj.evaluated_get(graph))) != rows.shape[1]:
                raise FootslipError(f"the number of vertices of {obj.name} changes as it plays")
            rows[row] = found * metres
    return points


def _pin_weights(obj: Object, mesh: Mesh, group: str) -> Array:
    if len(mesh.vertices) > MAX_CLOTH:
        count = f"{len(mesh.vertices):,} vertices"
        raise FootslipError(f"{obj.name} has {count}, and cloth may have at most {MAX_CLOTH:,}")
    index = obj.vertex_groups[group].index
    weights = [sum(g.weight for g in v.groups if g.group == index) for v in mesh.vertices]
    return np.array(weights, float)


def _check_pins(name: str, garment: Garment) -> None:
    if not garment.faces:
        raise FootslipError(f"the garment, {name}, has no faces")
    if not garment.pins.any():
        raise FootslipError(f"the pin group of {name} is empty")
    if (garment.pins >= 1).all():
        raise FootslipError(f"all of {name} is pinned, so none of it can move")
    attached, edges = garment.pins > 0, edges_of(garment.faces)
    while (fresh := attached[edges].sum(axis=1) == 1).any():
        attached[edges[fresh]] = True
    if loose := int((~attached).sum()):
        raise FootslipError(f"{loose} vertices of {name} are joined to no pin, and would fall off")


def _alignment(points: Array, goals: Array) -> tuple[Array, Array]:
    """The (3, 3) rotation and then the (3,) shift that best take (points, 3) to their goals."""
    if not len(points):
        return np.eye(3), np.zeros(3)
    middle, goal = points.mean(axis=0), goals.mean(axis=0)
    # The identity settles what the points leave open, as when they lie on a line.
    left, _, right = np.linalg.svd((points - middle).T @ (goals - goal) + 1e-6 * np.eye(3))
    turn = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    return turn, goal - middle @ turn
