import pytest

from .clips import CLIPS, encode


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """A folder with NAME.mp4 for each of CLIPS."""
    return encode(tmp_path_factory.mktemp("clips"), CLIPS)
