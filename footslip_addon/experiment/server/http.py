"""The HTTP server. It has a fixed list of files, and answers only its own page."""

import errno
import hashlib
import ipaddress
import json
import re
import shutil
import socket
import socketserver
import sys
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ...errors import FootslipError
from ...files import Json
from ...options import Settings, option
from ..player_files import TYPES, index_page, player_files
from ..protocol import counted_answer_note
from ..sets import RenderedSet
from ..stock_wording import stored_sentences
from ..store import database_of
from .access import address_secret, same_secret
from .api import RefusedError, StudyApi

USUAL_HOST = "127.0.0.1"
USUAL_PORTS = range(8765, 8785)
LARGEST_REQUEST = 262_144  # bytes
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' {styles}; connect-src 'self'; "
    "media-src blob:; img-src data:; frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
)
STATUSES = {"otherWindow": HTTPStatus.CONFLICT, "resultsGone": HTTPStatus.GONE}


@dataclass(frozen=True)
class ServeSettings(Settings):
    host: str = option(
        USUAL_HOST,
        "Host",
        "The address or name to listen on; 0.0.0.0 lets in other machines that know the secret",
    )
    port: int = option(
        0, "Port", f"Without one, the first that is free from {USUAL_PORTS[0]}", limits=(0, 65535)
    )


class Server(socketserver.ThreadingTCPServer):
    """Its threads never touch bpy, and Blender's interface runs it in a process of its own."""

    daemon_threads, request_queue_size = True, 256
    allow_reuse_address = sys.platform != "win32"  # where it would let two servers share a port

    def __init__(
        self, rendered: RenderedSet, settings: ServeSettings, announce: Callable[[str], None]
    ) -> None:
        self.folder, self.announce = rendered.folder, announce
        self.pages = {name: file for name, file in player_files().items() if file.suffix in TYPES}
        protocol, guarded = rendered.protocol(), settings.host != USUAL_HOST
        self._listen(settings)
        try:
            self.api = StudyApi(database_of(self.folder.path), protocol, announce, guarded)
            self.secret = address_secret(self.folder.path) if guarded else ""
        except FootslipError:
            self.server_close()
            raise
        rendered.save_tables()
        self.index, self.sentences = (
            index_page(protocol["rules"]),
            stored_sentences(protocol["rules"]),
        )
        self.policy = _policy(self.index, self.api.calibrates())
        self.counted_answer_note = counted_answer_note(protocol)
        self.clips = {clip["file"]: dict(clip) for clip in self.api.clips()}
        own = socket.gethostname().lower()
        self.names = {"localhost", settings.host.lower()}
        self.names |= set() if self.is_private else {own, f"{own}.local"}
        name = own if self._bound_to.is_unspecified else settings.host
        self.address = f"http://{f'[{name}]' if ':' in name else name}:{self.server_address[1]}/"
        self.address += f"{self.secret}/" if guarded else ""

    def _listen(self, settings: ServeSettings) -> None:
        self.address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        ports = [settings.port] if settings.port else USUAL_PORTS
        for port in ports:
            try:
                return super().__init__((settings.host.strip() or "localhost", port), _Handler)
            except (OSError, TypeError) as error:
                if getattr(error, "errno", 0) != errno.EADDRINUSE or port == ports[-1]:
                    cause = getattr(error, "strerror", None) or error
                    raise FootslipError(
                        f"cannot listen on {settings.host}, port {port}: {cause}"
                    ) from error
        return None

    def server_activate(self) -> None:
        """Called once the socket has its address, and before anything can connect to it."""
        self._bound_to = ipaddress.ip_address(self.socket.getsockname()[0])
        self.is_private = self._bound_to.is_loopback
        blender = sys.modules.get("bpy")
        if blender and not (self.is_private or blender.app.online_access):
            raise FootslipError(
                "Blender's online access is off, so it serves only this machine. "
                "To serve others, start it with --online-mode"
            )
        super().server_activate()

    def is_own_host(self, host: str) -> bool:
        """Whether a Host header is ours. Any other name could be a stranger's, pointed here."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in self.names:
                return True
            return ipaddress.ip_address(name).is_loopback or not self.is_private
        except ValueError:
            return False


def _policy(page: str, calibrates: bool) -> str:
    """Allows the page's own styles, which it needs while no other file has arrived.

    jsPsych's virtual chinrest sizes its card and places its dot with style attributes.
    """
    styles = re.findall(r"<style>(.*?)</style>", page, re.DOTALL)
    digests = (b64encode(hashlib.sha256(style.encode()).digest()).decode() for style in styles)
    policy = POLICY.format(styles=" ".join(f"'sha256-{digest}'" for digest in digests))
    return f"{policy}; style-src-attr 'unsafe-inline'" if calibrates else policy


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30
    server_version, sys_version = "Footslip", ""

    def handle(self) -> None:
        with suppress(ConnectionError):  # a tab was closed
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        if (name := self._name()) is None or not self._admits(link=name == "index.html"):
            return
        clip = self.server.clips.get(name)
        file = self.server.folder.find(clip) if clip else self.server.pages.get(name)
        if name == "index.html":
            self._send_text(HTTPStatus.OK, TYPES[".html"], self.server.index)
        elif file:
            self._send_file(file)
        else:
            self._reply(HTTPStatus.NOT_FOUND, {"error": self.server.sentences["noSuchFile"]})

    def do_POST(self) -> None:
        if (name := self._name()) is None or not self._admits(link=False):
            return
        name, length = name.removeprefix("api/"), self.headers.get("Content-Length", "")
        if name not in self.server.api.requests:
            self._reply(HTTPStatus.NOT_FOUND, {"error": "There is no such request."})
        elif self.headers.get_content_type() != "application/json":
            self._reply(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, {"error": "A request must be JSON."})
        elif not (length.isdecimal() and len(length) < 10 and int(length) <= LARGEST_REQUEST):
            error = f"A request must give its length, of at most {LARGEST_REQUEST:,} bytes."
            self._reply(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, {"error": error})
        else:
            self._reply(*self._respond(name, self.rfile.read(int(length))))

    def _respond(self, name: str, body: bytes) -> tuple[HTTPStatus, Json]:
        try:
            request = json.loads(body)
            if not isinstance(request, dict):
                raise ValueError("A request must be an object.")
            return HTTPStatus.OK, self.server.api.respond(name, request)
        except (ValueError, RecursionError) as error:
            return HTTPStatus.BAD_REQUEST, {"error": str(error)}
        except RefusedError as error:
            return STATUSES.get(str(error), HTTPStatus.BAD_REQUEST), {"code": str(error)}
        except FootslipError as error:  # such as a full disk
            self.server.announce(f"An answer could not be stored: {error}")
            return HTTPStatus.SERVICE_UNAVAILABLE, {"code": "notStored"}

    def _name(self) -> str | None:
        """What is asked for, below the secret. Without that, it replies and returns None."""
        path, mark, query = self.path.removeprefix("/").partition("?")
        if not (secret := self.server.secret):
            return path or "index.html"
        given, slash, name = path.partition("/")
        if not same_secret(given.lower(), secret):
            advice = self.server.sentences["addressIncomplete"]
            self._send_text(HTTPStatus.FORBIDDEN, "text/plain; charset=utf-8", f"{advice}\n")
        elif not slash:  # which the page needs to find its files
            self._head(HTTPStatus.FOUND, "text/plain", 0, f"/{secret}/{mark}{query}")
        else:
            return name or "index.html"
        return None

    def _admits(self, link: bool) -> bool:
        """Refuses a request that is not from our page. With `link`, any site may link here."""
        host, origin = self.headers.get("Host", ""), self.headers.get("Origin")
        site = self.headers.get("Sec-Fetch-Site", "none")
        followed = link and self.headers.get("Sec-Fetch-Dest") == "document"
        same_origin = origin in (None, f"http://{host}", f"https://{host}")
        same_site = followed or site in ("none", "same-origin")
        if self.server.is_own_host(host) and same_origin and same_site:
            return True
        self._reply(HTTPStatus.FORBIDDEN, {"error": self.server.sentences["otherSite"]})
        return False

    def _head(self, status: HTTPStatus, kind: str, length: int, location: str = "") -> None:
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(length))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", self.server.policy)
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()

    def _reply(self, status: HTTPStatus, content: Json) -> None:
        text = json.dumps(content, ensure_ascii=False)
        self._send_text(status, "application/json", text)

    def _send_text(self, status: HTTPStatus, kind: str, text: str) -> None:
        body = text.encode(errors="replace")
        self._head(status, kind, len(body))
        self.wfile.write(body)

    def _send_file(self, file: Path) -> None:
        with file.open("rb") as stream:
            self._head(HTTPStatus.OK, TYPES.get(file.suffix, "video/mp4"), file.stat().st_size)
            shutil.copyfileobj(stream, self.wfile)
