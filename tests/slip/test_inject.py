import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot
from footslip_addon.slip.inject import InjectSettings, inject
from footslip_addon.slip.measure.report import analyze

from ..support import reference
from ..support.samples import gait_of, opened, real, walk
from ..support.scoring import CMU_WALKS, Scored, added_per_step


@pytest.mark.parametrize("name", CMU_WALKS)
def test_amounts_land_on_real_walks(name, tmp_path):
    capture, out = opened(real(name)), tmp_path / "out.bvh"
    labels = Scored(real(name), capture.first_frame)
    for kind, mm in (("front", 21), ("front", -84), ("side", 6), ("side", -18)):
        result = inject(capture.gait, InjectSettings(**{kind: mm}))
        assert capture.save(result.clip, out) == ()
        assert result.amounts[0].measured == pytest.approx(mm, rel=0.05, abs=1)
        independent = added_per_step(labels, out, capture.space.metres_per_unit)[kind]
        assert independent == pytest.approx(mm, rel=0.05, abs=1)

    for speed in (0, 0.85, 2):
        capture.save(inject(capture.gait, InjectSettings(speed=speed)).clip, out)
        before, after = (
            reference.read(path).rows[capture.first_frame :] for path in (real(name), out)
        )
        moves = [np.diff(rows[:, [0, 2]], axis=0) for rows in (before, after)]
        np.testing.assert_allclose(moves[1], speed * moves[0], atol=1e-4)
        np.testing.assert_array_equal(after[:, 3:], before[:, 3:])


def test_cleaning_first_leaves_only_the_added_slip():
    result = inject(opened(real("cmu/02_01.bvh")).gait, InjectSettings(front=-11, clean_first=True))
    report = analyze(gait_of(result.clip))
    assert report.spread("slip_per_step_mm")["mean"] == pytest.approx(11, abs=0.5)
    assert {judged.step.direction for judged in report.steps} == {"moonwalking"}


@pytest.mark.parametrize("kind", ["front", "side"])
def test_slip_follows_the_heading_round_a_corner(kind):
    gait = opened(real("cmu_from_amc/16_17.bvh")).gait
    result = inject(gait, InjectSettings(clean_first=True, **{kind: 40}))
    steps = [j.step for j in analyze(gait_of(result.clip)).steps if j.step.stance.whole]
    assert [getattr(step, f"{kind}_mm") for step in steps] == pytest.approx([40] * 6, rel=0.15)


@pytest.mark.parametrize("degrees", [-12, 5])
def test_turning_swivels_the_body_by_the_amount_in_each_step(degrees):
    gait = walk(speed=1.3)
    turned = inject(gait, InjectSettings(turn=degrees)).clip
    yaw = rot.to_rotvec(
        rot.multiply(turned.rotations[-1, 0], rot.inverse(gait.clip.rotations[-1, 0]))
    )
    assert np.degrees(yaw[2]) == pytest.approx(degrees * gait.clip.times[-1] * 1.3 / 0.67, rel=0.02)
    assert np.sign(turned.translations[-1, 0, 0]) == np.sign(degrees)


def test_a_pop_is_one_jump_and_brings_no_slip():
    gait = walk()
    popped = inject(gait, InjectSettings(pop=15)).clip
    change = np.degrees(rot.angle_between(popped.rotations, gait.clip.rotations)).max(axis=1)
    jumps = np.sort(np.abs(np.diff(change)))
    assert jumps[-1] == pytest.approx(15)
    assert jumps[-2] < 2
    assert analyze(gait_of(popped)).spread("slip_mm")["max"] < 1


def test_travel_is_scaled_on_the_joint_that_carries_it():
    gait = opened(real("smpl/SMPL.bvh")).gait
    moved = inject(gait, InjectSettings(speed=0.5)).clip.translations != gait.clip.translations
    assert list(np.flatnonzero(moved.any(axis=(0, 2)))) == [1]


@pytest.mark.parametrize("kind", ["speed", "front", "side", "turn"])
def test_a_standing_figure_is_refused(kind):
    with pytest.raises(FootslipError, match=r"travel|walk"):
        inject(gait_of(walk().clip[np.zeros(60, int)]), InjectSettings(**{kind: 2}))


@pytest.mark.parametrize(("kind", "amount"), [("speed", 1.2), ("front", -40), ("side", 20)])
def test_one_cycle_on_the_spot_takes_slip_and_still_loops(kind, amount):
    """Its stride is known from the walk that it is cut from, and has two steps."""
    whole = walk().clip
    unlike = rot.angle_between(whole.rotations[0], whole.rotations[40:100]).mean(axis=1)
    cycle = whole[: 41 + unlike.argmin()].copy()
    length = cycle.translations[0, 0, 1] - cycle.translations[-1, 0, 1]
    cycle.translations[:, 0, 1] += np.linspace(0, length, len(cycle))
    cycle.rotations[-1], cycle.translations[-1] = cycle.rotations[0], cycle.translations[0]
    result = inject(gait_of(cycle), InjectSettings(**{kind: amount}))
    assert result.amounts[0].measured == pytest.approx(amount, rel=0.02)
    assert result.clip.translations[0] == pytest.approx(cycle.translations[0])
    added = (result.clip.translations - cycle.translations)[:, 0]
    stride = {"speed": 1.2 * length, "front": length - 2 * 0.04, "side": 0}[kind]
    assert added[-1] == pytest.approx([0, -stride, 0], abs=0.02)
    assert kind != "side" or np.ptp(added[:, 0]) > 0.01
    assert [note.code for note in result.notes] == ["given_travel"] * (kind != "side")


def test_a_walk_on_the_spot_that_is_no_loop_has_no_travel_to_scale():
    clip = walk().clip[:-17].copy()
    clip.translations[:, 0, 1] = 0
    with pytest.raises(FootslipError, match="does not travel"):
        inject(gait_of(clip), InjectSettings(speed=1.5))


def test_jumps_and_hops_are_refused_side_slip():
    with pytest.raises(FootslipError, match="irregular"):
        inject(opened(real("cmu/49_03.bvh")).gait, InjectSettings(side=6))
