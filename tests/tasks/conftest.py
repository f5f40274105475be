import pytest

from tests.tasks.desk import Desk


@pytest.fixture
def desk(tmp_path, either_store):
    with Desk(tmp_path / "project") as desk:
        yield desk
