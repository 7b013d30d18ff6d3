"""The report's sections on shares, ratings, penalties and statistical tests."""

from collections.abc import Iterable

from ...markup import Content, tag
from ...words import counted, short_list
from ..agreement import Agreement
from ..effects import AnovaResult
from ..measures import Mean, MeasureSummary
from ..results import Results
from ..stats.comparisons import TTest
from ..wording import NOTHING, amount, estimate_text, fixed, listed, t_text, with_unit
from . import html, plots
from .html import collapsible, cut_note, p_value, picture, remark, table

MOST_ROWS, MOST_PLOTTED = 200, 60


def _t_cells(test: TTest | None) -> dict[str, str]:
    t, df, p, p_holm = (test.t, test.df, test.p, test.p_holm) if test else (None,) * 4
    return {"t": fixed(t), "df": amount(df), "p": p_value(p), "p, Holm": p_value(p_holm)}


def _means(measure: MeasureSummary, rows: list[Mean], paper: dict[str, float]) -> Content:
    lines = [
        {
            "Condition": row.name,
            "Mean": html.estimate_cell(row.mean, measure.unit, strong=True),
            "Participants": str(row.mean.n if row.mean else 0),
            **_t_cells(row.against_chance),
            "Published": html.published(paper[row.name], measure.unit) if row.name in paper else "",
        }
        for row in rows[:MOST_ROWS]
    ]
    return table(lines, titles={"Mean": measure.name}), cut_note(MOST_ROWS, len(rows), "rows")


def means(results: Results) -> Content:
    """The main measure, and below it each measure in every condition."""
    measure = results.measures[0]
    rows, paper, chance = [*measure.headline()], {}, measure.chance
    for figure in results.published:
        if not (same := next((row for row in rows if row.cells == figure.summary.cells), None)):
            rows.append(same := figure.summary)
        paper[same.name] = figure.value
    dots = [
        plots.MeanRow(row.name, row.mean, [*row.values.values()], paper.get(row.name), "not shown")
        for row in rows[:MOST_PLOTTED]
    ]
    against = "" if chance is None else f" The t-tests are two-sided, against {amount(chance)}%."
    intervals = html.interval_note(row.mean for row in rows)
    details = (
        collapsible(
            f"{each.name} in each of {counted(len(each.cells), 'condition')}",
            remark(each.about),
            _means(each, each.cells, {}),
        )
        for each in results.measures
    )
    return (
        _means(measure, rows, paper),
        remark(f"{measure.about} Each is a mean over participants.{against} {intervals}"),
        picture(plots.means(dots, measure.name, measure.unit, chance), measure.name),
        details,
    )


def agreement(found: Agreement) -> Content:
    means = (
        ("Spearman's r", found.spearman, ""),
        ("Better one rated higher", found.rated_higher, "%"),
        ("Rated equal", found.rated_equal, "%"),
        ("Better one picked", found.picked, "%"),
    )
    facts = [
        tag("div", tag("dt", t), tag("dd", estimate_text(m, unit))) for t, m, unit in means if m
    ]
    rows = [
        {
            "Participant": own.participant,
            "Spearman's r": fixed(own.spearman),
            "Better one rated higher (%)": fixed(own.rated_higher, 1),
            "Rated equal (%)": fixed(own.rated_equal, 1),
            "Better one picked (%)": fixed(own.picked, 1),
        }
        for own in found.participants[:MOST_ROWS]
    ]
    more = cut_note(MOST_ROWS, len(found.participants), "participants")
    return (
        tag("h3", "Against the true values"),
        tag("dl", facts, class_="facts"),
        remark(
            "These are means over participants, with 95% intervals. Spearman's r uses mid-ranks, "
            f"and over all the ratings at once it is {fixed(found.overall)}.",
            f" Against zero, on Fisher's z: {t_text(t)}." if (t := found.against_zero) else "",
        ),
        collapsible("Each participant", table(rows), more),
    )


def anovas(results: Results) -> Content:
    chances = {measure.name: measure.chance for measure in results.measures}
    key = (
        "GG is the Greenhouse-Geisser correction, by ε, for unequal variances of differences, "
        "which Mauchly's test looks for. Effect sizes are partial and generalized η². Holm's "
        "correction is within a factor. A p under 0.05 is bold."
    )
    parts = [
        (tag("h3", _title(each)), _anova(each, chances.get(each.measure)))
        if each.main
        else collapsible(_title(each), _anova(each, None))
        for each in results.anova
    ]
    return parts, remark(key) if any(each.effects or each.pairs for each in results.anova) else ""


def _named(found: AnovaResult, factors: Iterable[str]) -> list[str]:
    return [found.terms.factor(name) for name in factors]


def _title(found: AnovaResult) -> str:
    title = f"{found.measure} by {' × '.join(_named(found, found.factors))}"
    return f"{title}, where {found.terms.choice(found.only)}" if found.only else title


def _anova(found: AnovaResult, chance: float | None) -> Content:
    rows = [
        {
            "Effect": " × ".join(_named(found, each.factors)),
            "F": fixed(each.F),
            "df": "{}, {}".format(*each.df),
            "p": p_value(each.p),
            "ε": fixed(each.epsilon),
            "p, GG": p_value(each.p_corrected if each.epsilon else None),
            "Mauchly's W": fixed(each.mauchly.W if each.mauchly else None),
            "p of W": p_value(each.mauchly.p if each.mauchly else None),
            "Partial η²": fixed(each.partial_eta2),
            "Gen. η²": fixed(each.generalized_eta2),
        }
        for each in found.effects
    ]
    mixed = 0 < len(found.between) < len(found.factors)
    kind = "Mixed" if mixed else "Between-groups" if found.between else "Repeated-measures"
    untested = any(each.F is None for each in found.effects)
    facts = remark(
        f"{kind} ANOVA of {counted(found.n, 'participant')}." if rows else "",
        f" Between groups: {listed(_named(found, found.between))}." if mixed else "",
        f" Averaged over {listed(_named(found, found.averaged))}." if found.averaged else "",
        f" Without {short_list(found.left_out, 20)}, who lack a cell." if found.left_out else "",
        " An effect with no F has no error variance." if untested else "",
    )
    sizes = (len({cell.levels[k] for cell in found.cells}) for k in range(len(found.factors)))
    *others, most = sorted(sizes)
    plot = ""
    if any(cell.mean for cell in found.cells) and most <= 24 and max(others, default=0) <= 6:
        plot = picture(plots.anova_cells(found, chance), _title(found), "Means, with 95% intervals")
    why_not = html.notes([f"There is no ANOVA: {found.why_not}."]) if found.why_not else ""
    return why_not, table(rows), facts, plot, _pairs(found)


def _pairs(found: AnovaResult) -> Content:
    rows = []
    for pair in found.pairs:
        t, q = pair.t_test, pair.newman_keuls
        rows.append(
            {
                "Factor": found.terms.factor(pair.factor),
                "Levels": " − ".join(found.terms.level(pair.factor, x) for x in pair.levels),
                "Where": found.terms.cell(pair.where) if pair.where else "",
                "Difference": with_unit(amount(t.difference), found.unit) if t else NOTHING,
                "Cohen's d": fixed(t.d if t else None),
                **_t_cells(t),
                "q": fixed(q.q if q else None),
                "p, Newman-Keuls": p_value(q.p if q else None),
            }
        )
    notes = {
        True: "t-tests within participants are paired, on the cells that each has at both levels. ",
        False: "t-tests between different participants are Welch's.",
    }
    how = [note for paired, note in notes.items() if any(p.paired == paired for p in found.pairs)]
    whole = table(rows, words=("Levels", "Where")), remark(how)
    return collapsible("Levels compared in pairs", whole, shown=len(rows) <= 10) if rows else ""
