"""Where the players and the ball are on the pitch at each snapshot."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ...motion.rotations import Array

MAX_GAP = 2.0  # seconds; a longer one is not bridged
TOP_SPEED = 14.0  # m/s, which no player reaches
HALF_PITCH = np.array([52.5, 34.0])  # metres along X and Y

Player = tuple[str, str]  # team and number. `Tracks.digest` hashes these, so keep them plain


@dataclass(frozen=True, eq=False)
class Tracks:
    """In metres from the centre spot, with Y up the page. NaN is what the file does not say."""

    cycles: Array  # (snapshots,), as the file numbers them
    times: Array  # (snapshots,), in seconds from the first
    players: list[Player]
    places: Array  # (snapshots, players, 2)
    facing: Array  # (snapshots, players), in radians anticlockwise from X
    ball: Array  # (snapshots, 2)
    kicks: Array | None  # (snapshots, players), true where the ball is about to leave the foot
    notes: tuple[str, ...] = ()
    goal: int = 0  # if it is known, the sign of X at the goal that the first player defends

    def digest(self) -> str:
        digest = hashlib.sha256(repr(self.players).encode())
        for part in (self.times, self.places, self.facing, self.ball, self.kicks):
            digest.update(bytes(np.nan_to_num(np.asarray(part, "<f8"), nan=1e9).round(6) + 0.0))
        return digest.hexdigest()
