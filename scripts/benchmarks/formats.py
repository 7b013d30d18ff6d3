"""Reading and writing FBX and GLB against Blender's importers and exporters."""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from common import DATA, seconds, table

from footslip_addon.formats.load import open_captures
from footslip_addon.formats.motion_file import Change
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.formats.space import Space
from footslip_addon.motion import rotations as rot

KNIGHT = "characters/knight.glb"
FILES = ("formats/cmu_07_01.fbx", "formats/pab_locomotions.fbx", "characters/fox.glb", KNIGHT)
RUNS = 3
# Blender's own start is not timed.
IN_BLENDER = """
import sys, time, bpy
path, out, kind = sys.argv[-3:]
bpy.ops.wm.read_homefile(use_empty=True)
start = time.perf_counter()
getattr(bpy.ops.import_scene, kind)(filepath=path)
getattr(bpy.ops.export_scene, kind)(filepath=out)
print("seconds:", time.perf_counter() - start)
"""


def in_blender(path: Path, out: Path) -> float:
    command = [os.environ["FOOTSLIP_BLENDER"], "--background", "--factory-startup"]
    command += ["--python-exit-code", "1", "--python-expr", IN_BLENDER, "--", str(path), str(out)]
    printed = subprocess.check_output([*command, "fbx" if path.suffix == ".fbx" else "gltf"])
    return float(printed.rpartition(b"seconds:")[2].split()[0])


def in_footslip(path: Path, out: Path) -> None:
    """Every joint of every clip is moved and turned, so that all its curves are written anew."""
    file, changes = open_captures(path, ImportSettings()).file, []
    for index in range(len(file.clip_names)):
        clip = file.read(index).clip
        clip.translations[:] *= 1.01
        clip.rotations[:] = rot.multiply(clip.rotations, rot.about_axis(rot.UP, 0.01))
        changes.append(Change(index, clip, Space()))
    file.write(changes, out)


with tempfile.TemporaryDirectory() as folder:
    rows = []
    for name in FILES:
        path, out = DATA.parent / name, Path(folder, Path(name).name)
        theirs = min(in_blender(path, out) for _ in range(RUNS))
        ours = min(seconds(partial(in_footslip, path, out)) for _ in range(RUNS))
        clips = len(open_captures(out, ImportSettings()).names)
        rows.append((path.name, clips, theirs, ours, f"{theirs / ours:.1f}"))
    header = ["File", "Clips", "Blender, seconds", "Footslip, seconds", "Times as fast"]
    print(table("Reading and writing FBX and GLB", header, rows))
