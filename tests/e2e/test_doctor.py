import json

import pytest

from tests.support.cli import User
from tests.support.secrets import PLAIN


@pytest.fixture
def user(tmp_path):
    """Doctor starts no agent, so empty programs will do."""
    user = User(tmp_path, {"PATH": str(tmp_path)})
    for name in ("claude", "codex", "pi"):
        (tmp_path / name).touch(mode=0o755)
    return user


def test_doctor_shows_routes_refusals_and_counts_but_no_values(user):
    (user.project / ".env").write_text(f"API_TOKEN={PLAIN}\nPORT=3000\n")
    (user.home / ".codex").mkdir()
    (user.home / ".codex/config.toml").write_text(f'openai_base_url = "https://me:{PLAIN}@llm.corp.test/{PLAIN}/v1"')
    user.extra_env["CLAUDE_CODE_USE_GATEWAY"] = "1"
    as_json, as_text = user.run("doctor", "--json"), user.run("doctor")

    report = json.loads(as_json.stdout)
    agents = {agent["name"]: agent for agent in report["agents"]}
    assert "cloud gateway" in agents["claude"]["refusal"]
    assert agents["codex"]["routes"] == [{"name": "openai", "upstream": "https://llm.corp.test"}]
    assert agents["gemini"]["path"] is None
    assert [file["secrets"] for file in report["env_files"]] == [1]
    assert all(
        words in as_text.stdout for words in ("refused:", "openai -> https://llm.corp.test", "not found", ".env")
    )
    assert PLAIN not in as_json.stdout + as_text.stdout
    assert not user.state.exists()


def test_run_refuses_what_doctor_says_it_would(user):
    user.extra_env["CLAUDE_CODE_USE_GATEWAY"] = "1"
    result = user.run("run", "claude")

    assert result.returncode == 2
    assert result.stderr.splitlines() == [
        "coatcheck: CLAUDE_CODE_USE_GATEWAY is set, and requests to a Claude cloud gateway would bypass the gateway"
    ]


def test_install_and_uninstall_leave_another_extension_alone(user):
    theirs = user.home / ".pi/agent/extensions/coatcheck/index.js"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("export default () => {};")

    assert "did not write" in user.run("install", "pi").stderr
    assert "Nothing to remove" in user.run("uninstall", "pi").stdout
    assert theirs.read_text() == "export default () => {};"


def test_doctor_checks_the_teams_server(user, server_url):
    def server(url):
        user.extra_env["COATCHECK_STORE_URL"] = url
        return json.loads(user.run("doctor", "--json").stdout)["server"]

    assert server(server_url)["problem"] is None
    assert "cannot reach the server" in server(f"postgresql:///team?host={user.home}")["problem"]
