import re

from footslip_addon.analysis.methods.clip_settings import ClipSettings
from footslip_addon.analysis.methods.scene import _figures
from footslip_addon.analysis.terms import Terms, description, graded
from footslip_addon.study.spec.settings import KEYS, option_of
from footslip_addon.study.spec.values import factor_name

from .methods.reading import INTERNAL

TERMS = Terms()


def levels_of(option):
    if isinstance(option.default, bool):
        return [True, False]
    return [*(option.choices or option.limits or ()), option.default]


def test_every_key_and_choice_has_plain_words_of_its_own():
    names = {}
    for key in KEYS:
        option, factor = option_of(key), factor_name(key)
        name = TERMS.factor(factor)
        assert names.setdefault(name, key) == key, f"{key} and {names[name]} share a name"
        assert name == TERMS.factor(key) and re.fullmatch(r"[a-z][a-z' -]+", name), name
        assert ("second" in name) == key.startswith("second."), name
        words = {level: TERMS.level(factor, level) for level in levels_of(option)}
        assert len(set(words.values())) == len(words), key
        for level, text in words.items():
            assert text and not INTERNAL.search(f"{name} {text}"), (key, text)
            hyphenated = re.findall(r"[a-z]+-[a-z]+", text)
            assert set(hyphenated) <= {"three-quarter", "low-pass"}, (key, text)
            if option.unit and level and not isinstance(level, str):
                assert not text[-1].isdigit(), f"{key} lacks its unit"


def test_examples():
    factors = {"inject.front": -21, "second.clean.method": "kovar", "camera.distance": 0.0}
    assert TERMS.cell(factors | {"my_view": "a.b", "render.size": "64x48"}).split(", ") == [
        "forward slip=\N{MINUS SIGN}21 mm per step",
        "second character's cleanup method=Kovar's method",
        "camera distance=default",
        "my_view=a.b",
        "video size=64 × 48 pixels",
    ]
    assert TERMS.levels("walk.speed", [1, 1.5]) == ["1", "1.5 m/s"]
    assert TERMS.level("inject.front", 0) == "0 mm per step"


def test_a_speed_is_a_factor_until_a_condition_makes_it_an_error():
    assert TERMS.phrase("inject.speed", 0.9) == "travel speed factor 0.9"
    assert Terms(frozenset(["inject.speed"])).phrase("inject.speed", 10.0) == "speed error 10%"
    assert graded("inject.front", "moonwalking") == ("moonwalking", "mm per step")


def test_a_floor_is_described_without_the_advice_in_its_help():
    floors = [description("stage.stage", each) for each in option_of("stage.stage").choices]
    assert "white lines 10 cm apart on blue" in floors
    assert not [each for each in floors if "," in each]


def test_the_methods_name_a_skinned_character_and_not_its_folder():
    def figures(*settings):
        return _figures(ClipSettings([{"settings": each} for each in settings]))

    hero = {"character.character": "/lab/hero.glb"}
    assert figures(hero, {}).startswith("the skinned character hero.glb or a mannequin made of sub")
    assert "copies of the skinned character hero.glb" in figures(hero | {"crowd.count": 9})
    assert "beside the skinned character hero.glb" in figures(
        {"second.character.character": "/hero.glb"}
    )
