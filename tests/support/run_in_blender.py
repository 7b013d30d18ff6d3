"""Run the tests inside Blender: ... --python THIS -- FOLDER_WITH_PYTEST [PYTEST ARGUMENTS]"""

import importlib
import pkgutil
import sys
from pathlib import Path

import bpy

INSTALLED = "bl_ext.user_default.footslip"

folder, *arguments = sys.argv[sys.argv.index("--") + 1 :]
sys.path.append(folder)
if bpy.app.binary_path:
    # Tests import footslip_addon. That has to be the installed copy, and not the checkout.
    package = sys.modules["footslip_addon"] = sys.modules[INSTALLED]
    for module in pkgutil.walk_packages(package.__path__, f"{INSTALLED}."):
        needs_extra = ".analysis." in module.name and module.name not in sys.modules
        if not module.name.endswith("__main__") and not needs_extra:
            alias = module.name.replace(INSTALLED, "footslip_addon")
            sys.modules[alias] = importlib.import_module(module.name)
else:
    importlib.import_module("footslip_addon").register()

tests = str(Path(__file__).parents[1])
sys.exit(int(importlib.import_module("pytest").main([tests, "-q", *arguments])))
