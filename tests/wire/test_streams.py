import json
from itertools import pairwise, zip_longest

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coatcheck.model.errors import RequestError
from coatcheck.wire.registry import route_for
from coatcheck.wire.reply_stream import ReplyStream
from tests.support.dialects import ANTHROPIC, CHAT, DIALECTS, GOOGLE_LOGIN, RESPONSES, Call, Reply, frame, unframe
from tests.support.masking import Session
from tests.support.secrets import AWKWARD

SESSION = Session([AWKWARD])
ISSUED = SESSION.mask(AWKWARD)
every_dialect = pytest.mark.parametrize("dialect", DIALECTS, ids=repr)


def reply_with(value):
    calls = [Call("note", {"text": f"é{value}"}, "call_1"), Call("note", {"other": value}, "call_2")]
    return Reply(f"登录 {value}{value} ends on {ISSUED[:20]}", calls)


def restored(dialect, chunks):
    api = route_for(dialect.path(True).partition("?")[0]).api
    stream = ReplyStream(api.stream(SESSION.restorer()))
    return b"".join([*map(stream.feed, chunks), stream.finish()])


def read(dialect, events):
    return dialect.read_events(unframe(restored(dialect, map(frame, events))))


@every_dialect
def test_every_size_of_delta_gives_the_same_reply(dialect):
    for size in range(1, 70):
        assert read(dialect, dialect.events(reply_with(ISSUED), size)) == reply_with(AWKWARD)


@every_dialect
@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
@settings(max_examples=10)
@given(data=st.data())
def test_every_split_of_the_bytes_gives_the_same_bytes(dialect, newline, data):
    clean = b"".join(map(frame, dialect.events(reply_with(ISSUED), 30)))
    raw = clean.replace(b"\n", newline).replace(rb"\u767b", "登".encode())
    cuts = sorted(data.draw(st.lists(st.integers(0, len(raw)))))
    for edges in ([0, *cuts, len(raw)], range(len(raw) + 1)):
        assert restored(dialect, [raw[start:end] for start, end in pairwise(edges)]) == restored(dialect, [clean])


@every_dialect
def test_a_stream_cut_anywhere_delivers_only_whole_restored_calls(dialect):
    events = dialect.events(reply_with(ISSUED), 25)
    for count in range(len(events)):
        calls = read(dialect, events[:count]).calls
        assert calls == reply_with(AWKWARD).calls[: len(calls)]
        assert ISSUED.encode() not in restored(dialect, map(frame, events[:count]))


@pytest.mark.parametrize("dialect", [ANTHROPIC, CHAT, RESPONSES], ids=repr)
def test_interleaved_calls_are_kept_apart(dialect):
    def call_of(event):
        pieces = [piece for choice in event.get("choices", []) for piece in choice["delta"].get("tool_calls", [])]
        return pieces[0]["index"] if pieces else event.get("index", event.get("output_index"))

    events = dialect.events(Reply("", reply_with(ISSUED).calls), 6)
    first, second = ([e for e in events if e != "[DONE]" and call_of(e) == index] for index in (0, 1))
    mixed = [event for pair in zip_longest(first, second) for event in pair if event]
    events[1 : 1 + len(mixed)] = mixed
    assert read(dialect, events).calls == reply_with(AWKWARD).calls


def test_chat_calls_that_share_an_index_are_told_apart_by_id():
    def chunk(call_id, finish=None):
        call = {"index": 0, "id": call_id, "function": {"name": "note", "arguments": json.dumps({"text": ISSUED})}}
        return {"choices": [{"index": 0, "delta": {"tool_calls": [call]}, "finish_reason": finish}]}

    events = unframe(restored(CHAT, map(frame, [chunk("a"), chunk("b", "tool_calls"), "[DONE]"])))
    calls = [call for event in events[:-1] for call in event["choices"][0]["delta"].get("tool_calls", [])]
    assert [(call["id"], json.loads(call["function"]["arguments"])["text"]) for call in calls] == [
        ("a", AWKWARD),
        ("b", AWKWARD),
    ]


def test_a_free_form_call_that_was_cut_off_is_blocked():
    events = RESPONSES.events(Reply("", [Call("exec", f"run('{ISSUED}')")]), 99)
    events[-1]["response"]["output"][0]["status"] = "incomplete"
    assert read(RESPONSES, events).calls[0].name.startswith("coatcheck_blocked_")


def test_a_built_in_call_is_restored_or_becomes_a_blocked_function_call():
    def item_for(word):
        item = {"type": "local_shell_call", "call_id": "c", "action": {"type": "exec", "command": ["login", word]}}
        return unframe(restored(RESPONSES, [frame({"type": "response.output_item.done", "item": item})]))[0]["item"]

    assert item_for(ISSUED)["action"]["command"] == ["login", AWKWARD]
    blocked = item_for(ISSUED[:-1])
    assert (blocked["type"], blocked["call_id"], "action" in blocked) == ("function_call", "c", False)


@every_dialect
def test_comments_unknown_events_and_garbage_pass_through(dialect):
    raw = b': alive\n\nevent: new\nid: 4\ndata: {"type":"new"}\n\ndata: not json\ndata: at all\n\n'
    assert restored(dialect, [raw]) == raw


@pytest.mark.parametrize(
    ("dialect", "event"),
    [
        (ANTHROPIC, {"type": "content_block_delta", "index": []}),
        (CHAT, {"choices": [{"index": {}}]}),
        (RESPONSES, {"type": "response.output_item.done", "item": {"id": [1]}}),
        (GOOGLE_LOGIN, {"response": {"candidates": [{"index": [0]}]}}),
    ],
)
def test_an_event_that_cannot_be_placed_ends_the_reply_with_its_cause(dialect, event):
    with pytest.raises(RequestError, match="no string or number"):
        restored(dialect, [frame(event)])


@pytest.mark.parametrize("earlier", ["note", 7, ["note"]])
def test_a_chat_call_that_began_as_something_else_is_still_restored(earlier):
    def delta(function):
        return {"choices": [{"index": 0, "delta": {"tool_calls": [{"index": 0, "id": "c", "function": function}]}}]}

    function = {"name": "note", "arguments": json.dumps({"text": ISSUED})}
    end = {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}
    assert read(CHAT, [delta(earlier), delta(function), end, "[DONE]"]).calls == [Call("note", {"text": AWKWARD}, "c")]


@pytest.mark.parametrize("announced", [{}, {"item": None}, {"item": "note"}])
def test_a_call_that_was_announced_without_its_item_is_still_restored(announced):
    item = {"type": "function_call", "call_id": "c", "name": "note", "arguments": json.dumps({"text": ISSUED})}
    added = {"type": "response.output_item.added", "output_index": 0, **announced}
    done = {"type": "response.output_item.done", "output_index": 0, "item": item}
    *_, last = unframe(restored(RESPONSES, map(frame, [added, done])))
    assert json.loads(last["item"]["arguments"]) == {"text": AWKWARD}
