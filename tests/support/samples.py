"""Generated clips, and the real captures in FOOTSLIP_TEST_DATA."""

import csv
import os
import tempfile
from functools import cache
from pathlib import Path

import pytest

from footslip_addon.feet.capture import ImportSettings, open_capture
from footslip_addon.feet.gait import read_gait
from footslip_addon.feet.legs import LegSettings, find_legs
from footslip_addon.motion.bvh_clip import new_bvh
from footslip_addon.motion.bvh_file import write_bvh
from footslip_addon.motion.walk import WalkSettings, generate_walk

ROOT = Path(__file__).parents[2]
DATA = os.environ.get("FOOTSLIP_TEST_DATA")
REAL_FILES = sorted(str(p.relative_to(DATA)) for p in Path(DATA).rglob("*.bvh")) if DATA else ["-"]


def real(name):
    if not DATA:
        pytest.skip("FOOTSLIP_TEST_DATA does not name a folder of real captures")
    return Path(DATA) / name


def catalogue(name):
    """The data folder's own notes on a file."""
    with real("INDEX.tsv").open() as table:
        return next(row for row in csv.DictReader(table, delimiter="\t") if row["path"] == name)


def opened(path, **settings):
    return open_capture(path, ImportSettings(**settings))


def gait_of(clip):
    return read_gait(clip, find_legs(clip, LegSettings()))


@cache
def walk(**settings):
    return gait_of(generate_walk(WalkSettings(**settings)))


def text_of(file):
    with tempfile.TemporaryDirectory() as folder:
        write_bvh(file, Path(folder) / "a.bvh")
        return (Path(folder) / "a.bvh").read_text()


@cache
def walk_text():
    return text_of(new_bvh(walk(seconds=3).clip))
