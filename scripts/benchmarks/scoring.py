"""The time that `score` takes against a plain loop for the ratio alone."""

import tracemalloc
from functools import partial

import numpy as np
from common import seconds, table

from footslip_addon.api import score
from tests.support.published import smpl_walks

CLIPS, FRAMES, REPEATS = 4000, 196, 3


def plain_ratios(batch: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    ratios = []
    for clip, length in zip(batch, lengths, strict=True):
        toes = clip[:length, [10, 11]]
        speed = np.linalg.norm(np.diff(toes[..., [0, 2]], axis=0), axis=-1) * 20
        around = np.stack([np.convolve(foot, np.ones(5) / 5, "same") for foot in speed.T], axis=1)
        low = toes[..., 1] < 0.05
        ratios.append((low[:-1] & low[1:] & (speed > 0.5) & (around > 0.5)).any(axis=1).mean())
    return np.array(ratios)


def row(name: str, batch: np.ndarray, lengths: np.ndarray) -> list[object]:
    works = partial(plain_ratios, batch, lengths), partial(score, batch, 20, lengths=lengths)
    plain, ours = np.min([list(map(seconds, works)) for _ in range(REPEATS)], axis=0).tolist()
    tracemalloc.start()
    ratios = works[1]()["skating_ratio"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.allclose(ratios, works[0]())
    return [name, plain, ours, ours / plain, round(batch.nbytes / 1e6), round(peak / 1e6)]


def main() -> None:
    batch, whole = np.tile(smpl_walks(40, FRAMES), (CLIPS // 40, 1, 1, 1)), np.full(CLIPS, FRAMES)
    rows = [
        row("float32", batch, whole),
        row("float32, 40 to 196 frames", batch, np.random.default_rng(0).integers(40, 197, CLIPS)),
        row("float64", batch.astype(float), whole),
    ]
    header = ["Batch", "Plain loop, s", "`score`, s", "Ratio", "Batch, MB", "Further memory, MB"]
    print(table(f"Scoring {CLIPS:,} clips of {FRAMES} frames", header, rows), flush=True)


main()
