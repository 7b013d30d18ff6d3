import tomllib

import numpy as np
import pytest

from footslip_addon.edit.retarget.bone_map import BoneMap, read_map, write_map
from footslip_addon.edit.retarget.roles import ROLES
from footslip_addon.errors import FootslipError
from footslip_addon.formats.gltf.vrm import humanoid_roles


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "map.toml").write_bytes(text.encode(encoding))
    return read_map(tmp_path / "map.toml")


def test_any_name_comes_back_as_it_was(tmp_path):
    rng, signs = np.random.default_rng(0), "\"'\\#=[]\n\r\t\x00\x7f\u2028 .1é左😀"
    names = ["".join(signs[k] for k in rng.integers(len(signs), size=6)) for _ in ROLES]
    odd = {"hips": "1", "head": "true", "neck": "", "chest": "2027-01-01"}
    bone_map = BoneMap(dict(zip(ROLES, names, strict=True)), odd)
    write_map(bone_map, tmp_path / "map.toml", ROLES[::2])
    assert read_map(tmp_path / "map.toml") == bone_map


def test_guesses_are_marked(tmp_path):
    write_map(BoneMap({"head": "A", "hips": "B"}, {"head": "C"}), tmp_path / "m.toml", ["head"])
    text = (tmp_path / "m.toml").read_text()
    assert text.endswith('[source]\nhips = "B"\nhead = "A"  # guess\n\n[target]\nhead = "C"\n')
    assert tomllib.loads(text)["version"] == 1


def test_a_file_as_people_type_it(tmp_path):
    text = '\ufeffVersion=1\r\n[Target]\r\nLeftUpperArm=\'Arm L\'\r\n"Right Index-1" = "" # no\r\n'
    assert read(tmp_path, text) == BoneMap({}, {"left_upper_arm": "Arm L", "right_index_1": ""})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2", "needs a later Footslip"),
        ('version = 1\nhips = "A"', r"line 2: hips must stand under a line \[source\]"),
        ("version = 1\n[taget]", r"line 2: there is no table \[taget\]"),
        ('version = 1\nsource = "A"', r"source must be a line \[source\]"),
        ('version = 1\n[source]\nhips = "A"\nleft_fot = "B"', "line 4: .* nearest is left_foot"),
        ('version = 1\n[source]\nleft_knee = "B"', "line 3: .* write left_shin"),
        ('version = 1\n[source]\nrightUpperLeg = "B"', "line 3: .* write right_thigh"),
        ('version = 1\n[source]\nspine_01 = "B"', "between hips and chest"),
        ('version = 1\n[source]\nhips = "A"\nHips = "B"', r"line 4: \[source\] has hips twice"),
        ('version = 1\n[source]\nhips = "A"\nhips = "B"\n', "line 4: .*set each key once$"),
        ("version = 1\n[source]\nhips = 12", "line 3: hips must be one bone name in quotes"),
        ("version = 1\n[source]\nhips = Hips", "line 3: .*put text in quotes"),
        ("version = 1\n[source]\nhips = “Hips”", "line 3: .*use straight quotes"),
    ],
)
def test_a_wrong_file_says_where_and_why(text, message, tmp_path):
    with pytest.raises(FootslipError, match=f"map.toml.*{message}"):
        read(tmp_path, text)


def test_a_file_that_is_missing_or_not_utf_8(tmp_path):
    with pytest.raises(FootslipError, match=r"none\.toml: No such file"):
        read_map(tmp_path / "none.toml")
    with pytest.raises(FootslipError, match="not UTF-8"):
        read(tmp_path, "version = 1", "utf-16")


@pytest.mark.parametrize(
    ("extension", "thumb"),
    [
        ("VRM", ("Proximal", "Intermediate", "Distal")),
        ("VRMC_vrm", ("Metacarpal", "Proximal", "Distal")),
        ("VRMC_vrm_animation", ("Metacarpal", "Proximal", "Distal")),
    ],
)
def test_each_version_of_vrm_has_its_own_names_for_the_thumb(extension, thumb):
    def roles(*bones):
        listed = [{"bone": bone, "node": node} for node, bone in enumerate(bones) if bone]
        own = listed if extension == "VRM" else {each["bone"]: each for each in listed}
        return humanoid_roles({"extensions": {extension: {"humanoid": {"humanBones": own}}}})

    bones = [f"leftThumb{phalanx}" for phalanx in thumb]
    assert roles(*bones) == {"left_thumb_1": 0, "left_thumb_2": 1, "left_thumb_3": 2}
    assert roles("leftThumbProximal") == {f"left_thumb_{thumb.index('Proximal') + 1}": 0}
    assert [roles("spine", "chest", last)["chest"] for last in ("upperChest", "")] == [2, 1]


def test_a_map_without_a_version_is_the_first(tmp_path):
    assert read(tmp_path, '[target]\nhips = "A"').target == {"hips": "A"}
