"""The commands say what their figures cannot see."""

import json
from pathlib import Path

import pytest

from footslip_addon.formats.save import save_clips

from ..slip.measure.test_doubts import levitating
from ..support import faults


def saved(clip):
    save_clips({"clip": clip}, Path("a.bvh"))


def test_a_doubt_leads_the_messages_and_is_in_the_json_and_the_report(footslip):
    saved(levitating())
    (doubt,) = json.loads(footslip("inspect a.bvh --json")[1])["doubts"]
    assert doubt["code"] == "no_foot_down"
    assert doubt["frames"] == [pytest.approx([45, 90], abs=4)]
    out = footslip("inspect a.bvh --report a.html")[1]
    assert out.startswith(f"a.bvh: In doubt: {doubt['text']}")
    assert doubt["text"] in Path("a.html").read_text(encoding="utf-8")
    assert footslip("clean a.bvh -o b.bvh")[1].startswith(f"b.bvh: In doubt: {doubt['text']}")


def test_a_sound_clip_has_none(footslip):
    assert json.loads(footslip("inspect walk.bvh --json")[1])["doubts"] == []
    assert "doubt" not in footslip("inspect walk.bvh")[1] + footslip("clean walk.bvh -o b.bvh")[1]


UNMEASURABLE = {
    "levitating": levitating,
    "noisy": lambda: faults.noisy(faults.walking(), 2),
    "flipped": lambda: faults.flipped(faults.walking(), 60, 63),
    "moonwalk": faults.moonwalking,
}


@pytest.mark.parametrize("name", UNMEASURABLE)
def test_fail_above_fails_where_the_slip_cannot_be_measured(footslip, name):
    saved(UNMEASURABLE[name]())
    status, _, err = footslip("inspect a.bvh --fail-above 5000")
    assert status == 1
    assert "could not be measured" in err


def test_fail_above_passes_a_sunk_walk_that_does_not_slip(footslip):
    saved(faults.moved(faults.walking(), (0, 0, -0.08)))
    status, out, _ = footslip("inspect a.bvh --fail-above 5")
    assert status == 0
    assert out.startswith("a.bvh: In doubt:")


@pytest.mark.parametrize("mm", [-150, -40, 60, 170])
def test_inspect_reports_hover_and_sinking_and_clean_takes_them_out(footslip, mm):
    saved(faults.moved(faults.walking(), (0, 0, 1e-3 * mm)))
    key = "float_mm" if mm > 0 else "penetration_mm"
    assert ("Lowered" if mm > 0 else "Raised") in footslip("clean a.bvh -o b.bvh")[2]
    lines = footslip("inspect a.bvh b.bvh --json")[1].splitlines()
    before, after = (json.loads(line)["sole_skating"] for line in lines)
    assert before[key] == pytest.approx(abs(mm), abs=10)
    assert after[key] < 8


def test_doubts_lead_the_message_of_an_edit(footslip):
    saved(faults.flipped(faults.walking(), 30, 32))
    assert footslip("edit repose a.bvh -o b.bvh")[1].startswith("b.bvh: In doubt: ")
