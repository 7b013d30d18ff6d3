"""Which conditions the paper's figures are of."""

from ..errors import FootslipError
from ..experiment.conditions import Factors, Naming, is_among
from ..study.experiment import Analysis, Published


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


def figures_of(analysis: Analysis, cells: list[Factors]) -> list[Published | None]:
    """For each cell, the figure that is of the fewest others."""
    found = sorted(matched(analysis, cells)[0], key=lambda each: sum(each[1]))
    return [next((figure for figure, own in found if own[k]), None) for k in range(len(cells))]
