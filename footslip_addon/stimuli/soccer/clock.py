"""When each snapshot was taken, from a file's frame numbers, its times, or both."""

from dataclasses import dataclass

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from ...words import short_list
from .settings import TrackSettings
from .tracks import MAX_GAP, TOP_SPEED

SHORTEST_STEP = 0.0009  # seconds between snapshots
SHORTEST_GUESS = 0.005  # seconds between snapshots, since no tracker gives over 200 a second
_UNITS = {1e-9: "nanoseconds", 1e-6: "microseconds", 1e-3: "milliseconds", 1.0: "seconds"}


@dataclass(frozen=True, eq=False)
class Stamps:
    """A column of frame numbers or of times."""

    heading: str
    values: Array  # (rows,)
    unit: float | None = None  # in seconds, if the file says
    has_decimals: bool = False  # even 1.0


class Clock:
    """Sorts rows into snapshots. `periods` is (rows,), and rises from one half to the next."""

    def __init__(
        self, frames: Stamps | None, times: Stamps | None = None, periods: Array | None = None
    ) -> None:
        key = frames or times
        assert key
        firsts, self.snapshots = _distinct(key.values, periods)  # each row's snapshot
        if frames and times and _count_restarts(times.values, times.values[firsts][self.snapshots]):
            frames, key = None, times
            firsts, self.snapshots = _distinct(key.values, periods)
        self.cycles = key.values[firsts]
        self._frames, self._times = frames, times
        self._stamps = times.values[firsts] if times else np.full(len(firsts), np.nan)

    def seconds(self, places: Array, settings: TrackSettings) -> tuple[Array, list[str]]:
        """Each snapshot's time from the first, and notes. `places` is (snapshots, players, 2)."""
        counted = np.diff(self.cycles)
        if not (counted > 0).any():
            raise FootslipError("there is only one snapshot")
        passed = _time_passed(self.cycles, self._stamps) if self._frames else counted
        if self._times and passed is not None:
            unit, notes = _unit(self._times, passed, places, settings)
            steps = passed * unit
            remedy = f'give the unit in its name, as in "{self._times.heading} (min)", or set tick'
        else:
            assert self._frames
            steps, name, remedy = counted * settings.tick, self._frames.heading, "set tick"
            is_known = "tick" in settings.changed() or name.casefold() == "cycle"
            notes = [] if is_known else [_guess(name, f"ticks of {settings.tick:g} s", "tick")]
        if not SHORTEST_STEP <= (usual := np.median(steps[steps > 0])) <= MAX_GAP:
            wrong = "far" if usual > MAX_GAP else "close"
            cause = f"the snapshots are {usual:g} s apart, which is too {wrong}; {remedy}"
            raise FootslipError(cause)
        gaps = {f"Gaps of over {MAX_GAP:g} s are cut out": steps > MAX_GAP}
        gaps["The next period follows without a break"] = steps <= 0
        for what, where in gaps.items():
            if after := short_list([f"{cycle:.14g}" for cycle in self.cycles[:-1][where]]):
                notes.append(f"{what}, after {after}.")
            steps[where] = usual
        return np.append(0, steps.cumsum()).round(9), notes


def _distinct(stamps: Array, periods: Array | None) -> tuple[Array, Array]:
    """The first row of each snapshot, in order of time, and each row's snapshot."""
    is_new = np.diff(stamps, prepend=np.nan) != 0
    if periods is not None:
        is_new[1:] |= np.diff(periods) != 0
    starts = np.flatnonzero(is_new)  # rows mostly come in runs of one snapshot
    values, ranks = np.unique(stamps[starts], return_inverse=True)
    if periods is not None:
        ranks += len(values) * periods[starts].astype(int)
    _, firsts, ranks = np.unique(ranks, return_index=True, return_inverse=True)
    return starts[firsts], ranks.astype(np.int32)[is_new.cumsum() - 1]


def _count_restarts(times: Array, of_frame: Array) -> bool:
    """Whether the frame numbers come round again, while the (rows,) times run on."""
    if not len(times) or np.isnan(times).any():
        return False
    return bool((np.abs(times - of_frame) > np.ptp(times) / 3).mean() > 0.05)


def _time_passed(frames: Array, stamps: Array) -> Array | None:
    """The steps between (snapshots,) `stamps`, or None if those do not show the frame rate.

    The frames stand in where the stamps are rounded, missing or stopped, or start again.
    """
    marks = np.flatnonzero(~np.isnan(stamps))
    changes = np.diff(stamps[marks]) != 0
    marks = marks if changes.all() else marks[1:][changes]
    counts, spans = np.diff(frames[marks]), np.diff(stamps[marks])
    if not (forward := (counts > 0) & (spans > 0)).any():
        return None
    counts, spans = counts[forward], spans[forward]
    rounding = 1.001 * _resolution(spans)
    usual = np.quantile(spans / counts, 0.5, method="lower")
    regular = np.abs(spans - usual * counts) <= rounding + spans / 4
    rate = spans[regular].sum() / counts[regular].sum()
    even, passed = np.diff(frames) * rate, np.diff(stamps)
    if changes.mean() > 0.95 and rounding > 0.9 * np.median(even):  # exact, as 0.1 is at 10 Hz
        rounding = 0
    return np.where((passed > 0) & (np.abs(passed - even) > rounding), passed, even)


def _resolution(spans: Array) -> float:
    """The last decimal place that they use, down to thousandths."""
    places = (1, 0.1, 0.01, 0.001)
    return next((p for p in places if np.abs(spans - p * (spans / p).round()).max() < 1e-6), 0)


def _unit(
    times: Stamps, passed: Array, places: Array, settings: TrackSettings
) -> tuple[float, list[str]]:
    """The seconds in one unit of a column of times, and a note unless that is plain."""
    step, tick = np.median(passed[passed > 0]), settings.tick
    stated, is_given = times.unit or (1.0 if step < 1 else None), "tick" in settings.changed()
    if settings.clock == "ticks":
        is_whole = not (times.values % 1).any() and times.heading.casefold() != "seconds"
        if is_given or times.unit or not is_whole:
            return tick if is_given else times.unit or 1.0, []
        return tick, [_guess(times.heading, f"ticks of {tick:g} s", 'clock to "auto"')]
    if is_given:
        for unit in [stated] if stated else _UNITS:
            if abs(step * unit / tick - 1) < 0.02:
                return unit, []
        unit = stated or tick
        return unit, [f"The times come from {times.heading}, so tick is not used."] * (unit != tick)
    if stated:
        return stated, []
    names = _UNITS if times.has_decimals else _UNITS | {tick: f"ticks of {tick:g} s"}
    units = sorted(unit for unit in names if SHORTEST_GUESS <= step * unit <= MAX_GAP) or [1.0]
    pace = _pace(places, passed)
    unit = next((each for each in units if pace / each < TOP_SPEED), units[-1])
    if unit == 1 and times.has_decimals:
        return unit, []
    remedy = "tick" if unit == tick else 'clock to "ticks", and tick'
    return unit, [_guess(times.heading, names[unit], remedy)]


def _guess(heading: str, unit: str, remedy: str) -> str:
    return f"{heading} is taken to count {unit}; if not, set {remedy}."


def _pace(places: Array, passed: Array) -> float:
    """The metres that the quicker players cover in one unit of time."""
    clock, lag = np.append(0, np.abs(passed).cumsum()), min(5, len(passed))
    starts = np.arange(0, len(clock) - lag, len(clock) // 2000 + 1)
    moved = np.linalg.norm(places[starts + lag] - places[starts], axis=-1)
    paces = moved / np.maximum(clock[starts + lag] - clock[starts], 1e-9)[:, None]
    paces = paces[~np.isnan(paces)]
    return float(np.quantile(paces, 0.9)) if len(paces) else 0.0
