import subprocess
import sys

import pytest

from footslip_addon.errors import FootslipError, OptionError
from footslip_addon.study.spec.experiment import Experiment
from footslip_addon.study.spec.reader import read_study
from footslip_addon.study.spec.shots import CharacterShot, CrowdShot, MatchShot, shot_of

from ...support.samples import ROOT
from ...support.studies import written

SHARED = {"seed": 3, "stage.stage": "plain", "inject.front": 20.0, "render.fps": 25.0}


@pytest.mark.parametrize(
    ("values", "kind", "fields"),
    [
        ({"crowd.system": "high"}, CharacterShot, "characters stage camera distractors"),
        ({"second.place.left": 2.0}, CharacterShot, "characters stage camera distractors"),
        ({"crowd.count": 5}, CrowdShot, "characters stage camera crowd"),
        ({"match.file": "generated", "crowd.count": 5}, MatchShot, "match"),
    ],
)
def test_each_kind_of_shot_holds_only_its_own_sections(values, kind, fields):
    shot = shot_of(SHARED | values)
    assert type(shot) is kind
    assert list(vars(shot)) == ["seed", "render", *fields.split()]
    assert shot_of(shot.values()) == shot


def test_an_entry_in_the_catalogue_is_all_that_a_study_needs_of_an_edit():
    code = """
from footslip_addon.edit.catalogue import EDITS
EDITS["mix"] = EDITS["blend"]
from footslip_addon.study.spec.shots import shot_of
from footslip_addon.study.spec.values import SHORT_KEYS
assert SHORT_KEYS["mix"] == "mix.file"
values = {"mix.file": "hop", "mix.weight": 0.25}
assert shot_of(values).values() == values
assert [name for name, _ in shot_of(values).characters[0].source.edits] == ["mix"]
assert shot_of(values | {"mix.file": ""}) == shot_of({})
"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_a_bad_option_is_named_by_its_flag_or_by_its_key(tmp_path):
    with pytest.raises(OptionError, match=r"^down-ratio must be from 0 to 10, not 11$"):
        Experiment(down_ratio=11)
    with pytest.raises(FootslipError, match=r"line 2: experiment\.down_ratio must be from 0 to 10"):
        read_study(written(tmp_path, "experiment.down_ratio = 11"))
