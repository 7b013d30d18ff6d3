"""Run JavaScript in Node.js, where it can import three.js and Khronos's glTF validator."""

import json
import shutil
import subprocess

import pytest

from .samples import ROOT

_MAIN = """
import { readFileSync as readInput } from "node:fs";
const print = process.stdout.write.bind(process.stdout);
console.log = console.error;
print(JSON.stringify(await main(JSON.parse(readInput(0, "utf8")))));
"""


def run_node(module, argument):
    """What `main(argument)` returns, given the text of an ES module that declares that function.

    Both pass as JSON, with paths as text. Node.js is slow to start, so give it many files at once.
    """
    if not shutil.which("node") or not (ROOT / "node_modules/three").exists():
        pytest.skip("needs Node.js, and the packages that scripts/test or `npm ci` installs")
    command = ["node", "--input-type=module", "--eval", module + _MAIN]
    given = json.dumps(argument, default=str)
    done = subprocess.run(command, cwd=ROOT, input=given, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
