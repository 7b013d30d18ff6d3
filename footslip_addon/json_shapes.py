"""Check that stored JSON still has the parts that are read from it."""

from types import UnionType
from typing import Any

# A shape is a type, a test, a list of one shape, or a dict of shapes. In a dict, a key that ends
# in ? may be absent, and the key * stands for every key.
Shape = Any


def is_positive(value: Any) -> bool:
    return type(value) in (int, float) and 1e-9 < value < 1e9


def misfit(value: Any, shape: Shape, place: str = "") -> str | None:
    """The first part that is missing or does not fit, as in "clips.3.fps". None if all fits."""
    if not isinstance(shape, dict | list):
        fits = isinstance(value, shape) if isinstance(shape, type | UnionType) else shape(value)
        return None if fits else place
    if not isinstance(value, type(shape)):
        return place
    parts = dict(enumerate(value)) if isinstance(value, list) else value
    for name, own in shape.items() if isinstance(shape, dict) else [("*", shape[0])]:
        for key in parts if name == "*" else [name.rstrip("?")]:
            inner = f"{place}.{key}".lstrip(".")
            if key not in parts and not name.endswith("?"):
                return inner
            if key in parts and (found := misfit(parts[key], own, inner)) is not None:
                return found
    return None
