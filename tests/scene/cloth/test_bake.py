from dataclasses import replace

import bpy
import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot
from footslip_addon.scene.character.vertex_animation import add_animated_mesh
from footslip_addon.scene.cloth import bake, solver
from footslip_addon.scene.cloth.bake import ClothBaker, bake_garment
from footslip_addon.scene.cloth.solver import BakeChecker, simulate, solver_input
from footslip_addon.stimuli.cloth.fabric import EVERYDAY, LIMP, Fabric, fabric_at

from ...support.blender import vertices
from ...support.figures import bakes, hopper


@pytest.mark.parametrize("fps", [24, 60])
def test_loose_cloth_falls_as_things_do_on_earth(fps, scene, monkeypatch):
    monkeypatch.setattr(solver, "AIR", 0)
    character = hopper(0.1)
    inputs = solver_input(character, character.garments["low"])
    aloft = inputs.goals[:10] + 5 * rot.UP
    inputs = replace(inputs, goals=aloft, pins=0 * inputs.pins, fps=fps)
    heights = [points[:, 2].mean() for points in simulate(inputs, EVERYDAY, 1)]
    assert np.diff(heights, 2).mean() * fps**2 == pytest.approx(-9.81, rel=0.02)
    assert (len(bpy.data.scenes), len(bpy.data.objects), len(bpy.data.actions)) == (1, 0, 0)


def test_the_pre_roll_is_not_shown_and_a_bake_plays_in_any_order(scene):
    character = hopper(0.3)
    garment = bake_garment(character, "low", LIMP, bakes())[0]
    pinned, held = character.garments["low"].pinned.points, character.garments["low"].pins == 1
    assert garment.points[:, held] == pytest.approx(pinned[:, held], abs=1e-4)
    assert rot.norm(garment.points[0] - pinned[0]).mean() > 0.05  # it hangs from the first frame
    obj = add_animated_mesh(scene, garment, "Cloth", "cloth", np.array([1, 19]))
    for frame in (19, 3, 11, 1):
        assert vertices(obj, frame) == pytest.approx(garment.points[frame // 2], abs=1e-5)
    assert vertices(obj, 4) == pytest.approx(garment.points[1:3].mean(axis=0), abs=1e-5)


def test_a_loop_of_cloth_has_no_jump_at_its_seam(scene):
    points = bake_garment(hopper(), "low", LIMP, bakes())[0].points
    jerks = rot.norm(np.roll(points, 1, 0) - 2 * points + np.roll(points, -1, 0)).mean(axis=1)
    assert max(jerks[0], jerks[-1]) < 1.2 * jerks[1:-1].max()


def test_each_fault_is_named(scene):
    character = hopper(0.5)
    inputs = solver_input(character, character.garments["high"])
    frame, good = inputs.lead, inputs.goals[inputs.lead]
    middle = good[inputs.pins == 1].mean(axis=0)

    def fault(points, frames=1):
        checker = BakeChecker(replace(inputs, body=inputs.body[[0] + [frame] * len(inputs.body)]))
        return [checker.fault(frame, points) for _ in range(frames)][-1]

    assert fault(good, 9) is None
    assert "NaN" in fault(np.where(np.arange(len(good))[:, None] == 700, np.nan, good))
    assert "exploded" in fault(good + 9 * (np.arange(len(good))[:, None] == 700))
    assert "stretched" in fault(middle + (good - middle) * 1.8)
    assert "through the body" in fault(good + np.array([0.1, 0, 0]))
    pierced = np.where(np.arange(len(good))[:, None] == 700, middle - 0.05 * rot.UP, good)
    assert (fault(pierced, 3), fault(pierced, 9)) == (None, "went through the body")


@pytest.mark.slow
def test_an_explosion_is_retried_with_finer_steps_or_else_reported(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(solver, "STEPS", 2)
    monkeypatch.setattr(solver, "BENDING_STEPS", 0)
    baker = ClothBaker(hopper(0.1), "low", bakes(tmp_path))
    saved, lost = baker.bake([Fabric(10_000, 15, 5, 0.3), Fabric(0.1, 0.1, 0.1, 10)])
    assert (saved.fault, saved.fineness > 1) == ("", True)
    assert lost.fineness == bake.FINENESS[-1]
    with pytest.raises(FootslipError, match=r"bending 0.1.*even with steps 4 times finer"):
        baker.load_garment(lost)
    assert "points" not in np.load(tmp_path / f"{lost.name}.npz")


@pytest.mark.slow
def test_a_coarse_mesh_is_the_same_fabric(scene):
    character, spreads = hopper(0.1), {}
    for detail in ("high", "low"):
        points = bake_garment(character, detail, fabric_at(0.6), bakes())[0].points[0, :, :2]
        spreads[detail] = rot.norm(points - points.mean(axis=0)).mean()
    rest = character.garments["low"].pinned.rest[:, :2]
    assert spreads["low"] == pytest.approx(spreads["high"], rel=0.1)
    assert spreads["low"] < 0.9 * rot.norm(rest - rest.mean(axis=0)).mean()
