"""Released study files read as they did, and ask for clips of the same names."""

import pytest

from .readings import RELEASES, planned_clips
from .recorded import assert_kept, recorded

STUDIES = [(each, study) for each in RELEASES for study in recorded(each, "plans")["clips"]]


@pytest.mark.parametrize(
    ("release", "study"),
    STUDIES,
    indirect=["release"],
    ids=[f"{release.name}/{study}" for release, study in STUDIES],
)
def test_a_study_plans_the_same_clips(release, study, same_version):
    plans = recorded(release, "plans")
    then, now = plans["clips"][study], planned_clips(release / study, plans["blender"])
    assert_kept([clip[1:] for clip in then], [clip[1:] for clip in now])
    if same_version:
        assert_kept(*({cell: key for key, _, cell in clips} for clips in (then, now)))
