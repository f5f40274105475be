import pytest

from coatcheck.project.workspace import open_workspace


@pytest.fixture
def workspace(tmp_path):
    with open_workspace(tmp_path) as workspace:
        yield workspace
