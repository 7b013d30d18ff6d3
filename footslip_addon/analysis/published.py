"""Matching a paper's published figures to a study's conditions."""

from ..errors import FootslipError
from ..experiment.conditions import FactorNames, is_among
from ..experiment.schema import Factors, Protocol
from ..study.spec.experiment import Analysis, Published
from ..study.spec.settings import KEYS, option_of
from ..study.spec.values import SHORT_KEYS, factor_name, standard_spelling


def match_published(
    analysis: Analysis, cells: list[Factors]
) -> tuple[list[tuple[Published, list[bool]]], list[str]]:
    """Each figure with its cells, and notes on those that an edit has left with none."""
    factors, found, notes = FactorNames(cells), [], []
    for figure in analysis.published:
        try:
            choice = factors.choice("analysis.published", figure.where)
            if any(chosen := [is_among(cell, choice) for cell in cells]):
                found.append((figure, chosen))
        except FootslipError as error:
            notes.append(f"{error.cause}. That figure is not used.")
    return found, list(dict.fromkeys(notes))


def condition_cells(analysis: Analysis, protocol: Protocol) -> list[Factors]:
    """Each condition's factors, with whatever else a figure's `where` may ask of it."""
    names = {standard_spelling(name) for figure in analysis.published for name, _ in figure.where}
    keys = {SHORT_KEYS.get(name, name) for name in names} & KEYS.keys()
    found = []
    for condition in protocol["conditions"]:
        settings = protocol["clips"][condition["levels"][0]["items"][0]["clip"]]["settings"]
        fixed = {factor_name(key): settings.get(key, option_of(key).default) for key in keys}
        fixed |= {"direction": condition["direction"], "unit": condition["unit"]}
        found.append(fixed | condition["factors"])
    return found


def published_by_condition(analysis: Analysis, protocol: Protocol) -> list[Published | None]:
    """For each condition, the figure that matches it and the fewest others."""
    cells = condition_cells(analysis, protocol)
    found = sorted(match_published(analysis, cells)[0], key=lambda each: sum(each[1]))
    return [next((figure for figure, own in found if own[k]), None) for k in range(len(cells))]
