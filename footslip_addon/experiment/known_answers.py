"""Which clips have an answer that is known, and so can serve for practice and catch trials."""

from ..files import Json
from ..study.spec.settings import NONE, SECOND, option_of

NO_SLIP = 5.0  # mm per step, the lowest threshold that was published
_ARTIFACTS = [f"inject.{name}" for name in ("speed", "front", "side", "turn", "pop")]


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
    own = ((key.removeprefix(f"{SECOND}."), value) for key, value in clip["settings"].items())
    injected = any(key in _ARTIFACTS and value != option_of(key).default for key, value in own)
    return injected or (clip.get("slip") or 0) >= NO_SLIP
