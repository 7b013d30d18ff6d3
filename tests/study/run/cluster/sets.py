"""Tiny studies, and what became of them."""

import json

AWKWARD = "-a b'c\"d $(false) `false` %j%% #é\t;*hetjob"


def study_text(clips, size="64x48", fps=3, more=""):
    return (
        f'version = 2\n{more}\n[render]\nengine = "cycles"\ndevice = "cpu"\nsize = "{size}"\n'
        f"fps = {fps}\nseconds = 1\n[factors]\ninject.front = {[k / 10 for k in range(clips)]}\n"
    )


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_bytes())


def digests(folder):
    manifest = manifest_of(folder)
    assert manifest["complete"]
    return {clip["file"]: clip["sha256"] for clip in manifest["clips"]}
