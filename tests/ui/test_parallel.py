import operator
import os
from functools import partial

from footslip_addon.jobs.parallel import parallel_map
from footslip_addon.motion.generate.walk import WalkSettings, generate_walk


def test_inside_blender_work_goes_to_pythons_that_know_the_extension():
    walk = partial(generate_walk, WalkSettings(seconds=1))
    clip, process = parallel_map(operator.call, [walk, os.getpid], jobs=2)
    assert (type(clip), len(clip)) == (type(walk()), len(walk()))
    assert process != os.getpid()
