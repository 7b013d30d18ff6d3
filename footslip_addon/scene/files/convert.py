"""Convert between glTF, FBX and .blend, with Blender's importers and exporters."""

from collections.abc import Iterator
from pathlib import Path

import bpy

from ...notes import Note
from ...words import short_list
from .. import compat
from . import blend_io, exporters, importers
from .align import align_takes

IMPORTERS = {".blend": importers.from_blend, ".fbx": importers.from_fbx}
EXPORTERS = {".blend": exporters.to_blend, ".fbx": exporters.to_fbx, ".glb": exporters.to_glb}
NAMES = {".fbx": "FBX", ".glb": "glTF", ".blend": "Blender"}

_PLAIN_NODES = {"BSDF_PRINCIPLED", "OUTPUT_MATERIAL", "TEX_IMAGE", "NORMAL_MAP", "UVMAP", "FRAME"}
_GLTF_NODES = {"SEPARATE_COLOR", "MAPPING", "MIX", "MATH", "VERTEX_COLOR", "GROUP", "REROUTE"}


def convert(source: Path, target: Path, folder: Path) -> list[Note]:
    """Textures that are not where the source says are looked for in `folder`."""
    kind = source.suffix.lower()
    found = IMPORTERS.get(kind, importers.from_gltf)(source)
    notes = [*found.notes, *pack_textures(folder)]
    if lost := [*found.lost, *_losses(target.suffix, modelled_here=kind == ".blend")]:
        notes.append(Note("not_carried", kind=NAMES[target.suffix], things=lost))
    timeline = align_takes(found)
    with blend_io.failing_as("Blender cannot export it: {}"):
        EXPORTERS[target.suffix](timeline, target)
    return [*notes, *timeline.notes]


def pack_textures(folder: Path) -> list[Note]:
    """Every result holds its own textures. The FBX exporter tells them apart by their paths."""
    missing = []
    for image in (i for i in bpy.data.images if i.source == "FILE" and i.users and not i.library):
        if not image.packed_file:
            stated = Path(bpy.path.abspath(image.filepath).replace("\\", "/"))
            tails = (folder.joinpath(*stated.parts[-count:]) for count in (3, 2, 1))
            if not (file := next((p for p in (stated, *tails) if p.is_file()), None)):
                missing.append(stated.name)
                continue
            image.filepath = str(file)
            image.pack()
        elif not image.filepath:
            suffix = "jpg" if image.packed_file.data.startswith(b"\xff\xd8") else "png"
            image.filepath_raw = f"//textures/{bpy.path.clean_name(image.name)}.{suffix}"
    return [Note("textures_missing", names=missing)] if missing else []


def _losses(suffix: str, modelled_here: bool) -> Iterator[str]:
    if suffix == ".blend":
        return
    known = _PLAIN_NODES | (_GLTF_NODES if suffix == ".glb" else set())
    shaded = [m for m in bpy.data.materials if m.users and compat.has_nodes(m)]
    if names := [m.name for m in shaded if {node.type for node in m.node_tree.nodes} - known]:
        yield f"all of the shading of {short_list(names)}"
    if modelled_here and bpy.data.shape_keys:
        objects = bpy.context.scene.objects
        if names := [o.name for o in objects if any(m.type != "ARMATURE" for m in o.modifiers)]:
            yield f"the modifiers of {short_list(names)}, which cannot be applied to shape keys"
    others = (*bpy.data.materials, *(m.node_tree for m in shaded), *bpy.data.lights)
    if any(owner.animation_data for owner in (*others, *bpy.data.cameras)):
        yield "the animation of materials, lights and lenses"
