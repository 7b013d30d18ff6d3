import re
from html.parser import HTMLParser

from ...support.experiments import preset, unrendered_set
from ..observers import add_participant, logistic, saying, sharp

HOSTILE = "<img src=x onerror=a()></svg></script>$\\frac{$ &amp; 跳"
ODD_STUDY = f"""
title = '{HOSTILE}'
[experiment]
question = '{HOSTILE}'
answers = ['{HOSTILE}', "No"]
seen = '{HOSTILE}'
questions = [{{ name = "free", text = '{HOSTILE}' }}, {{ text = "age", number = true }}]
[analysis]
paper = '{HOSTILE}'
findings = ['{HOSTILE}']
published = [{{ value = 21, jnd = 7 }}, {{ where.gone = 1, value = 3 }}]
[factors]
_level = [{{ name = "$a^$<b>", stage = "grid" }}, {{ name = "$x$ \\u0007跳", stage = "plain" }}]
participants = [{{ name = '"><i>', camera = "side" }}, {{ name = "--></text>", camera = "front" }}]
inject.front = [0, 10, 20, 40, 80]
"""


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.texts.append((self.tags[-1] if self.tags else "", data))


def test_what_people_typed_stays_text_and_nothing_is_loaded(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, ODD_STUDY)
    for k, name in enumerate([HOSTILE, "=1+1", "levels"]):
        replies = {"free": f"{HOSTILE}\nmore", "age": (-1) ** k * 9e299}
        add_participant(folder, name, logistic(20 + k), replies=replies, faults=[(1, HOSTILE)])
    results = analyzed()
    page = Page(results["page"])
    assert page.tags.count("script") == 1 and not {"img", "i", "link", "iframe"} & set(page.tags)
    assert not [name for name, _ in page.attributes if name.startswith("on") or name == "src"]
    assert all(value[0] == "#" for name, value in page.attributes if name.endswith("href"))
    assert "default-src &#x27;none&#x27;" in results["page"]
    assert ("h1", HOSTILE) in page.texts and ("td", HOSTILE) in page.texts
    drawn = " ".join(text for tag, text in page.texts if tag == "text")
    assert "$a^$<b>" in drawn and "$x$" in drawn and "--></text>" in drawn
    assert "names gone, which is not a factor" in results["err"]


def test_outputs_repeat_exactly_and_are_replaced_only_in_their_own_place(tmp_path, footslip):
    folder = unrendered_set(tmp_path, preset("quick"))
    for k, name in enumerate("abc"):
        add_participant(
            folder, name, logistic(20 + k), replies={"age": 20 + 2 * k, "experience": "No"}
        )
    assert [footslip(f"analyze set {more}")[0] for more in ("", "", "-o out")] == [0, 0, 0]
    for name in ("report.html", "results.json"):
        assert (folder / "results" / name).read_bytes() == (tmp_path / "out" / name).read_bytes()
    page = (folder / "results/report.html").read_text(encoding="utf-8")
    assert "Mean 22, SD 2, from 20 to 24" in page
    assert "imulated" not in page.replace("simulated guessers", "")
    status, _, err = footslip("analyze set -o out")
    assert status == 2 and "--force" in err
    assert footslip("analyze set -o out --force")[0] == 0


def test_one_sharp_observer_gets_an_honest_headline(tmp_path, analyzed):
    add_participant(unrendered_set(tmp_path, preset("quick")), "ann", sharp(25))
    results = analyzed()
    assert re.search(r"gliding: 25.0 mm \(20.0 to 30.0\), JND under \d", results["out"])
    assert "says nothing of others" in results["page"]
    assert "from resampling participants" not in results["page"]
    found = results["contexts"][0]["thresholds"]["gliding"]
    assert (found["jnd"], found["curve"]) == (None, None)


def test_conditions_of_different_kinds_keep_their_names_and_units(tmp_path, analyzed):
    kinds = "inject.front = [-40, -10, 0, 10, 40]", "inject.turn = [0, 10, 30]", 'stage = "plain"'
    text = "".join(f'[[factors.kind]]\nname = "k{k}"\n{kind}\n' for k, kind in enumerate(kinds))
    folder = unrendered_set(tmp_path, text)
    for name in "ab":
        add_participant(folder, name, saying(lambda trial: (trial["level"] or 0) > 20))
    results = analyzed()
    for words in ("kind=k0, direction=moonwalking: 2", "kind=k1: 2", "°", "kind=k2    0.00%"):
        assert words in results["out"]
    assert "different units" in results["anova"][0]["why_not"]
    assert [*results["contexts"][0]["thresholds"]] == ["gliding", "moonwalking"]


def test_the_page_stops_growing_with_the_participants(tmp_path, footslip, analyzed):
    unrendered_set(tmp_path, preset("quick"))
    sizes = []
    for count in (210, 320):
        footslip(f"simulate set --participants {count}")
        results = analyzed("--simulated")
        assert len(results["thresholds"][0]["participants"]) == results["n"] > 0.95 * count
        sizes.append(len(results["page"]))
    assert sizes[1] < 1.05 * sizes[0] < 300_000
