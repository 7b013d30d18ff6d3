"""Work on many stretches of frames at once, such as a clip's stances, without a loop over them."""

from functools import cached_property

import numpy as np

from . import layout, signals
from .rotations import Array

NO_COLUMNS = np.empty((0, 0), int)


class Spans:
    """Their frames are laid end to end as *rows*, which `of` gathers and the other methods take.

    Spans may overlap or be empty. Any figure for an empty one is zero.
    """

    def __init__(self, starts: Array, stops: Array, columns: Array = NO_COLUMNS) -> None:
        """`stops` are exclusive. With `columns`, each span is of its own one, such as a foot."""
        self.starts, self.stops, self.columns = starts, stops, columns
        self.lengths = stops - starts
        self.firsts = self.lengths.cumsum() - self.lengths  # the row on which each begins
        self.owners = np.arange(len(starts)).repeat(self.lengths)  # the span of each row
        self.within = np.arange(len(self.owners)) - self.firsts[self.owners]
        self.frames = starts[self.owners] + self.within

    @classmethod
    def runs(cls, mask: Array) -> "Spans":
        """The true stretches of (frames,) or (frames, columns) booleans, column by column."""
        padded = np.zeros((len(mask) + 2, mask[:1].size), bool, order="F")
        padded[1:-1] = mask.reshape(padded[1:-1].shape)
        columns, edges = (padded[1:] != padded[:-1]).T.nonzero()
        return cls(edges[::2], edges[1::2], columns[::2] if mask.ndim > 1 else NO_COLUMNS)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Array) -> "Spans":
        columns = self.columns if self.columns is NO_COLUMNS else self.columns[chosen]
        return Spans(self.starts[chosen], self.stops[chosen], columns)

    @cached_property
    def index(self) -> tuple[Array, ...]:
        """Of the rows, in a (frames, ...) or (frames, columns, ...) array."""
        return (
            (self.frames,)
            if self.columns is NO_COLUMNS
            else (self.frames, self.columns[self.owners])
        )

    def of(self, values: Array) -> Array:
        """As `values[self.index]`."""
        return (layout.take if self.columns is NO_COLUMNS else layout.take_each)(
            values, *self.index
        )

    def each(self, values: Array) -> Array:
        """From a value for each span, one for each row."""
        return layout.take(values, self.owners)

    def split(self, rows: Array) -> list[Array]:
        ends = (self.firsts + self.lengths).tolist()
        return [rows[first:end] for first, end in zip(self.firsts.tolist(), ends, strict=True)]

    def reduce(self, how: np.ufunc, rows: Array) -> Array:
        out, full = np.zeros((len(self), *rows.shape[1:]), rows.dtype), self.lengths > 0
        out[full] = how.reduceat(rows, self.firsts[full])
        return out

    def sum(self, rows: Array) -> Array:
        return self.reduce(np.add, rows + 0 if rows.dtype == bool else rows)

    def mean(self, rows: Array) -> Array:
        return (self.sum(rows).T / np.maximum(self.lengths, 1)).T

    def min(self, rows: Array) -> Array:
        return self.reduce(np.minimum, rows)

    def max(self, rows: Array) -> Array:
        """Of booleans, that is whether any is true."""
        return self.reduce(np.maximum, rows)

    def argmin(self, rows: Array) -> Array:
        """The first row on which each span is least."""
        return self._first(rows == self.each(self.min(rows)))

    def ranked(self, rows: Array, ranks: Array) -> Array:
        """Of (rows,) values, the row that has this rank within each span. None may be empty."""
        return self._first(rows == self.each(self._sorted(rows, ranks[None])[0]))

    def median(self, rows: Array) -> Array:
        middles = np.array([self.lengths - 1, self.lengths]) // 2
        return self._sorted(rows, middles).sum(axis=0) / 2

    def _first(self, rows: Array) -> Array:
        return self.min(np.where(rows, np.arange(len(rows)), len(rows) - 1))

    def _sorted(self, rows: Array, ranks: Array) -> Array:
        """(n, spans, ...): the values that have (n, spans) `ranks` within their spans."""
        out = np.zeros((*ranks.shape, *rows.shape[1:]))
        # Spans of much the same length are sorted together, filled out with infinities.
        sizes = np.ceil(np.log2(np.maximum(self.lengths, 64)))
        for size in set(sizes[self.lengths > 0].tolist()):
            chosen = np.flatnonzero((sizes == size) & (self.lengths > 0))
            lengths = self.lengths[chosen]
            within = np.arange(lengths.max())[:, None]
            padded = layout.take(rows, self.firsts[chosen] + within)
            padded[within >= lengths] = np.inf
            padded.sort(axis=0)
            out[:, chosen] = padded[ranks[:, chosen], np.arange(len(chosen))]
        return out

    def running_sum(self, rows: Array) -> Array:
        """As `cumsum`, begun afresh in each span."""
        sums = layout.running_sum(rows)
        return sums[1:] - layout.take(sums, self.firsts[self.owners])

    def blur(self, rows: Array, sigma: float) -> Array:
        """As `signals.blur`, of each span by itself."""
        line, known, at = self._apart(rows, sigma)
        return layout.take(signals.blur_known(line, known, sigma), at)

    def trend(self, rows: Array, sigma: float) -> tuple[Array, Array]:
        """As `signals.trend`, of each span by itself."""
        line, known, at = self._apart(rows, sigma)
        height, slope = signals.trend_known(line, known, sigma)
        return layout.take(height, at), layout.take(slope, at)

    def _apart(self, rows: Array, sigma: float) -> tuple[Array, Array, Array]:
        """The rows with gaps that no filter reaches across, where they are, and their numbers."""
        at = np.arange(len(rows)) + signals.reach_of(sigma) * self.owners
        known = np.zeros(at[-1] + 1 if len(at) else 1)
        known[at] = 1
        line = np.zeros((len(known), *rows.shape[1:]), order="F")
        line.T[..., at] = rows.T
        return line, known, at
