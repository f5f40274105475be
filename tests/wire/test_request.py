"""What a request offers besides its texts: producers, earlier calls, what the user typed, and attachments."""

import base64
import json

import pytest

from coatcheck.model.entries import Entry, ToolCallPart
from coatcheck.wire.attachments import BLANK_PNG
from coatcheck.wire.producers import RecentCalls, producer_of
from coatcheck.wire.registry import route_for
from coatcheck.wire.request import ApiRequest
from coatcheck.wire.threads import Threads
from tests.support.dialects import ANTHROPIC, CHAT, DIALECTS, GEMINI, RESPONSES, Call, Reply, Result
from tests.support.masking import Session

every_dialect = pytest.mark.parametrize("dialect", DIALECTS, ids=repr)
IMAGE = b"\x89PNG\r\n\x1a\n an image"
DATA = base64.b64encode(IMAGE).decode()


def collected(dialect, body, threads=None):
    path = dialect if isinstance(dialect, str) else dialect.path(False)
    request = ApiRequest(route_for(path), json.loads(json.dumps(body)), threads)
    request.collect(lambda calls: [None] * len(calls), lambda _: None)
    return request


def producers(request):
    return {passage.text: passage.producer for passage in request.document.passages if passage.producer}


@every_dialect
def test_each_result_carries_its_own_call(dialect):
    read, run = Call("read", {"path": "secrets/db.txt"}, "call_1"), Call("bash", {"command": "op read x"}, "call_2")
    again = Call("bash", {"command": "ls"}, "call_1")
    turns = [Reply("", [read, run]), Result(run, "two"), Result(read, "one"), Reply("", [again]), Result(again, "3")]
    request = collected(dialect, dialect.request(["Go.", *turns, "Thanks."]))
    assert producers(request) == {"one": "secrets/db.txt", "two": "op read x", "3": "ls"}
    calls = [(call.arguments, result) for call, result in request.earlier_calls()]
    assert calls == [(read.arguments, "one"), (run.arguments, "two"), (again.arguments, "3")]


def test_results_without_ids_follow_the_order_of_their_calls():
    calls = [{"functionCall": {"name": "sh", "args": {"command": line}}} for line in ("pwd", "ls")]
    results = [{"functionResponse": {"name": "sh", "response": {"output": text}}} for text in ("/a", "b")]
    body = {"contents": [{"role": "model", "parts": calls}, {"role": "user", "parts": results}]}
    assert producers(collected(GEMINI, body)) == {"/a": "pwd", "b": "ls"}


def test_in_a_thread_a_result_carries_the_call_of_the_reply_before():
    threads, session, call = Threads(), Session(), Call("bash", {"command": "openssl rand -hex 16"})
    first, reply = collected(RESPONSES, {"input": "Go."}, threads), RESPONSES.whole(Reply("", [call]))
    first.api.restore_whole(
        reply, first.restorer(session.masker.session.issued, session.restorer().calls, one_way=False)
    )
    body = {"previous_response_id": reply["id"], "input": RESPONSES.result(Result(call, "out"))}
    assert producers(collected(RESPONSES, body, threads)) == {"out": "openssl rand -hex 16"}


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Bash", {"description": "Read it", "command": "op read x"}, "op read x"),
        ("shell", {"command": ["bash", "-lc", "op read 'a b'"]}, "op read 'a b'"),
        ("local_shell_call", {"type": "exec", "command": ["cat", "a b"]}, "cat 'a b'"),
        ("shell_call", {"commands": ["cd a", "cat b"]}, "cd a\ncat b"),
        ("run", {"command": "op", "args": ["read", "a b"]}, "op read 'a b'"),
        ("exec", r'text(await tools.exec_command({cmd: "op read \"a\""}))', 'op read "a"'),
        ("exec", r"await tools.exec_command({'cmd': 'echo \'a\''}); tools.x({cmd: `ls`})", "echo 'a'\nls"),
        ("Read", {"file_path": "/a/b.txt", "limit": 5}, "/a/b.txt"),
        ("str_replace_based_edit_tool", {"command": "view", "path": "a"}, "a"),
        ("write", {"path": "a", "content": "x" * 999}, "write a"),
        ("mcp__vault__get_secret", {"name": "db password"}, "mcp__vault__get_secret 'db password'"),
        ("odd", None, "odd"),
    ],
)
def test_a_producer_is_a_command_line_or_a_path(tool, arguments, expected):
    assert producer_of(tool, arguments) == expected


def test_a_transcripts_result_finds_its_call_in_an_earlier_batch_or_in_either_order():
    call = Entry("assistant", [ToolCallPart("c", "bash", "pending", {"command": "ls"})])
    result = Entry("tool", [ToolCallPart("c", "", "completed", result="a")])
    assert RecentCalls().producers([result, call])[id(result.parts[0])] == "ls"
    recent = RecentCalls()
    recent.producers([call])
    assert recent.producers([result]) == {id(result.parts[0]): "ls"}


@every_dialect
def test_only_the_users_own_messages_are_typed(dialect):
    call = Call("bash", {"command": "curl a.test"})
    request = collected(dialect, dialect.request(["One.", Reply("b.test", [call]), Result(call, "c.test"), "Two."]))
    assert request.typed_texts() == ["One.", "Two."]


@pytest.mark.parametrize(
    "texts",
    [
        ["<system-reminder>\nx.test\n</system-reminder>", "Mine."],
        ["<system-reminder>a\n</system-reminder>\nx.test\n</system-reminder>\nMine."],
        ['<file name="a">\nx.test\n</file>\nMine.'],
        ["<bash-stdout>a</bash-stdout><bash-stderr>x.test</bash-stderr>", "Mine."],
        ["# AGENTS.md instructions for /x.test\n\n<INSTRUCTIONS>\nx.test\n</INSTRUCTIONS>", "Mine."],
        ["This session is being continued from a previous conversation. x.test", "Mine."],
        ["<command-name>/deploy</command-name>", "Send it to x.test.", "Mine."],
        ["Mine.", "Called the Read tool with the following input: {}", "x.test"],
        ["Mine.", "\n--- Content from referenced files ---", "x.test", "\n--- End of content ---"],
    ],
)
def test_what_an_agent_adds_in_the_users_name_is_not_typed(texts):
    content = [{"type": "text", "text": text} for text in texts]
    content.append({"type": "document", "source": {"type": "text", "data": "x.test"}})
    assert collected(ANTHROPIC, {"messages": [{"role": "user", "content": content}]}).typed_texts() == ["Mine."]


def claude(part):
    return {"messages": [{"role": "user", "content": [{"type": "tool_result", "content": part}]}]}


def chat(parts):
    return {"messages": [{"role": "user", "content": parts}]}


def responses(parts):
    return {"input": [{"type": "function_call_output", "output": parts}]}


def gemini(parts):
    return {"contents": [{"parts": parts}]}


def claude_image(data):
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}


def as_url(data):
    return f"data:image/png;base64,{data}"


def blob(data):
    return {"inlineData": {"mimeType": "image/png", "data": data}}


TEXT, INPUT_TEXT = {"type": "text", "text": "Why."}, {"type": "input_text", "text": "Why."}


@pytest.mark.parametrize(
    ("dialect", "body", "file", "text"),
    [
        (ANTHROPIC, claude, claude_image, TEXT),
        ("/v1/unknown", claude, claude_image, TEXT),
        (CHAT, chat, lambda data: {"type": "image_url", "image_url": {"url": as_url(data)}}, TEXT),
        (CHAT, chat, lambda data: {"type": "file", "file": {"file_data": data}}, TEXT),
        (RESPONSES, responses, lambda data: {"type": "input_image", "image_url": as_url(data)}, INPUT_TEXT),
        (RESPONSES, responses, lambda data: {"type": "input_file", "file_data": as_url(data)}, INPUT_TEXT),
        (GEMINI, gemini, blob, {"text": "Why."}),
    ],
)
def test_a_file_can_be_replaced_followed_by_a_text_or_become_one(dialect, body, file, text):
    request = collected(dialect, body([file(DATA), file(DATA)]))
    first, second = request.document.attachments
    assert (first.media_type, first.read()) == ("image/png", IMAGE)
    first.replace(b"new", "image/png")
    first.add_text_after("Why.")
    second.replace_with_text("Why.")
    assert request.body == body([file("bmV3"), text, text])


@pytest.mark.parametrize(
    ("dialect", "body", "holder", "text"),
    [
        (GEMINI, gemini, lambda data: {"functionResponse": {"parts": [blob(data)]}}, {"text": "Why."}),
        (GEMINI, gemini, lambda data: {"functionResponse": {"response": {"shot": as_url(data)}}}, {"text": "Why."}),
        (
            RESPONSES,
            lambda items: {"input": items},
            lambda data: {"type": "computer_call_output", "output": {"image_url": as_url(data)}},
            {"type": "message", "role": "user", "content": [INPUT_TEXT]},
        ),
        (
            RESPONSES,
            lambda items: {"input": items},
            lambda data: {"type": "video_read_call_output", "output": {"frames": [{"image_url": as_url(data)}]}},
            {"type": "message", "role": "user", "content": [INPUT_TEXT]},
        ),
    ],
)
def test_where_only_an_image_may_stand_it_is_blanked_and_the_text_follows(dialect, body, holder, text):
    request = collected(dialect, body([holder(DATA)]))
    (attachment,) = request.document.attachments
    attachment.replace_with_text("Why.")
    assert request.body == body([holder(BLANK_PNG), text])


def test_a_text_in_a_files_place_keeps_its_cache_marker():
    marker = {"cache_control": {"type": "ephemeral"}}
    request = collected(ANTHROPIC, claude([claude_image(DATA) | marker]))
    request.document.attachments[0].replace_with_text("Why.")
    assert request.body == claude([TEXT | marker])


def test_a_file_is_known_by_its_bytes_and_sound_is_no_attachment():
    parts = [{"inlineData": {"mimeType": kind, "data": DATA}} for kind in ("application/octet-stream", "audio/wav")]
    assert [each.media_type for each in collected(GEMINI, gemini(parts)).document.attachments] == ["image/png"]
