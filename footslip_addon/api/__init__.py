"""The documented Python API. pip installs it as `footslip`.

A name's module is imported when the name is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ..errors import FootslipError

__all__ = [
    "Cleanup",
    "FootslipError",
    "Motion",
    "Report",
    "Retargeting",
    "clean",
    "from_joints",
    "inspect",
    "load",
    "load_all",
    "retarget",
    "save_all",
    "score",
]

if TYPE_CHECKING:
    from .motion import Motion, from_joints, load, load_all, save_all
    from .retargeting import Retargeting, retarget
    from .scoring import score
    from .slip import Cleanup, Report, clean, inspect
else:
    _MODULES = {
        **dict.fromkeys(("Motion", "from_joints", "load", "load_all", "save_all"), "motion"),
        **dict.fromkeys(("Retargeting", "retarget"), "retargeting"),
        "score": "scoring",
        **dict.fromkeys(("Cleanup", "Report", "clean", "inspect"), "slip"),
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'footslip' has no attribute {name!r}")
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return __all__
