"""The geometry nodes that play a crowd. They need nothing but Blender.

Each member is a vertex, with the fields of `Members` as attributes. On every frame it is moved,
and becomes an instance of its pose, or a quad with the UVs of its view.
"""

import math
from typing import Any

import bpy
from bpy.types import Collection, NodeSocket, NodeTree, Object, Scene

from ...stimuli.crowd.atlas import Atlas
from ..shading import Nodes
from .impostor import UV

# The camera's focal length in pixels. Blender works this out itself, with no Python.
_FOCAL = "lens * share / 100 * (y / high if fit == 2 else (x if fit == 1 else max(x, y)) / wide)"
_FOCAL_PATHS = {
    "lens": "camera.data.lens",
    "fit": "camera.data.sensor_fit",
    "wide": "camera.data.sensor_width",
    "high": "camera.data.sensor_height",
    "x": "render.resolution_x",
    "y": "render.resolution_y",
    "share": "render.resolution_percentage",
}


class CrowdNodes(Nodes):
    def __init__(self, name: str, start: float, period: float, frames: int) -> None:
        """Time counts from `start`, in the scene's seconds."""
        super().__init__(bpy.data.node_groups.new(name, "GeometryNodeTree"))
        for way in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
        self._parts: list[NodeSocket] = []
        time, field = self.math("SUBTRACT", self.out("InputSceneTime"), start), self._field
        self._heading = self.math("MULTIPLY_ADD", field("spin"), time, field("heading"))
        laps = self.math("MULTIPLY_ADD", time, 1 / period, field("phase"))
        pose = self.math("FLOOR", self.math("MULTIPLY_ADD", laps, frames, 0.02))
        self._pose = self.math("FLOORED_MODULO", pose, frames)

        left = self.out(
            "CombineXYZ", *(self.math(way, self._heading) for way in ("COSINE", "SINE"))
        )
        moved = self.vector("SCALE", field("velocity", "FLOAT_VECTOR"), time)
        moved = self.vector("MULTIPLY_ADD", left, field("orbit"), moved)
        self._points = self.named("SetPosition", Geometry=self.out("GroupInput"), Offset=moved)
        camera = self.add("ObjectInfo", self.out("InputActiveCamera"), transform_space="RELATIVE")
        self._to_camera = self.vector(
            "SUBTRACT", camera.outputs["Location"], self.out("InputPosition")
        )
        self._backward = self.out("RotateVector", (0, 0, 1), camera.outputs["Rotation"])

    def _field(self, name: str, kind: str = "FLOAT") -> NodeSocket:
        return self.out("InputNamedAttribute", name, data_type=kind)

    def _stored(self, geometry: NodeSocket, name: str, value: Any, kind: str, domain: str) -> Any:
        node = self.add("StoreNamedAttribute", geometry, None, name, data_type=kind, domain=domain)
        self.tree.links.new(value, next(s for s in node.inputs if s.enabled and s.name == "Value"))
        return node.outputs[0]

    def split(self, scene: Scene, texel: float, height: float) -> tuple[NodeSocket, NodeSocket]:
        """The members that are near, and those at whose middle a texel covers at most a pixel."""
        focal = self.add("Value", label="Focal Length in Pixels").outputs[0]
        driver = focal.driver_add("default_value").driver
        for name, path in _FOCAL_PATHS.items():
            variable = driver.variables.new()
            variable.name, variable.targets[0].id_type = name, "SCENE"
            variable.targets[0].id, variable.targets[0].data_path = scene, path
        driver.expression = _FOCAL
        sight = self.vector("SUBTRACT", self._to_camera, (0, 0, height))
        depth = self.vector("DOT_PRODUCT", sight, self._backward)
        near = self.math("LESS_THAN", depth, self.math("MULTIPLY", focal, texel))
        return near, self.math("SUBTRACT", 1, near)

    def _instances(
        self, shape: NodeSocket, chosen: Any, yaw: NodeSocket, **more: Any
    ) -> NodeSocket:
        given = {"Points": self._points, "Selection": chosen, "Instance": shape} | more
        return self.named("InstanceOnPoints", Rotation=self.out("CombineXYZ", 0, 0, yaw), **given)

    def show_poses(self, poses: Collection, chosen: Any) -> None:
        shapes = self.out("CollectionInfo", poses, True, True)
        pick = {"Pick Instance": True, "Instance Index": self._pose}
        self._parts.append(self._instances(shapes, chosen, self._heading, **pick))

    def show_under_each(self, obj: Object) -> None:
        shape = self.add("ObjectInfo", obj).outputs["Geometry"]
        self._parts.append(self._instances(shape, True, self._heading))

    def show_impostors(self, quad: Object, atlas: Atlas, update: float, chosen: Any) -> None:
        """`update` is the least turn that changes the view, in degrees."""
        x, y, _ = self.add("SeparateXYZ", self._to_camera).outputs
        bearing = self.math("ARCTAN2", x, self.math("SUBTRACT", 0, y))
        angle = self.math("SUBTRACT", bearing, self._heading)
        if step := math.radians(update):
            angle = self.math("SNAP", self.math("ADD", angle, step / 2), step)
        view = self.math("ROUND", self.math("MULTIPLY", angle, atlas.views / math.tau))
        view = self.math("FLOORED_MODULO", view, atlas.views)
        picture = self.math("MULTIPLY_ADD", self._pose, atlas.views, view)
        points = self._stored(self._points, "picture", picture, "FLOAT", "POINT")
        shape = self.add("ObjectInfo", quad).outputs["Geometry"]
        quads = self.out("RealizeInstances", self._instances(shape, chosen, bearing, Points=points))

        (columns, rows), picture = atlas.grid, self._field("picture")
        row = self.math("FLOOR", self.math("DIVIDE", self.math("ADD", picture, 0.5), columns))
        column = self.math("MULTIPLY_ADD", row, -columns, picture)
        corner = self.out("CombineXYZ", column, self.math("SUBTRACT", rows - 1, row))
        uv = self.vector("ADD", self._field(UV, "FLOAT_VECTOR"), corner)
        uv = self.vector("DIVIDE", uv, (columns, rows, 1))
        self._parts.append(self._stored(quads, UV, uv, "FLOAT2", "CORNER"))

    def finish(self) -> NodeTree:
        joined = self.add("JoinGeometry")
        for part in self._parts:
            self.tree.links.new(part, joined.inputs[0])
        self.add("GroupOutput", joined.outputs[0])
        return self.tree
