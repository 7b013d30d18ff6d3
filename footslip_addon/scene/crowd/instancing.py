"""One object that plays any number of copies of a loop, with geometry nodes and no Python.

Each figure is a vertex, with the fields of `CrowdLayout` as attributes. On every frame it is moved,
and becomes an instance of its pose, or an impostor's quad with the UVs of its view.
"""

import math
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Image, Material, Mesh, NodeSocket, NodeTree, Object, Scene

from ...motion import signals
from ...motion.rotations import Array
from ...slip.contacts.cycles import Cycle
from ...stimuli.crowd.atlas import Atlas
from ...stimuli.crowd.placement import CrowdLayout
from .. import keys
from ..character.material_overrides import reshaded, tinted
from ..character.vertex_animation import AnimatedMesh, posed_copy
from ..managed_objects import add_object, light_nothing, new_mesh
from ..shading import Nodes, new_material
from .tops import TINTED

CROWD_KIND = "crowd"
SHADOW = (0.2, 0.55)  # its radius in heights of the figure, and how dark its middle is
TRANSPARENT_BOUNCES = 1024  # of quads that a ray may pass in Cycles

_ATTRIBUTES = {1: ("FLOAT", "value"), 3: ("FLOAT_VECTOR", "vector"), 4: ("FLOAT_COLOR", "color")}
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

UV = "UVMap"


@dataclass(frozen=True)
class Impostor:
    atlas: Atlas
    colour: bytes  # a PNG file, whose alpha is the figure's outline
    normal: bytes  # another: right, up and towards the viewer. Its alpha marks what is tinted


@dataclass(frozen=True, eq=False)
class CrowdFigure:
    """The looping character that a crowd is made of."""

    body: list[AnimatedMesh]
    garment: AnimatedMesh | None
    cycle: Cycle
    key: str  # differs if anything that can be seen does
    is_one_colour: bool  # its body is

    @property
    def points(self) -> Array:
        return np.concatenate([each.points for each, _ in self.meshes], axis=1)

    @property
    def meshes(self) -> list[tuple[AnimatedMesh, bool]]:
        """Each mesh, and whether it takes the tint: a garment does, or a body of one colour."""
        garment = [(self.garment, True)] if self.garment else []
        is_tinted = self.is_one_colour and not garment
        return [(each, is_tinted) for each in self.body] + garment


def sample_loop(loop: AnimatedMesh, count: int) -> Array:
    """(count, vertices, 3): poses spread evenly over the mesh's loop."""
    rows = np.arange(count) * len(loop.points) / count
    return signals.at_rows(np.concatenate([loop.points, loop.points[:1]]), rows)


def add_crowd(
    scene: Scene,
    layout: CrowdLayout,
    figure: CrowdFigure,
    atlas: Atlas,
    far: AnimatedMesh | Impostor | None = None,
    *,
    all_far: bool = False,
    update: float = 0.0,
    staged: bool = True,
) -> Object:
    """Add a crowd. `far` is the coarse garment or impostor, shown where a texel is under a pixel.

    An impostor can cast no true shadow, so no figure does. If `staged`, all have a dark patch
    under them instead, and the stages' ambient light.
    """
    name = "Impostor" if all_far and isinstance(far, Impostor) and len(layout) == 1 else "Crowd"
    nodes = _CrowdNodes(name, 1 / keys.scene_fps(scene), figure.cycle.period, atlas.frames)
    near, beyond = not (far and all_far), True
    if far and not all_far:
        near, beyond = nodes.split(scene, atlas.texel, atlas.middle)
    for loop, is_tinted in figure.meshes:
        replaced = isinstance(far, Impostor) or loop is figure.garment
        if selection := near if replaced else True:
            nodes.show_poses(_pose_collection(loop, is_tinted, atlas.frames), selection)
    if isinstance(far, AnimatedMesh):
        nodes.show_poses(_pose_collection(far, True, atlas.frames), beyond)
    elif far:
        quad = bpy.data.objects.new("Impostor Quad", _impostor_quad(far, ambient=staged))
        nodes.show_impostors(quad, atlas, update, beyond)
    if staged:
        nodes.show_under_each(_shadow_patch(atlas.height))

    mesh = new_mesh(layout.origin, [])
    for field in ("velocity", "heading", "spin", "orbit", "phase", "tint", "shade"):
        values = getattr(layout, field).reshape(len(layout), -1)
        kind, key = _ATTRIBUTES[values.shape[1]]
        mesh.attributes.new(field, kind, "POINT").data.foreach_set(key, values.ravel())
    obj = add_object(scene, f"Footslip {name}", mesh, CROWD_KIND)
    obj.modifiers.new(name, "NODES").node_group = nodes.finish()
    obj.visible_shadow = False
    return obj


def tint_mask(nodes: Nodes, is_tinted: bool) -> NodeSocket | float:
    """1 where a mesh takes the figure's tint: all over, or else on any top that is painted on."""
    return 1.0 if is_tinted else nodes.add("Attribute", attribute_name=TINTED).outputs[2]


def _pose_collection(loop: AnimatedMesh, is_tinted: bool, count: int) -> Collection:
    """A collection of the poses, named in the loop's order and linked to no scene."""

    def shader(nodes: Nodes, colour: NodeSocket) -> NodeSocket:
        colour = tinted(nodes, colour, tint_mask(nodes, is_tinted), "INSTANCER")
        return nodes.body_surface(colour)

    collection = bpy.data.collections.new("Footslip Poses")
    mesh = reshaded(loop.mesh, shader)
    for number, points in enumerate(sample_loop(loop, count)):
        obj = bpy.data.objects.new(f"Pose {number:03d}", posed_copy(mesh, points))
        obj.visible_shadow = False
        light_nothing(obj)
        collection.objects.link(obj)
    bpy.data.meshes.remove(mesh)
    return collection


def _shadow_patch(height: float) -> Object:
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = SHADOW[0] * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    points = height * (np.vstack([ring, np.zeros(3)]) + np.array([0, 0, 2e-3]))
    mesh = new_mesh(points, [[k, (k + 1) % 12, 12] for k in range(12)])
    mesh.attributes.new("dark", "FLOAT", "POINT").data[12].value = 1
    material, nodes = new_material("Footslip Shadow", (0.02, 0.02, 0.02))
    dark = nodes.add("Attribute", attribute_name="dark").outputs[2]
    dark = nodes.out("MapRange", dark, 0, 0.8, 0, SHADOW[1], interpolation_type="SMOOTHSTEP")
    black = nodes.out("Emission", (0, 0, 0, 1))
    nodes.add("OutputMaterial", nodes.out("MixShader", dark, nodes.out("BsdfTransparent"), black))
    material.surface_render_method = "BLENDED"
    mesh.materials.append(material)
    return bpy.data.objects.new("Footslip Shadow", mesh)


class _CrowdNodes(Nodes):
    def __init__(self, name: str, start: float, period: float, frames: int) -> None:
        """The loop has `frames` poses in `period` seconds, from `start` in scene time."""
        super().__init__(bpy.data.node_groups.new(name, "GeometryNodeTree"))
        for way in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
        self._shown: list[NodeSocket] = []
        time, field = self.math("SUBTRACT", self.out("InputSceneTime"), start), self._field
        self._heading = self.math("MULTIPLY_ADD", field("spin"), time, field("heading"))
        cycles = self.math("MULTIPLY_ADD", time, 1 / period, field("phase"))
        pose = self.math("FLOOR", self.math("MULTIPLY_ADD", cycles, frames, 0.02))
        self._pose = self.math("FLOORED_MODULO", pose, frames)

        cosine, sine = self.math("COSINE", self._heading), self.math("SINE", self._heading)
        left = self.out("CombineXYZ", cosine, sine)
        moved = self.vector("SCALE", field("velocity", "FLOAT_VECTOR"), time)
        moved = self.vector("MULTIPLY_ADD", left, field("orbit"), moved)
        self._points = self.named("SetPosition", Geometry=self.out("GroupInput"), Offset=moved)
        camera = self.add("ObjectInfo", self.out("InputActiveCamera"), transform_space="RELATIVE")
        position = self.out("InputPosition")
        self._to_camera = self.vector("SUBTRACT", camera.outputs["Location"], position)
        self._backward = self.out("RotateVector", (0, 0, 1), camera.outputs["Rotation"])

    def _field(self, name: str, kind: str = "FLOAT") -> NodeSocket:
        return self.out("InputNamedAttribute", name, data_type=kind)

    def _stored(self, geometry: NodeSocket, name: str, value: Any, kind: str, domain: str) -> Any:
        node = self.add("StoreNamedAttribute", geometry, None, name, data_type=kind, domain=domain)
        self.tree.links.new(value, next(s for s in node.inputs if s.enabled and s.name == "Value"))
        return node.outputs[0]

    def split(self, scene: Scene, texel: float, height: float) -> tuple[NodeSocket, NodeSocket]:
        """Select the near figures, and the far ones, where a texel covers at most a pixel."""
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

    def _instances(self, shape: NodeSocket, selection: Any, yaw: Any, **more: Any) -> NodeSocket:
        given = {"Points": self._points, "Selection": selection, "Instance": shape} | more
        return self.named("InstanceOnPoints", Rotation=self.out("CombineXYZ", 0, 0, yaw), **given)

    def show_poses(self, poses: Collection, selection: Any) -> None:
        shapes = self.out("CollectionInfo", poses, True, True)
        pick = {"Pick Instance": True, "Instance Index": self._pose}
        self._shown.append(self._instances(shapes, selection, self._heading, **pick))

    def show_under_each(self, obj: Object) -> None:
        shape = self.add("ObjectInfo", obj).outputs["Geometry"]
        self._shown.append(self._instances(shape, True, self._heading))

    def show_impostors(self, quad: Object, atlas: Atlas, update: float, selection: Any) -> None:
        """Show the selection as quads, whose view changes after at least `update` degrees."""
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
        instances = self._instances(shape, selection, bearing, Points=points)
        quads = self.out("RealizeInstances", instances)

        (columns, rows), picture = atlas.grid, self._field("picture")
        row = self.math("FLOOR", self.math("DIVIDE", self.math("ADD", picture, 0.5), columns))
        column = self.math("MULTIPLY_ADD", row, -columns, picture)
        corner = self.out("CombineXYZ", column, self.math("SUBTRACT", rows - 1, row))
        uv = self.vector("ADD", self._field(UV, "FLOAT_VECTOR"), corner)
        uv = self.vector("DIVIDE", uv, (columns, rows, 1))
        self._shown.append(self._stored(quads, UV, uv, "FLOAT2", "CORNER"))

    def finish(self) -> NodeTree:
        joined = self.add("JoinGeometry")
        for geometry in self._shown:
            self.tree.links.new(geometry, joined.inputs[0])
        self.add("GroupOutput", joined.outputs[0])
        return self.tree


def _impostor_quad(impostor: Impostor, ambient: bool) -> Mesh:
    """The impostor's quad. It faces −Y, and its UVs span one picture."""
    atlas, corners = impostor.atlas, np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
    across, up = ((corners - (0.5, 0)) * atlas.tile * atlas.texel).T
    points = np.column_stack([across, 0 * up, up + atlas.bottom])
    mesh = new_mesh(points, [[0, 1, 2, 3]], _impostor_material(impostor, ambient))
    mesh.uv_layers.new(name=UV).data.foreach_set("uv", corners.ravel())
    return mesh


def _image(name: str, png: bytes, is_data: bool) -> Image:
    image = bpy.data.images.new(f"Impostor {name}", 1, 1)
    image.pack(data=png, data_len=len(png))
    image.source, image.alpha_mode = "FILE", "CHANNEL_PACKED" if is_data else "STRAIGHT"
    image.colorspace_settings.name = "Non-Color" if is_data else "sRGB"
    return image


def _impostor_material(impostor: Impostor, ambient: bool) -> Material:
    """A material that lights the quad from its baked normals."""
    material, nodes = new_material("Footslip Impostor", (0.6, 0.6, 0.6))
    uv = nodes.out("UVMap", uv_map=UV)
    normals = nodes.add("TexImage", uv, image=_image("Normal", impostor.normal, is_data=True))
    colours = nodes.add("TexImage", uv, image=_image("Colour", impostor.colour, is_data=False))
    nodes.tree.nodes.active = colours  # which solid shading shows
    colour = tinted(nodes, colours.outputs["Color"], normals.outputs["Alpha"], "GEOMETRY")

    facing = nodes.add("NewGeometry").outputs["Normal"]
    baked = nodes.vector("MULTIPLY_ADD", normals.outputs["Color"], (2, 2, 2), (-1, -1, -1))
    x, y, z = nodes.add("SeparateXYZ", nodes.vector("NORMALIZE", baked)).outputs
    right = nodes.vector("CROSS_PRODUCT", (0, 0, 1), facing)
    sideways = nodes.vector("MULTIPLY_ADD", right, x, nodes.out("CombineXYZ", 0, 0, y))
    normal = nodes.vector("MULTIPLY_ADD", facing, nodes.math("MAXIMUM", z, 0.02), sideways)
    surface = nodes.body_surface(colour, normal) if ambient else nodes.diffuse(colour, normal)
    rimmed = nodes.out("AddShader", surface, _rim(nodes, colour, sideways, facing))
    for target, shader in (("EEVEE", surface), ("CYCLES", rimmed)):
        nodes.add("OutputMaterial", nodes.cut_out(shader, colours.outputs["Alpha"]), target=target)
    if hasattr(material, "cycles"):
        material.cycles.use_bump_map_correction = False
    return material


def _rim(nodes: Nodes, colour: NodeSocket, sideways: NodeSocket, facing: NodeSocket) -> NodeSocket:
    """Cycles lets no light from behind a quad reach its front. This lights the figure's edges."""
    edge = nodes.math("POWER", nodes.vector("LENGTH", sideways), 3)
    opposite = nodes.vector("SCALE", sideways, -1)
    inward = nodes.vector("MULTIPLY_ADD", facing, (0.02, 0.02, 0.02), opposite)
    return nodes.out("BsdfTranslucent", nodes.vector("SCALE", colour, edge), inward)
