"""A worker that needs no Blender, and does what its request's options say."""

import os
import signal
import sys
import threading
import time

from footslip_addon.errors import FootslipError
from footslip_addon.jobs.process import RENDERING, Request
from footslip_addon.jobs.worker import serve


def handle(worker):
    options = worker.request.options
    print(options.get("print", ""), flush=True)
    for _ in range(steps := options.get("steps", 0)):
        worker.report_step(options.get("phase", RENDERING), steps)
        time.sleep(options.get("pause", 0))
    if len(list(worker.scratch.glob("stalled-*"))) < options.get("stalls", 0):
        (worker.scratch / f"stalled-{os.getpid()}").touch()
        if options.get("deadlock"):
            threading.Event().wait()
        os.kill(os.getpid(), signal.SIGSTOP)
    if "exit" in options:
        os._exit(options["exit"])
    if "errno" in options:
        raise OSError(options["errno"], os.strerror(options["errno"]))
    if "refuse" in options:
        raise FootslipError(options["refuse"])
    return {"summary": f"worker {worker.number}", "notes": ["a note"], "pid": os.getpid()}


if __name__ == "__main__":
    serve(sys.argv[1:], Request, handle)
