"""`study submit`, with a stand-in for sbatch that records what it is given."""

import os
import re
import shlex
from pathlib import Path

import pytest

from footslip_addon.jobs.find_blender import rendering_version
from footslip_addon.study.plan.plan import Shard, make_plan, versions_with
from footslip_addon.study.run.folder import SetFolder
from footslip_addon.study.spec.reader import read_study

from .sets import AWKWARD, digests, manifest_of, study_text


class Sbatch:
    def __init__(self, folder):
        folder.mkdir()
        self.file, self._words, self._script = (folder / n for n in ("sbatch", "words", "script"))
        self.answer("echo 42")

    def answer(self, text):
        words, script = (shlex.quote(str(file)) for file in (self._words, self._script))
        self.file.write_text(
            f'#!/bin/sh\nprintf "%s\\n" "$@" >{words}\ncat >{script}\nscript={script}\n{text}\n'
        )
        self.file.chmod(0o755)

    def words(self):
        return self._words.read_text().splitlines() if self._words.exists() else None

    def script(self):
        return self._script.read_text()


@pytest.fixture(autouse=True)
def sbatch(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    return Sbatch(tmp_path / "bin")


def pretend_done(places, folder="set", seconds=0.1):
    """Put files where the clips of s.toml at these places would be."""
    plan = make_plan(read_study(Path("s.toml")), versions_with(rendering_version()))
    folder, entries = SetFolder(Path(folder)), plan.share(Shard())
    folder.claim(plan.study.path, plan.versions, force=False)
    result = {"device": "CPU", "notes": [], "slip_per_step_mm": {"mean": 0}}
    for place in places:
        Path("video").write_text("a clip")
        folder.receive(entries[place].key, Path("video"), result, seconds)


def pin_another_blender():
    SetFolder(Path("set")).claim(Path("s.toml"), versions_with("1.0.0"), force=False)


def shards(text):
    return re.findall(r"--shard (\S+)", text)


def number(option, script):
    return int(re.search(rf"{option}[= ](\d+)", script)[1])


def test_printed_lines_and_the_script_render_a_whole_set(footslip, shell, tmp_path):
    home = tmp_path / (AWKWARD + "\\")
    home.mkdir()
    Path("s.toml").rename(home / f"{AWKWARD}.toml")
    places = f"./{home.name}/{AWKWARD}.toml", f"--output={home.name}/set"
    status, lines, errors = footslip("submit --print --tasks 2", *places)
    assert (status, shards(lines), errors) == (0, ["1/2", "2/2"], "")
    assert not (home / "set").exists()
    shell(lines.splitlines()[0])
    assert len(manifest_of(home / "set")["clips"]) == 2

    _, script, _ = footslip("submit --script --tasks 2", home / "set")
    assert "#SBATCH --array=2\n" in script
    shell(script, "/bin/bash", SLURM_ARRAY_TASK_ID="2")
    assert len(digests(home / "set")) == 3
    assert footslip("submit --print", home / "set")[:2] == (0, "")


def test_lines_are_one_clip_each_and_need_no_slurm(footslip, sbatch):
    pretend_done([1])
    status, lines, _ = footslip("submit set --print")
    assert (status, shards(lines), len(lines.splitlines())) == (0, ["1/3", "3/3"], 2)
    assert footslip("submit set --print --tasks 50")[1] == lines
    assert sbatch.words() is None


def test_a_submission_pins_the_versions_and_says_how_to_watch(footslip, sbatch, tmp_path):
    sbatch.answer("echo '42;north'; echo 'sbatch: a site notice' >&2")
    status, output, errors = footslip("submit s.toml -o set --tasks 2")
    assert (status, errors) == (0, "sbatch: a site notice\n")
    assert "job 42: 3 clips in 2 tasks" in output
    assert "squeue -M north -j 42" in output
    assert SetFolder(Path("set")).versions() == versions_with(rendering_version())
    assert (tmp_path / "set/logs").is_dir()
    # Anything more would outrank the SBATCH_* variables.
    assert sbatch.words() == ["--parsable", "--array=1-2"]
    for directive in ("--requeue", "--open-mode=append", f"--output={tmp_path}/set/logs/%A_%a.log"):
        assert f"#SBATCH {directive}\n" in sbatch.script()
    assert " exec " in sbatch.script()


def test_options_reach_sbatch_and_the_script(footslip, sbatch):
    line = "submit s.toml -o set --tasks 3 --at-once 2 --partition long --time 1:00:00 --mem 9G"
    line += " --cpus-per-task 16 --gpus a100:2 --sbatch=--exclusive"
    assert footslip(line, "--sbatch=-A lab", '--sbatch=--comment=it\'s #1 \\ "a"')[0] == 0
    asked = ["--array=1-3%2", "--partition=long", "--time=1:00:00", "--mem=9G", "--gres=gpu:a100:2"]
    asked += ["--exclusive", "-Alab"]
    assert sbatch.words() == ["--parsable", *asked, '--comment=it\'s #1 \\ "a"']
    directives = re.findall(r"^#SBATCH (.*)", sbatch.script(), re.M)
    assert directives[-8:] == [*asked, r'''"--comment=it's #1 \\ \"a\""''']
    assert "--cpus-per-task=16" in directives
    assert sbatch.script().count("--mem=") == 1


@pytest.mark.parametrize(
    ("name", "directive"),
    [
        ("50%a", "--output={}/50%%a/logs/%A_%a.log"),
        ("5% a\\b", r'"--output={}/5% a\\\\b/logs/tasks.log"'),
        ("HetJob", r'"--output={}/Het\Job/logs/%A_%a.log"'),
    ],
)
def test_a_folders_name_is_no_pattern_to_slurm(footslip, tmp_path, name, directive):
    script = footslip("submit s.toml --script -o", name)[1]
    assert f"#SBATCH {directive.format(tmp_path)}\n" in script


def test_no_default_is_set_that_slurm_forbids_beside_the_users_choice(footslip, monkeypatch):
    assert "--mem=" not in footslip("submit s.toml -o set --script --sbatch=--mem-per-cpu=2G")[1]
    monkeypatch.setenv("SBATCH_MEM_PER_GPU", "8G")
    assert "--mem=" not in footslip("submit s.toml -o set --script")[1]


def test_workers_follow_the_processors_and_memory_follows_the_workers(footslip):
    Path("s.toml").write_text(study_text(8))
    line = "submit s.toml -o set --script --tasks 1 --cpus-per-task"
    scripts = [footslip(f"{line} {more}")[1] for more in ("1", "2", "8", "2 --gpus 3")]
    assert [number("--workers", script) for script in scripts] == [1, 2, 4, 3]
    for script in scripts:
        assert number("--mem", script) > 500 * number("--workers", script)


def test_tasks_and_time_follow_the_work(footslip):
    assert "--array=1\n" in footslip("submit s.toml -o set --script")[1]
    pretend_done([0], seconds=3600)
    script = footslip("submit set --script")[1]
    assert "--array=1-2\n" in script
    assert number("--time", script) > 2 * 60
    assert number("--time", footslip("submit set --script --tasks 1")[1]) > 4 * 60


def test_a_large_study_fits_the_default_array_size(footslip):
    text = study_text(1, size="4096x4096", fps=30) + f"seed = {list(range(1100))}\n"
    Path("s.toml").write_text(text)
    assert "--array=1-1000\n" in footslip("submit s.toml -o set --script")[1]


def test_only_the_shards_that_lack_clips_are_queued_again(footslip, sbatch):
    Path("s.toml").write_text(study_text(7))
    pretend_done([0, 3, 5, 6])
    assert "3 clips in 3 tasks" in footslip("submit set --tasks 5")[1]
    assert "--array=2-3,5" in sbatch.words()
    assert shards(sbatch.script()) == ['"$SLURM_ARRAY_TASK_ID"/5']


def test_a_whole_set_queues_nothing_and_gets_its_manifest(footslip, sbatch):
    pretend_done(range(3))
    status, output, _ = footslip("submit set")
    assert (status, sbatch.words()) == (0, None)
    assert "nothing is left" in output
    assert len(digests(Path("set"))) == 3


def test_an_unusable_motion_is_reported_and_the_rest_queued(footslip, sbatch):
    Path("bad.bvh").write_text("nonsense")
    Path("s.toml").write_text(study_text(1) + 'motion.file = ["bad.bvh", "generated"]\n')
    status, output, errors = footslip("submit s.toml -o set --tasks 2")
    assert (status, sbatch.words()) == (2, ["--parsable", "--array=2"])
    assert "1 clip in 1 task" in output
    assert "bad.bvh" in errors


def test_a_folder_stands_for_its_study(footslip, sbatch):
    Path("set").mkdir()
    status, _, errors = footslip("submit set")
    assert status == 2
    assert errors.endswith("footslip study submit STUDY.toml -o set\n")
    Path("s.toml").rename("set/s.toml")
    Path("set/t.toml").touch()
    assert "2 .toml files" in footslip("submit set")[2]
    Path("set/t.toml").unlink()
    assert footslip("submit set")[0] == 0
    Path("set/t.toml").touch()
    assert footslip("submit set")[0] == 0
    Path("set/s.toml").unlink()
    assert "no longer at" in footslip("submit set")[2]


@pytest.mark.parametrize("mode", ["", "--print", "--script"])
def test_other_versions_need_force_which_tasks_never_get(footslip, sbatch, mode):
    pin_another_blender()
    status, output, errors = footslip(f"submit set {mode}")
    assert (status, output, sbatch.words()) == (2, "", None)
    assert "Blender 1.0.0" in errors
    status, output, _ = footslip(f"submit set --force {mode}")
    assert status == 0
    assert "--force" not in (output if mode else sbatch.script())
    assert SetFolder(Path("set")).versions() == versions_with(rendering_version())


def test_another_program_is_shell_text_and_brings_its_own_blender(footslip, shell, monkeypatch):
    monkeypatch.setenv("FOOTSLIP_BLENDER", "/no/blender/here")
    assert footslip("submit s.toml -o set --program footslip")[0] == 0
    assert SetFolder(Path("set")).versions() is None
    lines = footslip("submit s.toml -o set --print --tasks 1 --program", "cd /usr && echo $PWD")[1]
    study, folder = Path("s.toml").absolute(), Path("set").absolute()
    assert shell(lines) == f"/usr study render {study} -o {folder} --shard 1/1\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["s.toml"], "footslip study submit s.toml -o DIR"),
        (["absent"], "absent: No such file"),
        (["bad.toml", "-o", "set"], "bad.toml, line 2"),
        (["s.toml", "-o", "bad.toml"], "must be a folder"),
        (["s.toml", "-o", "a\nb"], "line break"),
        (["s.toml", "-o", "a\nb", "--print"], "line break"),
        (["s.toml", "-o", "set", "--partition", "a\nb"], "line break"),
        (["s.toml", "-o", "set", "--tasks", "-1"], "tasks must be"),
        (["s.toml", "-o", "set", "--gpus", "many"], "gpus must be"),
        (["s.toml", "-o", "set", "--sbatch=lab"], "takes an option"),
        (["s.toml", "-o", "set", "--sbatch=--array=1-9"], "use --tasks"),
        (["s.toml", "-o", "set", "--sbatch=-c8"], "use --cpus-per-task"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(footslip, sbatch, words, cause):
    Path("bad.toml").write_text("version = 1\nnonsense = 1\n")
    status, output, errors = footslip("submit", *words)
    assert (status, output, errors.count("\n"), sbatch.words()) == (2, "", 1, None)
    assert cause in errors
    assert sorted(path.name for path in Path().iterdir()) == ["bad.toml", "bin", "s.toml"]


def test_without_sbatch_the_message_points_to_print(footslip, sbatch, monkeypatch):
    rendering_version()  # is remembered, since a Blender's launcher may need the PATH
    sbatch.file.unlink()
    monkeypatch.setenv("PATH", str(sbatch.file.parent))
    status, output, errors = footslip("submit s.toml -o set")
    assert (status, output, Path("set").exists()) == (2, "", False)
    assert re.fullmatch(r"footslip: sbatch is not on PATH.*--print.*\n", errors)


def test_a_refusal_by_sbatch_is_one_message(footslip, sbatch):
    sbatch.answer("printf 'sbatch: error: %s\\n' 'no such partition' 'it failed' >&2; exit 1")
    status, output, errors = footslip("submit s.toml -o set")
    assert (status, output) == (2, "")
    assert re.fullmatch(
        r"footslip: sbatch refused.*: no such partition; it failed.*--print.*\n", errors
    )


def test_only_the_estimated_memory_gives_way_to_a_site_that_counts_none(footslip, sbatch):
    refusal = "echo 'sbatch: error: Memory specification can not be satisfied' >&2; exit 1"
    sbatch.answer(f'if grep -q -e --mem= "$script"; then {refusal}; fi; echo 42')
    status, _, errors = footslip("submit s.toml -o set")
    assert status == 0
    assert "site's default" in errors
    assert footslip("submit set --mem 4G")[0] == 2
