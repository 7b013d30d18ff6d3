"""Which of a glTF file's nodes are the joints of a character."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...files import Json
from ...motion import rotations as rot
from ...motion.hierarchy import depth_first
from ...motion.rotations import Array
from ..nodes import SMALLEST_SCALE, Transforms
from .animation import checked, to_wxyz
from .document import damaged, item

FEWEST_JOINTS = 7  # a pelvis and two legs
END = "_end"  # follows a joint's name in that of the node at its tip


class Hierarchy:
    """The file's nodes, by their numbers."""

    def __init__(self, tree: Json) -> None:
        self.tree, self.nodes = tree, tree.get("nodes", [])
        self.children: list[list[int]] = [node.get("children", []) for node in self.nodes]
        self.names = [name_of(node) or f"Node_{k}" for k, node in enumerate(self.nodes)]
        self.parents = [-1] * len(self.nodes)
        for parent, children in enumerate(self.children):
            for child in self.known(children):
                if self.parents[child] not in (-1, parent):
                    raise damaged(f"node {child} has two parents")
                self.parents[child] = parent
        self.order = depth_first(range(len(self.nodes)), self.parents)
        if len(self.order) < len(self.nodes):
            raise damaged("a node is its own ancestor")
        self.skins = [self.known(skin["joints"]) for skin in tree.get("skins", ())]
        self.skinned = {joint for skin in self.skins for joint in skin}
        self.objects = {k for k, node in enumerate(self.nodes) if _is_object(node)}

    def known(self, nodes: Iterable[int]) -> list[int]:
        """The same numbers, once each is found to be a node's."""
        return [node for node in nodes if item(self.tree, "nodes", node) is not None]

    def above(self, nodes: Iterable[int]) -> set[int]:
        """All their ancestors."""
        found = set[int]()
        for node in nodes:
            while (node := self.parents[node]) >= 0 and node not in found:
                found.add(node)
        return found

    def is_modelled(self, joints: set[int]) -> bool:
        """Whether a mesh is bound to any of these."""
        used = {node["skin"] for node in self.nodes if "skin" in node and "mesh" in node}
        return any(joints.intersection(item(self.tree, "skins", k)["joints"]) for k in used)

    def transforms(self, nodes: Sequence[int]) -> Transforms:
        """One frame, of these nodes as they are where no channel moves them."""
        parts = zip(*(transform_of(self.nodes[node]) for node in nodes), strict=True)
        return Transforms(*(np.array(part)[None] for part in parts))


def name_of(owner: Json) -> str:
    """As text that can be printed, or empty."""
    return str(owner.get("name") or "").encode(errors="replace").decode()


def unique(names: Iterable[str]) -> list[str]:
    """A name that comes again gains .001, .002 and so on. Empty ones stay empty."""
    found = list(names)
    taken, repeats = set(found), dict[str, int]()
    for index, name in enumerate(found):
        if name and name in repeats:
            while found[index] in taken:
                repeats[name] += 1
                found[index] = f"{name}.{repeats[name]:03}"
            taken.add(found[index])
        repeats.setdefault(name, 0)
    return found


def transform_of(node: Json) -> tuple[Array, Array, Array]:
    """Its translation, its rotation with w first, and its scale."""

    def numbers(name: str, *default: float) -> Array:
        return checked(np.array(node.get(name, default), float).reshape(len(default)))

    if "matrix" not in node or node.keys() & {"translation", "rotation", "scale"}:
        turn = to_wxyz(numbers("rotation", 0, 0, 0, 1))
        return numbers("translation", 0, 0, 0), turn, numbers("scale", 1, 1, 1)
    columns = numbers("matrix", *np.eye(4).flat).reshape(4, 4)[:, :3]
    scale = np.maximum(rot.norm(columns[:3]), SMALLEST_SCALE)
    scale[0] *= -1 if np.linalg.det(columns[:3]) < 0 else 1
    return columns[3], rot.from_matrix(columns[:3].T / scale), scale


def _is_object(node: Json) -> bool:
    return "mesh" in node or "camera" in node or "KHR_lights_punctual" in node.get("extensions", ())


def find_skeletons(nodes: Hierarchy, bones: list[int], moves: set[int]) -> list[set[int]]:
    """The joints of each character.

    `bones` are known to be joints, as those of the skins are. `moves` has those of the other
    nodes that move in any clip.
    """
    sure = nodes.skinned.union(bones)
    holders = nodes.above(nodes.objects) | nodes.objects
    groups = _joined(nodes, [*nodes.skins, bones])
    if max(map(len, groups), default=0) < FEWEST_JOINTS:  # no skin, or one for a small part
        sure |= moves
        siblings: dict[int, list[int]] = {}
        for node in sorted(moves):
            siblings.setdefault(nodes.parents[node], []).append(node)
        groups = _joined(nodes, [*groups, *siblings.values()])
        groups = [group for group in groups if group - moves or _has_limbs(nodes, group)]
    owners = _owners(nodes, groups)
    # Root motion on a node would take along all that hangs from it, so it must hold nothing else.
    scenery = {k for k in nodes.objects if "skin" not in nodes.nodes[k]}
    shared = nodes.above(scenery - _below(nodes, sure))
    for node in nodes.order:
        if node not in sure and (owner := owners.get(node, -1)) >= 0:
            is_root = nodes.names[node].lower() == "root" and node not in shared
            if node in moves or is_root:
                groups[owner].add(node)
    group_of = {joint: group for group in groups for joint in group}
    for node in nodes.order:
        if (group := group_of.get(nodes.parents[node])) is not None and node not in group_of:
            leads_on = node in owners or (node in moves and node not in nodes.objects)
            if leads_on or node not in holders:
                group.add(node)
                group_of[node] = group
    return groups


def _below(nodes: Hierarchy, tops: set[int]) -> set[int]:
    """They and their descendants."""
    found = set(tops)
    for node in nodes.order:
        if nodes.parents[node] in found:
            found.add(node)
    return found


def _joined(nodes: Hierarchy, sets: Sequence[Iterable[int]]) -> list[set[int]]:
    """The unions of those that share a node, or of which one hangs from another."""
    leader = list(range(len(nodes.nodes)))

    def find(node: int) -> int:
        while leader[node] != node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node

    members = set[int]()
    for each in map(list, sets):
        members.update(each)
        for node in each:
            leader[find(node)] = find(each[0])
    below = _below(nodes, members)
    for node in below:
        if nodes.parents[node] in below:
            leader[find(node)] = find(nodes.parents[node])
    groups: dict[int, set[int]] = {}
    for node in sorted(members):
        groups.setdefault(find(node), set()).add(node)
    return list(groups.values())


def _owners(nodes: Hierarchy, groups: Sequence[set[int]]) -> dict[int, int]:
    """For each node with joints at or below it, the number of their group, or -1 for several."""
    owners = {joint: number for number, group in enumerate(groups) for joint in group}
    for node in reversed(nodes.order):
        if node in owners and (parent := nodes.parents[node]) >= 0:
            owners[parent] = owners[node] if owners.get(parent) in (None, owners[node]) else -1
    return owners


def _has_limbs(nodes: Hierarchy, moving: set[int]) -> bool:
    """Whether two of them are in the middle of a moving chain, as knees are. Few props' are."""
    return sum(nodes.parents[node] in moving and bool(nodes.children[node]) for node in moving) >= 2


def end_nodes(nodes: Hierarchy, joints: set[int], keyed: set[int]) -> set[int]:
    """Those that only mark the tip of their parent's bone, as in a file that Footslip made."""
    return {
        node
        for node in joints - nodes.skinned - keyed
        if (parent := nodes.parents[node]) in joints
        and nodes.names[node] == nodes.names[parent] + END
        and (nodes.children[parent], nodes.children[node]) == ([node], [])
    }
