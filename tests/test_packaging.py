import json
import os
import shutil
import subprocess
import sys
import tomllib

import numpy as np
import pytest

from footslip_addon import VERSION
from footslip_addon.cli.main import main

from .support import reference
from .support.samples import ROOT


def test_the_manifest_and_changelog_have_the_package_version():
    assert tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"] == VERSION
    assert f"## {VERSION}" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


def test_the_manifest_credits_every_library_of_the_player():
    credits = tomllib.loads((ROOT / "blender_manifest.toml").read_text())["copyright"]
    credited = {name for line in credits for name in line.partition("(")[2][:-1].split(", ")}
    locked = json.loads((ROOT / "package-lock.json").read_text())["packages"]
    shipped = {path.removeprefix("node_modules/") for path in locked if not locked[path].get("dev")}
    assert shipped - credited == {"type-fest"}  # which has only types, and no code


def test_a_python_without_a_bpy_wheel_is_told_what_to_do(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    from toolbox import pythons

    with pytest.raises(SystemExit, match=r"Install Blender 4\.2 .* Python 3\.11 or 3\.13"):
        pythons.pip_install(sys.executable, "--dry-run", "--ignore-installed", pythons.BPY)


def test_pip_gives_a_working_command(tmp_path, walk_file):
    source, target = tmp_path / "source", tmp_path / "site"
    for name in ("footslip", "footslip_addon", "scripts"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("lib"))
    for name in ("setup.py", "README.md", "LICENSE", *ROOT.glob("*.toml"), *ROOT.glob("*.json")):
        shutil.copy(ROOT / name, source)
    (source / "build/lib/footslip_addon").mkdir(parents=True)
    (source / "build/lib/footslip_addon/of_an_earlier_version.py").touch()
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, source]
    subprocess.run(pip, check=True, capture_output=True)
    said = subprocess.check_output(
        [target / "bin/footslip", "inspect", "--json", walk_file],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(target)},
    )
    assert json.loads(said)["frames"] == 180
    script = f"import footslip; print(len(footslip.load({str(walk_file)!r})), footslip.__file__)"
    said = subprocess.check_output([sys.executable, "-c", script], cwd=target, text=True)
    assert said.split() == ["180", str(target / "footslip/__init__.py")]
    wanted, installed = (
        {
            file.relative_to(root)
            for package in ("footslip", "footslip_addon")
            for file in root.glob(f"{package}/**/*.*")
            if file.suffix != ".pyc"
        }
        for root in (source, target)
    )
    assert wanted == installed
    assert (target / "footslip_addon/experiment/player/lib/jspsych.js").exists() == bool(
        shutil.which("npm")
    )


@pytest.mark.parametrize("name", sorted(p.name for p in ROOT.glob("test_scenes/*.bvh")))
def test_each_test_scene_is_what_its_listed_command_writes(name, tmp_path, monkeypatch):
    listing = (ROOT / "docs/guides/install.md").read_text(encoding="utf-8").splitlines()
    output = f"-o test_scenes/{name}"
    command = next(line for line in listing if output in line).replace(output, "")
    monkeypatch.chdir(ROOT)
    assert main([*command.split()[1:], "-o", str(tmp_path / name)]) == 0
    fresh, stored = (reference.read(folder / name) for folder in (tmp_path, ROOT / "test_scenes"))
    np.testing.assert_allclose(fresh.heads, stored.heads, atol=0.01)
