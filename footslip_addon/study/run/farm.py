"""What a plan still lacks, as shell commands for any scheduler."""

import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from ...errors import FootslipError, errors_in
from ...jobs.find_blender import find_blender, module_command, python_command
from ...options import Settings, option
from ..plan.plan import ClipSpec, Plan, Shard, failed_entries
from . import estimates
from .batch import MOST_WORKERS
from .folder import SetFolder


@dataclass(frozen=True)
class FarmSettings(Settings):
    tasks: int = option(
        0,
        "Tasks",
        "How many tasks share the clips (default: five minutes' work each; one clip with --print)",
        limits=(0, 1e6),
    )
    workers: int = option(
        0, "Workers", "How many Blenders render at once in a task", limits=(0, MOST_WORKERS)
    )
    program: str = option("", "Program", "Shell text that starts Footslip (default: this one)")
    partition: str = option("", "Partition", "Slurm's partition")
    time: str = option("", "Time", "A task's time limit, as in 2:00:00 (default: estimated)")
    cpus_per_task: int = option(2, "CPUs", "A task's processors", limits=(1, 4096))
    mem: str = option("", "Memory", "A task's memory, as in 8G (default: estimated)")
    gpus: str = option("", "GPUs", "A task's GPUs, as in 1 or a100:2")
    at_once: int = option(0, "At Once", "The most tasks that may run at once", limits=(0, 1e6))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gpus and not re.fullmatch(r"([\w.-]+:)?\d{1,3}", self.gpus):
            raise FootslipError(f"gpus must be N or TYPE:N, as in a100:2, not {self.gpus}")

    def gpu_count(self) -> int:
        return int(self.gpus.rpartition(":")[2] or 0)


class Farm:
    """Shards divide the whole plan, so each has the same clips whenever its task starts."""

    def __init__(self, plan: Plan, folder: SetFolder, settings: FarmSettings) -> None:
        self.settings, self.folder = settings, folder
        self._study = plan.study.path
        for text in (self._study.absolute(), folder.path.absolute(), settings.program):
            check_one_line(str(text))
        entries = plan.share(Shard())
        self.size = len(entries)
        self.failures = failed_entries(entries)
        with errors_in(folder.path):
            found = [(k, e.spec, folder.record(e.key)) for k, e in enumerate(entries) if e.spec]
        self.left = {index: spec for index, spec, record in found if not record}
        self.known = estimates.Estimates([(spec, record) for _, spec, record in found if record])

    def shards(self, count: int) -> dict[int, list[ClipSpec]]:
        """The clips left to render in each of `count` shards, by the shard's number from 1."""
        shards: dict[int, list[ClipSpec]] = {}
        for index, spec in self.left.items():
            shards.setdefault(index % count + 1, []).append(spec)
        return dict(sorted(shards.items()))

    def lines(self) -> list[str]:
        count = min(self.settings.tasks or self.size, self.size)
        return [self.command(f"{n}/{count}", self.settings.workers) for n in self.shards(count)]

    def command(self, shard: str, workers: int, replace_shell: bool = False) -> str:
        """`shard` is shell text. The paths are absolute, so none begins like an option."""
        paths = str(self._study.absolute()), "-o", str(self.folder.path.absolute())
        start = self.settings.program or _this_program(replace_shell)
        line = f"{start} study render {shlex.join(paths)} --shard {shard}"
        return check_one_line(f"{line} --workers {workers}" if workers else line)


def _this_program(replace_shell: bool) -> str:
    """Shell text that starts this copy of Footslip with its Blender, whatever the PATH."""
    variable, words = "", python_command(sys.executable, "cli.main")
    if "bpy" in sys.modules:
        words = module_command("cli.main")
    elif blender := find_blender():
        blender = str(Path(shutil.which(blender) or blender).absolute())
        variable = f"FOOTSLIP_BLENDER={shlex.quote(blender)} "
    return variable + ("exec " if replace_shell else "") + shlex.join(words)


def check_one_line(text: str) -> str:
    if re.search("[\n\r]", text):
        raise FootslipError(f"a command must fit on one line, and {text!r} has a line break")
    return text
