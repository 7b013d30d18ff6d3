"""Install the JavaScript packages that the tests check files with, as the lock file pins them."""

import json
import shutil
import subprocess
from pathlib import Path

from footslip_addon.errors import FootslipError

from . import ROOT, say


def npm_ci(folder: Path, *options: str) -> None:
    if not (npm := shutil.which("npm")):
        raise FootslipError("fetching JavaScript libraries needs npm, which comes with Node.js")
    command = [npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise FootslipError(f"npm could not fetch the JavaScript libraries:\n{done.stderr}")


def has_test_packages() -> bool:
    wanted = json.loads((ROOT / "package.json").read_bytes())["devDependencies"]
    files = {ROOT / "node_modules" / name / "package.json": wanted[name] for name in wanted}
    return all(
        file.exists() and json.loads(file.read_bytes())["version"] == version
        for file, version in files.items()
    )


def install_test_packages() -> None:
    say(f"Fetching three.js and Khronos's glTF validator with npm, into {ROOT / 'node_modules'}.")
    npm_ci(ROOT, "--include=dev")
