"""The player's files. Its libraries come from npm when Footslip is built."""

from pathlib import Path

from ..errors import FootslipError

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
            "Install npm and then Footslip again, or use scripts/footslip"
        )
    files = (file for file in sorted(PLAYER.rglob("*")) if file.is_file())
    return {file.relative_to(PLAYER).as_posix(): file for file in files}
