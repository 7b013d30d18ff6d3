"""Against a stand-in for JATOS that follows its documentation. No real JATOS takes part."""

import json
import random
import uuid
import zipfile
from types import SimpleNamespace

import pytest

from footslip_addon.cli.main import main
from footslip_addon.experiment.jatos.archive import for_page
from footslip_addon.experiment.session.session import Session
from footslip_addon.study.spec.writer import presets

from ...support.browser import Participant, grey_set, needs_player
from ...support.experiments import any_answer, preset, protocol_of, stored, unrendered_set
from .stand_in import PROLIFIC, jatos

pytestmark = needs_player

STUDY = """version = 2
title = "<b>Gliding</b>"
inject.front = [0, 10, 20, 30]
[experiment]
gap = 0
practice = 1
procedure = "staircase"
reversals = 2
questions = [{ text = "Age?", number = true }]"""
DONE = "https://recruiter.test/complete?cc=C0DE"


def export(folder):
    assert main(["study", "export", str(folder), "--completion-url", DONE]) == 0
    return folder / "results/study.jzip"


def read_back(folder, text):
    (folder / "data.txt").write_bytes(text.encode())
    return main(["study", "import", str(folder), str(folder / "data.txt")])


@pytest.fixture(scope="module")
def online(browser, tmp_path_factory):
    """One participant's run, with a reload, a reply that got lost and a line that did."""
    folder = grey_set(tmp_path_factory.mktemp("online"), STUDY)
    with jatos(archive := export(folder)) as server, browser.new_context() as context:
        person = Participant(context, server.address, None, lambda p: "fj"[p.watched[0] < 2])
        person.replies = ["4", "2", "Enter"]
        person.go(trials=2)
        server.mishaps += ["unheard"]
        person.go(trials=4)
        server.mishaps += ["lost"] * 100
        person.act("trial")
        person.page.wait_for_selector("#banner")
        person.page.evaluate("localStorage.clear()")
        person.page.goto("about:blank")
        server.mishaps.clear()
        person.page.goto(server.address)
        person.go()
        with person.page.expect_response("**/publix/end"):
            pass
    assert server.ended == ["finished"] and server.batch == {"footslip": 1}
    return SimpleNamespace(archive=archive, results=server.results, person=person)


def test_the_archive_has_what_jatos_requires_and_nothing_that_names_a_condition(online):
    with zipfile.ZipFile(online.archive) as archive:
        (top,) = [name for name in archive.namelist() if "/" not in name]
        about = json.loads(archive.read(top))
        study, (component,) = about["data"], about["data"]["componentList"]
        assert top.endswith(".jas") and about["version"] == "3"
        assert {name.split("/")[0] for name in archive.namelist()} == {top, study["dirName"]}
        page = archive.read(f"{study['dirName']}/{component['htmlFilePath']}").decode()
        assert '<script defer src="jatos.js"></script>' in page.partition("</head>")[0]
        public = archive.read(f"{study['dirName']}/study.json").decode()
    assert "inject.front" not in public and "Gliding" not in public
    assert len({uuid.UUID(each["uuid"]) for each in (study, component, *study["batchList"])}) == 3
    assert (study["title"], study["endRedirectUrl"]) == ("bGliding/b", DONE)
    assert component["reloadable"]


@pytest.mark.parametrize("form", ["text", "archive", "windows"])
def test_results_come_back_whole_and_only_once(form, online, tmp_path, capsys):
    folder, file = grey_set(tmp_path, STUDY), tmp_path / "results.jrzip"
    if form == "archive":
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("metadata.json", "{}")
            for k, data in reversed(list(enumerate(online.results))):
                archive.writestr(f"study_result_41/comp-result_{k}/data.txt", data)
    else:
        text = "\n".join(online.results)
        file.write_text(
            text, "utf-8-sig" if form == "windows" else None, newline="\r\n" * (form != "text")
        )
    for _ in range(2):
        assert main(["study", "import", str(folder), str(file)]) == 0
    said = capsys.readouterr()
    assert said.out.endswith("0 new trials of 0 participants\n") and not said.err
    ((session, _, trials),) = stored(folder).values()
    assert [(t["clips"], t["answer"]) for t in trials] == [
        (seen["watched"], "fj".index(seen["keys"])) for seen in online.person.trials
    ]
    assert "".join(online.results).count('"kind":"answer"') > len(trials)
    assert session.finished and session.questionnaire == {"Age?": 42}
    assert session.participant == "5f3c" and session.details.items() >= PROLIFIC.items()


def test_a_growing_export_adds_what_is_new_and_says_what_is_amiss(online, tmp_path, capsys):
    folder, text = grey_set(tmp_path, STUDY), "".join(online.results)
    lines, visit = text.splitlines(keepends=True), json.loads(text.partition("\n")[0])["visit"]
    assert read_back(folder, "".join(lines[:3]) + lines[3][:40]) == 0
    assert "damaged or not Footslip's: 1" in capsys.readouterr().err
    assert not stored(folder)["5f3c"][0].finished
    read_back(folder, text.replace(visit, "again").replace('"clips":[', '"clips":[9,', 1))
    assert "5f3c (2) is read only in part. Trial 1 does not have" in capsys.readouterr().err
    read_back(folder, text)
    assert len(stored(folder)["5f3c"][2]) == len(online.person.trials)
    read_back(folder, text.replace(visit, "once more"))
    assert "had finished the study before" in capsys.readouterr().err
    assert list(stored(folder)) == ["5f3c", "5f3c (2)"]


def test_someone_who_began_again_is_one_person(online, tmp_path, capsys):
    folder, text = grey_set(tmp_path, STUDY), "".join(online.results)
    lines, visit = text.splitlines(keepends=True), json.loads(text.partition("\n")[0])["visit"]
    read_back(folder, "".join(lines[:5]))
    read_back(folder, text.replace(visit, "again"))
    assert main(["study", "analyze", str(folder), "--unfinished"]) == 0
    results = json.loads((folder / "results/results.json").read_text())
    assert results["n"] == 1 and "began again as 5f3c (2)" in results["exclusions"][0]["cause"]
    assert main(["study", "analyze", str(folder), "--exclude", "5F3C"]) == 2
    assert "5f3c (2) was named" in capsys.readouterr().err


def test_other_results_are_not_taken(online, tmp_path, capsys):
    folder = unrendered_set(tmp_path, preset("quick"))
    assert read_back(folder, '{"trial_type": "html"}\n') == 2
    assert "no result data of a Footslip study" in capsys.readouterr().err
    assert read_back(folder, "".join(online.results)) == 2
    assert "of another study" in capsys.readouterr().err
    assert stored(folder) == {}


@pytest.mark.parametrize("name", presets())
def test_micropython_gives_the_trials_that_cpython_does(name, online, context, tmp_path):
    text = preset(name)
    if "sorting" not in name:
        text = text.replace("\ncatch = ", "\n# ").replace("[experiment]", "[experiment]\ncatch = 5")
    protocol, draws = protocol_of(tmp_path, text), random.Random(name)
    session = Session(protocol, seed := draws.getrandbits(32), 5)
    while session.trial:
        session.record(any_answer(protocol, session.trial, draws))
    script = """async ([exported, given]) => {
        const call = await (await import("./python.js")).python(exported);
        return call("s = Session(protocol, *given); result = [s.answered, s.files()]", given);
    }"""
    with jatos(online.archive) as server:
        page = Participant(context, server.address, None).page
        given = [seed, 5, [trial["answer"] for trial in session.answered]]
        trials, files = page.evaluate(script, [for_page(protocol, "name"), given])
    assert trials == session.answered
    assert files == session.files()
