"""Get a Blender: the user's own, or else Debian's build in a private folder."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from footslip_addon.errors import FootslipError
from footslip_addon.jobs.find_blender import find_blender

from . import CACHE, programs, say

STABLE, NEWEST = "trixie", "sid"  # Blender 4.3, and Blender 5

_PACKAGES = "blender,python3-numpy,python3-cattr,python3-requests,libegl1,libegl-mesa0,libgl1"
_PACKAGES += ",libopengl0,libglx-mesa0,libgl1-mesa-dri"
_TOOLS = {"mmdebstrap": "mmdebstrap", "bwrap": "bubblewrap"}
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

# Debian's /usr and /etc, and the host's everything else, since users' files can be anywhere.
_LAUNCHER = """#!/bin/sh
root={root}
set -- --setenv PATH /usr/bin:/bin --unsetenv PYTHONHOME --unsetenv LD_LIBRARY_PATH \\
    --die-with-parent /usr/bin/blender "$@"
for path in /* /usr/local /usr/src /etc/passwd /etc/group; do
    case $path in
    /usr | /etc | /bin | /sbin | /lib | /lib32 | /lib64 | /libx32) ;;
    *) [ -e "$path" ] && set -- --dev-bind "$path" "$path" "$@" ;;
    esac
done
for name in usr etc bin sbin lib lib64; do
    [ -e "$root/$name" ] && set -- --ro-bind "$root/$name" "/$name" "$@"
done
exec bwrap "$@"
"""


def can_use_debian() -> bool:
    return sys.platform == "linux" and bool(shutil.which("apt-get"))


def any_blender() -> str | None:
    """None where no Blender is installed and Debian's cannot be, which leaves the bpy wheel."""
    try:
        return find_blender() or (debian_blender(STABLE) if can_use_debian() else None)
    except FootslipError as error:
        sys.exit(f"footslip: {error}")


def blender_program() -> str:
    return any_blender() or sys.exit("Install Blender 4.2 or later, or set FOOTSLIP_BLENDER.")


def _launcher(suite: str) -> Path:
    return CACHE / f"debian-{suite}/blender"


def installed_launcher() -> Path | None:
    return _launcher(STABLE) if _launcher(STABLE).exists() else None


def debian_blender(suite: str) -> str:
    """The launcher of a Debian suite's Blender, installed on first use."""
    launcher = _launcher(suite)
    root = launcher.parent
    if not root.exists():
        say(f"Installing Debian {suite}'s Blender into {root} (1.2 GB, a minute or two).")
        _install_tools()
        _bootstrap(suite, root)
    text = _LAUNCHER.format(root=shlex.quote(str(root)))
    if not launcher.exists() or launcher.read_text() != text:
        launcher.write_text(text)
        launcher.chmod(0o755)
    return str(launcher)


def _install_tools() -> None:
    missing = [package for tool, package in _TOOLS.items() if not shutil.which(tool)]
    missing += [] if _KEYRING.exists() else ["debian-archive-keyring"]
    programs.install(missing)


def _bootstrap(suite: str, root: Path) -> None:
    """Unpacked from a tar stream, so that the files are the user's own even without root."""
    partial = root.with_name(f"{root.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    # mmdebstrap ignores the host's apt settings, and a local mirror may rely on this one.
    config = subprocess.run(["apt-config", "dump"], capture_output=True, text=True).stdout
    kept = [f"--aptopt={s}" for s in re.findall(r"^(Acquire::Check-Valid-Until .*);", config, re.M)]
    build = ["mmdebstrap", "--quiet", "--variant=apt", f"--include={_PACKAGES}", *kept, suite, "-"]
    with subprocess.Popen(build, stdout=subprocess.PIPE) as stream:
        unpack = ["tar", "--extract", "--exclude=./dev", "--directory", str(partial)]
        unpacked = subprocess.run(unpack, stdin=stream.stdout)
    if stream.returncode or unpacked.returncode:
        shutil.rmtree(partial, ignore_errors=True)
        raise FootslipError(f"Debian {suite}'s Blender could not be installed")
    (partial / "etc/mtab").unlink(missing_ok=True)
    (partial / "etc/mtab").symlink_to("/proc/self/mounts")  # for Blender's file browser
    partial.rename(root)
