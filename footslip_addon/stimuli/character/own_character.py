"""The user's own character: its meshes, and any motion retargeted onto it."""

import shutil
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np

from ...edit.retarget.as_is import retarget_as_is
from ...edit.retarget.bone_map import BoneMap, read_map
from ...edit.retarget.character import character_in
from ...edit.retarget.character_file import open_character
from ...errors import FootslipError, errors_in
from ...formats.blend import session
from ...formats.blend.exchange import MESHES, SKIN, notes_from_json, take_skin
from ...formats.capture import Capture
from ...formats.catalogue import BLEND, FBX, format_of
from ...formats.fbx.importable import make_importable
from ...formats.gltf.file import GltfFile
from ...formats.motion_file import digest_of
from ...jobs.scratch import folder_for
from ...motion import rotations as rot
from ...motion.clip import Clip, Skeleton
from ...motion.rotations import Array
from ...motion.transforms import transform_clip
from ...slip.contacts.gait import Gait
from ..framing import THICKNESS

MAP_SUFFIX = ".map.toml"  # of a bone map beside the character's file
_DIRECTIONS = np.array([way for way in product((-1, 0, 1), repeat=3) if any(way)], float)


class OwnCharacter:
    """A background Blender reads its meshes, so that nothing in the file runs in this process.

    `meshes` is a .blend of them, whose names sort in the order of the `skin`'s vertices. `digest`
    covers its textures, linked files and bone map too.
    """

    def __init__(self, path: Path) -> None:
        beside = path.with_suffix(MAP_SUFFIX)
        roles = read_map(beside).target if beside.is_file() else {}
        opened = open_character(path, BoneMap(target=roles))
        self._capture, target = opened.capture, opened.character
        self._target = target.attached[0] if target.attached else target
        self.skeleton = self._target.gait.clip.skeleton
        folder = folder_for(self)
        with errors_in(path):
            if not self._capture.file.modelled:
                raise FootslipError("it has no skinned mesh, so there is nothing to show")
            places = self.skeleton.rest_positions().tolist()
            found = session.ask(
                "character",
                source=session.full_name(self._for_blender(folder)),
                folder=str(path.parent.resolve()),
                output=str(folder),
                joints=[
                    {"name": n, "place": p} for n, p in zip(self._bones(), places, strict=True)
                ],
            )
        self.meshes, self.skin = folder / MESHES, take_skin(folder / SKIN)
        self.digest = digest_of(self._capture.digest, found["digest"], sorted(roles.items()))
        self.notes = opened.notes + notes_from_json(found["notes"])

    def _for_blender(self, folder: Path) -> Path:
        """The file, or a copy in a form that Blender's importer reads."""
        file = self._capture.file
        if format_of(file.path) is BLEND:
            return file.path
        if format_of(file.path) is FBX:
            make_importable(draft := Path(shutil.copyfile(file.path, folder / "character.fbx")))
        else:
            file.write([], draft := folder / "character.glb", only=True)
        return draft

    def _bones(self) -> list[str]:
        """Blender's name for each joint. It numbers the nodes of a glTF file that have none."""
        file, names = self._capture.file, self.skeleton.names
        if not isinstance(file, GltfFile) or names != file.skeleton.names:
            return list(names)
        nodes = (file.tree.nodes[column] for column in file.tree.joints)
        return [name or f"Node_{node}" for name, node in zip(names, nodes, strict=True)]

    def perform(self, source: Capture, rows: slice = slice(None)) -> Capture:
        """These rows of the source's clip on this character, on a floor at zero.

        Its feet slip, float and sink as theirs do, to scale. Rest-pose frames are left out.
        """
        first, numbers = source.first_frame, np.arange(len(source.clip))
        kept = np.append(numbers[:first], numbers[rows][numbers[rows] >= first])
        with errors_in(source.label):
            performer = character_in(replace(source, clip=source.clip[kept]))
            gait = retarget_as_is(performer, self._target)
        return replace(
            self._capture,
            clip=transform_clip(gait.clip, rot.IDENTITY, -self._target.floor * rot.UP),
            digest=self.digest_with(source.digest),
            first_frame=0,
            legs=gait.legs,
            notes=source.notes + self.notes,
            doubts=source.doubts,
        )

    def digest_with(self, motion: str) -> str:
        return f"{motion}+{self.digest}"

    def outlined(self, gait: Gait) -> Gait:
        """For framing: with a joint wherever a mesh stands out, such as a hat or a sword."""
        (parents, offsets), clip, own = self._outline, gait.clip, gait.clip.skeleton
        skeleton = Skeleton(
            own.names + tuple(f"outline {k}" for k in range(len(parents))),
            own.parents + tuple(parents),
            np.vstack([own.offsets, offsets]),
            np.vstack([own.tips, np.zeros_like(offsets)]),
        )

        def with_more(values: Array, more: Array) -> Array:
            return np.hstack(
                [values, np.broadcast_to(more, (len(clip), len(parents), more.shape[-1]))]
            )

        turns, places = (
            with_more(clip.rotations, rot.IDENTITY),
            with_more(clip.translations, offsets),
        )
        return gait.with_clip(Clip(skeleton, turns, places, clip.fps))

    @cached_property
    def _outline(self) -> tuple[list[int], Array]:
        """The joint that moves each outermost vertex most, and (vertices, 3) metres from it."""
        skin = self.skin
        joints = skin.joints[np.arange(len(skin.joints)), skin.weights.argmax(axis=1)]
        offsets = skin.points - self.skeleton.rest_positions()[joints]
        far = rot.norm(offsets) > THICKNESS * self._target.gait.leg_length
        groups = (np.flatnonzero(far & (joints == joint)) for joint in np.unique(joints[far]))
        chosen = sorted(
            {k for own in groups for k in own[(offsets[own] @ _DIRECTIONS.T).argmax(0)]}
        )
        return joints[chosen].tolist(), offsets[chosen]
