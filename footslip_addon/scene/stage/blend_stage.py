"""A stage from a .blend: one scene's objects, lights and world, with none of its scripts."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, LayerCollection, Object, Scene, World
from mathutils import Vector

from ...errors import FootslipError
from ...motion.rotations import Array
from ...words import counted
from .. import managed_objects

SCENE = "Stage"  # the one that is used, of several
REACH = 1.0  # metres above the origin, from which the ground is looked for
LEVEL = 0.01  # metres by which the ground may vary under the path
_VIEW_SETTINGS = ("view_transform", "look", "exposure", "gamma")
_FILE_DATA = ("Image", "Library", "CacheFile", "MovieClip", "VectorFont", "Volume")


def scene_name(path: Path) -> str:
    """The name of the file's scene that is the stage."""
    if bpy.data.filepath and path.samefile(bpy.data.filepath):
        raise FootslipError("Blender cannot take a stage from the file that is open; use a copy")
    libraries = set(bpy.data.libraries)
    try:
        with bpy.data.libraries.load(str(path)) as (stored, _):
            names = list(stored.scenes)
        bpy.data.batch_remove(set(bpy.data.libraries) - libraries)
    except OSError as error:
        raise FootslipError("it is damaged, is no .blend, or needs a newer Blender") from error
    if len(names) != 1 and SCENE not in names:
        cause = f"it has {counted(len(names), 'scene')}; name the one to use {SCENE}"
        raise FootslipError(cause if names else "it has no scene")
    return SCENE if SCENE in names else str(names[0])


def stage_dependencies(path: Path) -> list[Path]:
    """The other files that the stage needs, in a fixed order. It resets Blender."""
    bpy.ops.wm.read_homefile(use_empty=True)
    return _other_files(_append(path)[1], path)


def _append(path: Path) -> tuple[Scene, list[ID]]:
    """The stage's scene, and every data-block that came with it."""
    before, name = {block.session_uid for block in bpy.data.user_map()}, scene_name(path)
    with bpy.data.libraries.load(str(path)) as (_, wanted):
        wanted.scenes = [name]
    return wanted.scenes[0], [b for b in bpy.data.user_map() if b.session_uid not in before]


def add_blend_stage(
    scene: Scene, path: Path, half: Array
) -> tuple[Object, World | None, list[str]]:
    """Put the ground that is under the file's origin at the scene's, in metres.

    The area walked on reaches (3,) `half` metres each way from there. Returns the object that
    carries the stage, its world, and notes.
    """
    source, blocks = _append(path)
    try:
        _other_files(blocks, path)
        notes = _remove_scripts(blocks)
        metres = source.unit_settings.scale_length
        objects = list(dict.fromkeys(_rendered(source.view_layers[0].layer_collection)))
        heights = _ground_heights(source, half[0], metres)
        if np.isnan(ground := heights[len(heights) // 2]):
            raise FootslipError(f"it has no ground under its origin, or up to {REACH:g} m above")
        if not (np.abs(heights - ground) <= LEVEL).all():
            notes.append(
                f"The ground of {path.name} is not level and clear for {half[0]:.1f} m each way "
                "along X, so feet may float or sink."
            )
        every = [block for block in blocks if isinstance(block, Object)]
        root = _link(scene, objects, every, metres, ground)
        for setting in _VIEW_SETTINGS:
            setattr(scene.view_settings, setting, getattr(source.view_settings, setting))
        if not (source.world or any(obj.type == "LIGHT" for obj in objects)):
            notes.append(f"{path.name} has neither a light nor a world, so it may be black.")
        return root, source.world, notes
    finally:
        # Appending leaves an entry for the file, which a saved .blend would go on naming.
        entries = [b for b in blocks if isinstance(b, bpy.types.Library) and not b.users_id]
        bpy.data.batch_remove([source, *entries])


def _remove_scripts(blocks: list[ID]) -> list[str]:
    """Blender would run a driver's Python on evaluating it, if the user's preferences allowed."""
    removed = 0
    for block in (*blocks, *(getattr(block, "node_tree", None) for block in blocks)):
        if isinstance(block, bpy.types.Text):
            block.use_module = False
        drivers = getattr(getattr(block, "animation_data", None), "drivers", None)
        for curve in drivers[:] if drivers else ():
            if curve.driver.type == "SCRIPTED" and not curve.driver.is_simple_expression:
                drivers.remove(curve)  # type: ignore[union-attr]
                removed += 1
    note = f"The stage is shown without {counted(removed, 'driver')} that would run Python."
    return [note] if removed else []


def _other_files(blocks: list[ID], path: Path) -> list[Path]:
    """Its images, libraries and the like that are not packed. None of them may be missing."""
    kinds, files = tuple(getattr(bpy.types, kind) for kind in _FILE_DATA), []
    for block in sorted((b for b in blocks if isinstance(b, kinds)), key=lambda b: b.name_full):
        if block.filepath in ("", "<builtin>") or getattr(block, "packed_file", None):
            continue
        if (source := getattr(block, "source", "FILE")) in ("GENERATED", "VIEWER"):
            continue
        file = Path(bpy.path.abspath(block.filepath, library=block.library))
        is_series = source in ("SEQUENCE", "TILED") or getattr(block, "is_sequence", False)
        if not (found := list(filter(Path.is_file, _series(file) if is_series else [file]))):
            raise FootslipError(f"it needs {file}, which is missing")
        files += [each.resolve() for each in found]
    return [file for file in dict.fromkeys(files) if file != path.resolve()]


def _series(file: Path) -> list[Path]:
    """The tiles or frames that its name stands for."""
    numbered = re.sub(r"<UDIM>|<UVTILE>|[\d#]+(?=\D*$)", "*", glob.escape(file.stem))
    return sorted(file.parent.glob(numbered + glob.escape(file.suffix)))


def _rendered(layer: LayerCollection) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from (obj for obj in layer.collection.objects if obj.type != "CAMERA")
        for child in layer.children:
            yield from _rendered(child)


def _ground_heights(source: Scene, reach: float, metres: float) -> Array:
    """In metres, at an odd number of points along X, or NaN where there is nothing."""
    (layer := source.view_layers[0]).update()
    shown = set(_rendered(layer.layer_collection))

    def height(x: float) -> float:
        start = Vector((x, 0, REACH)) / metres
        while True:
            hit, place, _, _, obj, _ = source.ray_cast(layer.depsgraph, start, (0, 0, -1))
            # An instance of a collection belongs to no layer.
            is_hidden = hit and obj.name in layer.objects and obj.original not in shown
            if not hit or not (is_hidden or obj.hide_render):
                return float(place.z * metres) if hit else np.nan
            start = place - Vector((0, 0, 1e-3 / metres))

    return np.array([height(x) for x in np.linspace(-reach, reach, 21)])


def _link(
    scene: Scene, shown: list[Object], every: list[Object], metres: float, ground: float
) -> Object:
    """Objects that are not shown move too, since they may be parents or a modifier's targets."""
    root = managed_objects.add_object(scene, "Footslip Stage", None, "stage")
    root.location.z, root.scale = -ground, [metres] * 3
    in_scene = (obj for obj in every if obj.users_scene and not (obj.parent or obj.library))
    for obj in in_scene:
        obj.parent = root
        obj.matrix_parent_inverse.identity()
    for light in {obj.data for obj in shown if obj.type == "LIGHT" and obj.data.type != "SUN"}:
        light.energy *= (metres / scene.unit_settings.scale_length) ** 2
    if linked := [obj for obj in shown if obj.library]:  # which can be given no parent
        root.instance_type = "COLLECTION"
        root.instance_collection = bpy.data.collections.new("Footslip Linked")
        for obj in linked:
            root.instance_collection.objects.link(obj)
    for obj in (obj for obj in shown if not obj.library):
        managed_objects.mark(obj, "stage")
        scene.collection.objects.link(obj)
    return root
