"""The one exception for a user's mistakes. The command line and the operators report it."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

NO_MEMORY = "there is not enough memory for it; split the clip, or free some memory"


class FootslipError(Exception):
    """Bad input, with the file and line where they are known."""

    def __init__(self, cause: str, line: int | None = None, file: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line
        self.file = file

    def __str__(self) -> str:
        place = [self.file, self.line and f"line {self.line}"]
        prefix = ", ".join(part for part in place if part)
        return f"{prefix}: {self.cause}" if prefix else self.cause


class OptionError(FootslipError):
    """A bad value of one option. A study file reports the `complaint` under its own key."""

    def __init__(self, option: str, complaint: str) -> None:
        super().__init__(f"{option.replace('_', '-')} {complaint}")
        self.option, self.complaint = option, complaint


@contextmanager
def errors_in(file: str | PathLike[str]) -> Iterator[None]:
    """Name `file` in any error raised inside that names none yet."""
    try:
        yield
    except FootslipError as error:
        error.file = error.file or str(file)
        raise
    except MemoryError as error:
        raise FootslipError(NO_MEMORY, file=str(file)) from error
    except OSError as error:
        raise FootslipError(error.strerror or str(error), file=str(file)) from error
