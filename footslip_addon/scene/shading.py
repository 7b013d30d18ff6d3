"""Materials that look the same in Eevee and Cycles, and are free of noise at a few samples.

One sun gives the shading and the contact shadows. Ambient light is painted on as emission,
so no ray has to find it. A world that is marked with `OWN_LIGHT` turns that off.
"""

from typing import Any

import bpy
from bpy.types import Material, NodeSocket, NodeTree

from . import compat

Colour = tuple[float, float, float]

AMBIENT = 0.42
SUN = 2.0  # the sun's strength: with the ambient, it lights a floor to about its full colour
OWN_LIGHT = "footslip_own_light"  # a custom property of a world

_FAMILIES = {"SHADER": ("Shader",), "GEOMETRY": ("Geometry", "Function", "Shader", "")}
# The first input of each is its colour.
_SURFACES = ("BSDF_PRINCIPLED", "BSDF_DIFFUSE", "BSDF_TOON", "SUBSURFACE_SCATTERING")


class Nodes:
    """Builds a tree of shader or geometry nodes, laid out from left to right."""

    def __init__(self, tree: NodeTree) -> None:
        self.tree = tree

    def add(self, kind: str, *inputs: Any, **properties: Any) -> Any:
        """Inputs go in socket order, each a socket, a value, or None to leave it."""
        names = (f"{family}Node{kind}" for family in _FAMILIES[self.tree.type])
        node = self.tree.nodes.new(next(name for name in names if hasattr(bpy.types, name)))
        node.location = (190 * len(self.tree.nodes), -160 * (len(self.tree.nodes) % 2))
        for name, value in properties.items():
            setattr(node, name, value)
        sockets = [socket for socket in node.inputs if socket.enabled]
        for socket, value in zip(sockets, inputs, strict=False):
            self._feed(socket, value)
        return node

    def _feed(self, socket: NodeSocket, value: Any) -> None:
        if isinstance(value, NodeSocket):
            self.tree.links.new(value, socket)
        elif value is not None:
            socket.default_value = value

    def out(self, kind: str, *inputs: Any, **properties: Any) -> NodeSocket:
        return next(s for s in self.add(kind, *inputs, **properties).outputs if s.enabled)

    def named(self, kind: str, **inputs: Any) -> NodeSocket:
        """Add a node with its inputs given by name, and return its first output."""
        output = self.out(kind)
        for name, value in inputs.items():
            self._feed(output.node.inputs[name], value)
        return output

    def colour(self, value: Any) -> NodeSocket:
        """The socket itself, or a new one that gives a constant colour."""
        if isinstance(value, NodeSocket):
            return value
        return self.out("Mix", 0, value, data_type="RGBA")

    def math(self, operation: str, *inputs: Any) -> NodeSocket:
        return self.out("Math", *inputs, operation=operation)

    def vector(self, operation: str, *inputs: Any) -> NodeSocket:
        return self.out("VectorMath", *inputs, operation=operation)

    def distance_to_box(self, centre: Any, half: Any) -> tuple[NodeSocket, list[NodeSocket]]:
        """The distance outside a box in the object's axes, and the inputs that hold the box."""
        place = self.add("TexCoord").outputs["Object"]
        offset = self.vector("SUBTRACT", place, centre)
        excess = self.vector("SUBTRACT", self.vector("ABSOLUTE", offset), half)
        distance = self.vector("LENGTH", self.vector("MAXIMUM", excess, (0, 0, 0)))
        return distance, [offset.node.inputs[1], excess.node.inputs[1]]

    def diffuse(self, colour: Any, normal: NodeSocket | None = None) -> NodeSocket:
        return self.named("BsdfDiffuse", Color=colour, Normal=normal)

    def lit(self, colour: Any, ambient: Any = AMBIENT, normal: Any = None) -> NodeSocket:
        return self.with_ambient(self.diffuse(colour, normal), colour, ambient)

    def with_ambient(self, shader: NodeSocket, colour: Any, ambient: Any) -> NodeSocket:
        painted = self.math("SUBTRACT", 1, self.scene_value(OWN_LIGHT))
        glow = self.out("Emission", colour, self.math("MULTIPLY", ambient, painted))
        return self.out("AddShader", shader, glow)

    def scene_value(self, name: str) -> NodeSocket:
        """A property of the scene that is being rendered, or of its world. It is 0 if missing."""
        return self.add("Attribute", attribute_type="VIEW_LAYER", attribute_name=name).outputs[2]

    def body_surface(self, colour: Any, normal: NodeSocket | None = None) -> NodeSocket:
        return self.lit(colour, self.body_ambient(normal), normal)

    def body_ambient(self, normal: NodeSocket | None = None) -> NodeSocket:
        """It is brighter from above, so that parts in shadow keep their shape."""
        upward = self.add("SeparateXYZ", normal or self.add("NewGeometry").outputs["Normal"])
        return self.out("MapRange", upward.outputs["Z"], -1, 1, 0.45 * AMBIENT, 1.2 * AMBIENT)

    def cut_out(self, shader: NodeSocket, alpha: Any) -> NodeSocket:
        """Make the shader either opaque or clear, which needs no more samples in any engine."""
        opaque = self.math("GREATER_THAN", alpha, 0.5)
        return self.out("MixShader", opaque, self.out("BsdfTransparent"), shader)


def source_of(socket: NodeSocket) -> Any:
    return socket.links[0].from_socket if socket.links else socket.default_value


def new_material(name: str, colour: Colour) -> tuple[Material, Nodes]:
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*colour, 1)
    material.roughness = 1
    disable_emission_sampling(material)
    return material, Nodes(compat.node_tree(material))


def disable_emission_sampling(material: Material) -> None:
    if hasattr(material, "cycles"):
        material.cycles.emission_sampling = "NONE"


def add_ambient(material: Material) -> None:
    """Give any material the ambient light of Footslip's own, unless it has it."""
    if not compat.has_nodes(material):
        colour, nodes = material.diffuse_color[:], Nodes(compat.node_tree(material))
        nodes.add("OutputMaterial", nodes.diffuse(colour))
    if _add_ambient(material.node_tree):
        disable_emission_sampling(material)


def _add_ambient(tree: NodeTree) -> bool:
    """Returns whether the tree, or a group in it, gained any."""
    nodes, gained = Nodes(tree), False
    if any(getattr(node, "attribute_name", "") == OWN_LIGHT for node in tree.nodes):
        return False
    for node in tree.nodes[:]:
        if node.type == "GROUP" and node.node_tree:
            gained |= _add_ambient(node.node_tree)
        elif node.type in _SURFACES and (links := node.outputs[0].links):
            targets, ambient = [link.to_socket for link in links], nodes.body_ambient()
            if alpha := node.inputs.get("Alpha"):
                ambient = nodes.math("MULTIPLY", ambient, source_of(alpha))
            surface = nodes.with_ambient(node.outputs[0], source_of(node.inputs[0]), ambient)
            for target in targets:
                tree.links.new(surface, target)
            gained = True
    return gained


def body_material(colour: Colour) -> Material:
    material, nodes = new_material("Footslip Mannequin", colour)
    nodes.add("OutputMaterial", nodes.body_surface((*colour, 1)))
    return material
