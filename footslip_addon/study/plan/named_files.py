"""The files that a study names in place of a built-in choice, such as a character or a stage."""

import hashlib
from functools import lru_cache
from pathlib import Path

from ...errors import errors_in
from ...formats.motion_file import read_bytes
from ..spec.settings import Values, option_of


def file_digests(values: Values) -> dict[str, str]:
    """A digest of each such file's contents, by its key."""
    digests = {}
    for key, value in values.items():
        if option_of(key).names_file(value):
            with errors_in(path := Path(str(value))):
                status = path.stat()
                digests[key] = _digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return digests


@lru_cache(maxsize=256)
def _digest(path: Path, *_status: int) -> str:
    """A file is read again only once its status has changed."""
    return hashlib.sha256(read_bytes(path)).hexdigest()
