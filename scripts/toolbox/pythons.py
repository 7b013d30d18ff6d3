"""Private Python environments."""

import hashlib
import os
import subprocess
import sys
import tomllib
from pathlib import Path

from . import CACHE, ROOT, say

BPY = "bpy>=4.2"
_WITHOUT_BPY = (
    "Install Blender 4.2 or later, or name it in FOOTSLIP_BLENDER. Or run this with "
    "Python 3.11 or 3.13, for which Blender's bpy package is built, except on Linux for ARM."
)


def _project() -> dict:
    return tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def runtime_packages() -> list[str]:
    return list(_project()["project"]["dependencies"])


def analysis_packages() -> list[str]:
    return runtime_packages() + _project()["project"]["optional-dependencies"]["analysis"]


def test_packages() -> list[str]:
    return analysis_packages() + _project()["dependency-groups"]["test"]


def pytest_packages() -> list[str]:
    return [package for package in test_packages() if package.startswith("pytest")]


def _folder(kind: str, packages: list[str]) -> Path:
    """Named for its contents, so that a changed requirement gets a fresh one."""
    digest = hashlib.sha256(repr((sys.version, sys.base_prefix, packages)).encode()).hexdigest()
    return CACHE / f"{kind}-{digest[:10]}"


def pip_install(python: Path, *arguments: str) -> None:
    command = [str(python), "-m", "pip", "install", "--quiet", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        advice = _WITHOUT_BPY if BPY in arguments else ""
        sys.exit(f"pip could not install them:\n{done.stderr}{advice}")


def is_ready(packages: list[str]) -> bool:
    return (_folder("python", packages) / "ready").exists()


def environment(packages: list[str]) -> Path:
    """The interpreter of a virtual environment that has these packages."""
    folder = _folder("python", packages)
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not is_ready(packages):
        say(f"Installing {', '.join(p.partition(';')[0] for p in packages)} into {folder}.")
        if subprocess.run([sys.executable, "-m", "venv", "--clear", folder], stdout=2).returncode:
            sys.exit("Python could not make a virtual environment; on Debian, add python3-venv.")
        pip_install(python, *packages)
        (folder / "ready").touch()
    return python


def pytest_folder(python: Path) -> Path:
    """pytest alone, which is pure Python and so loads in any Blender."""
    packages = pytest_packages()
    folder = _folder("pytest", packages)
    if not (folder / "ready").exists():
        pip_install(python, "--upgrade", "--target", str(folder), *packages)
        (folder / "ready").touch()
    return folder
