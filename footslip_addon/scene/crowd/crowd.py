"""One object that plays any number of copies of a loop, as geometry or as impostors."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Collection, NodeSocket, Object, Scene

from ...motion import signals
from ...motion.rotations import Array
from ...slip.contacts.cycles import Cycle
from ...stimuli.crowd.atlas import Atlas
from ...stimuli.crowd.placement import CrowdLayout
from .. import keys, managed_objects, shading
from ..character import material_overrides
from ..character.shape_keys import bare_mesh
from ..character.vertex_animation import AnimatedMesh, posed
from .impostor import Impostor, quad_of
from .nodes import CrowdNodes

ROLE = "crowd"
SHADOW = (0.2, 0.55)  # its radius in heights of the figure, and how dark its middle is
LAYERS = 1024  # of quads that a ray may pass in Cycles

_ATTRIBUTES = {1: ("FLOAT", "value"), 3: ("FLOAT_VECTOR", "vector"), 4: ("FLOAT_COLOR", "color")}


@dataclass(frozen=True, eq=False)
class CrowdFigure:
    """A loop, ready to be shown."""

    body: list[AnimatedMesh]
    garment: AnimatedMesh | None
    cycle: Cycle
    key: str  # differs if anything that can be seen does

    @property
    def points(self) -> Array:
        return np.concatenate([piece.points for piece, _ in self.pieces], axis=1)

    @property
    def pieces(self) -> list[tuple[AnimatedMesh, bool]]:
        """Each with whether a member's tint is for it."""
        garment = [(self.garment, True)] if self.garment else []
        return [(piece, not garment) for piece in self.body] + garment


def poses_of(piece: AnimatedMesh, count: int) -> Array:
    """So many, evenly spread over its loop."""
    rows = np.arange(count) * len(piece.points) / count
    return signals.at_rows(np.concatenate([piece.points, piece.points[:1]]), rows)


def add_crowd(
    scene: Scene,
    members: CrowdLayout,
    figure: CrowdFigure,
    atlas: Atlas,
    far: AnimatedMesh | Impostor | None = None,
    *,
    all_far: bool = False,
    update: float = 0.0,
    staged: bool = True,
) -> Object:
    """`far` is the coarse garment or the impostor, for members beyond the atlas's resolution.

    An impostor can cast no true shadow, so none of them does. If `staged`, all have a dark patch
    under them instead, and the stages' ambient light.
    """
    name = "Impostor" if all_far and isinstance(far, Impostor) and len(members) == 1 else "Crowd"
    nodes = CrowdNodes(name, 1 / keys.scene_fps(scene), figure.cycle.period, atlas.frames)
    near, beyond = not (far and all_far), True
    if far and not all_far:
        near, beyond = nodes.split(scene, atlas.texel, atlas.middle)
    for piece, dyed in figure.pieces:
        replaced = isinstance(far, Impostor) or piece is figure.garment
        if chosen := near if replaced else True:
            nodes.show_poses(_poses(piece, dyed, atlas.frames), chosen)
    if isinstance(far, AnimatedMesh):
        nodes.show_poses(_poses(far, True, atlas.frames), beyond)
    elif far:
        quad = bpy.data.objects.new("Impostor Quad", quad_of(far, ambient=staged))
        nodes.show_impostors(quad, atlas, update, beyond)
    if staged:
        nodes.show_under_each(_shadow(atlas.height))

    mesh = bare_mesh(members.origin, [])
    for field in ("velocity", "heading", "spin", "orbit", "phase", "tint", "shade"):
        values = getattr(members, field).reshape(len(members), -1)
        kind, holder = _ATTRIBUTES[values.shape[1]]
        mesh.attributes.new(field, kind, "POINT").data.foreach_set(holder, values.ravel())
    obj = managed_objects.add_object(scene, f"Footslip {name}", mesh, ROLE)
    obj.modifiers.new(name, "NODES").node_group = nodes.finish()
    obj.visible_shadow = False
    return obj


def _poses(piece: AnimatedMesh, dyed: bool, count: int) -> Collection:
    """It is in no scene, and its objects' names are in the loop's order."""

    def shader(nodes: shading.Nodes, colour: NodeSocket) -> NodeSocket:
        return nodes.flesh(material_overrides.tinted(nodes, colour, float(dyed), "INSTANCER"))

    collection, mesh = (
        bpy.data.collections.new("Footslip Poses"),
        material_overrides.reshaded(piece.mesh, shader),
    )
    for number, points in enumerate(poses_of(piece, count)):
        obj = bpy.data.objects.new(f"Pose {number:03d}", posed(mesh, points))
        obj.visible_shadow = False
        managed_objects.light_nothing(obj)
        collection.objects.link(obj)
    bpy.data.meshes.remove(mesh)
    return collection


def _shadow(height: float) -> Object:
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = SHADOW[0] * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    points = height * (np.vstack([ring, np.zeros(3)]) + np.array([0, 0, 2e-3]))
    mesh = bare_mesh(points, [[k, (k + 1) % 12, 12] for k in range(12)])
    mesh.attributes.new("dark", "FLOAT", "POINT").data[12].value = 1
    material, nodes = shading.new_material("Footslip Shadow", (0.02, 0.02, 0.02))
    dark = nodes.add("Attribute", attribute_name="dark").outputs[2]
    dark = nodes.out("MapRange", dark, 0, 0.8, 0, SHADOW[1], interpolation_type="SMOOTHSTEP")
    black = nodes.out("Emission", (0, 0, 0, 1))
    nodes.add("OutputMaterial", nodes.out("MixShader", dark, nodes.out("BsdfTransparent"), black))
    material.surface_render_method = "BLENDED"
    mesh.materials.append(material)
    return bpy.data.objects.new("Footslip Shadow", mesh)
