import json

import pytest

from footslip_addon.analysis.simulate import forecast
from footslip_addon.cli.main import main


@pytest.fixture
def footslip(capsys, tmp_path, monkeypatch):
    """Run `footslip study` in the test's folder. Gives the status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        return main(["study", *line.split(), *more]), *capsys.readouterr()

    return run


@pytest.fixture
def analyzed(footslip, tmp_path):
    """Analyse the folder `set`. Gives its JSON, read strictly, with the page and the output."""

    def run(flags="", *more):
        status, out, err = footslip(f"analyze set {flags}", *more)
        assert status == 0, err
        start = f"set/results/{'simulated-' * ('--simulated' in flags)}"
        results = json.loads(
            (tmp_path / f"{start}results.json").read_text(), parse_constant=pytest.fail
        )
        page = (tmp_path / f"{start}report.html").read_text(encoding="utf-8")
        return results | {"page": page, "out": out, "err": err}

    return run


@pytest.fixture
def rough(monkeypatch):
    """A forecast from the fewest observers."""
    monkeypatch.setattr(forecast, "TRIALS", 0)
