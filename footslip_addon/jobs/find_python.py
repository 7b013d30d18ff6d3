"""Find a Python that has the `analysis` extra, which Blender's own does not."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

from ..errors import FootslipError
from .find_blender import python_command

EXTRA = ("scipy", "pandas", "matplotlib")
_INSTALLED = " ".join([*EXTRA, "mixedlm~=1.3.0"])  # only the mixed model needs the last
USUAL = Path("~/footslip-python")
_PROBE = (
    "import importlib.util as u, sys; "
    f"sys.exit(sys.version_info < (3, 11) or not all(map(u.find_spec, {EXTRA})))"
)


def has_extra() -> bool:
    return all(map(importlib.util.find_spec, EXTRA))


def environment() -> dict[str, str]:
    """This process's variables, less those that point Blender's Python at its own library."""
    return {k: v for k, v in os.environ.items() if k not in ("PYTHONHOME", "PYTHONPATH")}


def _named_python() -> str:
    running = sys.modules.get("bpy")
    addon = running and running.context.preferences.addons.get(__name__.rsplit(".", 2)[0])
    chosen = running and addon and running.path.abspath(addon.preferences.analysis_python.strip())
    return chosen or os.environ.get("FOOTSLIP_PYTHON", "")


def install_commands() -> list[str]:
    """Commands that make a Python which is found without being named."""
    if os.name == "nt":
        home = f"%USERPROFILE%\\{USUAL.name}"
        return [f'py -m venv "{home}"', f'"{home}\\Scripts\\pip" install {_INSTALLED}']
    return [f"python3 -m venv {USUAL}", f"{USUAL}/bin/pip install {_INSTALLED}"]


def command_with_extra(arguments: list[str]) -> list[str]:
    """This copy's `footslip ARGUMENTS`, in the named Python or else the first suitable one."""
    named, usual = _named_python(), [str(USUAL), sys.executable, "python3", "python", "py"]
    for python in filter(None, map(_program, [named] if named else usual)):
        if _is_suitable(python):
            return python_command(python, "cli.main", *arguments)
    needed = f"Python 3.11 or later with {', '.join(EXTRA)}"
    if named:
        cause = f"is not {needed}" if _program(named) else "does not exist, or holds no Python"
        raise FootslipError(f"{named} {cause}")
    commands = "\n".join(install_commands())
    raise FootslipError(f"analysis needs {needed}. To make one, run:\n{commands}")


def _program(name: str) -> str | None:
    """The executable with this name or path. A virtual environment's folder will also do."""
    path = os.path.expanduser(name)  # noqa: PTH111 - never raises
    found = map(shutil.which, (path, f"{path}/bin/python", f"{path}/Scripts/python.exe"))
    return next(filter(None, found), None)


def _is_suitable(python: str) -> bool:
    probe = [python, "-P", "-c", _PROBE]
    try:
        result = subprocess.run(probe, capture_output=True, env=environment(), timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return result.returncode == 0
