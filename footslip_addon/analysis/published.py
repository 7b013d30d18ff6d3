"""Which conditions the paper's figures are of."""

from ..errors import FootslipError
from ..experiment.conditions import Factors, Naming, is_among
from ..files import Json
from ..study.spec.experiment import Analysis, Published
from ..study.spec.settings import KEYS, option_of
from ..study.spec.values import SHORT, label, spelled


def matched(
    analysis: Analysis, cells: list[Factors]
) -> tuple[list[tuple[Published, list[bool]]], list[str]]:
    """Each figure with its cells, and notes on those that an edit has left with none."""
    naming, found, notes = Naming(cells), [], []
    for figure in analysis.published:
        try:
            choice = naming.choice("analysis.published", figure.where)
            if any(chosen := [is_among(cell, choice) for cell in cells]):
                found.append((figure, chosen))
        except FootslipError as error:
            notes.append(f"{error.cause}. That figure is not used.")
    return found, list(dict.fromkeys(notes))


def situations(analysis: Analysis, protocol: Json) -> list[Factors]:
    """Each condition's factors, with whatever else a figure's `where` may ask of it."""
    names = {spelled(name) for figure in analysis.published for name, _ in figure.where}
    keys = {SHORT.get(name, name) for name in names} & KEYS.keys()
    found = []
    for condition in protocol["conditions"]:
        settings = protocol["clips"][condition["levels"][0]["items"][0]["clip"]]["settings"]
        fixed = {label(key): settings.get(key, option_of(key).default) for key in keys}
        found.append(
            fixed | {key: condition[key] for key in ("direction", "unit")} | condition["factors"]
        )
    return found


def figures_of(analysis: Analysis, protocol: Json) -> list[Published | None]:
    """For each condition, the figure that is of the fewest others."""
    cells = situations(analysis, protocol)
    found = sorted(matched(analysis, cells)[0], key=lambda each: sum(each[1]))
    return [next((figure for figure, own in found if own[k]), None) for k in range(len(cells))]
