"""Adds the browser player's libraries to a build. All else is in pyproject.toml."""

import sys
import tempfile
from pathlib import Path

from setuptools import setup

sys.path.insert(0, str(Path(__file__).resolve().parent / "scripts"))

from toolbox import player, say

from footslip_addon.errors import FootslipError

try:
    player.bundle()
except FootslipError as error:  # every command but two works without them, and those two say so
    say(f"footslip: {error}")
# setuptools never empties build/, and would ship the files that an earlier version left there.
with tempfile.TemporaryDirectory() as scratch:
    setup(options={"build": {"build_base": scratch}})
