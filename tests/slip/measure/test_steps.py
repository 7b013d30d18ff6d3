from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.slip.contacts.foot import BALL
from footslip_addon.slip.measure.report import analyze
from footslip_addon.slip.measure.steps import measure_steps
from footslip_addon.slip.measure.thresholds import PUBLISHED

from ...support.samples import gait_of, walk


def whole_steps(clip):
    steps = [step for step in measure_steps(gait_of(clip)) if step.stance.whole]
    assert len(steps) >= 4
    return steps


def pushed(velocity, **settings):
    clip = walk(**settings).clip.copy()
    clip.translations[:, 0] += clip.times[:, None] * velocity
    return clip


@pytest.mark.parametrize("speed", [0.5, 1.2, 1.9])
def test_rolling_from_heel_to_ball_is_not_slip(speed):
    assert max(step.slip_mm for step in whole_steps(walk(speed=speed, seconds=6).clip)) < 0.5


@pytest.mark.parametrize("fps", [24, 60, 200])
@pytest.mark.parametrize(
    ("velocity", "directions"),
    [
        ((0, -0.1, 0), ("gliding", "gliding")),
        ((0, 0.1, 0), ("moonwalking", "moonwalking")),
        ((0.1, 0, 0), ("outwards", "inwards")),
    ],
)
def test_a_known_slide_is_measured_with_its_direction(fps, velocity, directions):
    step_time = 1.34 / 2 / 1.3
    for step in whole_steps(pushed(velocity, fps=fps, speed=1.3)):
        assert step.slip_per_step_mm == pytest.approx(100 * step_time, rel=0.05)
        assert step.slip_mm == pytest.approx(100 * step_time * 1.22, abs=2 + 200 / fps)
        assert step.direction == directions[step.stance.foot]


def test_slip_is_the_same_at_a_quarter_of_the_rate():
    fine = pushed((0, -0.1, 0), fps=240)
    clips = [replace(fine[first::4], fps=60) for first in range(4)]
    slips = [np.median([step.slip_mm for step in whole_steps(clip)]) for clip in (fine, *clips)]
    assert np.ptp(slips) < 0.4  # a frame's slide is 1.7 mm


def test_marker_jitter_does_not_add_up():
    clip = walk(fps=120).clip.copy()
    clip.translations[:, 0] += np.random.default_rng(4).normal(0, 0.001, (len(clip), 3))
    # Summed from frame to frame, this jitter would come to 140 mm in a stance.
    assert np.mean([step.slip_mm for step in whole_steps(clip)]) < 3


def test_pivoting_on_the_ball_is_not_slip():
    gait = walk()
    clip, ball = gait.clip[np.full(60, 15)], gait.points[15, 0, BALL]
    turn = rot.about_axis(rot.UP, np.linspace(0, 1.2, 60))
    clip.rotations[:, 0] = rot.multiply(turn, clip.rotations[:, 0])
    clip.translations[:, 0] = ball + rot.rotate(turn, clip.translations[:, 0] - ball)
    (step,) = (step for step in measure_steps(gait_of(clip)) if step.stance.foot == 0)
    assert step.slip_mm < 1
    assert step.turn_deg > 30


@pytest.mark.parametrize(
    ("direction", "levels"), [("gliding", (84, 111, 196)), ("moonwalking", (21, 30, 60))]
)
def test_probabilities_reproduce_the_levels_that_prazak_prints(direction, levels):
    chances = [PUBLISHED["plain"].judge(direction, mm, 742).probability for mm in levels]
    assert chances == pytest.approx([0.5, 0.75, 0.99], abs=0.002)


def test_each_context_is_judged_apart_and_only_where_it_was_measured():
    slowed, hastened = (analyze(gait_of(pushed((0, y, 0)))).steps[2] for y in (0.3, -0.1))
    assert slowed.noticeable_on == ["grid", "plain", "still-camera"]  # by 25%
    assert hastened.noticeable_on == ["grid"]
    assert hastened.verdicts["still-camera"] is None


@pytest.mark.parametrize("frames", [1, 2, 3, 9])
def test_the_shortest_clips_have_a_report(frames):
    assert analyze(gait_of(walk().clip[:frames])).spread("slip_mm")["max"] < 1


def test_slow_motion_has_the_same_slip_per_step():
    clip = pushed((0, -0.1, 0))
    usual, slow = (whole_steps(replace(clip, fps=fps))[1].slip_per_step_mm for fps in (60, 15))
    assert slow == pytest.approx(usual, rel=0.1)
