"""The character that a worker is to dress or multiply: a BVH's mannequin, or one in a scene."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..errors import FootslipError, about
from ..feet.capture import ImportSettings, open_capture
from ..feet.cycles import SEARCHED, find_cycle
from ..feet.gait import Gait, read_gait
from ..feet.ground import Ground, find_ground
from ..feet.legs import LegSettings
from ..motion.rotations import Array
from ..scene import keys
from ..scene.fabric import LONGEST, GarmentSettings
from ..scene.garments import with_arms_clear
from ..scene.models import RATE, Model, mannequin_model, times_over
from ..scene.own_model import own_model
from ..scene.rigs import open_rig
from ..scene.settings import CharacterSettings
from .settings import StartSettings


@dataclass(frozen=True, eq=False)
class Source:
    gait: Gait  # of the part that may be used
    ground: Ground
    frames: Array  # of its rows, in the scene that it came from
    notes: list[str]
    at: Callable[[Array], Model]  # these times
    own: bool = False  # the user's meshes, and not a mannequin

    def span(self, seconds: float) -> tuple[Model, Array]:
        """The first so many seconds, or with 0 all, and the times of its poses."""
        lasts = float(self.gait.clip.times[-1])
        times = times_over(0.0, min(seconds or lasts, lasts))
        return self.at(times), times

    def loop(self) -> Model:
        cycle = find_cycle(self.gait, slice(round(SEARCHED * self.gait.clip.fps)))
        self.notes.extend(cycle.remarks(self.gait.leg_length))
        return self.at(cycle.times(RATE)).looped(cycle)


def open_source(order: dict[str, Any], options: object, cloth: GarmentSettings) -> Source:
    character = CharacterSettings.taken_from(options)
    if "file" in order:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        file, start = Path(order["file"]), StartSettings.taken_from(options).start
        capture = open_capture(file, ImportSettings.taken_from(options))
        clip = capture.clip[capture.first_frame :]
        first = round(start * clip.fps)
        with about(file):
            if first >= len(clip) - 1:
                raise FootslipError(
                    f"start is {start:g} s, and the motion ends at {clip.times[-1]:.2f} s"
                )
        gait = read_gait(clip[first : first + round((LONGEST + 1) * clip.fps)], capture.legs)
        return _mannequin(gait, (gait, find_ground(gait, floor=0.0)), np.zeros(0), character, cloth)

    bpy.ops.wm.open_mainfile(filepath=order["blend"], load_ui=False)
    scene = bpy.data.scenes[order["scene"]]
    scene.view_layers[0].update()
    armature = scene.objects[order["armature"]]
    rig, legs = open_rig(armature, scene, LegSettings.taken_from(options))
    whole = rig.gait(legs)
    frames, (start, end) = rig.frames_of(whole), keys.playback_range(scene)
    rows = np.flatnonzero((frames > start - 1e-3) & (frames < end + 1e-3))
    if len(rows) < 2:
        raise FootslipError(f"{armature.name} has no motion within the playback range")
    gait, frames = read_gait(whole.clip[rows], legs), frames[rows]
    if order["mannequin"]:
        return _mannequin(gait, (whole, find_ground(whole)), frames, character, cloth)

    def at(times: Array) -> Model:
        garment = scene.objects.get(order["garment"])
        chosen = np.interp(times, gait.clip.times, frames)
        return own_model(scene, armature, garment, order["pins"], times, chosen)

    return Source(gait, find_ground(whole), frames, [], at, own=True)


def _mannequin(
    gait: Gait,
    fitted_to: tuple[Gait, Ground],
    frames: Array,
    character: CharacterSettings,
    cloth: GarmentSettings,
) -> Source:
    clip, notes = with_arms_clear(gait.clip, fitted_to, cloth)

    def at(times: Array) -> Model:
        return mannequin_model(fitted_to, clip, times, character, cloth)

    return Source(gait.following(clip), fitted_to[1], frames, list(notes), at)
