import numpy as np
import pytest

from footslip_addon.motion import layout, signals
from footslip_addon.motion.spans import Spans

# Empty, single, overlapping and long ones.
STARTS, STOPS, COLUMNS = np.array(
    [(0, 9, 0), (4, 4, 1), (5, 6, 1), (7, 9, 0), (3, 250, 1), (260, 300, 0), (300, 300, 0)]
).T
VALUES = np.random.default_rng(0).normal(size=(300, 2, 3))
SPANS = Spans(STARTS, STOPS, COLUMNS)
PARTS = [VALUES[a:b, column] for a, b, column in zip(STARTS, STOPS, COLUMNS, strict=True)]


@pytest.mark.parametrize("name", ["sum", "mean", "min", "max", "median"])
def test_each_span_has_numpys_figure_and_an_empty_one_zero(name):
    wanted = [getattr(np, name)(part, axis=0) if len(part) else np.zeros(3) for part in PARTS]
    np.testing.assert_allclose(getattr(SPANS, name)(SPANS.of(VALUES)), wanted)


@pytest.mark.parametrize("sigma", [0.1, 1.8, 12])
def test_no_filter_reaches_from_one_span_into_the_next(sigma):
    rows, parts = SPANS.of(VALUES), [part for part in PARTS if len(part)]
    found = [SPANS.running_sum(rows), SPANS.blur(rows, sigma), *SPANS.trend(rows, sigma)]
    alone = [(x.cumsum(axis=0), signals.blur(x, sigma), *signals.trend(x, sigma)) for x in parts]
    np.testing.assert_allclose(found, np.concatenate(alone, axis=1), atol=1e-10)


def test_rows_are_found_by_rank_within_their_spans():
    spans = SPANS[SPANS.lengths > 0]
    rows = spans.of(VALUES[..., 0])
    assert list(rows[spans.argmin(rows)]) == [min(part) for part in spans.split(rows)]
    thirds = [sorted(part)[len(part) // 3] for part in spans.split(rows)]
    assert list(rows[spans.ranked(rows, spans.lengths // 3)]) == thirds


@pytest.mark.parametrize("limit", [-9, 0, 9])
def test_runs_are_those_of_each_column_in_turn(limit):
    mask = VALUES[..., 0] > limit
    runs = Spans.runs(mask)
    wanted = [(*run, column) for column in (0, 1) for run in signals.runs(mask[:, column])]
    assert list(zip(runs.starts, runs.stops, runs.columns, strict=True)) == wanted
    assert runs.median(runs.of(VALUES)).shape == (len(wanted), 3)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("rows", [np.array([[-2, 7], [299, 400]]), np.arange(-5, 305)])
def test_the_order_in_memory_changes_no_result(order, rows):
    values = np.asarray(VALUES, order=order)
    np.testing.assert_array_equal(layout.take(values, rows), VALUES[rows.clip(0, 299)])
    np.testing.assert_array_equal(layout.stack(values.swapaxes(0, 1)), VALUES)
