"""Put motions on a character, as new clips of its file.

Usage: python retarget_to_a_character.py CHARACTER OUTPUT MOTION...
"""

import sys

import footslip

character, output, *sources = sys.argv[1:]
hero = footslip.load(
    character, clip=0
)  # any clip will do, and a file without one has its rest pose
motions = [motion for source in sources for motion in footslip.load_all(source)]
results = [footslip.retarget(motion, hero) for motion in motions]
footslip.save_all([result.motion for result in results], output)
for result in results:
    print(result.motion.name, result, sep=": ")
