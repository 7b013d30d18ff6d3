import numpy as np
import pytest

from footslip_addon.edit import notation
from footslip_addon.edit.footfalls import footfalls
from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot

from ..support.edits import capture, edited, slip_mm
from ..support.samples import slipping, walk


def hips(gait):
    return gait.pose.position(0)


def test_scaling_trimming_shifting_and_resampling_move_the_right_frames():
    source = walk()
    for options, rows in (
        ({"speed": 2}, np.arange(0, 240, 2)),
        ({"start": 1, "end": 2}, np.arange(60, 121)),
        ({"shift": 0.5}, np.maximum(np.arange(-30, 240), 0)),
        ({"shift": -0.5}, np.arange(30, 240)),
        ({"fps": 20}, np.arange(0, 240, 3)),
    ):
        result = edited("retime", source, clean=False, **options)
        assert hips(result.gait) == pytest.approx(hips(source)[rows], abs=5e-4)
        assert result.clip.fps == options.get("fps", 60)


def test_new_frames_lie_on_the_true_motion():
    made = edited("retime", walk(fps=30), fps=120, clean=False).gait
    assert (
        rot.norm(made.pose.positions() - walk(fps=120).pose.positions()[: len(made.clip)]).mean()
        < 3e-4
    )


@pytest.mark.parametrize("speed", [0.25, 1.7])
def test_the_feet_end_planted_unless_that_is_switched_off(speed):
    raw, cleaned = (
        edited("retime", slipping(), speed=speed, clean=clean) for clean in (False, True)
    )
    assert slip_mm(cleaned) < 2 < 50 < slip_mm(raw)


def test_a_warp_meets_its_keys_runs_forwards_and_takes_the_contacts_along():
    source, random = walk(), np.random.default_rng(0)
    for _ in range(12):
        old, new = (np.sort(random.choice(np.arange(10, 230, 10), 3, replace=False)) for _ in "ab")
        keys = ", ".join(f"{a}f = {b / 60}" for a, b in zip(old, new, strict=True))
        result = edited("warp", source, keys=keys, clean=False)
        assert hips(result.gait)[new] == pytest.approx(hips(source)[old], abs=5e-4)
        assert np.diff(hips(result.gait)[:, 1]).max() < 0
        rows = np.interp(-hips(result.gait)[:, 1], -hips(source)[:, 1], np.arange(240)).round()
        down = source.contacts.down.any(axis=2) | source.contacts.toes
        assert (result.down == down[rows.astype(int)]).mean() > 0.995


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (notation.speeds, "2=1,6", "decimal points"),
        (notation.speeds, "1,5=2", "decimal points"),
        (notation.points, "0 0; 1,5 2", "decimal points"),
        (notation.pose_keys, "1: Hips up=1 up=2", "twice"),
        (notation.weight_keys, "1=0, 999999999e9=1", "within"),
        (notation.time_pairs, f"1={'9' * 400}", "cannot have"),
        # These two once took longer than anyone would wait.
        (notation.pose_keys, f"1 Hips{' up=111111111' * 30}=", "cannot have"),
        (notation.pose_keys, f"1{' ' * 490}=", "cannot have"),
    ],
)
def test_notation_that_could_be_misread_is_refused(read, text, cause):
    with pytest.raises(FootslipError, match=cause):
        read(text)


def test_a_joint_is_not_taken_for_a_unit():
    keys = notation.pose_keys("1 spine yaw=3; 2 foot up=1; 3f foot up=1")
    assert [(key.joint, key.moment.is_frame) for key in keys] == [
        ("spine", False),
        ("foot", False),
        ("foot", True),
    ]


def test_footfalls_are_put_on_a_beat_or_on_another_clips():
    times = [time for time, _ in footfalls(edited("warp", walk(), step_time=0.4).gait)]
    assert np.diff(times) == pytest.approx(0.4, abs=0.035)
    other = capture("cmu/16_15.bvh").gait
    ours = footfalls(edited("warp", capture("cmu/06_01.bvh").gait, other).gait)
    assert np.array(ours[:4]) == pytest.approx(np.array(footfalls(other)[:4]), abs=0.035)


def test_a_loop_is_still_one_at_another_speed_and_phase():
    loop = edited("loop", walk(), span="cycle").gait
    result = edited("retime", loop, speed=1.37, shift=0.3, fps=25).gait
    assert result.loop.period == round(loop.loop.period / 60 / 1.37 * 25)
    assert result.loop.shift == pytest.approx(loop.loop.shift, abs=2e-3)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("retime", {"start": 9}, "the motion ends at 3.98 s"),
        ("retime", {"start": 2, "end": 1}, "end must be after start"),
        ("retime", {"shift": -9}, "leaves none"),
        ("retime", {"speed": 0.01, "fps": 2000}, "over 500,000 frames"),
        ("warp", {}, "give one of"),
        ("warp", {"keys": "1=2, 2=1.5"}, "from 1 s = 2 s to 2 s = 1.5 s it does not"),
        ("warp", {"keys": "9=2"}, "9 s is outside the motion"),
        ("warp", {"keys": "1,5=2"}, 'cannot have "1"'),
        ("offset", {"keys": "1: Hed yaw=3"}, "the nearest is Head"),
        ("offset", {"keys": "1: Head turn=3"}, "write it as in"),
        ("offset", {"keys": "1: Head yaw=30; 1.05: Head yaw=-30"}, "differ too much for a cutoff"),
        ("smooth", {"cutoff": 30}, "under half the frame rate"),
        ("follow", {"path": "1,1"}, "two or more points"),
        ("follow", {"path": "0,0; 4,0", "speed": "0"}, "over 0 at some time"),
        ("follow", {"path": "0,0; 4,0", "speed": "0.00001"}, "over 500,000 frames"),
        ("blend", {}, "a second clip is needed"),
    ],
)
def test_mistakes_are_named(name, options, cause):
    with pytest.raises(FootslipError, match=cause):
        edited(name, walk(), **options)


def test_pose_keys_survive_being_written_and_read():
    keys = notation.pose_keys("1.5s: rig:Left Arm UP = −.1, yaw=2e1\n 12F: ; 3 Hips left=1")
    assert [(key.joint, key.amounts[2], key.amounts[5]) for key in keys[:2]] == [
        ("rig:Left Arm", -0.1, 20),
        ("", 0, 0),
    ]
    assert notation.pose_keys("; ".join(map(str, keys))) == keys
