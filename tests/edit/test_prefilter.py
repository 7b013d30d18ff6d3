"""Whatever skips frames filters first, and no result passes the limit on frames × joints."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.edit.prefilter import filtered_for
from footslip_addon.edit.retime_warp import repeated
from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Clip, Skeleton
from footslip_addon.motion.resampling import cubic, sampled

from ..support.edits import edited
from ..support.samples import buzzing, nod, walk


@pytest.mark.parametrize("stride", [4, 3.7])
@pytest.mark.parametrize(
    ("share", "least", "most"),
    [(0.1, 0.99, 1.01), (0.3, 0.98, 1.01), (0.7, 0, 0.05), (0.97, 0, 0.01)],
)
def test_the_filter_keeps_what_the_new_rate_can_show(stride, share, least, most):
    rows = stride * np.arange(20, 120)
    wave = np.cos(2 * np.pi * share / stride * np.arange(600))
    assert least <= sampled(wave, rows, stride).std() * np.sqrt(2) <= most


def test_a_jump_does_not_ring_and_steady_travel_is_kept_to_the_ends():
    frames, rows = np.arange(100.0), np.linspace(0, 99, 23)
    jump, line = sampled(np.column_stack([frames > 50, 3 * frames]), rows, 4.5).T
    assert np.abs(jump[np.abs(rows - 50.5) > 7] % 1).max() < 1e-9
    assert np.diff(jump).min() > -1e-9
    assert line == pytest.approx(3 * rows)


def test_the_cubic_is_exact_on_a_parabola():
    rows = np.linspace(1, 8, 30)
    assert cubic(np.arange(10.0) ** 2, rows) == pytest.approx(rows**2)


CASES = {
    "a lower rate": ("retime", None, {"fps": 30}),
    "a higher speed": ("retime", None, {"speed": 4}),
    "a warp": ("warp", None, {"keys": "3.9=0.975"}),
    "a blend": ("blend", 30, {"weight": 1}),
    "a join": ("join", 30, {}),
    "a layer": ("add", 30, {"reference": "mean"}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_buzz_does_not_become_a_nod(case):
    name, slower, options = CASES[case]
    first = [walk(fps=slower)] if slower else []
    calm, shaken = (
        edited(name, *first, source, clean=False, **options).clip
        for source in (walk(fps=120), buzzing())
    )
    assert np.quantile(nod(shaken), 0.8) < np.quantile(nod(calm), 0.8) + 0.15


def test_a_loop_is_filtered_across_its_seam_and_along_a_path():
    cycle = edited("loop", walk(fps=120), span="cycle").gait
    cycle = buzzing(repeated(cycle, 1), hertz=31 * 120 / cycle.loop.period)
    lower = edited("retime", cycle, fps=30, clean=False)
    quick = edited("follow", cycle, path="0,0; 6,0", speed="5", clean=False)
    assert lower.gait.loop
    assert max(nod(lower.clip).max(), nod(quick.clip).max()) < nod(walk(fps=120).clip).max() + 0.2


@pytest.mark.parametrize("fps", [30, 15])
def test_planted_feet_stay_where_they_are(fps):
    source, stride = walk(fps=120), 120 // fps
    lower = edited("retime", source, fps=fps, clean=False).clip
    for clip in (lower, filtered_for(source, fps)[::stride]):
        gaps = source.with_clip(clip).points - source.points[::stride]
        assert rot.norm(gaps)[source.contacts.down[::stride]].max() < 1.5e-3


def with_many_joints(gait, count=1000):
    clip, own = gait.clip, gait.clip.skeleton
    more = [*range(len(own)), *[own.names.index("Head")] * (count - len(own))]
    names = own.names + tuple(f"Hair{k}" for k in range(len(own), count))
    skeleton = Skeleton(
        names, tuple(own.parents[j] for j in more), own.offsets[more], own.tips[more]
    )
    wide = Clip(skeleton, clip.rotations[:, more], clip.translations[:, more], clip.fps)
    return gait.with_clip(wide)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("retime", {"speed": 0.01, "fps": 500}),
        ("warp", {"keys": "1=2000"}),
        ("join", {}),
        ("blend", {}),
    ],
)
def test_a_result_past_the_limit_is_refused_before_memory_is_taken(name, options):
    gaits = [with_many_joints(walk(fps=30))]
    if name in ("join", "blend"):
        gaits = [gaits[0].with_clip(replace(gaits[0].clip, fps=fps)) for fps in (2000, 1)]
    tracemalloc.start()
    try:
        with pytest.raises(FootslipError, match=r"1,000 joints.*40,000,000 joint-frames"):
            edited(name, *gaits, **options)
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()
