import pytest

from tests.history.recorded import Recorded


@pytest.fixture
def recorded(tmp_path, either_store):
    recorded = Recorded(tmp_path)
    yield recorded
    recorded.close()
