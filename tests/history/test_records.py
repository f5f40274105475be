import json
import random
import time

import pytest

from coatcheck.history.records.reader import RecordFilter
from coatcheck.history.records.sides import HIDDEN
from coatcheck.masking.note import note
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.exchange import CallOutcome, ToolCall
from tests.history.recorded import OK, size_of
from tests.support.dialects import ANTHROPIC, DIALECTS, Call, Reply, Result
from tests.support.secrets import github_token

TOKEN = github_token("records")


def noise(seed, size):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=9)) for _ in range(size // 10))


def placeholder(recorded):
    return recorded.workspace.storage_masker(recorded.workspace.project, "s1").mask(TOKEN)


@pytest.mark.parametrize("dialect", DIALECTS, ids=repr)
def test_a_request_is_kept_exactly_and_its_original_is_rebuilt(recorded, dialect):
    call = Call("cat", {})
    conversation = [noise(1, 20_000), Reply(calls=[call]), Result(call, f"登录 {TOKEN}")]
    exchange = recorded.send(conversation, dialect=dialect, mask_seconds=0.25)
    request = recorded.record("request", reveal=True)
    assert json.dumps(request.after) == json.dumps(exchange.request)
    assert request.before == dialect.request(conversation, True)
    assert (request.status, request.seconds, request.truncated) == ("ok", 0.25, False)
    for source in ("request", "context", "tool_result"):
        record = recorded.record(source)
        [hit], [change] = record.hits, record.fields
        assert (change.path, change.before) == (hit.path, f"登录 {HIDDEN}")
        assert change.after[hit.start : hit.end] == hit.placeholder == placeholder(recorded)
        assert (hit.length, record.hit_counts) == (len(TOKEN), {hit.type: 1})
        assert hit.detector
        assert TOKEN not in repr(record)
    assert "model" not in recorded.record("context").after
    assert recorded.record("tool_result").subject == "cat"


def test_the_note_went_out_but_did_not_come_in(recorded):
    recorded.send(ANTHROPIC.request(["hi"], system="Be brief.\n\n" + note("MASKED", False)))
    assert [(change.path, change.before) for change in recorded.record("request").fields] == [("system", "Be brief.")]


def test_a_restored_reply_and_restored_and_blocked_calls(recorded):
    masked = placeholder(recorded)
    calls = [
        CallOutcome(ToolCall("c1", "bash", {"command": f"echo {masked}"}), "restored", {"command": f"echo '{masked}'"}),
        CallOutcome(ToolCall("c2", "fetch", {"url": masked}), "blocked", reason="not allowed"),
    ]
    recorded.send(["hi"], Reply(f"It is {masked}."), calls=calls)
    reply = recorded.record("reply", reveal=True)
    assert (reply.before, reply.after) == ({"text": f"It is {masked}."}, {"text": f"It is {TOKEN}."})
    restored, blocked = (recorded.record("tool_call", status, reveal=True) for status in ("ok", "blocked"))
    assert (restored.after["arguments"], len(restored.hits)) == ({"command": f"echo '{TOKEN}'"}, 1)
    assert (blocked.before["arguments"], blocked.after, blocked.reason) == ({"url": masked}, None, "not allowed")
    assert TOKEN not in repr(recorded.record("tool_call", "ok"))
    kind = restored.hits[0].type
    assert {r.source for r in recorded.records.page(RecordFilter(type=kind.lower()), 9)} == {"reply", "tool_call"}


def test_a_request_that_could_not_be_masked(recorded):
    exchange = recorded.exchange(["hi"], [], status="failed", error="the body is not JSON", http_status=400)
    exchange.request = None
    recorded.recorder.finish(exchange)
    record = recorded.record("request")
    assert (record.status, record.reason, record.after) == ("failed", "the body is not JSON", None)
    assert recorded.turns() == ["failed"]


def test_media_and_signatures_are_dropped_and_signed_reasoning_is_masked(recorded):
    exchange = recorded.exchange(["hi", OK, "more"])
    exchange.request["messages"][0]["content"] = [
        {"type": "image", "source": {"type": "base64", "data": "SU1BR0U"}},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,SU1BR0U"}},
        {"inlineData": {"mimeType": "image/png", "data": "SU1BR0U"}, "thoughtSignature": "U0lHTg"},
        {"type": "tool_use", "input": {"signature": "def f(x): ...", "format": "csv", "data": "a, b"}},
    ]
    exchange.request["messages"][1]["content"].insert(0, {"type": "thinking", "thinking": TOKEN, "signature": "U0lHTg"})
    recorded.recorder.finish(exchange)
    kept = repr(recorded.record("request")) + repr(recorded.entries())
    assert [text for text in ("SU1BR0U", "U0lHTg", TOKEN) if text in kept] == []
    assert "def f(x): ..." in repr(recorded.record("request").after)
    assert "a, b" in repr(recorded.record("request").after)


def test_without_originals_only_the_hits_remain(recorded):
    recorded.restart("[record]\ninclude_original = false\n[history]\nenabled = false")
    recorded.send([f"a marker and {TOKEN}"])
    for config in (None, ""):
        recorded.restart(config)
        record = recorded.record("request")
        assert (record.before, record.after, len(record.hits), record.truncated) == (None, None, 1, False)
        with pytest.raises(CoatcheckError, match="include_original"):
            recorded.record("request", reveal=True)


def test_records_can_be_turned_off(recorded):
    recorded.restart("[record]\nenabled = false")
    recorded.send(["hi"])
    assert (recorded.records.status().records, recorded.said()) == (0, ["hi", "ok"])


@pytest.mark.parametrize("last", [20_000, 100_000])
def test_a_snapshot_over_its_limit_is_cut_says_so_and_keeps_its_hits(recorded, last):
    recorded.restart("[record]\nmax_record_bytes = 30000")
    recorded.send([f"{noise(1, 20_000)} {TOKEN}", OK, f"newest {'登' * (last // 3)}"])
    record = recorded.record("request")
    assert (record.truncated, len(record.hits)) == (True, 1)
    assert record.after["messages"][2]["content"].startswith("newest 登")
    assert len(json.dumps(record.after, ensure_ascii=False).encode()) <= 30_000


@pytest.mark.sqlite_only
def test_records_keep_to_their_share_of_the_disk(recorded):
    recorded.restart("[record]\nkeep_bytes = 200000\n[history]\nenabled = false")
    recorded.store.reclaim(rewrite=False)
    empty = size_of(recorded.home)
    for number in range(60):
        recorded.send([f"{number} {noise(number, 3400 * (1 + number % 5))}"], session=f"s{number % 3}")
    recorded.run_upkeep()
    recorded.store.reclaim(rewrite=False)
    assert 80_000 < size_of(recorded.home) - empty <= 200_000
    assert recorded.record("request").after["messages"][0]["content"].startswith("59 ")


def test_old_records_go_and_history_stays(recorded):
    recorded.send(["old"], started_at=time.time() - 8 * 86_400)
    recorded.send(["old", OK, "new"])
    recorded.run_upkeep()
    assert recorded.records.status().records == 2
    assert recorded.said() == ["old", "ok", "new", "ok"]


def test_clearing_one_session_leaves_the_others_and_recording_goes_on(recorded):
    for session in ("s1", "s2"):
        recorded.send(["hi"], session=session)
    assert recorded.archive.clear_records("s1") == 2
    assert {record.session_id for record in recorded.records.page(RecordFilter(), 9)} == {"s2"}
    exchange = recorded.send(["hi"])
    assert recorded.record("request").after == exchange.request


def test_a_token_in_a_field_that_the_gateway_passes_unread_is_not_stored(recorded):
    tokens = [github_token(seed) for seed in range(4)]
    exchange = recorded.exchange(["hi"])
    exchange.request |= dict(zip(("model", "prompt_cache_key", "previous_response_id"), tokens, strict=False))
    exchange.request["tools"] = [{"name": tokens[3]}]
    recorded.recorder.begin(exchange)
    assert [token for token in tokens if token in repr(recorded.chunks())] == []
    record = recorded.record("request")
    assert (record.after["model"], record.hits, len(record.unmasked)) == (HIDDEN, [], 4)
