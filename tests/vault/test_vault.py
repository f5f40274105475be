import json
import os
import sqlite3
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from coatcheck.vault import project_vault
from coatcheck.vault.database import Database
from coatcheck.vault.project_vault import ProjectVault
from tests.support.cli import User
from tests.support.secrets import PLAIN, github_token, random_text

TOKEN = github_token("vault")


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


def listed(user):
    return json.loads(user.run("vault", "list", "--json").stdout)


def state_of(user):
    return {path: path.read_bytes() for path in (user.state / "vault").iterdir()}


def test_files_are_private_and_hold_no_clear_text(user):
    (user.project / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    user.run("mask", stdin=f"{TOKEN} {PLAIN}")
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in (user.state, *user.state.rglob("*"))}
    assert modes == {(True, 0o700), (False, 0o600)}
    stored = b"".join(state_of(user).values())
    assert not [text for text in (TOKEN, PLAIN, "DB_PASSWORD") if text.encode() in stored]


def test_list_add_allow_and_forget(user):
    assert user.run("vault", "add", "project name", stdin="bluebird\r\n").returncode == 0
    masked = user.run("mask", stdin=f"bluebird {TOKEN}").stdout
    name, token = masked.split()
    assert name.startswith("MASKED_PROJECT_NAME_")
    assert [row["placeholders"] for row in listed(user)] == [[name], [token]]
    assert "bluebird" not in user.run("vault", "list").stdout + repr(listed(user))

    user.run("vault", "allow", listed(user)[1]["id"])
    user.run("vault", "forget", name)
    assert user.run("mask", stdin=f"bluebird {TOKEN}").stdout == f"bluebird {TOKEN}"
    assert user.run("restore", stdin=masked).stdout == f"{name} {TOKEN}"
    assert [row["scope"] for row in listed(user)] == ["allowed"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["forget", "abcdefgh2345"], "no secret has that id"),
        (["add"], "no value"),
        (["forget", PLAIN], "no secret has that id or label"),
        (["allow", "nosuchlabel"], "no secret has that id or label"),
    ],
)
def test_mistakes_are_named(user, arguments, cause):
    done = user.run("vault", *arguments)
    assert (done.returncode, cause in done.stderr, PLAIN in done.stderr) == (2, True, False)


def test_projects_do_not_share_values_but_worktrees_do(user):
    def git(*arguments):
        identity = ["-c", "user.name=x", "-c", "user.email=x@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=user.project, env=user.env, check=True, capture_output=True)

    git("init")
    git("commit", "--allow-empty", "-m", "first")
    git("worktree", "add", "../tree")
    user.run("vault", "add", stdin=PLAIN)
    masked = user.run("mask", stdin=PLAIN).stdout
    user.project = user.folder / "tree"
    assert user.run("restore", stdin=masked).stdout == PLAIN
    user.project = user.home
    assert user.run("mask", stdin=PLAIN).stdout == PLAIN


def test_processes_that_start_together_agree(user):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: user.run("mask", stdin=TOKEN), range(4)))
    assert {(done.returncode, done.stdout) for done in results} == {(0, results[0].stdout)}


def test_the_key_may_come_from_the_environment(user):
    user.extra_env["COATCHECK_KEY"] = random_text("key")
    assert user.run("restore", stdin=user.run("mask", stdin=TOKEN).stdout).stdout == TOKEN
    assert not (user.state / "vault" / "key").exists()


def execute(vault, statement):
    connection = sqlite3.connect(vault / "vault.db")
    connection.executescript(statement)
    connection.close()


DAMAGE = {
    "wrong key": (lambda vault: (vault / "key").write_text(random_text("other")), "does not open"),
    "short key": (lambda vault: (vault / "key").write_text("short"), "32 or more"),
    "lost key": (lambda vault: (vault / "key").unlink(), "key is missing"),
    "exposed key": (lambda vault: (vault / "key").chmod(0o644), "chmod 600"),
    "garbage": (lambda vault: (vault / "vault.db").write_bytes(b"garbage" * 999), "damaged"),
    "emptied": (lambda vault: (vault / "vault.db").write_bytes(b""), "damaged"),
    "cut short": (lambda vault: os.truncate(vault / "vault.db", 9000), "damaged"),
    "altered entry": (lambda vault: execute(vault, "UPDATE placeholders SET sealed = randomblob(99)"), "damaged"),
    "newer format": (lambda vault: execute(vault, "UPDATE meta SET value = 99 WHERE name = 'format'"), "Upgrade"),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_a_vault_that_cannot_be_trusted_is_refused_and_left_alone(user, case):
    damage, cause = DAMAGE[case]
    user.run("mask", stdin=TOKEN)
    damage(user.state / "vault")
    before = state_of(user)
    done = user.run("mask", stdin=TOKEN)
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True)
    assert state_of(user) == before


def test_a_clock_that_is_ahead_for_a_while_removes_nothing(monkeypatch):
    vault = ProjectVault(Database.in_memory("k" * 32), "project")

    def links_on(day):
        monkeypatch.setattr(project_vault, "today", lambda: day)
        vault.link(f"day {day}", "target")
        return vault.links(["day 1000"])

    assert all(map(links_on, (1000, 1120, 1001, 1002)))
    assert links_on(1100) and not links_on(1101)
