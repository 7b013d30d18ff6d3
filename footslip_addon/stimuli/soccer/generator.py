"""Synthetic attacks between five-a-side teams of four skills, with RoboCup's physics.

Positions are complex numbers in metres, and speeds are in metres a cycle. The teams run equally
fast. Every state is rounded, so that machines whose sines differ in the last bit play one match.
"""

import cmath
import random
from dataclasses import dataclass

import numpy as np

from .tracks import HALF_PITCH, Tracks

CYCLES, TICK = 201, 0.1
TRIES = 30  # attacks, of which the most promising is kept
LENGTH, WIDTH = HALF_PITCH.tolist()
POSTS = 7.0  # metres from the middle of a goal
DASH, PLAYER_DECAY, MAX_TURN = 0.38, 0.4, 0.7
MAX_KICK, BALL_DECAY, KICKABLE = 2.7, 0.94, 0.85
FORMATION = (-50 + 0j, -26 - 10j, -26 + 10j, 2 - 13j, 2 + 13j)  # the first keeps goal


@dataclass(frozen=True)
class Skill:
    error: float  # radians, in a kick's direction
    foresight: float  # how much of the ball's coming roll it allows for
    idleness: float  # the share of cycles in which it does nothing
    keeps_formation: bool = True  # or else all chase the ball
    passes: bool = False
    marks: bool = False


SKILLS = {
    1: Skill(0.7, 0.0, 0.45, keeps_formation=False),
    2: Skill(0.3, 0.4, 0.17),
    3: Skill(0.18, 0.7, 0.1, passes=True),
    4: Skill(0.06, 1.0, 0.0, passes=True, marks=True),
}


def _unit(vector: complex) -> complex:
    return vector / (abs(vector) or 1)


def _clamp(value: float, limit: float) -> float:
    return max(min(value, limit), -limit)


def _rounded(place: complex) -> complex:
    return complex(round(place.real, 4), round(place.imag, 4))


class Simulation:
    """Players 0 to 4 defend the goal at +X, and 5 to 9 attack it.

    In a `siege` the defenders stay near their goal, so that even weak attackers get their tries.
    """

    def __init__(self, attackers: int, defenders: int, seed: str, siege: bool = True) -> None:
        # Only `random()` is promised to give the same numbers in every Python.
        self._random = random.Random(seed).random
        self._skills = [SKILLS[defenders]] * 5 + [SKILLS[attackers]] * 5
        self._signs = [-1] * 5 + [1] * 5
        x, y = -18 + 26 * self._noise(), 18 * self._noise()
        self.ball, self._roll = complex(x if siege else 0, y), 0j
        self._limit = 22.0 if siege else -np.inf  # of X, for the defenders
        self.places = [self._home(k) + complex(self._noise(), self._noise()) * 2 for k in range(10)]
        self.places[9 if self.ball.imag > 0 else 8] = self.ball - 2
        self.places[:5] = [complex(max(p.real, self._limit), p.imag) for p in self.places[:5]]
        self.facing = [cmath.phase(self.ball - place) for place in self.places]
        self._speeds, self._waits = [0j] * 10, [0] * 10
        self.scored = 0  # 1 for the attackers, and -1 for the defenders

    def _noise(self) -> float:
        return 2 * self._random() - 1

    def _home(self, player: int) -> complex:
        sign, home = self._signs[player], FORMATION[player % 5]
        if player % 5 == 0:
            return sign * home + 1j * _clamp(self.ball.imag / 4, 5)
        x = max(min(home.real + 0.75 * sign * self.ball.real, 42), -44)
        return complex(sign * x, home.imag + 0.3 * self.ball.imag)

    def _intercept(self, player: int) -> tuple[int, complex]:
        """In how many cycles, and where, the player expects to reach the ball."""
        ball, roll = self.ball, self._roll * self._skills[player].foresight
        for cycles in range(0, 60, 2):
            spot = ball + roll * (1 - BALL_DECAY**cycles) / (1 - BALL_DECAY)
            if abs(spot - self.places[player]) < 0.6 * cycles + 0.6:
                break
        return cycles, spot

    def _target(self, player: int, chaser: int, intercept: complex) -> complex:
        skill, sign = self._skills[player], self._signs[player]
        if player == chaser or not skill.keeps_formation:
            return intercept
        home = self._home(player)
        if skill.marks and player % 5 in (1, 2) and sign * self.ball.real < 0:
            opponent = min(self._opponents(player), key=lambda place: abs(place - home))
            return opponent + 3 * _unit(-sign * LENGTH - opponent)
        return home

    def _opponents(self, player: int) -> list[complex]:
        return self.places[5:] if player < 5 else self.places[:5]

    def _clearance(self, player: int, spot: complex) -> float:
        """How near an opponent is to the ball's path, if the player sends it to `spot`."""
        points = (self.ball + (spot - self.ball) * share for share in (0.25, 0.5, 0.75, 1))
        return min(abs(point - other) for point in points for other in self._opponents(player))

    def _kick(self, player: int) -> complex:
        skill, sign = self._skills[player], self._signs[player]
        goal, first = complex(sign * LENGTH), player // 5 * 5
        if abs(goal - self.ball) < 20 or player == first or not skill.keeps_formation:
            corners = (goal + 5j, goal - 5j) if skill.passes else (goal,)
            spot = max(corners, key=lambda corner: self._clearance(player, corner))
            return _unit(spot - self.ball) * (MAX_KICK if skill.keeps_formation else 1.3)
        ahead = [self.ball + 7 * _unit(goal - self.ball) * cmath.rect(1, a) for a in (0, -0.7, 0.7)]
        if not skill.passes:
            spot = max(ahead, key=lambda s: min(self._clearance(player, s), 3))
            return _unit(spot - self.ball) * 0.9
        mates = [self.places[k] + 3 * sign for k in range(first + 1, first + 5) if k != player]
        spot = max(
            ahead + [mate for mate in mates if 8 < abs(mate - self.ball) < 30],
            key=lambda s: min(self._clearance(player, s), 6) - 0.2 * abs(goal - s),
        )
        return _unit(spot - self.ball) * min(0.35 + 0.07 * abs(spot - self.ball), MAX_KICK)

    def step(self) -> int:
        """Play one cycle. Returns the player who kicked as it began, or -1."""
        near = (k for k in range(10) if abs(self.places[k] - self.ball) < KICKABLE)
        ready = [k for k in near if not self._waits[k] and not self.scored]
        kicker = ready[int(self._random() * len(ready))] if ready else -1
        self._waits = [max(wait - 1, 0) for wait in self._waits]
        if ready:
            kick, error = self._kick(kicker), self._skills[kicker].error * self._noise()
            self._roll = kick * cmath.rect(1, error)
            self._waits[kicker] = 4
        intercepts = [self._intercept(k) for k in range(10)]
        # A goalkeeper leaves a distant ball to the others.
        costs = [t + 8 if k % 5 == 0 and t > 12 else t for k, (t, _) in enumerate(intercepts)]
        for team in (range(5), range(5, 10)):
            chaser = min(team, key=costs.__getitem__)
            for k in team:
                target = self._target(k, chaser, intercepts[k][1])
                held = complex(max(target.real, self._limit), target.imag)
                self._run(k, (held if k < 5 else target) - self.places[k])
        self._move_ball()
        return kicker

    def _run(self, player: int, offset: complex) -> None:
        place, push = self.places[player], 0j
        if not self.scored and self._random() >= self._skills[player].idleness:
            looking = offset if abs(offset) > 0.8 else self.ball - place
            turn = cmath.phase(looking * cmath.rect(1, -self.facing[player]))
            self.facing[player] = round(self.facing[player] + _clamp(turn, MAX_TURN), 4)
            effort = min(abs(offset) / 1.5, 1) if abs(turn) < 1.2 and abs(offset) > 0.5 else 0.0
            push = cmath.rect(DASH * effort, self.facing[player])
        # Part of the dash is carried on, as by a body with weight.
        speed = 0.5 * self._speeds[player] + 0.5 * push / (1 - PLAYER_DECAY)
        for other in (p for k, p in enumerate(self.places) if k != player and abs(p - place) < 0.9):
            speed += 0.3 * (0.9 - abs(place - other)) * _unit(place - other)
        self._speeds[player], self.places[player] = _rounded(speed), _rounded(place + speed)

    def _move_ball(self) -> None:
        ball, self._roll = self.ball + self._roll, _rounded(self._roll * BALL_DECAY)
        if not self.scored and abs(ball.real) > LENGTH and abs(ball.imag) < POSTS:
            self.scored = 1 if ball.real > 0 else -1
        # The net stops it, and a ball that would go out of play stops on the line.
        x, y = (LENGTH + 1.8, POSTS - 0.2) if self.scored else (LENGTH, WIDTH)
        self.ball = _rounded(complex(_clamp(ball.real, x), _clamp(ball.imag, y)))
        if abs(ball.real) > x or abs(ball.imag) > y:
            self._roll = 0j


def generate_match(attackers: int, defenders: int, seed: int) -> Tracks:
    """Twenty seconds that end in a goal if the attackers can score, like the paper's clips."""
    best: tuple[float, list] = (-np.inf, [])
    for number in range(TRIES):
        game = Simulation(attackers, defenders, f"{seed} {attackers}v{defenders} {number}")
        rows, after_goal = [], 0
        for _ in range(CYCLES):
            rows.append((game.ball, game.places[:], game.facing[:], game.step()))
            after_goal += 1 if game.scored else 0
        depth = sum(row[0].real for row in rows[CYCLES // 2 :]) / (CYCLES // 2)
        score = game.scored * (100 - 1.5 * after_goal * game.scored) + depth
        best = max(best, (score, rows), key=lambda each: each[0])
        if game.scored > 0 and 3 < after_goal < 25:
            break
    ball, places, facing, kicker = map(np.array, zip(*best[1], strict=True))
    players = [(team, str(k)) for team in ("defenders", "attackers") for k in range(1, 6)]
    cycles, kicks = np.arange(CYCLES), kicker[:, None] == np.arange(10)
    places, ball = (np.stack([z.real, z.imag], axis=-1) for z in (places, ball))
    return Tracks(cycles, cycles * TICK, players, places, facing, ball, kicks, goal=1)
