import os
import sys

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.bvh.convert import new_bvh
from footslip_addon.motion import rotations as rot
from footslip_addon.slip.measure.report import analyze
from footslip_addon.study.plan.motions import MotionCache
from footslip_addon.study.plan.plan import ClipSpec

from ...support.samples import buzzing, nod, text_of, walk
from ...support.studies import planned
from ...support.tracks import game, table_rows, table_text


def clip_specs(folder, text):
    plan = planned(folder, text)
    assert [entry.error for entry in plan.entries if entry.error] == []
    for entry in plan.entries:
        assert ClipSpec.from_json(entry.spec.as_json()).shot == entry.spec.shot
    return plan, [entry.spec for entry in plan.entries]


def test_the_cleanup_can_be_a_factor_to_show_the_raw_artifact(tmp_path):
    text = '[follow]\npath = "0,0; 2,1; 4,-1; 6,0"\n[factors]\nfollow.clean = [true, false]'
    plan, (planted, raw) = clip_specs(tmp_path, text)
    slips = [
        analyze(MotionCache().place(o.shot.characters[0], o.times[-1]).gait).spread("slip_mm")[
            "mean"
        ]
        for o in (planted, raw)
    ]
    assert slips[0] < 2 < 15 < slips[1]
    assert (len(plan.clips), planted.frames > 170) == (2, True)


@pytest.mark.parametrize("edit", ["", "retime.fps = 30"])
def test_a_buzz_is_filtered_out_except_in_a_version_1_study(tmp_path, edit):
    (tmp_path / "buzz.bvh").write_text(text_of(new_bvh(buzzing().clip)))
    nods = []
    for version in (1, 2):
        text = f'version = {version}\nmotion = "buzz.bvh"\nrender.seconds = 1\n{edit}'
        _, (spec,) = clip_specs(tmp_path, text)
        nods.append(np.median(nod(MotionCache().place(spec.shot.characters[0], 1).gait.clip)))
    assert nods[0] > 1 > 0.6 > nods[1]  # the walk itself nods by 0.5°


def test_an_edit_past_the_limit_is_named_in_planning(tmp_path, monkeypatch):
    monkeypatch.setattr("footslip_addon.edit.result.MAX_JOINT_FRAMES", 10_000)
    (entry,) = planned(tmp_path, "retime = 0.1").entries
    assert "in [retime], the result would have" in entry.error


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_file_whose_name_is_not_utf8_is_refused_with_the_cause(tmp_path, walk_file):
    walk_file.rename(tmp_path / "wide\u3000space.bvh")
    assert planned(tmp_path, 'motion = "*.bvh"').clips
    (tmp_path / os.fsdecode(b"\x95\xe0.bvh")).touch()
    with pytest.raises(FootslipError, match=r"%95%E0.bvh is not UTF-8"):
        planned(tmp_path, 'motion = "*.bvh"')


def test_a_second_file_counts_by_its_contents_and_none_is_off(tmp_path, walk_file):
    text = 'motion = "walk.bvh"\nblend.weight = 0.7\n[factors]\nblend = ["none", "other.bvh"]'
    keys = []
    for speed in (0.8, 1.6):
        (tmp_path / "other.bvh").write_text(text_of(new_bvh(walk(speed=speed).clip)))
        plan, (off, _) = clip_specs(tmp_path, text)
        keys.append([entry.spec.digests for entry in plan.entries])
    assert (keys[0][0] == keys[1][0], keys[0][1] == keys[1][1]) == (True, False)
    assert off.shot.characters[0].edits == ()


def test_any_key_turns_an_edit_on_and_a_generated_walk_lasts(tmp_path):
    text = "render.seconds = 6\nsmooth.cutoff = 3\n[factors]\nretime = [1, 2]"
    plan, (plain, quick) = clip_specs(tmp_path, text)
    assert [name for name, _ in quick.shot.characters[0].edits] == ["smooth", "retime"]
    ends = (
        MotionCache().place(o.shot.characters[0], 5.9).subject(np.array([0, 5.9]))
        for o in (plain, quick)
    )
    assert [np.ptp(each.hips[:, 0]) for each in ends] == pytest.approx([7.1, 14.2], rel=0.02)
    assert (plain.frames, plan.notes) == (180, [])


def test_a_gain_a_layer_and_a_changing_weight_can_be_factors(tmp_path, walk_file):
    text = 'motion = "walk.bvh"\nadd.file = "generated"\nadd.joints = "arms"\nadd.weight = 0\n'
    _, specs = clip_specs(tmp_path, text + "[factors]\nexaggerate = [0.5, 1, 2]")
    swings = []
    for spec in specs:
        clip = MotionCache().place(spec.shot.characters[0], 1).gait.clip
        turns = clip.rotations[:, clip.skeleton.names.index("LeftArm")]
        swings.append(rot.angle_between(turns[:, None], turns).max())
    assert np.divide(swings, swings[1]) == pytest.approx([0.5, 1, 2], rel=0.15)
    text = 'walk.speed = 0.6\nblend = "generated"\n[factors]\nblend.keys = ["0=0, 1=1", "0=1, 1=0"]'
    _, specs = clip_specs(tmp_path, text)
    paths = (
        MotionCache().place(each.shot.characters[0], 3).gait.pose.position(0) for each in specs
    )
    assert [path[180, 0] - path[60, 0] for path in paths] == pytest.approx([2.4, 1.2], abs=0.1)


def test_an_edit_that_fails_costs_only_its_own_clips(tmp_path):
    good, bad = planned(tmp_path, '[factors]\nwarp = ["1=1.2", "99=100"]').entries
    assert (good.error, "in [warp], the key at 99 s is outside" in bad.error) == ("", True)


def test_a_match_counts_by_its_tracks_and_not_their_spelling(tmp_path):
    text, keys = table_text(table_rows(game())), []
    for saved in (text, text.replace("\n", "\r\n\r\n"), text.replace("defenders", "others")):
        (tmp_path / "a.csv").write_text(saved)
        plan, found = clip_specs(
            tmp_path, 'match.file = "a.csv"\n[factors]\nmatch.detail = ["full", "none"]'
        )
        keys.append([entry.key for entry in plan.entries])
    assert keys[0] == keys[1] != keys[2]
    assert (len(set(keys[0])), found[0].frames) == (2, 118)
