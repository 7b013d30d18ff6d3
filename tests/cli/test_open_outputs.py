"""Outputs over files that are open, which Windows will neither rename nor replace."""

import errno
from pathlib import Path

import pytest

from footslip_addon.cli.main import main
from footslip_addon.errors import FootslipError
from footslip_addon.files import write_json
from footslip_addon.render.render_jobs import Output
from footslip_addon.study.run.folder import SetFolder


@pytest.fixture
def held(monkeypatch, tmp_path):
    """The names of the files that are open."""
    names, replace = set(), Path.replace

    def as_on_windows(file, place):
        if any(each.exists() and each.name in names for each in (file, place)):
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(file, place)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.chdir(tmp_path)
    return names


def written(texts):
    for name, text in texts.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    return list(map(Path, texts))


def contents(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_a_video_is_kept_beside_the_one_that_is_playing(held):
    held.add("walk.mp4")
    *_, draft = written({"out/walk.mp4": "old", "out/walk-new.mp4": "mine", "scratch/video": "new"})
    with pytest.raises(FootslipError, match=r"may have it open.* kept as out.walk-new-2\.mp4$"):
        Output(Path("out/walk.mp4")).receive([draft], draft.parent)
    assert contents("out") == {"walk.mp4": "old", "walk-new.mp4": "mine", "walk-new-2.mp4": "new"}


@pytest.mark.parametrize("name", ["0001.png", "0002.png", "0003.png"])
def test_the_old_frames_and_the_new_both_stay_whole(held, name):
    held.add(name)
    written({f"out/000{number}.png": f"old {number}" for number in (1, 2, 3)})
    before, drafts = contents("out"), written({"scratch/a": "new 1", "scratch/b": "new 2"})
    with pytest.raises(FootslipError, match=rf"{name}: .* kept in out.new$"):
        Output(Path("out")).receive(drafts, Path("scratch"))
    assert contents("out") == before | {"new/0001.png": "new 1", "new/0002.png": "new 2"}


def test_a_sets_clip_is_not_rendered_again(held):
    held.add("key.mp4")
    folder, (draft,) = SetFolder(Path("set")), written({"set/video": "new"})
    written({"set/clips/key.mp4": "damaged"})
    with pytest.raises(FootslipError, match=r"kept as set.unused.key\.mp4$"):
        folder.receive("key", draft, {}, 1)
    assert not folder.record("key")
    held.clear()
    folder.bring_back(["key"])
    assert folder.record("key") and contents("set/clips") == {"key.mp4": "new"}


def test_a_motion_is_kept_and_a_record_is_not(held, walk_file, capsys):
    held.update(["a.bvh", "a.json"])
    written({"out/a.bvh": "old", "out/a.json": "old"})
    assert main(["convert", str(walk_file), "-o", "out/a.bvh", "--force"]) == 2
    assert "a-new.bvh" in capsys.readouterr().err
    with pytest.raises(FootslipError):
        write_json(Path("out/a.json"), {})
    starts = {name: text[:9] for name, text in contents("out").items()}
    assert starts == {"a.bvh": "old", "a.json": "old", "a-new.bvh": "HIERARCHY"}
