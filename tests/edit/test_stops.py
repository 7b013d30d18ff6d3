"""Where a figure that follows a path stops."""

import numpy as np
import pytest

from footslip_addon.edit import notation
from footslip_addon.edit.routes import distances_at

from ..support.edits import capture, edited, slip_mm
from ..support.samples import walk


def lifted_mm(gait, frame):
    """How far the higher foot is off the floor, by the lower of its heel and ball."""
    heights = gait.points[..., 2]
    return 1e3 * (heights - np.quantile(heights, 0.1, axis=0))[frame].min(axis=1).max()


@pytest.mark.parametrize("length", [2.0, 2.2, 2.45])
def test_a_walk_ends_its_path_on_both_feet(length):
    result = edited("follow", walk(fps=30), path=f"0,0; {length},0")
    assert lifted_mm(result.gait, -1) < 8
    assert result.gait.pose.position(0)[[0, -1], 0] == pytest.approx([0, length], abs=0.03)


@pytest.mark.parametrize("top", [1.0, 1.2, 1.35])
def test_a_walk_starts_pauses_and_ends_on_both_feet(top):
    speeds = f"0=0, 1={top}, 2=0, 3=0, 4={top}, 4.5={top}, 5.5=0"
    result = edited("follow", walk(fps=30), path="0,0; 9,0", speed=speeds)
    assert max(lifted_mm(result.gait, frame) for frame in (0, 75, -1)) < 8
    gone = distances_at(notation.speeds(speeds), 9, 30)[[75, -1]]
    assert result.gait.pose.position(0)[[75, -1], 0] == pytest.approx(gone, abs=0.04)
    assert slip_mm(result) < 4


def test_a_run_stops_on_one_foot_and_says_so():
    result = edited("follow", capture("cmu_daz/09_01.bvh").gait, path="0,0; 9,0", speed="0=3, 2=0")
    assert result.down[-1].sum() == 1
    assert "stops_on_one_foot" in [note.code for note in result.notes]
