"""`--host localhost` is guarded like any other host, and listens only on loopback."""

import os
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from footslip_addon.experiment.server.api import RefusedError, StudyApi
from footslip_addon.experiment.sets import open_set
from footslip_addon.experiment.store import SessionRecord, database_of, writing

from ...support.browser import needs_player, serving
from ...support.experiments import answer_to, api_of, preset, stored, unrendered_set
from ...support.samples import ROOT
from .test_server import ask

OWN, OTHER = {"participant": "P1", "key": "a" * 20}, {"participant": "P1", "key": "b" * 20}
AGREED = {"consent": True}


@pytest.fixture
def folder(tmp_path):
    return unrendered_set(tmp_path, preset("quick"))


def guarded(folder, said):
    return StudyApi(database_of(folder), open_set(folder).protocol(), said.append, guarded=True)


def refusal(api, name, request):
    with pytest.raises(RefusedError) as raised:
        api.respond(name, request)
    return str(raised.value)


@needs_player
def test_nothing_is_served_without_the_secret_which_outlasts_a_restart(folder):
    clip = f"clips/{next((folder / 'clips').iterdir()).name}"
    with serving(folder, options=["--host", "localhost"]) as server:
        port, root = server.port, urlsplit(server.address).path
        assert len(root) == 22
        for start in ("/", "//", f"{root[:-2]}/", f"{root[:-1]}x/"):
            for name in ("", "player.js", clip):
                status, body = ask(port, start + name)
                assert status == 403 and root[1:-1].encode() not in body
            assert ask(port, f"{start}api/begin", OWN | AGREED)[0] == 403
        assert stored(folder) == {}
        assert [ask(port, root + name)[0] for name in ("", "player.js", clip)] == [200] * 3
        assert ask(port, f"{root}results/address.txt")[0] == 404
        assert ask(port, f"{root}api/begin", OWN | AGREED)[0] == 200
    with serving(folder, port, ["--host", "localhost"]) as again:
        assert again.address == server.address
        assert ask(port, f"{root}api/begin", OTHER) == (400, {"code": "wrongCode"})
        assert ask(port, f"{root}api/begin", OWN)[0] == 200


def test_an_id_is_not_enough_and_a_code_moves_the_session_once(folder):
    api = guarded(folder, said := [])
    api.respond("begin", OWN | AGREED)
    begun = api.respond("begin", OWN | AGREED)  # as when the first reply is lost
    assert refusal(api, "begin", OTHER | AGREED) == "idTaken"
    for more in ({}, {"key": None}, {"key": ""}, {"code": ""}, {"code": 7}, {"code": "é\ud800"}):
        assert refusal(api, "begin", OTHER | more) == "wrongCode"
    assert api.respond("look", OTHER) == {"state": "locked"}
    code = {"code": said[-1].removesuffix(".").split()[-1]}
    view = api.respond("answer", answer_to(begun["view"], begun["token"], 0))["view"]
    assert api.respond("begin", OTHER | code)["view"] == view
    assert api.respond("begin", OTHER | code)["view"] == view  # as when the reply is lost
    assert refusal(api, "answer", answer_to(view, begun["token"], 0)) == "otherWindow"
    assert refusal(api, "begin", OWN | code) == "wrongCode"


def test_sessions_that_no_browser_holds_need_a_code(folder):
    api = guarded(folder, said := [])
    api.respond("begin", {"participant": "P2", "consent": True})
    assert refusal(api, "begin", {"participant": "P2"}) == "wrongCode"
    with writing(database_of(folder)) as store:
        store.add_session(SessionRecord("P1", store.sessions()[0].edition, 1, 1, "imported"))
    assert refusal(api, "begin", OWN) == "wrongCode"
    assert api.respond("look", OWN) == {"state": "locked"}
    assert api.respond("begin", OWN | {"code": said[-1].removesuffix(".").split()[-1]})["view"]


def test_a_session_is_gone_and_not_elsewhere_though_a_newcomer_has_its_id(folder):
    api = api_of(folder)
    begun = api.respond("begin", OWN | AGREED)
    answer = answer_to(begun["view"], begun["token"], 0) | OWN | {"session": begun["session"]}
    database_of(folder).unlink()
    assert api.respond("look", OWN)["state"] == "new" and not database_of(folder).exists()
    api.respond("begin", OTHER | AGREED)
    assert refusal(api, "answer", answer) == "resultsGone"


@needs_player
@pytest.mark.skipif(os.name != "posix", reason="sets a limit that binds root too")
def test_serve_refuses_a_set_whose_results_can_be_read_but_not_written(folder):
    import resource

    api_of(folder)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "footslip_addon.cli", "study", "serve", folder],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        **{"cwd": ROOT, "capture_output": True, "text": True, "timeout": 60, "check": False},
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert "answers cannot be written here" in done.stderr
