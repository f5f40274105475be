"""History at size: reading a store of 100,000 entries, and the cost of recording a conversation that is resent.

The text is the standard library's source, cut into messages. Run it with `python -m bench.history`.
Given the URL of an empty PostgreSQL database, it measures reading there, and leaves the entries behind.
"""

import os
import random
import statistics
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from coatcheck.history import retention
from coatcheck.history.opening import Archive
from coatcheck.history.recording.recorder import Recorder
from coatcheck.history.search import Query
from coatcheck.history.stores import open_store
from coatcheck.history.views import Request, SessionFilter
from coatcheck.history.writer import write_session
from coatcheck.model.entries import Entry, TextPart, ToolCallPart, Usage
from coatcheck.model.exchange import Exchange
from coatcheck.model.sessions import Purpose, SessionRef
from coatcheck.project.workspace import Workspace, open_workspace
from coatcheck.store.database import Store

SESSION_SIZES = [10_000] + [200] * 450
TARGET_MS = 100
TARGET_MB = 8
SEARCHES = {
    "a path, in one old entry": "src/billing/retry-queue.py",
    "two Chinese characters, in one old entry": "登录",
    "a common word": "return",
    "one common letter": "e",
    "common words that never occur in this order": "return self if not the value is None",
}


def passages(size: int) -> Iterator[str]:
    chance, library = random.Random(0), Path(sysconfig.get_path("stdlib"))
    source = "".join(path.read_text(errors="replace") for path in sorted(library.glob("*.py")))
    while True:
        start = chance.randrange(len(source) - size)
        yield source[start : start + size]


def fill(workspace: Workspace, store: Store) -> None:
    short, long, now = passages(200), passages(1500), time.time()
    for number, size in enumerate(SESSION_SIZES):
        ref = SessionRef(f"s{number:03}", "bench", workspace.project)
        masker = workspace.storage_masker(ref.project, ref.scope)
        with store.writing() as db, write_session(db, ref, masker, now + number) as writer:
            for turn in range(size // 4):
                prompt = "修复用户登录问题 in src/billing/retry-queue.py" if number == turn == 0 else next(short)
                entries = [
                    Entry("user", [TextPart(prompt)]),
                    Entry("assistant", [ToolCallPart(f"c{turn}", "bash", "pending", {"command": next(short)})]),
                    Entry("tool", [ToolCallPart(f"c{turn}", "bash", "completed", result=next(long))]),
                    Entry("assistant", [TextPart(next(short))]),
                ]
                writer.extend(entries, known_only=True)
                writer.add_request(Request(now, "turn", "m", Usage(1000, 100)))
                writer.settle_turn(None, called=False)
    for _ in retention.index_all(store):
        pass


def median_ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def megabytes(store: Store) -> float:
    if store.is_shared:
        with store.reading() as db:
            return db.exec_driver_sql("SELECT pg_database_size(current_database())").scalar_one() / 1e6
    return sum(path.stat().st_size for path in store.path.parent.glob(store.path.name + "*")) / 1e6


def measure_reading(workspace: Workspace, store: Store) -> bool:
    history = Archive(workspace, store).history
    if history.sessions(SessionFilter(), 1):
        sys.exit(f"{store.name} is not empty")
    fill(workspace, store)
    # On a server this is the vacuum that would otherwise come in the middle of the measuring.
    store.reclaim(rewrite=store.is_shared)
    assert all(history.search(Query(text), 50) for text in list(SEARCHES.values())[:-1])
    work: dict[str, Callable[[], object]] = {
        "list the latest 50 sessions": lambda: history.sessions(SessionFilter(), 50),
        "open the last 100 entries of 10,000": lambda: list(history.find("s000").entries(9_901)),
        **{f"search for {name}": lambda text=text: history.search(Query(text), 50) for name, text in SEARCHES.items()},
    }
    print(f"{sum(SESSION_SIZES):,} entries in {megabytes(store):.0f} MB (target: {TARGET_MS} ms each)")
    times = {name: median_ms(one) for name, one in work.items()}
    for name, ms in times.items():
        print(f"{ms:8.1f} ms  {name}")
    return max(times.values()) < TARGET_MS


def measure_recording(workspace: Workspace, store: Store) -> bool:
    recorder = Recorder(store, workspace)
    ref, messages, seconds = SessionRef("s", "s", workspace.project), [], []
    for turn, text in zip(range(100), passages(10_000), strict=False):
        answer = {"role": "assistant", "content": [{"type": "text", "text": f"Answer {turn}."}]}
        messages += [{"role": "user", "content": text}]
        body = {"model": "m", "messages": list(messages)}
        exchange = Exchange(ref, "anthropic", "/v1/messages", Purpose.TURN, time.time(), request=body)
        exchange.reply, exchange.http_status, exchange.finished_at = [answer], 200, time.time()
        started = time.process_time()
        recorder.begin(exchange)
        recorder.finish(exchange)
        seconds.append(time.process_time() - started)
        messages.append(answer)
    print(f"1 MB resent over 100 turns (target: {TARGET_MB} MB)")
    print(f"{megabytes(store):8.1f} MB  on disk, with records, index and log")
    print(f"{statistics.median(seconds[-10:]) * 1000:8.1f} ms  of the recording thread's CPU for one of the last turns")
    return megabytes(store) < TARGET_MB


def main(url: str = "") -> int:
    met = []
    for measure in (measure_reading,) if url else (measure_recording, measure_reading):
        with tempfile.TemporaryDirectory() as folder:
            os.environ.clear()
            os.environ.update(HOME=folder, COATCHECK_HOME=f"{folder}/state", COATCHECK_STORE_URL=url)
            (project := Path(folder, "project")).mkdir()
            with open_workspace(project) as workspace:
                store = open_store(workspace)
                met.append(measure(workspace, store))
                store.close()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
