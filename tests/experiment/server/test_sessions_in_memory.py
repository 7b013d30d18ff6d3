"""The server keeps sessions in memory for speed, and must still go by what is on the disk."""

import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.experiment.session.session import Session
from footslip_addon.experiment.store import Store

from ...support.experiments import answer_to, api_of, preset, stored, unrendered_set


@pytest.fixture
def begun(tmp_path):
    api = api_of(folder := unrendered_set(tmp_path, preset("quick")))
    reply = api.respond("begin", {"participant": "P1", "consent": True})
    return folder, api, reply["token"], reply["view"]


def answers(folder):
    return [trial["answer"] for trial in stored(folder)["P1"][2]]


def test_no_earlier_answer_is_replayed_for_a_new_one(begun, monkeypatch):
    (_, api, token, view), recorded, record = begun, [], Session.record
    monkeypatch.setattr(Session, "record", lambda *given: recorded.append(1) or record(*given))
    for _ in range(10):
        view = api.respond("answer", answer_to(view, token, 0))["view"]
    assert len(recorded) == view["number"] == 10


def test_an_answer_that_was_not_written_is_not_taken_for_a_repeat(begun, monkeypatch):
    def full(*_):
        raise FootslipError("the disk is full")

    folder, api, token, view = begun
    with monkeypatch.context() as patch, pytest.raises(FootslipError):
        patch.setattr(Store, "add_trial", full)
        api.respond("answer", answer_to(view, token, 0))
    api.respond("answer", answer_to(view, token, 1))
    assert answers(folder) == [1]


def test_two_servers_on_one_set_see_each_others_answers(begun):
    folder, api, token, view = begun
    for k, server in enumerate([api, api_of(folder)] * 2):
        view = server.respond("answer", answer_to(view, token, k % 2))["view"]
    assert answers(folder) == [0, 1, 0, 1]
