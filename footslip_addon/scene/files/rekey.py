"""Key new motion in a take, check what the rig then plays, and list the curves that changed."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import FCurve, Object

from ...errors import FootslipError
from ...formats.motion_file import Change, NewClip
from ...formats.nodes import SAME_PLACE, SAME_TURN
from ...formats.space import Space
from ...motion import rotations as rot
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...notes import Note
from ...slip.clean.carry import Carry
from ...slip.contacts.arms import hands_of
from ...slip.contacts.gait import detect_gait
from ...slip.contacts.legs import Legs, find_legs, leg_length, pelvis
from .. import compat, keys
from ..rig.action_copy import ActionCopy
from ..rig.channels import BONE_CHANNEL
from ..rig.evaluated import REPORTED_MISS, EvaluatedRig
from ..rig.keyed import Rig
from ..rig.keying import bezier
from ..rig.keying.correction import hand_keyed
from ..rig.motion_sources import Timing, is_plain
from ..rig.play import play_edit
from ..rig.skin import soled_legs
from .armature_nodes import ArmatureNodes
from .open_blend import OpenBlend
from .takes import CHANNELS

EXACT = 1e-3  # metres, by which a rig that has no constraints may miss
FAR = (
    0.1  # leg lengths. Hips that move farther take the whole body along; no joint may miss by more
)
NEAR = 0.02  # leg lengths, by which the upper body may miss without a note
DEFEATED = 0.5  # of how far the feet were to move; a rig that misses by more is refused

Curves = dict[str, dict[int, Array]]  # (keys, 2) points, by path and component


@dataclass(frozen=True, eq=False)
class Cleanup:
    """What a change has to say of itself, to be keyed as the Clean button would."""

    carry: Carry
    arms: bool  # whether it holds hands too


@dataclass(frozen=True, eq=False)
class NewCurve:
    """A curve as it was keyed. That may remove any of its modifiers, but adds only Cycles."""

    keys: Array  # of `bezier.KEY`
    modifiers: set[str]  # their types
    cycles: list[tuple[str, str]]  # that modifier's modes before and after
    extrapolation: str
    group: str

    @staticmethod
    def of(curve: FCurve) -> "NewCurve":
        kinds = {each.type for each in curve.modifiers}
        cycles = [(m.mode_before, m.mode_after) for m in curve.modifiers if m.type == "CYCLES"]
        group = curve.group.name if curve.group else ""
        return NewCurve(bezier.read(curve), kinds, cycles, curve.extrapolation, group)

    def write(self, curve: FCurve) -> None:
        if self.modifiers <= {"CYCLES"}:
            for modifier in curve.modifiers[:]:
                curve.modifiers.remove(modifier)
            for modes in self.cycles:
                cycles = curve.modifiers.new("CYCLES")
                cycles.mode_before, cycles.mode_after = modes
        curve.mute, curve.extrapolation = False, self.extrapolation
        if curve.group:
            curve.group.mute = False
        bezier.store(curve, self.keys)


@dataclass(frozen=True, eq=False)
class Rekeyed:
    """A change to an action, which outlives the open file."""

    action: str
    slot: int
    curves: dict[tuple[str, int], NewCurve]  # by path and component
    old: Timing
    new: Timing
    fps: float  # of the new motion

    @property
    def retimed(self) -> bool:
        return self.new is not self.old


def rekey(
    blend: OpenBlend, index: int, wanted: Clip, cleanup: Cleanup | None
) -> tuple[Rekeyed | None, list[Note]]:
    """None if the take already plays this."""
    obj, take, old = blend.object, blend.takes[index], blend.read(index)
    retimed = (len(old), old.fps) != (len(wanted), wanted.fps)
    if not take.parts or (not retimed and _is_same(old, wanted)):
        return None, []
    part, timing = take.parts[obj], blend.timing()
    states = set(map(_state, compat.fcurves(obj)))
    if part.action.library:
        cause = f"the action {take.name} is linked from {part.action.library.filepath}"
        raise FootslipError(f"{cause}; change it in that file, or make it local")
    if timing.blocked:
        raise FootslipError(f"the keys of {take.name} are held poses; interpolate them first")
    new, notes = timing, []
    if timing.ends_repeat:
        notes.append(Note("repeat_ends", first=timing.frames[0], last=timing.frames[-1]))
    if retimed:
        new = Timing(timing.frames[0] + wanted.times * keys.scene_fps(blend.scene), keys.PLAIN)
        others = (own for path, own in curves_of(obj).items() if not _is_transform(path))
        if len(take.parts) > 1 or any(np.ptp(k[:, 1]) for own in others for k in own.values()):
            notes.append(Note("other_curves_kept"))

    action_copy, nodes = None, blend.nodes
    rig: Rig | None = None
    if not nodes:
        rig = blend.rig(take, blend.every_bone)
    elif cleanup and (rig := _hand_keyed_rig(blend, old, wanted)):
        wanted = nodes.on_rig(rig, old, wanted)
    else:
        key_nodes(nodes, take.name, wanted, new)
    if rig:
        action_copy, own_notes = _key_rig(
            blend, rig, take.name, wanted, new if retimed else None, cleanup
        )
        notes += own_notes
    changed = (curve for curve in compat.fcurves(obj) if _state(curve) not in states)
    curves = {(curve.data_path, curve.array_index): NewCurve.of(curve) for curve in changed}
    if action_copy:
        action_copy.roll_back()  # or the next take would find its switches and constraints changed
    return Rekeyed(part.action.name, part.slot, curves, timing, new, wanted.fps), notes


def _state(curve: FCurve) -> tuple[object, ...]:
    """All that keying may change, apart from the handles, which change only with the keys."""
    modifiers = ((each.type, getattr(each, "mode_after", "")) for each in curve.modifiers)
    points = keys.key_points(curve).tobytes()
    return curve.data_path, curve.array_index, curve.mute, points, *modifiers


def _hand_keyed_rig(blend: OpenBlend, old: Clip, wanted: Clip) -> Rig | None:
    """None for a capture, or for what only nodes can key: stretched legs, or a skewed armature."""
    obj, timing, fixed = blend.object, blend.timing(), sorted(old.skeleton.fixed)
    if not hand_keyed(obj, timing, old.fps, list(filter(BONE_CHANNEL.match, curves_of(obj)))):
        return None
    stretched = np.abs(wanted.translations - old.translations).max(axis=(0, 2)) > EXACT
    if stretched[fixed].any():
        return None
    blend.scene.view_layers[0].update()
    with suppress(FootslipError):
        rig = (Rig if is_plain(obj) else EvaluatedRig)(obj, blend.scene)
        rig.timing = timing
        rig.check_even()
        legs = find_legs(rig.clip, blend.legs)
        lower = {rig.skeleton.names[j] for leg in legs for j in (leg.knee, leg.ankle)}
        longer = any(stretched[j] for j, name in enumerate(old.skeleton.names) if name in lower)
        return None if longer and isinstance(rig, EvaluatedRig) else rig
    return None


def key_nodes(
    nodes: ArmatureNodes, name: str, wanted: Clip, timing: Timing, new: NewClip | None = None
) -> None:
    nodes.key(Change(0, wanted, Space(), new=new), timing)
    gaps = _gaps(nodes.clip(timing.frames, wanted.fps), wanted)
    if gaps.max() > EXACT:
        raise FootslipError(
            f"{_miss(name, wanted, gaps, timing)} A connected bone cannot be moved or "
            "lengthened: disconnect the bones, or choose a method that does not stretch"
        )


def _key_rig(
    blend: OpenBlend,
    rig: Rig,
    name: str,
    wanted: Clip,
    retimed: Timing | None,
    cleanup: Cleanup | None,
) -> tuple[ActionCopy, list[Note]]:
    """A change to the legs and a small shift of the hips leave the other controls as they are."""
    legs, wanted = find_legs(rig.clip, blend.legs), replace(wanted, skeleton=rig.skeleton)
    length, count, timing = leg_length(legs), len(wanted), retimed or rig.timing
    start = rig.clip[np.zeros(count, int)] if retimed else rig.clip
    asked, joints = _gaps(start, wanted), range(len(rig.skeleton))
    far = asked[:, [leg.hip for leg in legs]].max() > FAR * length
    whole_body = not cleanup and (retimed or far or _is_reposed(start, wanted, legs))
    if cleanup:
        gait = rig.gait(soled_legs(rig, legs))
        arms = tuple(hand.leg for hand in hands_of(gait)) if cleanup.arms else ()
        written = rig.write(gait, wanted, "", replace(cleanup.carry, arms=arms))
    elif whole_body:
        assert isinstance(rig, EvaluatedRig)
        written = play_edit(rig, legs, wanted, "", timing)
    else:
        written = rig.write(detect_gait(rig.clip, legs), wanted, "", Carry.still(count), "dense")

    said, gaps = (*written.notes, *written.remarks), _gaps(written.clip, wanted)
    notes = [note for note in said if note.code == "detached"]
    if off_goal := [note for note in said if note.code == "foot_off_goal"]:
        feet = np.isin(joints, [joint for leg in legs for joint in leg.joints[2:]])
        notes.append(miss := _miss(name, wanted, gaps * feet, timing))
        allowed = max(DEFEATED * asked[:, feet].mean(), REPORTED_MISS * length / 10)
        if gaps[:, feet].mean() > allowed:
            cause = off_goal[0].figures["cause"] or "check the bones' locks and constraints"
            raise FootslipError(f"{miss} That defeats the change: {cause}")
    posed = gaps * np.isin(joints, rig.skeleton.descendants(pelvis(rig.skeleton, legs)))
    if whole_body and posed.max() > NEAR * length:
        notes.append(miss := _miss(name, wanted, posed, timing))
        if posed.max() > FAR * length:
            raise FootslipError(
                f"{miss} Its controls cannot be keyed to play this, so convert the file to .glb "
                "or .fbx first"
            )
    return written.action_copy, notes


def _is_reposed(old: Clip, wanted: Clip, legs: Legs) -> bool:
    """Whether a joint of the upper body is to be turned."""
    skeleton = old.skeleton
    turned = rot.angle_between(old.rotations, wanted.rotations).max(axis=0) > np.radians(1)
    lower = {
        j for leg in legs for j in (*skeleton.lineage(leg.hip), *skeleton.descendants(leg.hip))
    }
    return not lower.issuperset(np.flatnonzero(turned))


def _is_transform(path: str) -> bool:
    return path in CHANNELS or bool(BONE_CHANNEL.match(path))


def _is_same(a: Clip, b: Clip) -> bool:
    turned = rot.angle_between(a.rotations, b.rotations).max() > SAME_TURN
    return not turned and bool(np.abs(a.translations - b.translations).max() <= SAME_PLACE)


def _gaps(played: Clip, wanted: Clip) -> Array:
    """(frames, joints) in metres."""
    return rot.norm(Pose(played).positions() - Pose(wanted).positions())


def _miss(name: str, wanted: Clip, gaps: Array, timing: Timing) -> Note:
    row, joint = np.unravel_index(gaps.argmax(), gaps.shape)
    where = {"joint": wanted.skeleton.names[joint], "frame": float(timing.frames[row])}
    return Note("rig_misses", clip=name, mm=1e3 * float(gaps.max()), **where)


def curves_of(obj: Object) -> Curves:
    found: Curves = defaultdict(dict)
    for curve in (curve for curve in compat.fcurves(obj) if not curve.is_empty):
        found[curve.data_path][curve.array_index] = keys.key_points(curve)
    return dict(found)
