"""Recording fails open."""

import sqlite3
import threading
from contextlib import closing

import pytest
from sqlalchemy import event

from coatcheck.history.recording import recorder
from coatcheck.history.recording.backlog import MOST_WAITING, MOST_WAITING_BYTES
from coatcheck.history.recording.sinks import open_recorder
from coatcheck.history.recording.worker import RecordingWorker
from coatcheck.history.records.reader import RecordFilter
from coatcheck.store import sqlite
from tests.history.recorded import OK


def test_a_clean_exit_writes_everything(recorded):
    with open_recorder(recorded.workspace) as sink:
        for conversation in (["a"], ["a", OK, "b"]):
            sink.begin(exchange := recorded.exchange(conversation))
            sink.finish(exchange)
    assert (recorded.said(), recorded.notices) == (["a", "ok", "b", "ok"], [])


@pytest.mark.sqlite_only
def test_a_locked_store_is_one_counted_warning_and_the_next_request_makes_up_for_it(recorded, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_WAIT_SECONDS", 0.01)
    recorded.restart()
    warned = threading.Event()
    worker = RecordingWorker(lambda: recorded.recorder, lambda text: (recorded.notices.append(text), warned.set()))
    with closing(sqlite3.connect(recorded.store.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        worker.finish(recorded.exchange(["a"]))
        assert warned.wait(30)
    worker.finish(recorded.exchange(["a", OK, "b"]))
    worker.close()
    assert "locked" in recorded.notices[0]
    assert recorded.notices[1:] == ["1 of the requests could not be recorded. Masking was not affected."]
    assert (recorded.said(), recorded.records.status().failed_to_persist) == (["a", "ok", "b", "ok"], 1)


@pytest.mark.sqlite_only
def test_a_full_disk_loses_only_what_did_not_fit(recorded):
    recorded.send(["a"])
    event.listen(recorded.store._engine, "checkout", lambda driver, *_: driver.execute("PRAGMA max_page_count = 60"))
    worker = RecordingWorker(lambda: recorded.recorder, recorded.notices.append)
    worker.finish(recorded.exchange(["a", OK, "large " * 100_000]))
    worker.finish(recorded.exchange(["a", OK, "b"]))
    worker.close()
    assert "full" in recorded.notices[0].rpartition(":")[2]
    assert (recorded.said(), recorded.problems()) == (["a", "ok", "b", "ok"], [])


def test_the_queue_is_bounded(recorded):
    release, exchange = threading.Event(), recorded.exchange(["a"])

    def unavailable():
        release.wait()
        raise PermissionError(13, "Permission denied")

    worker = RecordingWorker(unavailable, recorded.notices.append)
    for _ in range(MOST_WAITING * 2):
        worker.finish(exchange)
    release.set()
    worker.close()
    causes = [notice.rpartition(": ")[2] for notice in recorded.notices[:-1]]
    assert causes == ["Permission denied", "requests came faster than they could be written"]
    assert recorded.notices[-1].startswith(f"{MOST_WAITING * 2} of")


def test_past_its_bytes_the_queue_keeps_the_request_that_holds_the_earlier_ones(recorded):
    release, conversation = threading.Event(), []
    worker = RecordingWorker(lambda: release.wait() and recorded.recorder, recorded.notices.append)
    worker.finish(recorded.exchange(["another"], session="s2"))
    for word in "abcdef":
        worker.finish(recorded.exchange([*conversation, word], request_bytes=MOST_WAITING_BYTES // 2))
        conversation += [word, OK]
    release.set()
    worker.close()
    assert ("".join(recorded.said()), recorded.said("s2")) == ("aokbokcokdokeokfok", ["another", "ok"])
    assert recorded.notices[-1].startswith("4 of")


def test_what_waited_in_a_long_queue_is_recorded_whole_and_once(recorded):
    release, conversation, sent = threading.Event(), [], []
    worker = RecordingWorker(lambda: release.wait() and recorded.recorder, recorded.notices.append)
    worker.begin(slow := recorded.exchange(["slow"], session="s2"))
    for word in "abcdefgh":
        worker.begin(exchange := recorded.exchange([*conversation, word]))
        worker.finish(exchange)
        sent.append(exchange)
        conversation += [word, OK]
    worker.finish(slow)
    assert all(exchange.request for exchange in sent), "other sinks read them too"
    release.set()
    worker.close()
    assert (recorded.said()[::2], recorded.said("s2")) == (list("abcdefgh"), ["slow", "ok"])
    assert len(recorded.records.page(RecordFilter(None, "request", None), 99)) == 9


def test_a_session_goes_on_after_others_have_pushed_it_out_of_memory(recorded, monkeypatch):
    monkeypatch.setattr(recorder, "_KEPT_REQUESTS", 2)
    recorded.send(["a"])
    for word in "xyz":
        recorded.send([word], session=word)
    recorded.send(["a", OK, "b"])
    assert recorded.said() == ["a", "ok", "b", "ok"]
