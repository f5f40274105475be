import pytest

from coatcheck.app.workspace import open_workspace


@pytest.fixture
def workspace(tmp_path):
    with open_workspace(tmp_path) as workspace:
        yield workspace
