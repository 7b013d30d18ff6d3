"""Import against Blender's own importer."""

import sys
from functools import partial
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parent))
from common import long_capture, seconds, table

folder = Path(sys.argv[-1])
capture = str(long_capture(folder / "long.bvh", 20_000))
importers = {"Blender's": bpy.ops.import_anim.bvh, "Footslip": bpy.ops.footslip.import_bvh}
times: dict[str, list[float]] = {name: [] for name in importers}
for name, importer in [*importers.items()] * 3:
    bpy.ops.wm.read_homefile(use_empty=True)
    times[name].append(seconds(partial(importer, filepath=capture)))
rows = [(name, min(each), min(times["Blender's"]) / min(each)) for name, each in times.items()]
title = f"Importing 20,000 frames in Blender {bpy.app.version_string}"
text = table(title, ["Importer", "Seconds", "Times as fast"], rows)
(folder / "tables.md").write_text(text, encoding="utf-8")
