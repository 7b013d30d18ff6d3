"""A paired comparison's balance, by counting what sessions show, and what it keeps from a page."""

import csv
import json
from collections import Counter
from itertools import combinations, product

import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.experiment.csv_export import write_tables
from footslip_addon.experiment.jatos.archive import for_page
from footslip_addon.experiment.protocol import make_protocol
from footslip_addon.experiment.session.session import Session, is_right
from footslip_addon.experiment.store import database_of
from footslip_addon.study.spec.experiment import Experiment

from ..support.comparisons import comparison, comparison_set
from ..support.experiments import answer_to, api_of, preset, protocol_of


def visit(protocol, number, seed=None):
    session = Session(protocol, number if seed is None else seed, number)
    while session.trial:
        session.record(0)
    return session.answered


def shown(protocol, number, seed=None):
    """The prompt, the left method and the right method of each test trial."""
    found = []
    for trial in visit(protocol, number, seed):
        left, right = (protocol["clips"][clip]["factors"] for clip in trial["clips"])
        assert left["prompt"] == right["prompt"]
        assert left["method"] != right["method"]
        if trial["kind"] == "test":
            found.append((left["prompt"], left["method"], right["method"]))
    return found


def spread(counts, keys):
    return max(counts[key] for key in keys) - min(counts[key] for key in keys)


@pytest.mark.parametrize(
    ("methods", "prompts", "trials", "people"),
    [(2, 1, 0, 4), (2, 10, 0, 4), (3, 10, 0, 6), (3, 7, 5, 42), (4, 9, 8, 27), (5, 4, 7, 80)],
)
def test_pairs_prompts_and_sides_are_balanced_after_any_number_of_people(
    methods, prompts, trials, people
):
    protocol = comparison(methods, prompts, trials=trials)
    pairs = list(combinations(protocol["conditions"][0]["methods"], 2))
    names = [f"p{k:03}" for k in range(prompts)]
    seen = []
    for number in range(people):
        seen += (own := shown(protocol, number))
        assert len({(prompt, *sorted(pair)) for prompt, *pair in own}) == len(own)
        for some in (own, seen):
            sides = Counter((left, right) for _, left, right in some)
            assert spread({(a, b): sides[a, b] + sides[b, a] for a, b in pairs}, pairs) <= 1
        assert all(abs(sides[a, b] - sides[b, a]) <= 1 for a, b in pairs)
        assert spread(Counter(prompt for prompt, *_ in seen), names) <= 1
        both = Counter((prompt, tuple(sorted(pair))) for prompt, *pair in seen)
        assert spread(both, list(product(names, pairs))) <= 1
    assert len(Counter(seen)) == 2 * len(pairs) * prompts
    assert len(set(Counter(seen).values())) == 1


def test_a_visit_to_a_large_study_is_short_and_balanced_in_itself():
    protocol = comparison(8, 200)
    own = shown(protocol, 17)
    assert len(own) == len({prompt for prompt, *_ in own}) == 56
    assert sorted(Counter((left, right) for _, left, right in own).values()) == [1] * 56
    needed = [protocol["clips"][k]["file"] for t in visit(protocol, 17) for k in sorted(t["clips"])]
    assert Session(protocol, 17, 17).files() == needed
    assert Session(protocol, 17, 17, [0] * 10).files() == needed[20:]


@pytest.mark.parametrize(
    ("methods", "prompts", "seconds", "trials"),
    [(3, 10, 4, 30), (3, 100, 4, 60), (3, 100, 40, 18), (12, 3, 4, 60), (2, 30, 600, 10)],
)
def test_the_usual_length_of_a_visit(methods, prompts, seconds, trials):
    protocol = comparison(methods, prompts, seconds)
    assert len(shown(protocol, 0)) == protocol["rules"]["trials"] == trials


def test_the_order_of_trials_is_each_persons_own():
    protocol = comparison(3, 10)
    one, other = (shown(protocol, 0, seed) for seed in (1, 2))
    assert one != other
    assert sorted(one) == sorted(other)


def test_the_score_is_the_left_clips_share_and_a_tie_must_be_allowed():
    session = Session(comparison(2, 3, practice=0, tie=True), 1, 0, [0, 1, 2])
    assert [trial["score"] for trial in session.answered] == [1, 0, 0.5]
    assert {(trial["seen"], trial["target"]) for trial in session.answered} == {(None, None)}
    with pytest.raises(ValueError, match="not one of the answers"):
        Session(comparison(2, 3), 1, 0, [2])


def test_practice_has_other_prompts_and_a_catch_is_dictated():
    protocol = comparison(2, 40, trials=10, practice=3, catch=8)
    trials = visit(protocol, 1)
    prompts = {kind: set() for kind in ("practice", "catch", "test")}
    for trial in trials:
        prompts[trial["kind"]].add(protocol["clips"][trial["clips"][0]]["factors"]["prompt"])
        assert trial["told"] == (trial["kind"] == "catch")
    assert Counter(trial["kind"] for trial in trials) == {"practice": 3, "catch": 8, "test": 10}
    assert not prompts["test"] & (prompts["practice"] | prompts["catch"])
    assert {is_right(trial) for trial in trials if trial["told"]} == {True, False}


def test_practice_repeats_no_pair_and_keeping_to_one_side_fails_a_catch():
    protocol = comparison(3, 2, practice=2, catch=2)
    for number in range(20):
        extra = [trial for trial in visit(protocol, number) if trial["kind"] != "test"]
        assert len({tuple(trial["clips"]) for trial in extra}) == 4
        assert sorted(trial["right"] for trial in extra if trial["told"]) == [0, 1]


def test_a_page_is_told_no_method_by_name_or_by_place(tmp_path):
    methods = ["mocap", "ours", "theirs"]
    protocol = comparison(methods, 20)
    exported = for_page(protocol, "name")
    api = api_of(comparison_set(tmp_path, methods, 2, edit=lambda _: {"metrics": {"slip_mm": 3}}))
    replies = [api.respond(n, {"participant": "a", "consent": True}) for n in ("look", "begin")]
    text = json.dumps([exported | {"sources": None}, replies])
    assert [word for word in (*methods, "slip_mm", '"method') if word in text] == []
    files = [clip["file"] for clip in exported["protocol"]["clips"]]
    assert files == sorted(files)
    assert all(each == sorted(each) for each in exported["protocol"]["conditions"][0]["visits"])


def test_a_text_that_one_method_has_is_shown_with_all():
    clips = comparison(3, 2)["clips"]
    clips = [c | {"prompt_text": ""} if c["factors"]["method"] != "method1" else c for c in clips]
    made = make_protocol("", clips, Experiment(task="paired"))["clips"]
    assert Counter(clip["prompt_text"][15] for clip in made) == {"0": 3, "1": 3}


def test_clips_are_paired_only_within_a_level_of_any_other_factor():
    clips = comparison(2, 3)["clips"]
    clips = [c | {"factors": c["factors"] | {"stage": s}} for c in clips for s in ("grid", "void")]
    protocol = make_protocol("", clips, Experiment(task="paired", practice=0))
    stages = [
        {protocol["clips"][clip]["factors"]["stage"] for clip in trial["clips"]}
        for trial in visit(protocol, 0)
    ]
    assert sorted(map(sorted, stages)) == [["grid"]] * 3 + [["void"]] * 3


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"repeats": 2}, "no experiment.repeats; experiment.trials sets"),
        ({"between": ("method",)}, "takes no experiment.between"),
        ({"procedure": "staircase"}, "only have the procedure constant"),
        ({"tie": True, "answers": ("A", "B")}, "takes 3 answers: left, right, and"),
    ],
)
def test_a_key_that_does_not_fit_is_refused(keys, cause):
    with pytest.raises(FootslipError, match=cause):
        comparison(2, 2, **keys)


def test_clips_that_cannot_be_paired_are_refused(tmp_path):
    with pytest.raises(FootslipError, match="two or more methods"):
        comparison(1, 2)
    with pytest.raises(FootslipError, match=r"method\d has no clip for .*p00\d"):
        make_protocol("", comparison(3, 2)["clips"][1:], Experiment(task="paired"))
    with pytest.raises(FootslipError, match=r"name them in compare\.methods"):
        protocol_of(tmp_path, preset("quick", ('"yes-no"', '"paired"')))
    with pytest.raises(FootslipError, match="tie is only for the task paired"):
        protocol_of(tmp_path, preset("quick", ("\n[experiment]\n", "\n[experiment]\ntie = true\n")))


def test_the_table_has_the_prompt_both_methods_and_the_winner(tmp_path):
    folder = comparison_set(tmp_path, ["a", "b", "c"], 2, tie=True, practice=0, catch=1)
    clips = json.loads((folder / "manifest.json").read_text())["clips"]
    factors, expected = {clip["file"]: clip["factors"] for clip in clips}, []
    for consent in (True, *[False] * 6):  # a new server and a reload for each trial
        api = api_of(folder)
        begun = api.respond("begin", {"participant": "ann", "consent": consent})
        trial = begun["view"]["trial"]
        left, right = (factors[clip["file"]] for clip in trial["clips"])
        assert trial["prompt"] == f"A person takes {left['prompt'][-1]} steps."
        pair = left["method"], right["method"]
        answer = pair.index("b") if "b" in pair else 2
        api.respond("answer", answer_to(begun["view"], begun["token"], answer))
        won = "b" in pair and trial["told"] is None
        expected.append([left["prompt"], *pair, "b" if won else "", str((1, 0, 0.5)[answer])])
    assert write_tables(database_of(folder), False, tmp_path / "trials.csv") == (1, 7)
    rows = csv.DictReader((tmp_path / "trials.csv").read_text("utf-8-sig").splitlines())
    columns = ("prompt", "left", "right", "winner", "score")
    assert [[row[name] for name in columns] for row in rows] == expected
