import json
from dataclasses import replace

import numpy as np
import pytest

import footslip
from footslip_addon.cli.main import main
from footslip_addon.edit.retarget.character import character_of
from footslip_addon.edit.retarget.retarget import RetargetSettings, retarget
from footslip_addon.formats.cleaning import clean_capture
from footslip_addon.formats.save import save_clips
from footslip_addon.motion.clip import Pose
from footslip_addon.slip.clean.hands import cleanup
from footslip_addon.slip.clean.hands.cleanup import clean_body
from footslip_addon.slip.clean.settings import CleanInputs, CleanSettings
from footslip_addon.slip.clean.terrain import Surface
from footslip_addon.slip.contacts.floor_work import find_floor_work
from footslip_addon.slip.contacts.gait import detect_gait
from footslip_addon.slip.contacts.legs import pelvis
from footslip_addon.slip.local.clean_region import clean_region
from footslip_addon.slip.local.move_step import move_step
from footslip_addon.slip.local.region import around_step, find_limbs, within_frames

from ...support.crawls import FPS, SPEED, crawl, faster, labels, leaning, push_ups, worst_mm, wrists
from ...support.samples import beside, cleaned, gait_of, opened, real, slipping, walk

RUNS = labels(wrists(crawl()), FPS)
KNEES, TOES = ("LeftLeg", "RightLeg"), ("LeftToeBase", "RightToeBase")
GROUNDS = {  # the clips face along -Y
    "deck": lambda points: 0.3 + 0 * points[..., 1],
    "up": lambda points: -0.36 * points[..., 1],
    "down": lambda points: 0.27 * points[..., 1] + 0.1 * points[..., 0],
    "foot of a ramp": lambda points: 0.27 * (-points[..., 1] - 0.7).clip(0),
}


def whole(clip, surface=None, **settings):
    return clean_body(gait_of(clip), CleanSettings(**settings), CleanInputs(surface=surface))


def codes(result):
    return [note.code for note in result.notes]


def test_a_crawls_hands_and_knees_are_found_and_a_sound_one_is_left():
    work = find_floor_work(gait_of(crawl()))
    assert len(work.hands.stances) == len(RUNS) == 6
    assert all(work.hands.contacts.down[span, k].any(axis=1).all() for k, span in RUNS)
    assert not work.hands.contacts.down[wrists(crawl())[..., 2] > 0.1].any()
    assert {touch.name for touch in work.touches} == {"left knee", "right knee"}
    assert whole(crawl()).clip is crawl()


@pytest.mark.parametrize("factor", [0.8, 1.2])
def test_hands_are_held_by_the_arms_alone(factor):
    given = faster(crawl(), factor)
    result = whole(given)
    assert worst_mm(wrists(given), RUNS) > 30
    assert worst_mm(wrists(result.clip), RUNS) < 1
    assert result.hands_mm[0] > 25 and result.hands_mm[1] < 1
    assert np.allclose(result.clip.translations, given.translations)
    bends = [np.abs(np.diff(wrists(clip), 2, axis=0)).max() for clip in (given, result.clip)]
    assert bends[1] < 1.2 * bends[0]
    assert whole(result.clip).skipped


def over(ground, clip, *names):
    points = wrists(clip, *names)
    return points[..., 2] - ground(points)


@pytest.mark.parametrize("name", GROUNDS)
def test_a_level_crawl_is_set_on_a_mesh(name):
    ground, given = GROUNDS[name], faster(crawl(), 1.2)
    result = whole(given, Surface(ground))
    hands, knees = over(ground, result.clip), over(ground, result.clip, KNEES)
    assert worst_mm(wrists(result.clip), RUNS) < 2
    assert all(np.abs(hands[span, k] - 0.04).max() < 0.008 for k, span in RUNS)
    assert hands.min() > 0.015
    assert np.abs(knees - wrists(given, KNEES)[..., 2] - 0.005).max() < 0.01
    assert (
        over(ground, result.clip, TOES).min() > min(wrists(given, TOES)[..., 2].min(), 0.05) - 0.006
    )
    assert len(find_floor_work(result.gait, 0, Surface(ground)).hands.stances) == len(RUNS)
    again = whole(result.clip, Surface(ground)).clip
    assert np.abs(Pose(again).positions() - result.gait.pose.positions()).max() < 0.01


@pytest.mark.parametrize("name", [None, "up"])
def test_push_ups_keep_their_hands_and_toes(name):
    given, ground = push_ups(), GROUNDS.get(name, lambda points: 0.0)
    given.translations[:, 0, 1] += 0.03 * given.times
    clip = whole(given, name and Surface(ground)).clip
    assert np.ptp(wrists(clip), axis=0).max() < 0.002
    assert np.ptp(wrists(clip, TOES), axis=0).max() < 0.004
    assert np.abs(over(ground, clip) - 0.04).max() < 0.008


def test_a_crawl_on_the_spot_is_tilted_to_a_ramp():
    ground, runs = GROUNDS["up"], labels(wrists(crawl(31)), FPS)
    clip = whole(faster(crawl(31), 0), Surface(ground), in_place=True).clip
    assert all(np.abs(over(ground, clip)[span, k] - 0.04).max() < 0.008 for k, span in runs)
    assert np.abs(over(ground, clip, KNEES) - 0.063).max() < 0.005
    assert np.ptp(clip.translations[:, 0], axis=0).max() < 0.003


def test_a_level_walk_through_a_ramp_neither_kneels_nor_leans_on_it():
    work = find_floor_work(walk(seconds=3), 0, Surface(GROUNDS["up"]))
    assert not work.hands and not work.touches


def test_one_step_of_a_hand_is_cleaned_or_moved_alone():
    gait, (hand, span) = gait_of(faster(crawl(), 1.2)), RUNS[1]
    limbs, before = find_limbs(gait).limbs, wrists(gait.clip)
    stance = next(s for s in limbs.stances if s.foot == 2 + hand and s.start <= span.start < s.stop)
    region = around_step(gait, stance)
    cleaned = clean_region(region, CleanSettings(), CleanInputs()).clip
    assert worst_mm(wrists(cleaned), RUNS[1:2]) < 1
    moved = move_step(region, np.array([0.04, 0, 0]), 0)
    assert np.allclose(wrists(moved)[span, hand] - before[span, hand], (0.04, 0, 0), atol=5e-4)
    for clip in (cleaned, moved):
        assert all(np.allclose(wrists(clip)[s, k], before[s, k], atol=5e-4) for k, s in RUNS[::2])
        assert np.allclose(wrists(clip, KNEES), wrists(gait.clip, KNEES), atol=2e-3)


def test_the_hands_within_a_range_are_cleaned():
    gait, frames = gait_of(faster(crawl(), 1.2)), abs(np.arange(76) - 35) < 28
    clip = clean_region(within_frames(gait, frames), CleanSettings(), CleanInputs()).clip
    assert worst_mm(wrists(clip), [run for run in RUNS if frames[run[1]].all()]) < 1
    assert np.array_equal(clip.rotations[~frames], gait.clip.rotations[~frames])


def test_a_range_names_a_hand():
    given = faster(crawl(), 1.2)
    after = wrists(whole(given, ranges="left hand=0, right=0").clip)
    assert np.allclose(after[:, 0], wrists(given)[:, 0])
    assert worst_mm(after, [run for run in RUNS if run[0] == 1]) < 1


def test_a_looping_crawl_keeps_its_seam():
    result = whole(faster(crawl(31), 1.2))
    assert worst_mm(wrists(result.clip), labels(wrists(crawl(31)), FPS)) < 1
    assert np.allclose(result.clip.rotations[0], result.clip.rotations[-1], atol=1e-5)


def test_a_crawl_on_the_spot_is_given_its_speed_or_cleaned_against_it():
    given = faster(crawl(), 0)
    assert "hands_on_the_spot" in codes(left := whole(given)) and left.clip is given
    assert worst_mm(wrists(whole(given, method="root").clip), RUNS) < 5
    in_place = whole(given, in_place=True)
    assert in_place.notes[-1].figures["speed"] == pytest.approx(SPEED, rel=0.05)
    assert np.ptp(in_place.clip.translations[:, 0], axis=0).max() < 1e-6


@pytest.mark.parametrize("deck", [None, Surface(GROUNDS["deck"])])
def test_a_resting_hand_stays_when_the_hips_shift(deck):
    given = leaning()
    assert np.ptp(wrists(cleaned(gait_of(given)).clip)[:, 0], axis=0).max() > 0.004
    result = whole(given, deck)
    assert np.ptp(wrists(result.clip)[:, 0], axis=0).max() < 0.0005
    assert result.after_mm < 1 and result.hands is None


@pytest.mark.parametrize("rail", [(0.35, -0.25, 1.15), (0.27, -0.37, 1.15)])
def test_a_resting_hand_stays_when_a_step_is_moved(rail):
    gait = gait_of(leaning(rail))
    moved = move_step(around_step(gait, gait.stances[0]), np.array([0, 0.12, 0]), 0)
    change = np.abs(wrists(moved) - wrists(gait.clip)).max(axis=(0, 2))
    assert change[0] < 0.0005 and change[1] > 0.01


def test_a_cleanup_that_would_sink_a_knee_is_not_made(monkeypatch):
    def sinking(gait, settings, inputs):
        result = cleaned(gait)
        hips = np.outer(inputs.strengths(gait, settings)[:, 0], (0, 0, -0.03))
        clip = gait.clip.copy()
        clip.translations[:, 0] += hips
        return replace(result, gait=gait.with_clip(clip), hips=hips, skipped=False, notes=())

    monkeypatch.setattr(cleanup, "clean", sinking)
    result, knee = whole(crawl()), crawl().skeleton.names.index("LeftLeg")
    assert "touch_spared" in codes(result)
    assert np.allclose(result.gait.pose.position(knee), Pose(crawl()).position(knee), atol=1e-3)


def test_a_walk_is_cleaned_exactly_as_its_feet_are():
    result, feet = whole(slipping().clip), cleaned(slipping())
    assert np.array_equal(result.clip.rotations, feet.clip.rotations)
    assert result.summary() == feet.summary()


@pytest.mark.parametrize("name", ["cmu/143_35.bvh", "cmu/02_04.bvh"])
def test_dances_and_jumps_gain_no_hand(name):
    assert find_floor_work(opened(real(name)).gait).hands is None


@pytest.mark.parametrize(
    ("file", "clip", "names", "label", "most"),
    [
        ("characters/floor_work.glb", "Crawl RM", ("hand_l", "hand_r"), (0.1, 0.5), 5),
        ("formats/cmu_49_08_cartwheel.fbx", "", ("LeftHand", "RightHand"), (0.25, 0.8), 10),
    ],
)
def test_real_hands_are_held_with_the_root_too_fast(file, clip, names, label, most):
    capture = opened(beside(file), clip=clip)
    true, legs = capture.gait.clip, capture.legs
    runs = labels(wrists(true, names), true.fps, *label, seconds=0.05)
    given = faster(true, 1.2, pelvis(true.skeleton, legs))
    capture = replace(capture, clip=capture.clip.ending_with(given))
    result = clean_capture(capture, CleanSettings())
    assert worst_mm(wrists(given, names), runs) > 30
    assert worst_mm(wrists(result.clip, names), runs) < most
    assert result.after_mm < 2 and not {"touch_harmed", "touch_spared"} & set(codes(result))


def test_a_real_crawls_elbows_drag_no_farther_and_a_dragged_hand_is_held_if_marked():
    capture = opened(beside("characters/floor_work.glb"), clip="Crawl RM")
    given, result = capture.gait.clip, clean_capture(capture, CleanSettings())
    elbows = [x for x in find_floor_work(capture.gait).touches if x.name.endswith("elbow")]
    assert len(elbows) == 4 and result.hands_mm[1] < 1
    assert all(x.slip(Pose(result.clip)) < x.slip(Pose(given)) + 0.001 for x in elbows)
    # The root goes more than twice as far as each arm pulls, which is left unless it is marked.
    assert [doubt.note.code for doubt in result.doubts] == ["hand_slides"]
    pulls = ((0, 0, 4), (0, 18, 41), (1, 0, 21), (1, 39, 41))
    marked = clean_body(replace(capture.gait, hand_spans=pulls), CleanSettings(), CleanInputs())
    slides = [np.ptp(wrists(x.clip, ("hand_l",))[19:39], axis=0).max() for x in (result, marked)]
    assert slides[0] > 0.4 and slides[1] < 0.01


def test_a_retarget_plants_the_hands_of_shorter_arms():
    own = walk(seconds=1).clip
    arms = [j for j, name in enumerate(own.skeleton.names) if name.endswith(("ForeArm", "Hand"))]
    scale = np.where(np.isin(np.arange(len(own.skeleton)), arms), 0.88, 1)[:, None]
    body = replace(own.skeleton, offsets=own.skeleton.offsets * scale)
    short = replace(own, skeleton=body, translations=own.translations * scale)
    source = character_of(detect_gait(crawl(), walk(seconds=1).legs), modelled=True)
    target = character_of(gait_of(short), modelled=True)
    loose, held = (
        wrists(retarget(source, target, RetargetSettings(clean=clean)).clip)
        for clean in (False, True)
    )
    assert worst_mm(loose, RUNS) > 15
    assert worst_mm(held, RUNS) < 2
    assert all(np.abs(held[span, k, 2] - 0.04).max() < 0.01 for k, span in RUNS)


def test_the_command_and_the_api_report_hands(tmp_path, capsys):
    file, page = tmp_path / "crawl.glb", tmp_path / "report.html"
    out = tmp_path / "out.glb"
    save_clips({"Crawl": faster(crawl(), 1.2)}, file)
    assert main(["inspect", str(file), "--report", str(page), "--fail-above", "10"]) == 1
    said = capsys.readouterr()
    assert "6 hand contacts" in said.out and "left knee" in said.out and "A hand slips" in said.err
    assert page.read_text(encoding="utf-8").count(">right hand<") == 3
    assert not main(["clean", str(file), "-o", str(out), "--json"])
    figures = json.loads(capsys.readouterr().out)
    assert figures["changed"] and figures["hands_before_mm"] > 25 > 1 > figures["hands_after_mm"]
    report = footslip.inspect(footslip.load(out))
    assert len(report.hands) == 6 and max(hand.slip_mm for hand in report.hands) < 1
    assert footslip.clean(footslip.load(file)).hands_after_mm == figures["hands_after_mm"]
