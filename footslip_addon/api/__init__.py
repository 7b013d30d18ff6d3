"""The documented Python API. pip installs it as `footslip`."""

from ..errors import FootslipError
from .motion import Motion, from_joints, load, load_all, save_all
from .retargeting import Retargeting, retarget
from .scoring import score
from .slip import Cleanup, Report, clean, inspect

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
