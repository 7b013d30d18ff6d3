"""Materials that look the same in Eevee and Cycles, and are free of noise at a few samples.

One sun gives the shading and the contact shadows. Ambient light is painted on as emission,
so no ray has to find it.
"""

from typing import Any

import bpy
from bpy.types import Material, NodeSocket, NodeTree

from . import compat

Colour = tuple[float, float, float]

AMBIENT = 0.42
SUN = 2.0  # lights a floor to about full colour, with the ambient


class Nodes:
    """Builds a shader tree, laid out from left to right."""

    def __init__(self, tree: NodeTree) -> None:
        self.tree = tree

    def add(self, kind: str, *inputs: Any, **properties: Any) -> Any:
        """Inputs go in socket order, each a socket, a value, or None to leave it."""
        node = self.tree.nodes.new(f"ShaderNode{kind}")
        node.location = (190 * len(self.tree.nodes), -160 * (len(self.tree.nodes) % 2))
        for name, value in properties.items():
            setattr(node, name, value)
        sockets = [socket for socket in node.inputs if socket.enabled]
        for socket, value in zip(sockets, inputs, strict=False):
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, socket)
            elif value is not None:
                socket.default_value = value
        return node

    def out(self, kind: str, *inputs: Any, **properties: Any) -> NodeSocket:
        return next(s for s in self.add(kind, *inputs, **properties).outputs if s.enabled)

    def beyond(self, centre: Any, half: Any) -> tuple[NodeSocket, list[NodeSocket]]:
        """The distance outside a box in the object's axes, and the inputs that hold the box."""
        place = self.add("TexCoord").outputs["Object"]
        offset = self.out("VectorMath", place, centre, operation="SUBTRACT")
        size = self.out("VectorMath", offset, operation="ABSOLUTE")
        excess = self.out("VectorMath", size, half, operation="SUBTRACT")
        outside = self.out("VectorMath", excess, (0, 0, 0), operation="MAXIMUM")
        distance = self.out("VectorMath", outside, operation="LENGTH")
        return distance, [offset.node.inputs[1], excess.node.inputs[1]]

    def lit(self, colour: Any, ambient: Any = AMBIENT) -> NodeSocket:
        return self.out(
            "AddShader", self.out("BsdfDiffuse", colour), self.out("Emission", colour, ambient)
        )


def new_material(name: str, colour: Colour) -> tuple[Material, Nodes]:
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*colour, 1)
    material.roughness = 1
    if hasattr(material, "cycles"):
        material.cycles.emission_sampling = "NONE"
    return material, Nodes(compat.node_tree(material))


def skin(colour: Colour) -> Material:
    material, nodes = new_material("Footslip Mannequin", colour)
    # Brighter from above, so that parts in shadow keep their shape.
    upward = nodes.add("SeparateXYZ", nodes.add("NewGeometry").outputs["Normal"]).outputs["Z"]
    ambient = nodes.out("MapRange", upward, -1, 1, 0.45 * AMBIENT, 1.2 * AMBIENT)
    nodes.add("OutputMaterial", nodes.lit((*colour, 1), ambient))
    return material
