import pytest

from tests.support.agents import Desk
from tests.support.secrets import AWKWARD, PLAIN


@pytest.fixture
def desk(tmp_path):
    with Desk(tmp_path) as desk:
        escaped = AWKWARD.replace('"', '\\"')
        desk.write(".env", f'DB_PASSWORD="{escaped}"\nAPI_TOKEN={PLAIN}\nPORT=3000\n')
        yield desk
