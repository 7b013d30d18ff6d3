"""Animate a match from its tracks: every player on every frame, the ball and the camera."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose, sample_times
from ...motion.resampling import cubic
from ...motion.rotations import Array
from ...words import counted, short_list
from .player_body import BALL_RADIUS, FEET, TOE, Posture, add_kicks, lower_hips, running
from .settings import MatchSettings
from .tracks import HALF_PITCH, MAX_GAP, TOP_SPEED, Player, Tracks

PADDING = 1.0  # seconds each side of what is shown, so that no step or kick is cut off
IN_REACH = 0.05  # metres from the toes to the ball's surface
MAX_KICK_DISTANCE = 2.5  # metres from the ball, beyond which a kick is only reported
MAX_POSES = 500_000  # frames × players
CAMERA = np.array([*(HALF_PITCH + 5), 20.0])  # where the camera stands
MIN_FPS = 10  # frames a second
PAN_SMOOTHING = 0.25  # seconds of smoothing on the camera's aim
TEAM_COLOURS = {True: "yellow", False: "red"}  # by whether the team defends
# In m/s and metres. A move beyond both is a cut.
PLAYER_JUMP, BALL_JUMP = (TOP_SPEED, 1.5), (45.0, 4.0)
MIN_JITTER = 0.007  # metres
NEAR_BALL = 1.3  # metres
PULLS = (0.7, 4.0)  # m/s of running that weigh as much as looking at the ball, and as kicking it


@dataclass(frozen=True, eq=False)
class Trajectory:
    continuous: Array  # (frames, 3): metres on the ground, without the jumps
    jumps: Array  # (frames, 3): the sum of the jumps so far
    shown: Array  # (frames,): false inside a long gap in the tracks

    @property
    def places(self) -> Array:
        return self.continuous + self.jumps


@dataclass(frozen=True, eq=False)
class AnimatedPlayer:
    who: Player  # its team and number
    defends: bool
    places: Array  # (frames, 3), in metres from the centre spot
    yaws: Array  # (frames,), in radians from facing −Y
    shown: Array  # (frames,): whether it is on the pitch
    clip: Clip  # in axes that travel and turn with it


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
    players: list[AnimatedPlayer]
    ball: Array  # (frames, 3): its centre, in metres
    ball_shown: Array  # (frames,)
    eye: Array  # (3,): where the camera stands
    gaze: Array  # (frames, 3): the point that it looks at
    kicks: list[Kick]  # none, at a level of detail without them
    notes: tuple[str, ...]

    @property
    def missed(self) -> list[Kick]:
        return [kick for kick in self.kicks if kick.gap > IN_REACH]

    def summary(self) -> str:
        teams = {player.defends: player.who[0] for player in self.players}
        sides = [f"{teams[k]} in {colour}" for k, colour in TEAM_COLOURS.items() if k in teams]
        text = f"{counted(len(self.players), 'player')}, {' and '.join(sides)}"
        kicks = f"; {counted(len(self.kicks), 'kick')}, {len(self.missed) or 'none'} out of reach"
        return f"{text}{kicks}." if self.kicks else f"{text}."

    def facts(self) -> dict[str, Any]:
        """The counts that a study's manifest records."""
        counts = {"players": len(self.players), "kicks": len(self.kicks)}
        return counts | {"kicks_out_of_reach": len(self.missed)}


def match_seconds(tracks: Tracks, settings: MatchSettings) -> float:
    if settings.start >= (end := tracks.times[-1]):
        raise FootslipError(f"start is {settings.start:g} s, and the tracks end at {end:g} s")
    return float(end - settings.start)


def count_frames(tracks: Tracks, settings: MatchSettings, fps: float, seconds: float) -> int:
    length = match_seconds(tracks, settings)
    count = len(sample_times(min(length, seconds or length), fps, seconds))
    if count * len(tracks.players) > MAX_POSES:
        most = f"{MAX_POSES / len(tracks.players) / fps:.0f} s"
        raise FootslipError(f"at most {most} can be animated at once; see start and seconds")
    return count


def animate_match(tracks: Tracks, settings: MatchSettings, fps: float, frames: int) -> Match:
    """Animate `frames` frames at `fps`, from `settings.start` seconds into the tracks."""
    # Slower frames would put two kicks on one, so they are picked from quicker ones.
    every = int(np.ceil(MIN_FPS / fps))
    fps, frames = fps * every, (frames - 1) * every + 1
    lead, clock = int(PADDING * fps) + 1, tracks.times
    times = settings.start + np.arange(-lead, frames + lead) / fps
    kept, jitter = slice(lead, lead + frames, every), _noise_level(tracks.places)
    present = np.flatnonzero(~np.isnan(tracks.places[..., 0]).all(axis=0))
    paths = {k: _resample(clock, tracks.places[:, k], times, False, jitter) for k in present}
    if not (paths := {k: each for k, each in paths.items() if each.shown[kept].any()}):
        raise FootslipError("no player is on the pitch in the part that is shown")
    path = _resample(clock, tracks.ball, times, is_ball=True)
    ball, aims, contacts = _kick_contacts(tracks, times, path, paths)
    goal, defenders = _attacked_goal(tracks, paths, path.places[kept], settings.goal)

    players, kicks = [], []
    for k, route in paths.items():
        (rows, cycles), who = contacts[k], tracks.players[k]
        yaws = _headings(tracks.facing[:, k], clock, times, route, ball, rows) + np.pi / 2
        back = rot.about_axis(rot.UP, -yaws[rows])
        local = rot.rotate(back, (ball - route.places)[rows]), rot.rotate(back, aims[rows])
        clip, feet, gaps = _animate_limbs(route, yaws, rows, local, settings.detail, fps)
        kicks += [
            Kick(float(cycle), round((row - lead) / every), who, int(foot), float(gap))
            for cycle, row, foot, gap in zip(cycles, rows, feet, gaps, strict=False)
            if 0 <= row - lead < frames
        ]
        shown = route.places[kept], yaws[kept], route.shown[kept], clip[kept]
        players.append(AnimatedPlayer(who, who[0] == defenders, *shown))

    kicks.sort(key=lambda kick: kick.frame)
    missed = short_list([str(kick) for kick in kicks if kick.gap > IN_REACH], 50)
    notes = {
        f"The players' tracks have {100 * jitter:.1f} cm of noise, and are smoothed.": jitter,
        "The file marks no kicks, so they are found from the ball.": tracks.kicks is None,
        "The ball is hidden where the file has lost it.": not path.shown[kept].all(),
        f"Under {MIN_FPS} fps, a kick may fall between frames.": every > 1 and kicks,
        f"The ball is out of reach for {missed}.": missed,
    }
    gaze = (signals.blur(path.continuous, PAN_SMOOTHING * fps) + path.jumps)[kept] + 0.8 * rot.UP
    seen = ball[kept] + BALL_RADIUS * rot.UP, path.shown[kept], CAMERA * [goal, goal, 1], gaze
    return Match(players, *seen, kicks, (*tracks.notes, *filter(notes.get, notes)))


def _kick_contacts(
    tracks: Tracks, times: Array, path: Trajectory, paths: dict[int, Trajectory]
) -> tuple[Array, Array, dict[int, tuple[Array, Array]]]:
    """The ball's (frames, 3) positions and directions, and each player's kick frames and cycles.

    A contact must show at any frame rate, so on the nearest frame the ball is put where it was
    beside the kicker.
    """
    clock, ball, aims, contacts = tracks.times, path.places, np.zeros((len(times), 3)), {}
    kicked = find_kicks(tracks) & ((clock >= times[0]) & (clock <= times[-1]))[:, None]
    exact = (clock - times[0]) / (times[1] - times[0])
    for k, route in paths.items():
        snapshots = np.flatnonzero(kicked[:, k])
        rows, firsts = np.unique((exact[snapshots] + 0.5001).astype(int), return_index=True)
        snapshots, rows = snapshots[firsts][route.shown[rows]], rows[route.shown[rows]]
        contacts[k] = rows, tracks.cycles[snapshots]
        if len(rows):
            when = clock[snapshots]
            at, after = (_resample(clock, tracks.ball, when + t, True) for t in (0, 0.1))
            kicker = _resample(clock, tracks.places[:, k], when, True).places
            ball[rows] = at.places + route.places[rows] - kicker
            aims[rows] = after.continuous - at.continuous
    return ball, aims, contacts


def _attacked_goal(
    tracks: Tracks, paths: dict[int, Trajectory], ball: Array, asked: str
) -> tuple[int, str]:
    """The sign of X at the goal under attack, and the team that defends it.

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


def _animate_limbs(
    path: Trajectory, yaws: Array, rows: Array, ball: tuple[Array, Array], detail: str, fps: float
) -> tuple[Clip, Array, Array]:
    """One player's clip, and if this detail has kicks, each kick's foot and gap to the ball."""
    runs = detail in ("full", "run")
    posture = running(path.continuous, yaws, fps) if runs else Posture.standing(len(yaws))
    rows = rows if detail in ("full", "kick") else rows[:0]
    balls, aims, feet = ball[0][: len(rows)], ball[1], np.zeros(len(rows), int)
    near = np.flatnonzero(rot.norm(balls) < MAX_KICK_DISTANCE)
    if len(near):
        feet[near] = add_kicks(posture, rows[near], balls[near], aims[near], fps)
    lower_hips(posture, rows[near], feet[near], fps)
    clip = posture.clip(fps)
    pose = Pose(clip[rows])
    toes = np.stack([pose.point(joint, TOE) for joint in FEET])[feet, np.arange(len(rows))]
    gaps = rot.norm(toes - balls - BALL_RADIUS * rot.UP) - BALL_RADIUS
    return clip, feet, np.maximum(gaps, 0)


def _noise_level(places: Array) -> float:
    """The tracker's noise in (snapshots, ..., 2) places, in metres, or 0 if there is none.

    It is judged by the calmest moments, since real dashes are rough too. If even those jump, they
    all lie beside a cut.
    """
    rough = np.abs(np.diff(places, 4, axis=0))
    rough = rough[~np.isnan(rough)]
    noise = np.quantile(rough, 0.1) / 0.1257 / np.sqrt(70) if len(rough) > 30 else 0.0
    return float(noise) if MIN_JITTER < noise < PLAYER_JUMP[1] else 0.0


def _resample(
    clock: Array, places: Array, times: Array, is_ball: bool, jitter: float = 0.0
) -> Trajectory:
    """Sample (snapshots, 2) places, taken at `clock`, at `times`. A ball's path is not smoothed."""
    known = ~np.isnan(places[:, 0])
    at, seen = clock[known], np.pad(places[known], ((0, 0), (0, 1)))
    moves, steps = np.diff(seen, axis=0), np.diff(at)
    speed, distance = BALL_JUMP if is_ball else PLAYER_JUMP
    cut = (rot.norm(moves) > np.maximum(speed * steps, distance)) | (steps > MAX_GAP)
    jumps = np.vstack([np.zeros(3), moves * cut[:, None]]).cumsum(axis=0)
    if is_ball:
        continuous = signals.at_knots(seen - jumps, at, times)
    else:
        tick = max(float(np.median(np.diff(clock))), 0.01)
        first, last = np.floor(times[0] / tick) - 2, np.ceil(times[-1] / tick) + 2
        even = signals.at_knots(seen - jumps, at, np.arange(first, last + 1) * tick)
        if jitter:
            even = signals.trend(even, min(0.1 + 4 * jitter, 0.4) / tick)[0]
        continuous = cubic(even, times / tick - first)
    passed = np.searchsorted(at, times + 1e-6)
    gaps = np.diff(at, prepend=clock[0], append=clock[-1])
    last_seen = np.maximum(passed - 1, 0)
    shown = (gaps[passed] <= MAX_GAP) | (np.abs(at[last_seen] - times) < 1e-6)
    return Trajectory(continuous, jumps[last_seen], shown)


def _headings(
    given: Array, clock: Array, times: Array, path: Trajectory, ball: Array, kicks: Array
) -> Array:
    """(frames,) radians from X. Where the (snapshots,) `given` are NaN, a player faces the way
    it runs, or the (frames, 3) `ball` if it is slow or near one of its `kicks` frames.
    """
    fps = 1 / (times[1] - times[0])
    if (known := ~np.isnan(given)).any():
        recorded = np.interp(times, clock[known], np.unwrap(given[known]))
        trusted = signals.distance_to(np.interp(times, clock, known) > 0.5) < 0.5 * fps
        if trusted.all():
            return signals.blur(recorded, 0.06 * fps)
    to_kick = signals.distance_to(np.isin(np.arange(len(times)), kicks))
    pull = PULLS[0] + (PULLS[1] - PULLS[0]) * signals.ease_out(to_kick / (0.5 * fps))
    aim = signals.trend(path.continuous, 0.12 * fps)[1] * fps
    aim = signals.blur(aim + pull[:, None] * rot.unit(ball - path.places), 0.1 * fps)
    guessed = np.arctan2(aim[:, 1], aim[:, 0])
    angles = np.where(trusted, recorded, guessed) if known.any() else guessed
    return signals.blur(np.unwrap(angles), 0.08 * fps)


def find_kicks(tracks: Tracks) -> Array:
    """(snapshots, players): the file's kicks, or else where the ball swerves beside a player."""
    if tracks.kicks is not None:
        return tracks.kicks
    clock = tracks.times
    ball = _resample(clock, tracks.ball, clock, is_ball=True)
    before, after = (_resample(clock, tracks.ball, clock + t, True).continuous for t in (-0.1, 0.1))
    now = ball.continuous
    change = rot.norm(after - 2 * now + before) * 10
    hard = change > 0.8 + 100 * _noise_level(tracks.ball) + rot.norm(now - before)
    hard &= (clock >= 0.1) & (clock <= clock[-1] - 0.1)
    reach = int(0.09 / np.median(np.diff(clock)))  # snapshots that see one kick
    hard &= change >= -signals.running_min(-change, reach)
    apart = np.full(tracks.places.shape[:2], np.inf)
    for k in np.flatnonzero(~np.isnan(tracks.places[..., 0]).all(axis=0)) if hard.any() else ():
        player = _resample(clock, tracks.places[:, k], clock[hard], is_ball=True)
        apart[hard, k] = np.where(player.shown, rot.norm(player.places - ball.places[hard]), np.inf)
    return (apart < NEAR_BALL) & (apart == apart.min(axis=1, keepdims=True)) & ball.shown[:, None]
