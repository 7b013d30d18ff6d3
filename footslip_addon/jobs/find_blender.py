"""Find a Blender to render with, and make the command lines that run Footslip in it."""

import importlib.metadata
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from ..errors import FootslipError
from .machine import cores

OLDEST = (4, 2)
MOST_BAKING_WORKERS = 8
LAUNCH = Path(__file__).parents[1] / "launch.py"

_USUAL_PLACES = (
    ("/Applications", "Blender*.app/Contents/MacOS/Blender"),
    (os.environ.get("PROGRAMFILES", "/"), "Blender Foundation/Blender */blender.exe"),
)


@cache
def version_of(program: str) -> tuple[int, ...] | None:
    try:
        printed = subprocess.run([program, "--version"], capture_output=True, timeout=120).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    match = re.search(rb"Blender (\d+)\.(\d+)\.(\d+)", printed)
    return tuple(map(int, match.groups())) if match else None


def find_blender() -> str | None:
    """The program that FOOTSLIP_BLENDER names, or else an installed one that is new enough."""
    if named := os.environ.get("FOOTSLIP_BLENDER"):
        if (version_of(named) or (0, 0)) < OLDEST:
            raise FootslipError(f"FOOTSLIP_BLENDER is {named}, which is not Blender 4.2 or later")
        return named
    found = [str(path) for root, name in _USUAL_PLACES for path in sorted(Path(root).glob(name))]
    candidates = filter(None, [shutil.which("blender"), *reversed(found)])
    return next((p for p in candidates if (version_of(p) or (0, 0)) >= OLDEST), None)


def module_command(module: str, *arguments: str) -> list[str]:
    """A command line that calls `main(arguments)` in one of the package's modules, with bpy."""
    if program := _program():
        options = ["--background", "--factory-startup", "--python-exit-code", "1"]
        return [program, *options, "--python", str(LAUNCH), "--", module, *arguments]
    return python_command(sys.executable, module, *arguments)


def python_command(python: str, module: str, *arguments: str) -> list[str]:
    """A command line that calls `main(arguments)` in one of the modules, in a plain Python."""
    return [python, "-P", str(LAUNCH), "--", module, *arguments]


def rendering_version() -> str:
    """The version of the Blender that `module_command` starts, as in 4.3.2."""
    if running := sys.modules.get("bpy"):
        return ".".join(map(str, running.app.version))
    if program := _program():
        return ".".join(map(str, version_of(program) or ()))
    return importlib.metadata.version("bpy")


def _program() -> str | None:
    """The path of Blender's executable, or None where the bpy wheel is to be used."""
    running = sys.modules.get("bpy")
    program = running.app.binary_path if running else find_blender()
    if program or running or importlib.util.find_spec("bpy"):
        return program or None
    raise FootslipError(
        "this needs Blender 4.2 or later: install it, or name it in FOOTSLIP_BLENDER"
    )


def baking_workers(bakes: int) -> int:
    """How many workers should share these bakes. The cloth solver uses about one core."""
    return min(cores(), bakes, MOST_BAKING_WORKERS)
