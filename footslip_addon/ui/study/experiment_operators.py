"""Run the open study in a browser, and analyse its results."""

import atexit
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy
from bpy import props
from bpy.types import AddonPreferences, Context, Event

from ...errors import FootslipError
from ...experiment.sets import open_set
from ...jobs.find_blender import python_command
from ...jobs.find_python import EXTRA, command_with_extra, install_commands
from ...jobs.job import CommandJob, Job
from .. import background
from ..base import FootslipOperator
from .operators import StudyOperator, set_folder, why_no_study

_served: list[tuple[CommandJob, str]] = []  # the one server and its address
outcomes: dict[Path, str] = {}  # each set's last analysis, or why it failed


def address() -> str:
    return next((url for server, url in _served if server.running()), "")


def stop_server() -> None:
    atexit.unregister(stop_server)
    while _served:
        _served.pop()[0].close()


class FOOTSLIP_OT_serve_study(FootslipOperator):
    """Start a server on this machine that runs the study on observers, and open it in a browser"""

    bl_idname = "footslip.serve_study"
    bl_label = "Run in Browser"
    bl_options = {"REGISTER"}

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return why_no_study() or ("A study is being served" if address() else None)

    def invoke(self, context: Context, _: Event) -> set[str]:
        outcome = self.execute(context)
        if address() and not bpy.app.background:
            bpy.ops.wm.url_open(url=address())
        return outcome

    def run(self, context: Context) -> str:
        stop_server()
        self.warn(open_set(folder := set_folder(context).absolute()).notes)
        command = python_command(sys.executable, "cli.main", "study", "serve", str(folder))
        server = CommandJob(command, Path(bpy.app.tempdir))
        _served.append((server, server.wait_for_first_line()))
        atexit.register(stop_server)
        return f"Serving at {address()}"


class FOOTSLIP_OT_stop_study(FootslipOperator):
    """Stop the server. Every answer is kept, and participants can resume later"""

    bl_idname = "footslip.stop_study"
    bl_label = "Stop Server"
    bl_options = {"REGISTER"}

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return None if address() else "No study is being served"

    def run(self, context: Context) -> str:
        stop_server()
        return "Server stopped"


class FOOTSLIP_OT_analyze_study(StudyOperator):
    """Fit the answers so far, and write the report. Needs a Python with the analysis packages"""

    bl_idname = "footslip.analyze_study"
    bl_label = "Analyze Results"

    def start(self, context: Context) -> None:
        self._folder = set_folder(context)
        with self._errors_shown_in_panel():
            command = command_with_extra(["study", "analyze", str(self._folder.absolute())])
        background.running.append(CommandJob(command, Path(bpy.app.tempdir), "analysis"))

    def deliver(self, job: Job) -> str:
        with self._errors_shown_in_panel():
            *summary, _report, _data = super().deliver(job).splitlines()
        outcomes[self._folder] = "\n".join(line.strip() for line in summary)
        return outcomes[self._folder]

    @contextmanager
    def _errors_shown_in_panel(self) -> Iterator[None]:
        try:
            yield
        except FootslipError as error:
            outcomes[self._folder] = str(error)
            raise


class FOOTSLIP_AP_preferences(AddonPreferences):
    bl_idname = __name__.rsplit(".", 3)[0]  # the extension's own package
    analysis_python: props.StringProperty(
        name="Analysis Python",
        description=f"A Python with {', '.join(EXTRA)}, for analysing a study's results",
        subtype="FILE_PATH",
    )

    def draw(self, _: Context) -> None:
        self.layout.prop(self, "analysis_python", placeholder="Found automatically")
        column = self.layout.column(align=True)
        heading = "Only a study's analysis needs one. These commands make it:"
        for line in (heading, *install_commands()):
            column.label(text=line, translate=False)
