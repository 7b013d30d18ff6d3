import hashlib
import json
import random
from collections import Counter
from itertools import groupby, pairwise

import numpy as np
import pytest

from footslip_addon.experiment.session.rng import Rng
from footslip_addon.experiment.session.schedule import latin_row
from footslip_addon.experiment.session.session import Session, is_right, penalties
from footslip_addon.study.spec.writer import presets

from ...support.experiments import any_answer, preset, protocol_of


def answered_tests(protocol, sees, seed=1, number=0):
    """The tests of an observer for whom `sees(trial)` says whether it is seen."""
    session = Session(protocol, seed, number)
    while trial := session.trial:
        session.record(trial["seen"] if sees(trial) else 1 - trial["seen"])
    return [trial for trial in session.answered if trial["kind"] == "test"]


def guessed(protocol, seed, number=0):
    session, draws = Session(protocol, seed, number), random.Random(seed)
    while session.trial:
        session.record(any_answer(protocol, session.trial, draws))
    return session.answered


def tracks(trials):
    def key(trial):
        return trial["condition"], trial["track"]

    return [list(own) for _, own in groupby(sorted(trials, key=key), key)]


def test_the_draws_are_splitmix64s():
    rng = Rng(1234567)  # the values that are published with the reference implementation
    assert [rng.below(2**64) for _ in range(2)] == [6457827717110365317, 3203168211198807973]
    orders = Counter(tuple(Rng(seed).shuffled("abc")) for seed in range(6000))
    assert len(orders) == 6 and all(900 < count < 1100 for count in orders.values())


def test_stored_sessions_resume_on_the_trials_that_they_had(tmp_path):
    """If this fails, the draws have changed, and so must `protocol.VERSION`."""
    shown = []
    for task in ("yes-no", "same-different"):
        for procedure in ("constant", "limits", "staircase", "halving"):
            text = f"""inject.front = [0, 5, 10, 20]\nseed = [1, 2]\nstage = ["grid", "plain"]
            camera = ["side", "front"]\n[experiment]\ncatch = 2\nblocks = "stage"\norder = "random"
            task = "{task}"\nprocedure = "{procedure}" """
            shown += [
                t["clips"]
                for t in answered_tests(
                    protocol_of(tmp_path, text), lambda t: (t["level"] or 0) > 7
                )
            ]
    assert hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:12] == "a813d5cd3d77"


@pytest.mark.parametrize("name", presets())
def test_resuming_is_replaying_and_a_view_tells_no_condition(name, tmp_path):
    protocol = protocol_of(tmp_path, preset(name))
    trials = guessed(protocol, 7, 3)
    assert [t["clips"] for t in trials] != [t["clips"] for t in guessed(protocol, 8, 3)]
    for count in {0, len(trials) // 2, len(trials) - 1}:
        resumed = Session(protocol, 7, 3, [trial["answer"] for trial in trials[:count]])
        assert resumed.answered == trials[:count]
        assert resumed.trial.items() <= trials[count].items()
        assert not {"level", "condition", "kind", "seen"} & set(resumed.view()["trial"])
    files = {protocol["clips"][c]["file"] for t in trials for c in t["clips"] + t["references"]}
    assert files <= set(resumed.files())
    progress = [trial["progress"] for trial in trials]
    assert all(0 <= a <= b + 1e-9 <= 1 + 2e-9 for a, b in pairwise(progress))


@pytest.mark.parametrize(
    ("name", "tests", "clips"),
    [
        ("prazak-cleanup", 72, 36),
        ("mcdonnell-stiffness", 72, 24),
        ("mcdonnell-crowd", 108, 108),
        ("mcdonnell-lod", 36, 18),
        ("oesker", 48, 48),
    ],
)
def test_constant_stimuli_show_each_clip_as_often_as_the_paper(name, tests, clips, tmp_path):
    trials = guessed(protocol_of(tmp_path, preset(name)), 1)
    counts = Counter(trial["target"] for trial in trials if trial["kind"] == "test")
    assert list(counts.values()) == [tests // clips] * clips


def test_strawns_runs_alternate_and_begin_three_to_five_steps_beyond_the_last(tmp_path):
    protocol, jumps, orders = protocol_of(tmp_path, preset("strawn")), set(), set()
    for seed in range(20):
        trials = answered_tests(
            protocol, lambda t: t["level"] >= (25, 60)[t["condition"]], seed, seed
        )
        assert [view for view, _ in groupby(t["condition"] for t in trials)] == [0, 1]
        orders |= {trial["clips"].index(trial["target"]) for trial in trials}
        runs = tracks(trials)
        assert [run[-1]["level"] for run in runs] == [25, 20] * 4 + [60, 50] * 4
        assert (runs[0][0]["level"], runs[8][0]["level"]) == (5, 10)
        for last, run in pairwise(runs[8:]):
            jump = run[0]["level"] - last[-1]["level"]
            jumps.add(jump)
            assert np.diff([t["level"] for t in run]).tolist() == [-10 * np.sign(jump)] * (
                len(run) - 1
            )
        for trial in trials:
            speeds = {protocol["clips"][c]["factors"]["inject.speed"] for c in trial["clips"]}
            assert speeds == {1, round(1 - trial["level"] / 100, 2)}
    assert jumps == {30, 40, -30, -40}  # the ends of the levels cut 50 short
    assert orders == {0, 1}


@pytest.mark.parametrize("always", [True, False])
@pytest.mark.parametrize("name", ["strawn", "prazak-thresholds", "mcdonnell-views"])
def test_someone_who_always_gives_one_answer_comes_to_an_end(name, always, tmp_path):
    assert len(answered_tests(protocol_of(tmp_path, preset(name)), lambda _: always)) < 140


def test_prazaks_staircases_step_as_the_paper_says_and_settle_at_53_percent(tmp_path):
    protocol = protocol_of(tmp_path, preset("prazak-thresholds"))
    draws, late, lengths = random.Random(1), [], []
    for seed in range(300):
        trials = answered_tests(
            protocol, lambda t: draws.random() < 1 / (1 + 3 ** ((21 - t["level"]) / 7)), seed, 0
        )
        gliding = [trial for trial in trials if trial["condition"] == 0]
        lengths.append(len(gliding))
        rising, falling = tracks(gliding)
        assert (rising[0]["level"], falling[0]["level"]) == (0, 45)
        for track in (rising, falling):
            assert sum(a["score"] != b["score"] for a, b in pairwise(track)) == 20
            late += [trial["score"] for trial in track[10:26]]
            for a, b in pairwise(track):
                moved = a["wanted"] + 7.5 * (-0.871 if a["score"] else 1)
                assert b["wanted"] == pytest.approx(np.clip(moved, 0, 45))
                assert abs(b["level"] - b["wanted"]) <= 2.5
    assert len(list(groupby((t["condition"], t["track"]) for t in trials))) > 0.5 * len(trials)
    assert np.mean(late) == pytest.approx(1 / 1.871, abs=0.01)
    assert np.mean(lengths) == pytest.approx(72, abs=4)


def test_mcdonnells_step_halves_down_to_the_finest_and_smooth_raises_the_angle(tmp_path):
    protocol = protocol_of(tmp_path, preset("mcdonnell-views"))
    assert protocol["rules"]["answers"][protocol["rules"]["seen"]] == "Jerky"
    rising, falling = tracks(answered_tests(protocol, lambda trial: trial["level"] > 16))[:2]
    steps = np.diff([trial["level"] for trial in rising]) / 1.40625
    assert steps.tolist() == [8, 8, -4, -4, 2, 2, -1, -1, *[1, -1] * 4]
    assert (falling[0]["level"], falling[1]["level"]) == (45, 33.75)
    assert {protocol["clips"][t["target"]]["factors"]["direction"] for t in rising} == {
        "clockwise",
        "anticlockwise",
    }


@pytest.mark.parametrize("count", range(1, 8))
def test_each_block_comes_in_each_place_and_after_each_other_equally_often(count):
    rows = [latin_row(count, number) for number in range(2 * count)]
    assert set(Counter(pair for row in rows for pair in enumerate(row)).values()) == {2}
    follows = Counter(pair for row in rows for pair in pairwise(row))
    assert list(follows.values()) == [2] * (count * (count - 1))


def test_participants_are_dealt_to_groups_and_to_parts(tmp_path):
    sorting = protocol_of(tmp_path, preset("mcdonnell-sorting"))
    assert [Session(sorting, 1, k).trial["condition"] for k in range(6)] == [0, 1, 2] * 2
    prazak = protocol_of(tmp_path, preset("prazak-thresholds"))
    had = [{trial["condition"] for trial in guessed(prazak, 1, k)} for k in range(4)]
    assert Counter(c for each in had for c in each) == dict.fromkeys(range(8), 2)


def test_a_choice_counts_the_second_method_on_either_side(tmp_path):
    protocol = protocol_of(tmp_path, preset("prazak-cleanup"))
    for trial in answered_tests(protocol, lambda _: True):
        factors = protocol["clips"][trial["target"]]["factors"]
        assert factors["sides"][trial["answer"]] == factors["comparison"][-1]


def test_a_pair_shares_its_motion_but_not_its_start(tmp_path):
    text = "inject.front = [0, 9]\nwalk.speed = 1\nseed = [1, 2]\nplace.ahead = [0, 1]\n"
    protocol = protocol_of(tmp_path, text + "[experiment]\ntask = 'same-different'\ncatch = 40")
    for kind in ("test", "catch"):
        shown = [t["clips"] for t in guessed(protocol, 1) if t["kind"] == kind]
        pairs = [[protocol["clips"][c]["factors"] for c in clips] for clips in shown]
        assert all(a["seed"] == b["seed"] for a, b in pairs)
        for same in (True, False):
            own = [(a, b) for a, b in pairs if (a["inject.front"] == b["inject.front"]) == same]
            assert {a["place.ahead"] == b["place.ahead"] for a, b in own} == {True, False}


@pytest.mark.parametrize("name", ["quick", "strawn", "mcdonnell-stiffness", "prazak-cleanup"])
def test_catch_trials_catch_someone_who_always_presses_one_key(name, tmp_path):
    text = (
        preset(name)
        .replace("\ncatch = ", "\n# ")
        .replace("[experiment]", "[experiment]\ncatch = 30")
    )
    protocol = protocol_of(tmp_path, text)
    session = Session(protocol, 5, 0)
    while session.trial:
        session.record(0)
    catches = [trial for trial in session.answered if trial["kind"] == "catch"]
    assert len(catches) == 30 * len(protocol["groups"][0])
    assert 0.3 < np.mean([is_right(trial) for trial in catches]) < 0.7


def test_a_sorted_clip_costs_as_many_places_as_it_is_out(tmp_path):
    protocol = protocol_of(tmp_path, preset("mcdonnell-sorting"))
    session = Session(protocol, 1, 1)
    levels = [protocol["clips"][c]["factors"]["cloth.level"] for c in session.trial["clips"]]
    answer = [levels.index(level) for level in (3, 1, 2, 4, 5, 6, 8, 7)]
    for wrong in ([0] * 8, answer[:7], [*answer[:7], 8], 3, None, [True, *answer[1:]]):
        with pytest.raises(ValueError):
            session.record(wrong)
    trial = session.record(answer)
    assert penalties(protocol, trial, answer) == [1, 1, 2, 0, 0, 0, 1, 1]
    assert trial["score"] == 6


@pytest.mark.parametrize(
    "other", ["clean = ['none', 'kovar']", "inject.side = [0, 20]", "clean = 'kovar'"]
)
def test_a_right_answer_is_right_whatever_another_factor_does_to_the_slip(other, tmp_path):
    text = f"{other}\ninject.front = [0, 40, 80]\n[experiment]\ncatch = 30\npractice = 10"
    protocol = protocol_of(tmp_path, text)
    known = [t for t in guessed(protocol, 1) if t["right"] is not None and not t["told"]]
    for trial in known:
        own = protocol["clips"][trial["target"]]["settings"]
        slips = (own["inject.front"] or own.get("inject.side")) and own.get(
            "clean.method"
        ) != "kovar"
        assert (trial["right"] == trial["seen"]) == bool(slips)
    assert len(known) >= 20


def test_a_choice_can_count_picks_of_the_reference(tmp_path):
    text = "inject.front = [0, 40]\n[experiment]\ntask = 'choice'\nseen = 'reference'"
    for trial in guessed(protocol_of(tmp_path, text), 1):
        assert trial["clips"][trial["seen"]] == 0
        assert trial["right"] in (None, trial["seen"])
