"""Arrays of joint positions in the real layouts, and HumanML3D's features by matrices and loops."""

import pickle
from functools import cache

import numpy as np

from footslip_addon.formats.cleaning import clean_capture
from footslip_addon.formats.load import open_captures
from footslip_addon.formats.save import save_changes
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion.clip import Pose
from footslip_addon.slip.clean.settings import CleanSettings
from footslip_addon.slip.measure.report import analyze
from tests.support.samples import beside

from .smpl_files import rodrigues, take

X, Y, Z = np.eye(3)
HUMANML3D = {
    "chains": [
        [0, 2, 5, 8, 11],
        [0, 1, 4, 7, 10],
        [0, 3, 6, 9, 12, 15],
        [9, 14, 17, 19, 21],
        [9, 13, 16, 18, 20],
    ],
    "ways": [[-X, -Y, -Y, Z], [X, -Y, -Y, Z], [Y, Y, Y, Y, Z], [-X, -Y, -Y, -Y], [X, -Y, -Y, -Y]],
    "face": [2, 1, 17, 16],
    "feet": [7, 10, 8, 11],
    "still": 0.002,
}
KIT = {
    "chains": [
        [0, 11, 12, 13, 14, 15],
        [0, 16, 17, 18, 19, 20],
        [0, 1, 2, 3, 4],
        [3, 5, 6, 7],
        [3, 8, 9, 10],
    ],
    "ways": [[X, -Y, -Y, Z, Z], [-X, -Y, -Y, Z, Z], [Y] * 4, [X, -Y, -Y], [-X, -Y, -Y]],
    "face": [11, 16, 5, 8],
    "feet": [19, 20, 14, 15],
    "still": 0.05,
}


def loaded(path):
    if path.suffix == ".pkl":
        return pickle.loads(path.read_bytes())
    value = np.load(path, allow_pickle=True)
    return dict(value) if path.suffix == ".npz" else value[()]


@cache
def mdm():
    """(196, 22, 3) of a real generator's, whose bones vary in length."""
    return loaded(beside("formats/mdm_results.npy"))["motion"][0].transpose(2, 0, 1).copy()


def captured(name="07_01", speed=1.0):
    """(frames, 22, 3) at 20 fps. It starts over the origin, and faces +Z."""
    joints = take(name, step=6).joints()[:, :22]
    joints = joints - joints[0, 0] * (X + Z)
    return (joints + (speed - 1) * joints[:, :1] * (X + Z)).astype("f4")


def as_kit(joints):
    kit = joints[:, [0, 3, 9, 12, 15, 16, 18, 20, 17, 19, 21, 1, 4, 7, 10, 10, 2, 5, 8, 11, 11]]
    kit[:, [15, 20]] += 0.4 * (kit[:, [14, 19]] - kit[:, [13, 18]]) * (X + Z)
    return 1000 * kit


def recover_from_ric(rows):
    count, angle, place, joints = (rows.shape[1] + 1) // 12, 0.0, np.zeros(3), []
    for row in rows.astype(float):
        others = row[4 : 1 + 3 * count].reshape(-1, 3) @ rodrigues(angle * Y)
        joints.append(np.vstack([row[3] * Y, others]) + place)
        angle += 2 * row[0]
        place = place + (row[1] * X + row[2] * Z) @ rodrigues(angle * Y)
    return np.array(joints)


def _between(a, b):
    axis = np.cross(a, b)
    size = np.linalg.norm(axis, axis=-1, keepdims=True)
    return rodrigues(axis / np.maximum(size, 1e-12) * np.arctan2(size, (a * b).sum(-1)[:, None]))


def features(joints, kind=HUMANML3D, angles=None):
    """One row fewer than there are frames. `angles` stand in for the smoothed heading."""
    joints, frames = joints.astype(float), np.arange(len(joints))
    if angles is None:
        a, b, c, d = joints[:, kind["face"]].swapaxes(0, 1)
        across = b - a + c - d
        forward = np.cross(Y, across / np.linalg.norm(across, axis=1, keepdims=True))
        near = np.arange(-80, 81)
        forward = np.exp(-(near**2) / 800) @ forward[(frames[:, None] + near).clip(0, frames[-1])]
        angles = np.unwrap(-np.arctan2(forward[:, 0], forward[:, 2]) * (frames > 0))
    heading, turns = rodrigues(angles[:, None] * Y), np.zeros((*joints.shape[:2], 3, 3))
    for chain, ways in zip(kind["chains"], kind["ways"], strict=True):
        above = heading
        for parent, joint, way in zip(chain, chain[1:], ways, strict=False):
            own = _between(way, joints[:, joint] - joints[:, parent])
            turns[:, joint], above = above.swapaxes(1, 2) @ own, own
    steps, onto = np.diff(joints, axis=0), heading.swapaxes(1, 2)
    columns = (
        np.diff(angles) / 2,
        (steps @ onto[1:])[:, 0, ::2],
        joints[:-1, 0, 1],
        ((joints - joints[:, :1] * (X + Z)) @ onto)[:-1, 1:],
        turns[:-1, 1:, :, :2].swapaxes(2, 3),
        steps @ onto[:-1],
        (steps[:, kind["feet"]] ** 2).sum(axis=2) < kind["still"],
    )
    return np.hstack([each.reshape(len(steps), -1) for each in columns]).astype("f4")


def results(*clips):
    """As MDM saves them, with padding that is not zero."""
    motion = (
        np.full((len(clips), 22, 3, 196), 0.25, "f4") * np.arange(22, dtype="f4")[:, None, None]
    )
    for row, clip in zip(motion, clips, strict=True):
        row[..., : len(clip)] = clip.transpose(1, 2, 0)
    return {
        "motion": motion,
        "text": ["a person walks", "a person walks", "someone runs"][: len(clips)],
        "lengths": np.array([len(clip) for clip in clips]),
        "num_samples": len(clips),
        "num_repetitions": 1,
    }


def positions(capture, clip=None):
    """In the file's own axes, units and order."""
    raw = capture.space.clip_to_file(capture.clip if clip is None else clip)
    return Pose(raw).positions(capture.file.joint_order or None)


def slip_mm(capture):
    return analyze(capture.gait, ()).as_json(0)["slip_mm"]["mean"]


def cleaned(capture):
    return clean_capture(capture, CleanSettings()).clip


def rewritten(path, change=cleaned, only=False, suffix="", **settings):
    """The value that is written, the positions that each clip should now have, and the notes."""
    captures, out = open_captures(path, ImportSettings(**settings)), path.with_stem("out")
    pairs = [(each, change(each)) for each in map(captures.capture, captures.chosen)]
    out, changes = out.with_suffix(suffix or out.suffix), [a.changed_to(b) for a, b in pairs]
    notes = save_changes(captures.file, changes, out, only)
    return loaded(out), [positions(*pair) for pair in pairs], {n.code: n.figures for n in notes}
