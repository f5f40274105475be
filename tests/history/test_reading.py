"""Payloads, search, traces and exports."""

import json
import random
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace
from sqlalchemy import func, select, update

from coatcheck.history import search, trace
from coatcheck.history.export import export
from coatcheck.history.search import Query
from coatcheck.history.views import SessionFilter
from coatcheck.model.errors import CoatcheckError, NotFoundError, StoreError
from coatcheck.model.sessions import Purpose
from coatcheck.store.schema import parts
from coatcheck.store.schema import texts as bodies
from tests.history.recorded import OK, size_of
from tests.support.dialects import Call, Reply, Result
from tests.support.secrets import PLAIN

LARGE = "START " + "é登😀 " * 5000 + "END"


def found(recorded, text, **options):
    return [match.snippet for match in recorded.history.search(Query(text, **options), 100)]


@pytest.mark.slow
def test_a_megabyte_resent_over_a_hundred_turns_stays_small(recorded):
    chance, conversation = random.Random(0), []
    for _ in range(100):
        conversation.append(" ".join("".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=9)) for _ in range(1000)))
        exchange = recorded.exchange(["hi"])
        exchange.request["messages"] = [
            {"role": "assistant" if m is OK else "user", "content": "ok" if m is OK else m} for m in conversation
        ]
        recorded.recorder.finish(exchange)
        conversation.append(OK)
    assert recorded.history.find("s1").session.counts.entries == 201
    assert size_of(recorded.home) < 8_000_000


def test_a_large_body_is_one_payload_with_a_preview(recorded):
    call = Call("write", {"content": LARGE})
    recorded.send([LARGE], Reply(calls=[call]))
    recorded.send([LARGE], session="s2")
    _, prompt, reply = recorded.entries(full=False)
    assert prompt.parts[0].text == LARGE[:1000]
    assert [(p.content_type, p.encoding, p.length) for p in prompt.payloads] == [
        ("text/plain", "utf-8", len(LARGE.encode()))
    ]
    assert [(p.field, p.content_type) for p in reply.payloads] == [("arguments", "application/json")]
    assert "END" not in reply.parts[0].arguments
    assert recorded.entries("s2", full=False)[1].payloads == prompt.payloads
    recorded.restart()
    _, prompt, reply = recorded.entries(full=True)
    assert (prompt.parts[0].text, reply.parts[0].arguments, prompt.payloads) == (LARGE, call.arguments, [])


def test_chunks_never_split_a_character_and_belong_to_their_session(recorded):
    recorded.send([LARGE])
    recorded.send(["small"], session="other")
    reader, [payload] = recorded.history.find("s1"), recorded.entries(full=False)[1].payloads
    for size in (4999, 5000, 5001):
        chunks = [reader.payload_chunk(payload.id, 0, size)]
        while chunks[-1].next_offset:
            chunks.append(reader.payload_chunk(payload.id, chunks[-1].next_offset, size))
        assert "".join(chunk.text for chunk in chunks) == LARGE
        assert max(len(chunk.text.encode()) for chunk in chunks) <= size
    for offset in (-1, len("START é".encode()) + 1, 10**9):
        with pytest.raises(CoatcheckError, match="offset"):
            reader.payload_chunk(payload.id, offset)
    for session, payload_id in (("other", payload.id), ("s1", "not hex")):
        with pytest.raises(NotFoundError):
            recorded.history.find(session).payload_chunk(payload_id)


def test_a_damaged_payload_is_reported_and_its_session_goes_on(recorded):
    recorded.send([LARGE])
    with recorded.store.writing() as db:
        db.execute(update(bodies).where(bodies.c.length > 1000).values(body=func.replace(bodies.c.body, "END", "XXX")))
    with pytest.raises(StoreError, match="damaged"):
        recorded.entries()
    recorded.restart()
    recorded.send([LARGE, OK, "more"])
    assert found(recorded, "more") == ["more"]


def test_odd_characters_cost_only_themselves(recorded):
    odd = "half \ud83d nul \0 line \u2028 end"
    reply = Reply(odd, [Call(odd, {odd: odd}, odd)])
    recorded.send([odd], reply)
    recorded.restart()
    recorded.send([odd, reply, Result(reply.calls[0], odd)])
    shown = "half \ufffd nul ␀ line \u2028 end"
    assert recorded.said() == [shown, shown, f"→{shown}", f"←{shown}", "ok"]
    assert recorded.problems() == []
    assert all("end" in "".join(export(recorded.history.find("s1"), form)) for form in ("jsonl", "html", "markdown"))
    assert recorded.record("request").after["messages"][0]["content"] == odd


@pytest.mark.parametrize("indexed", [True, False])
def test_search_is_for_a_substring_in_any_case(recorded, indexed):
    text = 'see src/app.py, foo-bar, 100%_done, "a" AND b*, ÉCOLE, Привет, 修复用户登录问题'
    exchange = recorded.exchange([text])
    recorded.recorder.begin(exchange)
    if indexed:
        recorded.recorder.finish(exchange)
    for query in ("src/app.py", "FOO-BAR", "%_", '"a" AND b*', "école", "пРИВЕТ", "登录", "题", "问题", "修", "py"):
        assert len(found(recorded, query)) == 1, query
    for query in ("src/app.pz", "foo_bar", "1%d", "登问", "a OR b", "brief", "zq"):
        assert found(recorded, query) == [], query
    assert found(recorded, "brief", role="system") == ["Be brief."]
    assert found(recorded, r"\d+%", regex=True)


def test_search_tells_each_width_of_indentation_from_the_others(recorded):
    widths = range(1, 20)
    for width in widths:
        recorded.send([f"a{' ' * width}b"], session=f"s{width}")
    assert [len(found(recorded, f"a{' ' * width}b")) for width in widths] == [1] * len(widths)


def test_search_reaches_payloads_and_arguments_and_can_be_narrowed(recorded):
    recorded.send([LARGE], Reply(calls=[Call("bash", {"command": 'type "C:\\Temp"'})]))
    recorded.send([LARGE], session="s2")
    assert len(found(recorded, "😀 END")) == 2
    assert len(found(recorded, "😀 END", session_id="s2")) == len(found(recorded, '"C:\\Temp"')) == 1
    assert found(recorded, "END", sessions=SessionFilter(project="/elsewhere")) == []
    for query in (Query(" "), Query("x" * 5000), Query("(", regex=True)):
        with pytest.raises(CoatcheckError):
            recorded.history.search(query, 1)


@pytest.mark.parametrize("most_candidates", [2, 100], ids=["common", "rare"])
def test_hits_come_newest_first_and_keep_to_the_period(recorded, monkeypatch, most_candidates):
    monkeypatch.setattr(search, "_MOST_CANDIDATES", most_candidates)
    recorded.send(["pin 20"], session="a", started_at=20, finished_at=20)
    recorded.send(["pin 20", OK, "pin 40"], session="a", started_at=40, finished_at=40)
    for moment in (50, 10, 30):
        recorded.send([f"pin {moment}"], session=f"s{moment}", started_at=moment, finished_at=moment)
    assert found(recorded, "pin") == found(recorded, "pin .", regex=True) == [f"pin {n}0" for n in (5, 4, 3, 2, 1)]
    assert found(recorded, "pin", sessions=SessionFilter(since=25, until=45)) == ["pin 40", "pin 30"]
    [newest] = recorded.history.search(Query("pin"), 1)
    assert (newest.snippet, newest.project) == ("pin 50", str(recorded.folder))


def test_an_id_may_be_cut_to_a_unique_start(recorded):
    for session in ("abc", "abcd", "abx"):
        recorded.send(["hi"], session=session)
    assert [recorded.history.find(typed).session.id for typed in ("abc", " abx\n")] == ["abc", "abx"]
    for typed, cause in (("ab", "more than one"), ("", "no session"), ("a%", "no session")):
        with pytest.raises(NotFoundError, match=cause):
            recorded.history.find(typed)


def test_tokens_are_summed_by_session_model_and_day(recorded):
    for session in ("s1", "s1", "s2"):
        recorded.send(["hi"], session=session)
    totals = {by: recorded.history.usage(by, SessionFilter(), 10) for by in ("session", "model", "day")}
    assert [(total.key, total.usage.input_tokens) for total in totals["session"]] == [("s1", 40), ("s2", 20)]
    assert [(total.requests, total.usage.output_tokens) for total in totals["model"] + totals["day"]] == [(3, 15)] * 2


def test_tokens_are_summed_by_user_and_project(recorded):
    for session in ("s1", "s2"):
        recorded.send(["hi"], session=session)
    session = recorded.history.find("s1").session
    for by, key in (("user", session.user), ("project", session.project)):
        [total] = recorded.history.usage(by, SessionFilter(), 10)
        assert (total.key, total.requests, total.usage.input_tokens) == (key, 2, 40)


def test_each_inference_of_a_request_counts_for_its_model(recorded):
    iterations = [
        {"type": "compaction", "input_tokens": 500, "output_tokens": 50},
        {"type": "message", "input_tokens": 10, "output_tokens": 1},
        {"type": "advisor_message", "model": "big", "input_tokens": 9000, "output_tokens": 400},
        {"type": "message", "input_tokens": 20, "cache_read_input_tokens": 10, "output_tokens": 2},
    ]
    message = {"id": "m", "model": "small", "content": [{"type": "text", "text": "ok"}], "usage": {"input_tokens": 10}}
    end = {"delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 3, "iterations": iterations}}
    recorded.send(["hi"], [{"type": "message_start", "message": message}, {"type": "message_delta", **end}])
    totals = recorded.history.usage("model", SessionFilter(), 10)
    assert [(each.key, each.usage.input_tokens, each.usage.output_tokens) for each in totals] == [
        ("big", 9000, 400),
        ("small", 540, 53),
    ]


def test_the_check_finds_each_kind_of_fault(recorded):
    reply = Reply(calls=[Call("ls", {})])
    recorded.send(["go"], reply)
    assert recorded.problems() == []
    recorded.send(["go", reply, "never mind"])
    assert recorded.problems() == ["call without result"]
    recorded.send(["go"], Reply(calls=[Call("a", {}, "same"), Call("b", {}, "same")]), session="s2")
    assert recorded.problems("s2") == ["duplicate key"] * 2
    recorded.send(["go", Result(Call("a", {}), "unasked")], session="s3")
    assert recorded.problems("s3") == ["missing parent"]
    recorded.send(["hi"], session="s4")
    nodes = trace.read(recorded.history.find("s4"), None)
    assert [finding.problem for finding in trace.check([*nodes, nodes[0]])] == ["duplicate id"] * 2
    late = [replace(node, time=node.time + 1) if node.name == "user" else node for node in nodes]
    assert [finding.problem for finding in trace.check(late)] == ["order goes backwards"]


def test_no_page_of_a_trace_has_an_orphan(recorded):
    reply = Reply(calls=[Call("ls", {})])
    recorded.send(["go", reply, Result(reply.calls[0], "a"), OK, "more"])
    for entries in range(1, 9):
        assert trace.check(trace.read(recorded.history.find("s1"), entries)) == []


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


@pytest.mark.parametrize("form", ["html", "markdown"])
def test_hostile_text_stays_text_in_an_export(recorded, form):
    hostile = "<style> <script>x()</script> <img src=x onerror=x()> ![a](http://a.test/a) [b](javascript:x())\n```"
    reply = Reply(hostile, [Call(hostile, {hostile: hostile})])
    recorded.send([hostile, reply, Result(reply.calls[0], hostile)], Reply("The **end**."))
    page = "".join(export(recorded.history.find("s1"), form))
    page = MarkdownIt().render(page) if form == "markdown" else page
    tags = Tags(page.rpartition("</head>")[2]).found
    assert not {tag for tag, _ in tags} & {"script", "style", "img"}
    assert {name for _, attributes in tags for name in attributes} <= {"class", "open", "href"}
    assert {attributes["href"] for tag, attributes in tags if tag == "a"} <= {"http://a.test/a"}
    assert "The <strong>end</strong>." in page


def test_a_line_of_jsonl_is_an_entry_with_its_payloads_in_full(recorded):
    recorded.send([LARGE], Reply("ok", [Call("ls", {"n": 10**30, "x": 0.5})]))
    _, prompt, reply = map(json.loads, export(recorded.history.find("s1"), "jsonl"))
    assert (prompt["role"], prompt["parts"]) == ("user", [{"type": "text", "text": LARGE}])
    assert [part["type"] for part in reply["parts"]] == ["text", "tool_call"]
    assert (reply["parts"][1]["arguments"], reply["turn_id"]) == ({"n": 10**30, "x": 0.5}, prompt["turn_id"])


def test_a_text_stays_for_as_long_as_any_session_holds_it(recorded):
    recorded.send(["shared"], session="s1")
    recorded.send(["shared"], session="s2")
    recorded.archive.delete_sessions(["s1"])
    assert found(recorded, "shared") == ["shared"]
    recorded.archive.delete_sessions(["s2"])
    with recorded.store.reading() as db:
        assert db.execute(select(bodies)).all() == db.execute(select(parts)).all() == []
    assert recorded.indexed_terms() == set()


def test_no_character_of_a_text_ends_a_line_of_jsonl(recorded):
    text = "a\x85b\u2028c\u2029d\x0be\x1cf"
    recorded.send([text])
    lines = "".join(export(recorded.history.find("s1"), "jsonl")).splitlines()
    assert [json.loads(line)["parts"][0]["text"] for line in lines] == ["Be brief.", text, "ok"]


def test_what_only_looks_like_a_fence_hides_nothing_in_markdown(recorded):
    tag = "<img src=//a.test/a>"
    texts = [
        f"``` `\n{tag}\n```",
        f"- a\n  ```\n{tag}\n```",
        f"```\r```\r{tag}\n```",
        "> ```\n> a\n\n- b\n\n  ```\n```",
        "```\na\n    ```",
        "```\na\n~~~",
    ]
    for number, text in enumerate(texts):
        recorded.send(["hi", Reply(text), "more"], Reply("The **end**.\n\n```html\n<b>\n```"), session=f"s{number}")
        page = MarkdownIt().render("".join(export(recorded.history.find(f"s{number}"), "markdown")))
        assert "<img" not in page, text
        assert "The <strong>end</strong>." in page, text


def test_no_cut_shows_half_of_a_secret_that_awaits_its_scrub(recorded):
    text = f"{'x' * 985}\n{PLAIN}\n{'filler ' * 3000}"
    recorded.send([text])
    (recorded.folder / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    recorded.restart()
    prompt = recorded.entries(full=False)[1]
    assert prompt.parts[0].text == f"{'x' * 985}\nMASKED_DB_PASS"
    reader = recorded.history.find("s1")
    chunks = [reader.payload_chunk(prompt.payloads[0].id, 0, 1000)]
    while chunks[-1].next_offset:
        chunks.append(reader.payload_chunk(prompt.payloads[0].id, chunks[-1].next_offset))
    assert "".join(chunk.text for chunk in chunks) == recorded.entries()[1].parts[0].text


def test_a_session_that_made_only_side_calls_is_in_no_list(recorded):
    recorded.send(["hi"])
    recorded.send(["Name it"], Reply("A title"), session="helper", parent="s1", purpose=Purpose.TITLE)
    assert [session.id for session in recorded.history.sessions(SessionFilter(), 9)] == ["s1"]
    assert recorded.history.children("s1") == []
