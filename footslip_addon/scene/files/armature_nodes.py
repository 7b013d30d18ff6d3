"""An armature that only its own action moves, as a tree of nodes.

Its object is a joint if a clip moves it, so root motion that is on the object stays there.
"""

from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...formats.motion_file import Change
from ...formats.nodes import NodeFile, NodeTree, Transforms
from ...motion import rotations as rot
from ...motion.clip import Clip, Pose, from_world
from ...motion.rotations import Array
from .. import compat, keys
from ..rig import channels
from ..rig.keyed import Rig
from ..rig.motion_sources import Timing, has_free_bones, is_driven, is_placed_once

OBJECT = 1  # node 0 is all that is above the object, and the bones follow


def is_node_tree(obj: Object) -> bool:
    deltas = (*obj.delta_location, *obj.delta_rotation_euler, *obj.delta_rotation_quaternion[1:])
    return (
        has_free_bones(obj)
        and all(bone.inherit_scale == "FULL" for bone in obj.data.bones)
        and not (is_driven(obj) or any(deltas) or obj.delta_scale[:] != (1, 1, 1))
        and not any(curve.data_path.startswith("delta_") for curve in compat.fcurves(obj))
        and (not obj.parent or is_placed_once(obj.parent))
    )


class ArmatureNodes(NodeFile):
    """Reads and keys the action that the object is playing, in metres."""

    digest = ""

    def __init__(self, obj: Object, scene: Scene, object_moves: bool) -> None:
        self.object, self.scene, bones = obj, scene, obj.pose.bones
        names = ["", obj.name, *bones.keys()]
        parents = [
            -1,
            0,
            *(OBJECT + 1 + bones.find(b.parent.name if b.parent else "") for b in bones),
        ]
        tree = NodeTree(names, parents, range(OBJECT + (not object_moves), len(names)))
        self._owners = [obj, *(bones[node - OBJECT - 1] for node in tree.nodes[OBJECT + 1 :])]
        self._connected = [False, False, *(each.bone.use_connect for each in self._owners[1:])]

        above = obj.parent.matrix_world @ obj.matrix_parent_inverse if obj.parent else Matrix()
        rests = [Matrix.Scale(scene.unit_settings.scale_length, 4) @ above, Matrix()]
        for bone in (each.bone for each in self._owners[1:]):
            parent = bone.parent.matrix_local if bone.parent else Matrix()
            rests.append(parent.inverted_safe() @ bone.matrix_local)
        places, turns, scales = map(np.array, zip(*(m.decompose() for m in rests), strict=True))
        scales[OBJECT:] = 1
        self._bases = Transforms(places[None], rot.unit(turns)[None], scales[None])

        rest, now = self._bases.held(1), self._transforms(None)
        for own, placed in zip(vars(rest).values(), vars(now).values(), strict=True):
            own[:, OBJECT] = placed[:, OBJECT]
        self.set_up(tree, rest, ["playing"])
        ends = [k for k in range(OBJECT + 1, len(names)) if k not in tree.parents]
        lengths = np.zeros((len(names), 1))
        lengths[ends, 0] = [self._owners[k - OBJECT].bone.length for k in ends]
        tips = (tree.world(rest)[1][0, :-1, :, 1] * lengths)[tree.joints]
        fixed = frozenset(j for j, node in enumerate(tree.joints) if self._connected[node])
        self.skeleton = replace(self.skeleton, tips=tips, fixed=fixed)

    def clip(self, frames: Array, fps: float) -> Clip:
        self._sampled = self._transforms(frames), fps
        return self.read(0).clip

    def sample(self, index: int) -> tuple[Transforms, float]:
        return self._sampled

    def key(self, change: Change, timing: Timing) -> None:
        """Key what differs from the last `clip`, on the frames of `timing`."""
        tracks, bases = self._tracks(change), self._bases
        local, back = tracks.transforms, rot.inverse(bases.rotations[0])
        for node in self.tree.joints:
            owner, new = self._owners[node - OBJECT], {}
            name = channels.rotation_property(owner)
            if tracks.turned[node]:
                near = None if tracks.retimed else channels.read_keyed(owner, name, timing.frames)
                turns = rot.multiply(back[node], local.rotations[:, node])
                new[name] = channels.from_quaternions(owner, turns, near)
            if tracks.moved[node] and not self._connected[node]:
                moves = local.translations[:, node] - bases.translations[0, node]
                new["location"] = rot.rotate(back[node], moves)
            if tracks.retimed:
                new["scale"] = local.scales[:, node]
            for name, values in new.items():
                still = node != self.tree.joints[0] and np.ptp(values, axis=0).max() < 1e-7
                rows = [0, -1][: len(values)] if still else slice(None)
                path, group = owner.path_from_id(name), owner.name
                keys.write_keys(
                    self.object, path, timing.frames[rows], values[rows], group, timing.style
                )

    def on_rig(self, rig: Rig, old: Clip, new: Clip) -> Clip:
        """The rig's clip, with each bone moved and turned as it is from `old` to `new`."""
        owners = [self._owners[node - OBJECT] for node in self.tree.joints]
        joints = [owners.index(bone) for bone in rig.bones]
        own, before, after = Pose(rig.clip), Pose(old), Pose(new)
        shifts = after.positions(joints) - before.positions(joints)
        turns = [
            rot.multiply(rot.between(before.rotation(j), after.rotation(j)), own.rotation(k))
            for k, j in enumerate(joints)
        ]
        return from_world(rig.skeleton, own.positions() + shifts, np.stack(turns, axis=1), rig.fps)

    def _transforms(self, frames: Array | None) -> Transforms:
        local = self._bases.held(1 if frames is None else len(frames))
        for node, owner in enumerate(self._owners, OBJECT):
            base = self._bases.rotations[0, node]
            turns = channels.read_keyed(owner, channels.rotation_property(owner), frames)
            local.rotations[:, node] = rot.multiply(base, channels.to_quaternions(owner, turns))
            local.scales[:, node] = channels.read_keyed(owner, "scale", frames)
            if not self._connected[node]:
                moves = channels.read_keyed(owner, "location", frames)
                local.translations[:, node] += rot.rotate(base, moves)
        return local
