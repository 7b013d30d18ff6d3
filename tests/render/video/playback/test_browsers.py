import json
import os
import queue
import shutil
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from .clips import CLIPS, fps_of
from .pictures import COLOURS, HEIGHT, LEVELS, WIDTH

PLAYED = ("colours", "ntsc", "fast", "slow", "one", "two")
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}


def chromium(profile):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update --no-proxy-server"
    flags += " --no-sandbox" if os.geteuid() == 0 else ""
    no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    return [*flags.split(), no_names, f"--user-data-dir={profile}"]


def firefox(profile):
    off = """app.normandy.enabled app.update.auto browser.newtabpage.enabled
        browser.region.update.enabled browser.safebrowsing.malware.enabled
        browser.safebrowsing.phishing.enabled datareporting.healthreport.uploadEnabled
        datareporting.policy.dataSubmissionEnabled dom.push.connection.enabled
        extensions.update.enabled media.gmp-manager.updateEnabled
        network.captive-portal-service.enabled network.connectivity-service.enabled"""
    preferences = dict.fromkeys(off.split(), False)
    preferences |= {"network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0}
    lines = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    return ["--headless", "--no-remote", "--profile", str(profile)]


@contextmanager
def serving(folder):
    reports = queue.Queue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            reports.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", reports
        finally:
            server.shutdown()


@pytest.mark.skipif(os.name != "posix", reason="the browser is stopped by its process group")
@pytest.mark.parametrize("flags", [chromium, firefox])
def test_a_browser_plays_from_the_first_frame_to_the_last_in_true_colours(flags, clips, tmp_path):
    program = next(filter(None, map(shutil.which, PROGRAMS[flags.__name__])), None)
    if not program:
        pytest.skip(f"{flags.__name__} is not installed")
    shutil.copy(Path(__file__).with_name("player.html"), clips)
    with serving(clips) as (address, reports):
        command = [program, *flags(tmp_path), f"{address}/player.html?{','.join(PLAYED)}"]
        private = {**os.environ, "HOME": str(tmp_path)}
        with subprocess.Popen(command, env=private, start_new_session=True) as browser:
            try:
                report = reports.get(timeout=120)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(browser.pid, signal.SIGKILL)

    for name in PLAYED:
        seen, frames = report[name], CLIPS[name][0]
        assert "error" not in seen, name
        assert (seen["start"], seen["size"]) == (0, [WIDTH, HEIGHT]), name
        assert seen["duration"] == pytest.approx(len(frames) / fps_of(name), abs=1e-3), name
        ends = np.array([seen["first"], seen["last"]])
        assert (ends[..., 3] == 255).all(), name  # a black frame, and not an empty canvas
        source = np.array([COLOURS[frames[0]], COLOURS[frames[-1]]])
        allowed = np.full(source.shape, float(LEVELS))
        if b"nclx\0\1\0\15\0\1" in (clips / f"{name}.mp4").read_bytes():
            # Without a GPU, both browsers weigh BT.709's blue difference by 2 and not 2.112.
            allowed[..., 2] += (1 - 2 / 2.112) * np.abs(source @ [-0.2126, -0.7152, 0.9278])
        assert (np.abs(ends[..., :3] - source) <= allowed).all(), (name, ends)
