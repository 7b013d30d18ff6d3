"""Run the tests inside Blender: ... --python THIS -- FOLDER_WITH_PYTEST [PYTEST ARGUMENTS]

A Blender that has a window runs only tests/window.
"""

import importlib
import os
import pkgutil
import queue
import sys
import threading
from pathlib import Path

import bpy

INSTALLED = "bl_ext.user_default.footslip"


class MainThread:
    """A pytest plugin that keeps Blender's event loop going, with pytest in another thread."""

    def __init__(self):
        self.steps, self.outcomes = None, queue.Queue()
        bpy.app.timers.register(self._advance, persistent=True)

    def pytest_configure(self, config):
        config.main_thread = self

    def run(self, steps):
        """Advance a generator once in each pass of the event loop, and wait for its end."""
        self.steps = steps
        if not isinstance(outcome := self.outcomes.get(), StopIteration):
            raise outcome

    def _advance(self):
        try:
            if self.steps:
                next(self.steps)
        except BaseException as outcome:
            self.steps = None
            self.outcomes.put(outcome)
        return 0


def run_in_window(plugin):
    status = 1
    try:
        status = pytest.main([f"{tests}/window", "-q", *arguments], plugins=[plugin])
    finally:
        sys.stdout.flush()
        os._exit(status)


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

tests, pytest = str(Path(__file__).parents[1]), importlib.import_module("pytest")
if bpy.app.background:
    sys.exit(int(pytest.main([tests, "-q", *arguments])))
threading.Thread(target=run_in_window, args=[MainThread()]).start()
