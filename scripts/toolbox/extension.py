"""Build the extension's zip, and install it into a private Blender profile."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from footslip_addon import VERSION

from . import ROOT, programs


def profile_variables(profile: Path) -> dict[str, str]:
    profile.mkdir(parents=True, exist_ok=True)
    return {**os.environ, "BLENDER_USER_RESOURCES": str(profile)}


def _extension(blender: str, profile: Path, *arguments: str | Path) -> None:
    command = [blender, "--command", "extension", *map(str, arguments)]
    done = subprocess.run(command, env=profile_variables(profile), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"extension {arguments[0]} failed:\n{done.stdout}{done.stderr}")


def build(blender: str, folder: Path) -> Path:
    """Blender wants the manifest beside `__init__.py`, so the two meet in a scratch folder."""
    programs.bundle_player()
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / f"footslip-{VERSION}.zip"
    with tempfile.TemporaryDirectory() as scratch:
        source, profile, draft = (Path(scratch) / name for name in ("source", "profile", "a.zip"))
        shutil.copytree(ROOT / "footslip_addon", source, ignore=shutil.ignore_patterns("__py*"))
        for name in ("blender_manifest.toml", "LICENSE"):
            shutil.copy(ROOT / name, source)
        _extension(blender, profile, "build", "--source-dir", source, "--output-filepath", draft)
        _extension(blender, profile, "validate", draft)
        shutil.move(draft, archive)
    return archive


def install(blender: str, profile: Path) -> dict[str, str]:
    """Install and enable this checkout's zip. Returns the variables that select the profile."""
    with tempfile.TemporaryDirectory() as scratch:
        archive = build(blender, Path(scratch))
        _extension(blender, profile, "install-file", "--repo", "user_default", "--enable", archive)
    return profile_variables(profile)
