"""Tracks, animated: every player on every frame, the ball, and a camera near the corner."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose, sample_times
from ...motion.rotations import Array
from ...words import counted, short_list
from .kicking import BALL_RADIUS, add_kicks, sink
from .pitch_coordinates import HALF_PITCH
from .player_body import FEET, TOE, Posture
from .running import running
from .settings import MatchSettings
from .tracks import Player, Tracks
from .trajectories import Path, headings, jitter_of, kicks_of, path_of

CONTEXT = 1.0  # seconds each side of what is shown, so that no step or kick is cut off
IN_REACH = 0.05  # metres from the toes to the ball's surface
HOPELESS = 2.5  # metres from the ball, beyond which a kick is only reported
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
        return f"{' '.join(self.who)} in cycle {self.cycle:.14g} ({100 * self.gap:.0f} cm short)"


@dataclass(frozen=True, eq=False)
class Match:
    players: list[Footballer]
    ball: Array  # (frames, 3), its middle
    ball_shown: Array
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
    lead, clock = int(CONTEXT * fps) + 1, tracks.times
    times = settings.start + np.arange(-lead, frames + lead) / fps
    own, jitter = slice(lead, lead + frames, every), jitter_of(tracks.places)
    present = np.flatnonzero(~np.isnan(tracks.places[..., 0]).all(axis=0))
    paths = {k: path_of(clock, tracks.places[:, k], times, False, jitter) for k in present}
    if not (paths := {k: each for k, each in paths.items() if each.shown[own].any()}):
        raise FootslipError("no player is on the pitch in the part that is shown")
    path = path_of(clock, tracks.ball, times, is_ball=True)
    ball, ways, touches = _contacts(tracks, times, path, paths)
    goal, defenders = _sides(tracks, paths, path.places[own], settings.goal)

    players, kicks = [], []
    for k, route in paths.items():
        (rows, cycles), who = touches[k], tracks.players[k]
        yaws = headings(tracks.facing[:, k], clock, times, route, ball, rows) + np.pi / 2
        back = rot.about_axis(rot.UP, -yaws[rows])
        local = rot.rotate(back, (ball - route.places)[rows]), rot.rotate(back, ways[rows])
        clip, feet, gaps = _perform(route, yaws, rows, local, settings.detail, fps)
        kicks += [
            Kick(float(cycle), round((row - lead) / every), who, int(foot), float(gap))
            for cycle, row, foot, gap in zip(cycles, rows, feet, gaps, strict=False)
            if 0 <= row - lead < frames
        ]
        shown = route.places[own], yaws[own], route.shown[own], clip[own]
        players.append(Footballer(who, who[0] == defenders, *shown))

    kicks.sort(key=lambda kick: kick.frame)
    missed = short_list([str(kick) for kick in kicks if kick.gap > IN_REACH], 50)
    notes = {
        f"The players' tracks have {100 * jitter:.1f} cm of noise, and are smoothed.": jitter,
        "The file marks no kicks, so they are found from the ball.": tracks.kicks is None,
        "The ball is hidden where the file has lost it.": not path.shown[own].all(),
        f"Under {SLOWEST} fps, a kick may fall between frames.": every > 1 and kicks,
        f"The ball is out of reach for {missed}.": missed,
    }
    gaze = (signals.blur(path.steady, PAN * fps) + path.jumps)[own] + 0.8 * rot.UP
    seen = ball[own] + BALL_RADIUS * rot.UP, path.shown[own], CORNER * [goal, goal, 1], gaze
    return Match(players, *seen, kicks, (*tracks.notes, *filter(notes.get, notes)))


def _contacts(
    tracks: Tracks, times: Array, path: Path, paths: dict[int, Path]
) -> tuple[Array, Array, dict[int, tuple[Array, Array]]]:
    """The ball on each frame, the way that it leaves a kick, and each player's frames and cycles.

    Whatever the frame rate, a contact is shown: on the nearest frame, the ball is where it was
    beside the kicker.
    """
    clock, ball, ways, touches = tracks.times, path.places, np.zeros((len(times), 3)), {}
    kicked = kicks_of(tracks) & ((clock >= times[0]) & (clock <= times[-1]))[:, None]
    exact = (clock - times[0]) / (times[1] - times[0])
    for k, route in paths.items():
        snapshots = np.flatnonzero(kicked[:, k])
        rows, firsts = np.unique((exact[snapshots] + 0.5001).astype(int), return_index=True)
        snapshots, rows = snapshots[firsts][route.shown[rows]], rows[route.shown[rows]]
        touches[k] = rows, tracks.cycles[snapshots]
        if len(rows):
            at, after = (path_of(clock, tracks.ball, clock[snapshots] + t, True) for t in (0, 0.1))
            kicker = path_of(clock, tracks.places[:, k], clock[snapshots], True).places
            ball[rows] = at.places + route.places[rows] - kicker
            ways[rows] = after.steady - at.steady
    return ball, ways, touches


def _sides(tracks: Tracks, paths: dict[int, Path], ball: Array, asked: str) -> tuple[int, str]:
    """The sign of X at the goal under attack, and who defends it.

    That is where the ball goes deepest, late in the clip. A kick-off after a goal adds nothing.
    """
    if tracks.goal:
        return tracks.goal, tracks.players[0][0]
    deepest = (np.linspace(0.1, 1, len(ball)) ** 2 * ball[:, 0] ** 5).sum()
    goal, depths = {"left": -1, "right": 1}.get(asked, 1 if deepest >= 0 else -1), {}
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
    feet, near = np.zeros(len(rows), int), np.flatnonzero(rot.norm(ball[0][: len(rows)]) < HOPELESS)
    if len(near):
        feet[near] = add_kicks(posture, rows[near], ball[0][near], ball[1][near], fps)
    sink(posture, rows[near], feet[near], fps)
    clip = posture.clip(fps)
    pose = Pose(clip[rows])
    toes = np.stack([pose.point(joint, TOE) for joint in FEET])[feet, np.arange(len(rows))]
    gaps = rot.norm(toes - ball[0][: len(rows)] - BALL_RADIUS * rot.UP) - BALL_RADIUS
    return clip, feet, np.maximum(gaps, 0)
