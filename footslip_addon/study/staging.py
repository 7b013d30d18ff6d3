"""Build one clip's scene in Blender, and measure what it really plays."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Context, Object, Scene

from ..errors import FootslipError
from ..feet.measure import measure_steps, reportable, whole_if_any
from ..motion import rotations as rot
from ..scene import framing, keys, props
from ..scene.bvh_io import add_armature
from ..scene.cameras import place_camera
from ..scene.evaluated_rig import EvaluatedRig
from ..scene.mannequin import add_mannequin
from ..scene.rig import Rig
from ..scene.stage import place_stage
from .distractors import distractors
from .layout import camera_of, subject_of
from .motions import Motions, Performance, digest
from .plan import Order
from .settings import GENERATED, Role

ACTOR = "actor"  # the role of the armatures


@dataclass(frozen=True, eq=False)
class Actor:
    armature: Object
    body: Object
    performance: Performance


def rehearse(order: Order, motions: Motions) -> list[Performance]:
    """All that can fail for a user's reasons, before a scene is touched."""
    shot = order.shot
    performances = [motions.perform(role, order.times[-1]) for role in shot.roles]
    for role, performance, planned in zip(shot.roles, performances, order.digests, strict=True):
        if planned != GENERATED and planned != digest(performance.take.capture):
            raise FootslipError("it changed after the clips were planned", file=role.motion.file)
    return performances


def build(
    context: Context, order: Order, performances: list[Performance], motions: Motions
) -> list[Actor]:
    """Fill the context's empty scene, so that frame 1 is the clip's first. Returns its roles."""
    scene, shot, times = context.scene, order.shot, order.times
    keys.set_scene_fps(scene, shot.render.fps)
    scene.frame_start, scene.frame_end = 1, order.frames
    scene.render.resolution_x, scene.render.resolution_y = shot.render.pixels()
    for role in distractors(shot, order.layout.clearance):
        _add_actor(context, role, motions.perform(role, times[-1]), "Distractor")
    actors = [
        _add_actor(context, role, performance, Path(role.motion.file).stem)
        for role, performance in zip(shot.roles, performances, strict=True)
    ]
    place_stage(scene, np.zeros(3), rot.IDENTITY, np.append(order.layout.half, 0), shot.stage)
    edited = unedited = framing.together([each.subject(times) for each in performances])
    if shot.camera.locked:
        unedited = subject_of((role.unedited() for role in shot.roles), times, motions)
    path = camera_of(edited, unedited, shot.camera, order.layout.framing)
    place_camera(scene, path, 1 + path.times * shot.render.fps, shot.camera)
    scene.frame_set(1)
    return actors


def _add_actor(context: Context, role: Role, performance: Performance, name: str) -> Actor:
    take, clip = performance.take, performance.gait.clip
    frames = 1 + (clip.times - take.lead) * keys.scene_fps(context.scene)
    armature = add_armature(context, replace(take.capture, clip=clip), frames, name)
    props.mark(armature, ACTOR)
    # Fitted to the unedited motion, so that every level has the same body.
    body = add_mannequin(Rig(armature, context.scene), take.gait, take.ground, role.character)
    return Actor(armature, body, performance)


def measure(actor: Actor, scene: Scene) -> dict[str, Any]:
    """The slip of the steps shown, from the bones as Blender evaluates them."""
    clip = EvaluatedRig(actor.armature, scene, every_bone=True).clip
    shown, gait = actor.performance.take.shown, actor.performance.gait.edited_to(clip)
    steps = reportable(measure_steps(gait), clip.fps)
    seen = [s for s in steps if shown.start <= (s.stance.start + s.stance.stop) // 2 < shown.stop]
    steps = seen or [
        s for s in steps if s.stance.start < shown.stop and s.stance.stop > shown.start
    ]

    def figure(name: str, of: Any = np.mean) -> float | None:
        values = [
            getattr(step, name) for step in (steps if name == "slip_mm" else whole_if_any(steps))
        ]
        return round(float(of(values)), 2) + 0.0 if values else None

    return {
        "steps": len(steps),
        **{n: {"mean": figure(n), "max": figure(n, max)} for n in ("slip_mm", "slip_per_step_mm")},
        **{name: figure(name) for name in ("front_mm", "side_mm", "turn_deg")},
        **({"pop": actor.performance.pop} if actor.performance.pop else {}),
    }
