"""`task show` and `list`."""

from typing import Annotated

import typer

from coatcheck.cli.common import JsonFlag, notice, print_json, print_table
from coatcheck.cli.reading import Limit, counted, one_line, say, when
from coatcheck.cli.task.common import TaskId, marked_line, opened, standing
from coatcheck.tasks.rounds import TaskError
from coatcheck.tasks.texts import counting_number
from coatcheck.tasks.views import ListedTask, SlotView, Task


def show(
    typed_id: TaskId,
    page: Annotated[
        str | None, typer.Option("--history-page", metavar="N", help="Show a page of older events. 1 is the oldest.")
    ] = None,
    whole: Annotated[
        str | None, typer.Option("--round", metavar="N", help="Show only this round's instruction and reports, whole.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show where a task stands, and its recent events."""
    if whole is not None:
        if page is not None:
            raise TaskError("pass either --round or --history-page")
        _show_round(typed_id, counting_number(whole, "round"), as_json)
        return
    number = None if page is None else counting_number(page, "page")
    with opened() as tasks:
        task = tasks.reader.view(tasks.reader.find(typed_id), number)
    if as_json:
        print_json(task)
    else:
        _print_task(task)


def list_tasks(
    archived: Annotated[bool, typer.Option("--archived", help="List the archived tasks instead.")] = False,
    search: Annotated[str, typer.Option(metavar="WORDS", help="Only tasks with all of these in their texts.")] = "",
    limit: Limit = 1000,
    as_json: JsonFlag = False,
) -> None:
    """List this project's tasks, the most recently changed first."""
    with opened() as tasks:
        found = tasks.reader.listed(limit, archived=archived, search=search)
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
                    _planning(task) or (task.status if task.mode == "default" else task.mode),
                    task.health,
                    one_line(task.title),
                ]
                for task in found
            ],
        )
    elif search:
        notice("no task has all of those words")
    else:
        notice("no task is archived" if archived else "this project has no tasks. `coatcheck task create` makes one")


def _show_round(typed_id: str, number: int, as_json: bool) -> None:
    with opened() as tasks:
        events = tasks.reader.round(tasks.reader.find(typed_id), number)
    if as_json:
        print_json(events)
        return
    for event in events:
        say(f"{event.new_status}  {event.slot}  {when(event.time)}", bold=True)
        say(event.summary + "\n" * bool(event.summary))


def _planning(task: ListedTask) -> str | None:
    """Before the first round, the status does not tell whether the planner is at work, or has failed."""
    session = task.slots[0].session
    if task.mode == "default" and not task.round and session and session.state in ("running", "failed"):
        return "planning" if session.state == "running" else "planning failed"
    return None


def _print_task(task: Task) -> None:
    say(f"{task.id}  {task.title}", bold=True)
    where = standing(task) if task.mode == "default" else "A custom task."
    if planning := _planning(task):
        where = f"{planning.capitalize()}. {where}"
    say(f"{where} Health: {task.health}." + (f" Archived {when(task.archived_at)}." if task.archived_at else ""))
    if task.branch:
        say(f"  branch {task.branch}, in {task.folder}")
    for slot in task.slots:
        say(f"  {slot.name}: {_occupant(slot)}" + (f", profile {slot.profile}" if slot.profile else ""))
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
            [[e.revision, e.round, when(e.time), e.slot, e.new_status, marked_line(e)] for e in task.events],
        )
    if any(event.is_cut for event in task.events):
        say("\n`--round N` shows a round's texts whole.", dim=True)
    if previous := task.history.previous_page:
        say(f"\n{counted(previous, 'older page')}: `--history-page {previous}` shows the one before these.", dim=True)


def _occupant(slot: SlotView) -> str:
    if (session := slot.session) is None:
        return f"{slot.agent}, not attached" if slot.agent else "not attached"
    if not session.available:
        return "its session is unavailable"
    code = "" if session.exit_code is None else f" with code {session.exit_code}"
    state = "waiting for an approval or answer" if session.activity == "waiting" else session.state
    return f"{session.agent}, {state}{code}" + (f", session {session.id}" if session.id else "")
