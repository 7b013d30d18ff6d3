"""Put the browser player's libraries in its folder, as the lock file pins them."""

import hashlib
import shutil
import tempfile
import tomllib
from pathlib import Path

from . import ROOT, say
from .node import npm_ci

LIBRARY = ROOT / "footslip_addon/experiment/player/lib"

_MANIFEST = ROOT / "blender_manifest.toml"
_MICROPYTHON = "@micropython/micropython-webassembly-pyscript"
_JSPSYCH = ("jspsych", "@jspsych/plugin-fullscreen", "@jspsych/plugin-virtual-chinrest")
# Each file, with those that are joined to make it. Blender's extension platform wants code that
# can be reviewed, so jsPsych is not minified.
_FILES = {
    "jspsych.js": [f"{package}/dist/index.browser.js" for package in _JSPSYCH],
    "micropython.js": [f"{_MICROPYTHON}/micropython.mjs"],  # not every server knows .mjs
    "micropython.wasm": [f"{_MICROPYTHON}/micropython.wasm"],
}


def _stamp() -> str:
    files = (ROOT / "package-lock.json", _MANIFEST, Path(__file__))
    sources = b"".join(file.read_bytes() for file in files)
    return f"Build {hashlib.sha256(sources).hexdigest()[:16]}"


def is_bundled() -> bool:
    notices = LIBRARY / "NOTICES.txt"
    return notices.exists() and _stamp() in notices.read_text(encoding="utf-8")


def bundle() -> None:
    if is_bundled():
        return
    say(f"Fetching the browser player's libraries with npm, into {LIBRARY}.")
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("package.json", "package-lock.json"):
            shutil.copy(ROOT / name, scratch)
        npm_ci(Path(scratch), "--omit=dev")
        modules = Path(scratch) / "node_modules"
        LIBRARY.mkdir(exist_ok=True)
        for name, sources in _FILES.items():
            parts = ((modules / source).read_bytes() for source in sources)
            code = (part.partition(b"//# sourceMappingURL=")[0] for part in parts)
            (LIBRARY / name).write_bytes(b"\n".join(code))
        (LIBRARY / "NOTICES.txt").write_text(_notices(modules), encoding="utf-8")


def _notices(modules: Path) -> str:
    _, *holders = tomllib.loads(_MANIFEST.read_text(encoding="utf-8"))["copyright"]
    lines = [f"Copyright (c) {holder}" for holder in holders]
    terms = (modules / "auto-bind/license").read_text(encoding="utf-8")
    return "\n".join([*lines, "", terms[terms.index("Permission") :], _stamp(), ""])
