import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from .support.samples import ROOT

# Each may import only those before it. The last two may not import each other.
LAYERS = ("motion", "jobs", "slip", "formats", "edit", "stimuli", "scene", "render", "study")
LAYERS += ("experiment", "analysis", "api", "ui", "cli")
RANKS = {name: rank for rank, name in enumerate(LAYERS)} | {"cli": LAYERS.index("ui")}
WITHOUT_BLENDER = ("motion", "jobs", "slip", "formats", "edit", "stimuli", "experiment", "api")
BLENDER = {"bpy", "bpy_extras", "bmesh", "mathutils", "_cycles", "blf", "gpu", "gpu_extras"}
EXTRA = {"scipy", "pandas", "matplotlib", "mixedlm"}
MOST_MODULES = 20  # in one folder
PACKAGE = ROOT / "footslip_addon"


def modules(package=PACKAGE):
    """Each module's file by its full name. A package's is its `__init__`."""
    files = sorted(package.rglob("*.py"))
    return {".".join(f.relative_to(package.parent).with_suffix("").parts): f for f in files}


def imports(package=PACKAGE):
    """(importer, imported) by full names, at every depth and however the import is written."""
    known = modules(package)
    for module, file in known.items():
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                written = "." * node.level + (node.module or "")
                base = resolve_name(written, module.rpartition(".")[0])
                names = (f"{base}.{alias.name}" for alias in node.names)
                yield from ((module, name if name in known else base) for name in names)


def layer_of(module):
    """None for another package's module, and for the helpers that lie beside the layers."""
    package, layer, *_ = f"{module}.".split(".")
    return layer if package == PACKAGE.name and layer in RANKS else None


def upward_imports(package=PACKAGE):
    return [
        (importer, imported)
        for importer, imported in imports(package)
        if layer_of(imported) not in (None, layer_of(importer))
        and RANKS[layer_of(imported)] >= RANKS.get(layer_of(importer), -1)
        and importer != f"{PACKAGE.name}.__init__"  # which registers the interface
    ]


def test_every_folder_is_a_layer():
    assert {name.split(".")[1] for name in modules() if name.count(".") > 1} == set(LAYERS)


def test_imports_point_one_way():
    assert upward_imports() == []


def test_an_upward_import_is_seen_however_it_is_written(tmp_path):
    package = tmp_path / PACKAGE.name
    sources = {
        "slip/clean/deep.py": "from ...edit.loop import loop",
        "slip/whole.py": "from .. import scene",
        "slip/late.py": "def late():\n    import footslip_addon.study.plan",
        "ui/sideways.py": "from ..cli import main",
        "words.py": "from .motion import clip",
        "slip/clean/allowed.py": "from ...motion import clip\nfrom .. import whole",
        "scene.py": "",
    }
    for name, source in sources.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_text(source)
    caught = {importer.rpartition(".")[2] for importer, _ in upward_imports(package)}
    assert caught == {"deep", "whole", "late", "sideways", "words"}


def test_no_modules_import_each_other_in_a_circle():
    graph = TopologicalSorter()
    for importer, imported in imports():
        graph.add(importer, imported)
    assert set(graph.static_order()) >= {importer for importer, _ in imports()}


def test_the_package_imports_itself_only_by_relative_names():
    """Blender installs it under another name."""
    lines = (line for f in modules().values() for line in f.read_text("utf-8").splitlines())
    absolute = (f"from {PACKAGE.name}", f"import {PACKAGE.name}")
    assert [line for line in lines if line.lstrip().startswith(absolute)] == []


def test_no_folder_is_too_full_to_read():
    counts = Counter(file.parent for file in modules().values() if file.stem != "__init__")
    assert {folder: count for folder, count in counts.items() if count > MOST_MODULES} == {}


def test_only_what_blender_ships_on_every_system_is_imported():
    posix_only = {"fcntl", "pwd", "grp", "resource", "termios", "pty", "tty"}
    allowed = sys.stdlib_module_names - posix_only - {"threading", "multiprocessing"}
    allowed |= {PACKAGE.name, "numpy", *BLENDER}
    for importer, imported in imports():
        name = imported.partition(".")[0]
        if importer.endswith(".jobs.parallel") and name in ("threading", "multiprocessing"):
            continue  # its threads only wait on pipes
        assert name in allowed or (name in EXTRA and layer_of(importer) == "analysis"), importer


def test_the_numpy_layers_and_the_command_load_without_bpy_or_the_extra():
    names = [name for name in modules() if layer_of(name) in WITHOUT_BLENDER]
    code = f"import sys; sys.modules |= dict.fromkeys({[*BLENDER, *EXTRA]})"
    code += f"; import {', '.join(names)}, footslip_addon.cli.main"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
