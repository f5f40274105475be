"""`task create`, `restart`, `archive`, `clear` and `import`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from coatcheck.cli.common import JsonFlag, notice, print_json, print_table
from coatcheck.cli.reading import YesFlag, confirm, counted
from coatcheck.cli.task.common import (
    ImplementerOption,
    PlannerOption,
    ProfilesOption,
    TaskId,
    no_option,
    opened,
    print_progress,
    slot_profiles,
    text_or_input,
)
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER, TaskError
from coatcheck.tasks.views import Mode, Slot

SOME_SKIPPED = 1


def create(
    title: Annotated[str, typer.Argument(metavar="TITLE")],
    goal: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="What the planner works from, if not TITLE. - reads standard input."),
    ] = None,
    planner: PlannerOption = None,
    implementer: ImplementerOption = None,
    custom: Annotated[
        list[str] | None, typer.Option("--slot", metavar="NAME=AGENT", help="Twice, for a custom task with no rounds.")
    ] = None,
    prompts: Annotated[
        list[str] | None, typer.Option("--prompt", metavar="NAME=TEXT", help="What a custom slot's agent is told.")
    ] = None,
    profile: ProfilesOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a task, and print its id."""
    if (custom or prompts) and (planner or implementer or goal):
        raise TaskError("a task takes either --goal, --planner and --implementer, or --slot and --prompt")
    if custom or prompts:
        slots = _custom_slots(custom or [], prompts or [])
    else:
        slots = [Slot(PLANNER, planner, text_or_input(goal or "").strip()), Slot(IMPLEMENTER, implementer)]
    mode: Mode = "custom" if custom else "default"
    profiles = slot_profiles(profile, mode)
    if not profiles.keys() <= set(names := [slot.name for slot in slots]):
        raise TaskError(f"the task's slots are {' and '.join(names)}")
    slots = [replace(slot, profile=profiles.get(slot.name) or None) for slot in slots]
    with opened() as tasks:
        task_id = tasks.create(no_option(title), mode, slots)
        if as_json:
            print_json(tasks.reader.view(task_id))
        else:
            print(task_id)


def restart(typed_id: TaskId, as_json: JsonFlag = False) -> None:
    """End a task's two sessions, so that new ones can take their slots. The round stays where it is."""
    with opened() as tasks:
        print_progress(tasks.restart(tasks.reader.find(typed_id)), as_json, "Both slots are free. ")


def archive(typed_id: TaskId, as_json: JsonFlag = False) -> None:
    """End a task's sessions and hide it. Nothing is deleted."""
    with opened() as tasks:
        print_progress(tasks.archive(tasks.reader.find(typed_id)), as_json, "Archived. ")


def clear(
    typed_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="By default, all of this project's archived tasks.")
    ] = None,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Delete archived tasks for good, with their events. Their sessions' history stays."""
    with opened() as tasks:
        chosen = [tasks.reader.find(typed) for typed in typed_ids] if typed_ids else None
        confirm(f"Delete {', '.join(chosen or ['every archived task'])}?", yes or not sys.stdin.isatty())
        deleted = tasks.clear(chosen)
    if as_json:
        print_json({"deleted": deleted})
    else:
        print(f"Deleted {counted(len(deleted), 'task')}.")


def import_tasks(
    path: Annotated[
        Path | None, typer.Argument(metavar="[PATH]", help="By default, this project's .agent-bus/workspace-tasks.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Import the tasks of coordinate-agents into this project. Exits 1 if one had to be skipped."""
    with opened() as tasks:
        results = tasks.import_from(path)
    if as_json:
        print_json(results)
    else:
        print_table(["ID", "OUTCOME", "SOURCE"], [[each.id or "-", each.outcome, each.source] for each in results])
    for each in (skipped := [each for each in results if each.reason]):
        notice(f"skipped {each.source}: {each.reason}")
    if skipped:
        raise typer.Exit(SOME_SKIPPED)


def _custom_slots(agents: list[str], prompts: list[str]) -> list[Slot]:
    pairs = [option.partition("=")[::2] for option in agents]
    told = dict(option.partition("=")[::2] for option in prompts)
    if not all(agent for _, agent in pairs):
        raise TaskError("--slot takes NAME=AGENT, such as writer=claude")
    if len(told) < len(prompts) or not all(told.values()) or not told.keys() <= {name for name, _ in pairs}:
        raise TaskError("--prompt takes NAME=TEXT, once for a NAME that a --slot has")
    return [Slot(name, agent, told.get(name, "")) for name, agent in pairs]
