"""Find a Python that has the `analysis` extra, which Blender's own does not."""

import importlib.util
import os
import shutil
import subprocess
import sys

from ..errors import FootslipError
from ..render.blenders import python_command

EXTRA = ("scipy", "statsmodels", "matplotlib")
_PROBE = (
    "import importlib.util as u, sys; "
    f"sys.exit(sys.version_info < (3, 11) or not all(map(u.find_spec, {EXTRA})))"
)


def has_extra() -> bool:
    return all(map(importlib.util.find_spec, EXTRA))


def environment() -> dict[str, str]:
    """Without what points Blender's Python at its own library."""
    return {k: v for k, v in os.environ.items() if k not in ("PYTHONHOME", "PYTHONPATH")}


def _named() -> str:
    running = sys.modules.get("bpy")
    addon = running and running.context.preferences.addons.get(__name__.rsplit(".", 2)[0])
    chosen = running and addon and running.path.abspath(addon.preferences.analysis_python)
    return chosen or os.environ.get("FOOTSLIP_PYTHON", "")


def command_with_extra(arguments: list[str]) -> list[str]:
    """This copy's `footslip ARGUMENTS`, in the named Python or else the first that will do."""
    named = _named()
    usual = [sys.executable, *map(shutil.which, ("python3", "python", "py"))]
    for python in filter(None, [named] if named else usual):
        if _will_do(python):
            return python_command(python, "cli.main", *arguments)
    lacks = f"{named} is not a" if named else "this needs a"
    raise FootslipError(
        f"{lacks} Python 3.11 or later with {', '.join(EXTRA)}. Add them with: "
        f"python3 -m pip install {' '.join(EXTRA)}. If that Python is not on the PATH, name it in "
        "FOOTSLIP_PYTHON or in the extension's preferences"
    )


def _will_do(python: str) -> bool:
    try:
        probe = [python, "-P", "-c", _PROBE]
        return not subprocess.run(
            probe, capture_output=True, env=environment(), timeout=60
        ).returncode
    except (OSError, subprocess.TimeoutExpired):
        return False
