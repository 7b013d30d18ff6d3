import json
from itertools import product

import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.study.plan.plan import ClipSpec, ClothKey
from footslip_addon.study.spec.writer import presets

from ...support.studies import planned


def clip_specs(folder, name):
    plan = planned(folder, presets()[f"mcdonnell-{name}"].read_text(encoding="utf-8"))
    assert len(plan.clips) == len(plan.entries)
    return [entry.spec for entry in plan.entries]


def form(character):
    return "impostor" if character.impostor.shown else character.cloth.detail


@pytest.mark.parametrize(("name", "references"), [("sorting", []), ("stiffness", [1, 8])])
def test_three_representations_at_eight_levels_in_grey_on_black(name, references, tmp_path):
    found = clip_specs(tmp_path, name)
    characters = [spec.shot.characters[0] for spec in found]
    wanted = [*product(("high", "low", "impostor"), range(1, 9)), *product(["high"], references)]
    assert [(form(character), character.cloth.level) for character in characters] == wanted
    assert len({character.hop for character in characters}) == 1 + bool(references)
    assert {
        (character.character.colour, character.cloth.garment_colour) for character in characters
    } == {("grey", "white")}
    assert {(spec.shot.stage.stage, spec.frames) for spec in found} == {("black", 90)}
    assert all(character.motion.loop for character in characters[:24])


def test_every_pair_is_on_either_side_and_a_level_is_one_fabric_throughout(tmp_path):
    found = clip_specs(tmp_path, "lod")
    pairs = {
        (o.shot.characters[1].cloth.level, *map(form, o.shot.characters))
        for o in found
        if o.shot.characters[1:]
    }
    every = product((1, 5, 8), *[("high", "low", "impostor")] * 2)
    assert pairs == {trial for trial in every if trial[1] != trial[2]}
    middle = [spec for spec in found if spec.shot.characters[0].cloth.level == 5]
    assert len(middle) == 7
    assert (
        len({reference for spec in middle for reference in spec.stiffness_references} - {None}) == 1
    )
    assert (
        len(
            {
                ClothKey.of(character, 3, "hop")
                for o in middle[:6]
                for character in o.shot.characters
            }
        )
        == 1
    )
    for spec in found:
        assert vars(ClipSpec.from_json(json.loads(json.dumps(spec.as_json())))) == vars(spec)


def test_the_views_are_the_staircases_and_the_crowds_are_108(tmp_path):
    shots = [spec.shot for spec in clip_specs(tmp_path, "views")]
    assert {s.characters[0].impostor.update * 256 / 360 for s in shots} == set(range(1, 33))
    assert (
        len({(s.characters[0].motion, s.characters[0].walk, s.characters[0].cloth) for s in shots})
        == 6
    )
    assert {(s.characters[0].impostor.frames, s.stage.stage) for s in shots} == {(10, "white")}
    found = clip_specs(tmp_path, "crowd")
    cells = {
        (s.crowd.system, s.characters[0].cloth.level, s.crowd.count, s.camera.camera, s.seed)
        for s in (spec.shot for spec in found)
    }
    systems = ("high", "high-low", "high-impostor")
    assert cells == set(product(systems, (1, 8), (50, 100, 1000), ("pan", "corridor"), (1, 2, 3)))
    assert (len(found), {spec.frames for spec in found}) == (108, {120})


def test_a_crowd_has_the_commands_defaults_unless_told(tmp_path):
    usual, told = (
        planned(tmp_path, f"crowd = 9\n{more}").entries[0].spec
        for more in ("", "stage = 'grid'\ncamera = 'follow'\ncloth = 'none'")
    )
    for spec, wanted in ((usual, "square pan short-skirt"), (told, "grid follow none")):
        shot = ClipSpec.from_json(spec.as_json()).shot
        assert [
            shot.stage.stage,
            shot.camera.camera,
            shot.characters[0].cloth.garment,
        ] == wanted.split()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("camera = 'pan'", "is for a crowd"),
        ("crowd = 5\ndistractors = 2", "neither a second"),
        ("crowd = { count = 5, system = 'high-low' }\ncloth = 'none'", "needs one"),
        ("cloth = { garment = 'cloak', level = 9 }", "only 8 levels"),
        ("cloth = 'cloak'\nrender.seconds = 200", "at most 120 s"),
        ("impostor = true\ninject.pop = 20", "cannot show a pop"),
        ("cloth = 'cape'", 'the nearest is "'),
    ],
)
def test_what_cannot_be_baked_is_refused_in_planning(text, cause, tmp_path):
    with pytest.raises(FootslipError, match=cause):
        planned(tmp_path, text)
