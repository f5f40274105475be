from contextlib import ExitStack, closing

import pytest

from tests.history.recorded import Recorded


@pytest.fixture
def person(tmp_path, monkeypatch):
    """Gives people with state folders of their own, who all work in one folder."""
    (tmp_path / "project").mkdir()

    def new(name, config=""):
        (home := tmp_path / name).mkdir(exist_ok=True)
        (home / "config.toml").write_text(f'{config}\n[store]\nuser = "{name}"\nmachine = "{name}-laptop"\n')
        monkeypatch.setenv("COATCHECK_HOME", str(home))
        return stack.enter_context(closing(Recorded(tmp_path / "project")))

    with ExitStack() as stack:
        yield new
