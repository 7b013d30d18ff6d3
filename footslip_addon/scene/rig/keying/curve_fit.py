"""Bring one F-curve close to a value on every frame, with its own keys and few others.

Its keys stay on their frames and move up or down, with their handles. Keys are added where that is
not enough. Blender evaluates the curve, so automatic handles stay automatic.
"""

import numpy as np
from bpy.types import FCurve, FModifier

from ....motion import signals
from ....motion.rotations import Array
from ... import keys as keyframes
from ...keys import BEZIER, CONSTANT
from . import bezier
from .bezier import HANDLE_TYPES, HANDLES, SAME_FRAME
from .least_squares import solve_chain

SAME_VALUE = 2e-6  # of a value, or of 1 if that is more; Blender's single precision blurs less
REFITS = 4  # since automatic handles follow the keys that are moved
NEARBY = 2  # keys on each side of a miss that are refitted, and of a new key that may be pruned
DAMPING = 1e-3  # keeps a key that no frame depends on where it is


class CurveFit:
    """`goal` and `kept` are (frames,). The `kept` frames keep the values that they have.

    With `repeating`, the frames are one lap of a cycle.
    """

    def __init__(
        self, curve: FCurve, frames: Array, goal: Array, kept: Array, repeating: bool
    ) -> None:
        self.curve, self.frames, self.goal, self.kept = curve, frames, goal, kept
        self.repeating, self.keys = repeating, bezier.read(curve)
        self.errors = self._errors()

    def fit(self, tolerance: Array) -> bool:
        """Come within (frames,) of the goal. False if the curve is of a kind that cannot."""
        self.tolerance = np.where(self.kept, np.inf, tolerance)
        if not self._unroll():
            return False
        earlier = self._times
        self._fence_off()
        while self._misses().any():
            if self._free_keys():
                self._refit()
            elif self._add_keys():
                self._free_keys()
                self._refit()
            else:
                return False
        for _ in range(2):  # the second time, only next to the keys that the first took out
            times = self._times
            changed, earlier = np.setxor1d(times, earlier), times
            for phase in range(3) if len(changed) else ():
                self._prune(changed, phase)
        self._store(self.keys)
        exact = 5 * SAME_VALUE * np.maximum(np.abs(self.goal), 1)
        return bool((np.abs(self.errors) <= exact)[self.kept].all())

    @property
    def _times(self) -> Array:
        return self.keys["co"][:, 0].astype(float)

    def _errors(self) -> Array:
        return self.goal - np.fromiter(map(self.curve.evaluate, self.frames.tolist()), float)

    def _misses(self) -> Array:
        return np.abs(self.errors) > self.tolerance

    def _rows(self) -> tuple[Array, Array]:
        """For each key, the first row that is not before it, and the first that is after it."""
        times, rows_of = self._times, self.frames.searchsorted
        return rows_of(times - SAME_FRAME), rows_of(times + SAME_FRAME)

    def _segments_with(self, rows: Array, ends: bool) -> Array:
        """(keys + 1,): whether the stretch before each key, or after the last, has such a row."""
        first, after = self._rows()
        starts, stops = (first, after) if ends else (after, first)
        counts = np.concatenate([[0], np.cumsum(rows)])
        return np.append(counts[stops], counts[-1]) > np.append(0, counts[starts])

    def _pinned(self) -> Array:
        """(keys,): those that a kept frame depends on."""
        if not self.kept.any():
            return np.zeros(len(self.keys), bool)
        kept = self._segments_with(self.kept, ends=False)
        first, after = self._rows()
        on_kept = (after > first) & self.kept[np.minimum(first, len(self.kept) - 1)]
        return kept[:-1] | kept[1:] | on_kept

    def _seam(self) -> Array:
        """(keys,): the two ends of a cycle."""
        seam = np.zeros(len(self.keys), bool)
        seam[[0, -1]] = self.repeating
        return seam

    def _near(self, frames: Array) -> Array:
        """(keys,): the nearby ones on each side of any of these frames."""
        near, after = np.zeros(len(self.keys), bool), self._times.searchsorted(frames)
        near[np.clip(after[:, None] + np.arange(-NEARBY, NEARBY + 1), 0, len(near) - 1)] = True
        return near

    def _store(self, keys: Array) -> None:
        self.keys = self._store_fenced(keys) if self.kept.any() else bezier.store(self.curve, keys)
        self.errors = self._errors()

    def _store_fenced(self, keys: Array) -> Array:
        """Automatic handles that kept frames depend on are fixed, if Blender would move them."""
        self.keys = keys
        kept = self._segments_with(self.kept, ends=False)
        curved = kept & np.concatenate([[False], keys["interpolation"][:-1] == BEZIER, [False]])
        for borders_only in (True, False, False):
            placed = bezier.store(self.curve, keys)
            moved = np.zeros(len(keys), bool)
            for name, matters in zip(HANDLES, (curved[:-1], curved[1:]), strict=True):
                same = np.isclose(placed[name], keys[name], SAME_VALUE / 4, SAME_VALUE / 4)
                moved |= matters & ~same.all(axis=1)
            if not moved.any():
                break
            keys = bezier.frozen(keys, moved & (kept[:-1] != kept[1:]) if borders_only else moved)
        return placed

    def _with_keys_on(self, keys: Array, rows: Array) -> Array:
        for row in rows:
            keys = bezier.with_key(keys, self.frames[row], self.goal[row] - self.errors[row])
        return keys

    def _unroll(self) -> bool:
        """Give a cycle keys that span the frames. False if any other modifier shapes the curve."""
        curve, keys, ends = self.curve, self.keys, self.frames[[0, -1]]
        cycles = curve.modifiers[0] if curve.modifiers else None
        if cycles and (len(curve.modifiers) > 1 or not _is_plain_cycle(cycles)):
            return False
        if not (cycles and self.repeating and np.allclose(self._times[[0, -1]], ends, 0, 1e-3)):
            if cycles and len(keys) > 1:
                offset = cycles.mode_after == "REPEAT_OFFSET"
                keys = bezier.repeated(keys, ends[0], ends[1], offset)
            if cycles:
                curve.modifiers.remove(cycles)
            if self.repeating:
                keys = self._with_keys_on(keys, np.array([0, -1]))
                keys = keys[np.abs(keys["co"][:, 0] - ends.mean()) < np.ptp(ends) / 2 + SAME_FRAME]
                keyframes.repeat(curve)
            self._store(keys)
        if self.repeating and is_open_seam(self.errors):
            curve.modifiers[0].mode_before = curve.modifiers[0].mode_after = "REPEAT_OFFSET"
            self._close_seam()
        return True

    def _close_seam(self) -> None:
        """Put both ends of a cycle on the goal, so that no error adds up from lap to lap."""
        shift = np.zeros((len(self.keys), 2))
        shift[[0, -1], 1] = self.goal[[0, -1]] - self.keys["co"][[0, -1], 1]
        keys = bezier.shifted(self.keys, shift)
        for name in HANDLE_TYPES:  # Blender keeps automatic handles in line across the seam
            keys[name][self._seam() & keys["added"] & ~self._pinned()] = bezier.AUTO_CLAMPED
        keys["moved"][[0, -1]] = True
        self._store(keys)

    def _fence_off(self) -> None:
        """Key the kept frame on each side of a miss, unless a key that it can spare is nearer."""
        rows = []
        for start, stop in signals.runs(~self.kept):
            if len(misses := start + np.flatnonzero(self._misses()[start:stop])):
                for border, miss in ((start - 1, misses[0]), (stop, misses[-1])):
                    if 0 <= border < len(self.frames):
                        early, late = np.sort(self.frames[[border, miss]])
                        between = (self._times > early + SAME_FRAME) & (self._times < late - 0.5)
                        rows += [] if between.any() else [border]
        if rows:
            self._store(self._with_keys_on(self.keys, np.array(rows)))

    def _free_keys(self) -> bool:
        """Let the keys on each side of a miss move. False if they all could already."""
        missed = self._segments_with(self._misses(), ends=True)
        new = (missed[:-1] | missed[1:]) & ~self.keys["moved"] & ~self._pinned()
        self.keys["moved"] |= new
        if (new & self._seam()).any():
            self._close_seam()
        return bool(new.any())

    def _add_keys(self) -> bool:
        """One in each segment that misses by more than its neighbours. False if none has room."""
        first, after = self._rows()
        starts, stops = np.insert(after, 0, 0), np.append(first, len(self.frames))
        ratios = np.abs(self.errors) / self.tolerance
        room = self._segments_with(self._misses(), ends=True) & (stops > starts)
        room &= ~self._segments_with(self.kept, ends=False)
        rows, worst = starts.copy(), np.full(len(room) + 2, -1.0)
        for k in np.flatnonzero(room):
            rows[k] += ratios[starts[k] : stops[k]].argmax()
            worst[k + 1] = ratios[rows[k]]
        chosen = room & (worst[1:-1] >= worst[:-2]) & (worst[1:-1] > worst[2:])
        self.keys = self._with_keys_on(self.keys, rows[chosen])
        new = self.keys["added"] & ~self._pinned()
        self.keys["interpolation"][new], self.keys["moved"][new & ~self._seam()] = BEZIER, True
        self._store(self.keys)
        return bool(chosen.any())

    def _refit(self) -> None:
        """Near the misses, least squares on the free keys' values and the added keys' slopes."""
        weights, near = 1 / self.tolerance, np.zeros(len(self.keys), bool)
        free = self.keys["moved"] & ~self._pinned() & ~self._seam()
        left, effects = self._effects()
        for _ in range(REFITS):
            near |= self._near(self.frames[self._misses()]) & free
            if not (near.any() and self._misses().any()):
                return
            keys, damping = self.keys.copy(), DAMPING * weights[weights > 0].min() ** 2
            weighted = effects * weights[:, None], self.errors * weights
            rises, slopes = solve_chain(left, *weighted, near, damping).T
            for name in bezier.POINTS:
                keys[name][:, 1] += rises + slopes * (keys[name][:, 0] - keys["co"][:, 0])
            self._store(keys)
            weights = weights * np.clip(np.abs(self.errors) / self.tolerance, 0.8, 1.5) ** 0.5

    def _effects(self) -> tuple[Array, Array]:
        """Each row's key, and (rows, 4): how the value and slope of that and the next move it."""
        keys, times, frames = self.keys, self._times, self.frames
        after = times.searchsorted(frames + SAME_FRAME)
        left, right = np.maximum(after - 1, 0), np.minimum(after, len(keys) - 1)
        t = np.clip((frames - times[left]) / np.maximum(times[right] - times[left], 1e-9), 0, 1)
        t *= (left != right) & (keys["interpolation"][left] != CONSTANT)
        curved = keys["interpolation"][left] == BEZIER
        share = np.where(curved, t * t * (3 - 2 * t), t)
        pull = 3 * t * (1 - t) * curved
        out, into = ((keys[name][:, 0] - times) * keys["added"] for name in HANDLES[::-1])
        return left, np.column_stack(
            [1 - share, pull * (1 - t) * out[left], share, pull * t * into[right]]
        )

    def _prune(self, changed: Array, phase: int) -> None:
        """Take out those of every third added key that a change on these frames made needless."""
        keys, errors, times = self.keys, self.errors, self._times
        spare = keys["added"] & self._near(changed) & ~self._pinned() & ~self._seam()
        spare &= np.cumsum(spare) % 3 == phase
        while spare.any() and not spare.all():
            self._store(self._without(keys, spare))
            self._refit()
            if not len(misses := self.frames[self._misses()]):
                return
            tried = np.flatnonzero(spare)
            borders = (times[tried][1:] + times[tried][:-1]) / 2
            spare[tried[np.searchsorted(borders, misses)]] = False
        self.keys, self.errors = keys, errors

    @staticmethod
    def _without(keys: Array, spare: Array) -> Array:
        """The handles that faced the spare keys grow with the gaps that those leave."""
        old, left = np.diff(keys["co"][:, 0]), keys[~spare]
        new, places = np.diff(left["co"][:, 0]), np.flatnonzero(~spare)
        sides = (slice(1, None), old[places[1:] - 1]), (slice(None, -1), old[places[:-1]])
        for name, (own, gaps) in zip(HANDLES, sides, strict=True):
            left[name][own] += (left[name] - left["co"])[own] * (new / gaps - 1)[:, None]
        return left


def is_open_seam(errors: Array) -> bool:
    """Whether a cycle with these (frames,) errors would be farther off with every lap."""
    return bool(abs(errors[-1] - errors[0]) > 5 * SAME_VALUE)


def _is_plain_cycle(modifier: FModifier) -> bool:
    if modifier.type != "CYCLES" or modifier.mute or modifier.use_restricted_range:
        return False
    endless = not (modifier.cycles_before or modifier.cycles_after or modifier.use_influence)
    return endless and modifier.mode_after in ("REPEAT", "REPEAT_OFFSET")
