"""Find a joint by the name that a person typed, or that it has in another file."""

import re
from collections.abc import Callable

from ..errors import FootslipError
from ..words import nearest, readable, short_list
from .clip import Skeleton

# Exporters that forbid a colon leave Mixamo's namespace as a plain prefix.
_NAMESPACE = re.compile(r"^(.*[:|]|mixamorig\d*_?)", re.IGNORECASE | re.DOTALL)


def joint_named(skeleton: Skeleton, name: str) -> int:
    """Letter case, a namespace and the sign between words count only if joints differ in them."""
    name = readable(name)
    forms: tuple[Callable[[str], str], ...] = (str, str.casefold, _plain)
    for form in forms:
        if wanted := form(name):
            found = [joint for joint, own in enumerate(skeleton.names) if form(own) == wanted]
            if len(alike := sorted({skeleton.names[joint] for joint in found})) > 1:
                raise FootslipError(f"{name} could be any of {short_list(alike)}")
            if found:
                return found[0]
    by_form = {_plain(own): own for own in reversed(skeleton.names)}
    hint = by_form[nearest(_plain(name), reversed(by_form))]
    raise FootslipError(f"there is no joint named {name}; the nearest is {hint}")


def _plain(name: str) -> str:
    return re.sub(r"[\s_.-]+", "_", _NAMESPACE.sub("", name).strip().casefold())
