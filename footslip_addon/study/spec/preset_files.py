"""The commented study files that `study new` writes."""

from pathlib import Path

from ...files import atomic

FOLDER = Path(__file__).with_name("presets")


def presets() -> dict[str, Path]:
    return {file.stem: file for file in sorted(FOLDER.glob("*.toml"))}


def write_preset(name: str, path: Path) -> None:
    with atomic(path) as draft:
        draft.write_bytes(presets()[name].read_bytes())
