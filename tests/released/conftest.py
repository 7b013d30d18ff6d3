import shutil
import sys

import pytest

from .readings import RELEASES, run

if "bpy" in sys.modules:
    collect_ignore = ["test_commands.py", "test_results.py", "test_sets.py", "test_study_files.py"]
else:
    collect_ignore = ["test_blend.py", "test_scripts.py"]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path):
    """A copy of one release's fixtures, with new modification times as after a checkout."""
    return shutil.copytree(request.param, tmp_path / request.param.name, copy_function=shutil.copy)


@pytest.fixture
def same_version(release):
    """Whether today's Footslip has the release's number, which names of clips and bakes hash."""
    return run("--version").split()[-1] == release.name
