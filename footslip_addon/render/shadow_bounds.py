"""Where shadows can fall on a stage. Elsewhere its light is known, and Cycles need not trace it."""

import numpy as np
from bpy.types import Material, NodeSocket, Scene

from ..motion import rotations as rot
from ..motion.rotations import Array
from ..scene import managed_objects, shading

PENUMBRA = 0.03  # metres that a shadow may blur outwards, and as much again per metre of height


class SunlitFloor:
    def __init__(self, scene: Scene) -> None:
        scene.view_layers[0].update()
        stage = managed_objects.find_objects(scene, "stage")
        sun = next(obj for obj in stage if obj.type == "LIGHT")
        placed = np.array(sun.parent.matrix_world)
        self._axes, self._origin = placed[:3, :3], placed[:3, 3]
        self._sun = rot.unit(np.array(sun.matrix_world)[:3, 2] @ self._axes)
        direct = sun.data.energy * self._sun[2] / np.pi
        self._boxes = [_paint_light_on(each, direct) for each in sun.parent.data.materials]

    def trace_shadow_of(self, points: Array) -> Array:
        """Trace the light only near these points' shadow. Returns points that enclose it."""
        local = (points - self._origin) @ self._axes
        height = np.maximum(local[:, 2:], 0)
        cast = rot.horizontal(local - height * self._sun / self._sun[2])
        square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
        around = (cast + square[:, None] * PENUMBRA * (1 + height)).reshape(-1, 3)
        low, high = around.min(axis=0), around.max(axis=0)
        for centre, half in self._boxes:
            centre.default_value, half.default_value = (high + low) / 2, (high - low) / 2 + rot.UP
        return around @ self._axes.T + self._origin


def _paint_light_on(material: Material, direct: float) -> list[NodeSocket]:
    """Outside a box, the diffuse surface glows as if lit. Returns the box's centre and reach."""
    nodes = shading.Nodes(material.node_tree)
    diffuse = next(node for node in nodes.tree.nodes if node.type == "BSDF_DIFFUSE")
    colour, into = diffuse.inputs["Color"], diffuse.outputs[0].links[0].to_socket
    distance, box = nodes.beyond((0, 0, 0), (1, 1, 1))
    outside = nodes.math("GREATER_THAN", distance, 0)
    source = colour.links[0].from_socket if colour.links else colour.default_value
    glow = nodes.out("Emission", source, direct)
    nodes.tree.links.new(nodes.out("MixShader", outside, diffuse.outputs[0], glow), into)
    return box
