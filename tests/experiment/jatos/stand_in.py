"""A stand-in for one run of a study on JATOS, after its documentation and its source.

The source is Publix.java and PublixUtils.java for the server, and jatos.js with its HTTP worker.
"""

import json
import threading
import zipfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PROLIFIC = {"PROLIFIC_PID": "5f3c", "STUDY_ID": "s1", "SESSION_ID": "x9"}
TYPES = {"js": "text/javascript", "css": "text/css", "start": "text/html"}


@dataclass
class Run:
    """Each load of the page is a component result of its own, with a size limit of its own."""

    parameters: dict
    address: str = ""
    results: list = field(default_factory=list)
    session: dict = field(default_factory=dict)
    batch: dict = field(default_factory=dict)
    ended: list = field(default_factory=list)  # "finished" leads to the completion address
    mishaps: list = field(default_factory=list)  # for the next lines: "lost" or "unheard"
    active: bool = True
    most_result: int = 5_000_000
    most_session: int = 100_000
    too_large: int = 413  # 400 in some versions

    def respond(self, name, body):
        if self.ended or not self.active:
            return 403, "This study run is finished, or the study is deactivated."
        if name == "init":
            self.results.append("")
            data = {"studySessionData": self.session, "urlQueryParameters": self.parameters}
            return 200, data | {"studyResultId": 41, "batch": self.batch, "componentList": [{}]}
        if name == "append":
            if len(self.results[-1] + body) > self.most_result:
                return self.too_large, "Result data size exceeds allowed 5 MB."
            mishap = self.mishaps.pop() if self.mishaps else ""
            self.results[-1] += body * (mishap != "lost")
            return 500 if mishap else 200, {}
        if name == "end":
            self.ended.append(body)
            if body == "aborted":
                self.results = [""] * len(self.results)
        elif name == "session" and len(body) > self.most_session:
            return 413, "Request Entity Too Large"
        else:
            setattr(self, name, json.loads(body))
        return 200, {}


@contextmanager
def jatos(archive, parameters=PROLIFIC):
    run = Run(parameters)
    with zipfile.ZipFile(archive) as opened:
        files = {name.partition("/")[2]: opened.read(name) for name in opened.namelist()}
    files["start"] = files["index.html"]
    files["jatos.js"] = Path(__file__).with_name("jatos.js").read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def reply(self, content, status=200, kind="application/octet-stream"):
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Type", kind)
                self.end_headers()
                self.wfile.write(content)

        def do_GET(self):
            name = self.path.removeprefix("/publix/run/component/")
            self.reply(files[name], kind=TYPES.get(name.rpartition(".")[2], "application/binary"))

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            status, reply = run.respond(self.path.removeprefix("/publix/"), body)
            self.reply(json.dumps(reply).encode(), status)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        run.address = f"http://127.0.0.1:{server.server_port}/publix/run/component/start"
        try:
            yield run
        finally:
            server.shutdown()
