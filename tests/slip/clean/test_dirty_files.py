"""Each input in the `dirty` folder beside FOOTSLIP_TEST_DATA gives its right value.

What is written is read by the reference reader, and judged against the motion in `truth`.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from footslip_addon.cli.main import main
from footslip_addon.slip.clean.result import CleanResult
from footslip_addon.slip.clean.settings import CleanInputs
from footslip_addon.slip.measure.skating import measure_skating

from ...support import reference
from ...support.damage import LEG_JOINTS
from ...support.samples import DATA, cleaned, opened
from ...support.scoring import SIDES, Scored, length

DIRTY = Path(DATA or ".").resolve().parent / "dirty"
pytestmark = pytest.mark.skipif(
    not (DATA and DIRTY.is_dir()), reason="there is no dirty folder beside FOOTSLIP_TEST_DATA"
)


@dataclass
class Case:
    given: Path
    out: Path
    result: CleanResult

    def against_truth(self):
        """The labelled truth, and the joints of the input and of the result at its scale."""
        truth = Scored(DIRTY / "truth" / self.given.name, 0)
        return truth, truth.read(self.given), truth.read(self.out)

    def moved(self, start=0):
        """The farthest that a joint went, in the file's units."""
        return length(reference.read(self.out).heads - reference.read(self.given).heads)[
            start:
        ].max()


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dirty")

    @cache
    def run(name):
        capture = opened(given := DIRTY / f"{name}.bvh")
        result = cleaned(capture.gait, CleanInputs(capture.frame_numbers))
        capture.save(result.clip, folder / given.name)
        return Case(given, folder / given.name, result)

    return run


def ball_heights_mm(truth, joints):
    return 1e3 * np.array([np.median(joints[s + "ToeBase"][a:b, 2]) for s, a, b in truth.runs])


@pytest.mark.parametrize(
    "name", ["standing_noise", "standing_slight_noise", "root_jitter", "standing_drift"]
)
def test_a_stand_is_two_still_stances(case, name):
    truth, _, out = case(name).against_truth()
    assert max(truth.slips_mm(out)) < 5
    assert len(opened(case(name).out).gait.stances) == 2


@pytest.mark.parametrize("name", ["standing_noise", "standing_slight_noise"])
def test_noisy_knees_snap_no_more_than_they_did(case, name):
    truth, given, out = case(name).against_truth()
    assert truth.snap(out) <= truth.snap(given)


def test_root_jitter_leaves_the_knees_calm(case):
    truth, _, out = case("root_jitter").against_truth()
    assert truth.snap(out) * (truth.fps / round(0.05 * truth.fps)) ** 2 < 20  # rad/s²


def test_wandering_root(case):
    truth, _, out = case("wandering_root").against_truth()
    assert np.mean(truth.slips_mm(out)) < 5


def test_pinned_hips_rise_and_fall_over_still_feet(case):
    truth, _, out = case("hips_pinned").against_truth()
    error = (out["Hips"] - truth.joints["Hips"])[:, 2]
    assert np.abs(error - np.median(error)).max() < 0.06
    across = (out["Hips"] - truth.joints["Hips"])[:25, :2]  # until it leaves the ground
    assert length(across - across[0]).max() < 0.02
    assert np.mean(truth.slips_mm(out)) < 5
    assert np.ptp(ball_heights_mm(truth, out)) < 15


def test_flip_glitch(case):
    truth, given, out = case("flip_glitch").against_truth()
    got, wrong, right = (
        np.array([each[name] - each["Hips"] for name in LEG_JOINTS])
        for each in (out, given, truth.joints)
    )
    bad = np.flatnonzero(length(wrong - right).max(axis=0) > 0.1)
    assert case("flip_glitch").result.notes[0].figures["spans"] == [(bad[0], bad[-1])]
    assert length(got - right).max() < 0.1
    assert np.mean(truth.slips_mm(out)) < 5


def test_nan_on_end_joints(case):
    assert np.isfinite(reference.read(case("nan_on_end_joints").out).rows).all()
    assert "Head" in " ".join(map(str, opened(DIRTY / "nan_on_end_joints.bvh").notes))


@pytest.mark.parametrize("name", ["sunk", "short_legs", "tilted_world"])
def test_the_feet_end_on_a_level_floor(case, name):
    truth, _, out = case(name).against_truth()
    heights = ball_heights_mm(truth, out)
    assert 0 < heights.min() <= heights.max() < 50  # a ball joint is a little over its sole
    assert np.abs(heights - np.median(heights)).mean() < 8
    assert np.mean(truth.slips_mm(out)) < 5


def test_the_penetration_of_the_sunk_walk_is_reported(case):
    truth, given, _ = case("sunk").against_truth()
    depth = -np.median(ball_heights_mm(truth, given))
    reported = measure_skating(opened(case("sunk").given).gait).as_json()["sole_skating"]
    assert 0 < depth < reported["penetration_mm"] < depth + 40


def test_the_tilted_body_stands_upright_again(case):
    truth, _, out = case("tilted_world").against_truth()
    got, right = ((each["Head"] - each["Hips"]).mean(axis=0) for each in (out, truth.joints))
    assert np.degrees(np.arccos(got @ right / length(got) / length(right))) < 2


@pytest.mark.parametrize("name", ["dangling_feet", "lying_heel_slide"])
def test_feet_that_bear_no_weight_are_unchanged(case, name):
    assert case(name).moved() < 1e-4
    assert not case(name).result.steps


def test_walk_then_dangle(case):
    assert len(case("walk_then_dangle").result.steps) == 5
    assert case("walk_then_dangle").moved(start=150) < 1e-4


def test_a_bird_stands_on_its_toes(case):
    read = reference.read(case("bird_leg").out)
    hip = read.at("Bip01_L_Thigh")[:, 1].mean()
    assert abs(np.quantile(read.at("Bip01_L_Toe0")[:, 1], 0.2)) < 0.06 * hip
    assert abs(opened(case("bird_leg").given).space.floor) < 0.03


def test_a_collapsed_rest_pose_becomes_a_t(tmp_path):
    out = tmp_path / "t.bvh"
    assert (
        main(["edit", "repose", str(DIRTY / "collapsed_rest.bvh"), "--rest", "t", "-o", str(out)])
        == 0
    )
    read = reference.read(out)
    offsets = dict(zip(read.names, read.offsets, strict=True))
    for side in SIDES:
        shin, forearm = offsets[f"{side}Foot"], offsets[f"{side}Hand"]
        assert -shin[1] > 0.98 * length(shin)
        assert abs(forearm[1]) < 0.1 * length(forearm)
    assert offsets["Spine1"][1] > 0.9 * length(offsets["Spine1"])
    assert offsets["LeftHand"] @ offsets["RightHand"] < 0
