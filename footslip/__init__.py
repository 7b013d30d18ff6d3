"""Footslip's Python API. docs/reference/python.md describes it."""

from footslip_addon import VERSION as __version__  # noqa: F401
from footslip_addon.api import *  # noqa: F403
from footslip_addon.api import __all__  # noqa: F401
