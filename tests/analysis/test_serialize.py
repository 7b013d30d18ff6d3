from dataclasses import dataclass, field

import numpy as np

from footslip_addon.analysis.serialize import INLINE, OPTIONAL, UNSTORED, as_json, rounded
from footslip_addon.analysis.stats.intervals import Estimate


@dataclass(frozen=True)
class Marked:
    first: object
    inner: Estimate | None = field(metadata=INLINE)
    extra: int | None = field(default=None, metadata=OPTIONAL)
    private: str = field(default="", metadata=UNSTORED)


def test_marks_decide_which_keys_are_written_and_in_what_order():
    whole = as_json(Marked((1, 2), Estimate(3, None, None, 1, "none"), 0, "x"))
    assert list(whole) == ["first", "value", "low", "high", "n", "basis", "extra"]
    assert (whole["first"], whole["low"], whole["extra"]) == ([1, 2], None, 0)
    assert as_json({"a": [Marked(None, None, None, "x")]}) == {"a": [{"first": None}]}


def test_rounding_keeps_the_classes_and_leaves_nothing_that_json_lacks():
    found = rounded([Estimate(np.float64(1 / 3), np.nan, np.inf, np.int64(2), "t")])
    assert found == [Estimate(0.333333333, None, None, 2, "t")]
    assert type(found[0].n) is int
