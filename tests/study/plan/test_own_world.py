"""A study's own stage, loop and contacts, and the looks that version 2 changed."""

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.bvh.convert import new_bvh
from footslip_addon.formats.bvh.file import write_bvh
from footslip_addon.stimuli.soccer.load import load_tracks
from footslip_addon.study.plan.motions import MotionCache
from footslip_addon.study.spec.reader import read_study
from footslip_addon.study.spec.shots import shot_of

from ...support.samples import real, walk
from ...support.studies import planned, written


def shots(folder, text):
    return [shot_of(cell.values) for cell in read_study(written(folder, text)).cells]


def test_a_stage_counts_by_its_contents_and_not_its_name(tmp_path):
    for name, contents in (("a.hdr", "day"), ("b.HDR", "day"), ("c.hdr", "night")):
        (tmp_path / name).write_text(contents)
    text = "render.seconds = 0.5\ncamera = 'side'\nstage = ['a.hdr', 'b.HDR', 'c.hdr', 'Plain']"
    day, same, night, plain = planned(tmp_path, text).entries
    assert day.key == same.key != night.key != plain.key
    assert [each.cell.factors["stage"] for each in (day, plain)] == ["a.hdr", "plain"]
    assert [each.spec.shot.render.sample_count() for each in (day, plain)] == [64, 8]
    with pytest.raises(FootslipError, match=r"no file .*aa\.hdr; the nearest is a\.hdr"):
        planned(tmp_path, "stage = 'aa.hdr'")


def test_a_games_loop_is_repeated_and_meets_its_levels(tmp_path):
    file = real("skinned/AnimationLibrary_Godot_Standard.gltf").as_posix()
    text = f"motion = {{ file = '{file}', clip = 'Walk_Loop' }}\ninject.front = [0, 40]"
    entries, motions = planned(tmp_path, text).entries, MotionCache()
    assert [entry.error for entry in entries] == ["", ""]
    assert entries[0].spec.frames >= 120
    placed = [motions.place(entry.spec.shot.characters[0], 4.0) for entry in entries]
    plain, gliding = (np.ptp(each.subject(np.array([0, 4.0])).hips[:, 0]) for each in placed)
    assert plain == pytest.approx(4 * 1.07, rel=0.1)
    assert gliding - plain == pytest.approx(6 * 0.04, rel=0.1)  # three cycles of two steps


def test_given_contacts_replace_those_found_in_any_part_shown(tmp_path):
    write_bvh(new_bvh(walk(seconds=5).clip), tmp_path / "a.bvh")
    text = "[motion]\nfile = 'a.bvh'\nstart = 4\ncontacts = '{}'"
    (shot,) = shots(
        tmp_path, text.format("left 0-9, right 200-230, Left 240-270, left hand 250-259")
    )
    placed = MotionCache().place(shot.characters[0], 0.5)
    first = placed.excerpt.first_row
    found = [(s.foot, first + s.start, first + s.off - 1) for s in placed.gait.stances]
    assert first > 9 and found == [(1, 200, 230), (0, 240, 270)]
    assert placed.gait.hand_spans == [(0, 250 - first, 260 - first)]
    for wrong in ("paw 1-5", "left 9-2", "left 900-910"):
        assert wrong in planned(tmp_path, text.format(wrong)).entries[0].error


@pytest.mark.parametrize(("version", "looks"), [(1, ("blue", False, 30)), (2, ("white", True, 14))])
def test_only_version_2_has_the_new_looks(version, looks, tmp_path):
    kinds = ("second.place.left = 2", "crowd = 5", "match = 'generated'")
    (pair,), (crowd,), (match,) = (shots(tmp_path, f"version = {version}\n{k}") for k in kinds)
    assert (pair.characters[1].character.colour, crowd.crowd.tops, match.match.view) == looks


@pytest.mark.parametrize(("version", "step"), [(1, 0.1), (2, 0.04)])
def test_only_version_2_plays_a_table_at_the_speed_of_its_times(version, step, tmp_path):
    (tmp_path / "a.csv").write_text(
        "frame,time,ball_x,ball_y,l1_x,l1_y\n0,0,0,0,9,9\n1,0.04,0,0,9,9"
    )
    (shot,) = shots(tmp_path, f"version = {version}\nmatch = 'a.csv'")
    tracks = load_tracks(shot.match.file, shot.match)
    assert tracks.times[1] == step
    assert any('set clock to "auto"' in note for note in tracks.notes) == (version == 1)


def test_the_second_colour_is_one_for_the_set_and_no_stages(tmp_path):
    found = shots(tmp_path, "second.place.left = 2\nstage = ['plain', 'white']")
    assert {shot.characters[1].character.colour for shot in found} == {"green"}
