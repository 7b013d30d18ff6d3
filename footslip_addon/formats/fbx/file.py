"""An opened FBX file. Its clips are the takes that animate a joint."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from ...files import atomic
from ...motion.skin import Skin
from ...notes import Note
from ..motion_file import RawMotion, digest_of, read_bytes, timeline_rate
from ..nodes import NodeFile, Tracks, Transforms
from ..settings import ImportSettings
from .binary import MAGIC, BinaryDocument
from .editor import Editor
from .keying import add_take, key_take
from .rig import CHANNELS
from .scene import Scene
from .skeleton import bind_pose, clusters, find_rig
from .skin import SkinReader
from .takes import SampledTake, Take
from .text import TextDocument


class FbxFile(NodeFile):
    def __init__(self, path: Path, source_fps: float) -> None:
        data = read_bytes(path)
        self.path, self.digest, self._source_fps = path, digest_of(data), source_fps
        self._document = BinaryDocument(data) if data[:7] == MAGIC[:7] else TextDocument(data)
        self._scene = scene = Scene(self._document)
        self._rig = rig = find_rig(scene)
        self.up, self.metres_per_unit = scene.up, scene.metres_per_unit
        self.modelled = bool(clusters(scene))
        joints = [rig.models[k] for k in rig.tree.joints]
        self._stacks = [
            s for s in scene.all("AnimationStack") if any(Take(scene, s).curves_of(joints))
        ]
        self._takes: dict[int, SampledTake] = {}
        names = [stack.name for stack in self._stacks]
        self.set_up(rig.tree, rig.rest(bind_pose(scene)), names, rig.transforms(rig.defaults))

    def names_in_use(self) -> Collection[str]:
        return [stack.name for stack in self._scene.all("AnimationStack")]

    def skin(self, joints: set[int]) -> Skin | None:
        return SkinReader(self._scene, self._rig, self.rest).skin(joints)

    def _take(self, index: int) -> SampledTake:
        """It is kept, since a clip is read and then written."""
        if index not in self._takes:
            self._takes[index] = SampledTake(self._scene, self._stacks[index], self._rig)
        return self._takes[index]

    def read(self, index: int) -> RawMotion:
        raw = super().read(index)
        return replace(raw, notes=raw.notes + self._take(index).notes) if self.animated else raw

    def sample(self, index: int) -> tuple[Transforms, float]:
        take = self._take(index)
        return self._rig.transforms(take.values), self._source_fps or take.fps

    def write_tracks(self, tracks: Sequence[Tracks], path: Path, only: bool) -> tuple[Note, ...]:
        editor, notes = Editor(self._scene), []
        added, tracks = [t for t in tracks if t.name], [t for t in tracks if not t.name]
        kept = [self._stacks[each.index] for each in tracks]
        if only and (names := [stack.name for stack in kept] + [each.name for each in added]):
            editor.remove_takes([stack for stack in self._stacks if stack not in kept], names[0])
        size = float(np.ptp(self.skeleton.rest_positions(), axis=0).max())
        for each in tracks:
            if each.moved.any() or each.turned.any():
                notes += key_take(editor, self._take(each.index), each, size)
        # The rate and the timeline are the whole file's, so they change only if every clip agrees.
        alike = len({(each.retimed, each.fps) for each in tracks}) == 1
        if added:
            self._add_takes(editor, added)
        elif alike and tracks[0].retimed and (only or len(tracks) == len(self._stacks)):
            longest = max(tracks, key=lambda each: len(each.transforms))
            times = self._take(longest.index).times_of(len(longest.transforms), longest.fps)
            editor.set_timeline(longest.fps, int(times[0]), int(times[-1]))
        with atomic(path) as draft:
            draft.write_bytes(self._document.encode(editor.finish()))
        return tuple(notes)

    def _add_takes(self, editor: Editor, added: Sequence[Tracks]) -> None:
        """A file in which nothing moved, such as one of a T-pose, then opens with the first."""
        takes = [Take(self._scene, stack) for stack in self._scene.all("AnimationStack")]
        channels = list(product(self._rig.models, range(len(CHANNELS))))
        keyed = {each for take in takes for each in channels if any(take.curves([each]))}
        stops = [add_take(editor, self._rig, each, keyed) for each in added]
        if not any(take.moves() for take in takes):
            editor.set_current(added[0].name, instead={"", *self.names_in_use()})
            editor.set_timeline(timeline_rate([each.fps for each in added]), 0, stops[0])


def open_file(path: Path, settings: ImportSettings) -> FbxFile:
    return FbxFile(path, settings.source_fps)
