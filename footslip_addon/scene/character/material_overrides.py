"""Copies of a character's materials, shaded flat for an impostor's bake or tinted for a crowd."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from bpy.types import Material, Mesh, Node, NodeSocket, NodeTree

from .. import compat, shading
from ..sampling import local_vertices
from ..shading import Nodes, source_of

Shader = Callable[[Nodes, NodeSocket], NodeSocket]  # makes a shader from the surface's colour

_UNPAINTED = (0.8, 0.8, 0.8, 1)
_HIGHLIGHTS = ("EMISSION", "BSDF_GLOSSY", "BSDF_ANISOTROPIC", "BSDF_SHEEN", "EEVEE_SPECULAR")
_SPACES = {"Object": "footslip_object", "Generated": "footslip_generated"}


def keep_texture_space(mesh: Mesh) -> None:
    """Store where the vertices are now, so that procedural textures stay on them in any pose."""
    points = local_vertices(mesh)
    within = (points - mesh.texspace_location) / (2 * np.array(mesh.texspace_size)) + 0.5
    for name, values in zip(_SPACES.values(), (points, within), strict=True):
        attribute = mesh.attributes.new(name, "FLOAT_VECTOR", "POINT")
        attribute.data.foreach_set("vector", values.ravel())


def is_one_colour(meshes: Iterable[Mesh]) -> bool:
    """Whether they share one material, which has no texture and no painted colours."""
    materials = {material for mesh in meshes for material in mesh.materials[:] or [None]}
    trees = (each.node_tree for each in materials if each and compat.has_nodes(each))
    return len(materials) == 1 and not any(map(_is_patterned, trees))


def _is_patterned(tree: NodeTree) -> bool:
    return any(
        node.type.startswith(("TEX_", "VERTEX_COLOR"))
        or (node.type == "ATTRIBUTE" and node.attribute_type == "GEOMETRY")
        or (node.type == "GROUP" and node.node_tree and _is_patterned(node.node_tree))
        for node in tree.nodes
    )


def reshaded(mesh: Mesh, shader: Shader) -> Mesh:
    """A copy of the mesh in whose materials `shader` replaces every other. Transparency stays."""
    copy = mesh.copy()
    if not copy.materials:
        copy.materials.append(None)
    for slot, material in enumerate(copy.materials):
        copy.materials[slot] = _reshaded(material, shader)
    return copy


def _reshaded(original: Material | None, shader: Shader) -> Material:
    if not (original and compat.has_nodes(original)):
        colour: Any = original.diffuse_color[:] if original else _UNPAINTED
        material, nodes = shading.new_material("Footslip Figure", colour[:3])
        nodes.add("OutputMaterial", shader(nodes, nodes.colour(colour)))
        return material
    material = original.copy()
    material.animation_data_clear()
    shading.disable_emission_sampling(material)
    _replace_shaders(material.node_tree, shader)
    return material


def _replace_shaders(tree: NodeTree, shader: Shader) -> None:
    nodes = Nodes(tree)
    tree.animation_data_clear()
    for node in [node for node in tree.nodes if node.type in ("ADD_SHADER", "MIX_SHADER")]:
        _drop_highlight(nodes, node)
    for node in tree.nodes[:]:
        shaders = [socket for socket in node.outputs if socket.type == "SHADER" and socket.links]
        base = node.inputs.get("Base Color") or node.inputs.get("Color")
        if node.type == "GROUP" and node.node_tree and shaders:
            node.node_tree = node.node_tree.copy()
            _replace_shaders(node.node_tree, shader)
        elif shaders and base and node.type != "BSDF_TRANSPARENT" and "VOLUME" not in node.type:
            surface, alpha = shader(nodes, nodes.colour(source_of(base))), node.inputs.get("Alpha")
            if alpha and (alpha.links or alpha.default_value < 1):
                surface = nodes.cut_out(surface, source_of(alpha))
            _reroute(nodes, shaders[0], surface)
        elif node.type == "OUTPUT_MATERIAL":
            for link in [link for socket in node.inputs[1:] for link in socket.links]:
                tree.links.remove(link)
            if (feed := node.inputs[0].links) and feed[0].from_socket.type != "SHADER":
                tree.links.new(shader(nodes, feed[0].from_socket), node.inputs[0])
    for node in tree.nodes[:]:
        _use_stored_coordinates(nodes, node)


def _reroute(nodes: Nodes, old: NodeSocket, new: NodeSocket) -> None:
    for into in [link.to_socket for link in old.links]:
        nodes.tree.links.new(new, into)


def _drop_highlight(nodes: Nodes, node: Node) -> None:
    """Bypass a gloss or a glow that is laid over a surface, since it is no part of its colour."""
    feeds = [s.links[0].from_socket for s in node.inputs if s.type == "SHADER" and s.links]
    plain = [feed for feed in feeds if feed.node.type not in _HIGHLIGHTS]
    if any(feed.node.type == "BSDF_TRANSPARENT" for feed in feeds):
        return
    if feeds and (node.type == "ADD_SHADER" or len(plain) == 1):
        _reroute(nodes, node.outputs[0], (plain or feeds)[0])


def _use_stored_coordinates(nodes: Nodes, node: Node) -> None:
    def stored(space: str) -> NodeSocket:
        return nodes.add("Attribute", attribute_name=_SPACES[space]).outputs["Vector"]

    if node.type == "TEX_COORD":
        for space in (space for space in _SPACES if node.outputs[space].links):
            _reroute(nodes, node.outputs[space], stored(space))
    elif node.type.startswith("TEX_") and node.type != "TEX_IMAGE":
        place = node.inputs.get("Vector")
        if place and not place.links:
            nodes.tree.links.new(stored("Generated"), place)


def tinted(nodes: Nodes, colour: NodeSocket, mask: Any, source: str) -> NodeSocket:
    """Vary a colour for each figure of a crowd: tinted where `mask` is 1, elsewhere only shaded."""
    tint, shade = (
        nodes.add("Attribute", attribute_type=source, attribute_name=name)
        for name in ("tint", "shade")
    )
    value = nodes.add("SeparateColor", colour, mode="HSV").outputs[2]
    with_tint = nodes.vector("SCALE", tint.outputs["Color"], value)
    shaded = nodes.vector("SCALE", colour, shade.outputs[2])
    amount = nodes.math("MULTIPLY", mask, tint.outputs["Alpha"])
    return nodes.out("Mix", amount, shaded, with_tint, data_type="RGBA")
