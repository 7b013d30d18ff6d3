"""SMPL as its paper defines it, with matrices, and files in the real layouts made from CMU's."""

import pickle
from dataclasses import dataclass, replace
from functools import cache
from xml.etree import ElementTree

import numpy as np

from footslip_addon.motion.clip import Pose
from tests.support import reference
from tests.support.samples import beside, real

_BODY = [-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19]


def _fingers(first):
    return [(20 + k // 15) if k % 3 == 0 else first + k - 1 for k in range(30)]


PARENTS = {24: [*_BODY, 20, 21], 52: _BODY + _fingers(22), 55: [*_BODY, 15, 15, 15, *_fingers(25)]}
MUJOCO = (
    "Pelvis @Hip Torso @Knee Spine @Ankle Chest @Toe Neck @Thorax Head @Shoulder @Elbow @Wrist "
    "@Hand"
)
CMU = (
    "Hips @UpLeg LowerBack @Leg Spine @Foot Spine1 @ToeBase Neck @Shoulder Head @Arm @ForeArm "
    "@Hand @FingerBase"
)
Y_TO_Z = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
BETAS = np.array([1.3, -0.8, 0.5, 0.9, -0.4, 0.2, 1.1, -0.6, 0.3, 0.7, -0.2, 0.4, 0.1, 1, -1, 0.5])


def _names(text, sides):
    return list(dict.fromkeys(name.replace("@", side) for name in text.split() for side in sides))


def rodrigues(vectors):
    angle = np.linalg.norm(vectors, axis=-1)[..., None, None]
    skew = np.cross(np.eye(3), vectors[..., None, :]) / np.maximum(angle, 1e-12)
    return np.eye(3) + np.sin(angle) * skew + (1 - np.cos(angle)) * skew @ skew


def axis_angles(m):
    axis = np.stack([m[..., b, a] - m[..., a, b] for a, b in ((1, 2), (2, 0), (0, 1))], axis=-1)
    sine = np.linalg.norm(axis, axis=-1, keepdims=True)
    cosine = np.trace(m, axis1=-1, axis2=-2)[..., None] - 1
    return axis / np.maximum(sine, 1e-12) * np.arctan2(sine, cosine)


def posed(rest, poses, trans):
    """(frames, joints, 3), by equation 4 of Loper et al. 2015, plus the translation."""
    turns, world = rodrigues(np.reshape(poses, (len(poses), -1, 3)).astype(float)), []
    for joint, parent in enumerate(PARENTS[len(rest)][: turns.shape[1]]):
        own = np.tile(np.eye(4), (len(poses), 1, 1))
        own[:, :3, :3] = turns[:, joint]
        own[:, :3, 3] = rest[joint] - (rest[parent] if joint else 0)
        world.append(world[parent] @ own if joint else own)
    return np.stack(world, axis=1)[..., :3, 3] + np.asarray(trans)[:, None]


def _summed(offsets):
    rest = np.array(offsets)
    for joint, parent in list(enumerate(PARENTS[len(rest)]))[1:]:
        rest[joint] += rest[parent]
    return rest


@cache
def mean_offsets():
    """The file's bones have Z up and X forward, but its pelvis is in SMPL's own axes."""
    bodies = ElementTree.parse(beside("formats/smpl_humanoid.xml")).iter("body")
    places = {body.get("name"): np.array(body.get("pos").split(), float) for body in bodies}
    bones = [places[name][[1, 2, 0]] for name in _names(MUJOCO, ("L_", "R_"))[1:]]
    return np.array([places["Pelvis"], *bones])


def with_joints(offsets, count):
    """The rest positions of a body with 24, 52 or 55 joints."""
    return _summed(offsets if count == 24 else [*offsets[:22], *np.full((count - 22, 3), 0.01)])


@dataclass(frozen=True)
class Take:
    offsets: np.ndarray  # (24, 3)
    poses: np.ndarray  # (frames, 24, 3)
    trans: np.ndarray

    def rest(self, count=24):
        return with_joints(self.offsets, count)

    def joints(self):
        return posed(self.rest(), self.poses, self.trans)

    def columns(self, count):
        """With fingers, a jaw and eyes that keep moving."""
        waves = 0.2 * np.sin(np.arange(len(self.poses))[:, None] / 20 + np.arange(3 * count - 66))
        return np.concatenate([self.poses[:, :22].reshape(-1, 66), waves], axis=1)

    def turned(self, matrix):
        poses, pelvis = self.poses.copy(), self.offsets[0]
        poses[:, 0] = axis_angles(matrix @ rodrigues(poses[:, 0]))
        return replace(self, poses=poses, trans=(self.trans + pelvis) @ matrix.T - pelvis)

    def on(self, offsets):
        """The same angles and path of the pelvis, on another body."""
        return replace(self, offsets=offsets, trans=self.trans + self.offsets[0] - offsets[0])

    def drifting(self, metres=0.04):
        """With Z up: the root wanders, about once in two seconds at 60 fps."""
        phase = np.arange(len(self.trans))[:, None] / 20 + [0, 1.5, 0]
        return replace(self, trans=self.trans + metres * np.sin(phase) * [1, 1, 0])


def _arc(a, b):
    axis = np.cross(a, b)
    return rodrigues(axis / np.linalg.norm(axis) * np.arctan2(np.linalg.norm(axis), a @ b))


@cache
def take(name="07_01", size=1.0, step=2):
    """A capture with Y up, on a body with the subject's legs at `size` times the mean's length."""
    bvh, offsets = reference.read(real(f"cmu/{name}.bvh")), mean_offsets().copy()
    columns, turns = iter(bvh.rows[1::step].T), {-1: np.eye(3)}
    for joint, parent in enumerate(bvh.parents):
        turns[joint] = turns[parent]
        for channel, values in zip(bvh.channels[joint], columns, strict=False):
            if channel.endswith("rotation"):
                axis = np.eye(3)["XYZ".index(channel[0])]
                turns[joint] = turns[joint] @ rodrigues(np.radians(values)[:, None] * axis)
    own = [bvh.names.index(name) for name in _names(CMU, ("Left", "Right"))]
    lengths, world = np.linalg.norm(offsets, axis=1), [turns[joint] for joint in own]
    theirs, heads = np.linalg.norm(bvh.offsets[own], axis=1), bvh.heads[1::step, own]
    scale = size * lengths[[4, 5, 7, 8]].sum() / theirs[[4, 5, 7, 8]].sum()
    for child in (4, 5, 7, 8, 10, 11):
        world[child - 3] = world[child - 3] @ _arc(offsets[child], bvh.offsets[own[child]])
        offsets[child] *= scale * theirs[child] / lengths[child]
    hips = scale * np.einsum("ji,kj->ki", world[0][0], heads[0, 1:3] - heads[0, 0])
    offsets[1:3] = hips - hips.mean(axis=0) + size * offsets[1:3].mean(axis=0)
    pelvis = scale * heads[:, 1] - world[0] @ offsets[1]
    pelvis[:, 1] += 0.02 - scale * np.quantile(heads[:, 10:12, 1].min(axis=1), 0.3)
    local = [
        world[parent].transpose(0, 2, 1) @ world[joint] if joint else world[0]
        for joint, parent in enumerate(PARENTS[24])
    ]
    return Take(offsets, axis_angles(np.stack(local, axis=1)), pelvis - offsets[0])


def walk(size=1.0, name="07_01"):
    """With Z up."""
    return take(name, size).turned(Y_TO_Z)


def mean_walk():
    return walk().on(mean_offsets())


def saved(path, value):
    if path.suffix == ".npz":
        np.savez(path, **value)
    elif path.suffix == ".npy":
        np.save(path, value)
    else:
        path.write_bytes(pickle.dumps(value))
    return path


def joints_of(capture):
    """As Footslip has read them, in the file's own axes."""
    return Pose(capture.space.clip_to_file(capture.clip)).positions(capture.file.joint_order)


def edge(take):
    """Its translation is the pelvis itself, and its floor is about a metre up."""
    joints = (take.joints()[::2] + np.array([0, 0, 1])).astype("f4")
    poses = take.poses[::2].reshape(-1, 72).astype("f4")
    return {"smpl_poses": poses, "smpl_trans": joints[:, 0], "full_pose": joints}


def amass(take, betas=BETAS, **others):
    """SMPL-H at 60 fps, from a take with Z up."""
    frames, rng = len(take.trans), np.random.default_rng(0)
    return {
        "trans": take.trans,
        "gender": np.array("neutral"),
        "mocap_framerate": np.array(60.00002),
        "betas": betas,
        "dmpls": rng.normal(size=(frames, 8)),
        "poses": take.columns(52),
        "marker_data": rng.normal(size=(frames, 41, 3)),
        "marker_labels": np.array([f"M{k}" for k in range(41)]),
    } | others


def stageii(take, betas=BETAS):
    poses = take.columns(55)
    parts = ("root_orient", "pose_body", "pose_jaw", "pose_eye", "pose_hand")
    return {
        "gender": np.array(b"neutral"),
        "surface_model_type": np.array("smplx"),
        "mocap_frame_rate": np.array(60.0),
        "mocap_time_length": np.array(len(poses) / 60),
        "markers_latent": np.ones((41, 3)),
        "markers_latent_vids": np.array({"LTOE": 5770, "RTOE": np.int64(8463)}),
        "trans": take.trans,
        "poses": poses,
        "betas": betas,
        "num_betas": np.array(len(betas)),
    } | dict(zip(parts, np.split(poses, [3, 66, 69, 75], axis=1), strict=True))


def model(rest, betas=BETAS, directions=16):
    """One in which these betas give these joints. Each joint lies between two vertices."""
    rng, count = np.random.default_rng(1), len(rest)
    regressor = np.kron(np.eye(count), [0.25, 0.75])
    spread = rng.normal(0, 0.05, (count, 1, 3)) * [[3], [-1]]
    shapes = rng.normal(0, 0.01, (2 * count, 3, directions))
    template = (rest[:, None] + spread).reshape(-1, 3) - shapes[..., : len(betas)] @ betas
    return {"v_template": template, "shapedirs": shapes, "J_regressor": regressor}


def slip_mm(true, joints):
    """The mean distance that a ball strays in (frames, joints, 3), while it rests in `true`."""
    slips = []
    for ball in (10, 11):
        speed = 60 * np.linalg.norm(np.gradient(true[:, ball], axis=0), axis=1)
        edges = np.flatnonzero(np.diff(speed < 0.2, prepend=False, append=False))
        paths = [joints[a:b, ball, :2] for a, b in edges.reshape(-1, 2) if b - a > 8]
        slips += [np.linalg.norm(path - path[0], axis=1).max() for path in paths]
    return 1e3 * np.mean(slips)
