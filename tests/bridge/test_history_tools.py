import json
from contextlib import closing

import pytest

from coatcheck.bridge import payloads
from coatcheck.bridge.toolbox import Toolbox
from coatcheck.model.bridge import Call, Grant, Result, Tool
from coatcheck.model.errors import CoatcheckError
from coatcheck.sessions.profiles.bridging import tool_names
from tests.history.recorded import Recorded
from tests.support.bridge import Refused, call, hosted, texts_of, tools_of
from tests.support.dialects import Reply
from tests.support.secrets import PLAIN


@pytest.fixture
def recorded(tmp_path):
    (tmp_path / "here").mkdir()
    (tmp_path / "here/.env").write_text(f"DB_PASSWORD={PLAIN}\n")
    with closing(Recorded(tmp_path / "here")) as recorded:
        yield recorded


@pytest.fixture
def bridge(recorded):
    with hosted(recorded.workspace, tool_names(), session_id="s1") as bridge:
        yield bridge


def test_every_tool_that_a_profile_may_choose_is_served_with_a_plain_schema(bridge):
    tools = tools_of(bridge)
    assert set(tools) == {*tool_names(), "payload_read"}
    # Gemini takes no references and no unions.
    for tool in tools.values():
        assert tool.description
        assert {each["type"] for each in tool.input_schema["properties"].values()} <= {"string", "integer", "boolean"}


def test_history_is_listed_searched_and_read_with_its_secrets_hidden(recorded, bridge):
    recorded.send([f"Log in with {PLAIN} now"], Reply("Logged in."))
    [session] = call(bridge, "history_list")["sessions"]
    assert (session["title"], session["is_yours"]) == ("Log in with [hidden: DB_PASSWORD] now", True)
    [match] = call(bridge, "history_search", query="LOG IN", limit="5", session=None)["matches"]
    assert match["snippet"] == "Log in with [hidden: DB_PASSWORD] now"
    page = call(bridge, "history_read", session=match["session_id"], first=match["seq"], limit=1)
    assert page["entries"][0]["parts"] == [{"type": "text", "text": "Log in with [hidden: DB_PASSWORD] now"}]
    page = call(bridge, "history_read", session="s1", first=page["next"])
    assert ([entry["parts"][0]["text"] for entry in page["entries"]], page["next"]) == (["Logged in."], None)
    assert call(bridge, "history_search", query=PLAIN) == {"matches": []}


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("MASKED_A_B_abcdefghijkltail", "[hidden: A_B]tail"),
        ("a MASKED_TOKEN_abcde", "a [hidden: TOKEN]"),
        ("a MASKED_TOKEN_abcde…", "a [hidden: TOKEN]…"),
        ("a MASKED_TOK…", "a [hidden: TOK]…"),
        ("MASKED_LM_labels = 1", "MASKED_LM_labels = 1"),
    ],
)
def test_a_placeholder_is_hidden_even_where_it_was_cut(stored, shown):
    toolbox = Toolbox([Tool("say", payloads.ReadPayload, lambda *_: Result(stored))], "MASKED")
    assert toolbox.run("say", {"payload": ""}, Call(Grant("pi", "pi", "g", frozenset({"say"})))) == [f'"{shown}"']


def test_another_projects_history_is_not_there(tmp_path, bridge):
    (tmp_path / "there").mkdir()
    with closing(Recorded(tmp_path / "there")) as other:
        other.send(["far away"], session="f1")
        other.send(["far away too"], session="f2")
    assert call(bridge, "history_list") == {"sessions": []}
    assert call(bridge, "history_search", query="far away") == {"matches": []}
    for tool, arguments in (("history_read", {}), ("history_search", {"query": "far"})):
        for typed in ("f1", "f", "nothing"):
            with pytest.raises(Refused, match=r"^this project has no session with that id\. Give the whole id$"):
                call(bridge, tool, session=typed, **arguments)


def test_a_large_result_is_a_payload_of_this_bridge_alone(recorded, bridge):
    recorded.send([f"登录 {PLAIN} " * 6000])
    large = call(bridge, "history_read", session="s1")
    assert large["bytes"] > payloads.LARGEST_RESULT > len(json.dumps(large)) * 10
    chunks, offset = [], 0
    while offset is not None:
        head, chunk = texts_of(bridge, "payload_read", payload=large["payload"], offset=offset)
        chunks.append(chunk)
        offset = json.loads(head)["next_offset"]
    assert json.loads("".join(chunks))["entries"][-1]["parts"][0]["text"] == "登录 [hidden: DB_PASSWORD] " * 6000
    with hosted(recorded.workspace, tool_names()) as other, pytest.raises(Refused, match="no such payload"):
        call(other, "payload_read", payload=large["payload"])


def test_payloads_take_bounded_memory():
    kept = payloads.Payloads()
    ids = [kept.keep(b"x" * (payloads.KEPT_BYTES // 2))["payload"] for _ in range(3)]
    assert kept.tool.run(payloads.ReadPayload(ids[1]), None).verbatim == "x" * payloads.CHUNK_CHARACTERS
    with pytest.raises(CoatcheckError, match="newer ones took its place"):
        kept.tool.run(payloads.ReadPayload(ids[0]), None)
    with pytest.raises(CoatcheckError, match="32 MiB"):
        kept.keep(b"x" * (payloads.KEPT_BYTES + 1))
