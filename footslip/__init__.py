"""Footslip's Python API. docs/reference/python.md describes it."""

from typing import TYPE_CHECKING

from footslip_addon import VERSION as __version__  # noqa: F401
from footslip_addon.api import __all__  # noqa: F401

if TYPE_CHECKING:
    from footslip_addon.api import *  # noqa: F403
else:
    from footslip_addon.api import FootslipError, __dir__, __getattr__  # noqa: F401
