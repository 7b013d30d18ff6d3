"""Put one armature's motion on another.

Each is retargeted about its own origin, so the target walks from where it stands.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...edit.result import PLANTED, EditResult
from ...edit.retarget.arm_space import with_girth
from ...edit.retarget.character import Character, character_of
from ...edit.retarget.humanoid import leg_settings
from ...edit.retarget.retarget import RetargetSettings, retarget
from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.clip import Clip, Skeleton, at_rest
from ...motion.rotations import Array
from ...notes import Note, define_notes, with_notes
from ...slip.contacts.floor import NEAR_ZERO
from ...slip.contacts.gait import detect_gait
from ...slip.contacts.legs import Leg, Legs, LegSettings, leg_length
from ...slip.measure.ground_speed import measure
from .. import compat, keys
from .action_copy import ActionCopy
from .evaluated import EvaluatedRig, open_rig
from .floor import floor_height
from .keyed import Rig
from .motion_sources import Timing, has_motion, is_driven, moving_curves, with_ancestors
from .play import play_clip
from .skin import skin_of, soled_legs

UPRIGHT = np.cos(np.radians(25))  # of the legs in a rest pose that stands
HIGHEST_ANKLE = 0.5  # leg lengths over the floor
LEAST_TILT = 1e-3  # radians

Contacts = list[tuple[str, float, float]]  # the user's own, as `Rig.gait` takes them

define_notes(
    {"mirror_image": "{name} is mirrored by its scale, so the result is the source's mirror image."}
)


@dataclass(frozen=True, eq=False)
class RigCharacter:
    rig: Rig
    character: Character  # on that skeleton less `origin`, and then turned by `turn`
    origin: Array  # (3,) metres, level
    turn: Array  # (4,), which stands a tilted object upright

    @property
    def legs(self) -> Legs:
        """The character's, on the rig's own skeleton."""
        return tuple(_turned(leg, rot.inverse(self.turn)) for leg in self.character.gait.legs)

    def on_rig(self, clip: Clip) -> Clip:
        """A clip of the character's as one of the rig's, with the same pose about `origin`."""
        skeleton, back = self.rig.skeleton, rot.inverse(self.turn)
        rotations, moves, roots = clip.rotations, clip.translations.copy(), skeleton.roots
        if self.turn[1:].any():
            rotations, moves = rot.rebase(rotations, back), rot.rotate(back, moves)
            rotations[:, roots] = rot.multiply(clip.rotations[:, roots], self.turn)
        moves[:, roots] = clip.translations[:, roots] + self.origin
        return Clip(skeleton, rotations, moves, clip.fps)


@dataclass(frozen=True, eq=False)
class RigRetargetResult:
    edit: EditResult  # measured on what the rig now plays
    rig: Rig  # which plays it
    action_copy: ActionCopy
    needs_attention: bool

    def summary(self) -> str:
        name = self.action_copy.after.name
        return with_notes(f"{name}: {self.edit.summary()}.", self.edit.notes)


def open_source(
    obj: Object,
    scene: Scene,
    settings: LegSettings,
    names: Mapping[str, str],
    contacts: Contacts | None = None,
) -> RigCharacter:
    """`names` are bones by role."""
    rig, legs = open_rig(obj, scene, _with_named_legs(settings, names))
    rig.check_interpolated()
    travels = any(moving_curves(each) or is_driven(each) for each in with_ancestors(obj))
    origin = np.zeros(3) if travels else rot.horizontal(rig.matrix[:3, 3])
    return _in_motion(rig, legs, names, origin, contacts)


def open_target(
    obj: Object, scene: Scene, settings: LegSettings, names: Mapping[str, str]
) -> RigCharacter:
    """It is known by its rest pose, unless that is not a character's and it has a motion."""
    settings = _with_named_legs(settings, names)
    try:
        rig, legs = open_rig(obj, scene, settings, rest=True)
    except FootslipError:
        if not has_motion(obj):
            raise
    else:
        legs = soled_legs(rig, legs)
        if _is_modelled(rig, legs, turn := _uprighting(rig, legs)) or not has_motion(obj):
            return _at_rest(rig, legs, names, turn)
    rig, legs = open_rig(obj, scene, settings)
    return _in_motion(rig, legs, names, rot.horizontal(rig.matrix[:3, 3]), None)


def retarget_rig(
    source: RigCharacter, target: RigCharacter, settings: RetargetSettings
) -> RigRetargetResult:
    """The target plays a new action on the source's frames. After an error it is as it was."""
    result, rig = retarget(source.character, target.character, settings), target.rig
    frames, style = source.rig.frames_of(source.character.gait), source.rig.timing.style
    # Blender can repeat keys that end in their first pose, unless the loop turns.
    loop = result.gait.loop
    style = replace(style, repeating=bool(style.repeating and loop and not loop.yaw))
    playing = compat.action_of(source.rig.object) or source.rig.object
    name, humanoid = f"{playing.name} on {rig.object.name}", target.character.humanoid
    written = play_clip(rig, target.legs, humanoid, target.on_rig(result.clip), frames, name, style)

    with written.action_copy.rolled_back_on_error():
        rig.timing = Timing(frames, style)
        rig.clip = written.clip if isinstance(rig, EvaluatedRig) else rig.sample(frames)
        gait = rig.gait(target.legs)
    mm = measure(gait).slip_mm
    slip = Note("slip" if settings.clean else "slip_not_cleaned", mm=mm)
    notes = [*result.notes, *written.notes]
    if np.linalg.det(rig.space) * np.linalg.det(source.rig.space) < 0:
        mirrored = rig if np.linalg.det(rig.space) < 0 else source.rig
        notes.append(Note("mirror_image", name=mirrored.object.name))
    if frames[-1] > keys.playback_range(rig.scene)[1] + 0.5:
        notes.append(Note("past_scene_end", frame=frames[-1]))
    slip = slip if gait.stances else Note("slip_unknown")
    slides = settings.clean and mm > PLANTED
    played = replace(result, gait=gait, slip=slip, notes=tuple(notes))
    return RigRetargetResult(played, rig, written.action_copy, bool(result.doubts or slides))


def _with_named_legs(settings: LegSettings, names: Mapping[str, str]) -> LegSettings:
    named = leg_settings(names)
    left, right = named.left_leg or settings.left_leg, named.right_leg or settings.right_leg
    return replace(settings, left_leg=left, right_leg=right)


def _in_motion(
    rig: Rig, legs: Legs, names: Mapping[str, str], origin: Array, contacts: Contacts | None
) -> RigCharacter:
    own, roots, legs = rig.clip, rig.skeleton.roots, soled_legs(rig, legs)
    moves = own.translations.copy()
    moves[:, roots] -= origin
    centred = copy(rig)
    centred.clip = Clip(_centred(rig.skeleton, origin), own.rotations, moves, own.fps)
    gait = centred.gait(legs, contacts)
    modelled = _is_modelled(rig, legs, rot.IDENTITY)
    opening = centred.clip[:1] if len(gait.clip) < len(own) else None
    character = character_of(gait, names, modelled, floor_height(rig, gait), opening)
    return RigCharacter(rig, character, origin, rot.IDENTITY)


def _at_rest(rig: Rig, legs: Legs, names: Mapping[str, str], turn: Array) -> RigCharacter:
    height, origin = float(rig.matrix[2, 3]), rot.horizontal(rig.matrix[:3, 3])
    skeleton = _centred(rig.skeleton, rig.matrix[:3, 3])
    offsets, tips = rot.rotate(turn, skeleton.offsets), rot.rotate(turn, skeleton.tips)
    skeleton = _centred(replace(skeleton, offsets=offsets, tips=tips), -height * rot.UP)
    own = tuple(_turned(leg, turn) for leg in legs)
    floor, rest = height, skeleton.rest_positions()
    lowest = min((rest[x.ankle, 2] + x.sole.heel[2] for x in own if x.sole), default=height)
    if abs(lowest - height) > 2 * NEAR_ZERO * leg_length(legs) and not rig.origin:
        # One that was modelled about its middle may have been placed by its soles.
        floor = float(min(height, lowest, key=abs))
    gait = detect_gait(at_rest(skeleton, 2, rig.fps), own)
    character = character_of(gait, names, _is_modelled(rig, legs, turn), floor)
    read_skin = partial(skin_of, rig.object, rig.skeleton, matrix=rig.matrix)
    return RigCharacter(rig, with_girth(character, rig.skeleton, read_skin), origin, turn)


def _centred(skeleton: Skeleton, origin: Array) -> Skeleton:
    offsets = skeleton.offsets.copy()
    offsets[skeleton.roots] -= origin
    return replace(skeleton, offsets=offsets)


def _turned(leg: Leg, turn: Array) -> Leg:
    if not leg.sole:
        return leg
    vectors = {k: v for k, v in vars(leg.sole).items() if isinstance(v, np.ndarray)}
    turned: dict[str, Any] = {name: rot.rotate(turn, vector) for name, vector in vectors.items()}
    return replace(leg, sole=replace(leg.sole, **turned))


def _leg_ends(rig: Rig, legs: Legs) -> tuple[Array, Array]:
    """The middles of the hips and of the ankles in the rest pose, from the object's origin."""
    rest = rig.skeleton.rest_positions() - rig.matrix[:3, 3]
    hips, ankles = (rest[[leg.chain[k] for leg in legs[:2]]].mean(axis=0) for k in (0, 2))
    return hips, ankles


def _uprighting(rig: Rig, legs: Legs) -> Array:
    """The least turn that points up the axis of the object that its legs stand along, if any."""
    hips, ankles = _leg_ends(rig, legs)
    axes = rot.unit(np.vstack([rig.matrix[:3, :3].T, -rig.matrix[:3, :3].T]))
    axis = axes[(along := axes @ (up := rot.unit(hips - ankles))).argmax()]
    if along.max() <= max(UPRIGHT, up[2]) or axis[2] > np.cos(LEAST_TILT):
        return rot.IDENTITY
    return rot.arc(axis, rot.UP) if axis[2] > -np.cos(LEAST_TILT) else np.array([0.0, 1, 0, 0])


def _is_modelled(rig: Rig, legs: Legs, turn: Array) -> bool:
    """Whether the rest pose is a character's: one with a skin, or that stands on its origin."""
    hips, ankles = (rot.rotate(turn, each) for each in _leg_ends(rig, legs))
    stands = 0 <= ankles[2] < HIGHEST_ANKLE * leg_length(legs) and not rig.origin
    return bool(legs[0].sole or (stands and rot.unit(hips - ankles)[2] > UPRIGHT))
