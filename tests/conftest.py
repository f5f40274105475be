import os
import signal

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test sees this machine's home or coatcheck's settings in its environment."""
    home = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(("COATCHECK_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("COATCHECK_HOME", str(home / "state"))
    return home


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import Postgres

    with Postgres() as server:
        yield server


@pytest.fixture
def server_url(postgres, private_home, monkeypatch):
    """Points this test's store at an empty one on the server."""
    url = postgres.new_store()
    monkeypatch.setenv("COATCHECK_STORE_URL", url)
    return url


@pytest.fixture(params=["sqlite", "postgres"])
def either_store(request):
    """Runs the test on each database. One that is marked `sqlite_only` looks into the file."""
    if request.param == "postgres":
        request.getfixturevalue("server_url")
    return request.param


def pytest_collection_modifyitems(items):
    def is_misplaced(item):
        return item.get_closest_marker("sqlite_only") and item.callspec.params["either_store"] != "sqlite"

    items[:] = [item for item in items if not is_misplaced(item)]
