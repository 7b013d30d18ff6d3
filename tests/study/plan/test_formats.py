import json
import shutil

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.save import save_clips
from footslip_addon.study.plan.motions import MotionCache
from footslip_addon.study.run.folder import MANIFEST, SetFolder
from footslip_addon.study.run.manifest import write_manifest

from ...formats.arrays import smpl_files
from ...support.samples import walk
from ...support.studies import planned

SPEEDS = {"Walk slow": 0.6, "Walk fast": 1.5, "Stroll": 0.9}
SHORT = "render.seconds = 1\n"


@pytest.fixture
def folder(tmp_path):
    (own := tmp_path / "private").mkdir()
    clips = {name: walk(speed=speed, seconds=2, fps=30).clip for name, speed in SPEEDS.items()}
    save_clips(clips, own / "hero.glb")
    save_clips({"": clips["Stroll"]}, own / "one.bvh")
    return own


def placed(entry, character=0):
    return MotionCache().place(entry.spec.shot.characters[character], 1.0)


def speed_of(entry, character=0):
    return np.ptp(placed(entry, character).subject(np.array([0, 1.0])).hips[:, 0])


@pytest.mark.parametrize(
    ("given", "levels"),
    [
        ('"walk*"', {"Walk slow": 0.6, "Walk fast": 1.5}),
        ('["Stroll", "*fast"]', {"Stroll": 0.9, "Walk fast": 1.5}),
        ("{ from = 1, to = 2, step = 1 }", {"1": 1.5, "2": 0.9}),
    ],
)
def test_the_clips_of_a_file_are_a_factor(given, levels, folder):
    plan = planned(folder, f'{SHORT}motion.file = "hero.glb"\nmotion.clip = {given}')
    speeds = {entry.cell.factors["motion.clip"]: speed_of(entry) for entry in plan.entries}
    assert (speeds, len(plan.clips)) == (pytest.approx(levels, rel=0.08), 2)


def test_each_file_of_a_pattern_has_its_own_clips_and_a_bad_one_fails_alone(folder):
    (folder / "broken.glb").write_bytes(b"glTF")
    plan = planned(folder, f'{SHORT}motion.file = "*"\nmotion.clip = "*"')
    assert [(*e.cell.factors.values(), bool(e.error)) for e in plan.entries] == [
        ("broken.glb", True),
        *(("hero.glb", name, False) for name in SPEEDS),
        ("one.bvh", "0", False),
    ]


def test_a_file_of_several_clips_needs_one_to_be_named(folder):
    (entry,) = planned(folder, 'motion = "hero.glb"').entries
    assert "there are 3: Walk slow, Walk fast, Stroll; choose with clip" in entry.error


def test_a_second_character_and_an_edit_have_clips_of_their_own(folder):
    text = f'{SHORT}motion.file = "hero.glb"\nmotion.clip = "Walk slow"\n'
    (entry,) = planned(folder, f'{text}second.motion.clip = "*fast"').entries
    assert (speed_of(entry), speed_of(entry, 1)) == pytest.approx((0.6, 1.5), rel=0.08)
    (entry,) = planned(folder, f'{text}blend.file = "hero.glb"\nblend.clip = "Walk fast"').entries
    assert 0.8 < speed_of(entry) < 1.3


def manifest_text(plan, folder):
    (folder / "set").mkdir(exist_ok=True)
    write_manifest(plan, SetFolder(folder / "set"))
    return (folder / "set" / MANIFEST).read_text()


def test_a_skeletons_file_counts_by_its_contents_and_is_not_published(folder):
    np.save(folder / "joints.npy", walk(seconds=2, fps=30).pose.positions())
    text = f'{SHORT}[motion]\nfile = "joints.npy"\nskeleton = "one.bvh"\nsource_fps = 30'
    (first,) = planned(folder, text).entries
    assert speed_of(first) == pytest.approx(1.2, rel=0.08)
    moved = shutil.copytree(folder, folder.with_name("moved"))
    assert planned(moved, text).entries[0].key == first.key
    (moved / "one.bvh").write_text((folder / "one.bvh").read_text().replace("Neck", "Nape"))
    assert planned(moved, text).entries[0].key not in (first.key, "")

    (folder / "one.bvh").write_text("")
    published = manifest_text(planned(folder, text), folder)
    assert json.loads(published)["missing"][0]["error"] == "one.bvh: the file is empty"
    with pytest.raises(FootslipError, match=r"line 5: motion\.skeleton: there is no file"):
        planned(folder, text.replace("one.bvh", "two.bvh"))


def test_a_body_model_counts_by_its_contents_and_its_folder_is_not_published(folder):
    take, text = smpl_files.walk(), f'{SHORT}motion.file = "take.npz"\n'
    np.savez(folder / "take.npz", **smpl_files.amass(take))
    (folder / "models").mkdir()
    (unknown,) = planned(folder, text).entries
    assert "own legs are not known" in placed(unknown).notes[0]

    def with_model(home, size):
        rest = smpl_files.with_joints(size * take.offsets, 52)
        np.savez(home / "models/SMPLH_NEUTRAL.npz", **smpl_files.model(rest))
        return planned(home, f'{text}motion.body_model = "models"').entries[0]

    first, moved = with_model(folder, 1), shutil.copytree(folder, folder.with_name("moved"))
    assert "The body's joints are from SMPLH_NEUTRAL.npz." in placed(first).notes
    assert with_model(moved, 1).key == first.key != with_model(moved, 1.1).key
