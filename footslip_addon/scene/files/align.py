"""Give the scene its takes' rate, and start each on frame 0. Exporters sample whole frames."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import ID, FCurve

from ...errors import FootslipError
from ...motion.clip import FPS_LIMITS
from ...motion.rotations import Array
from ...notes import Note
from .. import compat, keys
from ..rig.import_export import LAST_FRAME
from .importers import Imported
from .takes import Take, TakePlayer

USUAL_RATES = (30.0, 24.0, 25.0, 60.0, 50.0, 120.0)
ON_FRAME = 0.02  # frames
LEAST_SHARE = 0.95  # of keys that lie on the frames of a rate that fits


@dataclass(frozen=True, eq=False)
class Timeline:
    takes: list[Take]
    ends: list[int]  # each take's last frame
    fps: float
    player: TakePlayer
    notes: list[Note]


def align_takes(found: Imported) -> Timeline:
    scene, player = bpy.context.scene, found.player
    old, spans, times, rates = keys.scene_fps(scene), [], [np.zeros(1)], set()
    for index, take in enumerate(found.takes):
        keyed = [keys.key_points(curve)[:, 0] for curve in _curves(take, player)]
        ends = min(each[0] for each in keyed), max(each[-1] for each in keyed)
        spans.append(found.spans[index] if found.spans else ends)
        times.append((np.unique(np.concatenate(keyed)) - spans[-1][0]) / old)
        rates.update(_own_rate(max(keyed, key=len) / old))
    stated = [old] if found.has_rate else []
    seconds, own = np.concatenate(times), sorted(rates, reverse=True)
    fitting = (rate for rate in (*stated, *own, *USUAL_RATES) if _fits(seconds, rate))
    fps = next(fitting, 0) or max([*own, *stated, USUAL_RATES[0]])
    notes = [Note("one_rate", fps=fps)] if rates - {fps} and fps not in stated else []

    last = [int(np.ceil((end - start) * fps / old - ON_FRAME)) for start, end in spans]
    if max(last, default=0) > LAST_FRAME:
        raise FootslipError(f"a clip is longer than Blender's {LAST_FRAME:,} frames")
    for take, (start, _) in zip(found.takes, spans, strict=True):
        for curve in _curves(take, player):
            _retime(curve, start, fps / old)
        for owner in take.parts:
            _key_the_rest(owner, player)
    player.play(None)
    keys.set_scene_fps(scene, fps)
    return Timeline(found.takes, last, fps, player, notes)


def _curves(take: Take, player: TakePlayer) -> list[FCurve]:
    player.play(take)
    return [curve for owner in take.parts for curve in compat.fcurves(owner) if not curve.is_empty]


def _own_rate(seconds: Array) -> list[float]:
    """Of evenly spaced keys, some of which may have been left out. Empty for any others."""
    if len(seconds) < 5 or not (gap := np.quantile(np.diff(seconds), 0.25, method="lower")):
        return []
    steps = np.round(np.diff(seconds) / gap).sum()
    rate = float(steps / (seconds[-1] - seconds[0]))
    rate = round(rate) if abs(rate / max(round(rate), 1) - 1) < 2e-4 else round(rate, 3)
    dense = keys.SLOWEST_CAPTURE <= rate <= FPS_LIMITS[1] and len(seconds) > steps / 2
    return [float(rate)] if dense and _fits(seconds - seconds[0], rate) else []


def _fits(seconds: Array, fps: float) -> bool:
    frames = seconds * fps
    return bool(np.mean(np.abs(frames - frames.round()) < ON_FRAME) >= LEAST_SHARE)


def _retime(curve: FCurve, start: float, factor: float) -> None:
    points = np.empty((len(curve.keyframe_points), 2), np.float32)
    for name in ("handle_left", "handle_right", "co"):
        curve.keyframe_points.foreach_get(name, points.ravel())
        frames = (points[:, 0].astype(float) - start) * factor
        points[:, 0] = np.where(np.abs(frames - frames.round()) < ON_FRAME, frames.round(), frames)
        curve.keyframe_points.foreach_set(name, points.ravel())


def _key_the_rest(owner: ID, player: TakePlayer) -> None:
    """Key what only other takes key, or it would stay as the last one left it."""
    keyed = {curve.data_path for curve in compat.fcurves(owner)}
    for path, value in player.unkeyed[owner].items():
        if path not in keyed and value is not None:
            bone = path.partition('["')[2].partition('"]')[0]
            keys.write_keys(owner, path, np.zeros(1), np.array(value, float).reshape(1, -1), bone)
