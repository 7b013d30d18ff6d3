"""Files of several clips, and of other formats than BVH, through each command."""

import json
from pathlib import Path

import numpy as np
import pytest

from footslip_addon.formats.save import save_clips

from ..support import reference
from ..support.samples import slipping

FACTORS = {"Rig|Walk": 1.2, "Walk fast": 0.8, "a/b": 1.3}


@pytest.fixture(autouse=True)
def _hero(tmp_path):
    clips = {name: slipping(factor, seconds=2, fps=30).clip for name, factor in FACTORS.items()}
    save_clips(clips, tmp_path / "hero.glb")


def lines(footslip, command, *more):
    status, out, _ = footslip(command, *more)
    assert status == 0
    return [json.loads(line) for line in out.splitlines()]


def slips(footslip, file):
    found = lines(footslip, f"inspect {file} --json")
    return {each.get("clip"): each["slip_mm"]["mean"] for each in found}


def test_clean_reports_each_clip_as_inspect_finds_it(footslip):
    before = slips(footslip, "hero.glb")
    said = lines(footslip, "clean hero.glb -o out.glb --json")
    assert [(each["clip"], each["output"], each["changed"]) for each in said] == [
        (name, "out.glb", True) for name in FACTORS
    ]
    assert [each["before_mm"] for each in said] == pytest.approx([*before.values()], abs=0.1)
    after = slips(footslip, "out.glb")
    assert [each["after_mm"] for each in said] == pytest.approx([*after.values()], abs=0.1)
    assert max(after.values()) < 1 < 50 < min(before.values())


@pytest.mark.parametrize(
    ("words", "chosen"),
    [
        (["walk"], ["Rig|Walk"]),
        (["Walk*"], ["Rig|Walk", "Walk fast"]),
        (["2"], ["a/b"]),
        (["a/b; 0"], ["Rig|Walk", "a/b"]),
        (["a/b", "--clip", "Walk fast"], ["Walk fast", "a/b"]),
    ],
)
def test_only_the_named_clips_change(footslip, words, chosen):
    before = slips(footslip, "hero.glb")
    assert footslip("clean hero.glb -o out.glb --clip", *words)[0] == 0
    after = slips(footslip, "out.glb")
    assert list(after) == list(FACTORS)
    assert [name for name in after if after[name] != before[name]] == chosen


def test_an_unknown_clip_is_refused_with_the_nearest(footslip):
    status, _, errors = footslip("clean hero.glb -o out.glb --clip Walkfast")
    assert (status, errors.count("the nearest is Walk fast")) == (2, 1)
    assert not Path("out.glb").exists()


def test_convert_changes_no_position(footslip):
    assert footslip("convert walk.bvh -o walk.glb")[0] == 0
    assert footslip("convert walk.glb -o walk.npy")[0] == 0
    assert footslip("convert walk.glb -o back.bvh")[0] == 0
    given, back = (reference.read(Path(name)) for name in ("walk.bvh", "back.bvh"))
    assert back.names == given.names
    np.testing.assert_allclose(back.heads, given.heads, atol=0.01)


def test_convert_leaves_out_the_clips_that_are_not_named(footslip):
    before = slips(footslip, "hero.glb")
    assert footslip("convert hero.glb -o one.gltf --clip 2")[0] == 0
    assert slips(footslip, "one.gltf") == {None: before["a/b"]}


def test_several_clips_need_a_file_each_in_bvh(footslip):
    status, _, errors = footslip("convert hero.glb -o hero.bvh")
    assert status == 2
    assert "--clip" in errors and "--format bvh" in errors
    assert footslip("convert hero.glb -o takes")[0] == 2
    assert footslip("convert hero.glb -o takes --format bvh")[0] == 0
    names = sorted(path.as_posix() for path in Path("takes").rglob("*.*"))
    assert names == [f"takes/hero/{name}.bvh" for name in ("Rig_Walk", "Walk fast", "a_b")]


def test_a_mixed_folder_keeps_each_format_and_passes_over_props(footslip):
    Path("in").mkdir()
    Path("hero.glb").rename("in/HERO.GLB")
    Path("walk.bvh").rename("in/walk.bvh")
    Path("in/crate.gltf").write_text('{"asset": {"version": "2.0"}, "nodes": [{"name": "Crate"}]}')
    np.save("in/Mean.npy", np.ones(263))
    status, _, errors = footslip("clean in -o out")
    assert (status, errors.count("passed over")) == (0, 2)
    assert sorted(path.name for path in Path("out").iterdir()) == ["HERO.GLB", "walk.bvh"]
    assert footslip("clean in/crate.gltf -o crate.glb")[0] == 2


def test_inputs_that_would_share_an_output_are_refused(footslip):
    Path("hero.glb").rename("walk.glb")
    status, _, errors = footslip("convert walk.bvh walk.glb -o out --format gltf")
    assert (status, "overwrite each other" in errors) == (2, True)


def test_an_edit_takes_two_clips_of_one_file(footslip):
    assert footslip("edit join hero.glb -o both.bvh --clip", "0;1")[0] == 0
    assert len(reference.read(Path("both.bvh")).rows) > 75


def test_retiming_and_injecting_do_every_clip(footslip):
    assert footslip("edit retime hero.glb -o slow.glb --fps 60")[0] == 0
    assert [each["fps"] for each in lines(footslip, "inspect slow.glb --json")] == [60] * 3
    assert footslip("inject slow.glb -o slid.glb --front 30")[0] == 0
    assert list(slips(footslip, "slid.glb").values()) == pytest.approx([30] * 3, abs=5)
