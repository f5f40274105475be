import json

from tests.support.cli import User
from tests.support.secrets import PLAIN


def permits_of(user):
    (secret,) = json.loads(user.run("vault", "list", "--json").stdout)
    return [f"{permit['kind']} {permit['pattern']}" for permit in secret["permits"]]


def test_permits_are_granted_listed_and_revoked(tmp_path):
    user = User(tmp_path)
    (user.project / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    places = ("--host", "https://CI.example.net:8443/login", "--file", user.project / "deploy/*.env")
    assert user.run("vault", "permit", "DB_PASSWORD", *places).returncode == 0
    assert permits_of(user) == ["host ci.example.net", "file deploy/*.env"]
    assert user.run("vault", "permit", "DB_PASSWORD", "--revoke", "--host", "ci.example.net").returncode == 0
    assert user.run("vault", "permit", "DB_PASSWORD", "--revoke", "--host", "ci.example.net").returncode == 2

    (user.project / ".coatcheck.toml").write_text('[[permits]]\nsecret = "DB_PASSWORD"\ntools = ["deploy"]\n')
    assert "coatcheck trust" in user.run("vault", "list").stderr
    assert user.run("trust").stdout == "DB_PASSWORD may go to the tool deploy\n"
    assert permits_of(user) == ["file deploy/*.env", "tool deploy"]
