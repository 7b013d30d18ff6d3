import json
import runpy
import sys

import numpy as np
import pytest

from footslip_addon.api import batches, from_joints, inspect, score
from footslip_addon.cli.main import main
from footslip_addon.errors import FootslipError
from footslip_addon.formats.arrays.layouts import LAYOUTS

from ..support import published as plain
from ..support.samples import ROOT, beside

WALKS = plain.smpl_walks(5, 50)
WALKS.flags.writeable = False


def z_up(joints):
    return joints[..., [0, 2, 1]] * np.float32([1, -1, 1])


def changed(where, value):
    batch = WALKS.copy()
    batch[where] = value
    return batch


def assert_same(found, expected, tolerance=1e-4):
    for key, values in expected.items():
        assert found[key] == pytest.approx(values, rel=tolerance, abs=tolerance), key


def assert_published(found, clips, fps, **feet):
    for number, clip in enumerate(clips):
        own = {key: values[number] for key, values in found.items()}
        assert_same(own, plain.measures(clip, fps, **feet))


@pytest.mark.parametrize("fps", [20, 30, 60])
def test_each_clip_gets_the_published_figures_without_its_padding(fps, monkeypatch):
    monkeypatch.setattr(batches, "GROUP_VALUES", 2 * WALKS[0].size)
    lengths, padded = [50, 31, 50, 44, 50], changed(np.s_[1, 31:], np.nan)
    clips = [clip[:length] for clip, length in zip(WALKS, lengths, strict=True)]
    found = score(padded, fps, lengths=lengths)
    assert all(values.shape == (5,) and values.max() > 0 for values in found.values())
    assert_published(found, clips, fps)
    assert_same(score(clips, fps), found, 0)


class Tensor:
    def __array__(self, dtype=None, copy=None):
        return WALKS


@pytest.mark.parametrize(
    ("batch", "options"),
    [
        (z_up(WALKS), {}),
        (z_up(WALKS), {"up": "z"}),
        (WALKS * [1, -1, -1], {}),
        (WALKS[..., [1, 2, 0]], {}),
        (WALKS * 100, {}),
        (z_up(WALKS) * 1000, {}),
        (WALKS / 0.0254, {"units": "in"}),
        (WALKS / 0.5, {"units": 0.5, "skeleton": "humanml3d"}),
        (WALKS + np.array([9, 2, -7]), {"floor": 2}),
        (WALKS, {"parents": LAYOUTS["humanml3d"].parents}),
        (WALKS.tolist(), {}),
        (Tensor(), {}),
    ],
)
def test_axes_units_and_containers_change_nothing(batch, options):
    assert_same(score(batch, 20, **options), score(WALKS, 20))


def test_one_clip_is_a_batch_of_one():
    assert_published(score(WALKS[2], 20), WALKS[2:3], 20)


def test_a_body_that_lies_on_its_floor_is_not_taken_to_stand_along_it():
    lying = z_up(np.repeat(WALKS[:1, :1], 9, axis=1))
    lying -= [0, lying[..., 1].min(), 1]
    assert score(lying, 20)["float_mm"] == 0
    with pytest.raises(FootslipError, match="give up"):  # it may also stand on a floor above zero
        score(lying + np.array([0, 0, 2]), 20)


def test_a_skeleton_without_toes_gets_no_skating_figure_instead_of_zero():
    h36m = WALKS[:, :, [0, 2, 5, 8, 1, 4, 7, 3, 12, 12, 15, 16, 18, 20, 17, 19, 21]]
    known = {key for key, values in score(h36m, 20).items() if np.isfinite(values).all()}
    assert known == {"penetration_mm", "float_mm", "closd_skate_mm", "jitter"}


def test_only_the_measures_that_a_clip_is_too_short_for_are_nan():
    found = score(WALKS[:3], 30, lengths=[1, 3, 4])
    missing = [{key for key in found if np.isnan(found[key][clip])} for clip in range(3)]
    assert missing == [set(found) - {"float_mm", "penetration_mm"}, {"jitter"}, set()]


@pytest.mark.parametrize(
    ("batch", "options", "cause"),
    [
        (np.moveaxis(WALKS, 1, -1), {}, "as in MDM"),
        (list(np.moveaxis(WALKS, 1, -1)), {}, "as in MDM"),
        (np.swapaxes(WALKS, 1, 2), {}, "50 joints"),
        (np.ones((5, 50, 263)), {}, "recover_from_ric"),
        (WALKS[:0], {}, "empty"),
        ([], {}, "empty"),
        ({"motion": WALKS}, {}, "dict"),
        ([WALKS[0], WALKS[1, :, :21]], {}, "clip 1 has 21 joints"),
        (changed(np.s_[3, 17, 4, 0], np.nan), {}, "clip 3 .* frame 17, joint 4"),
        (changed(np.s_[3, 17, 4, 0], -np.inf), {}, "clip 3"),
        (changed(np.s_[2, 40:], 0), {}, "clip 2 .* give lengths"),
        (changed(4, WALKS[4] * 100), {}, "clip 4 .* one unit"),
        (changed(4, z_up(WALKS[4])), {}, "clip 4.* Z up"),
        (WALKS[:, :, ::-1], {}, "order"),
        (WALKS * 10, {}, "give units"),
        (WALKS * 100, {"units": "m"}, "85 m long"),
        (WALKS, {"up": "Z"}, "with Y up"),
        (WALKS, {"up": "W"}, "up must"),
        (WALKS, {"lengths": [50] * 4}, "5 clips"),
        (WALKS, {"lengths": [50, 51, 50, 50, 50]}, "clip 1"),
        *((WALKS, {"fps": fps}, "fps must") for fps in (0, 0.05, np.nan, "20", None, True, [20])),
    ],
)
def test_what_cannot_be_scored_is_refused_with_its_cause(batch, options, cause):
    with pytest.raises(FootslipError, match=cause):
        score(batch, **{"fps": 20} | options)


def test_real_output_of_mdm_and_kimodo():
    results = np.load(beside("formats/mdm_results.npy"), allow_pickle=True).item()
    batch, lengths = np.moveaxis(results["motion"], -1, -3), results["lengths"]
    clips = [clip[:length] for clip, length in zip(batch, lengths, strict=True)]
    assert_published(score(batch, 20, lengths=lengths), clips[:2], 20)
    joints, names = (
        np.load(beside("formats/kimodo_soma.npz"))["posed_joints"],
        LAYOUTS["soma30"].names,
    )
    feet = {
        key: [names.index(side + name) for side in ("Left", "Right")]
        for key, name in (("ankles", "Foot"), ("toes", "ToeBase"))
    }
    assert_published(score(joints, 30), [joints], 30, **feet)


def test_inspect_gives_the_same_figures_and_a_row_to_a_file_of_several_clips(tmp_path, capsys):
    np.save(path := tmp_path / "ours.npy", WALKS)
    assert main(["inspect", str(path), "--summary", "--json"]) == 0
    row, scores = json.loads(capsys.readouterr().out), score(WALKS, 20)
    assert (row["folder"], row["clips"]) == (path.as_posix(), 5)
    assert_same({key: row[key]["mean"] for key in scores}, {k: v.mean() for k, v in scores.items()})


def test_a_report_has_every_key_of_the_json_and_the_same_figures():
    report = inspect(from_joints(WALKS[0], 20))
    assert [key for key in report.as_json() if not hasattr(report, key)] == []
    assert report.skating["pfc"] == pytest.approx(score(WALKS[0], 20)["pfc"][0], abs=1e-3)


def test_the_example_prints_each_mean(tmp_path, monkeypatch, capsys):
    np.save(path := tmp_path / "batch.npy", WALKS)
    monkeypatch.setattr(sys, "argv", ["score_a_batch.py", str(path)])
    runpy.run_path(str(ROOT / "examples/score_a_batch.py"))
    printed = dict(line.split(": ") for line in capsys.readouterr().out.splitlines())
    means = {key: values.mean() for key, values in score(WALKS, 20).items()}
    assert {key: float(text) for key, text in printed.items()} == pytest.approx(means, rel=1e-3)
