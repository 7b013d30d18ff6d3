import numpy as np
import pytest

from footslip_addon.motion import rotations as rot

from ..support.edits import capture, edited, filter_scores, slip_mm, spoiled
from ..support.samples import gait_of, walk


def test_the_adaptive_filter_cleans_a_real_jump_and_keeps_its_landing_as_no_low_pass_does():
    true = capture("cmu/02_04.bvh").gait
    noisy = [true.redetected(spoiled(true.clip, seed)) for seed in range(5)]

    def scores(**options):
        results = [
            (each.clip, edited("smooth", each, clean=False, **options).clip) for each in noisy
        ]
        found = [filter_scores(true, *pair) for pair in results]
        return [np.mean([each[name] for each in found]) for name in ("places", "hips", "ankles")]

    removed, *kept = scores()
    assert removed >= 0.7
    assert 0.85 <= min(kept) <= max(kept) < 1.2
    for cutoff in (4, 8, 15):
        less_removed, *less_kept = scores(cutoff=cutoff)
        assert less_removed < removed
        assert min(less_kept) < 0.85


def test_a_motion_without_noise_is_left_alone_and_a_noisy_one_ends_planted():
    calm = edited("smooth", walk(), clean=False).gait
    assert rot.norm(calm.pose.positions() - walk().pose.positions()).max() < 1e-3
    noisy = gait_of(spoiled(walk().clip, 0))
    assert slip_mm(edited("smooth", noisy)) < 2 < slip_mm(edited("smooth", noisy, clean=False))


@pytest.mark.parametrize("options", [{}, {"cutoff": 6}])
def test_rotations_are_filtered_as_rotations_whatever_their_signs(options):
    """The head tumbles through every gimbal pole, and the quaternions' signs are random."""
    clip, random = walk().clip.copy(), np.random.default_rng(0)
    head = clip.skeleton.names.index("Head")
    true = rot.about_axis(rot.unit(np.array([1, 0.02, 0.3])), 5 * clip.times)
    clip.rotations[:, head] = true * random.choice([-1, 1], (len(clip), 1))
    found = edited("smooth", gait_of(clip), clean=False, **options).clip.rotations[:, head]
    assert rot.angle_between(found, true).max() < np.radians(0.3)


@pytest.mark.parametrize("frames", [[0], [100], [100, 101], [239]])
def test_a_flipped_joint_is_mended(frames):
    clip, arm = walk().clip.copy(), walk().clip.skeleton.names.index("LeftArm")
    clip.rotations[frames, arm] = rot.multiply(
        np.array([0, 0, 1.0, 0]), clip.rotations[frames, arm]
    )
    found = edited("smooth", gait_of(clip), clean=False).clip
    assert rot.angle_between(found.rotations, walk().clip.rotations)[:, arm].max() < np.radians(1)


def test_a_filtered_loop_has_no_seam():
    loop = edited("loop", walk(), span="cycle").gait
    found = edited("smooth", loop, cutoff=3).clip
    assert rot.angle_between(found.rotations[0], found.rotations[-1]).max() < 1e-3


def test_a_few_frames_pass_through():
    few = gait_of(walk().clip[:3])
    assert np.array_equal(edited("smooth", few, clean=False).clip.rotations, few.clip.rotations)
