"""The retarget command: what it writes where, and what it refuses."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from footslip_addon import api

from ..formats.gltf.files import Builder, Contents
from ..support import reference
from ..support.fbx_characters import mixamo
from ..support.samples import beside


@pytest.fixture(autouse=True)
def files(footslip):
    """takes/ has a BVH and an FBX from Mixamo. hero.glb has a skin and no clip."""
    footslip("walk -o takes/stroll.bvh --seconds 2 --fps 30")
    mixamo().save(Path("takes/Salsa.fbx"))
    built = Builder()
    built.body(built.node("Armature"))
    built.save(Path("hero.glb"))


def names(path):
    return [motion.name for motion in api.load_all(path)]


def test_many_motions_become_named_clips_of_one_file_though_one_is_bad(footslip):
    Path("takes/bad.bvh").write_text("HIERARCHY\n")
    shutil.copy("takes/stroll.bvh", "stroll.bvh")
    shutil.copy("hero.glb", "takes/still.glb")
    shutil.move("hero.glb", "takes/hero.glb")
    status, out, err = footslip("retarget takes stroll.bvh --to takes/hero.glb -o all.glb --json")
    lines = list(map(json.loads, out.splitlines()))
    assert status == 2 and "bad.bvh" in err and "still.glb: passed over" in err
    assert "hero.glb: passed over" not in err and "hero.glb: The file has no" not in err
    assert [line["name"] for line in lines] == names("all.glb") == ["Salsa", "stroll", "stroll_2"]
    assert lines[0]["before_mm"] > 2 > lines[0]["after_mm"]
    assert api.inspect(api.load("all.glb", "Salsa")).slip_mm.mean < 2
    old, new = Contents(Path("takes/hero.glb")), Contents(Path("all.glb"))
    assert new.all_but_animation() == old.all_but_animation()


def test_an_fbx_keeps_its_take_and_no_clean_keeps_the_slip(footslip):
    status, out, _ = footslip("retarget takes/Salsa.fbx --to takes/Salsa.fbx -o b.fbx --no-clean")
    assert (status, names("b.fbx")) == (0, ["mixamo.com", "Salsa"])
    assert out.startswith("b.fbx, Salsa: ") and "not cleaned" in out
    old, new = api.load_all("b.fbx")
    assert np.abs(new.joints() - old.joints()).max() < 0.01  # centimetres


def test_a_folder_gets_a_file_for_each_in_the_character_s_format_or_another(footslip):
    assert footslip("retarget takes --to hero.glb -o out")[0] == 0
    assert [names(path) for path in sorted(Path("out").iterdir())] == [["Salsa"], ["stroll"]]
    assert footslip("retarget takes --to walk.bvh -o two.glb")[0] == 0
    assert footslip("retarget two.glb --to walk.bvh -o bvh")[0] == 0
    assert sorted(path.name for path in Path("bvh/two").iterdir()) == ["Salsa.bvh", "stroll.bvh"]
    own, new = (reference.read(Path(path)) for path in ("walk.bvh", "bvh/two/Salsa.bvh"))
    assert new.channels == own.channels
    assert footslip("retarget two.glb --clip stroll --to hero.glb -o npz --format npz")[0] == 0
    assert api.load("npz/two.npz").joint_names == api.load("hero.glb").joint_names


def test_an_array_takes_the_motion_in_its_own_layout(footslip):
    array = beside("formats/mdm_results.npy")
    assert footslip("retarget takes/stroll.bvh -o a.npy --to", str(array))[0] == 0
    frames = len(api.load("takes/stroll.bvh"))
    stored = np.load("a.npy", allow_pickle=True).item()
    assert (stored["motion"].shape, stored["text"]) == ((1, 22, 3, frames), ["stroll"])


def test_a_saved_map_can_be_edited_and_used(footslip):
    line = "retarget takes/stroll.bvh --to man.glb"
    shutil.copy(beside("characters/man.glb"), "man.glb")
    assert footslip(f"{line} -o a.bvh --save-map m.toml")[0] == 0
    source, target = Path("m.toml").read_text().split("[target]")
    assert 'left_shin = "calf_l"' in target
    target = "\n".join(f'left_{part} = ""' for part in ("shoulder", "upper_arm", "forearm", "hand"))
    Path("m.toml").write_text(f"{source}[target]\n{target}\n")
    assert footslip(f"{line} -o b.bvh --map m.toml")[0] == 0
    mapped, unmapped = api.load("a.bvh"), api.load("b.bvh")
    gaps = np.abs(mapped.joints() - unmapped.joints()).max(axis=(0, 2))
    hands = [gaps[mapped.joint_names.index(f"hand_{side}")] for side in "lr"]
    assert hands[0] > 5 > 0.1 > hands[1]
    Path("m.toml").write_text(source.replace('"LeftHand"', '"Paw"'))
    status, _, err = footslip(f"{line} -o c.bvh --map m.toml")
    assert status == 2 and "stroll.bvh" in err and "Paw" in err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("takes --to hero.glb -o hero.glb --force", "inputs are never overwritten"),
        ("takes --to hero.glb -o takes/Salsa.fbx --force", "inputs are never overwritten"),
        ("takes --to takes/stroll.bvh -o hero.glb", "already exists"),
        ("takes --to hero.glb -o all.bvh", "need a folder"),
        ("takes --to hero.glb -o a.glb --save-map walk.bvh --force", "must end in .toml"),
        ("takes --to nobody.glb -o a.glb", "nobody.glb: No such file"),
        ("hero.glb --to walk.bvh -o a.glb", "hero.glb: the file has no animation"),
    ],
)
def test_refusals_write_nothing(footslip, line, cause):
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    status, out, err = footslip(f"retarget {line}")
    assert (status, out, len(err.splitlines())) == (2, "", 1) and cause in err
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_a_quadruped_is_refused_before_any_motion_is_read(footslip):
    status, _, err = footslip(
        "retarget nothing.bvh -o a.glb --to", str(beside("characters/fox.glb"))
    )
    assert status == 2 and "fox.glb" in err and "biped" in err and "nothing.bvh" not in err


def test_the_api_gives_the_command_s_result_as_a_motion_of_the_character(footslip):
    figures = json.loads(footslip("retarget takes/Salsa.fbx --to hero.glb -o a.glb --json")[1])
    hero = api.load("hero.glb")
    result = api.retarget(api.load("takes/Salsa.fbx"), hero, name="Dance")
    assert (result.before_mm, result.after_mm) == (figures["before_mm"], figures["after_mm"])
    assert (result.motion.joint_names, result.motion.notes) == (hero.joint_names, [])
    assert np.abs(result.motion.joints() - api.load("a.glb").joints()).max() < 1e-5
    api.clean(result.motion).motion.save("b.glb")
    assert names("b.glb") == ["Dance"]
    with pytest.raises(api.FootslipError, match="never overwritten"):
        result.motion.save("takes/Salsa.fbx", force=True)
    with pytest.raises(api.FootslipError, match="a Motion is needed"):
        api.retarget(hero, "hero.glb")


def test_a_capture_on_its_own_skeleton_comes_back_whole(footslip):
    shutil.copy(beside("mocap/cmu/07_01.bvh"), "own.bvh")
    assert footslip("retarget own.bvh --to own.bvh -o same.bvh --no-clean")[0] == 0
    given, written = (reference.read(Path(name)) for name in ("own.bvh", "same.bvh"))
    assert np.abs(written.heads - given.heads).max() < 1e-3
