from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.formats.save import save_clips
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Clip, Pose, Skeleton
from footslip_addon.motion.hierarchy import depth_first, loose_feet, reparented

from ..support import reference
from ..support.samples import REAL_FILES, cleaned, gait_of, opened, real, slipping


def as_an_ik_rig(gait):
    """Under a new root bone, from which the feet hang too."""
    clip, own = gait.clip, gait.clip.skeleton
    zero, count = np.zeros((1, 3)), len(own)
    names = [*own.names, "root"]
    parents = [count if parent < 0 else parent for parent in own.parents] + [-1]
    skeleton = Skeleton(
        tuple(names), tuple(parents), np.vstack([own.offsets, zero]), np.vstack([own.tips, zero])
    )
    still = np.tile(rot.IDENTITY, (len(clip), 1, 1))
    rooted = Clip(
        replace(skeleton, parents=(*own.parents, -1)),
        np.hstack([clip.rotations, still]),
        np.hstack([clip.translations, still[..., 1:]]),
        clip.fps,
    )
    for leg in gait.legs:
        parents[leg.ankle] = count
    return reparented(rooted, parents, depth_first(range(count + 1), parents))


@pytest.mark.parametrize("nameless", [False, True])
def test_feet_that_hang_from_the_root_are_cleaned_and_stay_there(tmp_path, nameless):
    gait = slipping(seconds=3)
    if nameless:
        numbers = tuple(f"j{k}" for k in range(len(gait.clip.skeleton)))
        gait = gait_of(replace(gait.clip, skeleton=replace(gait.clip.skeleton, names=numbers)))
    rig, names = as_an_ik_rig(gait), gait.clip.skeleton.names
    save_clips({"": rig}, tmp_path / "rig.bvh")
    capture = opened(tmp_path / "rig.bvh")
    for found, true in zip(capture.legs, gait.legs, strict=True):
        assert [capture.clip.skeleton.names[j] for j in found.joints] == [
            names[j] for j in true.joints
        ]
    capture.save(cleaned(capture.gait).clip, tmp_path / "out.bvh")
    save_clips({"": cleaned(gait).clip}, tmp_path / "plain.bvh")
    given, out, plain = (reference.read(tmp_path / f"{n}.bvh") for n in ("rig", "out", "plain"))
    assert (out.names, list(out.parents)) == (given.names, list(given.parents))
    for joint in (joint for leg in gait.legs for joint in leg.joints):
        own = plain.heads[:, plain.names.index(names[joint])]
        np.testing.assert_allclose(out.heads[:, out.names.index(names[joint])], own, atol=0.05)


def test_other_parents_move_nothing():
    clip = slipping(seconds=1).clip
    order = list(range(len(clip.skeleton)))[::-1]
    flat = reparented(clip, [-1] * len(order), order)
    np.testing.assert_allclose(flat.translations, Pose(clip).positions(order), atol=1e-12)


@pytest.mark.parametrize("name", REAL_FILES[::4])
def test_no_real_capture_has_loose_feet_even_if_every_joint_could_move(name):
    clip = opened(real(name)).clip.sparse(50)
    assert loose_feet(replace(clip, skeleton=replace(clip.skeleton, fixed=frozenset()))) == {}
