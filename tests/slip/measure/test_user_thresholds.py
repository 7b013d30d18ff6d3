"""Viewing contexts that are read from a study's results."""

import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.slip.measure.thresholds import PUBLISHED, Threshold
from footslip_addon.slip.measure.user_thresholds import MOST_MEGABYTES, read_all, read_contexts

from ...support.contexts import context, threshold, write_results

GOOD = context("Lawn", gliding=threshold(23.1, 6.2, curve="logistic"))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "set/results/results.json"


def refusal(path):
    with pytest.raises(FootslipError) as caught:
        read_contexts(path)
    assert caught.value.file == str(path)
    return caught.value.cause


def test_thresholds_are_read_from_the_file_or_its_sets_folder(file):
    both = context("Lawn", **GOOD["thresholds"], moonwalking=threshold(17.0, unit="%"))
    (lawn,) = read_contexts(write_results(file, both, context("None in range"), other=1))
    assert read_contexts(file.parent) == read_contexts(file.parents[1]) == [lawn]
    assert lawn.describe() == ["gliding 23.1 ± 6.2 mm", "moonwalking 17% of the speed"]
    assert [lawn.judge("gliding", mm, 700).noticeable for mm in (23, 23.1)] == [False, True]
    slowed = lawn.judge("moonwalking", 120, 700)
    assert slowed.threshold_mm == pytest.approx(119)
    assert (slowed.noticeable, slowed.probability) == (True, None)
    assert lawn.judge("inwards", 500, 700) is lawn.judge("moonwalking", 120, 0) is None


@pytest.mark.parametrize(("curve", "at_two_jnds"), [("logistic", 0.9), ("normal", 0.9113)])
@pytest.mark.parametrize(("unit", "mm"), [("mm", 1), ("%", 7)])
def test_a_curve_passes_through_the_point_and_the_jnd(curve, at_two_jnds, unit, mm):
    own = Threshold("gliding", 20, 5, unit, curve)
    chances = [own.judge(amount * mm, 700).probability for amount in (15, 20, 25, 30)]
    assert chances == pytest.approx([0.25, 0.5, 0.75, at_two_jnds], abs=1e-4)
    steep = Threshold("gliding", 20, 1e-320, unit, curve)
    assert [steep.judge(slip, 700).probability for slip in (0, 900)] == pytest.approx([0, 1])


def test_a_name_is_one_printable_line_and_never_a_published_key(file):
    odd = context("Žal\n\x1b[2J\x00\ud800", **GOOD["thresholds"])
    found = read_contexts(write_results(file, GOOD | {"name": "grid"}, odd))
    assert [each.key for each in found] == ["measured: grid", "measured: Žal \ufffd[2J\ufffd\ufffd"]
    assert not any(each.measured for each in PUBLISHED.values())


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"simulated": True}, "no measure of people"),
        ({"simulated": None}, "damaged"),
        ({"version": 2}, "version 2, and need a later Footslip"),
        ({"version": "1"}, "damaged"),
        ({"title": 3}, "title must be text"),
        ({"contexts": []}, "no threshold for slip"),
        ({"contexts": [context("Empty")]}, "no threshold for slip"),
        ({"contexts": {}}, "must be a list"),
        ({"contexts": [7]}, "each context must have"),
        ({"contexts": [GOOD, GOOD]}, 'two contexts are named "Lawn"'),
        ({"contexts": [GOOD] * 201}, "the most is 200"),
        ({"contexts": [GOOD | {"name": " "}]}, "empty name"),
        ({"contexts": [GOOD | {"name": "x" * 501}]}, "at most 500"),
        ({"contexts": [context("A", up=threshold(1))]}, 'in "A", a direction must be one of'),
        ({"contexts": [context("A", gliding=4)]}, "gliding must have a point"),
        ({"contexts": [context("A", gliding=threshold(1, unit="cm"))]}, "mm, %, not 'cm'"),
        ({"contexts": [context("A", gliding=threshold(1, curve=[]))]}, "logistic, normal, not"),
    ],
)
def test_unusable_results_are_refused(changes, cause, file):
    assert cause in refusal(write_results(file, GOOD, **changes))


@pytest.mark.parametrize("key", ["point", "jnd"])
@pytest.mark.parametrize(
    "bad", [0, -1, float("nan"), float("inf"), pytest.param(10**400, id="vast"), "5", True]
)
def test_an_amount_must_be_a_finite_number_above_zero(key, bad, file):
    write_results(file, context("A", gliding=threshold(9, 2) | {key: bad}))
    assert f"the {key} of gliding must be above 0" in refusal(file)


@pytest.mark.parametrize(
    "data",
    [b"", b"\xff\x00\x80", b"[]", b'{"version": 3}', b'{"version": 1, "cont', b"[" * 10**5],
    ids=["empty", "binary", "list", "foreign", "cut", "deep"],
)
def test_other_files_are_refused(data, tmp_path):
    (tmp_path / "a.json").write_bytes(data)
    assert "not a results.json" in refusal(tmp_path / "a.json")


def test_a_huge_or_missing_file_is_refused(tmp_path):
    with (tmp_path / "a.json").open("wb") as stream:
        stream.truncate(MOST_MEGABYTES * 10**6 + 1)
    assert "over 32 MB" in refusal(tmp_path / "a.json")
    assert "No such file" in refusal(tmp_path / "b.json")
    assert "`footslip study analyze` writes one" in refusal(tmp_path)


def test_two_files_share_a_name_only_if_they_agree(file, tmp_path):
    assert len(read_all([write_results(file, GOOD), file.parents[1]])) == 1
    other = write_results(tmp_path / "b.json", context("Lawn", gliding=threshold(5)))
    with pytest.raises(FootslipError, match='another context named "Lawn"'):
        read_all([file, other])
