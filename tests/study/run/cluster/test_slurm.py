"""`study submit` on a real Slurm, which these tests start and stop."""

import re
from pathlib import Path

import pytest

from .sets import AWKWARD, digests, manifest_of, study_text
from .slurm import running, unavailable, wait_for


@pytest.fixture(scope="module")
def cluster():
    if reason := unavailable():
        pytest.skip(reason)
    with running() as slurm:
        yield slurm


@pytest.fixture
def slurm(cluster, no_site, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", str(cluster.conf))
    return cluster


@pytest.fixture
def submit(footslip):
    def run(line, *more):
        status, output, errors = footslip(f"submit {line}", *more)
        assert (status, errors) == (0, "")
        return re.match(r"Queued job (\d+)", output)[1]

    return run


def rendered_here(footslip):
    assert footslip("render s.toml -o local")[0] == 0
    return digests(Path("local"))


def first_clip(folder):
    wait_for(lambda: len(list(folder.glob("records/*.json"))) > 1, "a clip")  # besides set.json


@pytest.mark.parametrize("name", [AWKWARD, AWKWARD + "\\x\\\\"], ids=["percent", "backslash"])
def test_an_array_renders_the_same_clips_as_a_local_run(slurm, submit, footslip, name):
    job = submit("s.toml --tasks 2", f"--output={name}")
    slurm.drain()
    logs = sorted(Path(name, "logs").iterdir())
    expected = ["tasks.log"] if "\\" in name else [f"{job}_1.log", f"{job}_2.log"]
    assert [log.name for log in logs] == expected
    assert "2 clips rendered" in logs[0].read_text()
    assert slurm("squeue", "-h", "-tall", "-j", job, "-o%T").split() == ["COMPLETED"] * 2
    clips = digests(Path(name))
    assert clips == rendered_here(footslip)


def test_a_cancelled_job_is_finished_by_submitting_again(slurm, submit, footslip):
    Path("s.toml").write_text(study_text(6, fps=10))
    job, folder = submit("s.toml -o set --tasks 2 --at-once 1 --workers 1"), Path("set")
    first_clip(folder)
    slurm("scancel", job)
    slurm.drain()
    kept = {
        c["file"]: (folder / c["file"]).stat().st_mtime_ns for c in manifest_of(folder)["clips"]
    }
    assert 0 < len(kept) < 6
    assert not list(folder.glob(".work/*"))
    submit("set")
    slurm.drain()
    assert digests(folder) == rendered_here(footslip)
    assert kept == {file: (folder / file).stat().st_mtime_ns for file in kept}


def test_a_requeued_task_goes_on_in_the_same_log(slurm, submit):
    Path("s.toml").write_text(study_text(3, fps=10))
    task = submit("s.toml -o set --workers 1") + "_1"
    first_clip(Path("set"))
    slurm("scontrol", "requeue", task)
    wait_for(lambda: slurm("squeue", "-h", "-j", task, "-o%T") == "PENDING", "the requeue")
    # Slurm would wait two minutes, and refuses a start in the second that it stopped the task.
    slurm("scontrol", "update", f"JobId={task}", "StartTime=now+3")
    slurm.drain()
    assert len(digests(Path("set"))) == 3
    log = Path(f"set/logs/{task}.log").read_text()
    assert log.count("Rendering ") == 2
    assert re.search("[12] already done", log)


def test_flags_outrank_variables_which_outrank_defaults(slurm, submit, monkeypatch):
    for name, value in {"TIMELIMIT": "77", "PARTITION": "other", "MEM_PER_CPU": "900"}.items():
        monkeypatch.setenv(f"SBATCH_{name}", value)
    line = "s.toml -o set --sbatch=--hold"
    jobs = submit(line), submit(f"{line} --time 33 --partition main --mem 3G")
    found = [slurm("squeue", "-h", "-j", job, "-o%l %P %m") for job in jobs]
    slurm("scancel", *jobs)
    assert found == ["1:17:00 other 900M", "33:00 main 3G"]


def test_the_printed_script_carries_its_options_whole(slurm, footslip):
    line = "submit s.toml -o set --script --sbatch=--hold"
    Path("job.sh").write_text(footslip(line, f"--sbatch=--comment={AWKWARD}\\.")[1])
    job = slurm("sbatch", "--parsable", "job.sh")
    comment = slurm("squeue", "-h", "-j", job, "-o%k")
    slurm("scancel", job)
    assert comment == f"{AWKWARD}\\."


def test_slurms_refusals_are_passed_on(slurm, footslip):
    status, _, errors = footslip("submit s.toml -o set --partition absent")
    assert (status, errors.count("\n")) == (2, 1)
    assert "invalid partition" in errors


def test_an_estimate_that_no_node_can_meet_gives_way(slurm, footslip):
    Path("s.toml").write_text(study_text(1, size="8192x8192"))
    status, output, errors = footslip("submit s.toml -o set --sbatch=--begin=now+1day")
    assert status == 0, errors
    slurm("scancel", re.search(r"\d+", output)[0])
    assert "site's default" in errors
