"""Take an exported study in Chromium: python -P make_jatos.py STUDY.jzip OUT.txt

Run it with the release on PYTHONPATH. It borrows that release's stand-in for JATOS.
"""

import importlib
import sys
from pathlib import Path

if __name__ == "__main__":
    browsers = importlib.import_module("tests.support.browser")
    jatos = importlib.import_module("tests.experiment.test_jatos").jatos
    with jatos(sys.argv[1]) as server, browsers.chromium() as browser:
        context = browser.new_context()
        person = browsers.Participant(
            context, server.address, None, lambda p: "fjj"[len(p.trials) % 3], ["4", "2", "Enter"]
        )
        person.go(trials=3)
        person.page.reload()  # which sends the last line again
        person.go()
    Path(sys.argv[2]).write_text("".join(server.results), encoding="utf-8")
