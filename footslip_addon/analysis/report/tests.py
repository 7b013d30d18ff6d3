"""The report's sections on shares, ratings, penalties and statistical tests."""

from ...experiment.conditions import described
from ...files import Json
from ...markup import Content, tag
from ...study.spec.design import shown
from ...words import counted, short_list
from ..factors import labels
from ..wording import NOTHING, amount, headline_rows, listed, stated, t_stated, with_unit
from . import plots
from .html import bases, first, folded, notes, number, p_value, picture, quiet, table

MOST_ROWS, MOST_PLOTTED = 200, 60
_AGAINST = ["t", "df", "p", "p, Holm"]


def _fixed(value: float | None, decimals: int = 2) -> str:
    return NOTHING if value is None else f"{value:z.{decimals}f}"


def _t_cells(test: Json | None) -> list[str]:
    if not test:
        return [NOTHING] * len(_AGAINST)
    return [_fixed(test["t"]), amount(test["df"]), p_value(test["p"]), p_value(test.get("p_holm"))]


def _means(measure: Json, rows: list[tuple[str, Json]], paper: dict[str, float]) -> Content:
    unit = measure["unit"]
    lines = [
        [
            name,
            number(row["mean"], unit, strong=True),
            str((row["mean"] or {}).get("n", 0)),
            *_t_cells(row["against_chance"]),
            tag("span", with_unit(amount(paper[name]), unit), class_="paper")
            if name in paper
            else "",
        ]
        for name, row in rows[:MOST_ROWS]
    ]
    header = ["Condition", measure["name"], "Participants", *_AGAINST, "Published"]
    return table(header, lines), first(MOST_ROWS, len(rows), "rows")


def measure_headline(results: Json) -> Content:
    measure = results["measures"][0]
    rows, paper = headline_rows(measure), {}
    for figure in results["published"]:
        same = (name for name, row in rows if row["cells"] == figure["cells"])
        if not (name := next(same, "")):
            rows.append((name := described(figure["where"]), figure))
        paper[name] = figure["value"]
    dots = [
        plots.Row(name, row["mean"], list(row["values"].values()), paper.get(name), "not shown")
        for name, row in rows[:MOST_PLOTTED]
    ]
    chance = measure["chance"]
    against = f" The t-tests are two-sided, against {amount(chance)}%." * (chance is not None)
    meaning = " Each is a mean over participants."
    return (
        _means(measure, rows, paper),
        quiet(measure["about"], meaning, against, " ", bases(row["mean"] for _, row in rows)),
        picture(plots.means(dots, measure["name"], measure["unit"], chance), measure["name"]),
    )


def measure_details(measures: list[Json]) -> Content:
    names = labels([cell["factors"] for cell in measures[0]["cells"]])
    return [
        folded(
            f"{measure['name']} in each of {counted(len(names), 'condition')}",
            quiet(measure["about"]),
            _means(measure, list(zip(names, measure["cells"], strict=True)), {}),
        )
        for measure in measures
    ]


def agreement(found: Json) -> Content:
    titles = {
        "spearman": "Spearman's r",
        "rated_higher": "Better one rated higher",
        "rated_equal": "Rated equal",
        "picked": "Better one picked",
    }
    units = {key: "" if key == "spearman" else "%" for key in titles}
    facts = [
        tag("div", tag("dt", title), tag("dd", stated(found[key], units[key])))
        for key, title in titles.items()
        if found[key]
    ]
    rows = [
        [own["participant"], *(_fixed(own[key], 1 if units[key] else 2) for key in titles)]
        for own in found["participants"]
    ]
    header = ["Participant", *(title + " (%)" * bool(units[key]) for key, title in titles.items())]
    test = f" Against zero, on Fisher's z: {t_stated(found['against_zero'])}."
    return (
        tag("h3", "Against the true values"),
        tag("dl", facts, class_="facts"),
        quiet(
            "These are means over participants, with 95% intervals. Spearman's r uses mid-ranks, "
            f"and over all the ratings at once it is {_fixed(found['overall'])}.",
            test * bool(found["against_zero"]),
        ),
        folded(
            "Each participant",
            table(header, rows[:MOST_ROWS]),
            first(MOST_ROWS, len(rows), "participants"),
        ),
    )


def tests(results: Json) -> Content:
    chances = {measure["name"]: measure["chance"] for measure in results["measures"]}
    key = (
        "GG is the Greenhouse-Geisser correction, by ε, for unequal variances of differences, "
        "which Mauchly's test looks for. Effect sizes are partial and generalized η². Holm's "
        "correction is within a factor. A p under 0.05 is bold."
    )
    parts = [
        (tag("h3", _title(each)), _anova(each, chances.get(each["measure"])))
        if each["main"]
        else folded(_title(each), _anova(each, None))
        for each in results["anova"]
    ]
    return parts, quiet(key * any(each["effects"] or each["pairs"] for each in results["anova"]))


def _title(found: Json) -> str:
    only = [f"{name} is {' or '.join(map(shown, x))}" for name, x in found["only"].items()]
    return (
        f"{found['measure']} by {' × '.join(found['factors'])}"
        + f", where {listed(only)}" * bool(only)
    )


def _anova(found: Json, chance: float | None) -> Content:
    rows = [
        [
            " × ".join(each["factors"]),
            _fixed(each["F"]),
            "{}, {}".format(*each["df"]),
            p_value(each["p"]),
            _fixed(each["epsilon"]),
            p_value(each["p_corrected"] if each["epsilon"] else None),
            _fixed((each["mauchly"] or {}).get("W")),
            p_value((each["mauchly"] or {}).get("p")),
            _fixed(each["partial_eta2"]),
            _fixed(each["generalized_eta2"]),
        ]
        for each in found["effects"]
    ]
    header = [
        "Effect",
        "F",
        "df",
        "p",
        "ε",
        "p, GG",
        "Mauchly's W",
        "p of W",
        "Partial η²",
        "Gen. η²",
    ]
    between, within = found["between"], [n for n in found["factors"] if n not in found["between"]]
    kind = "Mixed" if between and within else "Between-groups" if between else "Repeated-measures"
    facts = [
        f"{kind} ANOVA of {counted(found['n'], 'participant')}." * bool(rows),
        f" Between groups: {listed(between)}." * bool(between and within),
        f" Averaged over {listed(found['averaged'])}." * bool(found["averaged"]),
        f" Without {short_list(found['left_out'], 20)}, who lack a cell." * bool(found["left_out"]),
        " An effect with no F has no error variance."
        * any(e["F"] is None for e in found["effects"]),
    ]
    sizes = sorted(
        len({c["levels"][k] for c in found["cells"]}) for k in range(len(found["factors"]))
    )
    plotted = (
        any(cell["mean"] for cell in found["cells"])
        and sizes[-1] <= 24
        and max(sizes[:-1], default=0) <= 6
    )
    caption = "Means, with 95% intervals"
    return (
        notes([f"There is no ANOVA: {found['why_not']}."] * bool(found["why_not"])),
        table(header, rows),
        quiet(facts),
        picture(plots.cells(found, chance), _title(found), caption) if plotted else "",
        _pairs(found),
    )


def _pairs(found: Json) -> Content:
    rows = [
        [
            pair["factor"],
            " − ".join(map(shown, pair["levels"])),
            described(pair["where"]) if pair["where"] else "",
            with_unit(amount(t["difference"]), found["unit"]) if (t := pair["t_test"]) else NOTHING,
            _fixed(t and t["d"]),
            *_t_cells(t),
            _fixed((q := pair["newman_keuls"]) and q["q"]),
            p_value(q and q["p"]),
        ]
        for pair in found["pairs"]
    ]
    header = [
        "Factor",
        "Levels",
        "Where",
        "Difference",
        "Cohen's d",
        *_AGAINST,
        "q",
        "p, Newman-Keuls",
    ]
    paired = {pair["paired"] for pair in found["pairs"]}
    how = "t-tests within participants are paired, on the cells that each has at both levels. " * (
        True in paired
    )
    how += "t-tests between different participants are Welch's." * (False in paired)
    whole = table(header, rows, words=(0, 1, 2)), quiet(how)
    return folded("Levels compared in pairs", whole, shown=len(rows) <= 10) if rows else ""
