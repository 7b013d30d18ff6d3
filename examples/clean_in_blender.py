"""Use the API from the installed extension, which leaves the open scene as it is.

Usage: blender -b --python clean_in_blender.py -- INPUT OUTPUT
"""

import sys

from bl_ext.user_default.footslip import api as footslip

source, output = sys.argv[sys.argv.index("--") + 1 :]
result = footslip.clean(footslip.load(source))
result.motion.save(output)
print(result)
