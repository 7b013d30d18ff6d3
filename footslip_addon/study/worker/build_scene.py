"""Make one clip's scene in Blender: `prepare` gathers what it needs, and `build` adds that."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
from bpy.types import Context, Object, Scene

from ...errors import FootslipError, errors_in
from ...files import Json
from ...jobs.bake_cache import BakeCache, digest
from ...motion import rotations as rot
from ...render.crowd import WORKBENCH_NOTE, CrowdBake, bake_crowd, build_crowd_scene, check_atlas
from ...render.scene_setup import SceneSetup, set_format
from ...scene import keys, managed_objects
from ...scene.character import vertex_animation
from ...scene.character.mannequin import add_mannequin
from ...scene.character.skinned import add_skinned, sample_skinned
from ...scene.character.vertex_animation import AnimatedMesh, SampledCharacter, pose_times
from ...scene.cloth.bake import bake_garment, choose_fabric
from ...scene.crowd.instancing import add_crowd
from ...scene.crowd.tops import with_top
from ...scene.rig.import_export import add_armature
from ...scene.rig.keyed import Rig
from ...scene.soccer.build_match import add_match
from ...scene.stage.stage_file import check_stage_file
from ...stimuli import framing
from ...stimuli.cloth.fabric import Fabric
from ...stimuli.crowd import placement
from ...stimuli.soccer.animation import Match, animate_match
from ..plan.layout import camera_of, distractors, subject_of
from ..plan.motions import MotionCache, PlacedMotion
from ..plan.plan import ClipSpec, ClothKey
from ..spec.settings import GENERATED
from ..spec.shots import CharacterShot, CharacterSpec, CrowdShot, MatchShot, detail_system

ARMATURE = "actor"  # the mark on the armatures, as saved files have it
MAGNIFIED = 1.05  # pixels to a texel, from which an impostor gets a note


@dataclass(frozen=True, eq=False)
class LoadedCharacter:
    spec: CharacterSpec
    motion: PlacedMotion
    notes: tuple[str, ...] = ()
    cloth: tuple[AnimatedMesh, Fabric] | None = None  # from time 0, before it is moved to its place
    loop: CrowdBake | None = None  # every pose of its body and cloth, if it loops


@dataclass(frozen=True, eq=False)
class SceneItem:
    """A character, a crowd or a match that is in the scene."""

    facts: Json  # for the manifest
    notes: tuple[str, ...]
    meshes: list[Object] = field(default_factory=list)  # that should stay in the picture
    animated: tuple[Object, PlacedMotion] | None = None  # its armature, and what that plays


Prepared = list[LoadedCharacter] | Match


def prepare(clip: ClipSpec, motions: MotionCache, bakes: BakeCache | None = None) -> Prepared:
    """Do all that can fail for a user's reasons, before a scene is touched."""
    values = clip.shot.values()
    for name, found in motions.files.digests(values).items():
        _check_unchanged(str(values[name]), found, clip.files[name])
    if isinstance(shot := clip.shot, MatchShot):
        tracks, found = motions.read_tracks(shot.match)
        with errors_in(shot.match.file):
            _check_unchanged(shot.match.file, found, *clip.digests)
            return animate_match(tracks, shot.match, shot.render.fps, clip.frames)
    if isinstance(shot, CharacterShot | CrowdShot) and (stage := shot.stage.file()):
        check_stage_file(stage)
    characters = []
    for spec, key, reference in clip.cloth_keys():
        motion = _place(spec, clip.times[-1], key.digest, motions)
        character = LoadedCharacter(spec, motion, motion.notes)
        if spec.is_baked:
            assert bakes and isinstance(shot, CharacterShot | CrowdShot)
            character = _with_bakes(character, shot, key, reference or key, motions, bakes)
        characters.append(character)
    return characters


def _check_unchanged(file: str, found: str, planned: str) -> None:
    if found != planned:
        raise FootslipError("it changed after the clips were planned", file=file)


def _place(spec: CharacterSpec, seconds: float, planned: str, motions: MotionCache) -> PlacedMotion:
    motion = motions.place(spec, seconds)
    _check_unchanged(spec.motion.file, motion.excerpt.capture.digest, planned)
    return motion


def _with_bakes(
    character: LoadedCharacter,
    shot: CharacterShot | CrowdShot,
    key: ClothKey,
    reference: ClothKey,
    motions: MotionCache,
    bakes: BakeCache,
) -> LoadedCharacter:
    spec, system = character.spec, detail_system(shot, character.spec)
    model = _sample(key, spec, motions)
    if system == "high-impostor":
        check_atlas(model, spec.impostor)
    fabric, notes = choose_fabric(spec.cloth, lambda: _sample(reference, spec, motions), bakes)
    if shot.render.engine == "workbench" and (isinstance(shot, CrowdShot) or spec.impostor.shown):
        notes.append(WORKBENCH_NOTE)
    character = replace(character, notes=(*character.notes, *notes))
    if isinstance(shot, CrowdShot) and shot.crowd.tops:
        model = with_top(model)
    if model.cycle:
        loop = bake_crowd(model, spec.cloth.detail, fabric, system, spec.impostor, bakes)
        return replace(character, loop=loop)
    garment, _ = bake_garment(model, spec.cloth.detail, fabric, bakes)
    return replace(character, cloth=(garment, fabric))


def _sample(key: ClothKey, colours: CharacterSpec, motions: MotionCache) -> SampledCharacter:
    """The figure that a key describes, in another character's colours."""
    motion = _place(key.character, key.seconds, key.digest, motions)
    excerpt, cycle = motion.excerpt, motion.cycle
    times = (
        cycle.times(vertex_animation.POSE_RATE) if cycle else pose_times(excerpt.lead, key.seconds)
    )
    body = replace(key.character.character, colour=colours.character.colour)
    cloth = replace(key.character.cloth, garment_colour=colours.cloth.garment_colour)
    baseline = excerpt.gait, excerpt.ground
    if excerpt.character:
        model = sample_skinned(excerpt.character, motion.gait.clip, times)
    else:
        model = vertex_animation.sample_mannequin(baseline, motion.gait.clip, times, body, cloth)
    # Named by its recipe and not its vertices: machines round differently, and must share bakes.
    model = replace(model, key=digest(json.dumps(key.recipe(), sort_keys=True)))
    return model.looped(cycle) if cycle else model


def build(
    context: Context, clip: ClipSpec, prepared: Prepared, motions: MotionCache
) -> list[SceneItem]:
    """Fill the context's empty scene, so that frame 1 is the clip's first."""
    set_format(context.scene, clip.shot.render, clip.frames)
    match clip.shot, prepared:
        case CharacterShot() as shot, list() as characters:
            return _build_characters(context, clip, shot, characters, motions)
        case CrowdShot() as shot, [LoadedCharacter() as character]:
            return [_build_crowd(context.scene, clip, shot, character)]
        case MatchShot() as shot, Match() as match:
            return [_build_match(context, shot, match)]
    raise TypeError("this was prepared for another kind of shot")


def _build_match(context: Context, shot: MatchShot, match: Match) -> SceneItem:
    add_match(context, match, shot.match)
    facts = match.facts()
    if shot.match.file == GENERATED:
        facts["attackers_skill"], facts["defenders_skill"] = shot.match.skills()
    return SceneItem({"match": facts}, match.notes)


def _build_crowd(
    scene: Scene, clip: ClipSpec, shot: CrowdShot, member: LoadedCharacter
) -> SceneItem:
    assert member.loop
    least = np.array([shot.stage.width, shot.stage.length, 0]) / 2
    view = shot.stage, shot.camera, shot.render, clip.times
    switch = build_crowd_scene(scene, member.loop, shot.crowd, shot.seed, *view, least)
    scene.frame_set(1)
    return SceneItem(member.loop.facts() | {"switch_m": round(switch, 2)}, member.notes)


def _build_characters(
    context: Context,
    clip: ClipSpec,
    shot: CharacterShot,
    characters: list[LoadedCharacter],
    motions: MotionCache,
) -> list[SceneItem]:
    scene, times = context.scene, clip.times
    for spec in distractors(shot, clip.layout.clearance):
        walker = LoadedCharacter(spec, motions.place(spec, times[-1]))
        _add_character(context, clip, walker, "Distractor")
    shown = baseline = framing.merge_subjects([each.motion.subject(times) for each in characters])
    if shot.camera.locked:
        baseline = subject_of((spec.baseline() for spec in shot.characters), times, motions)
    path = camera_of(shown, baseline, shot.camera, clip.layout.framing)
    items = [
        _add_loop(scene, clip, each, path)
        if each.loop
        else _add_character(context, clip, each, Path(each.spec.motion.file).stem)
        for each in characters
    ]
    setup = SceneSetup(shot.render, shot.stage, shot.camera)
    setup.around_origin(scene, np.append(clip.layout.half, 0), path)
    scene.frame_set(1)
    return items


def _add_character(
    context: Context, clip: ClipSpec, character: LoadedCharacter, name: str
) -> SceneItem:
    """Add an armature with its mannequin or its own meshes, and any cloth."""
    scene, spec, motion = context.scene, character.spec, character.motion
    excerpt, played = motion.excerpt, motion.gait.clip
    frames = 1 + (played.times - excerpt.lead) * keys.scene_fps(scene)
    armature = add_armature(context, replace(excerpt.capture, clip=played), frames, name)
    managed_objects.mark(armature, ARMATURE)
    rig = Rig(armature, scene)
    if excerpt.character:
        meshes = add_skinned(rig, excerpt.character)
    else:  # fitted to the baseline motion, so that every level has the same body
        meshes = [add_mannequin(rig, *excerpt.body, spec.character)]
    facts = {"pop": motion.pop} if motion.pop else {}
    if character.cloth:
        garment, fabric = character.cloth
        span = 1 + pose_times(0, clip.times[-1])[[0, -1]] * clip.shot.render.fps
        cloth = vertex_animation.add_animated_mesh(scene, garment, f"{name} Cloth", "cloth", span)
        meshes.append(cloth)
        cloth.location.xy = spec.place.ahead, spec.place.left
        cloth.rotation_euler.z = np.radians(spec.place.heading)
        facts["fabric"] = asdict(fabric)
    return SceneItem(facts, character.notes, meshes, (armature, motion))


def _add_loop(
    scene: Scene, clip: ClipSpec, character: LoadedCharacter, path: framing.CameraPath
) -> SceneItem:
    """Add a looping character, as a crowd of one."""
    loop, times, render = character.loop, clip.times, clip.shot.render
    assert loop
    one, notes = character.motion.loop_layout(times[-1]), character.notes
    add_crowd(
        scene, one, loop.figure, loop.atlas, loop.far, all_far=True, update=loop.settings.update
    )
    places = np.array([one.places(time)[0] for time in times]) + loop.atlas.middle * rot.UP
    depth = rot.dot(path.positions - places, rot.rotate(path.rotations, rot.UP)).min()
    size = placement.switch_distance(loop.atlas.texel, render.pixels()[1]) / depth
    if loop.far and size > MAGNIFIED:
        notes += (f"One texel of the impostor covers {size:.1f} pixels; see impostor.texels.",)
    if not framing.is_in_view(path, character.motion.subject(times), render.aspect()):
        notes += ("A character is partly out of the picture.",)
    return SceneItem(loop.facts(), notes)
