"""Write the scene and its takes as a .blend, an FBX or a GLB."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
from bpy_extras import anim_utils

from .. import compat
from ..rig.motion_sources import constraint_targets, is_constrained
from .align import Timeline
from .blend_io import save_blend
from .importers import replaced
from .takes import Part, animated_owners


def to_blend(timeline: Timeline, path: Path) -> None:
    """Each take is an action of its name, on a muted track. The first is the active one."""
    scene = bpy.context.scene
    for action in bpy.data.actions:
        action.name = "~"  # so that no take's name is in use
    for take in timeline.takes:
        names: dict[bpy.types.Action, str] = {}
        for owner in sorted(take.parts, key=lambda each: not getattr(each, "pose", None)):
            name = f"{take.name} {owner.name}" if names else take.name
            names.setdefault(take.parts[owner].action, name)
        for action, name in names.items():
            action.name, action.use_fake_user = name, True
    _lay_on_tracks(timeline)
    used = {part.action for take in timeline.takes for part in take.parts.values()}
    bpy.data.batch_remove([action for action in bpy.data.actions if action not in used])
    if timeline.takes:
        timeline.player.play(timeline.takes[0])
        scene.frame_start, scene.frame_end = 0, timeline.ends[0]
        scene.frame_set(0)
    save_blend(str(path), compress=True)


def to_fbx(timeline: Timeline, path: Path) -> None:
    """The exporter's own takes move one object each, and are named for it, so it is given ours."""
    module = "io_scene_fbx.export_fbx_bin"
    bake = import_module(module).fbx_animations_do

    def bake_takes(_: Callable[..., Any], data: Any) -> tuple[object, ...]:
        stacks: list[tuple[Any, ...]] = []
        for take, end in zip(timeline.takes, timeline.ends, strict=True):
            timeline.player.play(take)
            action = next(iter(take.parts.values())).action
            if stack := bake(data, action, 0, end, True, force_keep=True):
                stacks.append((*stack[:3], take.name.encode(), *stack[4:]))
        timeline.player.play(None)
        data.scene.frame_set(0)
        curves = [each for stack in stacks for each in stack[1].items()]
        animated = {(key, name) for key, (_, channels) in curves for name in channels}
        return stacks, animated, 0, max(timeline.ends)

    bpy.context.scene.frame_set(0)
    with replaced(module, "fbx_animations", bake_takes):
        bpy.ops.export_scene.fbx(
            filepath=str(path),
            apply_scale_options="FBX_SCALE_ALL",
            add_leaf_bones=False,
            use_custom_props=True,
            use_mesh_modifiers=not bpy.data.shape_keys,
            bake_anim=bool(timeline.takes),
            bake_anim_simplify_factor=0,
            path_mode="COPY",
            embed_textures=True,
        )


def to_glb(timeline: Timeline, path: Path) -> None:
    scene = bpy.context.scene
    _bake_followers(timeline)
    _lay_on_tracks(timeline)
    # This exporter multiplies the two, where Blender divides them.
    scene.render.fps_base = timeline.fps / scene.render.fps
    if abs(scene.unit_settings.scale_length - 1) > 1e-6:  # and it takes every unit for a metre
        top = bpy.data.objects.new("Units", None)
        top.scale = [scene.unit_settings.scale_length] * 3
        for obj in (obj for obj in scene.objects if not obj.parent):
            obj.parent = top
            obj.matrix_parent_inverse.identity()
        scene.collection.objects.link(top)
    compat.settle_context()
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB",
        use_active_scene=True,
        export_cameras=True,
        export_lights=True,
        export_extras=True,
        export_apply=not bpy.data.shape_keys,
        export_all_influences=True,
        export_animations=bool(timeline.takes),
        export_animation_mode="NLA_TRACKS",
        export_reset_pose_bones=False,
        export_optimize_animation_keep_anim_object=True,
    )


def _bake_followers(timeline: Timeline) -> None:
    """Key all that follows another object, since the glTF exporter plays one object at a time."""
    objects = bpy.context.scene.objects
    followers = [o for o in objects if is_constrained(o) or (o.pose and any(constraint_targets(o)))]
    if not followers:
        return
    options = dict.fromkeys(anim_utils.BakeOptions.__dataclass_fields__, False)
    wanted = ("pose", "object", "visual_keying", "location", "rotation", "scale")
    baking = anim_utils.BakeOptions(**options | {f"do_{name}": True for name in wanted})
    for take, end in zip(timeline.takes, timeline.ends, strict=True):
        timeline.player.play(take)
        pairs = [(obj, None) for obj in followers]
        anim_utils.bake_action_objects(pairs, frames=range(end + 1), bake_options=baking)
        for obj in followers:
            take.parts[obj], obj.animation_data.action = Part.of(obj.animation_data), None
    timeline.player.play(None)
    for obj in followers:
        for owner in (obj, *(obj.pose.bones if obj.pose else ())):
            for constraint in owner.constraints[:]:
                owner.constraints.remove(constraint)


def _lay_on_tracks(timeline: Timeline) -> None:
    """The tracks are muted, so that each object stays where the file had it at rest."""
    for animation in (owner.animation_data for owner in animated_owners()):
        animation.use_nla = True
        for track in animation.nla_tracks[:]:
            animation.nla_tracks.remove(track)
    for take, end in zip(timeline.takes, timeline.ends, strict=True):
        for owner, part in take.parts.items():
            part.lay_on_track(owner, take.name, 0, end)
