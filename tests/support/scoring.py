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

SIDES = ("Left", "Right")


def length(vectors):
    return np.linalg.norm(vectors, axis=-1)


class Scored:
    """An unedited Y-up capture with CMU's joint names, and the runs in which each ball rests."""

    def __init__(self, path, first_frame):
        reading = reference.read(path)
        self.first, self.fps = first_frame, 1 / reading.frame_time
        bones = [reading.names.index(side + bone) for side in SIDES for bone in ("Leg", "Foot")]
        self.scale = 0.85 / (length(reading.offsets[bones]).sum() / 2)
        self.joints = self.read(path)
        hips = self.joints["Hips"][:, :2]
        travel = length(np.diff(hips[:: round(self.fps / 4)], axis=0)).mean() * 4
        self.runs = [(side, *run) for side in SIDES for run in self._label(side, travel)]

    def read(self, path):
        reading = reference.read(path)
        heads = reference.z_up(reading.heads[self.first :], "Y") * self.scale
        return dict(zip(reading.names, heads.swapaxes(0, 1), strict=True))

    def _label(self, side, travel):
        ball = self.joints[side + "ToeBase"]
        half, trim = max(round(self.fps / 60), 1), round(0.033 * self.fps)
        padded = np.pad(ball, ((half, half), (0, 0)), mode="reflect", reflect_type="odd")
        speed = length(padded[2 * half :] - padded[: -2 * half]) * self.fps / (2 * half)
        still = speed < max(0.15, travel / 10)
        resting = still & (ball[:, 2] < np.median(ball[still, 2]) + 0.05)
        for rests, frames in groupby(range(len(ball)), resting.__getitem__):
            frames = list(frames)
            if rests and len(frames) >= 2 * trim + 0.05 * self.fps:
                yield frames[0] + trim, frames[-1] + 1 - trim

    def slips_mm(self, joints):
        paths = [joints[side + "ToeBase"][start:stop, :2] for side, start, stop in self.runs]
        return [1e3 * length(path - path[0]).max() for path in paths]

    def found(self, down):
        """The share of labelled frames that are in a (frames, feet) mask."""
        return np.concatenate([down[a:b, SIDES.index(side)] for side, a, b in self.runs]).mean()

    def score(self, given_path, cleaned_path):
        given, cleaned = self.read(given_path), self.read(cleaned_path)

        def moved(*names):
            return 1e3 * np.mean([length(cleaned[name] - given[name]) for name in names])

        def lowest(joints):
            return min(joints[side + "ToeBase"][:, 2].min() for side in SIDES)

        return {
            "slip before": np.mean(self.slips_mm(given)),
            "slip left": np.mean(self.slips_mm(cleaned)),
            "worst step": max(self.slips_mm(cleaned)),
            "knee snap": self._snap(cleaned) / self._snap(given),
            "hips moved": moved("Hips"),
            "feet moved": moved("LeftFoot", "RightFoot"),
            "stretch": 100 * np.abs(length(_bones(cleaned)) / length(_bones(given)) - 1).max(),
            "sunk": 1e3 * max(lowest(given) - lowest(cleaned), 0),
        }

    def _snap(self, joints):
        thighs, shins = _bones(joints)
        knees = np.arctan2(length(np.cross(thighs, shins)), (thighs * shins).sum(axis=-1)).T
        step = round(0.05 * self.fps)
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
                own = [(s.start, s.stop) for s in stances if s.foot == "LR".index(plate["foot"])]
                gaps = (np.array(own) - 0.5 - (plate["on"], plate["off"])) / truth["fps"]
                errors.append(gaps[length(gaps).argmin()])
    return np.array(errors)
