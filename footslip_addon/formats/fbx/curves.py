"""Animation curves, with constant, linear and cubic keys."""

from functools import cached_property

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from ..motion_file import MAX_VALUE
from .records import NewRecord, Record, damaged
from .scene import LARGEST

MAX_KEYS = 10_000_000  # in one curve
KEYS_PER_BYTE = 4  # Times differ, so they compress far less than this. It bounds the inflation
# A key's flags, which describe the stretch from it to the next key.
CONSTANT, LINEAR, CUBIC = 0x2, 0x4, 0x8
AUTO, TCB, USER = 0x100, 0x200, 0x400
TAKES_NEXT = 0x100  # of a constant key
CLAMPED, TIME_INDEPENDENT, NO_OVERSHOOT = 0x1000, 0x2000, 0x4000
WEIGHTED = (0x1000000, 0x2000000)  # the tangent that leaves the key, and the one that arrives
CLAMP_WITHIN = 0.05  # of a neighbour's value
NEW_TANGENTS = np.array([0, 0, 3333 << 16 | 3333, 0], np.uint32)  # flat, with weights of a third
SAME_TIME = 1e-3  # of a frame


class Curve:
    def __init__(self, record: Record) -> None:
        self.record, stored = record, record.need("KeyTime")
        times = stored.array(min(MAX_KEYS, KEYS_PER_BYTE * stored.stored_size()))
        values = record.need("KeyValueFloat").array(len(times))
        if len(values) != len(times):
            raise damaged("a curve has more times than values")
        if not ((np.abs(values) < MAX_VALUE).all() and (np.abs(times) < LARGEST).all()):
            raise damaged("a curve holds values that are not numbers, or are absurdly large")
        self.times, self.values = times.astype(float), values.astype(float)  # in ticks
        if (self.times[1:] < self.times[:-1]).any():
            raise damaged("a curve's keys are out of order")

    @cached_property
    def varies(self) -> bool:
        return bool(np.ptp(self.values) > 1e-4)

    @cached_property
    def attributes(self) -> tuple[Array, Array]:
        """Each key's flags, and the bits of its four numbers: two slopes, weights and speeds."""
        count = len(self.times)
        runs, flags, numbers = (
            self.record.need(f"KeyAttr{name}").array(4 * count)
            for name in ("RefCount", "Flags", "DataFloat")
        )
        whole = len(runs) == len(flags) == len(numbers) / 4 and (np.abs(flags) < 2**32).all()
        if not (whole and ((runs >= 0) & (runs < 2**31)).all() and runs.sum() >= count):
            raise damaged("a curve's tangents do not match its keys")
        run = np.searchsorted(runs.cumsum(), np.arange(count), side="right")
        with np.errstate(all="ignore"):
            bits = numbers.astype(np.float32).view(np.uint32).reshape(-1, 4)
        return flags.astype(np.int64)[run], bits[run]

    def straight(self, times: Array) -> Array:
        """Its values if every key were linear."""
        return np.interp(times, self.times, self.values)

    def sample(self, times: Array, ticks: int) -> Array:
        """At evenly spaced times. `ticks` is a second."""
        near = SAME_TIME * (times[1] - times[0] if len(times) > 1 else 1)
        if len(times) == len(self.times) and np.abs(times - self.times).max() <= near:
            return self.values
        self._check_ends(times[0] < self.times[0] - near, times[-1] > self.times[-1] + near)
        values = self.straight(times)
        if len(self.times) == 1 or not (self.attributes[0] & (CONSTANT | CUBIC)).any():
            return values
        key = np.maximum(np.searchsorted(self.times, times + near, side="right") - 1, 0)
        between = (times - self.times[key] > near) & (key < len(self.times) - 1)
        values[~between] = self.values[key[~between]]
        flags = self.attributes[0][key] * between
        held = flags & CONSTANT > 0
        values[held] = self.values[key[held] + (flags[held] & TAKES_NEXT > 0)]
        if (cubic := flags & (CONSTANT | CUBIC) == CUBIC).any():
            with np.errstate(all="ignore"):  # damaged tangents are caught below
                values[cubic] = self._cubic(key[cubic], times[cubic], ticks)
            if not (np.abs(values) < MAX_VALUE).all():
                raise damaged("a curve's tangents are not numbers, or are absurdly steep")
        return values

    def _check_ends(self, before: bool, after: bool) -> None:
        for side, used in (("Pre", before), ("Post", after)):
            kind = self.record.value_of(f"{side}-Extrapolation", "Type") if used else None
            if kind not in (None, "C", ord("C")) and self.varies:
                raise FootslipError(
                    "a curve cycles or runs on past its keys; export with the animation baked"
                )

    def _cubic(self, key: Array, times: Array, ticks: int) -> Array:
        """Of the Bézier segments that begin at these keys."""
        flags, bits = self.attributes
        spans = np.maximum(np.diff(self.times), 1) / ticks
        out, into = (
            np.where(flags & flag, bits[:, 2] >> shift & 0xFFFF, 1e4 / 3)[:-1] / 1e4
            for flag, shift in zip(WEIGHTED, (0, 16), strict=True)
        )
        leaving, arriving = self._slopes(spans, out, into)
        u = share = (times - self.times[key]) / ticks / spans[key]
        if (flags[key] & sum(WEIGHTED)).any():
            u = np.full(len(key), 0.5)
            for step in 0.5 ** np.arange(2, 30):
                u += np.where(_bezier(0.0, out[key], 1 - into[key], 1.0, u) < share, step, -step)
        first, last = self.values[key], self.values[key + 1]
        rise, fall = (leaving * out * spans)[key], (arriving * into * spans)[key]
        return _bezier(first, first + rise, last - fall, last, u)

    def _slopes(self, spans: Array, out: Array, into: Array) -> tuple[Array, Array]:
        """Each segment's slope at its start and at its end. Only a user's tangents are stored."""
        flags, numbers = self.attributes[0], self.attributes[1].view(np.float32).astype(float)
        cubic, rises = flags & (CONSTANT | CUBIC) == CUBIC, np.diff(self.values)
        stored = np.append(0.0, numbers[:-1, 1] * (cubic & (flags & TCB == 0))[:-1])
        if (~cubic | (flags & (TCB | USER) == USER)).all():
            return (numbers[:, 0] * cubic)[:-1], stored[1:]
        chords = rises / spans
        (before, after), (early, late) = _either_side(chords), _either_side(spans)
        ends = np.arange(len(flags)) % (len(flags) - 1) == 0
        overall = (before * early + after * late) / (early + late)
        blended = (overall + (before * late + after * early) / (early + late)) / 2
        flat = (flags & CLAMPED > 0) & (np.minimum(*_either_side(np.abs(rises))) <= CLAMP_WITHIN)
        limits = before / _either_side(into)[0], after / _either_side(out)[1]

        def automatic(bias: Array) -> Array:
            """The bias is a percentage, towards the next chord or, if negative, the last."""
            slope = blended + np.abs(bias) / 100 * (np.where(bias > 0, after, before) - blended)
            slope = np.where(flags & TIME_INDEPENDENT, overall, slope)
            sign = np.sign(slope)
            most = np.fmax(np.fmin(sign * limits[0], sign * limits[1]), 0) * ~ends
            return np.where(flags & NO_OVERSHOOT, np.clip(slope, -most, most), slope) * ~flat

        tension, continuity, bias = numbers[:, :3].T

        def spline(corner: Array) -> Array:
            """Kochanek and Bartels's, from a key's tension, continuity and bias."""
            mixed = before * (1 + bias) * (1 + corner) + after * (1 - bias) * (1 - corner)
            return (1 - tension) * mixed / 2

        kinds = [~cubic, flags & TCB > 0, flags & USER > 0]
        leaving = np.select(
            kinds, [0.0, spline(continuity), numbers[:, 0]], automatic(numbers[:, 0])
        )
        arriving = np.select(kinds, [stored, spline(-continuity), stored], automatic(-stored))
        return leaving[:-1], arriving[1:]


def _either_side(segments: Array) -> tuple[Array, Array]:
    """For each key, that of the segment before it and after it. An end key has one for both."""
    padded = np.concatenate([segments[:1], segments, segments[-1:]])
    return padded[:-1], padded[1:]


def _bezier(a: Array | float, b: Array, c: Array, d: Array | float, u: Array) -> Array:
    v = 1 - u
    return v**3 * a + 3 * u * v * (v * b + u * c) + u**3 * d


def key_records(times: Array, values: Array, around: Curve | None) -> list[NewRecord]:
    """The arrays of a curve with these linear keys, and any of `around` before and after them."""
    keys = [
        times,
        values,
        np.full(len(times), LINEAR | AUTO),
        np.tile(NEW_TANGENTS, (len(times), 1)),
    ]
    if around:
        half = (times[1] - times[0]) / 2 if len(times) > 1 else 1
        before, after = around.times < times[0] - half, around.times > times[-1] + half
        if before.any() or after.any():
            olds = (around.times, around.values, *around.attributes)
            keys = [
                np.concatenate([o[before], n, o[after]]) for o, n in zip(olds, keys, strict=True)
            ]
    times, values, flags, bits = keys
    differs = (flags[1:] != flags[:-1]) | (bits[1:] != bits[:-1]).any(axis=1)
    starts = np.flatnonzero(np.append(True, differs))
    return [
        NewRecord("KeyTime", times.astype(np.int64)),
        NewRecord("KeyValueFloat", values.astype(np.float32)),
        NewRecord("KeyAttrFlags", flags[starts].astype(np.int32)),
        NewRecord("KeyAttrDataFloat", bits[starts].ravel().view(np.float32)),
        NewRecord("KeyAttrRefCount", np.diff(np.append(starts, len(times))).astype(np.int32)),
    ]
