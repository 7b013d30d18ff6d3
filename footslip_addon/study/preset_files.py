"""The commented study files that `study new` writes."""

from pathlib import Path

FOLDER = Path(__file__).with_name("presets")


def presets() -> dict[str, Path]:
    return {file.stem: file for file in sorted(FOLDER.glob("*.toml"))}
