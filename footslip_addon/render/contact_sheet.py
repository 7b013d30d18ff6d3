"""One picture of a sweep: its levels across, and three moments down."""

from pathlib import Path

import bpy
import numpy as np

from ..motion import rotations as rot
from ..motion.rotations import Array
from ..scene import managed_objects
from ..scene.character.vertex_animation import AnimatedMesh, posed
from ..scene.cloth.sweep_row import GAP, LETTERS, add_label
from ..scene.stage.stage import place_stage
from ..stimuli.settings import StageSettings
from . import engines
from .frame_renderer import FrameRenderer
from .pictures import write_png
from .settings import RenderSettings

MOMENTS = (0.2, 0.5, 0.88)  # of the clip
ROW_PIXELS = 380


def write_contact_sheet(
    body: list[AnimatedMesh],
    garments: list[AnimatedMesh],
    labels: list[str],
    ahead: Array,
    turn: float,
    file: Path,
) -> None:
    """`ahead` (frames, 3) is where it faces. It is seen from `turn` radians to its right."""
    frames = [round(moment * (len(ahead) - 1)) for moment in MOMENTS]

    def placed(piece: AnimatedMesh, frame: int) -> Array:
        yaw = turn - np.pi / 2 - np.arctan2(ahead[frame, 1], ahead[frame, 0])
        middle = rot.horizontal(garments[-1].points[frame].mean(axis=0))
        return rot.rotate(rot.about_axis(rot.UP, yaw), piece.points[frame] - middle)

    points = np.vstack([placed(piece, frame) for piece in (*body, *garments) for frame in frames])
    low, high = points.min(axis=0), points.max(axis=0)
    wide, deep, tall = high - low + GAP
    wide = max(wide, 8 * LETTERS)
    width, height = wide * len(garments), tall * len(frames) + 3 * LETTERS

    scene = bpy.data.scenes.new("Footslip Sheet")
    place_stage(scene, -rot.UP, rot.IDENTITY, np.zeros(3), StageSettings("black"))
    for column, (garment, text) in enumerate(zip(garments, labels, strict=True)):
        across = (column + 0.5) * wide
        add_label(scene, text).location = (across, 0, tall * len(frames) + LETTERS / 2)
        for row, frame in enumerate(frames[::-1]):
            # Each stands farther back than those that could shade it.
            x, z = across - (low[0] + high[0]) / 2, row * tall + GAP / 2 - low[2]
            place = (x, -row * 6 * tall, z)
            for piece in (*body, garment):
                mesh = posed(piece.mesh, placed(piece, frame) + place)
                managed_objects.add_object(scene, "Figure", mesh, "sweep")
    camera = bpy.data.cameras.new("Footslip")
    camera.type, camera.ortho_scale, camera.clip_end = (
        "ORTHO",
        max(width, height),
        40 * (tall + deep),
    )
    scene.camera = managed_objects.add_object(scene, "Footslip", camera, "camera")
    scene.camera.location = (width / 2, -20 * (tall + deep), height / 2)
    scene.camera.rotation_euler.x = np.pi / 2
    scale = min(ROW_PIXELS / tall, 8000 / max(width, height))
    size = f"{round(width * scale)}x{round(height * scale)}"
    engines.configure(scene, RenderSettings("cycles", size, samples=12, device="cpu"))
    write_png(FrameRenderer(scene, file.parent, own_scene=False).render(1), file)
