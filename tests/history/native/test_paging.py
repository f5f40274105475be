import pytest

from coatcheck.agents.transcripts.providers import history_provider
from coatcheck.history import trace
from coatcheck.history.native import bindings, merging
from coatcheck.history.native.cursors import CursorPlace, Cursors
from coatcheck.history.native.repairing import repair
from coatcheck.history.views import Request
from coatcheck.history.writer import write_session
from coatcheck.model.entries import Entry, Event, ReasoningPart, TextPart, ToolCallPart, Usage
from coatcheck.model.native import CursorError
from coatcheck.model.sessions import SessionRef
from tests.agents.transcripts.writers import SESSION, START, claude_rows
from tests.support.secrets import PLAIN

PROMPTS = ["one", "two", "three"]


def record(importing, *turns, native_id=SESSION):
    """As the gateway would have: a moment after the transcript, and with what only it knows."""
    project, session_id = importing.workspace.project, importing.session if native_id else "unnamed"
    session = SessionRef(session_id, session_id, project, None, "claude", None, native_id)
    masker = importing.workspace.storage_masker(project, session_id)
    for n in turns:
        time = START + 10 * n + 0.5
        call = ToolCallPart(f"call{n}", "shell", "pending", {"command": "ls"})
        with importing.store.writing() as db, write_session(db, session, masker, time) as writer:
            writer.extend([Entry("user", [TextPart(PROMPTS[n])], time)])
            writer.extend(
                [Entry("assistant", [ReasoningPart("hm"), ReasoningPart("on the wire only"), call], time + 1)]
            )
            writer.add_event(Event("approval", time + 1))
            writer.extend([Entry("tool", [ToolCallPart(call.id, "shell", "completed", result="a.txt")], time + 2)])
            writer.extend([Entry("assistant", [TextPart("done")], time + 3)])
            writer.add_request(Request(time, "turn", "m1", Usage(1, 1), 200, 3.0))
            writer.settle_turn(None, called=False)


def prompts(entries):
    return [entry.parts[0].text for entry in entries if entry.role == "user"]


def row(importing):
    with importing.store.reading() as db:
        return bindings.session_row(db, importing.session)


@pytest.mark.parametrize("native_id", [SESSION, None])
def test_a_recorded_session_gets_only_the_turns_taken_without_the_gateway(importing, native_id):
    record(importing, 0, native_id=native_id)
    importing.write(claude_rows(PROMPTS[:1]))
    assert importing.run().recorded == 1
    importing.write(claude_rows(PROMPTS))
    assert importing.run().updated == 1
    session = importing.history.find(SESSION).session
    assert (prompts(importing.entries(session.id)), importing.problems(session.id)) == (PROMPTS, [])
    assert (session.binding.state, session.metadata_keys) == ("bound", [])
    assert importing.archive.native.older_cursor(session.id) is None


def test_what_the_gateway_adds_to_an_imported_session_is_not_imported_again(importing):
    importing.write(claude_rows(PROMPTS[:1]))
    importing.run()
    record(importing, 1)
    importing.write(claude_rows(PROMPTS[:2]))
    assert importing.run().recorded == 1
    assert prompts(importing.entries(importing.session)) == PROMPTS[:2]


def test_a_session_that_began_outside_is_marked_and_pages_back(importing):
    (importing.folder / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    record(importing, 2)
    before, native = row(importing), importing.archive.native
    importing.write(claude_rows([PLAIN, *PROMPTS[1:]]))
    importing.run()
    repair(importing.archive, importing.session, [], True)
    assert row(importing)._asdict() == before._asdict() | {"metadata": {"native_fallback": True}}

    cursor, pages = native.older_cursor(importing.session), []
    while cursor:
        assert cursor.startswith("runtime-history:")
        pages.append(native.page(importing.session, cursor, 3))
        cursor = pages[-1].cursor
    seen = prompts(entry for page in pages for entry in page.entries)
    assert (seen[-2], seen[-1][:19], pages[-1].order_offset) == ("two", "MASKED_DB_PASSWORD_", 0)
    assert PLAIN not in repr(pages)
    assert str(importing.agent_home) not in repr(pages)

    repair(importing.archive, importing.session, [], False)
    importing.file.touch()
    importing.run()
    assert (row(importing), native.older_cursor(importing.session)) == (before, None)


def test_a_cursor_from_elsewhere_never_reaches_the_provider_whose_failures_are_sanitized(importing, monkeypatch):
    importing.write(claude_rows(PROMPTS))
    importing.run()
    calls, sign, session = [], importing.workspace.sign, importing.session

    def provider(adapter):
        calls.append(adapter)
        raise ValueError(f"{importing.file} holds {PLAIN}")

    native = importing.archive.native
    good = native.page(session, None, 1).cursor
    monkeypatch.setattr("coatcheck.history.native.paging.history_provider", provider)
    scopes = [("other", "claude", "claude"), (session, "work", "claude"), (session, "claude", "pi")]
    foreign = [Cursors(sign, *scope).wrap(CursorPlace(before=1.0)) for scope in scopes]
    for cursor in (*foreign, good[:-1], good.replace(":", ":A"), good.partition(":")[2], "", "é"):
        with pytest.raises(CursorError):
            native.page(session, cursor)
    assert calls == []
    page = native.page(session, good)
    assert (page.inspection.availability, importing.binding()) == ("unreadable", ("error", 2))
    assert PLAIN not in repr(page)
    assert str(importing.agent_home) not in repr(page)
    importing.file.unlink()
    monkeypatch.setattr("coatcheck.history.native.paging.history_provider", history_provider)
    assert importing.archive.native.inspect(session).binding_state == "missing"


@pytest.mark.parametrize("recorded_turns", [(0, 1, 2), (1,), (2,)])
def test_no_partial_page_leaves_an_orphan_or_hides_what_it_lacks(importing, recorded_turns):
    record(importing, *recorded_turns)
    importing.write(claude_rows(PROMPTS))
    repair(importing.archive, importing.session, [], None)
    stored = trace.read(importing.history.find(importing.session), None)
    native = importing.archive.native.page(importing.session).entries[::-1]
    for first in range(len(native)):
        nodes = merging.merge(stored, native[first:])
        assert trace.check(nodes) == []
        assert {node.id for node in stored} <= {node.id for node in nodes}
        calls = [node.call_id for node in nodes if node.kind == "call"]
        assert calls == sorted(set(calls))
        turns = [node.source for node in nodes if node.kind == "turn" and node.source != "native"]
        assert turns == ["both" if first <= 4 * n else None for n in recorded_turns]
    whole = merging.merge(stored, native)
    assert [node.text for node in whole if node.name == "user"] == PROMPTS
    assert sum(node.kind == "turn" for node in whole) == 3
