"""The skin of retargeted characters, in the files that the command writes."""

import numpy as np
import pytest

from ...support import bipeds
from ...support.bipeds import SHOULDER, SOURCES, TARGETS, WRIST, Figure
from ...support.retargeting import (
    BONES,
    LEG,
    contacts,
    copied,
    moved_on_own_skeleton_mm,
    retargeted,
    score,
)

PAIRS = [
    ("cmu-walk", "knight"),
    ("accad-walk", "avatar"),
    ("cmu-run-turn", "cesium_man"),
    ("cmu-jump", "quaternius"),
    ("kimodo-array", "man"),
]


@pytest.mark.parametrize(("source", "target"), PAIRS)
def test_a_character_stands_on_its_soles_and_moves_as_the_source_does(source, target, tmp_path):
    figure = retargeted(SOURCES[source], TARGETS[target], tmp_path / "out.glb")
    scores = score(bipeds.source(source), bipeds.target(target), figure)
    assert scores["ball slip"].mean <= 2
    assert scores["skin slip"].mean <= 2
    assert scores["under"].worst <= 5
    assert scores["above"].worst <= 5
    assert max(scores[bone].mean for bone in BONES) <= 8
    assert scores["knee snap"].worst <= 1.25


def test_a_stout_characters_arms_swing_out_of_its_sides_and_a_slim_ones_do_not(tmp_path):
    def played(target, degrees):
        out = tmp_path / f"{target}{degrees}.glb"
        options = "--no-clean", "--arm-space", degrees
        return retargeted(SOURCES["mixamo-walk"], TARGETS[target], out, *options)

    def wrists_apart(figure):
        across = figure.joints[:, 0] - figure.joints[:, 1]
        left = across[:, SHOULDER] / np.linalg.norm(across[:, SHOULDER], axis=1, keepdims=True)
        return (across[:, WRIST] * left).sum(axis=1).min()

    # His trunk is 0.6 to 0.7 m wide.
    assert wrists_apart(played("knight", 0)) < 0.6 < wrists_apart(played("knight", 45))
    slim = score(bipeds.source("mixamo-walk"), bipeds.target("man"), played("man", 45))
    assert slim["upper arm"].worst < 0.1


@pytest.mark.parametrize("source", ["accad-walk", "unreal-dance"])
def test_a_motion_is_unchanged_on_its_own_skeleton(source, tmp_path):
    assert moved_on_own_skeleton_mm(SOURCES[source], tmp_path) <= 0.1


def test_the_measures_read_a_known_slide_and_height():
    motion, character = bipeds.source("cmu-walk"), bipeds.target("knight")
    rest, frames = character.rest, np.arange(len(motion.joints))
    millimetre = 1e-3 * bipeds.leg_length(rest.joints) / LEG
    slide = np.outer(frames, (0.6 * millimetre, 0.8 * millimetre, 0))[:, None]
    feet = [rest.feet[k] + slide + (0, 0, rise * millimetre) for k, rise in enumerate((9, -7))]
    scores = score(motion, character, Figure(rest.joints + slide[:, None], feet))
    slid = [stop - start - 1 for _, start, stop in contacts(motion)]
    for name in ("ball slip", "skin slip", "vertex slip"):
        assert scores[name].values == pytest.approx(slid)
    assert (scores["above"].worst, scores["under"].worst) == pytest.approx((9, 7), abs=0.1)


def test_plain_copying_keeps_the_directions_and_loses_the_contacts():
    motion, character = bipeds.source("cmu-walk"), bipeds.target("knight")
    scores = score(motion, character, copied(motion, character))
    assert max(scores[bone].worst for bone in BONES) < 0.01
    assert scores["knee snap"].worst == pytest.approx(1)
    assert min(scores["ball slip"].mean, scores["skin slip"].mean, scores["under"].worst) > 5
