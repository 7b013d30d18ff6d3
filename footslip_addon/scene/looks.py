"""A character's own materials, shaded another way: flat for a bake, or tinted in a crowd."""

from collections.abc import Callable
from typing import Any

from bpy.types import Material, Mesh, NodeSocket

from . import compat, shading
from .shading import Nodes

Shader = Callable[[Nodes, NodeSocket], NodeSocket]  # from the surface's colour

_COLOURED = ("BSDF_PRINCIPLED", "BSDF_DIFFUSE", "EMISSION")
_UNPAINTED = (0.8, 0.8, 0.8)


def reshaded(mesh: Mesh, shader: Shader) -> Mesh:
    """A copy, whose materials keep only their base colour and their alpha."""
    copy = mesh.copy()
    if not copy.materials:
        copy.materials.append(None)
    for slot, material in enumerate(copy.materials):
        copy.materials[slot] = _reshaded(material, shader)
    return copy


def _reshaded(original: Material | None, shader: Shader) -> Material:
    colour: Any = original.diffuse_color[:] if original else (*_UNPAINTED, 1)
    if original and compat.has_nodes(original):
        material, alpha = original.copy(), None
        nodes = Nodes(material.node_tree)
        if source := _surface(material):
            base, alpha = (
                source.inputs.get("Base Color", source.inputs[0]),
                source.inputs.get("Alpha"),
            )
            colour = base.links[0].from_socket if base.links else base.default_value[:]
        for output in [node for node in nodes.tree.nodes if node.type == "OUTPUT_MATERIAL"]:
            nodes.tree.nodes.remove(output)
        shading.light_nothing(material)
    else:
        (material, nodes), alpha = shading.new_material("Footslip Figure", colour[:3]), None
    surface = shader(nodes, nodes.out("Mix", 0, colour, data_type="RGBA"))
    if alpha and alpha.links:
        surface = nodes.cut_out(surface, alpha.links[0].from_socket)
    nodes.add("OutputMaterial", surface)
    return material


def _surface(material: Material) -> Any:
    """The coloured shader nearest the output, or a node group that has a colour input."""
    tree = material.node_tree
    output = tree.get_output_node("ALL") or tree.get_output_node("CYCLES")
    pending = [link.from_node for link in output.inputs["Surface"].links] if output else []
    for node in pending:
        grouped = node.type == "GROUP" and node.inputs and node.inputs[0].type == "RGBA"
        if node.type in _COLOURED or grouped:
            return node
        pending += [link.from_node for socket in node.inputs for link in socket.links]
    return None


def tinted(nodes: Nodes, colour: NodeSocket, mask: Any, holder: str) -> NodeSocket:
    """A member's own colours. Where `mask` is 1 it has the tint, and elsewhere only the shade."""
    tint, shade = (
        nodes.add("Attribute", attribute_type=holder, attribute_name=name)
        for name in ("tint", "shade")
    )
    value = nodes.add("SeparateColor", colour, mode="HSV").outputs[2]
    dyed = nodes.vector("SCALE", tint.outputs["Color"], value)
    shaded = nodes.vector("SCALE", colour, shade.outputs[2])
    amount = nodes.math("MULTIPLY", mask, tint.outputs["Alpha"])
    return nodes.out("Mix", amount, shaded, dyed, data_type="RGBA")
