import sqlite3
import sys

import pytest

from coatcheck.cli import main
from coatcheck.cli.root import COMMANDS
from tests.support.cli import User


@pytest.mark.parametrize(("typed", "advice"), [("histroy", "history"), ("claude", "run claude"), ("zzz", "--help")])
def test_an_unknown_command_gets_advice(tmp_path, typed, advice):
    result = User(tmp_path).run(typed)
    assert result.returncode == 2 and f"Try `coatcheck {advice}`" in result.stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_each_listed_command_has_help_and_writes_nothing(tmp_path, name):
    user = User(tmp_path)
    result = user.run(name, "--help")
    assert result.returncode == 0 and result.stdout.startswith(f"Usage: coatcheck {name}")
    assert not user.state.exists()


@pytest.mark.parametrize(("version", "is_named"), [((3, 34, 1), True), ((3, 35, 0), False)])
def test_an_old_sqlite_is_named_at_start_up(monkeypatch, capsys, version, is_named):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", version)
    monkeypatch.setattr(sqlite3, "sqlite_version", ".".join(map(str, version)))
    monkeypatch.setattr(sys, "argv", ["coatcheck", "profile", "list"])
    with pytest.raises(SystemExit):
        main()

    assert ("has SQLite 3.34.1, and history needs 3.35" in capsys.readouterr().err) is is_named
