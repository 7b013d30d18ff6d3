"""Build one clip's scene in Blender, and measure what it really plays."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Context, Object, Scene

from ...errors import FootslipError, errors_in
from ...jobs.bake_cache import BakeCache
from ...motion import rotations as rot
from ...render.crowd import IN_WORKBENCH, CrowdBake, stage_crowd
from ...render.engines import set_format
from ...scene import keys, managed_objects
from ...scene.character.mannequin import add_mannequin
from ...scene.character.vertex_animation import times_over
from ...scene.cloth.sweep_row import add_animated_mesh
from ...scene.crowd.crowd import add_crowd
from ...scene.rig.evaluated import EvaluatedRig
from ...scene.rig.import_export import add_armature
from ...scene.rig.keyed import Rig
from ...scene.soccer.match import add_match
from ...scene.stage.cameras import place_camera
from ...scene.stage.stage import place_stage
from ...slip.measure.steps import Step, measure_steps, reportable, whole_if_any
from ...stimuli import framing
from ...stimuli.crowd import placement
from ...stimuli.framing import CameraPath
from ...stimuli.soccer.match import Match, animate
from ..plan.cloth_keys import ClothKey
from ..plan.distractors import distractors
from ..plan.layout import camera_of, subject_of
from ..plan.motions import MotionCache, PlacedMotion
from ..plan.plan import ClipSpec
from ..spec.settings import GENERATED
from ..spec.shots import CharacterSpec
from .character_bakes import Costume, checked, costume_of

ACTOR = "actor"  # the role of the armatures
MAGNIFIED = 1.05  # pixels to a texel, from which an impostor gets a note


@dataclass(frozen=True, eq=False)
class Part:
    role: CharacterSpec
    performance: PlacedMotion
    costume: Costume | None = None


@dataclass(frozen=True, eq=False)
class Actor:
    armature: Object | None  # a loop has none
    meshes: list[Object]
    performance: PlacedMotion | None  # a match has none
    facts: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


Rehearsed = list[Part] | Match


def prepare(order: ClipSpec, motions: MotionCache, bakes: BakeCache | None = None) -> Rehearsed:
    """All that can fail for a user's reasons, before a scene is touched."""
    shot, seconds, parts = order.shot, order.times[-1], []
    if not shot.roles:
        tracks, digest = motions.read_tracks(shot.match)
        with errors_in(shot.match.file):
            if (digest,) != order.digests:
                raise FootslipError("it changed after the clips were planned")
            return animate(tracks, shot.match, shot.render.fps, order.frames)
    for role, planned, yardstick in zip(shot.roles, order.digests, order.yardsticks, strict=True):
        performance, costume = checked(role, seconds, planned, motions), None
        if role.is_baked:
            assert bakes
            own, crowd = ClothKey.of(role, seconds, planned), shot.crowd
            system = crowd.system if crowd.count else ""
            costume, notes = costume_of(role, own, yardstick, system, motions, bakes)
            if shot.render.engine == "workbench" and (crowd.count or role.impostor.shown):
                notes.append(IN_WORKBENCH)
            performance = replace(performance, notes=(*performance.notes, *notes))
        parts.append(Part(role, performance, costume))
    return parts


def build(context: Context, order: ClipSpec, parts: Rehearsed, motions: MotionCache) -> list[Actor]:
    """Fill the context's empty scene, so that frame 1 is the clip's first. Returns its roles."""
    scene, shot, times = context.scene, order.shot, order.times
    set_format(scene, shot.render, order.frames)
    if isinstance(parts, Match):
        add_match(context, parts, shot.match)
        skills = dict(zip(("attackers_skill", "defenders_skill"), shot.match.skills(), strict=True))
        facts = parts.facts() | (skills if shot.match.file == GENERATED else {})
        return [Actor(None, [], None, {"match": facts}, parts.notes)]
    if shot.crowd.count:
        return [_add_crowd(scene, order, parts[0])]
    for role in distractors(shot, order.layout.clearance):
        _add_actor(context, Part(role, motions.perform(role, times[-1])), "Distractor", order)
    edited = unedited = framing.together([part.performance.subject(times) for part in parts])
    if shot.camera.locked:
        unedited = subject_of((role.unedited() for role in shot.roles), times, motions)
    path = camera_of(edited, unedited, shot.camera, order.layout.framing)
    actors = [
        _add_loop(scene, part, part.costume, order, path)
        if isinstance(part.costume, CrowdBake)
        else _add_actor(context, part, Path(part.role.motion.file).stem, order)
        for part in parts
    ]
    place_stage(scene, np.zeros(3), rot.IDENTITY, np.append(order.layout.half, 0), shot.stage)
    place_camera(scene, path, 1 + path.times * shot.render.fps, shot.camera)
    scene.frame_set(1)
    return actors


def _add_actor(context: Context, part: Part, name: str, order: ClipSpec) -> Actor:
    scene, role, take, clip = (
        context.scene,
        part.role,
        part.performance.take,
        part.performance.gait.clip,
    )
    frames = 1 + (clip.times - take.lead) * keys.scene_fps(scene)
    armature = add_armature(context, replace(take.capture, clip=clip), frames, name)
    managed_objects.mark(armature, ACTOR)
    # Fitted to the unedited motion, so that every level has the same body.
    body = add_mannequin(Rig(armature, scene), take.gait, take.ground, role.character)
    if not isinstance(part.costume, tuple):
        return Actor(armature, [body], part.performance)
    garment, fabric = part.costume
    span = 1 + times_over(0, order.times[-1])[[0, -1]] * order.shot.render.fps
    cloth = add_animated_mesh(scene, garment, f"{name} Cloth", "cloth", span)
    cloth.location.xy, cloth.rotation_euler.z = (
        (role.place.ahead, role.place.left),
        np.radians(role.place.heading),
    )
    return Actor(armature, [body, cloth], part.performance, {"fabric": asdict(fabric)})


def _add_loop(
    scene: Scene, part: Part, cast: CrowdBake, order: ClipSpec, path: CameraPath
) -> Actor:
    one, notes = part.performance.looping(order.times[-1]), []
    add_crowd(
        scene, one, cast.figure, cast.atlas, cast.far, all_far=True, update=cast.settings.update
    )
    places = np.array([one.places(time)[0] for time in order.times]) + cast.atlas.middle * rot.UP
    depth = rot.dot(path.positions - places, rot.rotate(path.rotations, rot.UP)).min()
    size = placement.switch_distance(cast.atlas.texel, order.shot.render.pixels()[1]) / depth
    if cast.far and size > MAGNIFIED:
        notes.append(f"One texel of the impostor covers {size:.1f} pixels; see impostor.texels.")
    if not framing.shows(path, part.performance.subject(order.times), order.shot.render.aspect()):
        notes.append("A character is partly out of the picture.")
    return Actor(None, [], part.performance, cast.facts(), tuple(notes))


def _add_crowd(scene: Scene, order: ClipSpec, part: Part) -> Actor:
    shot, cast = order.shot, part.costume
    assert isinstance(cast, CrowdBake)
    setting = shot.stage, shot.camera, shot.render, order.times
    least = np.array([shot.stage.width, shot.stage.length, 0]) / 2
    switch = stage_crowd(scene, cast, shot.crowd, shot.seed, *setting, least)
    scene.frame_set(1)
    return Actor(None, [], part.performance, cast.facts() | {"switch_m": round(switch, 2)})


def _steps_shown(actor: Actor, scene: Scene) -> list[Step]:
    if not actor.armature or not actor.performance:
        return []
    clip = EvaluatedRig(actor.armature, scene, every_bone=True).clip
    shown, gait = actor.performance.take.shown, actor.performance.gait.redetected(clip)
    steps = reportable(measure_steps(gait), clip.fps)
    seen = [s for s in steps if shown.start <= (s.stance.start + s.stance.stop) // 2 < shown.stop]
    return seen or [s for s in steps if s.stance.start < shown.stop and s.stance.stop > shown.start]


def measure(actor: Actor, scene: Scene) -> dict[str, Any]:
    """The slip of the steps shown, from the bones as Blender evaluates them, and what was baked."""
    steps = _steps_shown(actor, scene)

    def figure(name: str, of: Any = np.mean) -> float | None:
        values = [
            getattr(step, name) for step in (steps if name == "slip_mm" else whole_if_any(steps))
        ]
        return round(float(of(values)), 2) + 0.0 if values else None

    return {
        "steps": len(steps),
        **{n: {"mean": figure(n), "max": figure(n, max)} for n in ("slip_mm", "slip_per_step_mm")},
        **{name: figure(name) for name in ("front_mm", "side_mm", "turn_deg")},
        **({"pop": actor.performance.pop} if actor.performance and actor.performance.pop else {}),
        **actor.facts,
    }
