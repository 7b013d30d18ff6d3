"""Make a release's fixtures with its own code: python -m tests.released.make CHECKOUT [PART...]"""

import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

if __name__ == "__main__":  # before anything imports this checkout's footslip_addon
    sys.path.insert(0, str(Path(sys.argv[1]).resolve()))

from . import readings
from .participants import Participant, serving
from .readings import read_json, run
from .recorded import record, unpinned

CHECKOUT, HERE = Path(sys.path[0]), Path(__file__).resolve().parent

SENTENCES = {"notes", "source", "cautions", "why_not", "cause", "methods", "assumed", "about"}

# Each task and each procedure once, since an unfinished participant resumes by drawing again.
PILOTS = {
    "limits": 'task = "same-different"\nprocedure = "limits"\nruns = 2\nblocks = "stage"',
    "staircase": 'task = "choice"\nprocedure = "staircase"\nreversals = 3\nbetween = "stage"',
    "halving": 'procedure = "halving"\nreversals = 3\npool = "stage"\ncatch = 2',
    "match": 'task = "match"\nrepeats = 2\nblocks = "stage"\norder = "random"\ncatch = 1',
    "rating": 'task = "rating"\nrepeats = 1\ncatch = 1',
    "sorting": 'task = "sorting"\nrepeats = 2',
}


def make_commands(release):
    record(release, "commands", readings.commands())
    record(release, "inspect", unpinned(readings.inspected(release), SENTENCES))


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


@contextmanager
def edition(study, text):
    """Edits and renders the study, and yields a function that has someone take it."""
    folder = study.with_suffix("")
    study.write_text(text)
    run("study", "render", study, "-o", folder, "--workers", 1, "--force")
    manifest = read_json(folder / "manifest.json")
    task = manifest["experiment"].get("task", "yes-no")
    slips = {clip["file"]: clip["factors"]["inject.front"] for clip in manifest["clips"]}

    def take(name, trials=None):
        """Returns how to answer the rest, for one who stops after some `trials`."""
        person = Participant(address, name, consent=True)
        while person.view["trial"] and person.view["number"] != trials:
            if person.view["number"] == 1:
                person.send("fault", name=f"{name}-1", number=1, error="The clip stalled.")
            person.answer(person.judge(task, slips))
        if not person.view["trial"]:
            person.send("questionnaire", answers=[20 + len(name)])
        return task, slips

    with serving(folder) as address:
        yield take


def make_results(release):
    study, folder = release / "sets/gliding.toml", release / "sets/gliding"
    shutil.rmtree(folder, ignore_errors=True)
    last, unfinished = study.read_text(), {}
    try:
        # The pilots saw a level that was then dropped, so their clips of it are in unused/.
        head = last.partition("question =")[0].replace("60, 80]", "60, 100]")
        for name, design in PILOTS.items():
            with edition(study, head + design) as take:
                take(f"{name} done")
                unfinished[f"{name} left"] = take(f"{name} left", trials=3)
        with edition(study, last.replace("60, 80]", "60]").replace("Watch", "Look at")) as take:
            for name in ("pilot", "P01", "Zoë"):
                take(name)
            unfinished["P03"] = take("P03", trials=9)
        with edition(study, last) as take:
            for name in ("P04", "=P05", "P06"):
                take(name)
    finally:
        study.write_text(last)
    with tempfile.TemporaryDirectory() as scratch:
        run("study", "export", folder, "-o", archive := Path(scratch, "study.jzip"))
        command = [sys.executable, "-P", HERE / "make_jatos.py", archive, release / "jatos.txt"]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(CHECKOUT)})
    run("study", "simulate", folder, "--participants", 2)
    run("study", "analyze", folder)
    for derived in ("gallery.html", "results/report.html"):
        (folder / derived).unlink()

    with scratch_copy(release) as copy, serving(copy / "sets/gliding") as address:
        resumed = {name: finish(address, name, *how) for name, how in unfinished.items()}
    record(release, "resumed", resumed)
    record_results(release)


def finish(address, name, task, slips):
    person = Participant(address, name)
    steps = [{"view": person.view}]
    while person.view["trial"]:
        person.answer(answer := person.judge(task, slips))
        steps.append({"answer": answer, "view": person.view})
    welcome = {key: value for key, value in person.welcome.items() if key not in ("token", "view")}
    return {"welcome": welcome, "steps": [readings.brief(step) for step in steps]}


def record_results(release):
    with scratch_copy(release) as copy:
        folder = copy / "sets/gliding"
        record(release, "exported", readings.exported(folder))
        record(release, "simulated", readings.exported(folder, "--simulated"))
        editions = {row["participant"]: row["edition"] for row in readings.participants(folder)}
        cases = {"latest": [], "simulated": ["--simulated"]}
        cases |= {name: ["--edition", editions[f"{name} done"], "--unfinished"] for name in PILOTS}
        loose = {*SENTENCES, "footslip"}  # which is the version that analysed them
        analyses = {
            name: {
                "options": options,
                "results": unpinned(readings.analyzed(folder, *options), loose),
            }
            for name, options in cases.items()
        }
        record(release, "analyses", analyses)
    with scratch_copy(release) as copy:
        record(release, "imported", readings.imported(copy))
    measured = readings.inspected(release, "--context", release / "sets/gliding")
    record(release, "inspect-measured", unpinned(measured, SENTENCES))


@contextmanager
def scratch_copy(release):
    with tempfile.TemporaryDirectory() as scratch:
        yield shutil.copytree(release, Path(scratch, release.name))


def make_blend(release):
    blender = os.environ.get("FOOTSLIP_BLENDER", "blender")
    options = ["--background", "--factory-startup", "--python-exit-code", "1"]
    script = ["--python", HERE / "make_blend.py", "--", CHECKOUT, release]
    subprocess.run([blender, *options, *script], check=True)


PARTS = {
    "commands": make_commands,
    "set": make_set,
    "study-files": make_study_files,
    "results": make_results,
    "record-results": record_results,
    "blend": make_blend,
}

if __name__ == "__main__":
    assert Path(importlib.import_module("footslip_addon").__file__).is_relative_to(CHECKOUT)
    for part in sys.argv[2:] or PARTS:
        print(f"Making {part}", flush=True)
        PARTS[part](HERE / run("--version").split()[-1])
