"""BVH files that other programs must read as Footslip meant them."""

from dataclasses import replace

import numpy as np

from footslip_addon.formats.bvh.convert import blank_bvh, new_bvh, to_bvh
from footslip_addon.formats.bvh.file import ROTATIONS, write_bvh
from footslip_addon.formats.save import save_clips
from footslip_addon.formats.space import Space
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose, Skeleton, at_rest

from .samples import cleaned, opened, slipping, walk

NAMES = ("b", "b", "", "a b", "c{1}", "d[0]", "b_2", "b_rest", "é\n", "foot.L")
WRITTEN = ("b", "b_3", "Joint", "a_b", "c(1)", "d(0)", "b_2", "b_rest", "é", "foot.L")


def awkward_clip(seed):
    """Several roots, odd names, no tips, joints that are not depth first, and bones that move."""
    rng, count = np.random.default_rng(seed), len(NAMES)
    parents = (-1, -1, *(int(rng.integers(joint)) for joint in range(2, count)))
    skeleton = Skeleton(NAMES, parents, rng.normal(0, 0.3, (count, 3)), np.zeros((count, 3)))
    clip = at_rest(skeleton, 6, 30)
    clip.rotations[:] = rot.unit(rng.normal(size=clip.rotations.shape))
    clip.translations[:, ::2] += rng.normal(0, 0.1, (6, count // 2, 3))
    return clip


def written_cases(folder):
    """Each file, with the clip that it should play and the names of that clip's joints in it."""
    cases = {}

    def add(name, clip, names=None):
        cases[folder / f"{name}.bvh"] = clip, names or clip.skeleton.names
        return folder / f"{name}.bvh"

    save_clips({"walk": (plain := walk(seconds=1, fps=30).clip)}, add("walk", plain))
    for seed in range(2):
        clip = awkward_clip(seed)
        clip = replace(clip, skeleton=replace(clip.skeleton, names=("b", "q", *NAMES[2:])))
        save_clips({"": clip}, add(f"awkward{seed}", clip, ("b", "q", *WRITTEN[2:])))

    save_clips({"": slipping(1.3, seconds=2, fps=30).clip}, folder / "slip.bvh")
    capture = opened(folder / "slip.bvh")
    for method in ("kovar", "lengthen"):
        clip = cleaned(capture.gait, method=method).clip
        notes = capture.save(clip, add(method, clip))
        assert "offsets_in_channels" in [note.code for note in notes]

    root, *others = new_bvh(plain).joints
    like = blank_bvh([replace(root, offset=(1.0, 99.0, 2.0), channels=ROTATIONS), *others], 30)
    write_bvh(to_bvh(plain, like, Space("Y", 0.01)), add("fixed root", plain))
    return cases


def assert_plays(clip, names, found_names, rest, heads):
    """`rest` is (bones, 3) and `heads` is (frames, bones, 3), both in metres with Z up."""
    order, own = [found_names.index(name) for name in names], clip.skeleton.rest_positions()
    assert len(set(found_names)) == len(found_names)
    np.testing.assert_allclose(heads[:, order], Pose(clip).positions(), atol=2e-5)
    if np.ptp(clip.translations[:, 1:], axis=0).max() < 1e-6:  # else some OFFSET had to be zero
        np.testing.assert_allclose(rest[order] - rest[order[0]], own - own[0], atol=2e-5)
