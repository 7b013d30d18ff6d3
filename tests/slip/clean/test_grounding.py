import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.transforms import transform_clip
from footslip_addon.slip.clean.cleanup import clean
from footslip_addon.slip.clean.settings import CleanSettings
from footslip_addon.slip.measure.doubts import find_doubts

from ...support.boots import booted
from ...support.samples import slides_mm, slipping, walk


@pytest.mark.parametrize("lift", [0.0, 0.03, -0.05])
@pytest.mark.parametrize("ground", ["auto", "flat"])
def test_long_boots_end_on_the_floor_and_never_through_it(lift, ground):
    figure, true = booted(), walk()
    clip = transform_clip(slipping().clip, rot.IDENTITY, lift * rot.UP)
    assert (figure.lowest(clip) - lift).min() < -0.015
    result = clean(figure.gait(clip), CleanSettings(ground=ground))
    lowest = figure.lowest(result.clip)
    assert lowest.min() > -0.005
    assert lowest[true.contacts.down.all(axis=2)].max() < 0.005
    assert np.mean(slides_mm(true, result.clip)) < 1.5


def test_boots_are_lifted_though_nothing_slips_and_only_once():
    figure = booted()
    result = clean(figure.gait(walk().clip), CleanSettings())
    assert "soles_grounded" in [note.code for note in result.notes]
    assert figure.lowest(result.clip).min() > -0.005
    assert clean(figure.gait(result.clip), CleanSettings()).skipped


def test_frames_of_no_strength_keep_their_boots_as_they_were():
    figure, clip = booted(), walk().clip
    result = clean(figure.gait(clip), CleanSettings(ranges="0-150=0"))
    assert np.abs(figure.vertices(result.clip) - figure.vertices(clip))[:60].max() < 0.001
    assert figure.lowest(result.clip)[190:].min() > -0.005


def test_a_sole_that_only_the_skin_shows_to_be_sunk_is_a_doubt():
    figure, clip = booted(), walk().clip
    figure.skin.points[:, 2] -= 0.05
    doubts = find_doubts(figure.gait(clip), np.arange(len(clip)))
    assert [(d.note.code, round(d.note.figures["mm"], -1)) for d in doubts] == [
        ("under_ground", 50)
    ]
    assert not find_doubts(walk(), np.arange(len(clip)))
