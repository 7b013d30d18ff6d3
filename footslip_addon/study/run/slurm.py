"""A farm's commands as a Slurm job array."""

import math
import os
import re
import shutil
import subprocess
from itertools import groupby

from ...errors import FootslipError, errors_in
from ...jobs.machine import cores
from ..plan.plan import ClipSpec
from . import estimates, pool
from .farm import Farm, check_one_line

LOGS = "logs"
MOST_TASKS = 1000  # the highest index that Slurm's default MaxArraySize allows
TASK_SECONDS = 300  # of estimated work in a task: enough to be worth a start, and easy to schedule
MARGIN, SLACK = 4, 600  # the time limit is this many times the estimate, and these seconds more
NO_SLURM = "For another scheduler, --print lists the commands"

_PLANNER, _GPU_DRIVER = 500, 2000  # megabytes
# Options that Slurm forbids beside one of our defaults, by that default.
_CONFLICTS = {"--mem": ("--mem-per-cpu", "--mem-per-gpu"), "--cpus-per-task": ("--cpus-per-gpu",)}
_RESERVED = {
    r"--array\b|-a": "use --tasks and --at-once",
    r"--cpus-per-task\b|-c": "use --cpus-per-task, which the workers follow",
    r"--wrap\b": "use --program",
}


class JobArray:
    """Defaults go in the script, where SBATCH_* variables outrank them.

    What the user asked for goes on sbatch's command line too, where it outranks those.
    """

    def __init__(self, farm: Farm, others: list[str], planning: float) -> None:
        """`others` are more sbatch options. Every task repeats the seconds of `planning`."""
        self._farm, self.logs = farm, farm.folder.path / LOGS
        settings, self._count = farm.settings, _shard_count(farm, planning)
        shards = farm.shards(self._count)
        self.tasks = len(shards)

        cpus, gpus = settings.cpus_per_task, settings.gpu_count()
        usual = pool.usual_workers(cpus)
        self._workers = min(settings.workers or max(usual, gpus), max(map(len, shards.values())))
        longest = max(
            sum(_seconds(farm, spec) for spec in each) + estimates.baking(each) / self._workers
            for each in shards.values()
        )
        worker = max(map(estimates.megabytes, farm.left.values())) + (_GPU_DRIVER if gpus else 0)

        asked = {
            "--array": _ranges(list(shards)) + (f"%{settings.at_once}" if settings.at_once else ""),
            "--partition": settings.partition,
            "--time": settings.time,
            "--mem": settings.mem,
            "--gres": f"gpu:{settings.gpus}" if gpus else "",
        }
        self._asked = [check_one_line(f"{name}={value}") for name, value in asked.items() if value]
        self._asked += map(_passed_on, others)
        defaults = {
            "--job-name": "footslip",
            "--cpus-per-task": str(cpus),
            "--mem": f"{math.ceil(_PLANNER + self._workers * worker)}M",
            "--time": str(math.ceil((MARGIN * (longest + planning) + SLACK) / 60)),
            "--requeue": "",
            "--open-mode": "append",
            "--output": _log_pattern(str(self.logs.absolute())),
        }
        self._defaults = {n: v for n, v in defaults.items() if not _overruled(n, self._asked)}

    def script(self) -> str:
        options = [f"{name}={value}" if value else name for name, value in self._defaults.items()]
        shard = f'"$SLURM_ARRAY_TASK_ID"/{self._count}'
        lines = ["#!/bin/bash", *map(_directive, options + self._asked)]
        return "\n".join([*lines, self._farm.command(shard, self._workers, replace_shell=True)])

    def make_logs(self) -> None:
        """Slurm fails a task, without a word, if its log has no folder."""
        with errors_in(self.logs):
            self.logs.mkdir(parents=True, exist_ok=True)

    def submit(self, sbatch: str) -> tuple[str, str, str]:
        """The job's id, its cluster if Slurm names one, and what else sbatch said."""
        with errors_in(sbatch):
            done = subprocess.run(
                [sbatch, "--parsable", *self._asked],
                input=os.fsencode(self.script() + "\n"),
                capture_output=True,
            )
        said = done.stderr.decode(errors="replace").strip()
        job = re.search(r"^(\d+)(?:;(\S+))?$", done.stdout.decode(errors="replace"), re.M)
        if not done.returncode:
            return (job[1], job[2] or "", said) if job else ("", "", said)
        if job:  # with --wait
            raise FootslipError(f"a task of job {job[1]} failed; see {self.logs}")
        # A site that does not count memory gives its nodes 1 MB, and refuses any request.
        if "Memory specification" in said and self._defaults.pop("--mem", ""):
            number, cluster, said = self.submit(sbatch)
            note = "No node offers the memory estimated, so the tasks get the site's default."
            return number, cluster, f"{note}\n{said}".strip()
        causes = [re.sub(r"^sbatch: (error: )?", "", line) for line in said.splitlines()]
        cause = "; ".join(filter(None, causes)).rstrip(".") or f"status {done.returncode}"
        raise FootslipError(f"sbatch refused the job: {cause}. {NO_SLURM}")


def find_sbatch() -> str:
    if sbatch := shutil.which("sbatch"):
        return sbatch
    raise FootslipError(f"sbatch is not on PATH; run this where Slurm is installed. {NO_SLURM}")


def _seconds(farm: Farm, spec: ClipSpec) -> float:
    """The clips already done may come from a larger machine, so they only ever lengthen it."""
    modelled = estimates.seconds(spec) * cores() / farm.settings.cpus_per_task
    return max(modelled, farm.known.of(spec)[0]) if farm.known.measured else modelled


def _shard_count(farm: Farm, planning: float) -> int:
    if farm.settings.tasks:
        return min(farm.settings.tasks, farm.size)
    costs = {place: _seconds(farm, spec) for place, spec in farm.left.items()}
    most, enough = min(farm.size, MOST_TASKS), max(TASK_SECONDS, 5 * planning, *costs.values())
    # What a lost task left falls in one shard again, unless the count changes.
    for count in range(math.ceil(sum(costs.values()) / enough), most):
        loads = [0.0] * count
        for place, cost in costs.items():
            loads[place % count] += cost
        if max(loads) <= 1.5 * enough:
            return count
    return most


def _ranges(numbers: list[int]) -> str:
    """The numbers as Slurm writes them, as in 1-3,7."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _log_pattern(logs: str) -> str:
    """A backslash anywhere in the path turns off every % code, so the tasks then share a log."""
    if "\\" in logs:
        return logs.replace("\\", "\\\\") + "/tasks.log"
    return logs.replace("%", "%%") + "/%A_%a.log"


def _passed_on(text: str) -> str:
    """An option as one word, so that `--account lab` works as `--account=lab` does."""
    word = re.sub(r"^(--[\w-]+) +", r"\1=", re.sub(r"^(-\w) +", r"\1", check_one_line(text)))
    if not re.match(r"--?\w", word):
        raise FootslipError(f"--sbatch takes an option, as in --sbatch=--account=lab, not {text}")
    for pattern, advice in _RESERVED.items():
        if re.match(pattern, word):
            raise FootslipError(f"Footslip sets {text} itself; {advice}")
    return word


def _overruled(default: str, asked: list[str]) -> bool:
    conflicts = _CONFLICTS.get(default, ())
    variables = ("SBATCH_" + other[2:].upper().replace("-", "_") for other in conflicts)
    names = {word.partition("=")[0] for word in asked}
    return bool(names & {default, *conflicts}) or any(name in os.environ for name in variables)


def _directive(word: str) -> str:
    """sbatch has its own quoting, and blanks out "hetjob" and "packjob" wherever they appear."""
    escaped = re.sub(r'(?i)(?=["\\])|(?<=het)(?=job)|(?<=pack)(?=job)', r"\\", word)
    return f'#SBATCH "{escaped}"' if re.search(r"[\s'#\\]", escaped) else f"#SBATCH {escaped}"
