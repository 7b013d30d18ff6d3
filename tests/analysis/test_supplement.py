import csv
import hashlib
import io
import json
import re
import tomllib
import zipfile

import pytest

from footslip_addon.study.spec.reader import read_header
from footslip_addon.study.spec.writer import presets, toml_text

from ..support.comparisons import comparison_set
from ..support.experiments import preset, take_part, unrendered_set
from .observers import add_participant, logistic

DIARY = '[[experiment.questions]]\nname = "remarks"\ntext = "Anything else?"\n\n[analysis]'
EXCLUDE = 'exclude = { "=Quentin" = "my flatmate", Nobody9 = "never came" }  # Zelda was late\n#'
PRIVATE = ("Zelda", "Quentin", "Xaver", "flatmate", "Nobody9", "Elm Street")
LEFT_OUT = {"time", "errors", "started", "finished", "question_age", "question_remarks"}


@pytest.fixture
def folder(tmp_path):
    made = unrendered_set(tmp_path, preset("quick", ("[analysis]", DIARY), ("# exclude", EXCLUDE)))
    for age, name in enumerate(("Zelda", "=Quentin", "Xaver"), 30):
        replies = {"age": age, "experience": "For work", "remarks": "I live in Elm Street"}
        add_participant(made, name, logistic(age), replies=replies)
    return made


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def test_an_archive_has_all_that_was_shown_and_answered_and_names_nobody(
    folder, footslip, analyzed
):
    assert footslip("export set --format archive")[0] == footslip("export set")[0] == 0
    with zipfile.ZipFile(folder / "results/archive.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    for name, data in files.items():
        text = data.decode("latin-1")
        assert not [word for word in (*PRIVATE, str(folder.parent)) if word in text], name
        assert not re.search(r"\d{4}-\d\d-\d\dT", text), name
    trials, people, codebook = (
        rows_of(files[f"{name}.csv"]) for name in ("trials", "participants", "codebook")
    )
    assert [(p["participant"], p["counted"]) for p in people] == [
        ("anon-01", "True"), ("anon-02", "False"), ("anon-03", "True")
    ]  # fmt: skip
    assert [row["column"] for row in codebook] == [*trials[0], *people[0]]
    for ours, name in ((trials, "trials"), (people, "trials-participants")):
        whole = rows_of((folder / f"results/{name}.csv").read_bytes())
        assert whole[0].keys() - ours[0].keys() <= LEFT_OUT
        for own, row in zip(ours, whole, strict=True):
            assert {k for k in own if own[k] != row.get(k)} == {"participant", "counted"}
    for row in trials:
        assert hashlib.sha256(files[row["file"]]).hexdigest() == row["sha256"]
    study, results = tomllib.loads(files["study.toml"].decode()), json.loads(files["results.json"])
    assert (
        study["analysis"]["exclude"] == ["anon-02"]
        and len(study["factors"]["inject"]["front"]) == 7
    )
    assert results["thresholds"][0]["threshold"] == analyzed()["thresholds"][0]["threshold"]
    assert b"anon-03" in files["report.html"] and json.loads(files["manifest.json"])["complete"]


def test_an_archive_has_no_folder_no_large_typed_number_and_no_time(tmp_path, footslip):
    """A factor that is named like a private column does not make that column public."""
    for method in ("real", "ours"):
        (home := tmp_path / "Jane Roe" / method).mkdir(parents=True)
        (home / "walk.bvh").touch()
    files = [str(tmp_path / "Jane Roe" / method / "walk.bvh") for method in ("real", "ours")]
    folder = unrendered_set(
        tmp_path,
        f"motion.file = {json.dumps(files)}\n"
        "factors.time = [{ name = 'day', stage = 'grid' }, { name = 'night', stage = 'plain' }]\n"
        "[experiment]\ntask = 'rating'\nrepeats = 1\nquestions = [\n"
        "{ name = 'age', text = 'Age?', number = true },\n"
        "{ name = 'zip', text = 'Postcode?', number = true }]",
    )
    manifest = json.loads((folder / "manifest.json").read_text())
    for clip in manifest["clips"]:
        clip["settings"]["motion.file"] = "walk.bvh"  # as a render leaves it
    (folder / "manifest.json").write_text(json.dumps(manifest))
    take_part(folder, "Zelda", [31, 90817])
    assert footslip("export set --format archive")[0] == 0
    with zipfile.ZipFile(folder / "results/archive.zip") as archive:
        texts = {name: archive.read(name).decode() for name in archive.namelist()}
    for name, text in texts.items():
        assert not re.search(r"Jane|\b90817\b|\d{4}-\d\d-\d\dT", text), name
    short = ["real/walk.bvh", "ours/walk.bvh"]
    assert tomllib.loads(texts["study.toml"])["motion"]["file"] == short
    rows = rows_of(texts["trials.csv"].encode())
    assert {row["motion.file"] for row in rows} == {*short}
    assert {row["factor_time"] for row in rows} == {"day", "night"}
    asked = json.loads(texts["results.json"])["questionnaire"]
    assert [(each["name"], each["mean"]) for each in asked] == [("age", 31)]


def test_an_archive_is_refused_if_it_would_not_be_what_people_saw(folder, footslip):
    study = folder.parent / "study.toml"
    text = study.read_text()
    study.write_text(text.replace("60, 80]", "60, 90]"))
    assert "no longer gives these clips" in footslip("export set --format archive")[2]
    study.write_text(text)
    next(folder.glob("clips/*")).unlink()
    assert "is missing or has changed" in footslip("export set --format archive -o s.zip")[2]
    assert not list(folder.parent.rglob("*.zip"))


@pytest.mark.parametrize("name", presets())
def test_a_rewritten_study_file_reads_the_same(name):
    parsed = tomllib.loads(preset(name))
    assert tomllib.loads(toml_text(parsed)) == parsed


def test_a_comparisons_archive_keeps_its_methods_and_winners(tmp_path, footslip):
    folder = comparison_set(tmp_path, 2, 3)
    study = 'title = "Comparison"\n[compare]\nmethods = ["method0", "method1"]'
    (tmp_path / "study.toml").write_text(study)
    design = {"design": read_header(tmp_path / "study.toml").digest}
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | design))
    take_part(folder, "Zelda")
    assert footslip("export set --format archive")[0] == footslip("export set")[0] == 0
    with zipfile.ZipFile(folder / "results/archive.zip") as archive:
        ours = rows_of(archive.read("trials.csv"))
    whole = rows_of((folder / "results/trials.csv").read_bytes())
    assert whole[0].keys() - ours[0].keys() <= LEFT_OUT
    assert [row["winner"] for row in ours] == [row["winner"] for row in whole]
