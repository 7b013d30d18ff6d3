from itertools import product

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.stats import kstest, norm

from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot
from footslip_addon.slip.contacts.ground import find_ground
from footslip_addon.stimuli.character.body import anatomy_of, surface_of
from footslip_addon.stimuli.crowd.atlas import Atlas, ImpostorSettings, plan_atlas
from footslip_addon.stimuli.crowd.placement import crowd_camera, place_crowd
from footslip_addon.stimuli.crowd.settings import CrowdCameraSettings, CrowdSettings
from footslip_addon.study.plan.motions import MotionCache
from footslip_addon.study.spec.shots import shot_of

TIMES = np.arange(121) / 30


def crowd(count, speed=0.0, seed=0, camera="pan", reach=0.6):
    view, velocity = CrowdCameraSettings(camera), np.array([0.1 * speed, -speed, 0])
    layout = place_crowd(CrowdSettings(count), view, seed, reach, velocity, TIMES[-1])
    return layout, crowd_camera(layout, view, TIMES, 12.0, 4 / 3)


@pytest.mark.parametrize(
    ("count", "speed", "camera"),
    [*product((2, 50, 1000), (0, 1.3, 4), ["corridor"]), (10_000, 0, "pan"), (40, 1.3, "circle")],
)
def test_nobody_ever_touches_another_or_the_camera_or_leaves_the_square(count, speed, camera):
    reach = np.random.default_rng(count).uniform(0.3, 1)
    layout, path = crowd(count, speed, count, camera, reach)
    assert len(layout) == count
    for time in TIMES[::5]:
        places = layout.places(time)
        assert cKDTree(places).query(places, 2)[0][:, 1].min() >= 2 * reach - 1e-9
        assert (np.abs(places) <= layout.half + 1e-9).all()
        assert cKDTree(places).query(rot.horizontal(path.positions))[0].min() > reach + 0.5


def test_a_seed_gives_one_varied_crowd():
    (one, _), (same, _), (other, _) = (crowd(1000, seed=seed) for seed in (5, 5, 6))
    assert all(np.array_equal(value, vars(same)[name]) for name, value in vars(one).items())
    assert not np.isin(one.origin[:, 0], other.origin[:, 0]).any()
    for shares in (one.phase, one.heading / (2 * np.pi) % 1):
        assert kstest(shares, "uniform").pvalue > 0.01
    assert len(np.unique(one.tint, axis=0)) == 1000


def test_the_cameras_move_as_the_papers_did():
    assert np.diff(crowd(50)[1].positions, axis=0) * 30 == pytest.approx(
        np.tile([2, 0, 0], (120, 1))
    )
    run = np.diff(crowd(50, camera="corridor")[1].positions, axis=0) * 30
    assert run == pytest.approx(np.repeat([(0, 4, 0), (0, -4, 0)], 60, axis=0))
    layout, path = crowd(1, camera="circle")
    places = np.vstack([layout.places(time) for time in np.arange(0, 10, 0.01)])
    assert places[:, 1].min() - path.positions[0, 1] == pytest.approx(12, abs=1e-3)
    steps = np.diff(places, axis=0) * 100
    facing = rot.rotate(rot.about_axis(rot.UP, layout.heading), np.array([0, -1.0, 0]))
    assert steps[:1] == pytest.approx(1.3 * facing, abs=0.01)
    assert np.cross(steps[0], steps[1])[2] > 0  # anticlockwise


@pytest.mark.parametrize("camera", CrowdCameraSettings.options()["camera"].choices)
@pytest.mark.parametrize(("swing", "tilt", "seconds"), [(0, 0, 60), (90, 30, 4)])
def test_every_camera_keeps_the_crowd_in_view(camera, swing, tilt, seconds):
    view, times = CrowdCameraSettings(camera, swing=swing, tilt=tilt), np.linspace(0, seconds, 31)
    layout = place_crowd(CrowdSettings(100), view, 0, 0.6, np.zeros(3), seconds)
    path = crowd_camera(layout, view, times, 12.0, 4 / 3)
    seen = rot.unrotate(
        path.rotations[:, None], layout.places(0) + rot.UP - path.positions[:, None]
    )
    inside = (np.abs(seen[..., :2]) < -seen[..., 2:] * np.tan(np.radians(17.5)) * [4 / 3, 1]).all(
        -1
    )
    assert inside.sum(axis=1).min() >= 3


def test_acceptance_is_the_papers_at_its_guidelines():
    plain, wide = (Atlas(views, 1, (2, 2), 1, 0, ratio) for views, ratio in ((22, 2), (40, 5)))
    assert plain.acceptance() == pytest.approx(norm.sf(360 / 22, [21.6, 26.8], [6.8, 11.9]).mean())
    assert (plain.acceptance(), wide.acceptance()) == pytest.approx((0.8, 0.8), abs=0.015)
    assert wide.acceptance(update=45) < 0.02


@pytest.mark.parametrize(
    ("values", "views"),
    [
        ({}, 22),
        ({"walk.arms": "down"}, 22),
        ({"walk.arms": "forward"}, 40),
        ({"walk.arms": "flapping"}, 40),
        ({"motion.file": "hop"}, 40),
    ],
)
def test_the_papers_characters_get_the_papers_views(values, views):
    done = MotionCache().place(shot_of(values | {"motion.loop": True}).characters[0], 1)
    parts, rows = anatomy_of(done.gait, find_ground(done.gait)).parts, done.cycle.times(30) * 60
    own = zip(parts, surface_of(parts, "subdivided")[0], strict=True)
    points = np.stack([done.gait.pose.point(p.joint, v) for p, each in own for v in each], axis=1)
    loop = done.cycle.in_place(points[rows.round().astype(int)])
    assert plan_atlas(loop, ImpostorSettings()).views == views
    with pytest.raises(FootslipError, match="MB of texture, and the limit is 537"):
        plan_atlas(loop, ImpostorSettings(texels=2048)).check_size()
