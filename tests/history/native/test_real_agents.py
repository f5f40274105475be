"""What each real agent has just written: beside the gateway's recording, and in a store that has none."""

import json

import pytest

from tests.history.recorded import files_holding
from tests.history.test_real_agents import DELEGATIONS
from tests.support.agents import AGENTS, ANSWER, Desk, Shell
from tests.support.dialects import Reply
from tests.support.secrets import PLAIN


def printed(user, *arguments):
    result = user.run(*arguments, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_fresh_transcript_is_imported_and_never_doubles_a_recording(agent, tmp_path):
    with Desk(tmp_path) as desk:
        desk.write(".env", f"DB_PASSWORD={PLAIN}\n")
        desk.model.will(Shell("cat .env"))
        if agent in DELEGATIONS:
            desk.model.will(Reply(calls=[DELEGATIONS[agent][0]]), DELEGATIONS[agent][1])
        assert desk.ask(agent, "Show the settings").returncode == 0
    user = desk.user
    recorded = printed(user, "history", "list")
    report = printed(user, "history", "import")
    assert (report["imported"], report["updated"], report["recorded"]) == (0, 0, len(recorded))
    assert report["secrets"]
    [session] = [session["id"] for session in recorded if not session["parent_id"]]
    merged = printed(user, "debug", "trace", session, "--native-history", "--check")
    assert "native_fallback" not in merged["session"]["metadata_keys"]
    assert {node.get("source") for node in merged["nodes"] if node["kind"] in ("call", "result")} == {"both"}

    user.state = user.home / "without-the-gateway"
    assert printed(user, "history", "import", "--agent", agent)["imported"] == len(recorded)
    exported = user.run("history", "export", session, "--format", "jsonl").stdout
    for words in ("Show the settings", "DB_PASSWORD=MASKED_DB_PASSWORD_", ANSWER):
        assert words in exported
    assert files_holding(user.state, PLAIN) == []
