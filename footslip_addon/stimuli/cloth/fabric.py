"""Cloth settings, and the scale of fabrics from limp to rigid. Loads without Blender."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any

from ...errors import FootslipError
from ...options import Settings, option, redeclared
from ..settings import colour_option

NO_GARMENT = "none"
MOST_LEVELS = 32
LONGEST = 120  # seconds of cloth
DETAILS = {"high": 2800, "low": 500}  # triangles


@dataclass(frozen=True)
class Fabric:
    """Blender's cloth settings, as they would be on a mesh with edges of 22 mm."""

    bending: float
    stretch: float
    shear: float
    mass: float

    def __str__(self) -> str:
        return ", ".join(f"{name} {value:g}" for name, value in asdict(self).items())


BENDING = (0.1, 600)  # at the limp end and the rigid one
_ABOUT = {
    "bending": ("Resistance to folding", (0.001, 10_000)),
    "stretch": ("Resistance to being stretched or compressed", (0.1, 10_000)),
    "shear": ("Resistance to being skewed", (0.01, 10_000)),
    "mass": ("The mass of a vertex", (0.01, 10)),
}


def fabric_at(stiffness: float) -> Fabric:
    """From 0 for limp to 1 for rigid. Four digits can be typed back in, and give the same bake."""
    return _bending_by(BENDING[0] * (BENDING[1] / BENDING[0]) ** stiffness)


def _bending_by(bending: float) -> Fabric:
    """Edges as stiff as the bending steady it. Stiffer ones crumple in quick motion."""
    values = bending, 15 + 1.5 * bending, 5 + bending, 0.3
    return Fabric(*(float(f"{value:.4g}") for value in values))


LIMP, EVERYDAY, RIGID = fabric_at(0), _bending_by(2), fabric_at(1)


def _checked(name: str, value: float) -> float:
    low, high = _ABOUT[name][1]
    if not low <= value <= high:
        raise FootslipError(f"{name} must be from {low:g} to {high:g}, not {value:g}")
    return value


def _value(name: str) -> Any:
    about, (_, most) = _ABOUT[name]
    return option(0.0, name.title(), f"{about}. 0 leaves it to the level", limits=(0, most))


def _values(name: str) -> Any:
    about = f"{_ABOUT[name][0]}: one value, or one for each level, as in 0.1, 1, 10"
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
        choices={name: f"About {count:,} triangles" for name, count in DETAILS.items()},
    )
    garment_colour: str = colour_option("white", "The garment's colour")
    clear_arms: bool = option(
        True, "Clear Arms", "Hold a mannequin's arms out far enough not to crush its skirt"
    )
    levels: int = option(
        8, "Levels", "The number of levels from limp to rigid", limits=(2, MOST_LEVELS)
    )


@dataclass(frozen=True)
class ClothSettings(GarmentSettings):
    """One fabric."""

    level: int = option(
        0,
        "Level",
        "The stiffness, from 1 for limp to Levels for rigid, spaced on this motion. 0 is everyday",
        limits=(0, MOST_LEVELS),
    )
    bending: float = _value("bending")
    stretch: float = _value("stretch")
    shear: float = _value("shear")
    mass: float = _value("mass")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.fabric([])

    def check_level(self) -> None:
        if self.level > self.levels:
            raise FootslipError(f"level is {self.level}, and there are only {self.levels} levels")

    def needs_scale(self) -> bool:
        """The two ends are fixed, and the levels between them come from a sweep."""
        self.check_level()
        return 1 < self.level < self.levels

    def bakes_at_once(self) -> int:
        return self.levels if self.needs_scale() else 1

    def fabric(self, scale: list[Fabric]) -> Fabric:
        ends = {0: EVERYDAY, 1: LIMP}
        base = scale[self.level - 1] if scale else ends.get(self.level, RIGID)
        given = {name: _checked(name, value) for name in _ABOUT if (value := getattr(self, name))}
        return replace(base, **given)


@dataclass(frozen=True)
class SweepSettings(GarmentSettings):
    garment: str = redeclared(GarmentSettings, "garment", "short-skirt")
    bending: str = _values("bending")
    stretch: str = _values("stretch")
    shear: str = _values("shear")
    mass: str = _values("mass")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.fabrics()

    def count(self) -> int:
        return len(self.fabrics() or ()) or self.levels

    def held(self) -> dict[str, float]:
        """What was given one value, for every level."""
        return {name: values[0] for name, values in self._given().items() if len(values) == 1}

    def fabrics(self) -> list[Fabric] | None:
        """None unless some property was given a value for each level."""
        lists = {name: values for name, values in self._given().items() if len(values) > 1}
        counts = {len(values) for values in lists.values()}
        if len(counts) > 1:
            raise FootslipError(f"{' and '.join(lists)} must have the same number of values")
        if not counts:
            if "bending" in self.held():
                raise FootslipError("with bending fixed, give several values of another property")
            return None
        count, usual = counts.pop(), self.options()["levels"].default
        if count > MOST_LEVELS:
            raise FootslipError(f"there may be at most {MOST_LEVELS} levels, not {count}")
        if self.levels not in (count, usual):
            raise FootslipError(f"levels is {self.levels}, and {min(lists)} has {count} values")
        base = replace(EVERYDAY, **self.held())
        return [replace(base, **{n: v[k] for n, v in lists.items()}) for k in range(count)]

    def _given(self) -> dict[str, list[float]]:
        given = {}
        for name in _ABOUT:
            text = getattr(self, name)
            # Where semicolons separate the values, a comma is a decimal point.
            words = re.findall(r"[^\s,;\[\]]+", text.replace(",", ".") if ";" in text else text)
            try:
                given[name] = [_checked(name, float(word)) for word in words]
            except ValueError as error:
                cause = f"{name} must be numbers, as in 0.1, 1, 10, not {text}"
                raise FootslipError(cause) from error
        return given
