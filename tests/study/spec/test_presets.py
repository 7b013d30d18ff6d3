"""The presets of papers do what the papers report, and say where they do not."""

import pytest

from footslip_addon.study.spec.experiment import settings_in
from footslip_addon.study.spec.reader import read_header
from footslip_addon.study.spec.writer import presets

PRACTICE = {"strawn": 1, "oesker": 10}  # the other papers report none


@pytest.mark.parametrize("name", sorted(presets().keys() - {"quick"}))
def test_a_preset_adds_no_trials_and_lists_its_departures(name):
    experiment, analysis = settings_in(read_header(presets()[name]).tables)
    assert (experiment.practice, experiment.catch) == (PRACTICE.get(name, 0), 0)
    assert analysis.departures
    assert all(each[0].isupper() and each.endswith(".") for each in analysis.departures)
