import random
import tomllib
from itertools import product

import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion.generate.walk import WalkSettings
from footslip_addon.render.settings import RenderSettings
from footslip_addon.slip.clean.settings import CleanSettings
from footslip_addon.slip.inject import InjectSettings
from footslip_addon.stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from footslip_addon.study.spec.design import neighbours
from footslip_addon.study.spec.reader import read_study
from footslip_addon.study.spec.settings import KEYS
from footslip_addon.study.spec.shots import shot_of
from footslip_addon.study.spec.writer import presets, study_text

from ...support.studies import written

CLEAN = """version = 2
[stage]
stage = "checker"
[inject]
clean_first = true
[factors]
camera = ["side", "three-quarter"]
inject.front = [0, 10.0, 20]
"""


def cells(folder, text):
    return read_study(written(folder, text)).cells


def test_factors_are_crossed_and_the_last_changes_fastest(tmp_path):
    found = cells(tmp_path, CLEAN)
    expected = list(product(["side", "three-quarter"], [0, 10, 20]))
    assert [tuple(cell.factors.values()) for cell in found] == expected
    shots = [shot_of(cell.values) for cell in found]
    assert [(shot.camera.camera, shot.characters[0].inject.front) for shot in shots] == expected
    assert {(shot.stage.stage, shot.characters[0].inject.clean_first) for shot in shots} == {
        ("checker", True)
    }


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("= 1", '= "1"').replace("20", '"20"').replace("true", '"True"'),
        "\ufeff# My study\n\n" + CLEAN,
        CLEAN.upper().replace("TRUE", "true").replace("VERSION", "version"),
        CLEAN.replace("clean_first", "clean-first").replace("three-quarter", "Three Quarter"),
        CLEAN.replace("inject.front", '"inject.front"').replace("camera =", "camera.camera ="),
        CLEAN.replace("[0, 10.0, 20]", "{ from = 0, to = 25, step = 10 }"),
        CLEAN.replace("inject.front", "[factors.inject]\nfront"),
        CLEAN.replace("[stage]\n", "").replace("inject.front", "\n\ninject . front"),
    ],
)
def test_a_file_as_people_type_it_gives_the_same_cells(typed, tmp_path):
    path = tmp_path / "typed.toml"
    path.write_bytes(typed.encode())
    assert read_study(path).cells == cells(tmp_path, CLEAN)


def test_a_range_is_exact_in_decimals_and_may_fall(tmp_path):
    found = cells(tmp_path, "inject.speed = { from = 1, to = 0.7, step = 0.1 }")
    assert [cell.factors["inject.speed"] for cell in found] == [1, 0.9, 0.8, 0.7]


def test_a_named_level_sets_several_values_and_holds_its_own_factors(tmp_path):
    found = cells(
        tmp_path,
        """inject.pop = 3
        [factors]
        seed = [1, 2]
        view = [
            { name = "near", camera = "side", inject.front = [1, 2] },
            { name = "far", camera = "front", inject.pop = 9 },
        ]""",
    )
    assert [str(cell) for cell in found[:3]] == [
        "seed=1, view=near, inject.front=1",
        "seed=1, view=near, inject.front=2",
        "seed=1, view=far",
    ]
    assert [cell.values["inject.pop"] for cell in found] == [3, 3, 9] * 2
    assert neighbours(found, 4) == {
        "seed": {1: 1, 2: 4},
        "view": {"near": 4, "far": 5},
        "inject.front": {1: 3, 2: 4},
    }


def test_every_option_of_every_feature_is_a_key():
    features = [ImportSettings, WalkSettings, InjectSettings, CleanSettings, RenderSettings]
    for feature in (*features, CharacterSettings, StageSettings, CameraSettings):
        keyed = {name for kind, name in KEYS.values() if issubclass(kind, feature)}
        assert keyed >= set(feature.options())


def test_paths_are_relative_to_the_study_and_a_pattern_is_a_factor(tmp_path, monkeypatch):
    (tmp_path / "lab [a]/walks").mkdir(parents=True)
    for name in ("b.BVH", "a.bvh", "._a.bvh", "notes.txt"):
        (tmp_path / "lab [a]/walks" / name).touch()
    monkeypatch.chdir(tmp_path)
    found = cells(tmp_path / "lab [a]", "motion = 'walks\\*.bvh'")
    assert [cell.factors["motion.file"] for cell in found] == ["walks/a.bvh", "walks/b.BVH"]
    assert found[0].values["motion.file"] == str(tmp_path / "lab [a]/walks/a.bvh")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[inject]\nfrnt = 3", "line 3: unknown key inject.frnt; the nearest is inject.front"),
        ("[camra]\nfit = true", "line 2: unknown key camra; the nearest is camera"),
        ("[factors]\nfront = [1]", "unknown key front; the nearest is inject.front"),
        ("[stage]\nengine = 'eevee'", "the nearest is render.engine"),
        ("render.resolution = '9x9'", "the nearest is render.size"),
        ("render.frames = 75", "the nearest is render.seconds"),
        ("second = true", "second is a section"),
        ("camera = 'side'\ncamera.fit = true", "write camera.camera"),
        ("inject.pop = [0, .5]", "write 0.5"),
        ("titel = 'x'", "the nearest is title"),
        ("character.color = 'red'", "the nearest is character.colour"),
        ("stage = 'chequer'", 'stage.stage cannot be "chequer"; the nearest is "checker"'),
        ("render.engine = 'auto'", 'render.engine cannot be "auto"'),
        ("walk.speed = 1\n[inject]\nspeed = [\n1,\n3]", "line 4: inject.speed must be from 0 to 2"),
        ("inject.front = '20 mm'", 'inject.front must be a number, not "20 mm"'),
        ("inject.front = nan", "inject.front must be a number, not nan"),
        ("inject.front = true", "inject.front must be a number, not true"),
        ("render.samples = 2.5", "render.samples must be a whole number"),
        ("render.size = [640, 480]", 'render.size must be text in quotes such as "640x480"'),
        ("render.size = '641x480'", "render.size must have an even width"),
        ("inject.front = []", "inject.front is an empty list"),
        ("inject.front = [1, 1.0]", "inject.front has the level 1 twice"),
        ("inject.front = { from = 0, to = 9 }", "from = 0, to = 10, step = 5"),
        ("inject.front = { from = 0, to = 9, step = 0 }", "gives over 100,000 levels"),
        ("inject.pop = 1\nINJECT.pop = 2", "line 3: inject.pop is set twice"),
        ("seed = [1]\nfactors.a = [{ seed = 2 }]", "the factors seed and a both set seed"),
        ("seed = [1]\nfactors.seed = [2]", "seed is a factor twice"),
        ("[[camera]]\nfit = true", "write [[factors.camera]]"),
        ("motion = 'wlak.bvh'", "wlak.bvh; the nearest is walk.bvh"),
        ("motion = '.'", "is a folder"),
        ("motion = 'x/*.bvh'", "no file matches x/*.bvh"),
        ('motion = "C:\\mocap\\a.bvh"', "write / for a backslash"),
        ('motion = "data\\take.bvh"', "write / instead"),
        ("stage = grid", "line 2: this is not valid TOML (Invalid value); put text in quotes"),
        ("inject.speed = 0,9", "write a decimal point"),
        ("version = 3", "it needs a later Footslip"),
        ("version = true", "version must be 2"),
    ],
)
def test_a_mistake_is_named_with_what_would_do(text, message, walk_file):
    with pytest.raises(FootslipError) as refusal:
        cells(walk_file.parent, text)
    assert str(refusal.value).startswith(str(walk_file.with_name("study.toml")))
    assert message in str(refusal.value)


def test_too_many_cells_are_refused_before_any_is_made(tmp_path):
    lines = [
        f"inject.{name} = {{ from = 0, to = 89, step = 0.1 }}" for name in ("pop", "turn", "side")
    ]
    with pytest.raises(FootslipError, match="707,347,971 clips, and the limit is 100,000"):
        cells(tmp_path, "\n".join(lines))


def test_a_second_character_is_the_first_apart_from_what_it_is_given(tmp_path):
    (cell,) = cells(tmp_path, "inject.front = 84\nclean = 'kovar'\nsecond.clean = 'none'")
    first, second = shot_of(cell.values).characters
    assert (first.inject, first.clean.method, second.clean.method) == (
        second.inject,
        "kovar",
        "none",
    )
    assert (first.character.colour, second.character.colour) == ("orange", "white")
    assert second.place != first.place


NEEDED = {  # by an edit, before its other keys mean anything
    "blend": {"file": "hop"},
    "join": {"file": "generated"},
    "add": {"file": "hop"},
    "exaggerate": {"factor": 2.0, "above": 0.0, "below": 0.0},
    "offset": {"keys": "1: Head yaw=9"},
    "follow": {"path": "0,0; 2,1"},
    "warp": {"step_time": 0.5},
    "retime": {"end": 1e5},
}


def _if_allowed(values):
    try:
        return shot_of(values)
    except FootslipError:  # such as a crowd's camera without a crowd
        return None


def test_any_shot_survives_being_written_and_read(tmp_path):
    rng = random.Random(4)
    specs = {key: kind.options()[name] for key, (kind, name) in KEYS.items()}
    free = [
        key for key, spec in specs.items() if spec.choices or (spec.limits and "_fps" not in key)
    ]
    refused = 0
    for _ in range(200):
        values = {}
        for key in rng.sample(free, rng.randrange(30)):
            spec = specs[key]
            values[key] = (
                rng.choice(list(spec.choices))
                if spec.choices
                else type(spec.default)(rng.uniform(*spec.limits) / 2 + spec.limits[0] / 2)
            )
        for section in {key.rpartition(".")[0] for key in values}:
            for name, value in NEEDED.get(section.removeprefix("second."), {}).items():
                values.setdefault(f"{section}.{name}", value)
        if not (shot := _if_allowed(values)):
            refused += 1
            continue
        text = study_text('a "b"\\\n\x7f é', shot.values())
        text = text.replace("version = 2", "version = 1")  # whose defaults `values` leaves out
        assert tomllib.loads(text)["title"] == 'a "b"\\\n\x7f é'
        assert [shot_of(cell.values) for cell in cells(tmp_path, text)] == [shot]
    assert refused < 60


def test_the_presets_have_their_papers_designs():
    def shots(name):
        return [shot_of(cell.values) for cell in read_study(presets()[name]).cells]

    errors = {"strawn-still": [], "strawn-tracking": []}
    for shot in shots("strawn"):
        errors[shot.camera.camera].append(round(100 * (1 - shot.characters[0].inject.speed), 6))
    assert errors == {"strawn-still": [*range(0, 51, 5)], "strawn-tracking": [*range(0, 101, 10)]}

    levels = {}
    for shot in shots("prazak-thresholds"):
        slip = shot.characters[0].inject
        assert not (slip.side if shot.camera.camera == "side" else slip.front)
        levels.setdefault((shot.stage.stage, shot.camera.camera), []).append(slip.front + slip.side)
    published = {"grid": (-11, 21, -5, 6), "plain": (-21, 84, -14, 18)}
    for floor, (back, on, inwards, outwards) in published.items():
        assert min(levels[floor, "side"]) < 1.7 * back < 1.7 * on < max(levels[floor, "side"])
        assert (
            min(levels[floor, "front"])
            < 1.7 * inwards
            < 1.7 * outwards
            < max(levels[floor, "front"])
        )

    trials = set()
    for blue, orange in (shot.characters for shot in shots("prazak-cleanup")):
        assert (blue.character.colour, orange.character.colour) == ("blue", "orange")
        assert blue.inject == orange.inject
        trials.add((blue.inject.front, blue.clean.method, orange.clean.method))
    methods = ("none", "kovar", "lengthen")
    every = product((84, 111, 196, -21, -30, -60), methods, methods)
    assert trials == {trial for trial in every if trial[1] != trial[2]}


@pytest.mark.parametrize("name", presets())
def test_a_presets_commented_examples_work(name, tmp_path):
    text = presets()[name].read_text(encoding="utf-8")
    lines = text.splitlines()
    examples = [
        line[2:] if line.startswith("# [") or (" = " in line[:22] and line[0] == "#") else line
        for line in lines
    ]
    more = len(cells(tmp_path, "\n".join(examples))) - len(cells(tmp_path, text))
    assert (more > 0) == (name in ("quick", "strawn"))
