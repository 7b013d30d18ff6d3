"""Put a gait's steps where the panel, the viewport and the timeline can show them."""

import json
import random
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ...motion.rotations import Array
from ...notes import Note, define_notes
from ...scene import compat
from ...scene.rig.clean import rig_doubts
from ...scene.rig.floor import floor_height
from ...scene.rig.ground_mesh import usable_surface
from ...scene.rig.keyed import Rig
from ...scene.rig.platform import PlatformRig
from ...scene.stage import cameras
from ...slip.contacts.arms import HANDS
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import SOLE
from ...slip.measure.doubts import Doubt, after_doubts
from ...slip.measure.floor_work import measure_floor_work
from ...slip.measure.report import JudgedStep, Report, analyze
from ...slip.measure.thresholds import (
    NOTICEABLE,
    PUBLISHED,
    ViewingContext,
    Visibility,
    visibility_of,
)
from ..properties import clear_collection, redraw, stamp

TRAIL_POINTS = 8

_TEXT_FIELDS = ("summary", "found_legs", "camera")

define_notes({"source_file": "{text}"})


def action_name(action: Action | None) -> str:
    return str(action.name) if action else "(no action)"


def playing_name(obj: Object) -> str:
    return action_name(compat.action_of(obj))


def is_current(obj: Object) -> bool:
    """Whether the listed steps are those of the action that is playing."""
    return bool(obj.footslip.analyzed == playing_name(obj))


def source_doubts(rig: Rig, gait: Gait) -> list[Doubt]:
    """Those about the file that the armature was imported from. They hold for every frame."""
    frames, texts = rig.frames_of(gait), rig.object.footslip.source_doubts.splitlines()
    whole = [(round(frames[0]), round(frames[-1]))]
    return [Doubt(Note("source_file", text=text), whole) for text in texts]


def store_analysis(rig: Rig, gait: Gait, doubts: list[Doubt] | None = None) -> str:
    """Analyze the gait, store its steps and doubts on the armature, and return the message."""
    state, scene, report = rig.object.footslip, rig.scene, analyze(gait)
    frames, to_world = rig.frames_of(gait), np.linalg.inv(rig.space)
    if doubts is None:
        doubts = rig_doubts(rig, gait, state.ground_mesh, bpy.context)
    doubts = source_doubts(rig, gait) + doubts
    stamp(state)
    state.shows_outcome = False
    _store_doubts(state, [doubt.as_json() for doubt in doubts])
    mesh = usable_surface(state.ground_mesh, bpy.context, rig, gait)
    floor_work = measure_floor_work(report.measured.gait, floor_height(rig, gait), mesh)
    state.summary = " ".join([*_sentences(report, rig, gait), *floor_work.sentences()])
    state.ground_speed = report.ground_speed or 0.0
    state.found_legs = "\n".join(f"{leg.name}: {leg.listed(rig.skeleton)}" for leg in gait.legs)
    strengths = {foot.name: foot.strength for foot in state.feet}
    clear_collection(state, "feet")
    for name in [*(leg.name for leg in gait.legs), *(HANDS if floor_work.hands else ())]:
        foot = state.feet.add()
        foot.name, foot.strength = name, strengths.get(name, 1.0)

    state.size = gait.leg_length * float(np.cbrt(abs(np.linalg.det(to_world))))
    clear_collection(state, "steps")
    unjudged = dict.fromkeys(PUBLISHED)
    hands = [JudgedStep(step, HANDS[step.stance.foot], unjudged) for step in floor_work.steps]
    shown = [_where_it_lands(judged, report.measured.travel) for judged in report.steps + hands]
    for judged in shown:
        row, stance = state.steps.add(), judged.step.stance
        landed = np.linalg.inv(rig.space_at(frames[stance.start]))
        _fill(row, judged, frames, landed, SOLE * gait.leg_length)
        foot = None if judged.foot in HANDS else stance.foot
        if isinstance(rig, PlatformRig) and (deck := rig.deck_under(gait, stance.start, foot)):
            row.deck, row.deck_matrix = deck[0], deck[1].ravel().tolist()
    state.camera = scene.camera.name if cameras.has_usable_camera(scene) else ""
    if state.camera:
        steps = [judged.step for judged in shown]
        seen = cameras.screen_slips(scene, steps, frames, rig.space_at, scene.footslip.screen_angle)
        for row, each in zip(state.steps, seen, strict=True):
            row.in_frame, row.pixels, row.visual_angle = each
    _mark_current(rig.object)
    return after_doubts(doubts, state.summary)


def _sentences(report: Report, rig: Rig, gait: Gait) -> Iterator[str]:
    slip, count = report.spread("slip_mm"), len(report.steps)
    if count > 1:
        worst = f"{slip['max']:.1f} mm at worst"
        yield f"{count} steps slip {slip['mean']:.1f} mm on average, and {worst}."
    else:
        yield f"The one step has a slip of {slip['max']:.1f} mm." if count else "No steps found."
    if report.ground_speed is not None:
        yield f"It is on the spot, at a ground speed of {report.ground_speed:.3g} m/s."
    yield from report.remarks
    if not 0.1 < gait.leg_length < 3:
        yield f"The legs are {gait.leg_length:.3g} m long; check the scale."
    if rig.timing.blocked:
        yield "The keys are held poses, as in blocking, so contacts may be missed."


def _where_it_lands(judged: JudgedStep, travel: Array) -> JudgedStep:
    """A cycle on the spot is measured as it would travel, but its footprints belong under it."""
    footprint = judged.step.footprint - travel[judged.step.stance.start]
    return replace(judged, step=replace(judged.step, footprint=footprint))


def _store_doubts(state: Any, doubts: list[dict[str, Any]]) -> None:
    clear_collection(state, "doubts")
    for doubt in doubts:
        row = state.doubts.add()
        row.code, row.text = doubt["code"], doubt["text"]
        for frames in doubt["frames"]:
            span = row.spans.add()
            span.start, span.end = frames


def _fill(row: Any, judged: JudgedStep, frames: Array, to_world: Array, sole: float) -> None:
    step = judged.step
    row.foot, row.direction = judged.foot, step.direction
    row.start, row.end = round(frames[step.stance.start]), round(frames[step.stance.off - 1])
    row.slip_mm, row.slip_per_step_mm = step.slip_mm, step.slip_per_step_mm
    row.step_length_mm = 1e3 * step.stance.step_length
    row.levels = " ".join(judged.level(context).key for context in PUBLISHED)
    footprint = step.footprint.copy()
    footprint[:, 2] = min(footprint[0, 2] + sole, footprint[1, 2]) - sole / 2
    along = np.linspace(0, len(step.slide) - 1, TRAIL_POINTS).round().astype(int)
    row.footprint = (footprint @ to_world[:3, :3].T + to_world[:3, 3]).ravel().tolist()
    row.trail = (step.slide[along] @ to_world[:3, :3].T).ravel().tolist()


def _mark_current(obj: Object) -> None:
    state = obj.footslip
    if not is_current(obj) or state.active_step >= len(state.steps):
        slips = [step.slip_mm for step in state.steps]
        state.analyzed = ""  # so that choosing the worst step does not jump to it
        state.active_step = int(np.argmax(slips or [0]))
    state.analyzed = playing_name(obj)
    state.revision = random.getrandbits(31)  # a count would repeat after an undo
    redraw()


def rides(obj: Object, step: Any) -> bool:
    """Whether a stored step stands on the armature's ground mesh, and that moves."""
    return bool((deck := obj.footslip.ground_mesh) and deck.name == step.deck)


def since_landing(obj: Object, step: Any) -> Array:
    """(4, 4): how the ground under a stored step has moved, up to the current frame."""
    if not rides(obj, step):
        return np.eye(4)
    landed = np.reshape(step.deck_matrix, (4, 4))
    return np.array(obj.footslip.ground_mesh.matrix_world) @ np.linalg.pinv(landed)


def where_now(obj: Object, step: Any) -> tuple[Array, Array]:
    """A stored step's (2, 3) footprint and (points, 3) trail, on the current frame."""
    moved = since_landing(obj, step)
    footprint, trail = (
        np.reshape(values, (-1, 3)) @ moved[:3, :3].T for values in (step.footprint, step.trail)
    )
    return footprint + moved[:3, 3], trail


def visibility(step: Any, context: ViewingContext) -> Visibility:
    """A stored step is judged on demand, since a context may be loaded after the analysis."""
    slip = step.direction, step.slip_per_step_mm
    verdict = None if step.foot in HANDS else context.judge(*slip, step.step_length_mm)
    return visibility_of(verdict, *slip)


def is_noticeable(step: Any, context: ViewingContext) -> bool:
    return visibility(step, context) is NOTICEABLE


def as_json(obj: Object) -> str:
    """The analysis as text, so that before and after can be switched without measuring again."""
    rows = [
        {name: np.array(getattr(row, name)).tolist() for name in type(row).__annotations__}
        for row in obj.footslip.steps
    ]
    doubts = [
        {"code": row.code, "text": row.text, "frames": [(s.start, s.end) for s in row.spans]}
        for row in obj.footslip.doubts
    ]
    texts = {key: getattr(obj.footslip, key) for key in _TEXT_FIELDS}
    return json.dumps(
        texts | {"steps": rows, "doubts": doubts, "ground_speed": obj.footslip.ground_speed}
    )


def restore(obj: Object, text: str) -> None:
    state, stored = obj.footslip, json.loads(text)
    for name in _TEXT_FIELDS:
        setattr(state, name, stored[name])
    _store_doubts(state, stored.get("doubts", []))  # which 0.1.0 did not store
    state.ground_speed = stored.get("ground_speed", 0.0)
    clear_collection(state, "steps")
    for values in stored["steps"]:
        row = state.steps.add()
        for name, value in values.items():
            setattr(row, name, value)
    _mark_current(obj)
