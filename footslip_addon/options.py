"""Typed settings, declared once. Command-line flags and Blender properties are made from them."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from .errors import OptionError


@dataclass(frozen=True)
class Option:
    default: Any
    label: str
    help: str
    limits: tuple[float, float] | None = None
    slider: tuple[float, float] | None = None  # the usual part of the limits
    unit: str = ""
    choices: Mapping[str, str] | None = None  # value -> what it does
    is_list: bool = False  # of texts separated by semicolons, so that its flag can be repeated
    files: tuple[str, ...] = ()  # suffixes of the files that it takes beside its choices

    def names_file(self, value: object) -> bool:
        return isinstance(value, str) and value.lower().endswith(self.files)

    def listed_choices(self) -> str:
        """For a message."""
        files = f", or a file that ends in {' or '.join(self.files)}" if self.files else ""
        return ", ".join(self.choices or ()) + files


def option(default: Any, label: str, help: str, **details: Any) -> Any:
    """A field of a `Settings` dataclass."""
    spec = Option(default, label, help, **details)
    return dataclasses.field(default=default, metadata={"option": spec})


def redeclared(
    base: "type[Settings]", name: str, default: Any, more: Mapping[str, str] | None = None
) -> Any:
    """A base class's option, with another default and perhaps more choices."""
    spec = base.options()[name]
    choices = {**(spec.choices or {}), **more} if more else spec.choices
    return option(**vars(dataclasses.replace(spec, default=default, choices=choices)))


@dataclass(frozen=True)
class Settings:
    """Base of every feature's settings. Values are checked when the object is made."""

    @classmethod
    @cache
    def options(cls) -> dict[str, Option]:
        return {field.name: field.metadata["option"] for field in dataclasses.fields(cls)}

    @classmethod
    def from_attributes(cls, holder: object) -> Any:
        """Settings from the like-named attributes of parsed arguments, an operator or a panel."""
        return cls(**{name: getattr(holder, name) for name in cls.options()})

    def changed(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        options = self.options()
        return {name: value for name, value in vars(self).items() if value != options[name].default}

    def __post_init__(self) -> None:
        for name, spec in self.options().items():
            value = getattr(self, name)
            if spec.choices and value not in spec.choices and not spec.names_file(value):
                raise OptionError(name, f"must be one of {spec.listed_choices()}, not {value}")
            if spec.limits and not spec.limits[0] <= value <= spec.limits[1]:
                span = f"{spec.limits[0]:g} to {spec.limits[1]:g} {spec.unit}".strip()
                raise OptionError(name, f"must be from {span}, not {value:g}")
