"""Run each `async def` test on Blender's main thread, between passes of its event loop.

pytest itself runs in another thread, so a fixture must not use bpy.
"""

import sys
import time

import bpy
import pytest

from ..support import window as driver

LONGEST_TEST = 120  # seconds, on a busy machine


@pytest.fixture
def window():
    """Blender's default layout, with an empty scene."""
    if bpy.app.background:
        pytest.skip("needs a window, which scripts/test opens where Xvfb is installed")
    return driver.Window()


def _steps(test):
    if not driver.TESTS_OT_probe.is_registered:
        driver.prepare()
    bpy.ops.wm.read_homefile(use_empty=True)
    yield
    # Blender only prints what a panel, an overlay or a modal operator raises.
    raised, deadline = [], time.monotonic() + LONGEST_TEST
    sys.excepthook = lambda _kind, error, _trace: raised.append(error)
    while not raised:
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
            try:
                test.send(None)
            except StopIteration:
                return
        if time.monotonic() > deadline:
            test.throw(TimeoutError())
        yield
    raise raised[0]


def pytest_pyfunc_call(pyfuncitem):
    arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
    pyfuncitem.config.main_thread.run(_steps(pyfuncitem.obj(**arguments)))
    return True
