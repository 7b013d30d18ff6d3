"""Whole sessions in other languages, with a calibrated display, in a real browser."""

import csv
import math
import re
from contextlib import contextmanager

import pytest

from footslip_addon.cli.main import main
from footslip_addon.study.language.sentences import shipped_sentences

from ...support.browser import Participant, grey_set, needs_player, serving
from ...support.calibration import Reader
from ...support.experiments import stored
from ..jatos.stand_in import jatos

pytestmark = needs_player

GERMAN = """version = 2
inject.front = [0, 30]
[experiment]
language = "de"
text.agree = "Ich <b>willige</b> ein"
fullscreen = true
degrees = 12
gap = 0
repeats = 1
practice = 1
questions = [{ name = "h", text = "Größe?", number = true, lowest = 0.5, required = true }]"""
JAPANESE = """version = 2
inject.front = 10
[experiment]
language = "ja"
task = "rating"
gap = 0
repeats = 1
practice = 0
questions = [{ name = "n", text = "名前" }, { name = "t", text = "気温", number = true }]"""


def words(text):
    return set(re.findall(r"[^\W\d]{2,}", re.sub(r"\{\w+\}", "", text).casefold()))


def width_for(degrees, distance_mm, pixels_per_mm):
    return 2 * distance_mm * math.tan(math.radians(degrees / 2)) * pixels_per_mm


@contextmanager
def local(folder):
    with serving(folder) as server:
        yield f"{server.address}?id=5f3c"


@contextmanager
def online(folder):
    assert main(["study", "export", str(folder), "--format", "jatos"]) == 0
    with jatos(folder / "results/study.jzip") as run:
        yield run.address
    (data := folder / "data.txt").write_text("".join(run.results), encoding="utf-8")
    assert main(["study", "import", str(folder), str(data)]) == 0


@pytest.mark.parametrize("host", [local, online])
def test_a_calibrated_german_session_has_no_english(host, context, tmp_path):
    folder = grey_set(tmp_path, GERMAN)
    with host(folder) as address:
        person = Reader(Participant(context, address, None).page, "de")
        source = re.sub(r"(?s)<(script|style).*?</\1>|<.*?>", " ", person.source(address))
        assert "Die Studie wird geladen" in source
        person.choose("Ich <b>willige</b> ein")
        person.choose(person.said["fullScreen"])
        if host is local:
            person.calibrate(None, [500] * 5).sees("cardImplausible").choose_key("measureAgain")
            person.calibrate(4, [300, 500, 500, 500, 700]).sees("distanceImplausible")
            person.choose_key("measureAgain")
        person.calibrate(4, [500] * 5).sees("distance", distance=50).choose_key("continue")
        person.sees("instructionsTitle").choose_key("continue")
        person.sees("practice").choose_key("continue").answer("f")
        person.sees("rightTitle").page.reload()
        person.choose_key("thatIsMe").choose_key("fullScreen")
        person.sees("instructionsTitle").choose_key("continue")
        person.sees("start").choose_key("continue").answer("j").answer("f")
        person.sees("questionsTitle")
        assert person.refusal("") == person.said["answerNeeded"]
        assert person.refusal("1.750") == person.said["numberNeeded"]
        assert person.refusal("0,4") == "0,5 oder mehr"
        person.page.fill("input", "1,75")
        person.choose_key("continue").sees("thanks")
        assert person.page.get_attribute("html", "lang") == "de"
    german = words(" ".join(shipped_sentences("de").values()) + " Größe willige")
    assert words(" ".join([source, *person.read])) - german == set()

    session, _, trials = stored(folder)["5f3c"]
    assert session.questionnaire == {"h": 1.75}
    assert [trial["score"] for trial in trials] == [1, 0, 1]
    assert main(["study", "export", str(folder)]) == 0
    with (folder / "results/trials.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["answer"] for row in rows] == ["Ja", "Nein", "Ja"]
    for row in rows:
        assert float(row["clip_width"]) == pytest.approx(width_for(12, 500, 4), rel=0.01)
        assert float(row["clip_degrees"]) == pytest.approx(12, abs=0.03)
        assert float(row["distance_mm"]) == pytest.approx(500, abs=5)
        assert row["fullscreen"] == "1"


def test_a_window_too_small_for_the_angle_says_how_near_to_sit(context, tmp_path):
    text = "version = 2\ninject.front = [0, 30]\n[experiment]\ndegrees = 30\npractice = 0"
    with local(grey_set(tmp_path, text)) as address:
        person = Reader(Participant(context, address, None).page, "en").choose_key("agree")
        # In 1280×720 a clip of 4:3 can be 875 px wide, and nine tenths of 30° is that at 454 mm.
        person.calibrate(4, [600] * 5).sees("tooFar", distance=45).choose_key("measureAgain")
        person.calibrate(4, [440] * 5).choose_key("continue").sees("instructionsTitle")
        lower = {"width": 1280, "height": 600, "screenWidth": 1280, "screenHeight": 720}
        lower |= {"deviceScaleFactor": 1, "mobile": False}
        context.new_cdp_session(person.page).send("Emulation.setDeviceMetricsOverride", lower)
        person.sees("tooSmallTitle")


def test_an_ime_can_rate_and_type(context, tmp_path):
    with local(folder := grey_set(tmp_path, JAPANESE)) as address:
        person = Reader(Participant(context, address, None).page, "ja").choose_key("agree")
        keys = context.new_cdp_session(person.page)

        def press_in_ime(code):
            event = {"key": "Process", "code": code, "windowsVirtualKeyCode": 229}
            keys.send("Input.dispatchKeyEvent", event | {"type": "rawKeyDown"})

        person.sees("instructionsTitle").choose_key("continue")
        person.sees("start").choose_key("continue").page.wait_for_selector(".response.open")
        press_in_ime("Digit5")
        person.choose_key("continue").sees("questionsTitle")
        keys.send(
            "Input.imeSetComposition", {"text": "やま", "selectionStart": 2, "selectionEnd": 2}
        )
        keys.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "code": "Enter"})
        assert person.page.evaluate("document.activeElement.name") == "q0"
        keys.send("Input.insertText", {"text": "山"})
        person.page.fill("[name=q1]", "ー１２。５")  # noqa: RUF001
        person.choose_key("continue").sees("thanks")
    session, _, (trial,) = stored(folder)["5f3c"]
    assert (trial["score"], session.questionnaire) == (5, {"n": "山", "t": -12.5})
