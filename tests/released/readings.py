"""What the command makes of the fixtures. `make` records these, and the tests take them again.

The product is reached only through `cli.main` and files, so its modules are free to move.
"""

import argparse
import csv
import hashlib
import io
import json
import os
import re
import shlex
import tempfile
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from footslip_addon.cli.main import build_parser, main

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/recorded"))

_PLANNED = re.compile(r"clips/(\w+)\.mp4 +(\d+) frames? +(?:done|[\d:]+, [\d.]+ MB) *(.*)")


def run(*words, status=0):
    """Runs the command, and returns its standard output."""
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        given = main([str(word) for word in words])
    assert given == status, errors.getvalue()
    return output.getvalue()


def read_json(file):
    return json.loads(file.read_bytes())


def digests(folder, *patterns):
    files = sorted(file for pattern in patterns for file in folder.glob(pattern))
    return {
        file.relative_to(folder).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in files
    }


@contextmanager
def blender_version_only(version):
    """A stand-in for Blender that gives this version, and fails at any real work."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "blender")
        answer = shlex.quote(f"Blender {version}")
        program.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo {answer}\n')
        program.chmod(0o755)
        with mock.patch.dict(os.environ, FOOTSLIP_BLENDER=str(program)):
            yield


def planned_clips(study, blender):
    """Each cell's key, frames and factors, as `study render --dry-run` lists them."""
    with blender_version_only(blender):
        listing = run("study", "render", study, "-o", study.with_suffix(".dry"), "--dry-run")
    return [[key, int(frames), cell] for key, frames, cell in _PLANNED.findall(listing)]


def commands(parser=None, name="footslip"):
    """Each command's options by flag, and its other arguments by position."""
    found, position = {name: {}}, 0
    for action in (parser or build_parser())._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                found |= commands(inner, f"{name} {word}")
        elif action.option_strings:
            found[name] |= dict.fromkeys(action.option_strings, _argument(action))
        else:
            position += 1
            found[name][f"argument {position}"] = _argument(action)
    return found


def _argument(action):
    default = str(action.default) if isinstance(action.default, Path) else action.default
    about = {"default": default, "nargs": action.nargs, "required": action.required}
    if action.type in (int, float):
        about["type"] = action.type.__name__
    if action.choices:
        about["choices"] = dict.fromkeys(action.choices, True)
    return about


def inspected(release, *more):
    lines = run("inspect", *sorted(release.glob("motions/*.bvh")), "--json", *more).splitlines()
    return [each | {"file": Path(each["file"]).name} for each in map(json.loads, lines)]


def read_table(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def _tables(folder, *options):
    with tempfile.TemporaryDirectory() as scratch:
        run("study", "export", folder, "-o", Path(scratch, "trials.csv"), *options)
        people, trials = sorted(Path(scratch).iterdir(), key=lambda f: f.name == "trials.csv")
        return {"participants": read_table(people), "trials": read_table(trials)}


def _by_column(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def participants(folder):
    return _tables(folder)["participants"]


def exported(folder, *options):
    """The two tables of `study export`, by column."""
    return {name: _by_column(rows) for name, rows in _tables(folder, *options).items()}


def imported(release):
    """The rows that `study import` adds to those tables."""
    before = _tables(folder := release / "sets/gliding")
    run("study", "import", folder, release / "jatos.txt")
    return {name: _by_column(rows[len(before[name]) :]) for name, rows in _tables(folder).items()}


def analyzed(folder, *options):
    with tempfile.TemporaryDirectory() as scratch:
        run("study", "analyze", folder, "-o", scratch, *options)
        return read_json(next(Path(scratch).glob("*results.json")))


def brief(step):
    """A step of a session, with only the names of the clips on show."""
    view = step["view"]
    trial = view["trial"] and view["trial"] | {
        key: [Path(clip["file"]).stem for clip in view["trial"][key]]
        for key in ("clips", "references")
    }
    return step | {"view": view | {"trial": trial}}
