"""Cloth settings, and the scale of fabrics from limp to rigid."""

import re
from dataclasses import dataclass, replace
from typing import Any

from ...errors import FootslipError, OptionError
from ...options import Settings, option, redeclared
from ..settings import colour_option

NO_GARMENT = "none"
MAX_LEVELS = 32
MAX_SECONDS = 120  # seconds of cloth
TRIANGLES = {"high": 2800, "low": 500}  # in a garment, at each detail


@dataclass(frozen=True)
class Fabric:
    """Blender's cloth settings, as they would be on a mesh with edges of 22 mm."""

    bending: float
    stretch: float
    shear: float
    mass: float

    def __str__(self) -> str:
        # Bakes are named by a digest of this text, so it must never change.
        springs = f"bending {self.bending:g}, stretch {self.stretch:g}, shear {self.shear:g}"
        return f"{springs}, mass {self.mass:g}"


BENDING_RANGE = (0.1, 600)  # at the limp end and the rigid one
_PROPERTIES = {
    "bending": ("Resistance to folding", (0.001, 10_000)),
    "stretch": ("Resistance to being stretched or compressed", (0.1, 10_000)),
    "shear": ("Resistance to being skewed", (0.01, 10_000)),
    "mass": ("The mass of a vertex", (0.01, 10)),
}


def fabric_at(stiffness: float) -> Fabric:
    """The fabric from 0 (limp) to 1 (rigid). It has four digits, so it can be typed back in."""
    return _with_bending(BENDING_RANGE[0] * (BENDING_RANGE[1] / BENDING_RANGE[0]) ** stiffness)


def _with_bending(bending: float) -> Fabric:
    """Edges about as stiff as the bending steady it. Stiffer ones crumple in quick motion."""
    values = bending, 15 + 1.5 * bending, 5 + bending, 0.3
    return Fabric(*(float(f"{value:.4g}") for value in values))


LIMP, EVERYDAY, RIGID = fabric_at(0), _with_bending(2), fabric_at(1)


def _checked(name: str, value: float) -> float:
    low, high = _PROPERTIES[name][1]
    if not low <= value <= high:
        raise OptionError(name, f"must be from {low:g} to {high:g}, not {value:g}")
    return value


def _value_option(name: str) -> Any:
    about, (_, most) = _PROPERTIES[name]
    return option(0.0, name.title(), f"{about}. 0 uses the level's value", limits=(0, most))


def _list_option(name: str) -> Any:
    about = f"{_PROPERTIES[name][0]}: one value, or one for each level, as in 0.1, 1, 10"
    return option("", name.title(), about)


@dataclass(frozen=True)
class GarmentSettings(Settings):
    garment: str = option(
        NO_GARMENT,
        "Garment",
        "What the mannequin wears",
        choices={
            NO_GARMENT: "No cloth",
            "short-skirt": "A short, loose skirt, as in McDonnell's study",
            "long-skirt": "A skirt to the shins",
            "cloak": "A cloak from the shoulders to the knees",
            "dress": "A long, narrow skirt",
        },
    )
    detail: str = option(
        "high",
        "Detail",
        "How fine the garment's mesh is",
        choices={name: f"About {count:,} triangles" for name, count in TRIANGLES.items()},
    )
    garment_colour: str = colour_option("white", "The garment's colour")
    clear_arms: bool = option(
        True, "Clear Arms", "Hold a mannequin's arms out far enough not to crush its skirt"
    )
    levels: int = option(
        8, "Levels", "The number of levels from limp to rigid", limits=(2, MAX_LEVELS)
    )


@dataclass(frozen=True)
class ClothSettings(GarmentSettings):
    """A garment in one fabric."""

    level: int = option(
        0,
        "Level",
        "The stiffness, from 1 (limp) to Levels (rigid) in even steps. 0 is an everyday fabric",
        limits=(0, MAX_LEVELS),
    )
    bending: float = _value_option("bending")
    stretch: float = _value_option("stretch")
    shear: float = _value_option("shear")
    mass: float = _value_option("mass")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.fabric([])

    def check_level(self) -> None:
        if self.level > self.levels:
            raise FootslipError(f"level is {self.level}, and there are only {self.levels} levels")

    def needs_sweep(self) -> bool:
        """Whether the level lies between the two fixed ends, so that a sweep must find it."""
        self.check_level()
        return 1 < self.level < self.levels

    def bakes_at_once(self) -> int:
        return self.levels if self.needs_sweep() else 1

    def fabric(self, scale: list[Fabric]) -> Fabric:
        base = scale[self.level - 1] if scale else {0: EVERYDAY, 1: LIMP}.get(self.level, RIGID)
        given = {name: _checked(name, v) for name in _PROPERTIES if (v := getattr(self, name))}
        return replace(base, **given)


@dataclass(frozen=True)
class SweepSettings(GarmentSettings):
    garment: str = redeclared(GarmentSettings, "garment", "short-skirt")
    bending: str = _list_option("bending")
    stretch: str = _list_option("stretch")
    shear: str = _list_option("shear")
    mass: str = _list_option("mass")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.fabrics()

    def count(self) -> int:
        return len(self.fabrics() or ()) or self.levels

    def fixed_values(self) -> dict[str, float]:
        """The properties that were given a single value, which every level shares."""
        return {name: values[0] for name, values in self._given().items() if len(values) == 1}

    def fabrics(self) -> list[Fabric] | None:
        """Each level's fabric if some property was given a list of values, and otherwise None."""
        lists = {name: values for name, values in self._given().items() if len(values) > 1}
        counts = {len(values) for values in lists.values()}
        if len(counts) > 1:
            raise FootslipError(f"{' and '.join(lists)} must have the same number of values")
        if not counts:
            if "bending" in self.fixed_values():
                raise FootslipError("with bending fixed, give several values of another property")
            return None
        count, usual = counts.pop(), self.options()["levels"].default
        if count > MAX_LEVELS:
            raise FootslipError(f"there may be at most {MAX_LEVELS} levels, not {count}")
        if self.levels not in (count, usual):
            raise FootslipError(f"levels is {self.levels}, and {min(lists)} has {count} values")
        base = replace(EVERYDAY, **self.fixed_values())
        return [replace(base, **{n: v[k] for n, v in lists.items()}) for k in range(count)]

    def _given(self) -> dict[str, list[float]]:
        given = {}
        for name in _PROPERTIES:
            text = getattr(self, name)
            # Where semicolons separate the values, a comma is a decimal point.
            words = re.findall(r"[^\s,;\[\]]+", text.replace(",", ".") if ";" in text else text)
            try:
                given[name] = [_checked(name, float(word)) for word in words]
            except ValueError as error:
                raise OptionError(name, f"must be numbers, as in 0.1, 1, 10, not {text}") from error
        return given
