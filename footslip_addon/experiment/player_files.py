"""The player's files. Its libraries come from npm when Footslip is built."""

import html
import json
from pathlib import Path
from string import Template

from ..errors import FootslipError
from ..study.language.sentences import ENGLISH
from .schema import Rules
from .stock_wording import stored_sentences

PLAYER = Path(__file__).with_name("player")
TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
}


def player_files() -> dict[str, Path]:
    """By their names within the player's folder."""
    if not (PLAYER / "lib/jspsych.js").is_file():
        raise FootslipError(
            "this copy was built without the browser player's libraries. "
            "Install npm and then Footslip again, with pip's --force-reinstall, "
            "or use scripts/footslip"
        )
    files = (file for file in sorted(PLAYER.rglob("*")) if file.is_file())
    return {file.relative_to(PLAYER).as_posix(): file for file in files}


def index_page(rules: Rules) -> str:
    """index.html in a study's language, with every sentence for the player's scripts."""
    sentences = stored_sentences(rules)
    return Template((PLAYER / "index.html").read_text(encoding="utf-8")).substitute(
        {key: html.escape(sentence) for key, sentence in sentences.items()},
        language=rules.get("language", ENGLISH),
        sentences=json.dumps(sentences).replace("<", "\\u003c"),
    )
