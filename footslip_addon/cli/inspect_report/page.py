"""The page that `inspect --report` writes: one HTML file that loads nothing else."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ... import VERSION
from ...errors import FootslipError
from ...files import atomic
from ...markup import Html, asset, head, join, table, tag, void
from ...slip.measure.thresholds import PUBLISHED, VISIBILITIES, ViewingContext
from ...words import counted
from ..summary import Row
from .comparison import comparison
from .figures import SOLE
from .section import FILE_COLUMNS, WORST, FileSection

WITHOUT_SCRIPT = "tr[hidden] { display: table-row; } .tools, .unfold { display: none; }"
CAVEAT = (
    "thresholds were measured on straight walks. For turns, runs, stairs and dance they are only "
    "a guide."
)
WORST_SHOWN = 50  # clips, beside a summary: thousands would make a page too large to open
TERMS = {
    "Slip": "The farthest that a foot's supporting point gets from where it landed, in one step.",
    "mm per step": "Slip speed × step time, which the thresholds use.",
    "Skating ratio": "The share of frames, at 20 a second, in which the ball of any foot is "
    "under 5 cm and moves faster than 0.5 m/s (GMD). A low swing counts too, so a walk with no "
    "slip is seldom at zero.",
    "Weighted skate": "How far a ball moves in a frame, at 30 a second, weighted from 1 on the "
    "floor to 0 at a height of 3 cm (Motion VAEs).",
    "Penetration, float": "How far the lowest joint is under or over the floor beyond 5 mm, as a "
    "mean over all frames (PhysDiff). Jumps and stairs count as float.",
    "CLoSD skate": "How far the lowest joint moves in a frame, at 20 a second, while it is at most "
    "5 mm high, as a mean over all frames.",
    "PFC": "How much the pelvis accelerates while both feet move (EDGE).",
    "Jitter": "The joints' mean jerk, in units of 10 m/s³ (GVHMR).",
    "Kimodo skate, ratio": "The mean speed of balls that are under 5 cm, and the share of them "
    "that are faster than 0.2 m/s.",
    "Heights": "As published, they are the joints' own, over the file's zero or the floor that was "
    "given. On the soles, each heel and ball is measured from its height when planted, over the "
    "floor that was found, so that rigs can be compared.",
}


class Page:
    def __init__(
        self, paths: list[Path], measured: Sequence[ViewingContext], only_worst: bool = False
    ) -> None:
        more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        self._title = f"Foot slip in {paths[0]}{more}"
        self._measured = measured
        self._sections: dict[str, FileSection] = {}  # by anchor
        self._errors: list[FootslipError] = []
        self._only_worst, self._count, self._noun = only_worst, 0, "file"

    def add(self, section: FileSection) -> None:
        self._count += 1
        if section.is_clip:
            self._noun = "clip"
        if self._only_worst and len(self._sections) == WORST_SHOWN:
            best = min(self._sections, key=lambda anchor: self._sections[anchor].worst_mm)
            if section.worst_mm <= self._sections[best].worst_mm:
                return
            del self._sections[best]
        self._sections[f"file-{self._count}"] = section

    def add_error(self, error: FootslipError) -> None:
        self._errors.append(error)

    def summary(self) -> str:
        failed = f", {len(self._errors)} not read" if self._errors else ""
        return f"{counted(self._count, self._noun)} measured{failed}"

    def write(self, path: Path, folders: list[Row]) -> None:
        with atomic(path) as scratch, scratch.open("w", encoding="utf-8") as file:
            file.writelines(f"{part}\n" for part in self._parts(folders))

    def _parts(self, folders: list[Row]) -> Iterator[str]:
        yield '<!doctype html>\n<html lang="en">'
        yield _head(self._title)
        yield "<body>"
        yield tag("svg", tag("defs", SOLE), class_="shapes", aria_hidden="true")
        yield tag("h1", "Footslip report")
        caveat = f"The published {CAVEAT}" if self._measured else f"The {CAVEAT}"
        yield tag("p", f"{self.summary()}. {caveat}")
        if self._sections:
            yield _legend([*PUBLISHED.values(), *self._measured])
        yield "<main>"
        if self._errors:
            causes = (tag("li", str(error)) for error in self._errors)
            yield join(tag("h2", "Not read"), tag("ul", causes, class_="note", id="errors"))
        if folders:
            yield comparison(folders)
        if len(self._sections) > 1:
            worst_first = sorted(self._sections.items(), key=lambda each: -each[1].worst_mm)
            rows = (section.row(anchor) for anchor, section in worst_first)
            whole = len(self._sections) == self._count
            title = tag("h2", "Files" if whole else f"The {WORST_SHOWN} that slip most")
            yield tag("div", title, table("Files", FILE_COLUMNS, rows, WORST), id="files")
        yield from (section.body(anchor) for anchor, section in self._sections.items())
        yield "</main>"
        terms = ([tag("dt", term), tag("dd", words)] for term, words in TERMS.items())
        credit = tag("p", f"Written by Footslip {VERSION}.", class_="quiet")
        yield tag("footer", tag("h2", "Measures"), tag("dl", terms), credit)
        yield tag("script", asset(Path(__file__).with_suffix(".js")))
        yield "</body>\n</html>"


def _head(title: str) -> Html:
    levels = (
        Html(f"[data-level={level.key}] {{ --colour: {level.colour}; --fill: {level.fill}; }}\n")
        for level in VISIBILITIES.values()
    )
    return head(
        "img-src data:",
        void("link", rel="icon", href="data:,"),
        tag("title", title),
        tag("style", asset(Path(__file__).with_suffix(".css")), levels),
        tag("noscript", tag("style", Html(WITHOUT_SCRIPT))),
    )


def _legend(contexts: list[ViewingContext]) -> Html:
    def key(words: str, shape: Html, **attributes: object) -> Html:
        picture = tag("svg", shape, viewBox="-.3 -.35 1.8 .7", aria_hidden="true")
        return tag("li", picture, words, **attributes)

    def line(name: str, points: str = "0 0 1.2 0") -> Html:
        return tag("polyline", points=points, class_=name)

    keys = [key(v.label, tag("use", href="#sole"), data_level=v.key) for v in VISIBILITIES.values()]
    keys.append(key("Slide", line("trail")))
    keys.append(key("Hips, from the dot", join(line("hips"), line("start", "0 0 0 0"))))
    choice = tag(
        "select", (tag("option", each.key) for each in contexts), id="context", autocomplete="off"
    )
    studies = (
        tag("span", f"{each.source}. Thresholds: {', '.join(each.describe())}.", hidden=n > 0)
        for n, each in enumerate(contexts)
    )
    return tag(
        "header",
        tag("p", tag("label", "Viewing context ", choice), tag("span", studies, id="studies")),
        tag("ul", keys, id="legend"),
    )
