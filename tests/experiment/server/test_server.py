import http.client
import json
import os
import random
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from footslip_addon.cli.main import main
from footslip_addon.errors import FootslipError
from footslip_addon.experiment.server.http import Server, ServeSettings
from footslip_addon.experiment.sets import open_set
from footslip_addon.experiment.store import database_of, reading, writing

from ...support.browser import needs_player, serving
from ...support.experiments import answer_to, preset, stored, unrendered_set

pytestmark = needs_player
JSON = {"Content-Type": "application/json"}


def ask(port, path, body=None, headers=JSON):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        sent = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, sent, headers)
        response = connection.getresponse()
        content, kind = response.read(), response.headers.get_content_type()
    return response.status, json.loads(content) if kind == "application/json" else content


def begin(port, name, consent=True):
    _, begun = ask(port, "/api/begin", {"participant": name, "consent": consent})
    return begun["token"], begun["view"]


SHORT = ("repeats = 8", "repeats = 2"), ("catch = 12", "catch = 4")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = unrendered_set(tmp_path_factory.mktemp("served"), preset("quick"))
    with serving(folder) as server:
        yield folder, server.port


def test_it_serves_the_player_and_the_clips_and_nothing_else(served):
    folder, port = served
    clip = next((folder / "clips").iterdir())
    assert ask(port, f"/clips/{clip.name}") == (200, clip.read_bytes())
    assert b"lib/jspsych.js" in ask(port, "/?id=1")[1]
    assert b"initJsPsych" in ask(port, "/lib/jspsych.js")[1]
    private = ["/manifest.json", "/results/results.sqlite", "/records/set.json", "/clips/"]
    private += [
        "/clips/../results/results.sqlite",
        "/%2e%2e/study.toml",
        "/../store.py",
        "/api/look",
    ]
    assert [ask(port, path)[0] for path in private] == [404] * len(private)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.test"},
        {"Host": "192.0.2.1"},
        {"Host": "["},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_origins_are_refused(headers, served):
    _, port = served
    assert ask(port, "/player.js", None, headers)[0] == 403
    assert ask(port, "/api/look", {"participant": "x"}, JSON | headers)[0] == 403


def test_a_link_from_elsewhere_opens_the_page(served):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document", "Host": "localhost"}
    assert ask(served[1], "/", None, link)[0] == 200


def test_bad_requests_are_refused_and_store_nothing(served):
    folder, port = served
    token, view = begin(port, "careless")
    good = answer_to(view, token, 0)
    assert ask(port, "/api/look", "{}", {"Content-Type": "text/plain"})[0] == 415
    assert ask(port, "/api/look", "", JSON | {"Content-Length": "300000"})[0] == 413
    assert ask(port, "/api/answer", good | {"token": "other"})[0] == 409
    unplayed, endless = {"played": 0}, {"response_ms": float("inf")}
    bad = [{"answer": 2}, {"answer": True}, {"answer": None}, {"number": 1}, {"number": "0"}]
    bad += [{"playback": good["playback"] | each} for each in (unplayed, endless)]
    for body in ["[", "[]", "[" * 50_000, b"\xff", *(good | each for each in bad)]:
        assert ask(port, "/api/answer", body)[0] == 400, body
    for name in ("", " ", "x" * 65, "a\0b", 7, None):
        assert ask(port, "/api/begin", {"participant": name, "consent": True})[0] == 400
    assert ask(port, "/api/begin", {"participant": "unasked"})[0] == 400
    assert ask(port, "/api/questionnaire", {"token": token, "answers": [30, "No"]})[0] == 400
    assert stored(folder)["careless"][2] == []
    assert "unasked" not in stored(folder)


def test_a_repeated_send_is_stored_once_and_no_reply_holds_an_answer(served):
    folder, port = served
    token, view = begin(port, "twice")
    for _ in range(5):
        first = ask(port, "/api/answer", answer_to(view, token, 1))
        assert ask(port, "/api/answer", answer_to(view, token, 0)) == first
        view = first[1]["view"]
    assert [trial["answer"] for trial in stored(folder)["twice"][2]] == [1] * 5
    assert ask(port, "/api/look", {"participant": "TWICE"})[1] == {"state": "begun"}
    assert ask(port, "/api/begin", {"participant": "twice", "consent": True})[0] == 400
    _, resumed = ask(port, "/api/begin", {"participant": "twice"})
    assert set(resumed) == {"token", "session", "study", "files", "asked", "view"}
    assert resumed["view"] == view
    assert "inject" not in json.dumps(resumed) and "Gliding" not in json.dumps(resumed)


def test_thirty_at_once_lose_nothing_though_the_server_is_killed_among_them(tmp_path):
    folder, answered = unrendered_set(tmp_path, preset("quick", *SHORT)), []

    def patiently(path, body):
        for _ in range(1000):
            try:
                status, reply = ask(first.port, path, body)
            except (OSError, http.client.HTTPException, ValueError):
                time.sleep(0.1)
            else:
                assert status == 200, reply
                return reply
        raise TimeoutError

    def take_part(name):
        begun = patiently("/api/begin", {"participant": name, "consent": True})
        view, draws, given = begun["view"], random.Random(name), []
        while view["trial"]:
            given.append((view["trial"]["clips"][0]["file"], answer := draws.randrange(2)))
            view = patiently("/api/answer", answer_to(view, begun["token"], answer))["view"]
            answered.append(name)
        return given

    with ThreadPoolExecutor(30) as pool:
        with serving(folder) as first:
            runs = {f"P{k}": pool.submit(take_part, f"P{k}") for k in range(30)}
            while len(answered) < 200 and not all(run.done() for run in runs.values()):
                time.sleep(0.01)
        with serving(folder, first.port):
            given = {name: run.result() for name, run in runs.items()}
    for name, (session, protocol, trials) in stored(folder).items():
        kept = [(protocol["clips"][t["target"]]["file"], t["answer"]) for t in trials]
        assert kept == given.pop(name)
        assert session.finished and len(kept) == 20
    assert not given


def test_someone_who_began_before_an_edit_goes_on_with_the_clips_of_then(tmp_path):
    folder = unrendered_set(tmp_path, preset("quick"))
    with serving(folder) as server:
        token, view = begin(server.port, "early")
        view = ask(server.port, "/api/answer", answer_to(view, token, 0))[1]["view"]
    unrendered_set(tmp_path, preset("quick", ('stage = "grid"', 'stage = "plain"')))
    file = view["trial"]["clips"][0]["file"]
    assert not (folder / file).exists()
    with serving(folder) as server:
        assert begin(server.port, "early", consent=False)[1] == view
        assert ask(server.port, f"/{file}")[0] == 200
        begin(server.port, "late")
    assert len({session.edition for session, _, _ in stored(folder).values()}) == 2


def test_it_listens_on_loopback_and_says_when_a_port_is_taken(tmp_path, capsys):
    folder = unrendered_set(tmp_path, preset("quick"))
    with Server(open_set(folder), ServeSettings(), print) as one:
        assert one.socket.getsockname()[0] == "127.0.0.1"
        with Server(open_set(folder), ServeSettings(), print) as other:
            assert other.address != one.address
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["study", "serve", str(folder), "--port", str(taken.getsockname()[1])]) == 2
    assert "cannot listen on 127.0.0.1" in capsys.readouterr().err


def test_results_of_another_kind_or_version_are_left_alone(tmp_path):
    path = database_of(tmp_path)
    with writing(path, simulated=True):
        pass
    with pytest.raises(FootslipError, match="are simulated, not real"), writing(path):
        pass
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(FootslipError, match="later Footslip"), reading(path, simulated=True):
        pass
    path.write_text("not a database, though it is long enough to be taken for one " * 9)
    with pytest.raises(FootslipError, match="not a database"), writing(path):
        pass
    assert path.read_text().startswith("not a database")


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_stops_it_quietly(tmp_path):
    with serving(unrendered_set(tmp_path, preset("quick"))) as server:
        assert ask(server.port, "/")[0] == 200
        server.terminate()  # which the command treats as Ctrl-C
        assert server.wait(60) == 0
