"""The default floor never seems to run backwards, and planning refuses one that would."""

import numpy as np
import pytest

from footslip_addon.stimuli.floors import FLOORS
from footslip_addon.stimuli.settings import StageSettings

from ...support.studies import planned


def seen_motion(stage, metres, blur):
    """The answer of opponent motion detectors to the floor moving ahead: positive if they agree.

    Each pair compares two places `blur` metres apart, through a Gaussian of that width.
    """
    floor = FLOORS[stage]
    row = floor.pattern()[0 if stage == "checker" else 5, :, 0]
    waves = np.fft.rfftfreq(len(row), floor.tile / len(row))
    spectrum = np.fft.rfft(row - row.mean()) * np.exp(-2 * (np.pi * blur * waves) ** 2)

    def frame(shift):
        return np.fft.irfft(spectrum * np.exp(-2j * np.pi * waves * shift), len(row))

    before, beside = frame(0), frame(-blur)
    return (before * frame(metres - blur) - beside * frame(metres)).mean() / before.var()


@pytest.mark.parametrize("blur", [0.01, 0.03, 0.1])
def test_motion_detectors_never_see_the_default_floor_go_backwards(blur):
    shifts = np.arange(0.005, 1.2, 0.005)  # to 12 m/s at 10 fps
    answers = [seen_motion(StageSettings().stage, shift, blur) for shift in shifts]
    assert min(answers) > -0.03 * max(answers)


@pytest.mark.parametrize("stage", ["grid", "white", "checker", "square"])
def test_a_regular_floor_is_said_to_alias_where_they_see_it_reverse(stage):
    for shift in FLOORS[stage].tile * np.array([0.3, 0.47, 0.53, 0.8]):
        reverses = seen_motion(stage, shift, FLOORS[stage].tile / 5) < 0
        assert FLOORS[stage].aliases(shift) == reverses


@pytest.mark.parametrize("camera", ["follow", "dolly", "strawn-tracking", "side"])
def test_a_level_that_would_flip_the_grid_is_refused(camera, tmp_path):
    text = f"camera = {{ camera = '{camera}', dolly_range = 1.1 }}\n"
    text += "render.seconds = 1\ninject.speed = [0.8, 1.35]\n"
    plan = planned(tmp_path, text + "stage = ['grid', 'irregular']")  # 0.96 and 1.62 m/s
    refused = ["run backwards" in entry.error for entry in plan.entries]
    assert refused == [False, False, camera != "side", False]


def test_the_grid_is_kept_at_a_higher_frame_rate(tmp_path):
    text = "stage = 'grid'\nrender = { seconds = 1, fps = 60 }\ninject.speed = [1, 1.35]"
    assert len(planned(tmp_path, text).clips) == 2


@pytest.mark.parametrize(
    "text",
    ["walk.speed = 1.7", "camera = { camera = 'orbit', orbit_speed = 200 }", "crowd = 2"],
)
def test_a_study_with_no_levels_of_slip_gets_a_note(text, tmp_path):
    plan = planned(tmp_path, f"stage = 'grid'\nrender.seconds = 1\n{text}")
    assert len(plan.clips) == 1
    assert plan.notes[-1].startswith("The grid floor would seem to stand still or run backwards")
