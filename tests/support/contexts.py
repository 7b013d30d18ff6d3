"""The part of a study's results that holds its thresholds."""

import json


def threshold(point, jnd=None, unit="mm", curve=None):
    return {"point": point, "jnd": jnd, "unit": unit, "curve": curve}


def context(name, **thresholds):
    return {"name": name, "source": "Mine: yes or no, 12 participants", "thresholds": thresholds}


def write_results(path, *contexts, **changes):
    results = {"version": 1, "simulated": False, "title": "Mine", "contexts": contexts} | changes
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(results))
    return path
