"""Sets that need no Blender, and observers who follow a script."""

import hashlib
import json
import random

from footslip_addon.experiment.protocol import make_protocol
from footslip_addon.experiment.server.api import StudyApi
from footslip_addon.experiment.server.validation import PLAYBACK
from footslip_addon.experiment.sets import open_set
from footslip_addon.experiment.store import database_of, reading
from footslip_addon.study.run.folder import MANIFEST, SetFolder
from footslip_addon.study.spec.experiment import publishable, settings_in
from footslip_addon.study.spec.reader import read_study
from footslip_addon.study.spec.writer import presets

from .studies import written

VERSIONS = {"footslip": "0.1.0", "blender": "4.3.2"}
SMOOTH = dict.fromkeys(PLAYBACK, 0) | {"response_ms": 700, "frames": 60, "pixel_ratio": 1}
SMOOTH |= {"clip_width": 480, "clip_height": 360, "window_width": 1280, "window_height": 720}
CALIBRATED = {"pixels_per_mm": 3.6, "distance_mm": 600, "fullscreen": 1}


def preset(name, *edits):
    text = presets()[name].read_text(encoding="utf-8")
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return text


def asking(question):
    """An edit for `preset`, which gives `quick` a question whose Yes counts."""
    return "\n[experiment]\n", f'\n[experiment]\nquestion = "{question}"\nseen = "Yes"\n'


def _clips(study, width=480, height=360):
    keys = [
        hashlib.sha256(repr(sorted(cell.values.items())).encode()).hexdigest()[:20]
        for cell in study.cells
    ]
    return [
        {"factors": cell.factors, "file": SetFolder.name_of(key), "width": width, "height": height}
        | {"settings": cell.values}
        for cell, key in zip(study.cells, keys, strict=True)
    ]


def protocol_of(folder, text):
    return planned_without_motion(read_study(written(folder, text)))


def planned_without_motion(study):
    clips = [clip | {"sha256": None, "seconds": 2.0} for clip in _clips(study)]
    return make_protocol(study.title, clips, settings_in(study.tables)[0])


def unrendered_set(folder, text, video=lambda _: b"", frames=60, size=(480, 360)):
    """folder/set, from folder/study.toml. Each clip is `video(index)` with a box that names it."""
    study, made = read_study(written(folder, text)), SetFolder(folder / "set")
    made.claim(study.path, VERSIONS, force=False)
    clips = _clips(study, *size)
    for index, clip in enumerate(clips):
        key = clip["file"][6:-4]
        (folder / "draft").write_bytes(video(index) + b"\0\0\0\x1cfree" + key.encode())
        made.receive(key, folder / "draft", {}, 0)
        clip |= {"sha256": made.record(key)["sha256"], "frames": frames, "fps": 30}
        clip |= {"engine": "cycles", "samples": 8, "device": "CPU", "notes": []}
    made.set_aside({clip["file"][6:-4] for clip in clips})
    manifest = {"version": 1, "title": study.title, "study": study.path.name, "complete": True}
    manifest |= {"design": study.digest, **publishable(study.tables), "versions": VERSIONS}
    manifest |= {"engine": "cycles", "device": "CPU", "notes": [], "clips": clips, "missing": []}
    (made.path / MANIFEST).write_text(json.dumps(manifest))
    return made.path


def api_of(folder):
    return StudyApi(database_of(folder), open_set(folder).protocol(), lambda _: None)


def answer_to(view, token, answer):
    trial = view["trial"]
    playback = SMOOTH | CALIBRATED | {"played": len(trial["clips"]) + len(trial["references"])}
    return {"token": token, "number": view["number"], "answer": answer, "playback": playback}


def any_answer(protocol, trial, draws):
    rules, count = protocol["rules"], len(trial["clips"])
    if rules["task"] == "rating":
        ratings = [draws.randint(rules["lowest"], rules["highest"]) for _ in rules["scales"]]
        return {"ratings": ratings, "higher": draws.randrange(2) if rules["compare"] else None}
    return draws.sample(range(count), count) if rules["task"] == "sorting" else draws.randrange(2)


def take_part(folder, name, replies=None, playback=None):
    """Through what the server does with requests, guessing every answer."""
    api, draws = api_of(folder), random.Random(name)
    protocol = open_set(folder).protocol()
    begun = api.respond("begin", {"participant": name, "consent": True})
    token, view = begun["token"], begun["view"]
    while view["trial"]:
        answer = any_answer(protocol, view["trial"], draws)
        given = answer_to(view, token, answer)
        given["playback"] |= playback or {}
        view = api.respond("answer", given)["view"]
    if replies:
        api.respond("questionnaire", {"token": token, "answers": replies})


def stored(folder):
    """Each participant's session, protocol and trials."""
    with reading(database_of(folder)) as store:
        return {
            each.participant: (each, store.protocol(each.edition), store.trials(each))
            for each in store.sessions()
        }
