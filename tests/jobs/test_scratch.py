from footslip_addon.jobs.parallel import parallel_map
from footslip_addon.jobs.scratch import folder_for


def held_for_ever(_):
    return folder_for(held_for_ever)


def test_workers_remove_their_own_folders_and_not_their_parents():
    owner = set()
    own = folder_for(owner)
    made = list(parallel_map(held_for_ever, [0, 1], jobs=2))
    assert [folder.exists() for folder in (own, *made)] == [True, False, False]
    del owner
    assert not own.exists()
