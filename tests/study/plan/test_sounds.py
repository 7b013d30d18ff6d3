"""Which one sound the clips of a prompt get, and what is said when they get none."""

from pathlib import Path

import numpy as np
import pytest

from footslip_addon.study.plan import sounds
from footslip_addon.study.plan.sounds import Prompt, soundtracks
from footslip_addon.study.plan.videos import Video
from footslip_addon.study.spec.compare.prompts import Comparison

SPEECH, OTHER = np.random.default_rng(1).uniform(0, 0.3, (2, 60))
SILENCE = np.zeros(60)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def chosen(*loudness, sound=True, files=None):
    """The file of each prompt's sound, the notes and the faults. One prompt's videos agree."""
    prompts = {}
    for name, own in {"p": loudness, "q": [OTHER] * len(loudness)}.items():
        videos = {
            f"{name}{k}.mp4": Video(8, 8, len(each), 10, list(each), "")
            for k, each in enumerate(own)
        }
        prompts[name] = Prompt(6.0, videos)
        for file in videos:
            Path(file).write_text(file)
    tracks, notes, faults = soundtracks(Comparison({}, True, sound, files or {}, [], []), prompts)
    return [track.file for track in tracks.values()], " ".join(notes), faults


def test_videos_with_one_sound_keep_that_of_the_longest():
    files, notes, _ = chosen(0.5 * SPEECH[:40], SPEECH + 0.1 * OTHER)
    assert files == ["p1.mp4", "q0.mp4"] and "not that of" not in notes
    assert chosen(SPEECH, SPEECH, sound=False) == ([], "", [])


@pytest.mark.parametrize("other", [OTHER, SPEECH[2:], SILENCE], ids=["other", "early", "none"])
def test_where_no_one_sound_serves_all_are_silent_and_a_note_says_so(other):
    files, notes, _ = chosen(SPEECH, other)
    assert not files and notes.startswith("The clips are silent") and "method for p." in notes


def test_a_given_sound_is_checked_against_the_videos_and_must_be_heard(monkeypatch):
    found = [{"loudness": list(SPEECH)}, {"loudness": list(SILENCE)}]
    monkeypatch.setattr(sounds, "probed", lambda *_: found)
    given = {"p": Path("p0.mp4"), "q": Path("q1.mp4")}
    files, notes, faults = chosen(SPEECH, SILENCE, SPEECH[2:], files=given)
    assert files == ["p0.mp4", "q1.mp4"] and "is not that of p2.mp4, or" in notes
    assert faults == ["q1.mp4: no sound is heard in it"]
