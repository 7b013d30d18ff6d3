"""A clip slips as far as its level says, or planning refuses it."""

import json
import re
import runpy
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from footslip_addon.experiment.sets import open_set
from footslip_addon.formats.bvh.convert import new_bvh
from footslip_addon.formats.bvh.file import write_bvh
from footslip_addon.study.plan import checks, motions
from footslip_addon.study.plan.motions import MotionCache

from ...support.experiments import unrendered_set
from ...support.samples import beside, real, slipping, walk
from ...support.studies import planned

LEVELS = "motion = 'a.bvh'\ncamera = 'side'\nrender.seconds = 1.5\ninject.front = [0, -5, -30]\n"


@pytest.fixture
def folder(tmp_path):
    """With a walk that glides by about 14 mm per step."""
    write_bvh(new_bvh(slipping(1.02, seconds=3).clip), tmp_path / "a.bvh")
    return tmp_path


def errors(plan):
    return [entry.error for entry in plan.entries]


def cleaned_first(plan):
    return {each.inject.clean_first for e in plan.entries for each in e.spec.shot.characters}


@pytest.fixture(scope="module")
def referee():
    return SimpleNamespace(**runpy.run_path(str(beside("scoring/referee.py"))))


def refereed(plan, folder, referee):
    """For each cell: (front mm, side mm, turn degrees) per step, and a step's length in mm.

    The referee finds when each ball rests in the first cell, and sees it move in the others.
    """
    cache, found, plants = MotionCache(), [], []
    for entry in plan.entries:
        placed = cache.place(entry.spec.shot.characters[0], entry.spec.times[-1])
        write_bvh(new_bvh(placed.gait.clip), folder / "shown.bvh")
        clip = referee.load(folder / "shown.bvh")
        joints, legs = referee.positions(clip) / 100, referee.legs(clip, ["LeftFoot", "RightFoot"])
        hips = joints[:, [legs[0][0], legs[1][0]]] * [1, 0, 1]
        left = hips[:, 0] - hips[:, 1]
        yaw = np.degrees(np.unwrap(np.arctan2(left[:, 0], left[:, 2])))
        if not plants:
            plants, first_yaw = referee.planted(joints, legs, clip.dt), yaw
            plants = [plant for plant in plants if (plant[2] - plant[1]) * clip.dt > 0.15]
            inner = sorted(start for _, start, _ in plants if start > 0.1 / clip.dt)
            step = (inner[2] - inner[0]) / 2  # frames
            travel = (hips[inner[2]] - hips[inner[0]]).mean(axis=0)
            ahead = travel / referee.norm(travel)
            leftward = np.cross([0, 1, 0], ahead)
        slips = [
            np.dot(joints[b - 1, legs[side][3]] - joints[a, legs[side][3]], axis) / (b - 1 - a)
            for side, a, b in plants
            for axis in (ahead, leftward * (-1) ** side)
        ]
        front, side = 1e3 * step * np.reshape(slips, (-1, 2)).mean(axis=0)
        turn = (yaw - first_yaw)[[inner[0], inner[2]]] @ [-0.5, 0.5]
        found.append((front, side, turn, 500 * referee.norm(travel)))
    return found


@pytest.mark.parametrize("name", ["cmu/07_01.bvh", "cmu/35_01.bvh", "cmu_from_amc/39_01.bvh"])
def test_a_captures_clips_slip_as_their_levels_say(name, tmp_path, referee):
    shutil.copy(real(name), tmp_path / "a.bvh")
    asked = ["front = 0", "front = -5", "front = 30", "side = -10", "speed = 0.9", "turn = 5"]
    levels = ", ".join(f"{{ inject.{each} }}" for each in asked)
    plan = planned(tmp_path, f"motion = 'a.bvh'\nrender.seconds = 2\nfactors.slip = [{levels}]")
    assert not any(errors(plan))
    none, back, forth, inwards, slowed, turned = refereed(plan, tmp_path, referee)
    assert none[:2] == pytest.approx((0, 0), abs=1)
    assert back[:2] == pytest.approx((-5, 0), abs=1)
    assert forth[:2] == pytest.approx((30, 0), abs=3)
    assert inwards[:2] == pytest.approx((0, -10), abs=3)
    assert slowed[0] == pytest.approx(-0.1 * none[3], rel=0.15)
    assert turned[2] == pytest.approx(5, rel=0.1)


@pytest.mark.parametrize("version", ["version = 2\n", "# no version\n"])
def test_a_study_with_levels_cleans_first_and_has_a_floor_that_cannot_alias(version, folder):
    plan = planned(folder, version + LEVELS)
    assert (cleaned_first(plan), plan.notes) == ({True}, [])
    assert {entry.spec.shot.stage.stage for entry in plan.entries} == {"irregular"}


def test_a_study_of_cleanups_keeps_the_motions_own_slip(folder):
    plan = planned(folder, "motion = 'a.bvh'\nrender.seconds = 1\nclean = ['none', 'kovar']")
    assert (cleaned_first(plan), plan.notes) == ({False}, [])


def test_levels_may_be_added_to_the_motions_own_slip_on_purpose(folder):
    plan = planned(folder, LEVELS + "inject.clean_first = false")
    assert cleaned_first(plan) == {False}
    assert re.fullmatch(
        r"a.bvh slips by 1[34]\.\d mm per step by itself, which adds.*", *plan.notes
    )


@pytest.mark.parametrize("most", [500, 1])
def test_version_1_is_refused_where_its_levels_would_be_wrong(most, folder, monkeypatch):
    monkeypatch.setattr(checks, "MOST_MEASURED", most)
    plan = planned(folder, "version = 1\n" + LEVELS)
    assert not plan.clips
    assert all("Write version = 2" in error for error in errors(plan))


def test_a_set_that_has_such_levels_already_goes_on_with_a_note(folder):
    plan = planned(folder, "version = 1\n" + LEVELS)
    zero, first, _ = (entry.key for entry in plan.entries)
    assert plan.resumed(zero.__eq__) is plan
    resumed = plan.resumed(first.__eq__)
    assert (len(resumed.clips), errors(resumed)) == (3, [""] * 3)
    assert resumed.notes[0].startswith("The set keeps clips that may mislead: a.bvh slips by")


def test_whoever_opens_such_a_set_is_told(folder):
    made = unrendered_set(folder, "version = 1\n" + LEVELS)
    manifest = json.loads((made / "manifest.json").read_bytes())
    for own, notes in ((0.4, 0), (13.5, 1)):
        for clip in manifest["clips"]:
            clip["front_mm"] = clip["factors"]["inject.front"] + own
        (made / "manifest.json").write_text(json.dumps(manifest))
        assert len(open_set(made).notes) == notes
    assert "front slip of -5 mm per step measures 8.5" in open_set(made).notes[0]


@pytest.mark.parametrize("gain", [-1, 0.7])
@pytest.mark.parametrize(
    ("kind", "amount"), [("front", 20), ("side", 10), ("speed", 0.9), ("turn", 5), ("pop", 10)]
)
def test_an_injection_of_the_wrong_size_or_direction_is_caught(
    kind, amount, gain, tmp_path, monkeypatch
):
    none, sound = float(kind == "speed"), motions.add_artifact

    def faulty(gait, name, asked, *rest):
        return sound(gait, name, none + gain * (asked - none), *rest)

    monkeypatch.setattr(motions, "add_artifact", faulty)
    plan = planned(tmp_path, f"render.seconds = 1\ninject.{kind} = [{none}, {amount}]")
    assert ["misses its level" in error for error in errors(plan)] == [False, True]


def test_a_small_level_beside_a_large_one_is_kept(tmp_path):
    assert len(planned(tmp_path, "inject = { front = [0, 1], side = 100 }").clips) == 2


def test_a_level_needs_steps_in_the_part_shown(tmp_path):
    rows = np.concatenate([np.zeros(120, int), np.arange(200)])
    write_bvh(new_bvh(walk().clip[rows]), tmp_path / "a.bvh")
    text = LEVELS.replace("motion = 'a.bvh'", "motion = { file = 'a.bvh', first_frame = 0 }")
    found = errors(planned(tmp_path, text))
    assert ["no walking steps" in error for error in found] == [False, True, True]


def test_levels_share_their_earlier_artifacts_and_come_out_as_if_made_alone(tmp_path, monkeypatch):
    measured, sound = [], motions.measure_steps
    monkeypatch.setattr(motions, "measure_steps", lambda gait: measured.append(gait) or sound(gait))
    plan = planned(tmp_path, "render.seconds = 1\ninject = { side = [4, 8, 12], front = [5, 9] }")
    assert len(plan.clips) == 6 and len(set(measured)) >= 2 * 6
    assert len(measured) < 5 * 6  # each clip alone takes 9
    spec = plan.entries[-1].spec.shot.characters[0]
    excerpt, shared = MotionCache().inject(spec, 1.0)
    alone = motions.inject(excerpt.gait, spec.inject, excerpt.shown)
    assert shared.amounts == alone.amounts
    assert np.array_equal(shared.clip.translations, alone.clip.translations)
