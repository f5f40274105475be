"""Scrubbing in the background: what the look-up finds at once, what the sweep finds later, and who does it."""

import base64
import json
import sqlite3
import time
from contextlib import closing
from urllib.parse import quote

import pytest

from coatcheck.config.private_files import try_lock
from coatcheck.history.recording.sinks import open_recorder
from coatcheck.history.scrubbing import PENDING_NOTICE, due, sieve
from coatcheck.history.scrubbing.schedule import is_pending
from coatcheck.model.sessions import Purpose
from coatcheck.project.audit import Audit
from coatcheck.store import sqlite
from tests.history.recorded import OK, Recorded
from tests.support.dialects import Call, Reply
from tests.support.secrets import PLAIN, github_token, random_text

VALUE = "vo" + "9kq/Zt7x&Lm2pW4r"
BYTES = VALUE.encode()
USUAL = {
    "plain": VALUE,
    "cut": VALUE[6:],
    "percent": quote(VALUE, safe=""),
    "hex": BYTES.hex(),
    **{f"base64-{shift}": base64.b64encode(b"x" * shift + BYTES).decode() for shift in range(3)},
}
UNUSUAL = {
    "dump": BYTES.hex(" "),
    "coloured": "\x1b[1m".join(VALUE[at : at + 3] for at in range(0, len(VALUE), 3)),
    "utf-16": "\0".join(VALUE),
    "all-percent": "".join(f"%{byte:02X}" for byte in BYTES),
}


def learn(recorded, value=VALUE):
    (recorded.folder / ".env").write_text(f"DB_PASSWORD='{value}'\n")
    recorded.restart()


def scrubbed_sessions(recorded, sessions):
    """By what is stored, since reading history masks it again."""
    with recorded.store.reading() as db:
        query = "SELECT session_id, body FROM parts JOIN texts ON texts.id = text_id"
        return {session for session, body in db.exec_driver_sql(query) if "MASKED_" in body} & set(sessions)


def pending(recorded):
    with recorded.store.reading() as db:
        return is_pending(db)


@pytest.mark.sqlite_only
def test_the_index_finds_the_usual_spellings_without_a_sweep(recorded, monkeypatch):
    for name, spelling in USUAL.items():
        recorded.send([f"look at {spelling} here"], session=name)
    assert not scrubbed_sessions(recorded, USUAL)
    learn(recorded)
    monkeypatch.setattr(due, "_SHARE_BYTES", 0)
    recorded.run_upkeep()
    assert scrubbed_sessions(recorded, USUAL) == set(USUAL)
    assert not any(VALUE in repr(chunk) for chunk in recorded.chunks())
    assert recorded.recorder.is_scrub_pending


def test_the_sweep_finds_every_other_spelling_and_what_only_a_record_holds(recorded):
    for name, spelling in UNUSUAL.items():
        recorded.send([f"look at {spelling} here"], session=name)
    twice_escaped = json.dumps(json.dumps(VALUE).replace("/", "\\/").replace("&", "\\u0026"))
    recorded.send(["go"], Reply("", [Call("Bash", {"command": twice_escaped}, "call_1")]), session="call")
    recorded.send([f"count {VALUE}"], session="aside", purpose=Purpose.TITLE)
    recorded.send(["go"], [{"error": {"message": f"bad {VALUE}"}}], session="error", http_status=400)
    learn(recorded)
    recorded.run_upkeep()
    assert scrubbed_sessions(recorded, [*UNUSUAL, "call"]) == {*UNUSUAL, "call"}
    assert not any(VALUE in repr(chunk) for chunk in recorded.chunks())
    assert recorded.places_holding(VALUE) == []
    assert not pending(recorded)


@pytest.mark.sqlite_only
def test_short_runs_finish_a_sweep_between_them(recorded, monkeypatch):
    recorded.send([f"look at {UNUSUAL['dump']}"], session="oldest")
    for number in range(3):
        recorded.send([f"other text {number}"], session=f"s{number}")
    learn(recorded)
    monkeypatch.setattr(due, "_SHARE_BYTES", 1500)
    monkeypatch.setattr(sieve, "_SLICE_ROWS", 2)
    for runs in range(1, 30):  # noqa: B007
        recorded.restart()
        recorded.run_upkeep()
        if not pending(recorded):
            break
    assert 2 < runs < 29
    assert scrubbed_sessions(recorded, ["oldest"])


@pytest.mark.sqlite_only
def test_one_process_does_the_work_and_the_user_is_told_while_it_is_pending(recorded):
    recorded.send([f"look at {VALUE}"])
    learn(recorded)
    (recorded.home / "scrub.lock").touch()
    with try_lock(recorded.home / "scrub.lock"), open_recorder(recorded.workspace) as sink:
        sink.finish(recorded.exchange(["hi"], session="s2"))
    assert not scrubbed_sessions(recorded, ["s1"])
    recorded.archive.tell_if_scrub_is_pending()
    assert recorded.notices == [PENDING_NOTICE] * 2

    with open_recorder(recorded.workspace) as sink:
        sink.finish(recorded.exchange(["hi"], session="s3"))
    recorded.archive.tell_if_scrub_is_pending()
    assert (recorded.places_holding(VALUE), len(recorded.notices)) == ([], 2)


@pytest.mark.sqlite_only
def test_short_runs_get_past_the_look_up_however_many_secrets_are_new(recorded, monkeypatch):
    recorded.send([f"look at {VALUE}"])
    recorded.workspace.storage_masker(recorded.workspace.project, "s1").mask(" ".join(map(github_token, range(1000))))
    learn(recorded)
    monkeypatch.setattr(due, "_MOST_LOOKED_UP", 20)
    for _ in range(3):
        recorded.restart()
        for _ in range(30):
            recorded.recorder.upkeep_step()
    assert recorded.places_holding(VALUE) == []


def test_the_user_is_told_of_a_secret_that_was_learned_by_a_process_that_scheduled_nothing(recorded):
    learn(recorded, PLAIN)
    recorded.workspace.protection.refresh()
    recorded.archive.tell_if_scrub_is_pending()
    assert recorded.notices == []
    recorded.send([f"look at {VALUE}"])
    learn(recorded)
    recorded.workspace.protection.refresh()
    recorded.archive.tell_if_scrub_is_pending()
    assert recorded.notices == [PENDING_NOTICE]
    recorded.archive.scrub_project(recorded.workspace.project)
    recorded.archive.tell_if_scrub_is_pending()
    assert (recorded.places_holding(VALUE), recorded.notices) == ([], [PENDING_NOTICE])


@pytest.mark.sqlite_only
def test_a_scrub_is_pending_from_the_moment_that_it_is_scheduled(recorded):
    recorded.recorder.schedule_scrub(recorded.workspace.project)
    assert recorded.recorder.is_scrub_pending


@pytest.mark.sqlite_only
def test_a_gateway_that_gets_no_request_goes_on_with_what_is_pending(recorded):
    recorded.send([f"look at {VALUE}"])
    learn(recorded)
    recorded.workspace.protection.refresh()
    recorded.restart()
    with open_recorder(recorded.workspace):
        deadline = time.monotonic() + 30
        while recorded.places_holding(VALUE) and time.monotonic() < deadline:
            time.sleep(0.05)
    assert recorded.places_holding(VALUE) == []


@pytest.mark.parametrize("overtaken_at", range(4))
def test_two_scrubs_at_once_undo_nothing_and_count_each_value_once(recorded, monkeypatch, overtaken_at):
    recorded.send([f"look at {VALUE} and {PLAIN}"], [{"error": {"message": f"bad {VALUE} {PLAIN}"}}], http_status=400)
    with monkeypatch.context() as patch:
        patch.setenv("DB_PASSWORD", PLAIN)
        other = Recorded(recorded.folder)
    monkeypatch.setenv("API_TOKEN", VALUE)
    recorded.restart()
    writing, turns = recorded.store.writing, iter(range(100))

    def overtaken():
        if next(turns) == overtaken_at:
            other.archive.scrub(["s1"])
        return writing()

    monkeypatch.setattr(recorded.store, "writing", overtaken)
    with closing(other):
        recorded.archive.scrub(["s1"])
    assert recorded.places_holding(VALUE) == recorded.places_holding(PLAIN) == []
    assert not any(VALUE in repr(chunk) or PLAIN in repr(chunk) for chunk in recorded.chunks())
    assert sum(recorded.record("request").unmasked_counts.values()) == 2


def test_a_secret_of_the_environment_is_scrubbed_and_its_exposure_noted(recorded, monkeypatch):
    recorded.send([f"look at {VALUE}"])
    recorded.send([f"look at {UNUSUAL['dump']}"], session="dump")
    recorded.run_upkeep()
    monkeypatch.setenv("DB_PASSWORD", VALUE)
    recorded.restart()
    recorded.run_upkeep()
    assert scrubbed_sessions(recorded, ["s1", "dump"]) == {"s1", "dump"}
    assert recorded.places_holding(VALUE) == []
    [secret] = Audit(recorded.workspace.protection).exposed()
    assert {each.session for each in secret.exposures} == {"s1", "dump"}


def test_what_a_process_without_the_variable_has_stored_since_is_scrubbed_too(recorded, monkeypatch):
    for has_variable in (True, False, True):
        with monkeypatch.context() as patch:
            if has_variable:
                patch.setenv("DB_PASSWORD", VALUE)
            recorded.restart()
        recorded.send([f"look at {VALUE}"], session=f"with {has_variable}")
        recorded.run_upkeep()
    assert recorded.places_holding(VALUE) == []


def test_a_late_guess_is_scrubbed_from_its_own_session_alone(recorded):
    guess = "Maple" + "2031!"
    for session in ("s1", "other"):
        recorded.send([f"try {guess} in {session}"], session=session)
    recorded.run_upkeep()
    assert not scrubbed_sessions(recorded, ["s1", "other"])
    recorded.send([f"try {guess} in s1", OK, f"api_secret={guess}"])
    recorded.run_upkeep()
    assert recorded.places_holding(f"{guess} in s1") == []
    assert recorded.places_holding(f"{guess} in other")


@pytest.mark.sqlite_only
@pytest.mark.parametrize("has_stale_copy", [False, True])
def test_the_file_is_rewritten_only_if_old_bytes_are_left_in_it(recorded, monkeypatch, has_stale_copy):
    for number in range(5):
        recorded.send(
            [f"{random_text(str(number), 12)} {PLAIN * (number == 2)} " + "filler " * 900], session=f"s{number}"
        )
    recorded.run_upkeep()
    if has_stale_copy:
        with closing(sqlite3.connect(recorded.store.path, isolation_level=None)) as careless:
            careless.execute("PRAGMA secure_delete = OFF")
            careless.execute("CREATE TABLE moved (body)")
            careless.execute("INSERT INTO moved VALUES (?), ('kept')", (f"a row that held {PLAIN}",))
            careless.execute("DELETE FROM moved WHERE body != 'kept'")
    learn(recorded, PLAIN)
    monkeypatch.setattr(sqlite, "_QUICKLY_REWRITTEN_BYTES", 0)

    def rewrites():
        with recorded.store.reading() as db:
            return db.exec_driver_sql("PRAGMA schema_version").scalar()

    before = rewrites()
    recorded.run_upkeep()
    assert rewrites() - before == has_stale_copy
    assert recorded.places_holding(PLAIN[:9]) == []
    assert recorded.indexed_terms().isdisjoint({"lru", "enn"})


def test_a_failed_request_does_not_excuse_an_earlier_one_whose_record_is_gone(recorded):
    recorded.send([f"look at {VALUE}"])
    recorded.archive.clear_records(None)
    recorded.send([f"look at {VALUE}", OK, "more"], [], http_status=502, never_left=True, error="refused")
    assert recorded.record("request").status == "failed"
    learn(recorded)
    recorded.run_upkeep()
    assert [secret.label for secret in Audit(recorded.workspace.protection).exposed()] == ["DB_PASSWORD"]
