"""The text of each prompt, from wherever it is kept."""

import codecs
import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ....errors import FootslipError, errors_in
from ....formats.catalogue import is_motion_file
from ....words import short_list
from .listing import Sample, folded, is_video_file
from .section import CompareSection

TABLES = ("prompts.csv", "prompts.tsv", "prompts.json", "prompts.txt")
FOLDERS = ("prompts", "texts")
LONGEST = 1000  # characters in one text
TITLE_LINES = 10  # that may come before a header
MOST_BYTES = 50_000_000
_NAME_COLUMNS = ("file", "filename", "file_name", "name", "id", "key", "keyid", "motion", "clip")
_TEXT_COLUMNS = ("text", "caption", "description", "prompt_text", "prompt")
# A space alone follows only a name that is no word, since many lists have texts and no names.
_NAMED_LINE = re.compile(r"(?:([^\s:|]{1,200}) ?[:|]|([^\s\d_]{0,200}[\d_]\S{0,200}) )(.+)")
_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian and in India's scripts
_TAGS = re.compile(r"#[^#]*#[\d.na]*#[\d.na]*$")  # HumanML3D's word classes, start and end


def prompt_texts(
    prompts: dict[str, list[Sample]], section: CompareSection, home: Path
) -> tuple[dict[str, str], list[str]]:
    """Each prompt's text by its name, and notes. `home` is the study's folder."""
    if not section.prompts:
        return dict.fromkeys(prompts, ""), []
    folders = [method.folder for method in section.methods]
    near = dict.fromkeys([*folders, *(folder.parent for folder in folders), home])
    usual = [folder / name for folder in near for name in (*TABLES, *FOLDERS)]
    wanted = set(map(folded, prompts))
    if isinstance(section.prompts, Path):
        kept = _texts_in(section.prompts, wanted)
        if not kept:
            cause = f"it has no text for any prompt, such as {next(iter(prompts))}"
            raise FootslipError(cause, file=str(section.prompts))
    else:
        kept = {}
    for place in (*folders, *filter(os.path.exists, usual)):
        if lacking := wanted - kept.keys():
            kept |= _texts_in(place, lacking)
    texts, named, disputed = {}, [], []
    for name, samples in prompts.items():
        own = [text for sample in samples if (text := _tidy(sample.text))]
        if len({folded(text).rstrip(".") for text in own}) > 1:
            disputed.append(name)
        if not (text := kept.get(folded(name)) or next(iter(own), "")):
            named.append(name)
        texts[name] = text or _tidy(name.rpartition("/")[2].replace("_", " "))
    notes = []
    if disputed:
        notes.append(f"The methods' files have different texts for {short_list(disputed)}.")
    if named:
        notes.append(
            f"No text was found for {short_list(named)}, so participants see the file's name; "
            "see compare.prompts, which may be false."
        )
    return texts, notes


def _texts_in(place: Path, wanted: set[str]) -> dict[str, str]:
    """By folded name, from a table or from a folder of .txt files."""
    with errors_in(place):
        if not place.is_dir():
            found = ((_bare(name), _tidy(text)) for name, text in _table(place))
            return {name: text for name, text in reversed([*found]) if text and name in wanted}
        files = (file for file in sorted(place.rglob("*.[tT][xX][tT]")) if file.is_file())
        names = {folded(f.relative_to(place).with_suffix("").as_posix()): f for f in files}
    texts = {name: _first_text(file) for name, file in names.items() if name in wanted}
    return {name: text for name, text in texts.items() if text}


def _first_text(file: Path) -> str:
    """HumanML3D has several on a line each, and MDM repeats one for each sample."""
    lines = [line for line in map(str.strip, _read(file).splitlines()) if line]
    if lines and _TAGS.search(lines[0]):
        return _tidy(lines[0])
    return _tidy(" ".join(dict.fromkeys(lines)))


def _table(file: Path) -> Iterable[tuple[str, str]]:
    """Names with their texts."""
    text = _read(file)
    try:
        if file.suffix.lower() == ".json":
            return list(_json_pairs(json.loads(text)))
        first = text.strip().partition("\n")[0]
        if file.suffix.lower() == ".txt" and "\t" not in first:
            lines = (_NAMED_LINE.fullmatch(line.strip()) for line in text.splitlines())
            return [(line[1] or line[2], line[3]) for line in lines if line]
        return _under_header(text) or _without_header(text, first)
    except (ValueError, RecursionError, csv.Error) as error:
        raise FootslipError(f"this table of prompts cannot be read: {error}") from error


def _under_header(text: str) -> list[tuple[str, str]]:
    """Nothing, unless one of the first lines is a header. Those above it are titles."""
    lines = text.strip().split("\n", TITLE_LINES)
    for number, line in enumerate(lines[:TITLE_LINES]):
        mark = _separator(line)
        header = next(_rows(line, mark), [])
        if len(header) > 1 and (columns := _columns(header)):
            body = "\n".join(lines[number + 1 :])
            if columns == (0, 1) and len(header) == 2:
                return _without_header(body, line)
            rows = (row for row in _rows(body, mark) if len(row) > max(columns))
            return [(row[columns[0]], row[columns[1]]) for row in rows]
    return []


def _without_header(text: str, first: str) -> list[tuple[str, str]]:
    """A text may have bare commas."""
    mark = _separator(first)
    return [(row[0], f"{mark} ".join(row[1:])) for row in _rows(text, mark)]


def _separator(line: str) -> str:
    marks = [mark for mark in ",;" if mark in line]
    return "\t" if "\t" in line else min(marks, key=line.index, default=",")


def _rows(text: str, mark: str) -> Iterator[list[str]]:
    """Those with text, each up to its last cell that has some."""
    for row in csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True):
        if filled := [k for k, cell in enumerate(row) if cell.strip()]:
            yield row[: filled[-1] + 1]


def _columns(header: list[str]) -> tuple[int, int] | None:
    """Those of the name and the text, if the row is a header."""
    words = list(map(folded, header))
    text = next((words.index(word) for word in _TEXT_COLUMNS if word in words), None)
    if text is None:
        return None
    return next((words.index(w) for w in _NAME_COLUMNS if w in words), int(not text)), text


def _json_pairs(value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            text = item
            if isinstance(item, dict):
                text = next((item[key] for key in _TEXT_COLUMNS if key in item), None)
            if isinstance(text := text[0] if isinstance(text, list) and text else text, str):
                yield name, text
        return
    for row in value if isinstance(value, list) else ():
        if isinstance(row, dict) and len(row) > 1 and (columns := _columns(list(row))):
            name, text = (list(row.values())[column] for column in columns)
            yield from _json_pairs({str(name): text})


def _read(file: Path) -> str:
    with errors_in(file):
        if file.stat().st_size > MOST_BYTES:
            raise FootslipError(f"a file of prompts may have at most {MOST_BYTES:,} bytes")
        data = file.read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            return re.sub("\r\n?", "\n", data.decode("utf-16" if wide else "utf-8-sig"))
        except UnicodeDecodeError as error:
            raise FootslipError("this is not UTF-8 text; save it as that") from error


def _bare(name: str) -> str:
    """A table may name a prompt by one of its files."""
    name = folded(name).replace("\\", "/")
    return name.rpartition(".")[0] if is_motion_file(name) or is_video_file(Path(name)) else name


def _tidy(text: str) -> str:
    bare = _TAGS.sub("", text.strip())
    plain = "".join(c if c.isprintable() or c in _JOINERS else " " for c in bare)
    return " ".join(plain.split())[:LONGEST]
