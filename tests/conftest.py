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


def is_slow(item):
    """Whether it starts an agent, a browser, a server or another program, or tries many generated inputs."""
    helpers = {getattr(value, "__module__", None) for value in vars(item.module).values() if isinstance(value, type)}
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return (
        item.path.parent.name in ("e2e", "evaluation", "read_back")
        or getattr(item.function, "is_hypothesis_test", False)
        or parameters.get("either_store") == "postgres"
        or not {"postgres", "browser", "site", "shared_gateway", "serve"}.isdisjoint(item.fixturenames)
        or not {f"tests.support.{name}" for name in ("agents", "cli", "driving", "gateway")}.isdisjoint(helpers)
    )


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in filter(is_slow, items):
        item.add_marker(pytest.mark.slow)

    def is_misplaced(item):
        return item.get_closest_marker("sqlite_only") and item.callspec.params["either_store"] != "sqlite"

    items[:] = [item for item in items if not is_misplaced(item)]
