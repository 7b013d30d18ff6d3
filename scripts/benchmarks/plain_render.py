"""In Blender: a study's one clip as a plain script would render it, and the seconds a frame takes.

The scene is Footslip's. Every render setting is Blender's own, apart from those set here.
"""

import sys
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parent))
sys.path.append(str(Path(__file__).parents[2]))
from common import seconds

from footslip_addon.scene import compat
from footslip_addon.study.plan.motions import MotionCache
from footslip_addon.study.plan.plan import make_plan
from footslip_addon.study.spec.reader import read_study
from footslip_addon.study.worker import build_scene

study, *frames = sys.argv[sys.argv.index("--") + 1 :]
(entry,) = make_plan(read_study(Path(study)), {}).entries
order, motions, folder = entry.spec, MotionCache(), Path(study).parent
bpy.ops.wm.read_factory_settings(use_empty=True)
build_scene.build(bpy.context, order, build_scene.prepare(order, motions), motions)

scene = bpy.context.scene
scene.render.engine = "CYCLES" if order.shot.render.engine == "cycles" else compat.EEVEE
scene.view_settings.view_transform, scene.render.dither_intensity = "Standard", 0
scene.cycles.max_bounces, scene.cycles.use_denoising = 0, False


def render(frame: str, samples: int) -> None:
    scene.cycles.samples = scene.eevee.taa_render_samples = samples
    scene.frame_set(int(frame))
    scene.render.filepath = str(folder / f"{frame}.png")
    bpy.ops.render.render(write_still=True)


render(frames[0], 1)  # compiles the shaders, which is not held against it
taken = seconds(lambda: [render(frame, 64) for frame in frames])
(folder / "seconds.txt").write_text(str(taken / len(frames)))
