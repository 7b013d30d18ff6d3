from pathlib import Path

import pytest

from footslip_addon.formats.clip_names import free_name, telling_name
from footslip_addon.formats.motion_file import MotionFile


def file_of(*names):
    file = MotionFile()
    file.path, file.clip_names, file.names_in_use = Path("in/Salsa.fbx"), names, lambda: names
    return file


@pytest.mark.parametrize(
    "name",
    [
        "",
        "mixamo.com",
        "Take 001",
        "Unreal Take",
        "Armature.001|mixamo.com|Layer0",
        "rigAction.002",
    ],
)
def test_a_name_that_says_nothing_gives_way_to_the_file_s(name):
    assert telling_name(file_of(name), 0) == "Salsa"
    assert telling_name(file_of("Idle", name), 1) == "Salsa 1"


def test_other_names_are_kept():
    file = file_of("Take Off", "Armature|Walk", "07_01", "Action Hero")
    assert [telling_name(file, k) for k in range(4)] == ["Take Off", "Walk", "07_01", "Action Hero"]


def test_a_free_name_is_new_and_fits_every_format():
    assert free_name("Walk", file_of("Walk"), ["Walk_2"]) == "Walk_3"
    assert free_name('a::"b"\0\1c\n', file_of(""), []) == "a b c"
    assert free_name("歩" * 30, file_of("歩" * 19), []) == "歩" * 19 + "_2"
