"""A virtual X display, for the tests that drive Blender's window."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from footslip_addon.errors import FootslipError

from . import programs, say

WIDTH, HEIGHT = 1600, 1000
WINDOW_FLAGS = f"--enable-event-simulate -noaudio --window-geometry 0 0 {WIDTH} {HEIGHT}".split()


def available() -> bool:
    return bool(shutil.which("Xvfb"))


def install(required: bool) -> None:
    if available():
        return
    say("The tests click on Blender's window, on a virtual display.")
    try:
        programs.install(["xvfb", "libgl1-mesa-dri"])
    except FootslipError as error:
        if required:
            raise
        say(f"Those tests will be skipped: {error}.")


@contextmanager
def virtual_display() -> Iterator[dict[str, str]]:
    """Yields the variables that send a program's windows to it."""
    command = f"Xvfb -displayfd 1 -nolisten tcp -screen 0 {WIDTH}x{HEIGHT}x24".split()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            if not (number := server.stdout.readline().strip()):
                raise FootslipError("Xvfb did not start")
            yield {"DISPLAY": f":{number}", "WAYLAND_DISPLAY": ""}
        finally:
            server.terminate()
