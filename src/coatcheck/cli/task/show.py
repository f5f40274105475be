"""`task show` and `list`."""

from typing import Annotated

import typer

from coatcheck.cli.common import JsonFlag, notice, print_json, print_table
from coatcheck.cli.reading import Limit, counted, one_line, say, when
from coatcheck.cli.task.common import TaskId, opened, standing
from coatcheck.tasks.texts import counting_number
from coatcheck.tasks.views import SlotView, Task


def show(
    typed_id: TaskId,
    page: Annotated[
        str | None, typer.Option("--history-page", metavar="N", help="Show a page of older events. 1 is the oldest.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show where a task stands, and its recent events."""
    number = None if page is None else counting_number(page, "page")
    with opened() as tasks:
        task = tasks.reader.view(tasks.reader.find(typed_id), number)
    if as_json:
        print_json(task)
    else:
        _print_task(task)


def list_tasks(
    archived: Annotated[bool, typer.Option("--archived", help="List the archived tasks instead.")] = False,
    limit: Limit = 1000,
    as_json: JsonFlag = False,
) -> None:
    """List this project's tasks, the most recently changed first."""
    with opened() as tasks:
        found = tasks.reader.listed(limit, archived=archived)
    if as_json:
        print_json(found)
    elif found:
        print_table(
            ["ID", "CHANGED", "ROUND", "STATUS", "HEALTH", "TITLE"],
            [
                [
                    task.id,
                    when(task.updated_at),
                    task.round or "-",
                    task.status if task.mode == "default" else task.mode,
                    task.health,
                    one_line(task.title),
                ]
                for task in found
            ],
        )
    else:
        notice("no task is archived" if archived else "this project has no tasks. `coatcheck task create` makes one")


def _print_task(task: Task) -> None:
    say(f"{task.id}  {task.title}", bold=True)
    where = standing(task) if task.mode == "default" else "A custom task."
    say(f"{where} Health: {task.health}." + (f" Archived {when(task.archived_at)}." if task.archived_at else ""))
    for slot in task.slots:
        say(f"  {slot.name}: {_occupant(slot)}")
    prompts = {
        f"Prompt of {name}" if task.mode == "custom" else "Goal": prompt for name, prompt in task.prompts.items()
    }
    for heading, text in {**prompts, "Instruction": task.instruction, "Summary": task.summary}.items():
        if text:
            say(f"\n{heading}", bold=True)
            say(text)
    if task.events:
        say()
        print_table(
            ["REVISION", "ROUND", "TIME", "SLOT", "STATUS", "SUMMARY"],
            [[e.revision, e.round, when(e.time), e.slot, e.new_status, e.summary] for e in task.events],
        )
    if previous := task.history.previous_page:
        say(f"\n{counted(previous, 'older page')}: `--history-page {previous}` shows the one before these.", dim=True)


def _occupant(slot: SlotView) -> str:
    if (session := slot.session) is None:
        return f"{slot.agent}, not attached" if slot.agent else "not attached"
    if not session.available:
        return "its session is unavailable"
    code = "" if session.exit_code is None else f" with code {session.exit_code}"
    return f"{session.agent}, {session.state}{code}" + (f", session {session.id}" if session.id else "")
