import os
import subprocess
import sys

import pytest

from footslip_addon.cli.main import main

from .sets import study_text


@pytest.fixture(autouse=True)
def no_site(monkeypatch):
    """No test may follow the machine's own Slurm settings."""
    if not os.environ.get("FOOTSLIP_BLENDER") or sys.platform == "win32":
        pytest.skip("needs a POSIX shell, and a Blender named in FOOTSLIP_BLENDER")
    for name in [name for name in os.environ if name.startswith(("SBATCH_", "SLURM_"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def footslip(capsys, tmp_path, monkeypatch):
    """Run `study ...` in a folder that holds s.toml, of three clips."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.toml").write_text(study_text(3))

    def run(line, *more):
        return main(["study", *line.split(), *map(str, more)]), *capsys.readouterr()

    return run


@pytest.fixture
def shell():
    """Run text in a shell that has neither the submitter's folder nor its variables."""

    def run(text, program="/bin/sh", **variables):
        variables |= {"PATH": os.defpath, "HOME": os.environ.get("HOME", "/")}
        done = subprocess.run(
            [program], input=os.fsencode(text), cwd="/", env=variables, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return os.fsdecode(done.stdout)

    return run
