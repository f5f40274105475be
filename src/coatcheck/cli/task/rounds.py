"""`task send`, `report` and `wait`."""

import math
from typing import Annotated

import typer

from coatcheck.cli.common import JsonFlag, notice
from coatcheck.cli.task.common import TaskId, opened, print_progress, text_or_input
from coatcheck.tasks.rounds import FINISHED, Status, TaskError, status_named
from coatcheck.tasks.texts import counting_number
from coatcheck.tasks.views import Progress

TIMED_OUT = 1


def send(
    typed_id: TaskId,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="64 KiB at most. - reads standard input.")],
    as_json: JsonFlag = False,
) -> None:
    """Send the implementer an instruction, which starts a new round."""
    instruction = text_or_input(text)
    with opened() as tasks:
        print_progress(tasks.writer.send(tasks.reader.find(typed_id), instruction), as_json)


def report(
    typed_id: TaskId,
    round_number: Annotated[str, typer.Argument(metavar="ROUND", help="The number that `send` gave.")],
    status: Annotated[
        str, typer.Argument(metavar="STATUS", help="WORKING, DONE, REVIEWING, APPROVED, CHANGES_REQUESTED or FAILED.")
    ],
    summary: Annotated[str, typer.Argument(metavar="[SUMMARY]", help="- reads standard input.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Report on the current round, for either slot."""
    receipt = counting_number(round_number, "round"), status_named(status), text_or_input(summary)
    with opened() as tasks:
        print_progress(tasks.writer.report(tasks.reader.find(typed_id), *receipt), as_json)


def wait(
    typed_id: TaskId,
    statuses: Annotated[
        list[str] | None, typer.Option("--status", metavar="STATUS", help="Wait for this status. May be repeated.")
    ] = None,
    after: Annotated[int | None, typer.Option(metavar="REVISION", help="Wait for a revision above this one.")] = None,
    timeout: Annotated[float | None, typer.Option(min=0, metavar="SECONDS", help="Then give up, and exit 1.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Wait for a task. By default, until its round is approved, sent back or failed."""
    by_default = {*FINISHED, Status.CHANGES_REQUESTED} if after is None else set(Status)
    wanted = {status_named(status) for status in statuses or ()} or by_default
    with opened() as tasks:
        task_id = tasks.reader.find(typed_id)
        first = tasks.reader.view(task_id)
        if first.mode == "custom" and after is None:
            raise TaskError("a custom task has no rounds to wait for")
        seen = first.revision if after is None else after

        def has_come(now: Progress) -> bool:
            if now.revision <= seen:
                return after is None and now.status in wanted
            # A status may come and go between two looks.
            events = tasks.reader.view(task_id).events
            return bool(wanted & {now.status, *(event.new_status for event in events if event.revision > seen)})

        in_time = tasks.reader.wait(task_id, has_come, math.inf if timeout is None else timeout)
        print_progress(tasks.reader.progress(task_id), as_json)
    if not in_time:
        notice("the time ran out")
        raise typer.Exit(TIMED_OUT)
