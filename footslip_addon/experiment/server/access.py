"""Who may open a study that is served to other machines, and who may resume a session in it.

A session's token begins with a digest of the key of the browser that last had the session. The
same browser can therefore resume it, and any other needs the code that the researcher is shown.
"""

import hashlib
import re
import secrets
from base64 import b32encode
from contextlib import suppress
from pathlib import Path

from ...errors import errors_in
from ...files import atomic
from ..store import RESULTS

SECRET_FILE = "address.txt"
SECRET_LENGTH, CODE_LENGTH, SHORTEST_KEY = 20, 8, 16  # characters

_LOOKALIKES = str.maketrans("018", "OIB", " -")  # base 32 has none of these digits


def address_secret(folder: Path) -> str:
    """Kept with a set's results, so that open pages find the server again after a restart."""
    file = folder / RESULTS / SECRET_FILE
    with errors_in(file):
        with suppress(FileNotFoundError, UnicodeError):
            kept = file.read_text(encoding="ascii").strip()
            if re.fullmatch(f"[a-z2-7]{{{SECRET_LENGTH}}}", kept):
                return kept
        secret = b32encode(secrets.token_bytes(SECRET_LENGTH)).decode()[:SECRET_LENGTH].lower()
        with atomic(file, keep=False) as draft:
            draft.touch()
            draft.chmod(0o600)
            draft.write_text(f"{secret}\n", encoding="ascii")
    return secret


def same_secret(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def new_token(browser_key: object) -> str:
    return f"{_browser_digest(browser_key)}.{secrets.token_urlsafe(24)}"


def is_holder(browser_key: object, token: str) -> bool:
    return same_secret(_browser_digest(browser_key), token.partition(".")[0])


def resume_code(token: str) -> str:
    """It works once, since resuming replaces the token."""
    code = _digest(f"code {token}")[:CODE_LENGTH]
    return f"{code[: CODE_LENGTH // 2]}-{code[CODE_LENGTH // 2 :]}"


def is_resume_code(given: object, token: str) -> bool:
    typed = given.upper().translate(_LOOKALIKES) if isinstance(given, str) else ""
    return same_secret(typed, resume_code(token).replace("-", ""))


def _browser_digest(key: object) -> str:
    """Without a proper key, one that no browser has."""
    proper = isinstance(key, str) and len(key) >= SHORTEST_KEY
    return _digest(f"browser {key if proper else secrets.token_hex()}")[:24]


def _digest(text: str) -> str:
    return b32encode(hashlib.sha256(text.encode(errors="replace")).digest()).decode()
