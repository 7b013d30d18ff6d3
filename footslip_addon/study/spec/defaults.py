"""The defaults that version 2 of the study file changed.

They are written into each cell, since a clip's name and its manifest hold only the settings that
differ from version 1's defaults.
"""

from ...edit.catalogue import EDITS
from ...motion.generate.walk import WalkSettings
from ...render.settings import RenderSettings
from ...stimuli.crowd.settings import CrowdSettings
from ...stimuli.settings import StageSettings
from ...stimuli.soccer.settings import MatchSettings
from .design import Cell
from .settings import GENERATED, GENERATORS, SECOND, VIDEO_FILE, Value, Values, is_amount, option_of

_STAGE = StageSettings().stage
_WALK_STYLE = WalkSettings().style
_SECOND_COLOURS = ("white", "green", "red", "yellow")


def injects(values: Values) -> bool:
    return any(is_amount(key) and value != option_of(key).default for key, value in values.items())


def with_defaults(cells: list[Cell]) -> list[Cell]:
    """A study that injects nothing is about its motions as they are, so none is cleaned first."""
    has_levels = any(injects(cell.values) for cell in cells)
    colour = _second_colour(cells)
    return [Cell(c.factors, _defaults(c.values, has_levels, colour) | c.values) for c in cells]


def _second_colour(cells: list[Cell]) -> str:
    """One for the whole set, which is no floor's and no other figure's. Version 1's is blue."""
    keys = ("character.colour", "distractors.colour", "stage.stage")
    taken = {cell.values.get(key) for cell in cells for key in keys}
    return next((colour for colour in _SECOND_COLOURS if colour not in taken), _SECOND_COLOURS[0])


def _defaults(values: Values, has_levels: bool, second_colour: str) -> dict[str, Value]:
    style = values.get("walk.style", _WALK_STYLE)
    defaults: dict[str, Value] = {"walk.style": style, "distractors.style": style}
    if VIDEO_FILE not in values and values.get("render.engine") != "workbench":
        defaults["render.quick"] = RenderSettings().quick
    if values.get("crowd.count"):  # which has its own stage
        defaults["crowd.tops"] = CrowdSettings().tops
    else:
        defaults["stage.stage"] = _STAGE
    if values.get("match.file"):
        defaults["match.view"] = MatchSettings().view
    if values.get("match.file", GENERATED) not in ("", GENERATED):
        defaults["match.clock"] = MatchSettings().clock
    if any(key.startswith(f"{SECOND}.") for key in values):
        defaults[f"{SECOND}.character.colour"] = second_colour
    if has_levels and any(_may_bring_slip(key, value) for key, value in values.items()):
        defaults["inject.clean_first"] = True
    if has_levels:
        defaults["motion.repeat"] = True
    if any(_is_given_motion(key, value) for key, value in values.items()):
        defaults["motion.prefilter"] = values.get("render.fps", option_of("render.fps").default)
    return defaults


def _may_bring_slip(key: str, value: Value) -> bool:
    """A generated motion has none, until it is edited or retargeted."""
    if key.endswith("character.character"):
        return option_of(key).names_file(value)
    return _is_given_motion(key, value)


def _is_given_motion(key: str, value: Value) -> bool:
    """Whether it names a file of motion, or edits one."""
    is_edit = key.removeprefix(f"{SECOND}.").partition(".")[0] in EDITS
    return is_edit or (key.endswith("motion.file") and value not in GENERATORS)
