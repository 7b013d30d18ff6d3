"""The manual's links lead somewhere, and its examples do what it says."""

import argparse
import re
import shlex
import shutil

import pytest

from footslip_addon.cli.main import build_parser, main

from .support.samples import ROOT

PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md")))
}
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.S | re.M)


def anchors(text):
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", text), re.M)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links():
    for page, text in PAGES.items():
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", text)):
            name, _, anchor = link.partition("#")
            yield page, (page.parent / name).resolve() if name else page, anchor


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        (page.name, target.name, anchor)
        for page, target, anchor in links()
        if not target.exists() or (anchor and anchor not in anchors(PAGES[target]))
    ]
    assert broken == []


def test_every_page_and_picture_is_linked_to():
    files = {path for path in ROOT.glob("docs/**/*") if path.is_file()}
    assert files - {target for _, target, _ in links()} == set()


@pytest.mark.parametrize("name", ["architecture.md", "development.md"])
def test_the_modules_that_a_page_names_exist(name):
    named = re.findall(r"`([\w/]+\.py)`", PAGES[ROOT / "docs" / name])
    assert named
    assert [each for each in named if not (ROOT / "footslip_addon" / each).exists()] == []


def flags_of(parser):
    for action in parser._actions:
        yield from (flag for flag in action.option_strings[:1] if flag.startswith("--"))
        if isinstance(action, argparse._SubParsersAction):
            yield from (flag for each in action.choices.values() for flag in flags_of(each))


def test_every_option_is_in_the_manual():
    words = set(re.findall(r"[\w]+", " ".join(PAGES.values()).replace("-", "_")))
    words = {word.lstrip("_").removeprefix("no_") for word in words}
    assert {f for f in flags_of(build_parser()) if f[2:].replace("-", "_") not in words} == set()


def test_the_folder_tutorial_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "test_scenes", tmp_path / "test_scenes")
    monkeypatch.chdir(tmp_path)
    printed, compared = "", 0
    for kind, block in BLOCK.findall(PAGES[ROOT / "docs/tutorials/clean-a-folder.md"]):
        for line in filter(None, map(str.strip, block.splitlines())):
            if kind == "sh" and line.startswith("footslip "):
                assert main(shlex.split(line, comments=True)[1:]) == 0
                printed = "".join(capsys.readouterr())
            elif kind == "text" and line != "...":
                assert line in printed
                compared += 1
    assert compared > 10


def test_the_python_example_cleans_a_file(tmp_path, monkeypatch, capsys):
    shutil.copy(ROOT / "test_scenes/gliding.bvh", tmp_path / "walk.bvh")
    monkeypatch.chdir(tmp_path)
    exec(code := dict(BLOCK.findall(PAGES[ROOT / "docs/reference/python.md"]))["python"], {})
    assert f"# {capsys.readouterr().out}" in code
    assert main(["inspect", "walk.bvh", "--fail-above", "5"]) == 1
    assert main(["inspect", "clean.glb", "--fail-above", "5"]) == 0
