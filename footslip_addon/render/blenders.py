"""Find a Blender to render with, and run a script in it."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ..errors import FootslipError

OLDEST = (4, 2)

_USUAL_PLACES = (
    ("/Applications", "Blender*.app/Contents/MacOS/Blender"),
    (os.environ.get("PROGRAMFILES", "/"), "Blender Foundation/Blender */blender.exe"),
)


def version_of(program: str) -> tuple[int, int] | None:
    try:
        said = subprocess.run([program, "--version"], capture_output=True, timeout=120).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    match = re.search(rb"Blender (\d+)\.(\d+)", said)
    return (int(match[1]), int(match[2])) if match else None


def find_blender() -> str | None:
    """The program that FOOTSLIP_BLENDER names, or else an installed one that is new enough."""
    if named := os.environ.get("FOOTSLIP_BLENDER"):
        if (version_of(named) or (0, 0)) < OLDEST:
            raise FootslipError(f"FOOTSLIP_BLENDER is {named}, which is not Blender 4.2 or later")
        return named
    found = [str(path) for root, name in _USUAL_PLACES for path in sorted(Path(root).glob(name))]
    candidates = filter(None, [shutil.which("blender"), *reversed(found)])
    return next((p for p in candidates if (version_of(p) or (0, 0)) >= OLDEST), None)


def script_command(script: Path, argument: Path) -> list[str]:
    """A command line that runs `script` with bpy, and with `argument` last."""
    running = sys.modules.get("bpy")
    program = running.app.binary_path if running else find_blender()
    if program:
        options = ["--background", "--factory-startup", "--python-exit-code", "1"]
        return [program, *options, "--python", str(script), "--", str(argument)]
    if running or importlib.util.find_spec("bpy"):
        return [sys.executable, "-P", str(script), str(argument)]
    raise FootslipError(
        "rendering needs Blender 4.2 or later: install it, or name it in FOOTSLIP_BLENDER"
    )
