from contextlib import ExitStack, closing

import pytest

from tests.history.recorded import Recorded
from tests.store.repositories import check_out


@pytest.fixture
def person(tmp_path, monkeypatch):
    """Gives people with state folders of their own, who by default all work in one folder."""

    def new(name, config="", folder="project", **remotes):
        (project := tmp_path / folder).mkdir(exist_ok=True)
        if remotes:
            check_out(project, **remotes)
        (home := tmp_path / name).mkdir(exist_ok=True)
        (home / "config.toml").write_text(f'{config}\n[store]\nuser = "{name}"\nmachine = "{name}-laptop"\n')
        monkeypatch.setenv("COATCHECK_HOME", str(home))
        return stack.enter_context(closing(Recorded(project)))

    with ExitStack() as stack:
        yield new
