"""Clean every clip of a motion file. Usage: python clean_a_file.py INPUT OUTPUT"""

import sys

import footslip

source, output = sys.argv[1:]
results = [footslip.clean(motion) for motion in footslip.load_all(source)]
footslip.save_all([result.motion for result in results], output)
for result in results:
    print(result.motion.name or source, result, sep=": ")
