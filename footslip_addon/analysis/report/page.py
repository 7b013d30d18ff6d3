"""One page with all the results, which loads nothing."""

from pathlib import Path

from ...markup import Content, Html, asset, head, join, tag
from ..methods.draft import BREAK
from ..results import Results
from ..sample import Sample
from . import measures, motions, participants, ranking
from .html import notes, remark
from .mixed_model import mixed_model
from .summary import sample_size, title_of
from .thresholds import ThresholdSections

_TASKS = {
    "yes-no": "Yes or no",
    "same-different": "Same or different",
    "choice": "Choice of two",
    "match": "Match to a reference",
    "rating": "Rating",
    "sorting": "Sorting",
    "paired": "Paired comparison",
}
_PROCEDURES = {
    "constant": "constant stimuli",
    "limits": "method of limits",
    "staircase": "staircases",
    "halving": "halving staircases",
}
_SCRIPT = Html("""
for (const button of document.querySelectorAll("figure button")) button.onclick = () => {
  const svg = new XMLSerializer().serializeToString(button.closest("figure").querySelector("svg"));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  link.download = `${document.body.dataset.prefix}${button.dataset.name}.svg`;
  link.click();
};
onbeforeprint = () => document.querySelectorAll("details").forEach((each) => (each.open = true));
""")


def page_of(results: Results, sample: Sample) -> str:
    simulated = results.simulated
    title, sections = title_of(results), _sections(results, sample)
    design = _TASKS[results.task]
    design += "" if results.comparison else f", {_PROCEDURES[results.procedure]}"
    words = "No person took part, so these figures show only what was assumed."
    banner = tag("aside", tag("b", "Simulated results."), " ", " ".join([words, *results.assumed]))
    top = tag(
        "header",
        banner if simulated else "",
        tag("h1", title),
        tag("p", f"{design} · {sample_size(results)} · “{sample.rules['question']}”"),
        tag("nav", (tag("a", name, href=f"#{_anchor(name)}") for name in sections)),
        notes(results.notes),
    )
    main = (tag("section", tag("h2", n), part, id=_anchor(n)) for n, part in sections.items())
    made = f"Footslip {results.footslip}, on edition {results.edition} of the study."
    body = top, tag("main", main), tag("footer", remark(made)), tag("script", _SCRIPT)
    style = tag("style", asset(Path(__file__).with_suffix(".css")))
    prefix = "simulated " if simulated else ""  # of the names of saved figures
    whole = head("", tag("title", title), style), tag("body", body, data_prefix=prefix)
    return join(Html("<!DOCTYPE html>\n"), tag("html", whole, lang="en"), Html("\n"))


def _anchor(name: str) -> str:
    return name.lower().replace(" ", "-")


def _sections(results: Results, sample: Sample) -> dict[str, Content]:
    headline: list[Content] = []
    sections: dict[str, Content] = {"Results": headline}
    if results.thresholds:
        thresholds = ThresholdSections(results.thresholds, sample)
        headline.append(thresholds.headline())
        sections["Runs" if results.procedure == "limits" else "Curves"] = thresholds.details()
    if results.measures:
        headline.append(measures.means(results))
    if results.agreement:
        headline.append(measures.agreement(results.agreement))
    if comparison := results.comparison:
        headline.append(ranking.ranking(comparison))
        sections["Wins"] = ranking.wins(comparison)
        if comparison.predictors:
            sections["Metrics"] = ranking.metrics(comparison)
    headline.append(_paper(results))
    if results.motions:
        sections["Motions"] = motions.motions(results)
    if results.anova:
        sections["Tests"] = measures.anovas(results)
    if results.mixed_model:
        sections["Mixed model"] = mixed_model(results.mixed_model)
    draft = remark(
        "A draft for a paper. Check it, and add what Footslip cannot know: recruitment, payment, "
        "ethical approval, viewing conditions, and the source of any motion files."
    )
    return sections | {
        "Exclusions": participants.exclusions(results, sample.analysis),
        "Participants": participants.participants(results),
        "Methods": (draft, [*map(_paragraph, results.methods.split(BREAK))]),
    }


def _paragraph(text: str) -> Content:
    heading, stop, rest = text.partition(". ")
    return tag("p", tag("b", heading, stop), rest, class_="methods")


def _paper(results: Results) -> Content:
    if not results.findings:
        figures = results.published or any(each.published for each in results.thresholds)
        words = f"The published figures are from {results.paper}."
        return remark(words) if figures and results.paper else ""
    source = tag("b", "Published: ", results.paper or "the paper")
    findings = tag("ul", (tag("li", each) for each in results.findings))
    return tag("div", source, findings, class_="findings")
