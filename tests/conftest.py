import sys

import pytest

from .support.samples import walk_text

# Blender's Python has no scipy and no pip, and plain Python has no bpy.
if "bpy" in sys.modules:
    collect_ignore = ["cli", "test_layers.py", "test_packaging.py", "motion/test_oracles.py"]
    collect_ignore += ["feet/test_scores.py", "study/test_plan.py"]  # slow, and the same anywhere
    collect_ignore += ["figures", "study/test_figures.py"]  # likewise
    collect_ignore += ["video"]  # needs ffprobe and browsers
    collect_ignore += ["analysis", "experiment"]  # need the extra, and a browser
    collect_ignore += ["cluster"]  # starts the command from outside
else:
    collect_ignore = ["scene", "ui", "render"]


@pytest.fixture
def walk_file(tmp_path):
    path = tmp_path / "walk.bvh"
    path.write_text(walk_text())
    return path


@pytest.fixture
def scene():
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    return bpy.context.scene
