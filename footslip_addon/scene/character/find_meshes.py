"""Find the objects that make up the user's character, and check its garment."""

from collections.abc import Iterator

from bpy.types import LayerCollection, Object, Scene

from ...errors import FootslipError
from .. import managed_objects

_SURFACES = ("MESH", "CURVE", "SURFACE", "FONT")


def character_objects(armature: Object, scene: Scene) -> list[Object]:
    """Every surface that the armature moves. Of Footslip's own objects, only a mannequin counts."""
    children = set(armature.children_recursive)

    def moves(obj: Object) -> bool:
        targets = (c.target for c in obj.constraints if c.type in ("CHILD_OF", "COPY_TRANSFORMS"))
        return obj in children or obj.find_armature() == armature or armature in targets

    shapes = {bone.custom_shape for bone in armature.pose.bones}
    found = (obj for obj in scene.objects if obj.type in _SURFACES and obj not in shapes)
    return [o for o in found if o.get(managed_objects.KIND) in (None, "mannequin") and moves(o)]


def rendered_objects(armature: Object, scene: Scene) -> list[Object]:
    shown = {obj for layer in scene.view_layers for obj in _rendered(layer.layer_collection)}
    return [obj for obj in character_objects(armature, scene) if obj in shown]


def _rendered(layer: LayerCollection) -> Iterator[Object]:
    if layer.collection.hide_render:
        return
    if not layer.exclude:
        yield from (obj for obj in layer.collection.objects if not obj.hide_render)
    for child in layer.children:
        yield from _rendered(child)


def check_character(armature: Object, garment: Object | None, pins: str, scene: Scene) -> None:
    if not set(rendered_objects(armature, scene)) - {garment}:
        lack = f"no other mesh for {garment.name} to hang on" if garment else "no mesh that renders"
        raise FootslipError(f"{armature.name} has {lack}")
    if not garment:
        return
    if garment.type != "MESH" or garment.name not in scene.objects:
        raise FootslipError(f"the garment, {garment.name}, is not a mesh in this scene")
    if pins not in garment.vertex_groups:
        problem = f"has no vertex group {pins}" if pins else "needs a pin group"
        raise FootslipError(f"the garment, {garment.name}, {problem}")
    skinned = any(m.type in ("ARMATURE", "SURFACE_DEFORM", "HOOK") for m in garment.modifiers)
    parented = garment.parent and (garment.parent != armature or garment.parent_type != "OBJECT")
    if not (skinned or parented or garment.constraints):
        raise FootslipError(f"{garment.name} follows no bone; skin it, or parent it to one")
