import json
import re
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

import numpy as np
import pytest

from footslip_addon.cli.inspect_report import page
from footslip_addon.formats.load import Captures
from footslip_addon.slip.measure.thresholds import PUBLISHED, VISIBILITIES

from ...support.samples import DATA, REAL_FILES, real, walk_text


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.tree.start(tag, dict(attributes))
        if tag in ("meta", "link", "input"):
            self.tree.end(tag)

    def handle_endtag(self, tag):
        assert self.tree.end(tag).tag == tag

    def handle_data(self, data):
        self.tree.data(data)


def read(name="a.html"):
    parser = Parser()
    parser.feed(Path(name).read_text(encoding="utf-8"))
    return parser.tree.close()


def text(element):
    return "".join(element.itertext())


def rows(root, label):
    table = root.find(f".//table[@aria-label='{label}']")
    titles = [text(header) for header in table.iter("th")]
    return [dict(zip(titles, map(text, row), strict=True)) for row in table.find("tbody")]


def numbers(words):
    return np.array(re.findall(r"-?[\d.]+", words), float)


def of_class(root, name):
    return root.findall(f".//*[@class='{name}']")


def test_the_table_and_timeline_show_the_steps_of_the_json(footslip):
    footslip("inject walk.bvh -o slip.bvh --front 40")
    status, out, err = footslip("inspect slip.bvh --first-frame 10 --json --report a.html")
    facts, root = json.loads(out), read()
    assert (status, err) == (0, "a.html: 1 file measured\n")
    slips = [float(row["Slip mm"]) for row in rows(root, "Steps")]
    assert slips == pytest.approx(sorted(s["slip_mm"] for s in facts["steps"])[::-1], abs=0.06)
    for row in rows(root, "Steps"):
        step = facts["steps"][int(row["Step"]) - 1]
        assert row["Frames"] == f"{step['start']}–{step['end']}"
    for foot, lane in zip(facts["legs"], of_class(root, "lane"), strict=True):
        bars = sorted((numbers(bar.get("style")) * 1.7).round().tolist() for bar in lane)
        steps = [step for step in facts["steps"] if step["foot"] == foot]
        assert bars == [[s["start"] - 10, s["end"] + 1 - s["start"]] for s in steps] != []


def test_a_step_has_its_level_in_every_context(footslip):
    footslip("inject walk.bvh -o slip.bvh --front 60")
    footslip("inspect slip.bvh --report a.html")
    root = read()
    marks = root.findall(".//*[@data-step='3']")
    assert [mark.tag for mark in marks] == ["i", "use", "tr"]
    legend = [item.get("data-level") for item in root.find(".//*[@id='legend']")]
    contexts = [text(option) for option in root.find(".//*[@id='context']")]
    expected = dict(zip(PUBLISHED, ["noticeable", "close", "unjudged", "unjudged"], strict=True))
    for mark in marks:
        ranks = zip(contexts, mark.get("data-ranks"), strict=True)
        assert {context: legend[int(rank)] for context, rank in ranks} == expected
        assert mark.get("data-level") == expected["grid"]
    assert all(level.colour in text(root.find("head")) for level in VISIBILITIES.values())
    assert "measured on straight walks" in text(root)


def test_the_plan_is_to_scale_and_seen_from_above(footslip):
    footslip("inject walk.bvh -o slip.bvh --front 40")
    steps = json.loads(footslip("inspect slip.bvh --json --report a.html")[1])["steps"]
    drawing, scale = of_class(read(), "plan")[0]
    left, top, width, height = numbers(drawing.get("viewbox"))
    for print_, trail in zip(drawing.iter("use"), of_class(drawing, "trail"), strict=True):
        step = steps[int(print_.get("data-step")) - 1]
        ahead, *_, x, y = numbers(print_.get("transform"))
        path = numbers(trail.get("points")).reshape(-1, 2)
        assert ahead > 100
        assert (y < top + height / 2) == (step["foot"] == "left")
        assert left < x < left + width
        assert path[-1] - path[0] == pytest.approx([step["slip_mm"], 0], abs=2)
    length = numbers(text(scale))[0] * (1 if "mm" in text(scale) else 1000)
    assert numbers(scale.get("style"))[0] / 100 * width == pytest.approx(length, rel=0.01)


def test_a_folder_gets_an_overview_and_its_bad_files_are_listed(footslip, tmp_path):
    footslip("inject walk.bvh -o x/slip.bvh --speed 1.1")
    Path("cut.bvh").write_text(walk_text()[:-50])
    status, out, err = footslip("inspect . --report a.html")
    root = read()
    assert (status, out.splitlines()[-1]) == (2, "a.html: 2 files measured, 1 not read")
    assert err == "footslip: " + text(root.find(".//*[@id='errors']")) + "\n"
    assert [Path(row["File"]).name for row in rows(root, "Files")] == ["slip.bvh", "walk.bvh"]
    for link in root.iter("a"):
        assert text(root.find(f".//*[@id='{link.get('href')[1:]}']/h2")) == text(link)
    assert str(tmp_path) not in Path("a.html").read_text(encoding="utf-8")


def test_the_page_loads_nothing_else(footslip):
    footslip("inspect walk.bvh --report a.html")
    addresses = {e.get(name) for e in read().iter() for name in ("href", "src")}
    assert addresses == {None, "data:,", "#sole"}
    assert not re.search(r"url\(|@import|https?:", Path("a.html").read_text(encoding="utf-8"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_stay_text(footslip):
    name, joint = "<b>&amp;\"'\udcff\x1b.bvh", "</script><b>Toe"
    Path(name).write_text(walk_text().replace("LeftToeBase", joint))
    Path("<b>bad.bvh").touch()
    footslip("inspect --report a.html", name, "walk.bvh", "<b>bad.bvh")
    root = read()
    assert (len(root.findall(".//b")), len(root.findall(".//script"))) == (0, 1)
    assert text(root.find(".//section/h2")) == "<b>&amp;\"'\\udcff\\x1b.bvh"
    assert joint in text(root.find(".//section"))
    assert "<b>bad.bvh: the file is empty" in text(root)


def test_long_leg_names_keep_the_text_table_in_line_and_stay_text(footslip, monkeypatch):
    def renamed(*arguments):
        capture = original(*arguments)
        legs = [replace(leg, name=f'"><b>very hind {leg.name}') for leg in capture.legs]
        return replace(capture, legs=tuple(legs))

    original = Captures.capture
    monkeypatch.setattr(Captures, "capture", renamed)
    table = footslip("inspect walk.bvh --report a.html")[1].split("\n\n")[1].splitlines()
    assert {line.index("none") for line in table[1:]} == {table[0].index("direction")}
    assert read().findall(".//b") == []
    assert '"><b>very hind left,' in of_class(read(), "lane")[0][0].get("title")


def test_a_long_clip_is_drawn_in_parts_that_miss_no_step(footslip):
    footslip("walk -o long.bvh --seconds 60 --fps 20")
    lines = Path("long.bvh").read_text().splitlines()
    for n in range(-300, -296):
        x, rest = lines[n].split(maxsplit=1)
        lines[n] = f"{float(x) + 2} {rest}"
    Path("long.bvh").write_text("\n".join(lines) + "\n")
    steps = json.loads(footslip("inspect long.bvh --json --report a.html")[1])["steps"]
    root = read()
    parts = of_class(root, "part")
    assert ["hidden" in part.attrib for part in parts] == [True, True, False]
    drawn = {int(use.get("data-step")) for part in parts for use in part.iter("use")}
    assert drawn == set(range(1, len(steps) + 1))
    assert len(rows(root, "Steps")) == len(steps) > len(steps) - len(root.findall(".//tr[@hidden]"))


@pytest.mark.parametrize("frames", [1, 2])
def test_a_clip_with_no_steps_gets_a_page(frames, footslip):
    assert footslip(f"inspect walk.bvh --first-frame {180 - frames} --report a.html")[0] == 0
    assert "No steps found" in text(read())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--report old.html", "--force"),
        ("old.html --report old.html --force", "never overwritten"),
        ("--report other.bvh --force", "must be an .html"),
        ("--report folder.html --force", "must be an .html"),
    ],
)
def test_the_report_is_checked_before_the_work(options, cause, footslip):
    Path("folder.html").mkdir()
    for name in ("old.html", "other.bvh"):
        Path(name).write_text("precious")
    status, out, err = footslip(f"inspect walk.bvh {options}")
    assert (status, out, cause in err) == (2, "", True)
    assert Path("old.html").read_text() == Path("other.bvh").read_text() == "precious"


def test_a_report_is_replaced_whole_or_not_at_all(footslip, monkeypatch, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    Path("a.html").write_text("precious")
    with monkeypatch.context() as patch:
        patch.setattr(page, "_legend", interrupt)
        assert footslip("inspect walk.bvh --report a.html --force")[0] == 130
    assert Path("a.html").read_text() == "precious"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.html", "walk.bvh"]
    footslip("inject walk.bvh -o slip.bvh --front 40")
    assert footslip("inspect slip.bvh --report a.html --force --fail-above 5")[0] == 1
    assert rows(read(), "Steps")


def test_the_published_measures_are_in_the_json_the_text_and_the_page(footslip):
    found = json.loads(footslip("inspect walk.bvh --json")[1])["skating"]
    given = json.loads(footslip("inspect walk.bvh --json --floor -0.1")[1])["skating"]
    assert found["heights"] == given["heights"] == "joints"
    assert found["float_mm"] < 1 < 90 < given["float_mm"]
    assert given["ratio"] == 0 < found["ratio"]
    assert f"skating ratio {found['ratio']:.3f}" in footslip("inspect walk.bvh --report a.html")[1]
    assert f"weighted skate {found['weighted_cm']:.3f} cm" in text(read())


def test_every_real_capture_is_drawn(footslip):
    assert footslip("inspect --report a.html", *(str(real(name)) for name in REAL_FILES))[0] == 0
    root = read()
    files = sorted(str(Path(row["File"]).relative_to(DATA)) for row in rows(root, "Files"))
    assert files == REAL_FILES
    for section in root.iter("section"):
        drawn = {use.get("data-step") for use in section.iter("use")}
        listed = section.findall(".//table[@aria-label='Steps']/tbody/tr")
        assert drawn == {row.get("data-step") for row in listed}
