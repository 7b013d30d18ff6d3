"""Each doubt is raised by its cause, on the right frames, and not by sound motion."""

import numpy as np
import pytest

from footslip_addon.slip.measure.doubts import after_doubts, find_doubts

from ...support import faults
from ...support.samples import cleaned, gait_of

FIRST = 100  # the user's number for the first frame


def doubts_of(clip, **options):
    found = find_doubts(gait_of(clip), FIRST + np.arange(len(clip)), **options)
    return {doubt.note.code: doubt for doubt in found}


def levitating():
    """Circling in the air on frames 45 to 90."""
    clip = faults.standing(seconds=4.5)
    share = np.clip((clip.times - 1.5) / 1.5, 0, 1)
    up = np.minimum(1, 8 * share * (1 - share)) * (0.3 + 0.08 * np.sin(8 * np.pi * share))
    around = 2 * np.pi * 3 * share
    return faults.moved(
        clip,
        up[:, None]
        * np.column_stack([0.5 * np.cos(around), 0.5 * np.sin(around), np.ones(len(up))]),
    )


SOUND = {
    "stand": faults.standing,
    "walk": faults.walking,
    "slow walk": lambda: faults.walking(20, speed=0.4),
    "fast walk": lambda: faults.walking(60, speed=1.9),
    "stairs": lambda: faults.on_steps([0, 0, 0.15, 0.3, 0.45, 0.6]),
    "downhill": lambda: faults.on_slope(-7),
    "dangling": faults.dangling,
    "lying": faults.lying,
    "hanging": faults.hanging,
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_motion_raises_none(name):
    assert not doubts_of(faults.placed(SOUND[name](), heading=75, size=0.9))


def test_a_body_that_nothing_holds_up():
    (span,) = doubts_of(levitating())["no_foot_down"].spans
    assert span == pytest.approx((FIRST + 45, FIRST + 90), abs=4)


def test_rounding_does_not_decide_the_contacts_of_flat_keyed_feet():
    clip = faults.moonwalking(step=0.7)
    nudged = faults.moved(clip, np.random.default_rng(0).normal(0, 1e-14, (len(clip), 3)))
    np.testing.assert_array_equal(*(gait_of(each).contacts.down for each in (clip, nudged)))


def test_a_foot_that_slides_between_its_contacts():
    clip = faults.moonwalking(step=0.7)
    spans = np.array(doubts_of(clip)["slides_between_contacts"].spans) - FIRST
    down = gait_of(clip).contacts.down.any(axis=2)
    assert len(spans) >= 3
    assert (spans[:, 0] % 21 <= 4).all()  # a slide begins every 21 frames
    for first, last in spans:
        assert last - first > 10
        assert not down[first : last + 1, first // 21 % 2].any()


@pytest.mark.parametrize("motion", [faults.standing, faults.walking])
def test_heavy_noise_covers_the_clip_and_slight_noise_is_no_doubt(motion):
    clip = motion()
    assert doubts_of(faults.noisy(clip, 2))["heavy_noise"].spans == [(FIRST, FIRST + len(clip) - 1)]
    assert not doubts_of(faults.noisy(clip, 0.1))


def test_a_glitch():
    doubt = doubts_of(faults.flipped(faults.walking(), 60, 63))["glitch"]
    assert doubt.as_json() == {"code": "glitch", "frames": [[160, 162]], "text": str(doubt)}
    assert "frames 160 to 162" in str(doubt)


@pytest.mark.parametrize("mm", [50, 150])
def test_a_body_under_its_ground(mm):
    clip = faults.moved(faults.walking(), (0, 0, -1e-3 * mm))
    doubt = doubts_of(clip)["under_ground"]
    assert doubt.note.figures["mm"] == pytest.approx(mm, abs=8)
    assert doubt.spans == [(FIRST, FIRST + len(clip) - 1)]
    assert not doubts_of(clip, floor=-1e-3 * mm)


def test_doubts_come_before_the_figures():
    (doubt,) = doubts_of(faults.moved(faults.walking(), (0, 0, -0.1))).values()
    assert after_doubts([doubt], "slip 0 mm") == f"In doubt: {doubt} Slip 0 mm"
    assert after_doubts([], "slip 0 mm") == "slip 0 mm"


HARD = {
    "very noisy stand": (faults.standing, lambda clip: faults.noisy(clip, 5)),
    "very noisy hop": (faults.hopping, lambda clip: faults.noisy(clip, 3)),
    "jittering walk": (faults.walking, lambda clip: faults.jittering(clip, 0.03)),
    "far wander": (faults.walking, lambda clip: faults.wandering(clip, 0.2)),
    "wandering stand": (faults.standing, lambda clip: faults.wandering(clip, 0.1)),
    "wandering hop": (faults.hopping, lambda clip: faults.wandering(clip, 0.08)),
    "quick drift": (faults.standing, lambda clip: faults.drifting(clip, (0.4, 0, 0))),
    "long flip": (faults.walking, lambda clip: faults.flipped(clip, 50, 65)),
}


@pytest.mark.parametrize("name", HARD)
def test_the_figure_for_after_is_honest_or_in_doubt(name):
    motion, damage = HARD[name]
    result = cleaned(gait_of(damage(true := motion())))
    left = faults.slips_mm(true, result.clip).mean()
    assert result.doubts or left <= 2 * result.after_mm + 5
