import json

import pytest

from tests.support.cli import User
from tests.support.dialects import DIALECTS
from tests.support.gateway import Served
from tests.support.provider import Provider
from tests.support.secrets import AWKWARD, PLAIN

ENV_FILE = f"""\
DB_PASSWORD={PLAIN}
ADMIN_PASSWORD={json.dumps(AWKWARD)}
CARD_PIN_SECRET=90817263
APP_NAME=storefront
PORT=8443
"""


@pytest.fixture(scope="session")
def shared_gateway(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("served"))
    (user.project / ".env").write_text(ENV_FILE)
    with Provider() as provider, Served(user, provider) as served:
        yield served


@pytest.fixture
def served(shared_gateway):
    shared_gateway.provider.received.clear()
    shared_gateway.provider.piece_size = 7
    return shared_gateway


@pytest.fixture(params=DIALECTS, ids=repr)
def any_client(request, served):
    return served.client(request.param)


@pytest.fixture
def client(served):
    return served.client()


@pytest.fixture
def serve(tmp_path):
    """Starts a gateway of the test's own, with this configuration."""
    started = []

    def start(config="", env=None):
        user = User(tmp_path, env or {})
        (user.project / ".env").write_text(ENV_FILE)
        user.configure(config)
        started.append(Served(user, provider))
        return started[-1]

    with Provider() as provider:
        yield start
        for each in started:
            each.stop()
