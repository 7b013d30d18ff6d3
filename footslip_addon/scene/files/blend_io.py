"""Open and save a .blend, with none of its scripts run and nothing of it lost."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from ...errors import FootslipError
from ...notes import Note


@contextmanager
def failing_as(cause: str) -> Iterator[None]:
    """Turn an operator's failure into one line. `cause` may have {} for Blender's own reason."""
    try:
        yield
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if line.strip()]
        reason = [line for line in lines if not line.startswith("Location:")][-1]
        raise FootslipError(cause.format(reason.removeprefix("Error: ").strip(" ."))) from error


def open_blend(path: str) -> None:
    cause = f"Blender {_text(bpy.app.version)} cannot open it: it is damaged or cut off"
    with failing_as(f"{cause}, or needs a newer Blender, which FOOTSLIP_BLENDER can name"):
        bpy.ops.wm.open_mainfile(filepath=path, load_ui=True, use_scripts=False)


def save_blend(path: str, compress: bool) -> None:
    for block, users in bpy.data.user_map().items():
        if not block.users and not users:
            block.use_extra_user = True  # or Blender would leave it out
    bpy.context.preferences.filepaths.file_preview_type = "NONE"
    with failing_as("Blender cannot save it: {}"):
        bpy.ops.wm.save_as_mainfile(
            filepath=path, copy=True, relative_remap=True, compress=compress
        )


def reading_doubts() -> list[Note]:
    newer = bpy.data.version[:2] > bpy.app.version[:2]
    return [Note("from_newer_blender", **_versions())] if newer else []


def missing_libraries() -> list[Note]:
    paths = [library.filepath for library in bpy.data.libraries if library.is_missing]
    return [Note("libraries_missing", paths=paths)] if paths else []


def check_saving() -> list[Note]:
    """Refuse to save the open file if that would lose work. Returns notes on what will change."""
    saved, running = bpy.data.version[:2], bpy.app.version[:2]
    if saved > running:
        raise FootslipError(
            "Blender {running} would lose work from a file that Blender {saved} saved; "
            "name a newer one in FOOTSLIP_BLENDER".format(**_versions())
        )
    for block in bpy.data.user_map():
        if block.override_library and (linked := block.override_library.reference).is_missing:
            raise FootslipError(
                f"{linked.name} is missing from the linked file {linked.library.filepath}, and "
                "saving could lose its overrides; put that file back"
            )
    return [Note("to_newer_blender", **_versions())] if saved < running else []


def _versions() -> dict[str, str]:
    return {"saved": _text(bpy.data.version), "running": _text(bpy.app.version)}


def _text(version: tuple[int, ...]) -> str:
    return f"{version[0]}.{version[1]}"
