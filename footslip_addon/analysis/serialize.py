"""From the analysis's dataclasses to results.json. A field's name is its key, unless marked."""

import math
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

# A field's `metadata` may be one of these.
INLINE = {"json": "inline"}  # its own fields are written in its place
OPTIONAL = {"json": "optional"}  # it has no key while it has its default
UNSTORED = {"json": "unstored"}  # it never has a key


def rounded(value: Any) -> Any:
    """A copy with None for NaN, which JSON lacks, and with nine digits, which are plenty."""
    if isinstance(value, float):
        return float(f"{value:.9g}") if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: rounded(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(rounded, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **rounded(vars(value)))
    return value.item() if isinstance(value, np.generic) else value


def as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    if not is_dataclass(value):
        return value
    found: dict[str, Any] = {}
    for field in fields(value):
        content = as_json(getattr(value, field.name))
        is_absent = field.metadata == OPTIONAL and content == field.default
        if field.metadata == INLINE:
            found.update(content or {})
        elif field.metadata != UNSTORED and not is_absent:
            found[field.name] = content
    return found
