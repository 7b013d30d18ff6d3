from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.stimuli.soccer import player_body
from footslip_addon.stimuli.soccer.animation import find_kicks
from footslip_addon.stimuli.soccer.generator import Simulation, generate_match
from footslip_addon.stimuli.soccer.load import load_tracks
from footslip_addon.stimuli.soccer.settings import MatchSettings
from footslip_addon.stimuli.soccer.tracks import Tracks

from ...support.tracks import animated, attack, game

LEVELS = ("full", "kick", "run", "none")


def alone(path, ball=(40, 0), kicks=(), facing=np.nan, seconds=6):
    """One player, whose path is a function of time to complex places."""
    times = np.arange(10 * seconds + 1) / 10
    places = np.stack([(z := path(times) + 0j).real, z.imag], axis=-1)[:, None]
    kicked = np.isin(np.arange(len(times)), kicks)[:, None]
    ball, facing = np.zeros((len(times), 2)) + ball, np.full(kicked.shape, facing)
    return Tracks(np.arange(len(times)), times, [("a", "1")], places, facing, ball, kicked)


def in_world(player, joint, point):
    local = Pose(player.clip).point(player_body.JOINT[joint], point)
    return player.places + rot.rotate(rot.about_axis(rot.UP, player.yaws), local)


def test_the_figure_has_fifteen_boxes_and_the_cycle_thirty_poses():
    assert (len(player_body.SIZES), len(player_body.CYCLE) - 1) == (15, 30)
    assert player_body.CYCLE[0] == pytest.approx(player_body.CYCLE[-1], abs=1e-9)


@pytest.mark.parametrize(
    "path",
    [
        lambda t: 1.2 * t,
        lambda t: 7 * t,
        lambda t: 0.6 * t**2,
        lambda t: 4 * np.exp(1j * t),
        lambda t: 5 * np.sin(t),
    ],
)
def test_a_foot_on_the_ground_stands_still_at_any_speed_and_in_turns(path):
    (player,) = animated(alone(path), fps=120, detail="run").players
    for side in ("Left", "Right"):
        toe = in_world(player, f"{side}Foot", player_body.TOE)[60:-60]
        down = (toe[1:, 2] < 1e-6) & (toe[:-1, 2] < 1e-6)
        assert 0.12 < down.mean() < 0.7
        assert rot.norm(np.diff(toe, axis=0))[down].max() < 1e-4
        assert toe[:, 2].min() > -1e-6


def test_the_phase_goes_by_displacement_and_the_arms_against_the_legs():
    (player,) = animated(alone(lambda t: 4 * np.minimum(t, 3)), detail="run").players
    pose = Pose(player.clip)
    left, right, hand = (
        -pose.position(player_body.JOINT[n])[:, 1] for n in ("LeftFoot", "RightFoot", "LeftHand")
    )
    assert np.corrcoef(hand[15:75], left[15:75])[0, 1] < -0.7
    assert np.corrcoef(hand[15:75], right[15:75])[0, 1] > 0.6
    assert np.ptp(player.clip.rotations[115:], axis=0).max() < 1e-4
    assert abs(left[-1] - right[-1]) < 0.45


@pytest.mark.parametrize("source", ["real", "generated"])
def test_the_levels_differ_in_the_limbs_alone(source):
    tracks = game() if source == "generated" else load_tracks(str(attack()), MatchSettings())
    levels = {level: animated(tracks, detail=level) for level in LEVELS}
    full = levels["full"]
    places = np.array([player.places[::3, :2] for player in full.players]).swapaxes(0, 1)
    assert places == pytest.approx(tracks.places, abs=1e-9)
    assert full.ball[::3, :2] == pytest.approx(tracks.ball, abs=1e-9)
    for a, b in combinations(levels.values(), 2):
        assert np.array_equal(a.ball, b.ball)
        assert np.array_equal(a.gaze, b.gaze)
        pairs = list(zip(a.players, b.players, strict=True))
        assert all(
            np.array_equal(p.places, q.places) and np.array_equal(p.yaws, q.yaws) for p, q in pairs
        )
        assert not all(np.allclose(p.clip.rotations, q.clip.rotations) for p, q in pairs)
    moving = {
        level: {p.who for p in match.players if np.ptp(p.clip.rotations, axis=0).max() > 1e-6}
        for level, match in levels.items()
    }
    assert (moving["none"], moving["kick"]) == (set(), {kick.who for kick in full.kicks})
    assert not any(p.clip.translations[:, 0, :2].any() for p in full.players)
    assert (len(full.kicks), full.missed, levels["run"].kicks) == (tracks.kicks.sum(), [], [])
    assert {p.who[0] for p in full.players if p.defends} < {"YuShan2018", "defenders"}
    assert (full.eye[:2] > (52.5, 34)).all()


@pytest.mark.parametrize("fps", [24, 25, 30])
def test_a_kick_recoils_touches_and_follows_through(fps):
    ball = np.array([0.55, 0.1]) + np.maximum(np.arange(61) - 23, 0)[:, None] * (1, 0)
    match = animated(alone(lambda t: 0 * t, ball, [23], facing=0.0), fps, detail="kick")
    (kick,), (player,) = match.kicks, match.players
    toe = in_world(player, "LeftFoot", player_body.TOE)
    assert np.linalg.norm(toe[kick.frame] - match.ball[kick.frame]) == pytest.approx(
        0.11, abs=0.005
    )
    assert toe[: kick.frame, 0].min() < -0.3
    assert toe[kick.frame :, 0].max() > toe[kick.frame, 0] + 0.1
    assert toe[[0, -1], 2] == pytest.approx(0, abs=1e-6)
    assert in_world(player, "RightFoot", player_body.TOE)[:, 2] == pytest.approx(0, abs=1e-3)


def test_every_kick_is_reached_or_reported_wherever_the_ball_is():
    random, outcomes = np.random.default_rng(1), set()
    for _ in range(40):
        speed, spot = random.uniform(0, 6), random.uniform(0.05, 1.5) * np.exp(7j * random.random())
        ball, facing = (speed * 2 + spot.real, spot.imag), random.choice([np.nan, 0.0, 2.0])
        match = animated(alone(lambda t, v=speed: v * t, ball, [20], facing, seconds=3))
        (kick,), (player,) = match.kicks, match.players
        toes = [in_world(player, f"{side}Foot", player_body.TOE)[60] for side in ("Left", "Right")]
        gap = np.linalg.norm(toes[kick.foot] - match.ball[60]) - 0.11
        assert (gap > 0.05) == any(
            "out of reach for a 1 in cycle 20" in note for note in match.notes
        )
        assert gap < 0.05 or abs(spot) > 0.95
        outcomes.add(gap > 0.05)
    assert outcomes == {True, False}


def test_kicks_are_found_from_the_ball_where_the_file_has_none():
    tracks = load_tracks(str(attack()), MatchSettings())
    found = find_kicks(replace(tracks, kicks=None))
    assert (found & tracks.kicks).sum() >= 0.95 * tracks.kicks.sum()
    assert (found & ~tracks.kicks).sum() <= 1


def test_a_restart_is_a_cut_a_gap_is_bridged_and_an_absence_is_hidden():
    tracks = alone(lambda t: 2 * t + 30 * (t > 2.95), seconds=12)
    tracks.places[10:18] = tracks.places[70:100] = np.nan
    (player,) = animated(tracks).players
    assert player.places[40, 0] == pytest.approx(2 * 40 / 30)
    assert np.flatnonzero(np.diff(player.places[:200, 0]) > 0.1).tolist() == [89]
    assert np.flatnonzero(~player.shown)[[0, -1]].tolist() == [208, 299]
    assert rot.norm(rot.spin(player.clip.rotations[80:100])).max() < 0.8


def test_a_missing_direction_is_the_way_it_runs_or_else_the_ball():
    tracks = alone(lambda t: 3j * np.minimum(t, 3), ball=(-20, 9))
    yaws = animated(tracks).players[0].yaws - np.pi / 2
    assert np.cos(yaws[[45, -1]] - [np.pi / 2, np.pi]).min() > 0.96
    assert animated(replace(tracks, facing=0 * tracks.places[..., 0])).players[
        0
    ].yaws == pytest.approx(np.pi / 2)


def test_too_much_at_once_is_refused():
    with pytest.raises(FootslipError, match=r"at most .* see start and seconds"):
        animated(alone(np.sin, seconds=3000), fps=240)
    with pytest.raises(FootslipError, match="the tracks end at 6 s"):
        animated(alone(np.sin), start=6)


def test_generated_matches_are_seeded():
    assert generate_match(3, 2, 0).digest() == generate_match(3, 2, 0).digest()
    assert generate_match(3, 2, 0).digest() != generate_match(3, 2, 1).digest()
    assert (game().places.shape, game().times[-1]) == ((201, 10, 2), 20)


@pytest.mark.parametrize("skill", [2, 3, 4])
def test_each_skill_beats_the_one_below(skill):
    goals = []
    for seed in range(24):
        way = 1 if seed % 2 else -1
        match = Simulation(*(skill, skill - 1)[::way], str(seed), siege=False)
        for _ in range(900):
            if match.scored:
                break
            match.step()
        goals.append(way * match.scored)
    assert goals.count(1) > 2 * goals.count(-1)


def test_a_trackers_noise_makes_no_steps_and_no_kicks():
    random, times = np.random.default_rng(0), np.arange(251) / 25
    places = np.stack([np.zeros((251, 2)), np.outer(times, (3, 0)) + 5], axis=1)
    places, ball = (p + random.normal(0, 0.03, p.shape) for p in (places, places[:, 1] + 0.5))
    players, unknown = [("a", "1"), ("b", "1")], np.full((251, 2), np.nan)
    match = animated(Tracks(np.arange(251), times, players, places, unknown, ball, None))
    assert (match.kicks, "cm of noise" in match.notes[0]) == ([], True)
    assert in_world(match.players[0], "LeftFoot", player_body.TOE)[:, 2].max() < 0.04


def test_a_lost_ball_is_hidden_and_a_kick_off_does_not_swap_the_sides():
    true = game()
    lost = replace(true, ball=np.where((abs(true.times - 8) < 2)[:, None], np.nan, true.ball))
    match = animated(lost, detail="run")
    assert (match.ball_shown[[150, 240, 330]].tolist(), "hidden" in match.notes[0]) == (
        [True, False, True],
        True,
    )
    after = (true.times > 14)[:, None]
    left = replace(true, ball=-np.abs(true.ball) * ~after, places=-true.places, goal=0)
    assert animated(left).eye[0] < 0 < animated(left, goal="right").eye[0]


@pytest.mark.parametrize(("fps", "start"), [(10, 0.05), (24, 0), (25, 0.02)])
def test_no_kick_is_lost_or_missed_for_the_frame_rate(fps, start):
    match = animated(load_tracks(str(attack()), MatchSettings()), fps, start=start)
    assert (len(match.kicks), match.missed) == (42, [])
