"""In Blender: build the crowd of a study file, render some frames, and write what that took."""

import json
import resource
import sys
import time
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parents[2]))

from footslip_addon.jobs.bake_cache import BakeCache
from footslip_addon.render import engines
from footslip_addon.render.frame_renderer import FrameRenderer
from footslip_addon.study.plan.motions import MotionCache
from footslip_addon.study.plan.plan import make_plan, versions_with
from footslip_addon.study.spec.reader import read_study
from footslip_addon.study.worker import build_scene

study, frames = Path(sys.argv[-2]), int(sys.argv[-1])
folder = study.parent
bpy.ops.wm.read_factory_settings(use_empty=True)

began = time.perf_counter()
order, motions = make_plan(read_study(study), versions_with("")).entries[0].spec, MotionCache()
bakes = BakeCache(folder / "bakes", (folder, lambda *_: None))
build_scene.build(bpy.context, order, build_scene.prepare(order, motions, bakes), motions)
marks = [began, time.perf_counter()]

engines.configure(bpy.context.scene, order.shot.render)
film = FrameRenderer(bpy.context.scene, folder, own_scene=True)
for frame in range(frames):
    film.render(60 + frame)
    marks.append(time.perf_counter())
result = {
    "build": marks[1] - began,
    "frame": (marks[-1] - marks[-frames]) / (frames - 1) if frames > 1 else None,
    "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
}
(folder / "result.json").write_text(json.dumps(result))
