import os
import signal

import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.jobs.find_blender import cores
from footslip_addon.jobs.parallel import parallel_map
from footslip_addon.notes import Note

needs_cores = pytest.mark.skipif(cores() < 2, reason="one core is not shared")


@needs_cores
def test_a_closure_is_done_elsewhere_and_comes_back_in_order():
    found = list(parallel_map(lambda k: (os.getpid(), Note("lowered", mm=k)), range(20)))
    assert [note.figures["mm"] for _, note in found] == list(range(20))
    assert os.getpid() not in {pid for pid, _ in found}


def test_a_few_pieces_are_done_here():
    assert set(parallel_map(lambda _: os.getpid(), range(3))) == {os.getpid()}


@needs_cores
def test_a_killed_worker_is_reported():
    own = os.getpid()
    with pytest.raises(FootslipError, match="killed"):
        list(
            parallel_map(
                lambda _: os.getpid() != own and os.kill(os.getpid(), signal.SIGKILL), range(20)
            )
        )
