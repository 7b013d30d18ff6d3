import json
from itertools import product

import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.study.plan.cloth_keys import ClothKey
from footslip_addon.study.plan.plan import ClipSpec
from footslip_addon.study.spec.preset_files import presets

from ...support.studies import planned


def orders(folder, name):
    plan = planned(folder, presets()[f"mcdonnell-{name}"].read_text(encoding="utf-8"))
    assert len(plan.clips) == len(plan.entries)
    return [entry.order for entry in plan.entries]


def form(role):
    return "impostor" if role.impostor.shown else role.cloth.detail


@pytest.mark.parametrize(("name", "references"), [("sorting", []), ("stiffness", [1, 8])])
def test_three_representations_at_eight_levels_in_grey_on_black(name, references, tmp_path):
    found = orders(tmp_path, name)
    roles = [order.shot.roles[0] for order in found]
    wanted = [*product(("high", "low", "impostor"), range(1, 9)), *product(["high"], references)]
    assert [(form(role), role.cloth.level) for role in roles] == wanted
    assert len({role.hop for role in roles}) == 1 + bool(references)
    assert {(role.character.colour, role.cloth.garment_colour) for role in roles} == {
        ("grey", "white")
    }
    assert {(order.shot.stage.stage, order.frames) for order in found} == {("black", 90)}
    assert all(role.motion.loop for role in roles[:24])


def test_every_pair_is_on_either_side_and_a_level_is_one_fabric_throughout(tmp_path):
    found = orders(tmp_path, "lod")
    pairs = {
        (o.shot.roles[1].cloth.level, *map(form, o.shot.roles)) for o in found if o.shot.roles[1:]
    }
    every = product((1, 5, 8), *[("high", "low", "impostor")] * 2)
    assert pairs == {trial for trial in every if trial[1] != trial[2]}
    middle = [order for order in found if order.shot.roles[0].cloth.level == 5]
    assert len(middle) == 7
    assert len({yardstick for order in middle for yardstick in order.yardsticks} - {None}) == 1
    assert len({ClothKey.of(role, 3, "hop") for o in middle[:6] for role in o.shot.roles}) == 1
    for order in found:
        assert vars(ClipSpec.from_json(json.loads(json.dumps(order.as_json())))) == vars(order)


def test_the_views_are_the_staircases_and_the_crowds_are_108(tmp_path):
    shots = [order.shot for order in orders(tmp_path, "views")]
    assert {s.roles[0].impostor.update * 256 / 360 for s in shots} == set(range(1, 33))
    assert len({(s.roles[0].motion, s.roles[0].walk, s.roles[0].cloth) for s in shots}) == 6
    assert {(s.roles[0].impostor.frames, s.stage.stage) for s in shots} == {(10, "white")}
    found = orders(tmp_path, "crowd")
    cells = {
        (s.crowd.system, s.roles[0].cloth.level, s.crowd.count, s.camera.camera, s.seed)
        for s in (order.shot for order in found)
    }
    systems = ("high", "high-low", "high-impostor")
    assert cells == set(product(systems, (1, 8), (50, 100, 1000), ("pan", "corridor"), (1, 2, 3)))
    assert (len(found), {order.frames for order in found}) == (108, {120})


def test_a_crowd_has_the_commands_defaults_unless_told(tmp_path):
    usual, told = (
        planned(tmp_path, f"crowd = 9\n{more}").entries[0].order
        for more in ("", "stage = 'grid'\ncamera = 'follow'\ncloth = 'none'")
    )
    for order, wanted in ((usual, "square pan short-skirt"), (told, "grid follow none")):
        shot = ClipSpec.from_json(order.as_json()).shot
        assert [shot.stage.stage, shot.camera.camera, shot.roles[0].cloth.garment] == wanted.split()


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
