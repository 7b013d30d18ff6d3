"""What a release gave, and how today's code may differ from it."""

import json
import math

UNPINNED = "<any>"  # stands for a value that must be there, but may change: mostly sentences


def recorded(release, name):
    return json.loads((release / "recorded" / f"{name}.json").read_text(encoding="utf-8"))


def inspections(release, name):
    """What `inspect --json` gave. Version 2 has version 1's `skating` as `sole_skating`."""
    clips = recorded(release, name)
    for clip in clips:
        if clip["version"] == 1:
            clip |= {"version": 2, "sole_skating": clip.pop("skating")}
    return clips


def public_names(release, name):
    """Commands, operators or properties. The defaults of the stage and a match's view changed."""
    return _with_new_defaults(recorded(release, name))


def _with_new_defaults(value, key=""):
    if not isinstance(value, dict):
        return value
    if key in ("stage", "--stage") and value.get("default") == "grid":
        return value | {"default": "irregular"}
    if key in ("view", "--view") and value.get("default") == 30:
        return value | {"default": 14.0}
    return {name: _with_new_defaults(each, name) for name, each in value.items()}


def record(release, name, value):
    file = release / "recorded" / f"{name}.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(_text(value) + "\n", encoding="utf-8")


def _text(value, indent=""):
    """JSON with short values on one line, so that it can be read and compared."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + " "
    if not isinstance(value, dict | list) or len(line) <= 200:
        return line
    if isinstance(value, dict):
        rows = [f"{inner}{json.dumps(key)}: {_text(each, inner)}" for key, each in value.items()]
        return "{\n" + ",\n".join(rows) + f"\n{indent}}}"
    if not any(isinstance(each, dict | list) for each in value):
        return line
    return "[\n" + ",\n".join(inner + _text(each, inner) for each in value) + f"\n{indent}]"


def unpinned(value, keys):
    """A copy in which these keys, at any depth, may hold anything."""
    if isinstance(value, dict):
        return {k: UNPINNED if k in keys else unpinned(each, keys) for k, each in value.items()}
    if isinstance(value, list):
        return [unpinned(each, keys) for each in value]
    return value


def assert_kept(then, now, tolerance=0.0):
    """Keys may have been added. Floats may differ by `tolerance`, relative or absolute."""
    __tracebackhide__ = True
    found = list(_differences(then, now, tolerance, ""))
    assert not found, f"{len(found)} differences from the release:\n" + "\n".join(found[:20])


def _differences(then, now, tolerance, where):
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key in now:
                yield from _differences(value, now[key], tolerance, f"{where}/{key}")
            else:
                yield f"{where}/{key} is gone"
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from _differences(*pair, tolerance, f"{where}/{index}")
    elif isinstance(then, float) and type(now) in (int, float):
        if not math.isclose(then, now, rel_tol=tolerance, abs_tol=tolerance):
            yield f"{where} was {then}, and is {now}"
    elif then not in (now, UNPINNED):
        yield f"{where} was {then!r:.200}, and is {now!r:.200}"
