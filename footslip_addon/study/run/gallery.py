"""The page that shows a set's clips: the last factor runs across, and the others down."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ...files import Json, atomic
from ...markup import Html, asset, head, join, tag, void
from ...words import counted
from ..spec.design import Cell, level_text
from ..spec.settings import Value

ADVICE = "Click a clip to play it. This page shows the conditions, so keep it from participants."


def write_gallery(manifest: Json, cells: list[dict[str, Value]], path: Path) -> None:
    """`cells` are the factors of all the clips, done or not, in the study's order."""
    clips = manifest["clips"] + manifest["missing"]
    found = {tuple(clip["factors"].items()): clip for clip in clips}
    rows = groupby((tuple(factors.items()) for factors in cells), key=lambda levels: levels[:-1])
    style, script = (asset(Path(__file__).with_suffix(suffix)) for suffix in (".css", ".js"))
    top = head("media-src 'self' file:", tag("title", manifest["title"]), tag("style", style))
    sections = (_row(shared, [found[levels] for levels in row]) for shared, row in rows)
    body = tag("body", tag("header", _header(manifest)), sections, tag("script", script))
    page = tag("html", top, body, lang="en")
    with atomic(path, keep=False) as draft:
        draft.write_text(f"<!DOCTYPE html>\n{page}\n", encoding="utf-8")


def _header(manifest: Json) -> Iterator[Html]:
    yield tag("h1", manifest["title"])
    facts = [counted(len(manifest["clips"]), "clip")]
    if not manifest["complete"]:
        facts.append(f"{len(manifest['missing'])} missing")
    if manifest["device"]:
        facts.append(f"{manifest['engine'].title()} on {manifest['device']}")
    facts += [f"{name.title()} {version}" for name, version in manifest["versions"].items()]
    yield tag("p", " · ".join(facts))
    yield from (tag("p", note, class_="note") for note in manifest["notes"])
    yield tag("p", ADVICE, class_="quiet")
    yield tag("label", "Size ", void("input", type="range", id="size", min=140, max=960, value=260))


def _row(shared: tuple[tuple[str, Value], ...], clips: list[Json]) -> Html:
    name = str(Cell(dict(shared), {})).replace("=", " = ") or "All clips"
    text = next((": " + clip["prompt_text"] for clip in clips if clip.get("prompt_text")), "")
    title = tag("h2", name + text)
    button = tag("button", "Play together", type="button")
    figures = tag("div", map(_figure, clips), class_="clips")
    return tag("section", tag("div", title, button), figures)


def measured_text(measured: list[Json]) -> str:
    """Each character's mean slip per step, or for baked ones what they are made of."""
    if "steps" not in measured[0]:
        return "video"
    if match := measured[0].get("match"):
        return f"{match['kicks']} kicks, {match['kicks_out_of_reach']} out of reach"
    if any("fabric" in each or "loop" in each for each in measured):
        return " and ".join(map(_baked_text, measured))
    means = (each["slip_per_step_mm"]["mean"] for each in measured)
    slips = ("no steps" if mm is None else f"{mm:.1f} mm" for mm in means)
    return f"slip per step: {' and '.join(slips)}"


def _baked_text(facts: Json) -> str:
    parts = [f"bending {facts['fabric']['bending']:g}"] if "fabric" in facts else []
    parts += [f"{facts['impostor']['views']} views"] if "impostor" in facts else []
    return ", ".join(parts) or "no cloth"


def _figure(clip: Json) -> Html:
    level = [f"{name} = {level_text(value)}" for name, value in clip["factors"].items()][-1:]
    if "file" not in clip:
        gap = tag("p", clip["error"] or "Not rendered yet", class_="gap")
        return tag("figure", gap, tag("figcaption", tag("b", level)))
    measured = measured_text([each for each in (clip, clip.get("second")) if each])
    video = tag(
        "video",
        src=clip["file"],
        width=clip["width"],
        height=clip["height"],
        preload="none",
        muted=True,
        playsinline=True,
        data_middle=round(clip["frames"] / clip["fps"] / 2, 3),
    )
    notes = (tag("span", note, class_="note") for note in clip["notes"])
    about = join(tag("b", level), tag("a", measured, href=clip["file"]), notes)
    return tag("figure", video, tag("figcaption", about))
