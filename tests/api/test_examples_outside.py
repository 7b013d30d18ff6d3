import runpy
import sys

import numpy as np
import pytest

import footslip

from ..support.samples import ROOT, beside


@pytest.fixture
def run(monkeypatch, capsys):
    def example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name))
        return capsys.readouterr().out

    return example


@pytest.fixture
def generated():
    """(frames, 22, 3), from a real generator."""
    return footslip.load(beside("formats/mdm_results.npy"), 0).joints()


def test_clean_a_file(run, tmp_path):
    run("clean_a_file.py", ROOT / "test_scenes/gliding.bvh", out := tmp_path / "clean.bvh")
    assert footslip.inspect(footslip.load(out)).slip_mm.max < 1


def test_clean_an_array(run, generated, tmp_path):
    np.save(tmp_path / "in.npy", generated)
    run("clean_an_array.py", tmp_path / "in.npy", tmp_path / "out.npy")
    scores = footslip.score([generated, np.load(tmp_path / "out.npy")], 20)
    assert scores["weighted_skate_cm"][1] < scores["weighted_skate_cm"][0] / 2


def test_retarget_to_a_character(run, tmp_path):
    walk, out = ROOT / "test_scenes/gliding.bvh", tmp_path / "man.glb"
    run("retarget_to_a_character.py", beside("characters/man.glb"), out, walk, walk)
    motions = footslip.load_all(out)
    assert [motion.name for motion in motions] == ["gliding", "gliding_2"]
    assert footslip.inspect(motions[1]).slip_mm.mean < 2


def test_score_a_batch(run, generated, tmp_path):
    np.save(tmp_path / "batch.npy", [generated, generated])
    ratio = footslip.score([generated], 20)["skating_ratio"][0]
    assert f"skating_ratio: {ratio:.4g}\n" in run("score_a_batch.py", tmp_path / "batch.npy")
