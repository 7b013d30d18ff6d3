"""The files that a study names in place of a built-in choice, such as a character or a stage."""

import hashlib
from functools import cache, lru_cache
from pathlib import Path

from ...errors import errors_in
from ...formats.blend import session
from ...formats.motion_file import digest_of, read_bytes
from ..spec.settings import Values, option_of


class NamedFiles:
    """Blender is asked once what a stage's .blend needs, so make a new one to see that change."""

    def __init__(self) -> None:
        self._dependencies = cache(_stage_dependencies)

    def digests(self, values: Values) -> dict[str, str]:
        """Of each such file's contents, by its key. A stage's covers the files that it needs."""
        digests = {}
        for key, value in values.items():
            if option_of(key).names_file(value):
                digests[key] = _current_digest(path := Path(str(value)))
                is_blend_stage = key == "stage.stage" and path.suffix.lower() == ".blend"
                if is_blend_stage and (others := self._dependencies(path)):
                    digests[key] = digest_of(digests[key], *map(_current_digest, others))
        return digests


def _stage_dependencies(path: Path) -> list[Path]:
    with errors_in(path):
        return list(map(Path, session.ask("stage", source=session.full_name(path))["files"]))


def _current_digest(path: Path) -> str:
    with errors_in(path):
        status = path.stat()
        return _digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=256)
def _digest(path: Path, *_status: int) -> str:
    """A file is read again only once its status has changed."""
    return hashlib.sha256(read_bytes(path)).hexdigest()
