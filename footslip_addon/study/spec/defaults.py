"""The defaults that version 2 of the study file changed.

They are written into each cell, since a clip's name and its manifest hold only the settings that
differ from version 1's defaults.
"""

from ...edit.catalogue import EDITS
from ...motion.generate.walk import WalkSettings
from ...stimuli.settings import StageSettings
from .design import Cell
from .settings import GENERATORS, SECOND, Value, Values, is_amount, option_of

_STAGE = StageSettings().stage
_WALK_STYLE = WalkSettings().style


def injects(values: Values) -> bool:
    return any(is_amount(key) and value != option_of(key).default for key, value in values.items())


def with_defaults(cells: list[Cell]) -> list[Cell]:
    """A study that injects nothing is about its motions as they are, so none is cleaned first."""
    has_levels = any(injects(cell.values) for cell in cells)
    return [Cell(cell.factors, _defaults(cell.values, has_levels) | cell.values) for cell in cells]


def _defaults(values: Values, has_levels: bool) -> dict[str, Value]:
    style = values.get("walk.style", _WALK_STYLE)
    defaults: dict[str, Value] = {"walk.style": style, "distractors.style": style}
    if not values.get("crowd.count"):  # a crowd has its own stage
        defaults["stage.stage"] = _STAGE
    if has_levels and any(_may_bring_slip(key, value) for key, value in values.items()):
        defaults["inject.clean_first"] = True
    return defaults


def _may_bring_slip(key: str, value: Value) -> bool:
    """A generated motion has none, until it is edited or retargeted."""
    if key.endswith("character.character"):
        return option_of(key).names_file(value)
    is_edit = key.removeprefix(f"{SECOND}.").partition(".")[0] in EDITS
    return is_edit or (key.endswith("motion.file") and value not in GENERATORS)
