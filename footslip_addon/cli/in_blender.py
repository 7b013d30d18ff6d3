"""`blender -c footslip`"""

import signal
from typing import Any

import bpy

_handles: list[Any] = []


def _run(argv: list[str]) -> int:
    from .main import main

    signal.signal(signal.SIGINT, signal.default_int_handler)  # Blender's own only sets a flag
    return main(argv)


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("footslip", _run))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
