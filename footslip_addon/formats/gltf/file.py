"""Open a glTF, GLB or VRM file, write it back with new motion, or make a new one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import FootslipError
from ...motion.clip import Clip
from ...motion.skin import Skin
from ...notes import Note, define_notes
from ...words import short_list
from ..catalogue import GLTF
from ..motion_file import NoMotionError, RawMotion, digest_of
from ..nodes import NodeFile, NodeTree, Tracks, Transforms
from ..settings import ImportSettings
from .animation import LINEAR, PATHS, STEP, Curves, read_curves, read_times, sampled, targets_of
from .create import SPACE, write_new
from .document import item, malformed_json, read_document
from .draft import Draft
from .rest_pose import rest_pose
from .rewrite import Keyer, key_tracks
from .skeletons import FEWEST_JOINTS, Hierarchy, end_nodes, find_skeletons, name_of, unique
from .skin import read_skin
from .timing import Frames, baked_rate, frames_of, key_times, sparse_rate
from .vrm import humanoid_legs, humanoid_nodes, humanoid_roles, is_avatar

MAX_CLIPS = 10_000
MAX_NODES = 200_000

define_notes(
    {
        "several_characters": lambda root, others: (
            f"The file has several skeletons, and only the one from {root} is used. For the one "
            f"from {short_list(others)}, name its legs with left-leg and right-leg."
        ),
        "other_character": "This clip moves another skeleton, and not the one that is measured.",
        "no_joint_keyed": "This clip has no keys for the skeleton, so this is its rest pose.",
    }
)


class GltfFile(NodeFile):
    up, metres_per_unit = SPACE.up, SPACE.metres_per_unit

    def __init__(self, path: Path, settings: ImportSettings) -> None:
        self.path, self.document, self._fps = path, read_document(path), settings.source_fps
        tree = self.document.json
        self._animations = tree.get("animations", [])
        for kind, limit in (("animations", MAX_CLIPS), ("nodes", MAX_NODES)):
            if (count := len(tree.get(kind, ()))) > limit:
                raise FootslipError(f"there are {count:,} {kind}, and the limit is {limit:,}")
        nodes, bones = Hierarchy(tree), humanoid_nodes(tree)
        self._targets = [targets_of(animation) for animation in self._animations]
        keyed = set(nodes.known({node for targets in self._targets for node, _ in targets}))
        moves = self._moving(keyed - nodes.skinned)
        if not (skeletons := find_skeletons(nodes, nodes.known(bones.values()), moves)):
            raise NoMotionError("the file has no skeleton: no skin, and no chains of moving nodes")
        names, listed = list(nodes.names), [node for each in skeletons for node in sorted(each)]
        for node, name in zip(listed, unique(names[node] for node in listed), strict=True):
            names[node] = name
        joints = self._choose(skeletons, names, nodes, settings, set(bones.values()))
        ends = end_nodes(nodes, joints, keyed)
        self.digest = digest_of(self.document.digest, self._fps, min(joints), *self._other_files())
        self.modelled = nodes.is_modelled(joints)
        roles = humanoid_roles(tree).items()
        self.humanoid = {role: names[node] for role, node in roles if node in joints - ends}
        self.legs = humanoid_legs(self.humanoid)
        own = NodeTree(names, nodes.parents, joints - ends)
        rest = unkeyed = nodes.transforms(own.nodes)
        if not bones:  # a VRM's nodes stand in its T-pose
            rest = rest_pose(self.document, own, unkeyed)
        self.set_up(own, rest, unique(map(name_of, self._animations)), unkeyed)
        self._columns = {node: column for column, node in enumerate(own.nodes)}
        self._read: dict[int, tuple[list[Curves], Frames]] = {}
        self._set_tips(nodes, ends)

    def _curves(self, index: int, nodes: set[int] | Mapping[int, int]) -> list[Curves]:
        targets = {target: k for target, k in self._targets[index].items() if target[0] in nodes}
        return read_curves(self.document, self._animations[index], targets)

    def _moving(self, nodes: set[int]) -> set[int]:
        """Those of them that move in some clip."""
        still = set(nodes)
        for index in range(len(self._animations)):
            for curves in self._curves(index, still) if still else ():
                still.difference_update(np.compress(curves.moving(), curves.nodes).tolist())
        return nodes - still

    def _choose(
        self,
        skeletons: list[set[int]],
        names: list[str],
        nodes: Hierarchy,
        settings: ImportSettings,
        bones: set[int],
    ) -> set[int]:
        """The skeleton whose legs are named, or the humanoid, or the one with most channels."""
        text = f"{settings.left_leg},{settings.right_leg}".lower()
        wanted = {part.strip() for part in re.split("[,;]", text)}
        channels = np.bincount(
            [node for targets in self._targets for node, _ in targets], minlength=len(names)
        )

        def merit(joints: set[int]) -> tuple[int, ...]:
            named = sum(names[node].lower() in wanted for node in joints)
            is_body = len(joints) >= FEWEST_JOINTS
            return named, len(joints & bones), is_body, channels[list(joints)].sum(), len(joints)

        def root(joints: set[int]) -> str:
            return names[min(node for node in joints if nodes.parents[node] not in joints)]

        chosen = max(skeletons, key=merit)
        others = [each for each in skeletons if each is not chosen and len(each) >= FEWEST_JOINTS]
        self._other_joints = set[int]().union(*others)
        if others:
            roots = list(map(root, others))
            self.notes += (Note("several_characters", root=root(chosen), others=roots),)
        return chosen

    def _other_files(self) -> list[bytes]:
        pairs = zip(self.document.json.get("buffers", ()), self.document.buffers, strict=True)
        return [bytes(data) for buffer, data in pairs if data and "uri" in buffer]

    def _set_tips(self, nodes: Hierarchy, ends: set[int]) -> None:
        matrices, tips = self.tree.world(self.rest)[1][0], self.skeleton.tips.copy()
        for node in ends:
            column = self._columns[nodes.parents[node]]
            reach = nodes.transforms([node]).translations[0, 0]
            tips[self.tree.joints.index(column)] = matrices[column] @ reach
        self.skeleton = replace(self.skeleton, tips=tips)

    @cached_property
    def _likeliest_rate(self) -> float | None:
        """That of the channel with most keys, for the clips whose own keys fit several rates."""
        tree = self.document.json
        inputs = {each["input"] for animation in self._animations for each in animation["samplers"]}
        longest = max(sorted(inputs), key=lambda k: item(tree, "accessors", k)["count"], default=-1)
        return baked_rate(key_times([read_times(self.document, longest)])) if inputs else None

    def _keys(self, index: int) -> tuple[list[Curves], Frames]:
        if index not in self._read:
            curves = self._curves(index, self._columns)
            keys = key_times({id(each.times): each.times for each in curves}.values())
            fps = self._fps or baked_rate(keys) or sparse_rate(keys, self._likeliest_rate)
            self._read[index] = curves, frames_of(keys, fps, len(self._columns))
        return self._read[index]

    def sample(self, index: int) -> tuple[Transforms, float]:
        with malformed_json():
            curves, frames = self._keys(index)
        return sampled(curves, frames.times, self.unkeyed, self._columns), frames.fps

    def read(self, index: int) -> RawMotion:
        raw = super().read(index)
        if not self.animated:
            return raw
        curves, _ = self._keys(index)
        with malformed_json():
            others = self._curves(index, self._other_joints)
        if _any_moves(others) and not _any_moves(curves):
            return replace(raw, doubts=(Note("other_character"),))
        return raw if curves else replace(raw, notes=(Note("no_joint_keyed"),))

    def skin(self, joints: set[int]) -> Skin | None:
        with (
            malformed_json(),
            np.errstate(all="ignore"),
        ):  # vertices that are not finite are dropped
            return read_skin(self.document, self.tree, self.rest, joints)

    def writes(self, suffix: str) -> bool:
        return suffix in GLTF.suffixes

    def write_tracks(self, tracks: Sequence[Tracks], path: Path, only: bool) -> tuple[Note, ...]:
        with malformed_json():
            _check_suffix(path, is_avatar(self.document.json) or self.path.suffix.lower() == ".vrm")
            draft, notes = Draft(self.document), dict[str, Note]()
            own = [each for each in tracks if not each.name]
            for each in own:
                if each.retimed or each.moved.any() or each.turned.any():
                    notes |= {note.code: note for note in self._key(draft, each)}
            if only and len(own) < len(self._animations):
                draft.keep_animations(sorted(each.index for each in own))
            for each in (each for each in tracks if each.name):
                self._add(draft, each)
            return (*notes.values(), *draft.write(path))

    def _add(self, draft: Draft, tracks: Tracks) -> None:
        """It keys every joint, and all that another clip keys above them, so none can linger."""
        times = np.arange(len(tracks.transforms)) / tracks.fps
        keyer = Keyer(draft, {"name": tracks.name, "channels": [], "samplers": []}, times)
        keyed = {target for targets in self._targets for target in targets}
        for column, node in enumerate(self.tree.nodes):
            for path, values in zip(PATHS, vars(tracks.transforms).values(), strict=True):
                if (node, path) in keyed or (path != "scale" and tracks.turned[column]):
                    keyer.key((node, path), values[:, column])
        draft.json.setdefault("animations", []).append(keyer.animation)

    def _key(self, draft: Draft, tracks: Tracks) -> tuple[Note, ...]:
        curves, frames = self._keys(tracks.index)
        times, interpolation = frames.times, LINEAR
        if tracks.retimed:
            times = times[0] + np.arange(len(tracks.transforms)) / tracks.fps
        elif _is_stepped(curves):
            interpolation = STEP
        keyer = Keyer(draft, self._animations[tracks.index], times, interpolation)
        key_tracks(keyer, tracks, self.tree.nodes, self.unkeyed)
        draft.json["animations"][tracks.index] = keyer.animation
        return keyer.fit_others() if tracks.retimed else ()


def _any_moves(curves: Sequence[Curves]) -> bool:
    return any(each.moving().any() for each in curves)


def _is_stepped(curves: Sequence[Curves]) -> bool:
    """Whether the whole body jumps from pose to pose, so that new keys must do the same."""
    smooth = [each for each in curves if each.interpolation != STEP]
    return len(smooth) < len(curves) and not _any_moves(smooth) and _any_moves(curves)


def _check_suffix(path: Path, avatar: bool) -> None:
    if path.suffix.lower() == ".vrm" and not avatar:
        raise FootslipError(
            "a VRM file needs an avatar's humanoid and licence, which only a VRM input has; "
            "write a .glb"
        )


def open_file(path: Path, settings: ImportSettings) -> GltfFile:
    with malformed_json():
        return GltfFile(path, settings)


def create_file(clips: Mapping[str, Clip], path: Path) -> tuple[Note, ...]:
    _check_suffix(path, avatar=False)
    return write_new(clips, path)
