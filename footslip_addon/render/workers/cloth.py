"""Bake a sweep, and render its clips and contact sheet, or save it as a row of characters."""

from dataclasses import asdict
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...files import Json, write_json
from ...jobs.job import BLEND, FILES
from ...jobs.worker import serve
from ...motion import rotations as rot
from ...motion.clip import sample_times
from ...motion.rotations import Array
from ...scene import shading
from ...scene.character.vertex_animation import AnimatedMesh, add_animated_mesh, posed_copy
from ...scene.cloth.bake import ClothBaker, Sweep
from ...scene.managed_objects import add_keys, add_object, remove_objects
from ...scene.stage.build_stage import place_stage
from ...scene.stage.cameras import add_orthographic_camera
from ...stimuli.cloth.fabric import Fabric, SweepSettings
from ...stimuli.settings import CameraSettings, StageSettings
from .. import engines
from ..frame_renderer import FrameRenderer
from ..pictures import write_png
from ..render_jobs import CONTACT_SHEET, SWEEP, CharacterRequest, level_file
from ..scene_setup import SceneSetup
from ..settings import RenderSettings
from ..video.encode import encode
from .character import CharacterContext, CharacterInput, load_character
from .clip import render_frames

VERSION = 1  # of sweep.json
MEASURE = (
    "distance_mm compares neighbouring levels' narrowing, folding and flutter. It is a geometric "
    "measure, for a sorting study to confirm."
)

MOMENTS = (0.2, 0.5, 0.88)  # of the clip
ROW_PIXELS = 380

FIGURE_GAP = 0.15  # metres between characters
LABEL_HEIGHT = 0.11  # the labels' height, in metres


def main(arguments: list[str]) -> None:
    serve(arguments, CharacterRequest, _sweep)


def _sweep(worker: CharacterContext) -> Json:
    settings = worker.settings(SweepSettings)
    character = load_character(worker, settings)
    model, times = character.sample_start(worker.settings(RenderSettings).seconds)
    baker = ClothBaker(model, settings.detail, worker.bakes())
    sweep = baker.sweep(settings)
    if worker.number > 0:
        return {}
    garments = [baker.load_garment(level) for level in sweep.levels]
    labels = _level_labels([level.fabric for level in sweep.levels])
    motion, notes = character.motion, character.notes + sweep.notes
    if character.blend_export:
        span = np.interp(times[[0, -1]], motion.times, character.frames)
        row = _sweep_row(model.body, garments, labels, motion.ahead, span, worker.request.earlier)
        character.blend_export.write(worker.scratch / BLEND, set(row.objects))
    else:
        (folder := worker.scratch / FILES).mkdir(exist_ok=True)
        _render_levels(worker, character, [[*model.body, each] for each in garments], times, folder)
        left = motion.left.take((times * motion.fps).astype(int), 0, mode="clip")
        ahead = rot.cross(left, rot.UP)
        turn = np.radians(135 if settings.garment == "cloak" else 45)
        _write_contact_sheet(model.body, garments, labels, ahead, turn, folder / CONTACT_SHEET)
        facts = {"triangles": len(garments[0].mesh.loop_triangles), "seconds": round(times[-1], 4)}
        write_json(folder / SWEEP, _as_json(sweep, settings, facts | {"notes": notes}), indent=1)
    return {"summary": sweep.summary(), "notes": notes}


def _render_levels(
    worker: CharacterContext,
    character: CharacterInput,
    levels: list[list[AnimatedMesh]],
    times: Array,
    folder: Path,
) -> None:
    """Write a video of each level's meshes, whose poses are at `times` in seconds."""
    assert character.mannequin
    (gait, ground), render = character.mannequin, worker.settings(RenderSettings)
    gait = gait.redetected(gait.clip[: int(times[-1] * gait.clip.fps) + 2])
    setup = SceneSetup(render, worker.settings(StageSettings), worker.settings(CameraSettings))
    frames = 1 + render.fps * sample_times(times[-1], render.fps, render.seconds)
    for number, meshes in enumerate(levels, 1):
        scene = bpy.data.scenes.new("Footslip")
        for mesh in meshes:
            add_animated_mesh(scene, mesh, "Figure", "cloth", 1 + times[[0, -1]] * render.fps)
        setup.around_gait(scene, gait, ground, 1 + gait.clip.times * render.fps)
        files = render_frames(worker, scene, frames, number, len(levels))
        encode([files], [""], render, folder / level_file(number))
        for file in files:
            file.unlink()
        remove_objects(scene.objects[:])
        bpy.data.scenes.remove(scene)


def _as_json(sweep: Sweep, settings: SweepSettings, facts: Json) -> Json:
    levels = [
        {
            "level": number,
            "file": level_file(number),
            **asdict(level.fabric),
            "distance_mm": round(float(sweep.distances[number - 1]), 2),
            "inside_body": round(float(level.most_sunk), 4),
            "fineness": int(level.fineness),
            "bake": f"{level.name}.npz",
        }
        for number, level in enumerate(sweep.levels, 1)
    ]
    return {
        "version": VERSION,
        "garment": settings.garment,
        "detail": settings.detail,
        "blender": ".".join(map(str, bpy.app.version)),
        "respaced": sweep.respaced,
        "measure": MEASURE,
        "contact_sheet": CONTACT_SHEET,
        **facts,
        "levels": levels,
    }


def _write_contact_sheet(
    body: list[AnimatedMesh],
    garments: list[AnimatedMesh],
    labels: list[str],
    ahead: Array,
    turn: float,
    file: Path,
) -> None:
    """One picture of a sweep, with its levels across and three moments down.

    `ahead` is the (frames, 3) way that it faces. It is seen from `turn` radians to its right.
    """
    frames = [round(moment * (len(ahead) - 1)) for moment in MOMENTS]

    def placed(piece: AnimatedMesh, frame: int) -> Array:
        yaw = turn - np.pi / 2 - np.arctan2(ahead[frame, 1], ahead[frame, 0])
        middle = rot.horizontal(garments[-1].points[frame].mean(axis=0))
        return rot.rotate(rot.about_axis(rot.UP, yaw), piece.points[frame] - middle)

    points = np.vstack([placed(piece, frame) for piece in (*body, *garments) for frame in frames])
    low, high = points.min(axis=0), points.max(axis=0)
    wide, deep, tall = high - low + FIGURE_GAP
    wide = max(wide, 8 * LABEL_HEIGHT)
    width, height = wide * len(garments), tall * len(frames) + 3 * LABEL_HEIGHT

    scene = bpy.data.scenes.new("Footslip Sheet")
    place_stage(scene, -rot.UP, rot.IDENTITY, np.zeros(3), StageSettings("black"))
    for column, (garment, text) in enumerate(zip(garments, labels, strict=True)):
        across = (column + 0.5) * wide
        _add_label(scene, text).location = (across, 0, tall * len(frames) + LABEL_HEIGHT / 2)
        for row, frame in enumerate(frames[::-1]):
            # Each stands farther back than those that could shade it.
            x, z = across - (low[0] + high[0]) / 2, row * tall + FIGURE_GAP / 2 - low[2]
            place = (x, -row * 6 * tall, z)
            for piece in (*body, garment):
                mesh = posed_copy(piece.mesh, placed(piece, frame) + place)
                add_object(scene, "Figure", mesh, "sweep")
    middle = (width / 2, -20 * (tall + deep), height / 2)
    add_orthographic_camera(scene, max(width, height), middle).clip_end = 40 * (tall + deep)
    scale = min(ROW_PIXELS / tall, 8000 / max(width, height))
    size = f"{round(width * scale)}x{round(height * scale)}"
    engines.configure(scene, RenderSettings("cycles", size, samples=12, device="cpu"))
    write_png(FrameRenderer(scene, file.parent, own_scene=False).render(1), file)


def _level_labels(fabrics: list[Fabric]) -> list[str]:
    """A label for each level: its number, and below it the first property that varies."""
    values = [asdict(fabric) for fabric in fabrics]
    name = next((n for n in values[0] if len({each[n] for each in values}) > 1), "bending")
    return [f"{number}\n{name} {each[name]:.3g}" for number, each in enumerate(values, 1)]


def _add_label(scene: Scene, text: str) -> Object:
    """Add upright text that faces −Y and stands on its origin."""
    letters = bpy.data.curves.new("Footslip Label", "FONT")
    letters.body, letters.size = text, LABEL_HEIGHT
    letters.align_x, letters.align_y = "CENTER", "BOTTOM"
    material, nodes = shading.new_material("Footslip Label", (1, 1, 1))
    nodes.add("OutputMaterial", nodes.out("Emission"))
    letters.materials.append(material)
    obj = add_object(scene, "Label", letters, "label")
    obj.rotation_euler.x, obj.visible_shadow = np.pi / 2, False
    return obj


def _sweep_row(
    body: list[AnimatedMesh],
    garments: list[AnimatedMesh],
    labels: list[str],
    ahead: Array,
    span: Array,
    earlier: int,
) -> Scene:
    """Line the levels up left of the body, which faces the (3,) `ahead`, behind `earlier` rows."""
    scene = bpy.data.scenes.new("Footslip")
    left, meshes = rot.cross(rot.UP, ahead), [*body, *garments]
    across = np.concatenate([each.points @ left for each in meshes], axis=1)
    spacing = np.ptp(across, axis=1).max() + FIGURE_GAP
    top = max(p.points[..., 2].max() for p in body)
    over = rot.horizontal(body[0].points.mean(axis=1)) + (top + FIGURE_GAP) * rot.UP
    row = add_object(scene, "Cloth Sweep", None, "sweep")
    row.location = -2 * earlier * spacing * ahead
    bodies = [add_animated_mesh(scene, each, "Body 1", "sweep", span) for each in body]
    for number, (garment, text) in enumerate(zip(garments, labels, strict=True), 1):
        level = add_object(scene, f"Level {number}", None, "sweep")
        level.parent, level.location, level.empty_display_size = row, number * spacing * left, 0.1
        if number > 1:
            bodies = [add_object(scene, f"Body {number}", b.data, "sweep") for b in bodies]
        label = _add_label(scene, text)
        label.name, label.rotation_euler.z = f"Label {number}", np.arctan2(left[1], left[0])
        add_keys(label, np.linspace(span[0], span[1], len(over)), location=over)
        cloth = add_animated_mesh(scene, garment, f"Cloth {number}", "sweep", span)
        for obj in (*bodies, cloth, label):
            obj.parent = level
    return scene
