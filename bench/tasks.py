"""Reading a task and reporting on it, at 100 events and at 100,000. Run it with `python -m bench.tasks`.

Times are medians of CPU time, taken in turns. Steps are SQLite's own count of instructions, which no load moves.
"""

import itertools
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy import Engine, event

from coatcheck.history.stores import open_store
from coatcheck.project.workspace import open_workspace
from coatcheck.tasks import rows
from coatcheck.tasks.opening import Tasks
from coatcheck.tasks.reader import PAGE_SIZE
from coatcheck.tasks.rounds import PLANNER, Status
from coatcheck.tasks.views import Event

SMALL = 100
# Just over 100,000, so that both views hold the same number of recent events.
LARGE = SMALL + 781 * PAGE_SIZE
REPEATS = 200
TOLERANCE = 1.25


def filled(stack: ExitStack, folder: Path, count: int) -> dict[str, Callable[[], object]]:
    """The operations on a store of its own, whose one task has this many events."""
    os.environ["COATCHECK_HOME"] = str(folder / "state")
    (folder / "project").mkdir(parents=True)
    workspace = stack.enter_context(open_workspace(folder / "project"))
    store = stack.enter_context(closing(open_store(workspace)))
    tasks = Tasks(workspace, store, workspace.project)
    task_id, edits = tasks.writer.create("A long job"), itertools.count()
    sends = [Event(n, n, time.time(), PLANNER, Status.SENT, Status.SENT, f"Step {n:06}") for n in range(1, count + 1)]
    with store.writing() as db:
        rows.change(db, rows.load(db, workspace.project, task_id), sends, status="SENT", round=count, revision=count)

    def whole_round() -> None:
        tasks.writer.report(task_id, tasks.writer.send(task_id, "Go on").round, Status.DONE, "Finished")

    return {
        "poll": lambda: tasks.reader.progress(task_id),
        "list": lambda: tasks.reader.listed(100),
        "show": lambda: tasks.reader.view(task_id),
        "report a new summary": lambda: tasks.writer.report(task_id, count, Status.WORKING, f"At {next(edits)}"),
        "send, then report DONE": whole_round,
    }


def milliseconds(operation: Callable[[], object]) -> float:
    start = time.process_time()
    operation()
    return (time.process_time() - start) * 1000


def steps(operation: Callable[[], object]) -> int:
    counted, drivers = [], []

    def count_on(db) -> None:  # noqa: ANN001
        drivers.append(db.connection.driver_connection)
        drivers[-1].set_progress_handler(lambda: counted.append(1), 1)

    event.listen(Engine, "engine_connect", count_on)
    operation()
    event.remove(Engine, "engine_connect", count_on)
    for driver in drivers:
        driver.set_progress_handler(None, 1)
    return len(counted)


def main() -> int:
    grew = []
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        os.environ.clear()
        os.environ["HOME"] = scratch
        small, large = (filled(stack, Path(scratch, str(count)), count) for count in (SMALL, LARGE))
        print(f"{'':24}{f'{SMALL:,} events':>22}{f'{LARGE:,} events':>22}")
        for name in small:
            pair = small[name], large[name]
            samples = [[milliseconds(operation) for operation in pair] for _ in range(REPEATS)]
            times = [statistics.median(column) for column in zip(*samples, strict=True)]
            work = [steps(operation) for operation in pair]
            print(f"{name:24}" + "".join(f"{ms:7.2f} ms{n:6} steps" for ms, n in zip(times, work, strict=True)))
            if times[1] > times[0] * TOLERANCE or work[1] > work[0] * TOLERANCE:
                grew.append(name)
    print(f"Grew with history: {', '.join(grew) or 'nothing'}")
    return bool(grew)


if __name__ == "__main__":
    sys.exit(main())
