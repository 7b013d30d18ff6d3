"""The character that a worker is to dress or multiply: a BVH's mannequin, or one in a scene."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...errors import FootslipError
from ...formats.load import load_capture
from ...formats.settings import ImportSettings
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...scene import keys
from ...scene.character.sample_meshes import broken_drivers, sample_character
from ...scene.character.vertex_animation import RATE, SampledCharacter, sample_mannequin, times_over
from ...scene.rig.evaluated import EvaluatedRig
from ...scene.rig.open import open_rig
from ...slip.contacts.cycles import (
    SEARCHED,
    PointMotion,
    find_cycle,
    points_of_clip,
    points_of_gait,
)
from ...slip.contacts.gait import Gait, detect_gait
from ...slip.contacts.ground import Ground, find_ground
from ...slip.contacts.legs import LegSettings
from ...stimuli.cloth.fabric import LONGEST, GarmentSettings
from ...stimuli.cloth.garments import with_arms_clear
from ...stimuli.settings import CharacterSettings
from ..settings import StartSettings
from .blend_transfer import BlendExport


@dataclass(frozen=True, eq=False)
class CharacterInput:
    sketch: PointMotion  # of the part that may be used
    at: Callable[[Array], SampledCharacter]  # these times
    notes: list[str]
    mannequin: tuple[Gait, Ground] | None = None  # its motion, unless the meshes are the user's
    frames: Array = field(default_factory=lambda: np.zeros(0))  # of its rows, if from a scene
    outbox: BlendExport | None = None

    def span(self, seconds: float) -> tuple[SampledCharacter, Array]:
        """The first so many seconds, or with 0 all, and the times of its poses."""
        lasts = float(self.sketch.times[-1])
        times = times_over(0.0, min(seconds or lasts, lasts))
        return self.at(times), times

    def loop(self) -> tuple[SampledCharacter, float]:
        """With the height of the floor that it was on."""
        cycle = find_cycle(self.sketch, slice(round(SEARCHED * self.sketch.fps)))
        self.notes.append(f"The loop is {cycle.period:.2f} s long, and {cycle.start:.2f} s in.")
        self.notes.extend(map(str, cycle.notes))
        model = self.at(cycle.times(RATE))
        return model.looped(cycle), model.floor


def load_character(
    order: dict[str, Any], options: object, cloth: GarmentSettings
) -> CharacterInput:
    if "blend" in order:
        return _in_scene(order, options, cloth)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    file, start = Path(order["file"]), StartSettings.from_attributes(options).start
    capture = load_capture(file, ImportSettings.from_attributes(options))
    clip = capture.clip[capture.first_frame :]
    if (first := round(start * clip.fps)) >= len(clip) - 1:
        cause = f"start is {start:g} s, and the motion ends at {clip.times[-1]:.2f} s"
        raise FootslipError(cause, file=str(file))
    gait = detect_gait(clip[first : first + round((LONGEST + 1) * clip.fps)], capture.legs)
    return _mannequin(gait, (gait, find_ground(gait, floor=0.0)), options, cloth)


def _in_scene(order: dict[str, Any], options: object, cloth: GarmentSettings) -> CharacterInput:
    bpy.ops.wm.open_mainfile(filepath=order["blend"], load_ui=False)
    scene, outbox = bpy.data.scenes[order["scene"]], BlendExport()
    scene.view_layers[0].update()
    armature, whole = scene.objects[order["armature"]], None
    try:
        rig, legs = open_rig(armature, scene, LegSettings.from_attributes(options))
        whole = rig.gait(legs)
    except FootslipError:
        if order["mannequin"]:
            raise
        rig = EvaluatedRig(armature, scene, every_bone=True)
    rig.check_even()
    clip, frames = (whole.clip, rig.frames_of(whole)) if whole else (rig.clip, rig.frames)
    # A range that loops leaves out the pose that closes it.
    (start, end), slack = keys.playback_range(scene), 1e-3 + (order["task"] != "cloth")
    rows = np.flatnonzero((frames > start - slack) & (frames < end + slack))
    if len(rows) < 2:
        raise FootslipError(f"{armature.name} has no motion within the playback range")
    gait, frames = whole and detect_gait(clip[rows], whole.legs), frames[rows]
    if whole and gait and order["mannequin"]:
        source = _mannequin(gait, (whole, find_ground(whole)), options, cloth)
        return replace(source, frames=frames, outbox=outbox)
    left = rot.unit(rot.horizontal(np.array(armature.matrix_world)[:3, 0]))
    sketch, notes = points_of_gait(gait) if gait else points_of_clip(clip[rows], left), list[str]()

    def at(times: Array) -> SampledCharacter:
        garment, chosen = (
            scene.objects.get(order["garment"]),
            np.interp(times, sketch.times, frames),
        )
        model = sample_character(scene, armature, garment, order["pins"], times, chosen)
        notes.extend(broken_drivers())
        return model

    return CharacterInput(sketch, at, notes, None, frames, outbox)


def _mannequin(
    gait: Gait, fitted_to: tuple[Gait, Ground], options: object, cloth: GarmentSettings
) -> CharacterInput:
    clip, notes = with_arms_clear(gait.clip, fitted_to, cloth)

    def at(times: Array) -> SampledCharacter:
        return sample_mannequin(
            fitted_to, clip, times, CharacterSettings.from_attributes(options), cloth
        )

    gait = gait.with_clip(clip)
    return CharacterInput(points_of_gait(gait), at, list(notes), (gait, fitted_to[1]))
