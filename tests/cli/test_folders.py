import json
from pathlib import Path

import pytest

from footslip_addon.formats.catalogue import SUFFIXES
from footslip_addon.render.render_jobs import IMPOSTOR_FILES

from ..support.samples import walk_text


def fill(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(walk_text())


def within(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def test_a_folder_gives_its_captures_in_order_and_once(footslip):
    fill("in/b.bvh", "in/C.BVH", "in/a/z.Bvh", "in/d.bvh/e.bvh")
    fill("in/notes.txt", "in/._b.bvh", "in/.cache/f.bvh")
    status, out, err = footslip("inspect --json walk.bvh in in/b.bvh")
    files = [Path(json.loads(line)["file"]).as_posix() for line in out.splitlines()]
    assert files == ["walk.bvh", "in/a/z.Bvh", "in/b.bvh", "in/C.BVH", "in/d.bvh/e.bvh"]
    assert (status, err) == (0, "")


@pytest.mark.parametrize("command", ["inspect --report out/a.html", "clean -o out"])
def test_an_empty_folder_is_an_error_that_does_not_stop_the_rest(command, footslip):
    fill("empty/notes.txt")
    message = f"footslip: empty: the folder has no motion files ({SUFFIXES})\n"
    assert footslip(f"{command} empty") == (2, "", message)
    assert not Path("out").exists()
    status, _, err = footslip(f"{command} empty walk.bvh")
    assert (status, message in err, len(within("out"))) == (2, True, 1)


def test_clean_keeps_sub_folders(footslip):
    fill("in/a.bvh", "in/day 2/a.bvh", "in/day 2/B.BVH")
    assert footslip("clean in walk.bvh -o out")[0] == 0
    assert within("out") == ["a.bvh", "day 2/B.BVH", "day 2/a.bvh", "walk.bvh"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("clean in -o in --force", "never overwritten"),
        ("clean in -o in/sub --force", "never overwritten"),
        ("clean in other -o out", "overwrite each other"),
        ("clean other -o out.bvh", "need a folder"),
        ("inject other -o out --front 20", "other: "),
    ],
)
def test_a_folder_that_cannot_be_edited_is_left_alone(line, cause, footslip):
    fill("in/a.bvh", "in/sub/a.bvh", "other/A.bvh")
    before = {name: Path(name).read_bytes() for name in within(".")}
    status, out, err = footslip(line)
    assert (status, out, cause in err) == (2, "", True)
    assert {name: Path(name).read_bytes() for name in within(".")} == before


def test_an_output_that_lands_on_a_file_found_in_a_folder_is_refused(footslip):
    fill("in/a.bvh", "in/in/a.bvh")
    status, _, err = footslip("clean in -o . --force")
    assert (status, "never overwritten" in err) == (2, True)
    assert Path("in/a.bvh").read_text() == walk_text()


def test_an_output_through_a_folder_that_is_yet_to_be_made_is_guarded(footslip, walk_file):
    other = walk_file.with_name("other.bvh")
    other.write_text("kept")
    before = walk_file.read_bytes()
    assert "never overwritten" in footslip("clean walk.bvh -o new/../walk.bvh --force")[2]
    assert "never overwritten" in footslip("clean walk.bvh -o new/.. --force")[2]
    assert "already exists" in footslip("clean walk.bvh -o new/../other.bvh")[2]
    assert (walk_file.read_bytes(), other.read_text()) == (before, "kept")


@pytest.mark.parametrize("output", ["d/out", "d/new/../out", "link/out"])
def test_an_output_folder_within_the_input_is_not_searched_the_next_time(output, footslip):
    fill("d/a.bvh")
    Path("link").symlink_to("d")
    line = f"convert d -o {output} --format bvh"
    first = footslip(line)
    assert first[0] == 0 and footslip(f"{line} --force") == first
    assert "already exists" in footslip(line)[2]
    assert within("d") == ["a.bvh", "out/.made-by-footslip", "out/a.bvh"]
    for named in ("d/out", "d d/out/a.bvh"):
        assert footslip(f"convert {named} -o {output} --format bvh --force")[0] == 2


@pytest.mark.parametrize(
    "line",
    [
        "clean walk.bvh -o {}.bvh",
        "convert walk.bvh -o {}.bvh",
        "inject walk.bvh --speed 1.1 -o {}.bvh",
        "edit smooth walk.bvh -o {}.bvh",
        "edit join other.bvh walk.bvh -o {}.bvh",
        "retarget walk.bvh --to other.bvh -o {}.bvh",
        "retarget other.bvh --to walk.bvh -o {}.bvh",
        "retarget walk.bvh --to other.bvh -o a.bvh --save-map {}.toml",
        "inspect walk.bvh --report {}.html",
        "inspect walk.bvh --table {}.csv",
        "render walk.bvh -o {}.mp4",
        "walk -o {}.bvh",
        "hop -o {}.bvh",
        "study new quick -o {}.toml",
    ],
)
def test_no_other_name_for_a_file_gets_past_the_guards(line, footslip):
    """A hard link is, to the system, what another letter case is on Windows and macOS."""
    fill("other.bvh", "deep/er/a.txt")
    suffix = line.rpartition("{}")[2]
    Path("link").symlink_to("deep/er")
    Path(f"soft{suffix}").symlink_to("walk.bvh")
    Path(f"WALK{suffix}").hardlink_to("walk.bvh")
    for name in ("new/../WALK", "new/../soft", "link/../../WALK"):
        if "walk.bvh" in line:
            assert "never overwritten" in footslip(line.format(name), "--force")[2]
        else:
            assert "already exists" in footslip(line.format(name))[2]
    assert Path("walk.bvh").read_text() == walk_text() and not Path("new").exists()


@pytest.mark.parametrize(
    ("line", "old"),
    [
        ("render walk.bvh -o new/../old.mp4", "old.mp4"),
        ("render walk.bvh -o new/../old", "old/0001.png"),
        ("crowd walk.bvh -o new/../old.png", "old_0001.png"),
        ("impostor walk.bvh -o new/../old", f"old/{IMPOSTOR_FILES[0]}"),
        ("demo -o new/../old", "old/demo.mp4"),
    ],
)
def test_a_render_is_guarded_by_any_path(line, old, footslip):
    fill(old)
    assert "already exists" in footslip(line)[2]
