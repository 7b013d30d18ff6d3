"""A set that a release rendered is still done, and its bakes are still found."""

import os
import shutil
import subprocess

import pytest

from .readings import blender_version_only, digests, read_json, read_table, run
from .recorded import UNPINNED, assert_kept, unpinned

CONTENTS = ("clips/*", "unused/*", "records/*", "bakes/*", "results/*")


@pytest.mark.parametrize("name", ["kinds", "gliding"])
def test_a_set_counts_as_done(release, same_version, name):
    folder = release / "sets" / name
    manifest, table = read_json(folder / "manifest.json"), read_table(folder / "manifest.csv")
    contents = digests(folder, *CONTENTS)
    for derived in ("manifest.json", "manifest.csv"):
        (folder / derived).unlink()

    # A set is pinned to the version that began it, so a later one must refuse it and leave it be.
    with blender_version_only(manifest["versions"]["blender"]):
        study = folder.with_suffix(".toml")
        run("study", "render", study, "-o", folder, status=0 if same_version else 2)

    assert digests(folder, *CONTENTS) == contents
    if same_version:
        assert_kept(manifest | {"notes": UNPINNED}, read_json(folder / "manifest.json"))
        assert_kept(table, read_table(folder / "manifest.csv"))
        gallery = (folder / "gallery.html").read_text(encoding="utf-8")
        assert all(clip["file"] in gallery for clip in manifest["clips"])


def has_blender(version):
    program = os.environ.get("FOOTSLIP_BLENDER") or shutil.which("blender")
    said = program and subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    return f"Blender {version}" in (said or "")


def test_lost_clips_are_rendered_from_the_bakes_that_are_there(release, same_version):
    folder = release / "sets/kinds"
    manifest, bakes = read_json(folder / "manifest.json"), digests(folder, "bakes/*")
    if not (same_version and has_blender(manifest["versions"]["blender"])):
        pytest.skip(f"the bakes are named for {manifest['versions']}")
    baked = [clip for clip in manifest["clips"] if "fabric" in clip or "impostor" in clip]
    assert {name.partition("-")[0] for name in bakes} == {"bakes/cloth", "bakes/impostor"}
    for clip in baked:
        (folder / clip["file"]).unlink()

    run("study", "render", folder.with_suffix(".toml"), "-o", folder, "--workers", 1)

    assert digests(folder, "bakes/*") == bakes
    assert all((folder / clip["file"]).is_file() for clip in baked)
    then = unpinned(manifest, {"notes", "sha256", "bytes", "device"})
    assert_kept(then, read_json(folder / "manifest.json"), tolerance=0.05)
