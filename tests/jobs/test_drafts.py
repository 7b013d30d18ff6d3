import os
import subprocess
import sys

from footslip_addon import drafts
from footslip_addon.files import atomic, write_json

from ..support.samples import ROOT

WRITER = """
import sys, pathlib
from footslip_addon.files import atomic
with atomic(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    draft.parent.with_suffix(".blend").touch()
    print(flush=True)
    input()
"""


def after_a_write(folder):
    drafts._remove_abandoned_once.cache_clear()
    write_json(folder / "new.json", 1)
    return [path for path in folder.iterdir() if path.name != "new.json"]


def test_a_draft_stays_while_its_writer_lives_and_no_longer(tmp_path):
    command, pipe = [sys.executable, "-c", WRITER, str(tmp_path / "a.bvh")], subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe) as writer:
        writer.stdout.readline()
        assert len(after_a_write(tmp_path)) == 2
        writer.kill()
    assert after_a_write(tmp_path) == []


def test_a_process_keeps_its_own_drafts(tmp_path):
    with atomic(tmp_path / "a.txt") as draft:
        draft.write_text("whole")
        assert after_a_write(tmp_path) == [draft.parent]


def test_another_machines_draft_and_an_older_versions_stay_for_a_day(tmp_path):
    other, older = tmp_path / f"{drafts.DRAFT}1-ab", tmp_path / f"{drafts.DRAFT}ab"
    other.mkdir(), older.mkdir()
    (other / drafts.LOCK).write_text("on another")
    assert len(after_a_write(tmp_path)) == 2
    os.utime(other, (0, 0)), os.utime(older, (0, 0))
    assert after_a_write(tmp_path) == [other]  # in which a file is still new
    os.utime(other / drafts.LOCK, (0, 0))
    assert after_a_write(tmp_path) == []
