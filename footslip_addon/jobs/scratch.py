"""A temporary folder that lasts as long as the object that uses it."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path

from .parallel import at_exit


def folder_for(owner: object) -> Path:
    """It is removed with its owner, or when the process that made it ends, even a worker."""
    folder, maker = Path(tempfile.mkdtemp(prefix="footslip-")), os.getpid()

    def remove() -> None:
        if os.getpid() == maker:  # a fork leaves its parent's alone
            shutil.rmtree(folder, ignore_errors=True)

    at_exit(weakref.finalize(owner, remove))
    return folder
