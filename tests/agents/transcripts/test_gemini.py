import pytest

from coatcheck.agents.transcripts.providers import discover_transcripts, history_provider
from tests.agents.transcripts.writers import (
    CHILD,
    SESSION,
    gemini_answer,
    gemini_call,
    gemini_header,
    gemini_message,
    output_tokens,
    read,
    told,
    write,
    write_document,
)

ASK, ANSWER = gemini_message("u", "user", "ask"), gemini_message("a", "gemini", "answer")
SNAPSHOT = "<state_snapshot>so far</state_snapshot>"


def entries_of(tmp_path, rows):
    return read(write(tmp_path / "s", [gemini_header(), *rows]))[1]


@pytest.mark.parametrize("edit", [{"$rewindTo": "v"}, {"$patch": {"removeIds": ["v"]}}, {"$set": {"messages": [ASK]}}])
def test_what_an_edit_takes_back_is_abandoned(tmp_path, edit):
    rows = [ASK, gemini_message("v", "user", "draft"), gemini_message("v", "user", "left"), edit, ANSWER]
    assert told(entries_of(tmp_path, rows)) == ["user: ask", "-user: left", "assistant: answer"]


def test_a_resumed_stream_tells_of_earlier_entries_that_were_abandoned(tmp_path):
    path = write(tmp_path / "s", [gemini_header(), ASK, ANSWER])
    provider, (transcript,) = history_provider("gemini"), discover_transcripts({}, [path]).transcripts
    resume = provider.stream_history(transcript).resume
    write(path, [gemini_header(), ASK, ANSWER, {"$rewindTo": "u"}])
    stream = provider.stream_history(transcript, resume)
    assert (stream.order_offset, stream.abandoned_ids) == (1, {"u", "a"})


def test_patches_change_content_and_results(tmp_path):
    both = [gemini_answer("x", "one"), gemini_answer("y", "two")]
    inline = {"functionCall": {"id": "shell__x", "name": "shell", "args": {}}}
    update = {
        "id": "a",
        "content": [{"text": "patched"}, inline],
        "toolCalls": [{"id": "shell__x", "result": both}, {"id": "shell__y", "result": both}],
    }
    rows = [
        ASK,
        ANSWER | {"toolCalls": [gemini_call("x"), gemini_call("y", status="error")]},
        {"$patch": {"updates": [update]}},
        {"$patch": {"id": "u", "content": "asked"}},
    ]
    assert told(entries_of(tmp_path, rows)) == [
        "user: asked",
        "assistant: patched shell(x) shell(y)",
        "tool: shell(x) = one",
        "tool: shell(y) ! two",
    ]


def test_a_result_may_stand_in_the_next_message_alone(tmp_path):
    waiting = ANSWER | {"toolCalls": [gemini_call("x", status="scheduled", result=None)]}
    rows = [waiting, gemini_message("r", "user", [gemini_answer("x", "late")])]
    assert told(entries_of(tmp_path, rows)) == ["assistant: answer shell(x)", "tool: shell(x) = late"]


@pytest.mark.parametrize("as_patch", [True, False])
def test_a_compaction_abandons_nothing_and_repeats_nothing(tmp_path, as_patch):
    added = [gemini_message("s", "user", [{"text": SNAPSHOT}]), gemini_message("copy", "gemini", "answer", tokens=None)]
    edits = [*added, {"$patch": {"removeIds": ["u", "a"]}}] if as_patch else [{"$set": {"messages": added}}]
    entries = entries_of(tmp_path, [ASK, ANSWER, *edits, gemini_message("v", "user", "more")])
    assert told(entries) == ["user: ask", "assistant: answer", f"system: [{SNAPSHOT}]", "user: more"]
    assert (entries[2].compaction, output_tokens(entries)) == (True, 5)


def test_the_folder_comes_from_the_marker_or_else_from_the_context(tmp_path):
    context = "<session_context>\n- **Workspace Directories:**\n  - /told\n</session_context>"
    files = [{"text": "read @a"}, {"text": "\n--- Content from referenced files ---"}, {"text": "content"}]
    rows = [gemini_header(), gemini_message("c", "user", context), gemini_message("u", "user", files)]
    inspection, _ = read(write(tmp_path / "chats/s.jsonl", rows))
    assert (inspection.folder, inspection.title) == ("/told", "read @a")
    (tmp_path / ".project_root").write_text("/marked\n")
    assert read(write(tmp_path / "chats/t.jsonl", rows))[0].folder == "/marked"


def test_a_sub_agent_is_linked_to_its_call(tmp_path):
    call = ANSWER | {"toolCalls": [gemini_call("x", agentId=CHILD)]}
    write(tmp_path / f"session-1-{SESSION[:8]}.jsonl", [gemini_header(), call])
    write(tmp_path / SESSION / f"{CHILD}.jsonl", [gemini_header(CHILD, kind="subagent"), ASK])
    inspection, _ = read(tmp_path, CHILD)
    assert (inspection.parent_native_id, inspection.parent_call_id) == (SESSION, "x")


def test_a_document_that_is_cut_short_is_reported(tmp_path):
    path = write_document(tmp_path / "session-1.json", gemini_header(messages=[ASK]))
    path.write_bytes(path.read_bytes()[:-9])
    (skipped,) = discover_transcripts({}, [tmp_path]).skipped
    assert (skipped.path, skipped.reason) == (path, "a Gemini CLI chat that is cut short or damaged")


def test_a_result_needs_no_status(tmp_path):
    rows = [ANSWER | {"toolCalls": [gemini_call("x", status=None)]}]
    assert told(entries_of(tmp_path, rows))[1:] == ["tool: shell(x) = a.txt"]
