"""The .blend that is open: its armature, and that armature's clips, in metres."""

from contextlib import suppress
from functools import cached_property

import bpy
import numpy as np
from bpy.types import Object

from ...errors import FootslipError
from ...formats.motion_file import NoMotionError, check_size
from ...motion.clip import Clip, at_rest
from ...motion.skin import Skin
from ...notes import Note
from ...slip.contacts.legs import LegSettings, find_legs
from .. import compat, keys
from ..rig.evaluated import EvaluatedRig
from ..rig.keyed import Rig, load_origin
from ..rig.motion_sources import (
    Timing,
    bone_curves,
    constraint_targets,
    find_timing,
    has_free_bones,
    moving_curves,
    with_ancestors,
)
from ..rig.skin import skin_of
from ..sampling import sampler
from . import blend_io
from .armature_nodes import ArmatureNodes, is_node_tree
from .takes import Take, TakePlayer, find_takes


class OpenBlend:
    """Reading changes the scene, so the file is opened again before it is saved."""

    def __init__(self, path: str, legs: LegSettings) -> None:
        blend_io.open_blend(path)
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        self.path, self.legs = path, legs
        self.notes, self.doubts = blend_io.missing_libraries(), blend_io.reading_doubts()
        self.object, self.takes = self._choose_armature()
        obj, shown = self.object, bpy.context.scene
        self.scene = shown if shown in obj.users_scene else (*obj.users_scene, shown)[0]
        self.modelled = deforms_a_mesh(obj)
        obj.hide_viewport, obj.data.pose_position = False, "POSE"
        self.doubts += self._blocked_drivers()
        if not self.takes:
            self.notes.append(Note("no_animation"))
            self.takes = [Take("", {})]
        self.player = TakePlayer(self.takes, to_rest=True)
        self.play(None)

    @cached_property
    def nodes(self) -> ArmatureNodes | None:
        """None if any clip has to be evaluated by Blender."""
        moves = False
        for take in self.takes:
            self.player.play(take)
            if not is_node_tree(self.object):
                return None
            moves = moves or bool(moving_curves(self.object))
        self.play(None)
        return ArmatureNodes(self.object, self.scene, moves)

    def play(self, take: Take | None) -> None:
        self.player.play(take)
        if not take:
            self.scene.view_layers[0].update()

    def read(self, index: int) -> Clip:
        """Play a take, and return its motion."""
        nodes, take = self.nodes, self.takes[index]
        if not nodes:
            return self.rig(take, self.every_bone).clip
        self.play(take)
        timing = self.timing()
        return nodes.clip(timing.frames, self.fps(timing))

    def skin(self, joints: set[int]) -> Skin | None:
        """With the skeleton that `read` gives at rest."""
        rig = self.nodes or self.rig(self.takes[0], self.every_bone)
        self.play(None)
        matrix = rig.matrix if isinstance(rig, Rig) else None
        return skin_of(self.object, rig.skeleton, joints, matrix)

    def rig(self, take: Take, every_bone: bool) -> EvaluatedRig:
        """Play a take on a rig whose rest pose is the same for every take."""
        self.play(None)
        rig = EvaluatedRig(self.object, self.scene, every_bone)
        self.play(take)
        rig.timing = self.timing()
        return rig

    @cached_property
    def every_bone(self) -> bool:
        """Whether the legs are not among the bones that deform."""
        with suppress(FootslipError):
            find_legs(self.rig(self.takes[0], False).clip, self.legs)
            return False
        return True

    def timing(self) -> Timing:
        """Of the take that is playing. Keys that lie between frames have a rate of their own."""
        obj = self.object
        if not compat.fcurves(obj):
            return Timing(np.array([float(self.scene.frame_current)]), keys.PLAIN)
        more = moving_curves(obj) or ([] if bone_curves(obj) else compat.fcurves(obj)[:])
        dense = max(compat.fcurves(obj), key=lambda curve: len(curve.keyframe_points))
        times = keys.key_points(dense)[:, 0]
        captured = (
            bool(load_origin(obj.data)) or np.mean(np.abs(times - times.round()) > 0.02) > 0.3
        )
        timing = find_timing(obj, self.scene, bool(captured), more)
        check_size(len(timing.frames), len(obj.pose.bones))
        return timing

    def fps(self, timing: Timing) -> float:
        return timing.fps(keys.scene_fps(self.scene))

    def _choose_armature(self) -> tuple[Object, list[Take]]:
        armatures = [o for o in bpy.data.objects if o.type == "ARMATURE" and o.data.bones]
        if not armatures:
            missing = "".join(f". {note}".rstrip(".") for note in self.notes)
            raise (FootslipError if missing else NoMotionError)(f"there is no armature{missing}")
        for obj in (obj for obj in armatures if not obj.pose):
            with sampler(bpy.context.scene, obj) as sampled:
                sampled.at(0)  # which gives it a pose
        takes = {obj: find_takes(obj) for obj in armatures if obj.pose}

        def rank(obj: Object) -> tuple[object, ...]:
            """A control rig comes before the armature that copies it, and before its metarig."""
            legs, shown = self._has_legs(obj), bpy.context.scene in obj.users_scene
            copies = any(target in takes for target in constraint_targets(obj))
            in_use = bool(compat.fcurves(obj) or getattr(obj.animation_data, "nla_tracks", ()))
            rigged = deforms_a_mesh(obj), not has_free_bones(obj)
            return legs, bool(takes[obj]), shown, in_use, not copies, *rigged

        chosen = max(takes, key=rank) if len(takes) > 1 else armatures[0]
        if others := [obj.name for obj in takes if obj != chosen and obj.users_scene]:
            self.notes.append(Note("several_armatures", chosen=chosen.name, others=others))
        return chosen, takes[chosen]

    def _has_legs(self, obj: Object) -> bool:
        for kind in (EvaluatedRig, Rig):
            with suppress(FootslipError):
                find_legs(at_rest(kind(obj, bpy.context.scene).skeleton, 1, 30), self.legs)
                return True
        return False

    def _blocked_drivers(self) -> list[Note]:
        obj = self.object
        with sampler(self.scene, obj) as sampled:
            sampled.at(self.scene.frame_current)
        owners = (obj.data, *with_ancestors(obj), *constraint_targets(obj))
        driven = {
            curve.data_path
            for owner in owners
            for curve in getattr(owner.animation_data, "drivers", ())
            if curve.driver.type == "SCRIPTED" and not curve.driver.is_simple_expression
            if bpy.app.autoexec_fail and not curve.mute
        }
        return [Note("drivers_off", driven=sorted(driven))] if driven else []


def deforms_a_mesh(obj: Object) -> bool:
    return any(
        any(each.type == "ARMATURE" and each.object == obj for each in mesh.modifiers)
        or (mesh.parent == obj and mesh.parent_type in ("BONE", "ARMATURE"))
        for mesh in bpy.data.objects
        if mesh.type == "MESH"
    )
