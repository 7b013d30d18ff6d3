"""Clean the joint positions that a generator made. Usage: python clean_an_array.py IN.npy OUT.npy

The array is (frames, 22, 3) at 20 frames a second, as HumanML3D's are.
"""

import sys

import numpy as np

import footslip

source, output = sys.argv[1:]
motion = footslip.from_joints(np.load(source), fps=20)
print("Before:", footslip.inspect(motion))
cleaned = footslip.clean(motion).motion
print("After:", footslip.inspect(cleaned))
np.save(output, cleaned.joints())  # in the source's joint order, axes and units
