"""The operators and properties, and a .blend that a release saved."""

import bpy
import numpy as np
import pytest

from . import blend_readings as readings
from .recorded import assert_kept, public_names, recorded


@pytest.fixture
def session(release):
    readings.open_blend(release)
    yield release
    bpy.ops.wm.read_homefile(use_empty=True)


def test_every_operator_keeps_its_properties(release):
    assert_kept(public_names(release, "operators"), readings.operators())


def test_scenes_and_objects_keep_their_properties(release):
    assert_kept(public_names(release, "properties"), readings.properties())


def test_every_stored_value_is_read(session):
    assert_kept(recorded(session, "blend"), readings.stored(), tolerance=1e-5)


@pytest.mark.parametrize("act", readings.ACTS, ids=lambda act: act.__name__)
def test_work_goes_on_from_where_it_was_saved(session, act):
    assert_kept(recorded(session, "blend-acts")[act.__name__], act(), tolerance=0.02)


def split_bvh(file):
    """The hierarchy's words with numbers as numbers, the frame time, and the rows."""
    hierarchy, motion = file.read_text().split("MOTION")
    words = [word if word[0] not in "-0123456789" else float(word) for word in hierarchy.split()]
    _, frame_time, *rows = motion.strip().splitlines()
    return words, float(frame_time.split()[-1]), np.loadtxt(rows)


def test_export_writes_the_form_of_the_imported_file(session, tmp_path):
    readings.activate("inches")
    bpy.ops.footslip.compare()
    bpy.ops.footslip.export_bvh(filepath=str(tmp_path / "out.bvh"))

    words, frame_time, rows = split_bvh(session / "motions/inches.bvh")
    exported = split_bvh(tmp_path / "out.bvh")
    assert exported[:2] == (words, frame_time)
    np.testing.assert_allclose(exported[2], rows, atol=0.01)
