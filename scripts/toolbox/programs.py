"""System programs, installed with apt-get."""

import os
import shutil
import subprocess

from footslip_addon.errors import FootslipError

from . import say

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


def install_players() -> None:
    """What the video tests check the files with."""
    if missing := [package for tool, package in _PLAYERS.items() if not shutil.which(tool)]:
        say("The tests play videos in FFmpeg, Chromium and Firefox.")
        install(missing)
