"""What a participant sees when JATOS refuses, or when they decline. In real Chromium."""

import json

import pytest

from footslip_addon.cli.main import main

from ...support.browser import grey_set, needs_player
from ...support.devices import PHONE, every_way, visitor
from ...support.experiments import stored
from .stand_in import jatos

pytestmark = needs_player
STUDY = "inject.front = [0, 30]\n[experiment]\ngap = 0\npractice = 0"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = grey_set(tmp_path_factory.mktemp("refusing"), STUDY)
    done = "https://app.prolific.com/submissions/complete?cc=C0DE"  # which is never opened
    assert main(["study", "export", str(folder), "--completion-url", done]) == 0
    return folder / "results/study.jzip"


def answered(run):
    lines = map(json.loads, "".join(run.results).splitlines())
    return [line["number"] for line in lines if line["kind"] == "answer"]


@every_way
def test_no_answer_is_lost_to_403_413_or_the_next_person_declining(way, browser, archive):
    with jatos(archive, {"id": way[0]}) as run, visitor(browser, *way) as person:
        person.page.goto(run.address)
        person.to_a_trial("I agree")
        run.active = False
        person.answer()
        person.sees("refused to save your last step", "jatos-403")
        run.active = True
        person.choose("Try again")
        person.at_a_trial()
        assert answered(run) == [0]

        run.most_result = len(run.results[-1])
        run.too_large = 400 if person.means == "keyboard" else 413
        person.answer()
        person.sees("reached its size limit", "jatos-413")
        person.choose("Reload the page")
        person.choose("That is me")
        person.sees("Instructions")
        assert answered(run) == [0, 1]

        run.parameters, before = {}, "".join(run.results)
        person.page.reload()
        person.choose("Use another ID")
        person.enter("next")
        person.choose("I do not agree")
        person.sees("return your submission", "declined")
        person.wait(60)
        person.page.evaluate("fetch('study.json').then((reply) => reply.ok)")  # after any other
        assert ("".join(run.results), run.ended, run.batch) == (before, [], {"footslip": 1})
    folder = archive.parents[1]
    (folder / "data.txt").write_text(before, encoding="utf-8")
    assert main(["study", "import", str(folder), str(folder / "data.txt")]) == 0
    assert len(stored(folder)[way[0]][2]) == 2


def test_a_run_that_does_not_load_or_is_open_twice_or_has_a_full_session(browser, archive):
    with jatos(archive) as run, visitor(browser, "keyboard", PHONE) as person:
        run.active, run.most_session = False, 0
        person.page.goto(run.address)
        person.sees("could not be loaded", "jatos-not-loaded")
        run.active = True
        person.choose("Reload the page")
        person.to_a_trial("I agree")
        person.page.evaluate("jatos.invalid = true")
        person.answer()
        person.sees("may be open in another tab", "jatos-invalid")
        person.choose("Reload the page")
        person.choose("That is me")
        person.sees("Instructions")
        assert (answered(run), run.session) == ([0], {})
