"""An impostor's quad, and the material that lights it from its baked normals."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh, NodeSocket

from ...stimuli.crowd.atlas import Atlas
from ..character.material_overrides import tinted
from ..managed_objects import new_mesh
from ..shading import Nodes, new_material

UV = "UVMap"


@dataclass(frozen=True)
class Impostor:
    atlas: Atlas
    colour: bytes  # a PNG file, whose alpha is the figure's outline
    normal: bytes  # another: right, up and towards the viewer. Its alpha marks what is tinted


def quad_of(impostor: Impostor, ambient: bool) -> Mesh:
    """The impostor's quad. It faces −Y, and its UVs span one picture."""
    atlas, corners = impostor.atlas, np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
    across, up = ((corners - (0.5, 0)) * atlas.tile * atlas.texel).T
    points = np.column_stack([across, 0 * up, up + atlas.bottom])
    mesh = new_mesh(points, [[0, 1, 2, 3]], _material(impostor, ambient))
    mesh.uv_layers.new(name=UV).data.foreach_set("uv", corners.ravel())
    return mesh


def _image(name: str, png: bytes, is_data: bool) -> Image:
    image = bpy.data.images.new(f"Impostor {name}", 1, 1)
    image.pack(data=png, data_len=len(png))
    image.source, image.alpha_mode = "FILE", "CHANNEL_PACKED" if is_data else "STRAIGHT"
    image.colorspace_settings.name = "Non-Color" if is_data else "sRGB"
    return image


def _material(impostor: Impostor, ambient: bool) -> Material:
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
