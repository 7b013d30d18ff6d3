"""Keyword arguments as settings. They are the command's options, with underscores for hyphens."""

from collections.abc import Mapping
from numbers import Real
from os import PathLike
from typing import TypeVar

import numpy as np

from ..errors import FootslipError, OptionError
from ..options import Settings
from ..words import nearest

Value = str | float | bool | PathLike[str] | None  # None leaves an option at its default
S = TypeVar("S", bound=Settings)


def settings_from(kind: type[S], keywords: Mapping[str, Value]) -> S:
    options, values = kind.options(), dict[str, object]()
    for name, value in keywords.items():
        if name not in options:
            raise FootslipError(
                f"there is no option {name}; the nearest is {nearest(name, options)}"
            )
        if value is None:
            continue
        if isinstance(value, np.ndarray | np.generic) and value.size == 1:  # as from an .npz
            value = value.item()
        spec = options[name]
        if isinstance(spec.default, str):
            by_case = {choice.lower(): choice for choice in spec.choices or ()}
            values[name] = by_case.get(str(value).lower(), str(value))
        elif not isinstance(value, Real) or (isinstance(spec.default, int) and value % 1):
            wanted = {bool: "True or False", int: "a whole number", float: "a number"}
            raise OptionError(name, f"must be {wanted[type(spec.default)]}, not {value!r}")
        else:
            values[name] = type(spec.default)(value)
    return kind(**values)
