"""Which clips have an answer that is known, and so can serve for practice and catch trials."""

from typing import Any

from ..study.settings import NONE

Json = dict[str, Any]

NO_SLIP = 5.0  # mm per step, the lowest threshold that was published
_NEUTRAL = {
    "inject.speed": 1,
    "inject.front": 0,
    "inject.side": 0,
    "inject.turn": 0,
    "inject.pop": 0,
}


def certainties(condition: Json, clips: list[Json]) -> Json:
    """Whether its highest level plainly has the artifact, and its lowest plainly has none.

    Another factor may clean the slip away or add some, and a capture has slip of its own.
    """
    levels, injected = condition["levels"], "inject." in condition["factor"]
    lowest, highest = ([clips[item["clip"]] for item in levels[k]["items"]] for k in (0, -1))
    return {
        "present": bool(levels[-1]["level"]) and not (injected and any(map(_is_cleaned, highest))),
        "absent": levels[0]["level"] == 0 and not any(map(_has_artifact, lowest)),
    }


def _is_cleaned(clip: Json) -> bool:
    return any(k.endswith("clean.method") and v != NONE for k, v in clip["settings"].items())


def _has_artifact(clip: Json) -> bool:
    own = ((key.removeprefix("second."), value) for key, value in clip["settings"].items())
    injected = any(_NEUTRAL.get(key, value) != value for key, value in own)
    return injected or (clip.get("slip") or 0) >= NO_SLIP
