"""What an import of Claude Code's transcripts counts, and what it calls a session."""

import pytest

from coatcheck.agents.transcripts import discovery
from coatcheck.history.native import copying
from coatcheck.history.views import SessionFilter
from coatcheck.model.sessions import native_session_id
from tests.agents.transcripts.writers import CHILD, SESSION, claude_reply, claude_row, claude_rows
from tests.history.recorded import OK
from tests.support.secrets import PLAIN


def turn(name, message_id, tokens, second=0, usage=(), parent=None, **more):
    reply = claude_reply(f"{name}-a", f"{name}-u", message_id, "ok", second=second + 1, **more)
    reply["message"]["usage"] = {"input_tokens": tokens, **dict(usage)}
    return [claude_row("user", f"{name}-u", parent, name, second, **more), reply]


def spent(importing, by="session"):
    return {total.key: total.usage.input_tokens for total in importing.history.usage(by, SessionFilter(), 9)}


@pytest.mark.parametrize("place", ["sub-agent", "new session"])
def test_a_reply_that_is_replayed_counts_once_whatever_is_imported_first(importing, place):
    more = {"isSidechain": True, "agentId": "a1"} if place == "sub-agent" else {"sessionId": CHILD}
    name, native_id = (f"{SESSION}/subagents/agent-a1", f"{SESSION}:a1") if "agentId" in more else (CHILD, CHILD)
    other = native_session_id("claude", native_id)
    importing.write([*turn("x", "msg_1", 1000, **more), *turn("y", "msg_2", 7, 10, parent="x-a", **more)], name=name)
    importing.run()
    assert spent(importing) == {other: 1007}
    importing.write(turn("one", "msg_1", 1000))
    importing.run()
    assert spent(importing) == {importing.session: 1000, other: 7}
    assert importing.history.find(other).session.usage.input_tokens == 7


def test_a_copy_of_a_reply_that_the_gateway_saw_is_not_counted(importing):
    importing.send(["hi"], OK)
    importing.write(turn("one", importing.entries()[-1].native_id, 20))
    importing.run()
    assert spent(importing) == {"s1": 20}


def test_a_proxy_that_gives_every_reply_one_id_loses_no_tokens(importing):
    for name in (SESSION, CHILD):
        rows = [*turn("x", "msg", 1, sessionId=name), *turn("y", "msg", 2, 10, parent="x-a", sessionId=name)]
        importing.write(rows, name=name)
    importing.run()
    assert list(spent(importing).values()) == [3, 3]


def test_an_advisors_tokens_count_once_as_the_transcript_grows(importing):
    advice = {"type": "advisor_message", "model": "big", "input_tokens": 9000}
    rows = turn("one", "msg_1", 10, usage={"iterations": [{"type": "message", "input_tokens": 10}, advice]})
    for number in (2, 3):
        rows += turn(f"t{number}", f"msg_{number}", 1, 10 * number, parent=rows[-1]["uuid"])
        importing.write(rows)
        importing.run()
    assert spent(importing, "model") == {"big": 9000, "m1": 12}


def test_what_an_older_reader_imported_is_read_again(importing, monkeypatch):
    importing.write([*turn("one", "msg_1", 10), *turn("two", "msg_2", 1, 10, parent="one-a")])
    with monkeypatch.context() as older:
        for module in (discovery, copying):
            older.setattr(module, "READER_VERSION", 1)
        importing.run()
    with importing.store.writing() as db:
        db.exec_driver_sql("UPDATE requests SET input_tokens = 0")
    importing.run()
    assert (spent(importing), importing.said(importing.session)) == (
        {importing.session: 11},
        ["one", "ok", "two", "ok"],
    )


def test_the_title_that_the_user_gave_last_is_the_sessions(importing):
    (importing.folder / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    importing.restart()
    rows, titles = claude_rows(["one"]), []
    for kind, title in (("ai", "Guess"), ("custom", "First"), ("custom", f"Rotate {PLAIN}"), ("ai", "Late")):
        rows.append({"type": f"{kind}-title", f"{kind}Title": title, "sessionId": SESSION})
        importing.write(rows)
        importing.run()
        titles.append(importing.history.find(importing.session).session.title[:16])
    assert titles == ["Guess", "First", "Rotate MASKED_DB", "Rotate MASKED_DB"]
    assert importing.places_holding(PLAIN) == []


def test_an_interrupted_turn_was_stopped(importing):
    marker = claude_row("user", "stop", "one-a", [{"type": "text", "text": "[Request interrupted by user]"}], 5)
    importing.write([*turn("one", "msg_1", 1), marker, *turn("two", "msg_2", 1, 10, parent="stop")])
    importing.run()
    assert [each.stopped for each in importing.history.find(importing.session).turns()] == [True, False]
