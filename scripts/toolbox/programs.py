"""System programs, installed with apt-get."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable

from footslip_addon.errors import FootslipError

from . import node, player, say

# Firefox decodes H.264 with the ffmpeg package's libraries.
_PLAYERS = {"ffprobe": "ffmpeg", "chromium": "chromium", "firefox-esr": "firefox-esr"}


def install(packages: list[str]) -> None:
    if not packages:
        return
    say(f"That needs the system packages {', '.join(packages)}; installing them with apt-get.")
    apt = [*([] if os.geteuid() == 0 else ["sudo"]), "apt-get", "-qq"]
    for step in (["update"], ["install", "--yes", *packages]):
        if not shutil.which(apt[0]) or subprocess.run([*apt, *step], stdout=2).returncode:
            raise FootslipError(f"install {' '.join(packages)} as root, then run this again")


def bundle_player() -> None:
    if not player.is_bundled():
        _with_npm(player.bundle)


def install_file_checkers() -> None:
    """What the tests check glTF and BVH files with."""
    if not node.has_test_packages():
        _with_npm(node.install_test_packages)


def _with_npm(fetch: Callable[[], None]) -> None:
    try:
        if not shutil.which("npm") and shutil.which("apt-get"):
            say("JavaScript libraries are fetched with npm.")
            install(["npm"])
        fetch()
    except FootslipError as error:
        sys.exit(f"footslip: {error}")


def install_players() -> None:
    """What the video tests check the files with."""
    if missing := [package for tool, package in _PLAYERS.items() if not shutil.which(tool)]:
        say("The tests play videos in FFmpeg, Chromium and Firefox.")
        install(missing)
