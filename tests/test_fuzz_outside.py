"""Damaged input gives a result or one message. `scripts/bench fuzzing` tries far more."""

import json
import random
import shutil

import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.experiment.jatos.results import import_results
from footslip_addon.experiment.sets import open_set

from .support.fuzz.parsers import PARSERS, RELEASE

# These have such a test beside their others.
TESTED = ("glTF and VRM JSON", "GLB bytes", "pickles, .npy and .npz")
SLOW = ("binary FBX", "ASCII FBX", "joint arrays", "SMPL parameters", "SMPL body models")


@pytest.mark.parametrize("name", PARSERS)
def test_damage_gives_a_result_or_one_message(name, tmp_path):
    case, refused = PARSERS[name](tmp_path), 0
    case(None)
    for seed in range(0 if name in TESTED else 8 if name in SLOW else 30):
        try:
            case(random.Random(seed))
        except FootslipError as error:
            assert not isinstance(error.__cause__, MemoryError)
            refused += 1
    assert refused or name in TESTED


@pytest.mark.parametrize(("key", "value"), [("fps", 0), ("factors", {"a": []}), ("sha256", None)])
def test_the_damaged_part_of_a_manifest_is_named(key, value, tmp_path):
    file = shutil.copytree(RELEASE / "sets/gliding", tmp_path / "set") / "manifest.json"
    manifest = json.loads(file.read_bytes())
    manifest["clips"][2][key] = value
    file.write_text(json.dumps(manifest))
    with pytest.raises(FootslipError, match=rf"manifest.json: .* damaged at clips\.2\.{key}"):
        open_set(file.parent)


@pytest.mark.parametrize("edit", [('"footslip":1', '"footslip":null'), ('"answer"', '"anser"')])
def test_a_damaged_last_answer_from_jatos_is_counted_and_the_rest_are_kept(edit, tmp_path):
    *sound, last, _ = (RELEASE / "jatos.txt").read_text().splitlines()
    (tmp_path / "a.txt").write_text("\r".join([*sound, last.replace(*edit, 1)]))
    folder = shutil.copytree(RELEASE / "sets/gliding", tmp_path / "set")
    done = import_results(folder, [tmp_path / "a.txt"])
    assert (done.trials, done.notes[0].endswith("not Footslip's: 1.")) == (33, True)
