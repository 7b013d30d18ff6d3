"""How tracks are read, and how they are shown."""

from dataclasses import dataclass
from itertools import permutations

from ...options import Settings, option

GENERATED = "generated"  # in place of a file
SKILLS = {
    1: "all chase the ball",
    2: "keep their places and dribble",
    3: "pass",
    4: "pass, intercept and mark",
}


@dataclass(frozen=True)
class TrackSettings(Settings):
    columns: str = option(
        "", "Columns", "Your table's column names, as in time=Clock, player_x=X, player_y=Y"
    )
    tick: float = option(
        0.1,
        "Tick",
        "The time between cycles or frames, for a file that has no times",
        limits=(0.001, 2),
        slider=(0.02, 0.2),
        unit="s",
    )
    clock: str = option(
        "auto",
        "Clock",
        "What sets the speed of play",
        choices={
            "auto": "The table's times, if it has any",
            "ticks": "Its frame numbers, or its times if they are whole numbers, counted in ticks",
        },
    )
    scale: float = option(1.0, "Scale", "Metres per unit of the file", limits=(1e-4, 1e3))
    pitch: str = option(
        "", "Pitch", "The pitch's top left and bottom right in the file, as in 0,0; 100,100"
    )


@dataclass(frozen=True)
class MatchSettings(TrackSettings):
    detail: str = option(
        "full",
        "Detail",
        "What the players' limbs do. Their positions are the same at every level",
        choices={
            "full": "Running and kicking",
            "kick": "Kicking only",
            "run": "Running only",
            "none": "Rigid figures",
        },
    )
    start: float = option(0.0, "Start", "How much of the tracks to skip", limits=(0, 1e5), unit="s")
    view: float = option(
        14.0,
        "View",
        "The camera zooms to show this width of pitch at the ball. 0 keeps a fixed 35° lens",
        limits=(0, 200),
        unit="m",
    )
    goal: str = option(
        "auto",
        "Goal",
        "The goal under attack, which the camera stands by",
        choices={"auto": "The one that the ball goes to", "left": "At −X", "right": "At +X"},
    )
    goal_width: float = option(
        14.02, "Goal Width", "RoboCup's by default. A real one is 7.32 m", limits=(1, 18), unit="m"
    )
    teams: str = option(
        "4v2",
        "Teams",
        "In a generated match, the skill of the attackers and of the defenders, from 1 to 4",
        choices={
            f"{a}v{b}": f"Attackers who {SKILLS[a]}, and defenders who {SKILLS[b]}"
            for a, b in permutations(SKILLS, 2)
        },
    )
    seed: int = option(0, "Seed", "Which generated match", limits=(0, 2**31 - 1))

    def skills(self) -> tuple[int, int]:
        return int(self.teams[0]), int(self.teams[2])
