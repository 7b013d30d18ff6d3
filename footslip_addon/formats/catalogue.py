"""The formats, by suffix.

A format's module is imported when it is first needed. It has `open_file(path, settings)`, which
gives a `MotionFile`. If it can start a file from nothing it also has `create_file(clips, path)`,
which takes clips of one skeleton by name, in metres with Z up, and returns notes.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    module_name: str
    scene: bool = False  # whether it holds meshes and many clips, and Blender opens it

    @property
    def module(self) -> ModuleType:
        return import_module(f".{self.module_name}", __package__)


BVH = Format((".bvh",), "bvh.convert")
GLTF = Format((".glb", ".gltf", ".vrm", ".vrma"), "gltf.file", scene=True)
FBX = Format((".fbx",), "fbx.file", scene=True)
BLEND = Format((".blend",), "blend.file", scene=True)
ARRAYS = Format((".npy", ".npz", ".pkl"), "arrays.file")
FORMATS = {suffix: each for each in (BVH, GLTF, FBX, BLEND, ARRAYS) for suffix in each.suffixes}
SUFFIXES = ", ".join(FORMATS)  # for messages


def is_motion_file(name: str | Path) -> bool:
    return str(name).lower().endswith(tuple(FORMATS))


def format_of(path: Path) -> Format:
    """A file whose suffix names no format is taken for BVH."""
    return FORMATS.get(path.suffix.lower(), BVH)
