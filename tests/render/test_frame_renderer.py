import bpy
import numpy as np
import pytest

from footslip_addon.render import devices, engines
from footslip_addon.render.devices import Gpu
from footslip_addon.render.frame_renderer import FrameRenderer
from footslip_addon.render.pictures import write_png
from footslip_addon.scene import compat
from footslip_addon.study.plan.motions import MotionCache
from footslip_addon.study.worker import build_scene

from ..support.blender import pixels
from ..support.figures import bakes
from ..support.studies import planned


def staged(folder, text):
    (entry,) = planned(
        folder, f"render = {{ size = '160x120', seconds = 2, samples = 4 }}\n{text}"
    ).entries
    scene, motions = bpy.context.scene, MotionCache()
    parts = build_scene.prepare(entry.spec, motions, bakes())
    build_scene.build(bpy.context, entry.spec, parts, motions)
    engines.configure(scene, entry.spec.shot.render)
    return scene


def plain_frame(scene, frame, file):
    scene.frame_set(frame)
    compat.set_file_format(scene, "PNG")
    scene.render.filepath = str(file)
    bpy.ops.render.render(write_still=True)
    return np.round(255 * pixels(file))[::-1]


@pytest.mark.parametrize(
    "text",
    [
        "camera = 'strawn-still'\nstage = 'checker'",
        "camera = 'strawn-tracking'\ninject.turn = 20",
        "camera = 'three-quarter'\nsecond.inject.speed = 0.5\nstage = 'plain'",
        "motion = 'hop'\ncamera = 'side'\nimpostor = { views = 3, frames = 3, shown = true }",
        "crowd = { count = 2, system = 'high' }\ncamera = 'circle'\ncloth = 'none'",
        "camera = { camera = 'front', distance = 0.3, fit = false }",  # it walks through the camera
        "camera = { camera = 'side', distance = 1, fit = false }",  # and out of the picture
    ],
)
def test_the_shortcuts_leave_the_picture_as_blender_alone_draws_it(text, scene, tmp_path):
    staged(tmp_path, text)
    frames = (1, 2, 20, 35, 60)
    expected = [plain_frame(scene, frame, tmp_path / f"{frame}.png") for frame in frames]
    film = FrameRenderer(scene, tmp_path, own_scene=True)
    for frame, wanted in zip(frames, expected, strict=True):
        assert np.abs(film.render(frame) - wanted).max() <= 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "stage", ["checker", "grid", pytest.param("irregular", marks=pytest.mark.thorough)]
)
def test_a_quick_floor_is_smoother_than_a_sampled_one(stage, scene, tmp_path):
    staged(tmp_path, f"camera = 'strawn-tracking'\nstage = '{stage}'")
    scene.cycles.samples = 32
    truth, scene.cycles.samples = plain_frame(scene, 20, tmp_path / "truth.png"), 4
    sampled = plain_frame(scene, 20, tmp_path / "sampled.png")
    film = FrameRenderer(scene, tmp_path, own_scene=True, quick=True)
    film.render(19)
    quick = film.render(20)
    errors = [np.square(each - truth)[:, :30].mean() for each in (quick, sampled)]
    assert errors[0] < 0.6 * errors[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "camera = 'strawn-tracking'\nstage = 'plain'",  # with the shadow to the left
        "camera = { camera = 'follow', swing = 180 }\nstage = 'plain'",  # and to the right
        "camera = 'side'\nstage = 'checker'",
        "stage = 'square'",
    ],
)
def test_quick_changes_no_figure_shadow_house_or_still_floor(text, scene, tmp_path):
    expected = plain_frame(staged(tmp_path, text), 20, tmp_path / "plain.png")
    film = FrameRenderer(scene, tmp_path, own_scene=True, quick=True)
    film.render(19)
    assert np.abs(film.render(20) - expected).max() <= 4  # at the horizon


def test_a_frame_in_which_nothing_moved_is_not_drawn_again(scene, tmp_path):
    film = FrameRenderer(staged(tmp_path, "camera = 'side'"), tmp_path, own_scene=True)
    assert film.render(1000) is film.render(1001) is not film.render(5)


def test_blender_reads_our_png(tmp_path):
    picture = np.random.default_rng(0).integers(0, 256, (7, 5, 3), np.uint8)
    write_png(picture, tmp_path / "a.png")
    assert np.array_equal(np.round(255 * pixels(tmp_path / "a.png"))[::-1], picture)


def test_workers_take_the_cards_in_turn_and_each_card_counts_once():
    cpu = Gpu("Processor", "CPU", "CPU")
    cuda, optix = ([Gpu("Card", kind, f"{kind}{n}") for n in (0, 1)] for kind in ("CUDA", "OPTIX"))
    cards = devices.best_kind([*cuda, cpu, *optix, cpu])
    assert [devices.card_for(cards, worker).id for worker in range(3)] == [
        "OPTIX0",
        "OPTIX1",
        "OPTIX0",
    ]
    assert devices.card_for(devices.best_kind([cpu]), 0) is None
