"""Generated clips, and the real captures in FOOTSLIP_TEST_DATA."""

import csv
import os
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from footslip_addon.formats.bvh.convert import new_bvh
from footslip_addon.formats.bvh.file import write_bvh
from footslip_addon.formats.load import load_capture
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion import rotations as rot
from footslip_addon.motion import signals
from footslip_addon.motion.generate.walk import WalkSettings, generate_walk
from footslip_addon.slip.clean.cleanup import clean
from footslip_addon.slip.clean.settings import CleanSettings
from footslip_addon.slip.contacts.gait import detect_gait
from footslip_addon.slip.contacts.legs import LegSettings, find_legs
from footslip_addon.slip.inject import InjectSettings, inject

from . import reference
from .damage import Source, against_truth
from .scoring import Scored

ROOT = Path(__file__).parents[2]
DATA = os.environ.get("FOOTSLIP_TEST_DATA")
REAL_FILES = sorted(str(p.relative_to(DATA)) for p in Path(DATA).rglob("*.bvh")) if DATA else ["-"]


def real(name):
    if not DATA:
        pytest.skip("FOOTSLIP_TEST_DATA does not name a folder of real captures")
    return Path(DATA) / name


def beside(name):
    """A file in a folder beside the captures, such as formats/ or characters/."""
    if not (path := real("..") / name).exists():
        pytest.skip(f"there is no {name} beside FOOTSLIP_TEST_DATA")
    return path.resolve()


def catalogue(name):
    """The data folder's own notes on a file."""
    with real("INDEX.tsv").open() as table:
        return next(row for row in csv.DictReader(table, delimiter="\t") if row["path"] == name)


def opened(path, **settings):
    return load_capture(path, ImportSettings(**settings))


def gait_of(clip):
    return detect_gait(clip, find_legs(clip, LegSettings()))


def sample_walk(**settings):
    """The stiff walk, which never changes, so that tests can rely on its figures."""
    return generate_walk(WalkSettings(**{"style": "stiff"} | settings))


@cache
def walk(**settings):
    return gait_of(sample_walk(**settings))


def slipping(factor=1.15, **settings):
    """The generated walk with its root at the wrong speed."""
    return gait_of(inject(walk(**settings), InjectSettings(speed=factor)).clip)


def cleaned(gait, guides=None, **settings):
    return clean(gait, CleanSettings(**settings), guides)


def scored(name, speed, **settings):
    """The figures for a real capture that is given a wrong root speed, saved, and cleaned."""
    capture = opened(real(name))
    with tempfile.TemporaryDirectory() as folder:
        given, out = Path(folder, "given.bvh"), Path(folder, "out.bvh")
        capture.save(inject(capture.gait, InjectSettings(speed=speed)).clip, given)
        slipped = opened(given)
        notes = slipped.save(cleaned(slipped.gait, **settings).clip, out)
        added = reference.read(out).channels != reference.read(given).channels
        assert added == bool(notes)
        return Scored(real(name), capture.first_frame).score(given, out) | {"added": added}


def repaired(name, kind, size=1, fps=30):
    """The figures for a capture that is damaged, saved and cleaned. None if it has no labels."""
    with tempfile.TemporaryDirectory() as folder:
        source = Source(real(name), opened(real(name)).first_frame, fps, Path(folder))
        if not source.truth.runs:
            return None
        given, out = Path(folder, "given.bvh"), Path(folder, "out.bvh")
        capture = opened(source.save(source.damaged(kind, size), given))
        result = cleaned(capture.gait)
        capture.save(result.clip, out)
        before, after = (against_truth(source.truth, path) for path in (given, out))
        return after | {
            "slip before": before["slip"],
            "pose before": before["pose"],
            "understated": after["slip"] > 2 * result.after_mm + 5 and not result.doubts,
            "second pass": second_pass_mm(out),
        }


def second_pass_mm(path):
    """The farthest that cleaning a cleaned file moves a joint."""
    gait = opened(path).gait
    moves = cleaned(gait).gait.pose.positions() - gait.pose.positions()
    return 1e3 * float(np.linalg.norm(moves, axis=-1).max())


def slides_mm(true, clip):
    """(feet, stance): how far each ball strays while it rests in `true`, less 33 ms each end."""
    balls, trim = true.with_clip(clip).points[:, :, 1], round(0.033 * clip.fps)
    rests = np.linalg.norm(np.diff(true.points[:, :, 1], axis=0), axis=2) < 1e-9
    return [
        [
            1e3 * np.linalg.norm(path - path[0], axis=1).max()
            for start, stop in signals.runs(rests[:, foot])
            if len(path := balls[start + trim : stop + 1 - trim, foot]) > 1
        ]
        for foot in range(balls.shape[1])
    ]


def worst_mm(true, clip):
    return max(map(max, slides_mm(true, clip)))


def text_of(file):
    with tempfile.TemporaryDirectory() as folder:
        write_bvh(file, Path(folder) / "a.bvh")
        return (Path(folder) / "a.bvh").read_text()


@cache
def walk_text():
    return text_of(new_bvh(walk(seconds=3).clip))


def buzzing(gait=None, hertz=29):
    """A walk at 120 fps whose head shakes by 2° each way."""
    gait = gait or walk(fps=120)
    clip, head = gait.clip.copy(), gait.clip.skeleton.names.index("Head")
    shake = rot.about_axis(np.eye(3)[0], np.radians(2) * np.cos(2 * np.pi * hertz * clip.times))
    clip.rotations[:, head] = rot.multiply(shake, clip.rotations[:, head])
    return gait.redetected(clip)


def nod(clip):
    """(frames,) degrees by which the head is pitched from its usual angle."""
    pitch = np.degrees(rot.to_rotvec(clip.rotations[:, clip.skeleton.names.index("Head")])[:, 0])
    return np.abs(pitch - np.median(pitch))


FOREIGN = {"Hips": "腰ボーン", "LeftFoot": "左足本", "RightFoot": "右足本", "Head": "頭マ"}


def foreign_bvh(clip):
    """Some of its joints have Shift-JIS names, with braces among their bytes."""
    text = text_of(new_bvh(clip))
    for name, other in FOREIGN.items():
        text = text.replace(f" {name}\n", f" {other}\n")
    return text.encode("shift_jis")
