"""Scripted participants, who take a study from a real server as the player would."""

import json
import random
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import footslip_addon

PACKAGE = Path(footslip_addon.__file__).parent
PLAYBACK = {
    **{"response_ms": 640, "replays": 0, "resumed": 0, "frames": 5, "dropped_frames": 0},
    **{"clip_width": 32, "clip_height": 24, "pixel_ratio": 1},
    **{"window_width": 1280, "window_height": 720, "screen_width": 1920, "screen_height": 1080},
}
_MAIN = "import sys; from footslip_addon.cli.main import main; sys.exit(main())"
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def has_player():
    return any(PACKAGE.rglob("jspsych.js"))


@contextmanager
def serving(folder):
    """Yields the address of `study serve`, on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-c", _MAIN, "study", "serve", folder, "--port", str(port)]
    with subprocess.Popen(command, cwd=PACKAGE.parent, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            yield address
        finally:
            server.kill()


def fetch(address, file):
    with _DIRECT.open(address + file, timeout=60) as reply:
        return reply.read()


def post(address, name, /, **content):
    body, headers = json.dumps(content).encode(), {"Content-Type": "application/json"}
    request = urllib.request.Request(f"{address}api/{name}", body, headers)
    with _DIRECT.open(request, timeout=60) as reply:
        return json.load(reply)


class Participant:
    """Begins the study, or without `consent` resumes it."""

    def __init__(self, address, name, consent=False):
        self._address, self._name = address, name
        details = {"browser": "Scripted"}
        self.welcome = post(address, "begin", participant=name, consent=consent, details=details)
        self.view = self.welcome["view"]

    def send(self, name, /, **content):
        return post(self._address, name, token=self.welcome["token"], **content)

    def answer(self, answer):
        trial = self.view["trial"]
        playback = PLAYBACK | {"played": len(trial["clips"]) + len(trial["references"])}
        number = self.view["number"]
        self.view = self.send("answer", number=number, answer=answer, playback=playback)["view"]

    def judge(self, task, slips):
        """A noisy answer to the trial on show. `slips` has each clip file's level, in mm."""
        noise = random.Random(f"{self._name} {self.view['number']}")
        seen = [slips[clip["file"]] + noise.gauss(0, 15) for clip in self.view["trial"]["clips"]]
        if task == "sorting":
            return sorted(range(len(seen)), key=seen.__getitem__)
        if task == "rating":
            return {"ratings": [min(max(round(1 + seen[0] / 15), 1), 7)], "higher": None}
        if task == "choice":
            return int(seen[1] > seen[0])
        if task == "same-different":
            return int(abs(seen[1] - seen[0]) > 30)
        return int((seen[0] > 30) == (task == "match"))  # Yes is the first answer
