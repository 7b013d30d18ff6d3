"""Score a cleanup against labels taken from the unedited capture, without Footslip's detector.

Files are read by the reference reader and scaled to thigh + shin = 0.85 m.
"""

import json
from itertools import groupby, pairwise

import numpy as np

from . import reference

CMU_WALKS = [f"cmu/{n}_01.bvh" for n in ("02", "06", "07", "26", "35")]
CMU_WALKS += ["cmu/10_04.bvh", "cmu/16_15.bvh"]
CMU_WALKS += [f"cmu_from_amc/{n}.bvh" for n in ("16_17", "37_01", "38_01", "39_01")]
RUNS = ["cmu/02_03.bvh", "cmu_from_amc/16_41.bvh", "cmu_daz/09_01.bvh"]
_TRIALS = ("2014001_C1_01", "FunctionalWalk", "Gait", "PiG_Motion-FlatFoot-Full", "PiG_Motion3_FF")
OTHER_WALKS = [f"gt_forceplate/{name}.bvh" for name in (*_TRIALS, "PlugInC3D", "Qualisys")]
OTHER_WALKS += ["accad/Male1_B3_Walk.bvh"]
LOCOMOTION = CMU_WALKS + OTHER_WALKS + RUNS
OTHER_MOTION = {
    "dance": "cmu/143_35.bvh",
    "pirouette": "parser_tests/threejs_pirouette.bvh",
    "stairs": "cmu_from_amc/14_22.bvh",
    "uneven ground": "cmu_daz/03_01.bvh",
    "jump": "cmu/02_04.bvh",
    "hops": "cmu/49_03.bvh",
    "start, hop and stop": "cmu_max/131_03.bvh",
    "kick": "cmu_daz/10_03.bvh",
    "sitting": "cmu_from_amc/14_31.bvh",
    "standing": "lafan_like/idle.bvh",
}

LEAST_SHIFT = 0.015  # metres
SIDES = ("Left", "Right")
_ALIASES = {
    "UpLeg": ("{1}Thigh", "{0}Hip", "{1}Hip"),
    "Leg": ("{1}Shin", "{0}Knee", "{1}Knee"),
    "Foot": ("{1}Foot", "{0}Ankle", "{1}Ankle"),
    "ToeBase": ("{0}Toe", "{1}ToeJoint"),
}


def length(vectors):
    return np.linalg.norm(vectors, axis=-1)


class Scored:
    """An unedited Y-up capture, and the runs in which each ball rests."""

    def __init__(self, path, first_frame):
        self.first, self.fps, self.scale = first_frame, 1 / reference.read(path).frame_time, 1
        self.scale = 0.85 / length(_bones(self.read(path))).sum(axis=0).mean()
        self.joints = self.read(path)
        hips, stride = self.joints["Hips"][:, :2], round(self.fps / 4)
        self.travel = length(np.diff(hips[::stride], axis=0)).mean() * self.fps / stride
        self.runs = [(side, *run) for side in SIDES for run in self._label(side, self.travel)]

    def read(self, path):
        """Joints by CMU's names. A foot with no toe joint has its ball at its End Site."""
        reading = reference.read(path)
        joints = dict(zip(reading.names, reading.heads.swapaxes(0, 1), strict=True))
        for side in SIDES:
            for name, others in _ALIASES.items():
                named = (side + name, *(other.format(side, side[0].lower()) for other in others))
                found = next((joints[each] for each in named if each in joints), None)
                joints[side + name] = (
                    reading.ends[f"{side[0].lower()}Foot"] if found is None else found
                )
        joints["Hips"] = (joints["LeftUpLeg"] + joints["RightUpLeg"]) / 2
        return {k: reference.z_up(v[self.first :], "Y") * self.scale for k, v in joints.items()}

    def _label(self, side, travel):
        ball = self.joints[side + "ToeBase"]
        half, trim = max(round(self.fps / 60), 1), round(0.033 * self.fps)
        padded = np.pad(ball, ((half, half), (0, 0)), mode="reflect", reflect_type="odd")
        speed = length(padded[2 * half :] - padded[: -2 * half]) * self.fps / (2 * half)
        still = speed < max(0.15, travel / 10)
        if not still.any():
            return
        resting = still & (ball[:, 2] < np.median(ball[still, 2]) + 0.05)
        for rests, frames in groupby(range(len(ball)), resting.__getitem__):
            frames = list(frames)
            if rests and len(frames) >= 2 * trim + 0.05 * self.fps:
                yield frames[0] + trim, frames[-1] + 1 - trim

    def slips_mm(self, joints):
        paths = [joints[side + "ToeBase"][start:stop, :2] for side, start, stop in self.runs]
        return [1e3 * length(path - path[0]).max() for path in paths]

    def found(self, down):
        """For each labelled frame, whether it is in a (frames, feet) mask."""
        return [hit for side, a, b in self.runs for hit in down[a:b, SIDES.index(side)]]

    def invented(self, stances):
        """How many stances never see their ball or ankle slow down, in the unedited capture."""
        count, limit = 0, max(0.5, self.travel / 4)
        for stance in stances:
            foot = np.array(
                [self.joints[SIDES[stance.foot] + name] for name in ("ToeBase", "Foot")]
            )
            speeds = length(np.gradient(foot, axis=1)) * self.fps
            count += speeds[:, stance.start : stance.off].min() > limit
        return count

    def score(self, given_path, cleaned_path):
        """Slip has a value for each labelled run. A shift onto the floor is not counted."""
        given, cleaned = self.read(given_path), self.read(cleaned_path)
        rises = [(cleaned[s + "ToeBase"] - given[s + "ToeBase"])[a:b, 2] for s, a, b in self.runs]
        if rises and abs(shift := np.median(np.concatenate(rises))) > LEAST_SHIFT:
            cleaned = {name: path - (0, 0, shift) for name, path in cleaned.items()}

        def moved(*names):
            return 1e3 * np.mean([length(cleaned[name] - given[name]) for name in names])

        def lowest(joints):
            return min(joints[side + "ToeBase"][:, 2].min() for side in SIDES)

        return {
            "slip before": self.slips_mm(given),
            "slip left": self.slips_mm(cleaned),
            "knee snap": self.snap(cleaned) / self.snap(given),
            "hips moved": moved("Hips"),
            "feet moved": moved("LeftFoot", "RightFoot"),
            "stretch": 100 * np.abs(length(_bones(cleaned)) / length(_bones(given)) - 1).max(),
            "sunk": 1e3 * max(lowest(given) - lowest(cleaned), 0),
        }

    def snap(self, joints):
        thighs, shins = _bones(joints)
        knees = np.arctan2(length(np.cross(thighs, shins)), (thighs * shins).sum(axis=-1)).T
        step = max(round(0.05 * self.fps), 1)
        return np.abs(knees[2 * step :] - 2 * knees[step:-step] + knees[: -2 * step]).max()


def _bones(joints):
    pairs = (("UpLeg", "Leg"), ("Leg", "Foot"))
    return np.array([[joints[side + b] - joints[side + a] for side in SIDES] for a, b in pairs])


def added_per_step(labels, edited_path, metres_per_unit):
    """Slip added to a walk, in mm per step, from the root's change and the ankles alone.

    Heels strike about where the ankles are farthest apart. On the force-plate walks, the step
    that is centred on a stance begins 0.085 of a step after that.
    """
    hips, left, right = (labels.joints[name][:, :2] for name in ("Hips", "LeftFoot", "RightFoot"))
    shift = (labels.read(edited_path)["Hips"][:, :2] - hips) * 1e3 * metres_per_unit / labels.scale
    apart, near = length(left - right), round(0.25 * labels.fps)
    strikes = [
        frame
        for frame in range(1, len(apart) - 1)
        if apart[frame] == apart[max(frame - near, 0) : frame + near].max() > 0.3
    ]
    front, outward = [], []
    for strike, following in pairwise(strikes):
        start, stop = np.array([strike, following]) + round(0.085 * (following - strike))
        if stop < len(hips) and stop - start < labels.fps:
            ahead = (hips[stop] - hips[start]) / length(hips[stop] - hips[start])
            slide = shift[stop] - shift[start]
            front.append(slide @ ahead)
            outward.append(slide @ (-ahead[1], ahead[0]) * np.sign((left - right)[strike] @ ahead))
    return {"front": np.mean(front), "side": np.mean(outward)}


def plate_errors(data, stances_of):
    """(stances, strike and lift-off): seconds by which detection is later than the plates."""
    errors = []
    for path in sorted(data.glob("gt_forceplate/*.contacts.json")):
        truth = json.loads(path.read_text())
        stances = stances_of(path.with_name(truth["bvh"]))
        for plate in truth["plate_contacts"]:
            if plate["heel_and_toe_on_plate"] and not plate["other_foot_on_plate"]:
                own = [(s.start, s.off) for s in stances if s.foot == "LR".index(plate["foot"])]
                gaps = (np.array(own) - 0.5 - (plate["on"], plate["off"])) / truth["fps"]
                errors.append(gaps[length(gaps).argmin()])
    return np.array(errors)
