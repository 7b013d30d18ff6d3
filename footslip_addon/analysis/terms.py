"""Factors and their levels in a reader's words, made from the options' own labels and units.

A factor or a level that the study file names itself keeps that name.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..experiment.schema import Factors, Protocol
from ..study.spec.design import level_text
from ..study.spec.settings import GENERATED, HOP, KEYS, SECOND, Value, is_file, option_of
from ..study.spec.values import factor_name
from .wording import MINUS, with_unit

# What comes before an option's label, where the section's own name would not do.
_SUBJECTS = {
    "repose": "converted",
    "smooth": "smoothing",
    "exaggerate": "exaggeration",
    "offset": "pose offset",
    "join": "transition",
    "add": "added motion",
    "follow": "path-following",
    "warp": "time warp",
    "retime": "retiming",
    "clean": "cleanup",
    "stage": "floor",
    "distractors": "distractor",
    "render": "video",
}
# In place of a label, in any section.
_LABELS = {"keys": "keyframes", "clean": "foot planting", "file": "source"}
# Where the label does not make a phrase.
_NAMES = {
    "seed": "random seed",
    "motion.file": "motion",
    "motion.same_body": "transfer to one body",
    "motion.skip_standing": "trimming of initial standing",
    "motion.loop": "looping",
    "motion.more_legs": "further legs",
    "motion.left_leg": "left leg joints",
    "motion.right_leg": "right leg joints",
    "walk.speed": "walking speed",
    "walk.arms": "arm movement",
    "walk.style": "walking style",
    "exaggerate.about": "exaggeration baseline",
    "exaggerate.above": "lowest exaggerated frequency",
    "exaggerate.below": "highest exaggerated frequency",
    "follow.path": "path followed",
    "inject.speed": "travel speed factor",
    "inject.front": "forward slip",
    "inject.side": "outward slip",
    "inject.turn": "foot swivel",
    "inject.pop": "one-frame leg jump",
    "inject.clean_first": "removal of the motion's own slip",
    "clean.in_place": "removal of travel",
    "clean.max_slide": "longest slide cleaned",
    "clean.max_hips": "largest hip shift",
    "clean.max_stretch": "largest leg stretch",
    "clean.fade": "cleanup fade-out time",
    "clean.stretch": "leg stretching",
    "character.character": "body shape",
    "character.colour": "body colour",
    "place.ahead": "forward position",
    "place.left": "leftward position",
    "place.heading": "heading",
    "cloth.garment": "garment",
    "cloth.garment_colour": "garment colour",
    "cloth.clear_arms": "arm clearance",
    "cloth.levels": "number of stiffness levels",
    "cloth.level": "cloth stiffness",
    "cloth.bending": "cloth bending resistance",
    "cloth.stretch": "cloth stretch resistance",
    "cloth.shear": "cloth shear resistance",
    "impostor.views": "number of impostor views",
    "impostor.frames": "number of impostor poses",
    "impostor.texels": "impostor height",
    "impostor.update": "impostor update angle",
    "impostor.shown": "impostor rendering",
    "stage.stage": "floor",
    "camera.dolly": "dolly direction",
    "camera.swing": "camera azimuth offset",
    "camera.tilt": "camera elevation offset",
    "camera.fit": "automatic framing",
    "camera.radius": "circle radius",
    "camera.direction": "direction round the circle",
    "camera.locked": "camera lock to the motion without slip",
    "distractors.count": "number of distractors",
    "distractors.style": "distractors' walking style",
    "crowd.count": "crowd size",
    "crowd.system": "crowd representation",
    "crowd.vary_colour": "colour variation",
    "match.detail": "animation detail",
    "match.teams": "pairing of team skills",
    "match.tick": "tracking interval",
    "match.clock": "source of the tracks' timing",
    "match.view": "width of pitch in view",
    "match.seed": "match number",
    "render.engine": "renderer",
    "render.samples": "number of samples per pixel",
    "render.blank": "number of black frames at each end",
}
_UNITS = {"percent": "%", "legs": "leg lengths", "deg/s": "degrees per second"}
_UNITS |= {"fps": "frames per second"}
_KEY_UNITS = {
    "inject.front": "mm per step",
    "inject.side": "mm per step",
    "inject.turn": "degrees per step",
    "impostor.texels": "texels",
    "render.size": "pixels",
}
# Choices whose own names are not plain words.
_CHOICES = {
    "auto": "automatic",
    "t": "T-pose",
    "a": "A-pose",
    "kovar": "Kovar's method",
    "lengthen": "leg lengthening",
    "root": "root correction",
    "subdivided": "subdivided boxes",
    "checker": "checkerboard",
    "square": "town square",
    "strawn-still": "still and raised",
    "strawn-tracking": "tracking",
    "follow": "following",
    "short-skirt": "short skirt",
    "long-skirt": "long skirt",
    "high-low": "low detail when far",
    "high-impostor": "impostors when far",
    "cycles": "Cycles",
    "eevee": "Eevee",
    "workbench": "Workbench",
    "cpu": "CPU",
}
_DESCRIBED = ("match.detail",)  # each choice's description is its best name
_DERIVED = {"motion.folder": "group of motions"}  # factors that are neither keys nor named
_GENERATED = {GENERATED: "generated walk", HOP: "generated hop"}
_SPEED = "inject.speed"
# As the levels of a condition, these have lost their signs.
_SIZES = {_SPEED: "speed error", "inject.front": "slip along the path"}
_SIZES |= {"inject.side": "sideways slip"}
_KEYS = {name: key for key in KEYS for name in (key, factor_name(key))}


def _key_of(factor: str) -> str:
    """The first character's setting that a factor varies, or "" if the study named it."""
    return _KEYS.get(factor, "").removeprefix(f"{SECOND}.")


def description(key: str, choice: Value) -> str:
    """What an option says of one of its choices, without any advice or source after it."""
    if option_of(key).names_file(choice):
        return f"the contents of {choice}"
    words = re.split(r";|, (?:as in|where|which) ", (option_of(key).choices or {})[str(choice)])[0]
    return words[0].lower() + words[1:]


def number(value: Value) -> str:
    """As it was typed, with a true minus sign."""
    return level_text(value).replace("-", MINUS)


def _zero(help: str) -> str:
    """The word for a 0 that is no amount, as its option's help tells."""
    found = re.search(r"\b0 (is off|is all|is automatic|is \d|uses|fits|keeps|takes)", help)
    return "" if not found else "off" if found[1] == "is off" else "default"


@dataclass(frozen=True)
class Terms:
    """`sized` are the factors whose levels a condition gives as the size of an error."""

    sized: frozenset[str] = frozenset()

    @classmethod
    def of(cls, protocol: Protocol) -> "Terms":
        return cls(frozenset(each["factor"] for each in protocol["conditions"]))

    def factor(self, name: str) -> str:
        if not (key := _key_of(name)):
            return _DERIVED.get(name, name)
        section, _, last = key.rpartition(".")
        subject = _SUBJECTS.get(section, section)
        label = _LABELS.get(last, option_of(key).label.lower())
        words = _NAMES.get(key, label if label == subject else f"{subject} {label}")
        if name in self.sized and key in _SIZES:
            words = _SIZES[key]
        return f"second character's {words}" if name.startswith(f"{SECOND}.") else words

    def unit(self, name: str) -> str:
        if not (key := _key_of(name)):
            return ""
        if key == _SPEED and name in self.sized:
            return "%"
        return _KEY_UNITS.get(key, _UNITS.get(unit := option_of(key).unit, unit))

    def level(self, name: str, level: Value) -> str:
        """With its unit, if it has one."""
        text, is_amount = self._level(name, level)
        return with_unit(text, self.unit(name)) if is_amount else text

    def levels(self, name: str, levels: list[Value]) -> list[str]:
        """For a list in which only the last amount has the unit."""
        found = [self._level(name, level) for level in levels]
        if all(is_amount for _, is_amount in found) and self.unit(name) not in ("%", "deg"):
            return [text for text, _ in found[:-1]] + [self.level(name, x) for x in levels[-1:]]
        return [self.level(name, level) for level in levels]

    def _level(self, name: str, level: Value) -> tuple[str, bool]:
        if not (key := _key_of(name)):
            return level_text(level), False
        option = option_of(key)
        if isinstance(level, bool):
            return "on" if level else "off", False
        if not isinstance(level, str):
            special = _zero(option.help) if level == 0 and name not in self.sized else ""
            return special or number(level), not special
        if level in (option.choices or ()):
            return _choice(key, level), False
        if key == "render.size" and re.fullmatch(r"\d+x\d+", level):
            return level.replace("x", " × "), True
        if is_file(key) and key != "match.file":
            return _GENERATED.get(level, level or "none"), False
        return {"auto": "automatic", "": "default"}.get(level, level), False

    def cell(self, factors: Factors) -> str:
        """As in a table's row."""
        return self.choice({name: (level,) for name, level in factors.items()})

    def choice(self, chosen: Mapping[str, Iterable[Value]]) -> str:
        """The same, for one or more levels of each factor."""
        levels = {n: " or ".join(self.level(n, x) for x in own) for n, own in chosen.items()}
        return ", ".join(f"{self.factor(n)}={text}" for n, text in levels.items()) or "all clips"

    def named(self, name: str, level: Value) -> str:
        """A level as a sentence has it, with quotation marks round a name."""
        words = self.level(name, level)
        return f"“{words}”" if isinstance(level, str) else words

    def phrase(self, name: str, level: Value) -> str:
        """As in floor “grid”, or crowd size 50."""
        return f"{self.factor(name)} {self.named(name, level)}"


def _choice(key: str, choice: str) -> str:
    if key in _DESCRIBED:
        return description(key, choice)
    if key == "match.teams":
        return choice.replace("v", " against ")
    if (key, choice) == ("crowd.system", "high"):
        return "high detail"
    return _CHOICES.get(choice, choice)


def graded(factor: str, direction: str) -> tuple[str, str]:
    """The name and the unit of what a condition's levels are amounts of."""
    terms, key = Terms(frozenset([factor])), _key_of(factor)
    name, unit = terms.factor(factor), terms.unit(factor)
    if direction and key == "inject.front":
        name = name.replace(_SIZES[key], direction)
    elif direction:
        name = f"{name} ({direction})"
    return name, unit
