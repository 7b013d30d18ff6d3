"""Building the real attack in Blender, at each level of detail."""

import os
import sys
import time
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parent))
from common import table

attack = Path(os.environ["FOOTSLIP_TEST_DATA"], "../tracks/mt2018-yushan2018-attack.csv")
found = {}
for detail in ("none", "run", "kick", "full") * 3:
    bpy.ops.wm.read_homefile(use_empty=True)
    start = time.perf_counter()
    bpy.ops.footslip.match(filepath=str(attack), detail=detail)
    seconds = time.perf_counter() - start
    kicks = bpy.context.scene.footslip.match_note.splitlines()[0].partition("; ")[2].rstrip(".")
    found[detail] = min(found.get(detail, (seconds, kicks)), (seconds, kicks))
rows = [
    (f"`{k}`", seconds, seconds / found["none"][0], kicks) for k, (seconds, kicks) in found.items()
]
text = table("Matches", ["Detail", "Build, s", "Ratio", "Kicks"], rows)
Path(sys.argv[-1], "tables.md").write_text(text, encoding="utf-8")
