"""Print the measures that papers report. Usage: python score_a_batch.py BATCH.npy

The array is (clips, frames, 22, 3) at 20 frames a second.
"""

import sys

import numpy as np

import footslip

scores = footslip.score(np.load(sys.argv[1]), fps=20)
for name, values in scores.items():
    print(f"{name}: {np.nanmean(values):.4g}")
