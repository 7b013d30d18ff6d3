"""A new glTF file: a skeleton as a skin with no mesh, and its clips."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ... import VERSION
from ...files import Json
from ...motion import rotations as rot
from ...motion.clip import Clip, Skeleton
from ...motion.rotations import Array
from ...notes import Note
from ..nodes import SAME_PLACE
from ..space import Space
from .animation import to_xyzw
from .document import Document
from .draft import Draft
from .rewrite import Keyer
from .skeletons import END, unique

SPACE = Space("Y", 1.0)  # of every glTF file
_ALONG = np.array([0.0, 1.0, 0.0])  # a bone, in its own axes


def write_new(clips: Mapping[str, Clip], path: Path) -> tuple[Note, ...]:
    """Of clips that share a skeleton, in metres with Z up."""
    raw = {name: SPACE.clip_to_file(clip) for name, clip in clips.items()}
    skeleton = next(iter(raw.values())).skeleton
    axes = _bone_axes(skeleton)
    back = rot.inverse(np.vstack([axes, rot.IDENTITY])[list(skeleton.parents)])
    nodes = _nodes(skeleton, axes, back)
    asset = {"version": "2.0", "generator": f"Footslip {VERSION}"}
    tree = {"asset": asset, "scene": 0, "scenes": [{"nodes": [len(nodes) - 1]}], "nodes": nodes}
    draft = Draft(Document(path, tree))
    skin = {"name": nodes[-1]["name"], "joints": list(range(len(skeleton)))}
    draft.json["skins"] = [skin | {"inverseBindMatrices": draft.add(_unbinding(skeleton, axes))}]
    draft.json["animations"] = []
    # Every clip keys the same channels, so that none leaves a joint where another put it.
    slips = [rot.norm(clip.translations - skeleton.offsets).max(axis=0) for clip in raw.values()]
    slides = np.max(slips, axis=0) > SAME_PLACE
    for name, clip in raw.items():
        keyer = Keyer(draft, {"name": name, "channels": [], "samplers": []}, clip.times)
        places = rot.rotate(back, clip.translations)
        turns = rot.continuous(rot.unit(rot.multiply(back, rot.multiply(clip.rotations, axes))))
        for joint, parent in enumerate(skeleton.parents):
            if parent < 0 or slides[joint]:
                keyer.key((joint, "translation"), places[:, joint])
            keyer.key((joint, "rotation"), turns[:, joint])
        draft.json["animations"].append(keyer.animation)
    return draft.write(path)


def _bone_axes(skeleton: Skeleton) -> Array:
    """(joints, 4) in the world at rest. Blender draws a bone along Y, so that points down it."""
    axes = np.tile(rot.IDENTITY, (len(skeleton), 1))
    for joint, (parent, below) in enumerate(zip(skeleton.parents, skeleton.children, strict=True)):
        if parent >= 0:
            way = skeleton.offsets[below].mean(axis=0) if below else skeleton.tips[joint]
            turn = rot.arc(rot.rotate(axes[parent], _ALONG), rot.unit(way))
            if rot.dot(rot.rotate(axes[parent], _ALONG), rot.unit(way)) < -1 + 1e-9:
                turn = rot.about_axis(rot.rotate(axes[parent], np.eye(3)[0]), np.pi)
            axes[joint] = rot.unit(rot.multiply(turn, axes[parent]))
    return axes


def _nodes(skeleton: Skeleton, axes: Array, back: Array) -> list[Json]:
    """The joints, the nodes at their tips, and last the one that holds them all."""
    places, turns = rot.rotate(back, skeleton.offsets), to_xyzw(rot.multiply(back, axes))
    nodes: list[Json] = [
        {"name": name, "translation": place.tolist(), "rotation": turn.tolist()}
        for name, place, turn in zip(unique(skeleton.names), places, turns.clip(-1, 1), strict=True)
    ]
    for joint, tip in enumerate(rot.unrotate(axes, skeleton.tips)):
        if skeleton.children[joint]:
            nodes[joint]["children"] = skeleton.children[joint]
        elif tip.any():
            nodes[joint]["children"] = [len(nodes)]
            nodes.append({"name": nodes[joint]["name"] + END, "translation": tip.tolist()})
    return [*nodes, {"name": "Armature", "children": skeleton.roots}]


def _unbinding(skeleton: Skeleton, axes: Array) -> Array:
    """(joints, 16): the inverse bind matrices, column by column."""
    columns = np.tile(np.eye(4), (len(skeleton), 1, 1))
    columns[:, :3, :3] = rot.to_matrix(axes)
    columns[:, 3, :3] = rot.unrotate(axes, -skeleton.rest_positions())
    return columns.reshape(-1, 16)
