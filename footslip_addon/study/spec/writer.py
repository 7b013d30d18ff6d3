"""Write a study file: a commented preset, or given settings."""

import json
from pathlib import Path

from ...files import Json, atomic
from .design import level_text
from .reader import VERSION
from .settings import SECTIONS, Value, Values, option_of

FACTORS = """# Any setting can be a factor. Every combination of the factors is one clip.
[factors]
# inject.front = [0, 20, 40, 80]
# stage = ["irregular", "plain"]
"""

FOLDER = Path(__file__).with_name("presets")


def study_text(title: str, values: Values) -> str:
    blocks = [f"version = {VERSION}\ntitle = {toml_value(title)}\n"]
    for section in ("", *SECTIONS):
        own = [key for key in values if key.rpartition(".")[0] == section]
        lines = "".join(_line(key, values[key]) for key in own)
        if not section:
            blocks[0] += lines
        elif lines:
            blocks.append(f"[{section}]\n{lines}")
    return "\n".join([*blocks, FACTORS])


def _line(key: str, value: Value) -> str:
    name, spec = key.rpartition(".")[2], option_of(key)
    about = ", ".join(spec.choices) if spec.choices else spec.unit
    return f"{name} = {toml_value(value)}" + (f"  # {about}\n" if about else "\n")


def toml_text(parsed: Json) -> str:
    """A study file that reads as `parsed` again, with its keys in their order."""
    tables = {name: table for name, table in parsed.items() if isinstance(table, dict)}
    blocks = [_pairs({key: parsed[key] for key in parsed if key not in tables})]
    blocks += [[f"[{_key(name)}]", *_pairs(table)] for name, table in tables.items()]
    return "\n\n".join(map("\n".join, blocks)) + "\n"


def _key(name: str) -> str:
    return name if name.isidentifier() and name.isascii() else toml_value(name)


def _pairs(table: Json) -> list[str]:
    return [f"{_key(key)} = {toml_value(value)}" for key, value in table.items()]


def toml_value(value: Value | Json | list[Value | Json]) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
    return level_text(value)


def presets() -> dict[str, Path]:
    return {file.stem: file for file in sorted(FOLDER.glob("*.toml"))}


def write_preset(name: str, path: Path) -> None:
    with atomic(path) as draft:
        draft.write_bytes(presets()[name].read_bytes())
