"""Hand-keyed libraries, whose clips are short, quick, and often off the ground."""

from functools import cache

import numpy as np
import pytest

from footslip_addon.formats.cleaning import clean_capture
from footslip_addon.formats.load import open_captures
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion.clip import Pose
from footslip_addon.slip.clean.settings import CleanSettings
from footslip_addon.slip.measure.ground_speed import measure

from ..support.samples import beside, opened

KNIGHT, FLOOR_WORK = "characters/knight.glb", "characters/floor_work.glb"
GODOT = "mocap/skinned/AnimationLibrary_Godot_Standard.gltf"


@cache
def library(name):
    return open_captures(beside(name), ImportSettings())


def cleaned(name, clip):
    captures = library(name)
    capture = captures.capture(captures.file.clip_names.index(clip) if clip else 0)
    return capture, clean_capture(capture, CleanSettings())


def test_a_tall_boot_is_a_foot():
    capture = library(KNIGHT).capture(0)
    names = [capture.clip.skeleton.names[joint] for joint in capture.legs[0].joints]
    assert names == ["upperleg.l", "lowerleg.l", "foot.l", "toes.l"]


@pytest.mark.parametrize("way", ["Forward", "Backward", "Left", "Right"])
def test_a_dodge_starts_on_its_first_frame_and_keeps_its_travel(way):
    capture, result = cleaned(KNIGHT, f"Dodge_{way}")
    assert capture.first_frame == 0
    hip = capture.legs[0].hip
    before, after = (Pose(clip).position(hip)[:, :2] for clip in (capture.clip, result.clip))
    assert np.linalg.norm(before[-1] - before[0]) > 0.15
    np.testing.assert_allclose(after[-1] - after[0], before[-1] - before[0], atol=0.05)


@pytest.mark.parametrize(
    ("name", "clip"),
    [
        (FLOOR_WORK, "Levitate Idle"),
        ("characters/fox.glb", "Survey"),
    ],
)
def test_a_clip_with_nothing_to_plant_stays_where_it_is(name, clip):
    capture, result = cleaned(name, clip)
    np.testing.assert_array_equal(result.gait.pose.positions(), Pose(capture.clip).positions())


@pytest.mark.parametrize(
    ("name", "clip"), [(KNIGHT, "Jump_Idle"), (GODOT, "Jump_Start"), (FLOOR_WORK, "Kneeling Tired")]
)
def test_a_foot_that_hangs_through_the_floor_is_lifted_and_the_body_is_not(name, clip):
    capture, result = cleaned(name, clip)
    assert capture.gait.sole_heights.min() < -0.008 and result.gait.sole_heights.min() > -0.004
    hip = capture.legs[0].hip
    assert np.abs(result.gait.pose.position(hip) - capture.gait.pose.position(hip)).max() < 0.02


def test_a_cycle_is_not_levelled():
    _, result = cleaned("characters/cesium_man.gltf", "")
    assert not result.skipped
    assert "levelled" not in [note.code for note in result.notes]


def test_pushing_is_not_hanging_by_the_hands():
    capture, _ = cleaned(GODOT, "Push_Loop")
    assert capture.gait.contacts.down.any(axis=(1, 2)).mean() > 0.9


def test_a_cleanup_says_why_an_analysis_of_it_shows_less_slip():
    result = clean_capture(opened(beside("characters/fox.glb"), clip="Run"), CleanSettings())
    shown = measure(result.gait.redetected(result.clip)).slip_mm
    assert result.after_mm > shown + 10
    assert str(result.notes[-1]).startswith(f"Analyze shows {shown:.1f} mm")
