"""A cycle on the spot is judged against its own ground speed."""

import json
from dataclasses import replace

import numpy as np
import pytest

import footslip_addon.api as footslip
from footslip_addon.cli.main import main
from footslip_addon.edit.retarget.bone_map import BoneMap
from footslip_addon.edit.retarget.character_file import open_character
from footslip_addon.edit.retarget.retarget import RetargetSettings
from footslip_addon.formats.save import save_clips
from footslip_addon.motion import rotations as rot
from footslip_addon.motion import signals
from footslip_addon.slip.measure.ground_speed import ground_speed, measure
from footslip_addon.slip.measure.report import analyze

from ...support.edits import edited
from ...support.samples import beside, cleaned, gait_of, opened, real, slipping, walk

KNIGHT = "characters/knight.glb"


def on_a_treadmill(gait, speed):
    clip = gait.clip.copy()
    clip.translations[:, 0, 1] += speed * clip.times
    return gait_of(clip)


def afresh(gait):
    return gait.redetected(gait.clip)


@pytest.mark.parametrize("speed", [0.7, 1.5])
def test_a_planted_walk_on_a_treadmill_has_its_speed_and_no_slip(speed):
    spot = on_a_treadmill(walk(speed=speed, fps=30), speed)
    assert ground_speed(spot) == pytest.approx(speed, rel=0.002)
    assert analyze(spot).spread("slip_mm")["max"] < 1
    assert ground_speed(walk(speed=speed, fps=30)) is None


def test_a_foot_that_is_off_the_ground_speed_still_slips():
    clip = on_a_treadmill(walk(fps=30), 1.2).clip.copy()
    clip.translations[:, 0, 0] += 0.02 * np.sin(9 * clip.times)
    assert 20 < measure(gait_of(clip)).slip_mm < 50
    result = edited("smooth", gait_of(clip), clean=False)
    assert result.slip.figures["mm"] > 15
    assert "ground speed of 1.2" in str(result.notes[0])


def test_a_capture_that_lost_its_root_is_measured_on_a_still_floor():
    clip = walk(fps=30).clip.copy()
    clip.translations[:, 0] = clip.translations[0, 0]
    report = analyze(gait_of(clip))
    assert (report.ground_speed, report.spread("slip_mm")["mean"] > 400) == (None, True)
    assert "root never moves" in report.remarks[0]


def test_the_command_and_the_api_go_by_the_ground_speed(tmp_path, capsys):
    file, page = tmp_path / "spot.bvh", tmp_path / "spot.html"
    save_clips({"spot": on_a_treadmill(walk(fps=30), 1.2).clip}, file)
    assert main(["inspect", str(file), "--json", "--fail-above", "2", "--report", str(page)]) == 0
    assert json.loads(capsys.readouterr().out)["ground_speed"] == pytest.approx(1.2, abs=0.005)
    assert "ground speed of 1.2 m/s" in page.read_text("utf-8")
    report = footslip.inspect(footslip.load(file))
    assert report.ground_speed == pytest.approx(1.2, abs=0.005)
    assert str(report).endswith("against a ground speed of 1.2 m/s")


@pytest.mark.parametrize("degrees", [0, 0.8, 2.5])
@pytest.mark.parametrize("travels", [False, True])
def test_in_place_keeps_a_seam_that_was_matched_by_eye(degrees, travels):
    lap = slipping(1.15 * travels, speed=1.3, fps=1.3 * 31 / 1.34).clip[5:37].copy()
    ways = rot.unit(np.random.default_rng(1).normal(size=(len(lap.skeleton) - 1, 3)))
    astray = np.linspace(0, np.radians(degrees), len(lap))[:, None, None] * ways
    lap.rotations[:, 1:] = rot.multiply(lap.rotations[:, 1:], rot.from_rotvec(astray))
    result = cleaned(gait := gait_of(lap), in_place=True)
    before, after = (np.subtract(*each.points[[0, -1]]) for each in (gait, result.gait))
    before -= np.subtract(*lap.translations[[0, -1], 0])
    assert (rot.norm(after) < rot.norm(before) + 0.001).all()
    assert rot.norm(np.subtract(*result.clip.translations[[0, -1], 0])) < 0.0005
    assert measure(afresh(result.gait)).slip_mm <= result.after_mm < 2


@pytest.mark.parametrize("name", ["cmu/02_01.bvh", "cmu_from_amc/16_17.bvh"])
def test_a_capture_that_was_cleaned_in_place_needs_no_second_cleanup(name):
    gait = opened(real(name)).gait
    first = cleaned(gait_of(replace(gait.clip[::4], fps=gait.clip.fps / 4)), in_place=True)
    assert cleaned(afresh(first.gait)).before_mm < first.after_mm + 0.1 < 3


@pytest.mark.parametrize(
    ("file", "clip"),
    [("characters/cesium_man.gltf", ""), (KNIGHT, "Running_B"), (KNIGHT, "Running_Strafe_Left")],
)
def test_a_game_cycle_is_inspected_as_the_cleanup_reported_it(file, clip):
    gait = opened(beside(file), clip=clip).gait
    result = cleaned(gait)
    assert measure(afresh(result.gait)).slip_mm < result.after_mm + 0.1 < 2
    assert result.gait.sole_heights.min() > -0.003
    assert not clip or not {"raised", "lowered"} & {note.code for note in result.notes}


@pytest.mark.parametrize("clip", ["Walking_A", "Running_A"])
def test_root_motion_has_the_speed_and_the_slip_that_were_shown_for_the_cycle(clip):
    shown = measure(gait := opened(beside(KNIGHT), clip=clip).gait)
    result = cleaned(gait, method="root")
    hips = result.gait.pose.position(gait.legs[0].hip)
    assert rot.norm(hips[-1] - hips[0]) / gait.clip.times[-1] == pytest.approx(
        shown.ground_speed, rel=0.002
    )
    assert str(result.notes[0]) == f"It now travels at {shown.ground_speed:.3g} m/s."
    assert result.after_mm - 0.1 < result.before_mm == shown.slip_mm


def test_a_keyed_run_is_planted_on_another_character():
    man = open_character(beside("characters/man.glb"), BoneMap())
    result = man.retarget(opened(beside(KNIGHT), clip="Running_A"), RetargetSettings()).result
    assert measure(afresh(result.gait)).slip_mm < result.slip.figures["after_mm"] + 0.1 < 2


def test_a_fitted_polyline_is_the_least_squares_one():
    values, frames = np.random.default_rng(0).normal(size=(41, 2)), np.arange(41)
    hats = np.column_stack([np.interp(frames, frames[::10], row) for row in np.eye(5)])
    expected = hats @ np.linalg.lstsq(hats, values, rcond=None)[0]
    np.testing.assert_allclose(signals.fit_polyline(values, 10), expected, atol=1e-9)
