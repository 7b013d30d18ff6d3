import os

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.jobs import bake_cache
from footslip_addon.jobs.bake_cache import BakeCache, UnbakedError
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.slip.contacts.ground import find_ground
from footslip_addon.stimuli.character.body import SHAPES, anatomy_of
from footslip_addon.stimuli.cloth.fabric import TRIANGLES, ClothSettings, Fabric, SweepSettings
from footslip_addon.stimuli.cloth.garments import garment_rest_pose, make_garment, with_arms_clear
from footslip_addon.stimuli.cloth.spacing import respace

from ...support.samples import opened, real


def noisy_cloth(seed, fails=lambda _: False):
    """A profile for each stiffness, on a curve that is far from straight."""
    rng, made = np.random.default_rng(seed), {}
    power = rng.choice([0.45, 3.0])

    def probe(stiffnesses, _):
        for each in stiffnesses:
            assert each not in made
            made[each] = None if fails(each) else 150 * (1 - each**power) + rng.normal(0, 3, (4, 3))
        return [made[each] for each in stiffnesses]

    return probe, made


@pytest.mark.parametrize("seed", range(12))
def test_respacing_evens_out_a_crooked_noisy_scale(seed):
    probe, made = noisy_cloth(seed)
    count = (8, 8, 5, 3)[seed % 4]
    chosen = respace(count, probe)
    steps = -np.diff([made[each].mean() for each in chosen])
    assert (len(chosen), chosen[0], chosen[-1]) == (count, 0, 1)
    assert np.abs(steps / steps.mean() - 1).max() < 0.3
    assert len(made) <= 4 * count


def test_a_fabric_that_fails_is_never_a_level():
    probe, made = noisy_cloth(1, lambda each: each > 0.9 or 0.4 < each < 0.45)
    chosen = respace(8, probe)
    assert len(chosen) == 8
    assert all(made[each] is not None for each in chosen)
    with pytest.raises(FootslipError, match="only 0 of 8"):
        respace(8, noisy_cloth(1, lambda _: True)[0])


@pytest.mark.parametrize(
    "text", ["0.5,2,30", " 0.5, 2, 30,", "[0.5, 2, 3e1]", "0,5; 2; 30", ".5 2 30"]
)
def test_values_are_read_as_people_type_them(text):
    fabrics = SweepSettings(bending=text, mass="0.2").fabrics()
    assert [(each.bending, each.mass) for each in fabrics] == [(0.5, 0.2), (2, 0.2), (30, 0.2)]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"bending": "soft, hard"}, "must be numbers"),
        ({"mass": "0, 1"}, "mass must be from 0.01"),
        ({"shear": "nan, 1"}, "shear must be from"),
        ({"bending": "1,2", "mass": "1,2,3"}, "the same number"),
        ({"bending": "1,2", "levels": 3}, "levels is 3"),
        ({"bending": "1"}, "with bending fixed"),
    ],
)
def test_values_that_make_no_sweep_are_refused(given, cause):
    with pytest.raises(FootslipError, match=cause):
        SweepSettings(**given)


def test_a_fabric_keeps_the_text_that_its_bakes_are_named_by():
    assert str(Fabric(0.1, 15.15, 5.0, 0.3)) == "bending 0.1, stretch 15.15, shear 5, mass 0.3"


def test_only_the_levels_between_the_ends_need_a_sweep():
    assert [ClothSettings(level=k, levels=3).needs_sweep() for k in range(4)] == [0, 0, 1, 0]
    with pytest.raises(FootslipError, match="only 3 levels"):
        ClothSettings(level=4, levels=3).needs_sweep()


@pytest.mark.parametrize("name", ["cmu/49_03.bvh", "accad/Male1_B3_Walk.bvh", "cmu_daz/09_01.bvh"])
@pytest.mark.parametrize("garment", ["short-skirt", "long-skirt", "dress", "cloak"])
def test_a_garment_has_its_size_and_lies_close_outside_any_mannequin(name, garment):
    gait = opened(real(name)).gait
    anatomy = anatomy_of(gait, find_ground(gait))
    rest = garment_rest_pose(gait.clip[:1], anatomy)
    pose = Pose(rest)
    for detail, character in [("high", "subdivided"), ("low", "boxes"), ("low", "ellipsoids")]:
        mesh = make_garment(garment, detail, anatomy, rest, character, gait.leg_length)
        assert 2 * len(mesh.quads) == pytest.approx(TRIANGLES[detail], rel=0.03)
        points, sizes = pose.point(mesh.joint, mesh.points), []
        for part in anatomy.parts:
            own = rot.unrotate(
                pose.rotation(part.joint), points - pose.point(part.joint, part.centre)
            )
            sizes.append(np.linalg.norm(own @ np.linalg.inv(part.spans), SHAPES[character][1], -1))
        assert np.min(sizes) > 1
        assert np.min(sizes, axis=0)[mesh.pins == 1].mean() < 1.3


def test_only_arms_are_moved_and_only_for_a_skirt(walk_file):
    gait = opened(walk_file).gait
    fitted = gait, find_ground(gait)
    clip, (note,) = with_arms_clear(gait.clip, fitted, SweepSettings())
    turned = rot.angle_between(clip.rotations, gait.clip.rotations).max(axis=0)
    assert [clip.skeleton.names[j] for j in np.flatnonzero(turned > 1e-4)] == [
        "LeftArm",
        "RightArm",
    ]
    assert f"{np.degrees(turned.max()):.0f}°" in note
    for settings in (SweepSettings("cloak"), SweepSettings(clear_arms=False)):
        assert with_arms_clear(gait.clip, fitted, settings) == (gait.clip, ())


@pytest.mark.parametrize("name", ["cmu/02_01.bvh", "cmu/02_03.bvh", "cmu_from_amc/37_01.bvh"])
def test_arms_go_outwards_whichever_comes_first_in_the_file(name):
    gait = opened(real(name)).gait
    clips = gait.clip, with_arms_clear(gait.clip, (gait, find_ground(gait)), SweepSettings())[0]
    elbows = [gait.clip.skeleton.names.index(f"{side}ForeArm") for side in ("Left", "Right")]
    before, after = (rot.norm(np.diff(Pose(c).positions(elbows), axis=1)) for c in clips)
    assert (after > before).all()


def test_a_bake_is_made_once_and_a_dead_workers_claim_is_taken_over(tmp_path, monkeypatch):
    made, folder = [], tmp_path / "bakes"
    makers = {name: lambda _, name=name: made.append(name) or {"x": len(made)} for name in "abc"}
    with pytest.raises(UnbakedError):
        BakeCache(folder).ensure(makers, "", 1)
    folder.mkdir()
    (folder / ".a.claim").write_bytes(os.fsencode(tmp_path))  # hung
    (folder / ".b.claim").write_bytes(os.fsencode(tmp_path / "gone"))
    monkeypatch.setattr(bake_cache, "PATIENCE", 0.3)
    for _ in range(2):
        BakeCache(folder, (tmp_path, lambda *_: None)).ensure(makers, "", 1)
    assert made == ["c", "b", "a"]
    assert sorted(file.name for file in folder.iterdir()) == ["a.npz", "b.npz", "c.npz"]
    assert BakeCache(folder).read("a", "x", "version") == [3, 1]
    (folder / "a.npz").write_bytes((folder / "a.npz").read_bytes()[:99])
    with pytest.raises(FootslipError, match=r"a\.npz: this bake is damaged"):
        BakeCache(folder).read("a", "x")
