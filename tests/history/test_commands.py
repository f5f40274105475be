"""The commands, over what a real gateway recorded while secrets were planted all around it."""

import hashlib
import json
import subprocess

import pytest

from coatcheck.history.records.snapshot import Chunk
from coatcheck.store.schema import chunks
from coatcheck.store.sqlite import SqliteStore
from tests.history.recorded import files_holding
from tests.support.cli import COATCHECK, User
from tests.support.dialects import ANTHROPIC, Call, Reply, Result
from tests.support.gateway import Served
from tests.support.provider import Provider, Raw
from tests.support.secrets import PLAIN, github_token, random_text

PLANTED = {
    "file": PLAIN,
    "configuration": "lilac-" + random_text("listed", 12),
    "environment": random_text("environment", 24),
    "credential": random_text("credential", 32),
    "cookie": random_text("cookie", 32),
    "connector": random_text("connector", 32),
    "metadata": github_token("metadata"),
    "argument": github_token("argument"),
    "reply": github_token("reply"),
    "error": github_token("error"),
}
DEBUG = ("session", "summary", "messages", "events", "tools", "failures", "telemetry", "trace")


def read(user, *command):
    result = user.run(*command, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("commands"), {"SERVICE_TOKEN": PLANTED["environment"]})
    user.configure(f'redact_values = ["{PLANTED["configuration"]}"]')
    (user.project / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    with Provider() as provider, Served(user, provider) as served:
        headers = {"authorization": f"Bearer {PLANTED['credential']}", "cookie": f"sid={PLANTED['cookie']}"}
        client = served.client(headers={**headers, "x-coatcheck-session": "planted"})
        prompt = f"Deploy \x1b[2J with {PLAIN}, {PLANTED['configuration']} and {PLANTED['environment']}"
        call = Call("bash", {"command": f"login {PLANTED['argument']}"})
        reply = client.ask([prompt], lambda request: Reply(f"{request.placeholder()} {PLANTED['reply']}", [call]))
        body = ANTHROPIC.request([prompt, reply, Result(call, "denied")]) | {
            "metadata": {"user_id": PLANTED["metadata"]},
            "mcp_servers": [{"type": "url", "authorization_token": PLANTED["connector"]}],
        }
        echo = "{error} is bad; got {credential}, Cookie: sid={cookie} ".format(**PLANTED) + "and more " * 9000
        provider.script = lambda _: Raw.json({"error": {"message": echo}}, 401)
        assert client.send("/v1/messages", body).status == 401
        user.token = served.bases["anthropic"].split("/")[-2]
    [session] = read(user, "history", "list")
    user.session = session["id"]
    return user


def test_no_planted_secret_or_its_hash_is_in_any_file(user):
    (user.state / "config.toml").rename(user.folder / "config.toml")
    store = SqliteStore(user.state / "store.db")
    with store.reading() as db:
        unpacked = repr([Chunk.unpack(row.data) for row in db.execute(chunks.select())])
    store.close()
    holders = {}
    for place, secret in (PLANTED | {"token": user.token}).items():
        holders[place] = files_holding(user.home, secret) + files_holding(
            user.home, hashlib.sha256(secret.encode()).hexdigest()
        )
        holders[place] += ["a record or the log"] * (secret in unpacked + (user.folder / "serve.log").read_text())
    (user.folder / "config.toml").rename(user.state / "config.toml")
    assert {place: files for place, files in holders.items() if files} == {}
    assert "Deploy" in unpacked
    assert files_holding(user.home, "Deploy")


@pytest.mark.parametrize("name", DEBUG)
def test_a_debug_report_names_its_session_and_the_next_step(user, name):
    report, text = read(user, "debug", name, user.session[:6]), user.run("debug", name, user.session).stdout
    assert (next(iter(report)), report["session"]["id"]) == ("session", user.session)
    assert report["session"]["binding"] == {"state": "unbound", "revision": 0, "adapter_native_id": None}
    assert text.startswith(f"Session {user.session}\n")
    assert text.endswith(f"Next: {report['next']}\n")
    assert len(json.dumps(report)) < 10_000
    assert [secret for secret in (*PLANTED.values(), "\x1b") if secret in text + json.dumps(report)] == []
    expected = {
        "session": "idle",
        "summary": "1 bash",
        "failures": "HTTP 401",
        "telemetry": "401",
        "events": "turn.failed",
    }
    assert expected.get(name, "login MASKED_") in text


def test_show_search_usage_and_export(user, tmp_path):
    shown = user.run("history", "show", user.session).stdout
    assert all(text in shown for text in ("Deploy \\x1b[2J with MASKED_DB_PASSWORD_", "Call bash", "Turn 1 failed"))
    assert [entry["seq"] for entry in read(user, "history", "show", user.session, "--from=2", "-n2")["entries"]] == [
        2,
        3,
    ]
    assert [match["role"] for match in read(user, "history", "search", "DENIED", "--since=1d")] == ["tool"]
    assert "#4" in user.run("history", "search", "denied").stdout
    assert read(user, "history", "search", "--force") == []
    assert user.run("history", "usage", "--by=model").stdout.splitlines()[1].split() == ["m", "2", "20", "5", "0", "0"]
    user.run("history", "export", user.session, "-o", tmp_path / "a.html")
    assert (tmp_path / "a.html").read_text().startswith("<!doctype html>")
    assert (tmp_path / "a.html").stat().st_mode & 0o777 == 0o600


def test_a_record_shows_its_values_only_on_request(user):
    record_id = read(user, "records", "list", "--source=reply")[0]["id"]
    assert PLAIN not in user.run("records", "show", record_id, "--full").stdout
    assert f"out  {PLAIN}" in user.run("records", "show", record_id[:8], "--reveal").stdout


def test_an_unknown_id_is_refused_without_being_repeated(user):
    result = user.run("history", "show", PLAIN)
    assert (result.returncode, result.stderr) == (
        2,
        "coatcheck: no session has that id. `coatcheck history list` shows them\n",
    )


def test_following_checking_clearing_and_deleting(tmp_path):
    user, reply = User(tmp_path), Reply(calls=[Call("ls", {})])
    with Provider() as provider, Served(user, provider) as served:
        client = served.client()
        client.ask(["go"], lambda _: reply)
        while not (sessions := read(user, "history", "list")):
            pass
        session = sessions[0]["id"]
        command = [COATCHECK, "debug", "signals", session, "--json", "--seconds=60"]
        with subprocess.Popen(command, env=user.env, cwd=user.project, stdout=subprocess.PIPE) as signals:
            assert json.loads(signals.stdout.readline())["session"]["id"] == session
            client.ask(["go", reply, "never mind"])
            assert "turn.completed" in (json.loads(line)["type"] for line in signals.stdout)
            signals.terminate()
    checked = user.run("debug", "trace", session, "--check")
    assert (checked.returncode, "call without result" in checked.stdout) == (1, True)
    assert user.run("records", "clear", stdin="n\n").returncode == user.run("records", "clear").returncode == 2
    assert user.run("records", "clear", "--session", session, stdin="y\n").stdout == "Deleted 4 records.\n"
    assert read(user, "history", "delete", session) == {"deleted": [session]}
    assert files_holding(user.state, "never mind") == []


def test_a_store_that_cannot_be_written_never_affects_a_request(tmp_path):
    user = User(tmp_path)
    user.configure("")
    (user.state / "store.db").symlink_to(tmp_path / "elsewhere")
    with Provider() as provider, Served(user, provider) as served:
        assert [served.client().ask(["hi"]).text for _ in range(2)] == ["Done."] * 2
    log = served.log.read_text()
    assert (log.count("symbolic link"), "2 of the requests could not be recorded" in log) == (1, True)
