"""Every generated walk in a clip has the style that its study file asks for."""

import numpy as np
import pytest

from footslip_addon.study.plan.layout import distractors
from footslip_addon.study.plan.motions import MotionCache
from footslip_addon.study.spec.reader import read_study
from footslip_addon.study.spec.shots import shot_of

HEADS = {"version = 1": "stiff", "version = 2": "natural", 'walk.style = "stiff"': "stiff"}


def shot(folder, *lines):
    """As a worker gets it, from the values in the clip's name."""
    (folder / "study.toml").write_text("\n".join(lines))
    (cell,) = read_study(folder / "study.toml").cells
    return shot_of(shot_of(cell.values).values())


def style_shown(character):
    pose = MotionCache().place(character, 1.5).gait.pose
    ankle = pose.position(pose.clip.skeleton.names.index("LeftFoot"))
    return "natural" if np.ptp(ankle[:, 2]) > 0.145 else "stiff"


@pytest.mark.parametrize("head", HEADS)
def test_a_second_character_and_distractors_beside_a_hop(tmp_path, head):
    found = shot(tmp_path, head, 'motion = "hop"', 'second.motion = "generated"', "distractors = 1")
    walkers = found.characters[1], *distractors(found, 1)
    assert {style_shown(each) for each in walkers} == {HEADS[head]}


@pytest.mark.parametrize("head", HEADS)
def test_a_walk_that_an_edit_brings_in(tmp_path, walk_file, head):
    found = shot(tmp_path, head, 'motion = "walk.bvh"', 'blend = {file = "generated", weight = 1}')
    assert style_shown(found.characters[0]) == HEADS[head]


def test_a_clip_without_a_generated_walk_has_no_style_in_its_name(tmp_path, walk_file):
    assert [key for key in shot(tmp_path, 'motion = "walk.bvh"').values() if "style" in key] == []
