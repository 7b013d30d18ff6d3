"""Evaluate objects on any frame, in a scene of their own.

The user's frame and unkeyed poses stay as they are, and the meshes are not evaluated.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object, Scene

from ..motion import rotations as rot
from ..motion.rotations import Array


class Sampler:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def at(self, frame: float) -> Depsgraph:
        whole = int(np.floor(frame + 1e-4))
        self._scene.frame_set(whole, subframe=max(frame - whole, 0.0))
        return self._scene.view_layers[0].depsgraph


@contextmanager
def sampler(like: Scene, *objects: Object) -> Iterator[Sampler]:
    scene = bpy.data.scenes.new("Footslip Sampling")
    try:
        scene.render.fps, scene.render.fps_base = like.render.fps, like.render.fps_base
        for obj in objects:
            scene.collection.objects.link(obj)
        yield Sampler(scene)
    finally:
        bpy.data.scenes.remove(scene)


def bone_matrices(evaluated: Object) -> Array:
    """The pose bones' (bones, 4, 4) matrices in the world, in Blender units."""
    values = np.empty(16 * len(evaluated.pose.bones), np.float32)
    evaluated.pose.bones.foreach_get("matrix", values)
    return np.array(evaluated.matrix_world) @ values.reshape(-1, 4, 4).swapaxes(1, 2)


def local_vertices(mesh: Mesh) -> Array:
    """(vertices, 3) in the object's own space."""
    values = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", values)
    return values.reshape(-1, 3)


def triangles_of(mesh: Mesh) -> Array:
    """(triangles, 3) indices of vertices."""
    corners = np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    return corners.reshape(-1, 3)


def vertices(evaluated: Object) -> Array:
    """(vertices, 3) in the world, in Blender units."""
    matrix = np.array(evaluated.matrix_world)
    mesh = evaluated.data if evaluated.type == "MESH" else evaluated.to_mesh()
    return local_vertices(mesh) @ matrix[:3, :3].T + matrix[:3, 3]


def instance_corners(depsgraph: Depsgraph) -> Iterator[Array]:
    """The (8, 3) corners of each instanced mesh's bounding box, in the world."""
    for instance in depsgraph.object_instances:
        if instance.is_instance and instance.object.type == "MESH":
            matrix, points = np.array(instance.matrix_world), local_vertices(instance.object.data)
            ends = np.array([points.min(axis=0), points.max(axis=0)])
            yield np.array(list(product(*ends.T))) @ matrix[:3, :3].T + matrix[:3, 3]


def projection(scene: Scene, camera: Object, depsgraph: Depsgraph) -> Array:
    """The (4, 4) matrix from the world to the camera's clip space."""
    evaluated, render = camera.evaluated_get(depsgraph), scene.render
    lens = evaluated.calc_matrix_camera(
        depsgraph,
        x=render.resolution_x,
        y=render.resolution_y,
        scale_x=render.pixel_aspect_x,
        scale_y=render.pixel_aspect_y,
    )
    return np.array(lens @ evaluated.matrix_world.normalized().inverted_safe())


def bone_rotations(matrices: Array) -> Array:
    """(..., 4) quaternions of scaled or sheared bone matrices. Each keeps its bone's Y axis."""
    y = rot.unit(matrices[..., :3, 1])
    z = rot.unit(rot.cross(matrices[..., :3, 0], y))
    return rot.from_matrix(np.stack([rot.cross(y, z), y, z], axis=-1))
