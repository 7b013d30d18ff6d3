"""Load the character for a sweep, an impostor or a crowd: a mannequin, or the user's own."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import bpy
import numpy as np

from ...edit.prefilter import filtered_for
from ...errors import FootslipError
from ...formats.load import load_capture
from ...formats.settings import ImportSettings
from ...jobs.worker import WorkerContext
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...scene import keys
from ...scene.character.sample_meshes import failed_driver_notes, sample_character
from ...scene.character.skinned import sample_skinned
from ...scene.character.vertex_animation import (
    POSE_RATE,
    SampledCharacter,
    pose_times,
    sample_mannequin,
)
from ...scene.rig.evaluated import EvaluatedRig, open_rig
from ...slip.contacts import cycles
from ...slip.contacts.gait import Gait, detect_gait
from ...slip.contacts.ground import Ground, find_ground
from ...slip.contacts.legs import LegSettings
from ...stimuli.character.own_character import OwnCharacter
from ...stimuli.cloth.fabric import MAX_SECONDS, GarmentSettings
from ...stimuli.cloth.garments import with_arms_clear
from ...stimuli.settings import CharacterSettings
from ..render_jobs import CharacterRequest
from ..scene_setup import empty_scene
from ..settings import StartSettings
from .blend_transfer import BlendExport

CharacterContext = WorkerContext[CharacterRequest]


@dataclass(frozen=True, eq=False)
class CharacterInput:
    motion: cycles.PointMotion  # the part that may be used, before any filter
    sample: Callable[[Array], SampledCharacter]  # its meshes at these times, in seconds
    notes: list[str]
    mannequin: tuple[Gait, Ground] | None = None  # its motion, unless the meshes are the user's
    frames: Array = field(default_factory=lambda: np.zeros(0))  # of the motion's rows, in a scene
    blend_export: BlendExport | None = None  # if the result goes back to the user's scene

    def sample_start(self, seconds: float) -> tuple[SampledCharacter, Array]:
        """Sample the first so many seconds, or with 0 all. Also returns the poses' times."""
        duration = float(self.motion.times[-1])
        times = pose_times(0.0, min(seconds or duration, duration))
        return self.sample(times), times

    def sample_loop(self) -> tuple[SampledCharacter, float]:
        """Sample the best loop. Also returns the height of the floor that it was on."""
        cycle = cycles.find_cycle(self.motion, slice(round(cycles.SEARCHED * self.motion.fps)))
        self.notes.append(f"The loop is {cycle.period:.2f} s long, and {cycle.start:.2f} s in.")
        self.notes.extend(map(str, cycle.notes))
        model = self.sample(cycle.times(POSE_RATE))
        return model.looped(cycle), model.floor


def load_character(worker: CharacterContext, cloth: GarmentSettings) -> CharacterInput:
    if worker.request.blend:
        return _from_scene(worker, cloth)
    empty_scene()
    file, start = Path(worker.request.file), worker.settings(StartSettings).start
    capture = load_capture(file, worker.settings(ImportSettings), own_floor=True)
    clip = capture.clip[capture.first_frame :]
    if (first := round(start * clip.fps)) >= len(clip) - 1:
        raise FootslipError(f"start is {start:g} s, and the motion ends at {clip.times[-1]:.2f} s")
    first += capture.first_frame
    rows = slice(first, first + round((MAX_SECONDS + 1) * clip.fps))
    if name := worker.settings(CharacterSettings).file:
        own = OwnCharacter(Path(name))
        gait = own.perform(capture, rows).gait
        sample = partial(sample_skinned, own, filtered_for(gait, POSE_RATE))
        return CharacterInput(cycles.points_of_gait(gait), sample, list(map(str, own.notes)))
    gait = detect_gait(capture.clip[rows], capture.legs)
    return _mannequin(worker, gait, (gait, find_ground(gait, floor=0.0)), cloth)


def _from_scene(worker: CharacterContext, cloth: GarmentSettings) -> CharacterInput:
    request = worker.request
    bpy.ops.wm.open_mainfile(filepath=request.blend, load_ui=False)
    scene, blend_export = bpy.data.scenes[request.scene], BlendExport()
    scene.view_layers[0].update()
    armature, whole = scene.objects[request.armature], None
    try:
        rig, legs = open_rig(armature, scene, worker.settings(LegSettings))
        whole = rig.gait(legs)
    except FootslipError:
        if request.mannequin:
            raise
        rig = EvaluatedRig(armature, scene, every_bone=True)
    rig.check_even()
    clip, frames = (whole.clip, rig.frames_of(whole)) if whole else (rig.clip, rig.frames)
    # A range that loops leaves out the pose that closes it, so a loop may use one frame more.
    (start, end), slack = keys.playback_range(scene), 0.001 if request.task == "cloth" else 1.001
    rows = np.flatnonzero((frames > start - slack) & (frames < end + slack))
    if len(rows) < 2:
        raise FootslipError(f"{armature.name} has no motion within the playback range")
    gait, frames = whole and detect_gait(clip[rows], whole.legs), frames[rows]
    if whole and gait and request.mannequin:
        character = _mannequin(worker, gait, (whole, find_ground(whole)), cloth)
        return replace(character, frames=frames, blend_export=blend_export)
    left = rot.unit(rot.horizontal(np.array(armature.matrix_world)[:3, 0]))
    motion = cycles.points_of_gait(gait) if gait else cycles.points_of_clip(clip[rows], left)
    notes: list[str] = []

    def sample(times: Array) -> SampledCharacter:
        garment, at = scene.objects.get(request.garment), np.interp(times, motion.times, frames)
        model = sample_character(scene, armature, garment, request.pin_group, times, at)
        notes.extend(failed_driver_notes())
        return model

    return CharacterInput(motion, sample, notes, None, frames, blend_export)


def _mannequin(
    worker: CharacterContext, gait: Gait, fitted_to: tuple[Gait, Ground], cloth: GarmentSettings
) -> CharacterInput:
    clip, notes = with_arms_clear(gait.clip, fitted_to, cloth)
    shown = filtered_for(replace(gait.with_clip(clip), loop=gait.loop), POSE_RATE)

    def sample(times: Array) -> SampledCharacter:
        return sample_mannequin(fitted_to, shown, times, worker.settings(CharacterSettings), cloth)

    gait = gait.with_clip(clip)
    return CharacterInput(cycles.points_of_gait(gait), sample, list(notes), (gait, fitted_to[1]))
