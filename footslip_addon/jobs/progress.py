"""How far a job is."""

from typing import NamedTuple

from ..words import duration_text


class Progress(NamedTuple):
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    text: str = ""
    warnings: tuple[str, ...] = ()  # all so far, to be shown at once

    def __str__(self) -> str:
        if not self.total:
            return self.text or "Starting Blender"
        if self.seconds_left is None or self.done == self.total:
            return self.text
        return f"{self.text}, {duration_text(self.seconds_left)} left"
