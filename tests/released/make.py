"""Make a release's fixtures with its own code: python -m tests.released.make CHECKOUT [PART...]"""

import importlib
import shutil
import sys
from pathlib import Path

if __name__ == "__main__":  # before anything imports this checkout's footslip_addon
    sys.path.insert(0, str(Path(sys.argv[1]).resolve()))

from . import readings
from .readings import read_json, run
from .recorded import record, unpinned

CHECKOUT = Path(sys.path[0])


def make_commands(release):
    record(release, "commands", readings.commands())
    record(release, "inspect", unpinned(readings.inspected(release), {"notes"}))


def make_set(release):
    shutil.rmtree(folder := release / "sets/kinds", ignore_errors=True)
    run("study", "render", release / "sets/kinds.toml", "-o", folder, "--workers", 1)
    (folder / "gallery.html").unlink()


def make_study_files(release):
    shutil.rmtree(release / "presets", ignore_errors=True)
    (release / "presets").mkdir()
    for preset in readings.commands()["footslip study new"]["argument 1"]["choices"]:
        run("study", "new", preset, "-o", release / f"presets/{preset}.toml")
    blender = read_json(release / "sets/kinds/manifest.json")["versions"]["blender"]
    studies = sorted([*release.glob("presets/*.toml"), *release.glob("keys/*.toml")])
    clips = {
        study.relative_to(release).as_posix(): readings.planned_clips(study, blender)
        for study in studies
    }
    record(release, "plans", {"blender": blender, "clips": clips})


PARTS = {"commands": make_commands, "set": make_set, "study-files": make_study_files}

if __name__ == "__main__":
    assert Path(importlib.import_module("footslip_addon").__file__).is_relative_to(CHECKOUT)
    for part in sys.argv[2:] or PARTS:
        print(f"Making {part}", flush=True)
        PARTS[part](Path(__file__).resolve().with_name(run("--version").split()[-1]))
