"""The buffers and images that a glTF file names.

What is read here ends up in outputs, and a file from a stranger may name anything. So only regular
files of the expected kind are read, and only from the glTF file's own folder or below it.
"""

import base64
import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from ...errors import FootslipError
from ..motion_file import read_bytes

BUFFER_SUFFIXES = (".bin", ".glbin", ".glbuf")  # those that glTF registers
_NOT_RELATIVE = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|[/\\]")
_IMAGE_TYPES = {
    rb"\x89PNG\r\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"RIFF....WEBP": "image/webp",
    rb"\xabKTX 20": "image/ktx2",
    rb"....ftypavif": "image/avif",
}


def read_buffer(uri: str, source: Path, size: int) -> bytes:
    """The buffer of `size` bytes that the file `source` names. It may turn out shorter."""
    if uri.startswith("data:"):
        return decoded(uri)
    file = named_file(uri, source)
    if file is None or not _is_near(file, source):
        raise FootslipError(
            f"its buffer {uri:.200} is outside the file's folder, and is not read; "
            "move it there and correct its uri, or export a .glb"
        )
    # A cache that is made of links keeps its files under names with no suffix.
    if (file if source.is_symlink() else _real(file)).suffix.lower() not in BUFFER_SUFFIXES:
        raise FootslipError(
            f"its buffer {uri:.200} is not a .bin file, and is not read; "
            "if it is the buffer, rename it and correct its uri"
        )
    if not file.is_file():
        raise FootslipError(f"its buffer {uri:.200} is missing or is not a file; put it beside it")
    with file.open("rb") as stream:
        return stream.read(min(size, file.stat().st_size))


def decoded(uri: str) -> bytes:
    """Of a data URI, whose padding may be missing."""
    return base64.b64decode(uri.partition(",")[2] + "==")


def named_file(uri: str, source: Path) -> Path | None:
    """None unless the URI is a relative path. Some exporters do not encode theirs."""
    name = unquote(uri).replace("\\", "/")
    if _NOT_RELATIVE.match(name) or "\0" in name:
        return None
    file, literal = source.parent / name, source.parent / uri
    return literal if not os.path.lexists(file) and os.path.lexists(literal) else file


def read_image(file: Path, source: Path) -> bytes | None:
    """None unless it may be copied into an output."""
    if not _is_near(file, source) or not file.is_file():
        return None
    with file.open("rb") as stream:
        return read_bytes(file) if image_type(stream.read(16)) else None


def image_type(data: bytes) -> str | None:
    return next((kind for start, kind in _IMAGE_TYPES.items() if re.match(start, data, re.S)), None)


def uri_from(folder: Path, file: Path) -> str:
    """By which a glTF file in `folder` names `file`."""
    folder, file = _real(folder), _real(file.parent) / file.name
    if folder.drive != file.drive:
        return file.as_uri()
    return quote(Path(os.path.relpath(file, folder)).as_posix())


def _is_near(file: Path, source: Path) -> bool:
    """Links are followed. Where `source` is itself a link, as in a cache, its target counts too."""
    return any(map(_real(file).is_relative_to, (_real(source.parent), _real(source).parent)))


def _real(file: Path) -> Path:
    """Unlike `resolve`, this raises nothing for a link that loops."""
    return Path(os.path.realpath(file))
