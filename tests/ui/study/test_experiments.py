import json
import os
import urllib.request
from pathlib import Path

import bpy
import pytest

from footslip_addon.cli.main import main
from footslip_addon.errors import FootslipError
from footslip_addon.experiment.server.http import Server, ServeSettings
from footslip_addon.experiment.sets import open_set
from footslip_addon.ui.study import experiment_operators

from ...support.experiments import answer_to, unrendered_set
from ...support.studies import TINY, written

ops = bpy.ops.footslip
STUDY = f"{TINY}[factors]\ninject.front = [0, 10, 20, 30, 40]\n[experiment]\nrepeats = 5"
needs_analysis_python = pytest.mark.skipif(
    not os.environ.get("FOOTSLIP_PYTHON"), reason="FOOTSLIP_PYTHON names no Python with the extra"
)


def fetch(address, content=None):
    body, kind = content and json.dumps(content).encode(), {"Content-Type": "application/json"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(address, body, kind)) as response:
        return response.read()


def take_part(address, name, levels):
    """Sees 30 mm and more, 20 mm now and then, and 10 mm once."""
    begun = json.loads(fetch(f"{address}api/begin", {"participant": name, "consent": True}))
    view, seen = begun["view"], {0: [], 10: [0], 20: [0, 1, 0], 30: [1, *[0] * 4], 40: [0] * 6}
    while view["trial"]:
        file = view["trial"]["clips"][0]["file"]
        assert fetch(address + file)[4:8] == b"ftyp"
        answer = seen[levels[file]].pop() if seen[levels[file]] else 1
        view = json.loads(fetch(f"{address}api/answer", answer_to(view, begun["token"], answer)))[
            "view"
        ]


def test_the_preferences_belong_to_the_extension():
    package = experiment_operators.__name__.removesuffix(".ui.study.experiment_operators")
    assert experiment_operators.FOOTSLIP_AP_preferences.bl_idname == package


def test_only_this_machine_is_served_without_online_access(tmp_path):
    def is_private(host):
        with Server(rendered, ServeSettings(host), print) as server:
            return server.is_private

    rendered = open_set(unrendered_set(tmp_path, "inject.front = [0, 10]"))
    system = bpy.context.preferences.system
    assert not system.use_online_access and is_private("localhost")
    with pytest.raises(FootslipError, match="--online-mode"):
        is_private("0.0.0.0")
    system.use_online_access = True
    try:
        assert not is_private("0.0.0.0")
    finally:
        system.use_online_access = False


@needs_analysis_python
def test_from_a_study_file_to_a_threshold_in_the_panel(scene, tmp_path):
    ops.open_study(filepath=str(written(tmp_path, STUDY)))
    with pytest.raises(RuntimeError, match="not a set's folder"):
        ops.serve_study()
    ops.render_study(workers=1)
    folder = tmp_path / "study"
    clips = json.loads((folder / "manifest.json").read_text())["clips"]
    ops.serve_study()
    try:
        address = experiment_operators.address()
        assert b"initJsPsych" in fetch(f"{address}lib/jspsych.js")
        with pytest.raises(RuntimeError, match="nobody has taken part"):
            ops.analyze_study()
        take_part(address, "P1", {clip["file"]: clip["factors"]["inject.front"] for clip in clips})
    finally:
        ops.stop_study()
    assert not experiment_operators.address()
    answers = (folder / "results/results.sqlite").read_bytes()
    (folder / clips[0]["file"]).unlink()
    with pytest.raises(RuntimeError, match="lacks 1 clip"):
        ops.serve_study()
    ops.render_study(workers=1, force=True)
    assert (folder / "results/results.sqlite").read_bytes() == answers

    ops.analyze_study()
    (context,) = json.loads((folder / "results/results.json").read_text())["contexts"]
    assert context["thresholds"]["gliding"]["point"] == pytest.approx(21, abs=3)
    assert "mm" in experiment_operators.outcomes[folder]
    ops.load_context(filepath=str(folder))
    assert scene.footslip.viewing == f"measured: {context['name']}"


@needs_analysis_python
def test_the_command_finds_a_python_with_the_extra_or_says_how_to_make_one(
    tmp_path, monkeypatch, capfd
):
    command = ["study", "simulate", str(written(tmp_path, STUDY)), "--participants", "2"]
    assert main(command) == 0
    assert (tmp_path / "study/results/simulated.sqlite").exists()
    monkeypatch.setattr("footslip_addon.jobs.find_python.has_extra", lambda: False)
    environment = Path(os.environ["FOOTSLIP_PYTHON"]).parents[1]
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    for named, cause in (("~/none", "does not exist"), ("", "pip install scipy pandas")):
        monkeypatch.setenv("FOOTSLIP_PYTHON", named)
        assert main(command) == 2
        assert cause in capfd.readouterr().err
    (tmp_path / "footslip-python").symlink_to(environment)
    assert main(command) == 0
