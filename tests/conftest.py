import sys

import pytest

from .support.samples import walk_text

# Blender's Python has no scipy and no pip, and plain Python has no bpy.
if "bpy" in sys.modules:
    collect_ignore = ["cli", "test_layers.py", "test_packaging.py", "motion/test_oracles.py"]
    collect_ignore += ["test_docs.py"]
    # Slow, and the same anywhere.
    collect_ignore += ["slip/clean/test_scores.py", "slip/clean/test_damage.py"]
    collect_ignore += ["stimuli/cloth", "stimuli/crowd"]
    collect_ignore += ["study/plan/test_plan.py", "study/plan/test_cloth_crowd.py"]
    collect_ignore += ["render/video/playback"]  # needs ffprobe and browsers
    collect_ignore += ["analysis", "experiment"]  # need the extra, and a browser
    collect_ignore += ["study/run/cluster", "jobs"]  # start Blender from outside
    collect_ignore_glob = ["*_outside.py"]  # need other programs or packages
else:
    collect_ignore = ["scene", "ui", "window", "render/video/test_encode.py"]
    collect_ignore_glob = ["render/test_*.py"]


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
