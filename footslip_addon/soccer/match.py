"""Tracks, animated: every player on every frame, the ball, and a camera near the corner."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Clip, Pose, sample_times
from ..motion.rotations import Array
from ..words import counted, few
from .figure import FEET, TOE, Posture
from .kicking import BALL_RADIUS, add_kicks, sink
from .paths import Path, headings, kicks_of, path_of
from .running import running
from .settings import MatchSettings
from .tracks import HALF_PITCH, Player, Tracks

CONTEXT = 1.0  # seconds each side of what is shown, so that no step or kick is cut off
IN_REACH = 0.05  # metres from the toes to the ball's surface
MOST_POSES = 500_000  # frames × players
CORNER = np.array([*(HALF_PITCH + 5), 20.0])  # where the camera stands
SLOWEST = 10  # frames a second
PAN = 0.25  # seconds


@dataclass(frozen=True, eq=False)
class Footballer:
    who: Player
    defends: bool
    places: Array  # (frames, 3)
    yaws: Array  # (frames,), from facing −Y
    shown: Array
    clip: Clip  # for one who travels and turns with it


@dataclass(frozen=True)
class Kick:
    cycle: float
    frame: int  # from 0
    who: Player
    foot: int
    gap: float  # metres from the toes to the ball's surface

    def __str__(self) -> str:
        return f"{' '.join(self.who)} in cycle {self.cycle:g} ({100 * self.gap:.0f} cm short)"


@dataclass(frozen=True, eq=False)
class Match:
    players: list[Footballer]
    ball: Array  # (frames, 3), its middle
    eye: Array  # where the camera stands
    gaze: Array  # (frames, 3): where it looks
    kicks: list[Kick]  # none, at a level of detail without them
    notes: tuple[str, ...]

    @property
    def missed(self) -> list[Kick]:
        return [kick for kick in self.kicks if kick.gap > IN_REACH]

    def summary(self) -> str:
        teams = {player.defends: player.who[0] for player in self.players}
        sides = [
            f"{teams[k]} in {colour}"
            for k, colour in ((True, "yellow"), (False, "red"))
            if k in teams
        ]
        text = f"{counted(len(self.players), 'player')}, {' and '.join(sides)}"
        kicks = f"; {counted(len(self.kicks), 'kick')}, {len(self.missed) or 'none'} out of reach"
        return text + kicks * bool(self.kicks) + "."

    def facts(self) -> dict[str, Any]:
        """For a manifest."""
        counts = {"players": len(self.players), "kicks": len(self.kicks)}
        return counts | {"kicks_out_of_reach": len(self.missed)}


def length_of(tracks: Tracks, settings: MatchSettings) -> float:
    if settings.start >= tracks.times[-1]:
        raise FootslipError(
            f"start is {settings.start:g} s, and the tracks end at {tracks.times[-1]:g} s"
        )
    return float(tracks.times[-1] - settings.start)


def frames_of(tracks: Tracks, settings: MatchSettings, fps: float, seconds: float) -> int:
    lasts = length_of(tracks, settings)
    count = len(sample_times(min(lasts, seconds or lasts), fps, seconds))
    if count * len(tracks.players) > MOST_POSES:
        most = f"{MOST_POSES / len(tracks.players) / fps:.0f} s"
        raise FootslipError(f"at most {most} can be animated at once; see start and seconds")
    return count


def animate(tracks: Tracks, settings: MatchSettings, fps: float, frames: int) -> Match:
    # Slower frames would put two kicks on one, so they are picked from quicker ones.
    every = int(np.ceil(SLOWEST / fps))
    fps, frames = fps * every, (frames - 1) * every + 1
    lead = int(CONTEXT * fps) + 1
    times, own = (
        settings.start + np.arange(-lead, frames + lead) / fps,
        slice(lead, lead + frames, every),
    )
    clock, path = tracks.times, path_of(tracks.times, tracks.ball, times, is_ball=True)
    kicked = kicks_of(tracks) & ((clock >= times[0]) & (clock <= times[-1]))[:, None]
    # Whatever the frame rate, each contact is shown: the ball is at the foot on the nearest frame.
    frame_of, ball = ((clock - times[0]) * fps).round().astype(int), path.places
    snapshots = np.flatnonzero(kicked.any(axis=1))
    at, after = (path_of(clock, tracks.ball, clock[snapshots] + t, True) for t in (0, 0.1))
    ball[frame_of[snapshots]], ways = at.places, np.zeros(ball.shape)
    ways[frame_of[snapshots]] = after.steady - at.steady

    present = np.flatnonzero(~np.isnan(tracks.places[..., 0]).all(axis=0))
    paths = {k: path_of(clock, tracks.places[:, k], times, is_ball=False) for k in present}
    paths = {k: each for k, each in paths.items() if each.shown[own].any()}
    if not paths:
        raise FootslipError("no player is on the pitch in the part that is shown")
    goal, defenders = _sides(tracks, paths, ball, own)
    players, kicks = [], []
    for k, route in paths.items():
        rows, firsts = np.unique(frame_of[kicked[:, k]], return_index=True)
        rows, firsts = rows[route.shown[rows]], firsts[route.shown[rows]]
        yaws = headings(tracks.facing[:, k], clock, times, route, ball, rows) + np.pi / 2
        back = rot.about_axis(rot.UP, -yaws[rows])
        local = rot.rotate(back, (ball - route.places)[rows]), rot.rotate(back, ways[rows])
        clip, feet, gaps = _perform(route, yaws, rows, local, settings.detail, fps)
        who, cycles = tracks.players[k], tracks.cycles[kicked[:, k]][firsts]
        kicks += [
            Kick(float(cycle), round((row - lead) / every), who, int(foot), float(gap))
            for cycle, row, foot, gap in zip(cycles, rows, feet, gaps, strict=False)
            if 0 <= row - lead < frames
        ]
        shown = route.places[own], yaws[own], route.shown[own], clip[own]
        players.append(Footballer(who, who[0] == defenders, *shown))

    kicks.sort(key=lambda kick: kick.frame)
    notes = tracks.notes + ("The file marks no kicks, so they are found from the ball.",) * (
        tracks.kicks is None
    )
    notes += (f"Under {SLOWEST} fps, a kick may fall between frames.",) * (
        every > 1 and bool(kicks)
    )
    if missed := [str(kick) for kick in kicks if kick.gap > IN_REACH]:
        notes += (f"The ball is out of reach for {few(missed, 50)}.",)
    gaze = (signals.blur(path.steady, PAN * fps) + path.jumps)[own] + 0.8 * rot.UP
    return Match(
        players, ball[own] + BALL_RADIUS * rot.UP, CORNER * [goal, goal, 1], gaze, kicks, notes
    )


def _sides(tracks: Tracks, paths: dict[int, Path], ball: Array, own: slice) -> tuple[int, str]:
    """The sign of X at the goal under attack, which is where the ball ends, and who defends it."""
    if tracks.goal:
        return tracks.goal, tracks.players[0][0]
    ending = ball[own][-max(len(ball[own]) // 4, 1) :, 0].mean()
    goal, depths = (1 if ending >= 0 else -1), {}
    for team in {tracks.players[k][0] for k in paths}:
        places = [p.places[p.shown, 0] for k, p in paths.items() if tracks.players[k][0] == team]
        depths[team] = goal * np.concatenate(places).mean()
    return goal, max(sorted(depths), key=depths.__getitem__)


def _perform(
    path: Path, yaws: Array, rows: Array, ball: tuple[Array, Array], detail: str, fps: float
) -> tuple[Clip, Array, Array]:
    """One player's clip, and if it kicks at this level, each kick's foot and gap."""
    runs = detail in ("full", "run")
    posture = running(path.steady, yaws, fps) if runs else Posture.standing(len(yaws))
    rows = rows[: len(rows) * (detail in ("full", "kick"))]
    feet = add_kicks(posture, rows, *ball, fps) if len(rows) else rows
    sink(posture, rows, feet, fps)
    clip = posture.clip(fps)
    pose = Pose(clip[rows])
    toes = np.stack([pose.point(joint, TOE) for joint in FEET])[feet, np.arange(len(rows))]
    gaps = rot.norm(toes - ball[0][: len(rows)] - BALL_RADIUS * rot.UP) - BALL_RADIUS
    return clip, feet, np.maximum(gaps, 0)
