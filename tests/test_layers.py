import ast
import subprocess
import sys

from .support.samples import ROOT

NUMPY = ("motion", "feet", "edit", "soccer")
LAYERS = (*NUMPY, "scene", "render", "study", "experiment", "analysis", "ui")
RANKS = {name: k for k, name in enumerate(LAYERS)} | {"cli": len(LAYERS) - 1}
EXTRA = {"scipy", "statsmodels", "pandas", "matplotlib"}
PACKAGE = ROOT / "footslip_addon"


def imports():
    for file in PACKAGE.glob("*/*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield file, node.level, (node.module or "").split(".")[0]
            elif isinstance(node, ast.Import):
                yield from ((file, 0, alias.name.split(".")[0]) for alias in node.names)


def test_imports_point_one_way():
    crossings = [(file, name) for file, level, name in imports() if level == 2 and name in RANKS]
    assert crossings
    assert [(f, name) for f, name in crossings if RANKS[name] >= RANKS[f.parent.name]] == []


def test_only_what_blender_ships_on_every_system_is_imported():
    posix_only = {"fcntl", "pwd", "grp", "resource", "termios", "pty", "tty"}
    allowed = sys.stdlib_module_names - posix_only - {"threading", "multiprocessing"}
    allowed |= {
        "numpy",
        "bpy",
        "bpy_extras",
        "bmesh",
        "mathutils",
        "_cycles",
        "blf",
        "gpu",
        "gpu_extras",
    }
    for file, level, name in imports():
        assert level or name in allowed or (name in EXTRA and file.parent.name == "analysis"), file


def test_the_numpy_layers_and_the_command_load_without_bpy_or_the_extra():
    files = [file for layer in NUMPY for file in PACKAGE.glob(f"{layer}/[a-z]*.py")]
    modules = [f"footslip_addon.{f.parent.name}.{f.stem}" for f in files]
    code = f"import sys; sys.modules |= dict.fromkeys({['bpy', *EXTRA]})"
    code += f"; import {', '.join(modules)}"
    code += ", footslip_addon.cli.main"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
