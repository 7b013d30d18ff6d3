"""Paired comparisons that need no motion and no Blender."""

import hashlib
import json

from footslip_addon.experiment.protocol import make_protocol
from footslip_addon.study.run.folder import MANIFEST, SetFolder
from footslip_addon.study.spec.experiment import Experiment

from .experiments import VERSIONS


def _clips(methods, prompts, size=(480, 360)):
    methods = [f"method{k}" for k in range(methods)] if isinstance(methods, int) else methods
    return [
        {"factors": {"method": method, "prompt": f"p{k:03}"}, "settings": {}}
        | {"file": SetFolder.name_of(hashlib.sha256(f"{method} {k}".encode()).hexdigest()[:20])}
        | {"prompt_text": f"A person takes {k} steps.", "width": size[0], "height": size[1]}
        for method in methods
        for k in range(prompts)
    ]


def comparison(methods, prompts, seconds=2.0, **experiment):
    """A protocol. `methods` is their names or their number, and `prompts` is a number."""
    clips = [clip | {"sha256": None, "seconds": seconds} for clip in _clips(methods, prompts)]
    return make_protocol("Comparison", clips, Experiment(task="paired", **experiment))


def comparison_set(folder, methods, prompts, video=lambda _: b"", edit=lambda _: {}, **experiment):
    """folder/set, without a study file. `edit(clip)` gives keys to change in that clip."""
    made, clips = SetFolder(folder / "set"), _clips(methods, prompts)
    made.claim(folder / "study.toml", VERSIONS, force=False)
    for clip in clips:
        clip |= {"frames": 60, "fps": 30, "engine": "cycles", "samples": 8, "device": "CPU"}
        clip |= {"notes": []} | edit(clip)
        key = clip["file"][6:-4]
        (folder / "draft").write_bytes(video(clip) + b"\0\0\0\x1cfree" + key.encode())
        made.receive(key, folder / "draft", {}, 0)
        clip["sha256"] = made.record(key)["sha256"]
    manifest = {"version": 1, "title": "Comparison", "study": "study.toml", "complete": True}
    manifest |= {"experiment": {"task": "paired", **experiment}, "versions": VERSIONS}
    manifest |= {"engine": "cycles", "device": "CPU", "notes": [], "clips": clips, "missing": []}
    (made.path / MANIFEST).write_text(json.dumps(manifest))
    return made.path
