import json
import os
import re
import sys
from urllib.parse import unquote

import numpy as np
import pytest

from ..support import reference
from ..support.samples import FOREIGN, foreign_bvh, real, walk
from ..support.tracks import game, log_text


@pytest.mark.parametrize(
    ("words", "frames"),
    [
        ("retime FILE --speed 2 --fps 30", 44),
        ("warp FILE --keys 121f=181f", 404),
        ("smooth FILE", 344),
        ("offset FILE --keys 1:Head,yaw=30", 344),
        ("blend FILE FILE", 344),
        ("blend FILE FILE --keys 1=0,240f=1", 344),
        ("exaggerate FILE --factor 1.5 --joints arms --joints Head", 344),
        ("add FILE FILE --weight 0.5 --start 1", 344),
        ("repose FILE --rest a", 344),
    ],
)
def test_a_result_has_its_sources_form_and_rest_pose(words, frames, footslip, tmp_path):
    file = real("cmu/02_01.bvh")
    assert footslip(f"edit {words.replace('FILE', str(file))} -o out.bvh")[0] == 0
    old, new = reference.read(file), reference.read(tmp_path / "out.bvh")
    assert (new.names, new.channels, len(new.rows)) == (old.names, old.channels, frames)
    assert np.allclose(new.offsets, old.offsets) != ("repose" in words)
    assert new.heads[0] == pytest.approx(old.heads[0], abs=1e-3)
    found = json.loads(footslip("inspect --json out.bvh")[1])
    assert (found["first_frame"], found["slip_mm"]["mean"] < 2) == (1, True)
    assert found["fps"] == pytest.approx(30 if "fps" in words else 120, abs=0.01)


def test_a_characters_file_gives_its_rest_pose_or_a_named_clip(footslip, tmp_path):
    hero = real("skinned/AnimationLibrary_Godot_Standard.gltf")
    assert footslip(f"edit repose walk.bvh {hero} -o t.bvh")[0] == 0
    out = reference.read(tmp_path / "t.bvh")
    assert out.offsets[out.names.index("LeftForeArm")][0] > 20
    assert "aligned" in footslip(f"edit warp walk.bvh {hero} --clip ;Walk_Loop -o w.bvh")[1]


def test_edits_chain_and_one_bad_file_stops_no_other(footslip, tmp_path):
    assert "joined at" in footslip("edit join walk.bvh walk.bvh walk.bvh -o long.bvh")[1]
    (tmp_path / "bad.bvh").write_text("HIERARCHY")
    status, out, err = footslip("edit loop bad.bvh long.bvh walk.bvh -o loops")
    assert (status, out.count("a loop of"), err.count("bad.bvh")) == (2, 2, 1)
    rows = reference.read(tmp_path / "loops/long.bvh").rows
    assert rows[-1, 3:] == pytest.approx(rows[0, 3:], abs=0.01)
    assert "4.00 m in strides" in footslip("edit follow loops/walk.bvh --path 0,0;4,0 -o on.bvh")[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("edit blend walk.bvh -o a.bvh", "blend takes two files, not 1"),
        ("edit join walk.bvh hop.bvh -o hop.bvh --force", "never overwritten"),
        ("edit join walk.bvh none.bvh -o a.bvh", "none.bvh: No such file"),
        ("edit retime walk.bvh -o a.bvh --speed 0", "speed must be from"),
        ("edit blend walk.bvh hop.bvh -o a.bvh --keys 1=2", "keys must have weights from 0 to 1"),
        ("edit blend walk.bvh hop.bvh -o a.bvh --keys 1=1 --weight 0", "leave that at 0.5"),
        ("edit add walk.bvh hop.bvh -o a.bvh --keys 1=0,1=1", "two weights for 1 s"),
        ("edit add walk.bvh hop.bvh -o a.bvh --start 99", "start is 99 s, and the motion ends"),
        ("edit exaggerate walk.bvh -o a.bvh --joints armz", "armz; the nearest is arms"),
        ("edit exaggerate walk.bvh -o a.bvh --above 40", "under half the frame rate, 30 Hz"),
        ("match none.csv -o a.mp4", "none.csv: No such file"),
        ("match walk.bvh -o a.mp4", "there is no column cycle"),
    ],
)
def test_mistakes_are_named(line, cause, footslip):
    footslip("hop -o hop.bvh")
    status, out, err = footslip(line)
    assert (status, out, cause in err) == (2, "", True)


def test_a_log_is_rendered(footslip, tmp_path):
    (tmp_path / "a.rcg").write_text(log_text(game()))
    assert "118 frames at 30 fps. 10 players" in footslip("match a.rcg -o a.mp4 --dry-run")[1]
    line = "match a.rcg -o a.mp4 --engine cycles --size 64x48 --seconds 0.1 --detail RUN"
    assert footslip(line)[1].startswith("a.mp4: 3 frames at 30 fps. 10 players")
    assert (tmp_path / "a.mp4").stat().st_size > 500


def test_the_oesker_preset_renders_without_outside_data(footslip, tmp_path):
    assert footslip("study new oesker -o all.toml")[1] == "all.toml: 48 clips\n"
    text = (tmp_path / "all.toml").read_text().replace("640x480", "64x48")
    text = text.replace("seconds = 20", "seconds = 0.1").replace("seed = 0", "start = 9")
    (tmp_path / "a.toml").write_text(re.sub(r"match.teams = .*", 'match.teams = "4v3"', text))
    assert footslip("study render a.toml -o set")[0] == 0
    clips = json.loads((tmp_path / "set/manifest.json").read_text())["clips"]
    assert [clip["factors"]["match.detail"] for clip in clips] == ["full", "kick", "run", "none"]
    assert (clips[0]["match"]["attackers_skill"], clips[0]["match"]["players"]) == (4, 10)
    assert clips[0]["sha256"] != clips[3]["sha256"]
    assert "out of reach" in (tmp_path / "set/gallery.html").read_text()


def test_names_that_are_not_utf8_pass_through_every_output(footslip, tmp_path):
    name = os.fsdecode("歩.bvh".encode("shift_jis")) if sys.platform == "linux" else "a.bvh"
    (tmp_path / name).write_bytes(source := foreign_bvh(walk(seconds=1).clip))
    assert footslip("edit retime --fps 30 -o out.bvh", name)[0] == 0
    assert (tmp_path / "out.bvh").read_bytes().split(b"MOTION")[0] == source.split(b"MOTION")[0]
    legs = json.loads(footslip("inspect --json", name)[1])["legs"]
    assert [unquote(leg["ankle"], "shift_jis") for leg in legs.values()] == ["左足本", "右足本"]
    assert footslip("convert -o out.gltf", name)[0] == 0
    tree = json.loads((tmp_path / "out.gltf").read_bytes())
    names = [each["name"].encode().decode() for each in tree["nodes"] + tree["animations"]]
    assert set(FOREIGN.values()) < {unquote(each, "shift_jis") for each in names}


def test_a_result_past_the_limit_is_refused(footslip, monkeypatch, tmp_path):
    monkeypatch.setattr("footslip_addon.edit.result.MAX_JOINT_FRAMES", 10_000)
    status, _, said = footslip("edit retime walk.bvh --speed 0.1 -o out.bvh")
    assert (status, "10,000 joint-frames" in said) == (2, True)
    assert not (tmp_path / "out.bvh").exists()
