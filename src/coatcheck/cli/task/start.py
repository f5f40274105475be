"""`task start`."""

from typing import Annotated

import typer

from coatcheck.cli.ask import ApproveOption
from coatcheck.cli.common import JsonFlag, UpstreamOption, parse_upstreams
from coatcheck.cli.task.common import ImplementerOption, PlannerOption, TaskId
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER, TaskError
from coatcheck.tasks.views import Task


def start(
    typed_id: TaskId,
    planner: PlannerOption = None,
    implementer: ImplementerOption = None,
    upstream: UpstreamOption = None,
    approve: ApproveOption = "ask",
    max_rounds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop after N rounds. By default, tasks.max_rounds.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Drive both agents from where the task stands. Exits 1 unless the work is approved."""
    from coatcheck.cli.following import tell
    from coatcheck.cli.task.commentary import Commentary
    from coatcheck.project.workspace import open_workspace
    from coatcheck.sessions.driven.starting import Opening
    from coatcheck.sessions.posix import exit_like
    from coatcheck.tasks.opening import open_tasks

    upstreams = parse_upstreams(upstream)
    with open_workspace(notify=tell) as workspace, open_tasks(workspace) as tasks:
        task = tasks.reader.view(tasks.reader.find(typed_id))
        agents = _default_agents(task, planner, implementer) if task.mode == "default" else _custom_agents(task)
        if task.mode == "custom" and (planner or implementer or max_rounds):
            raise TaskError("a custom task has no planner, implementer or rounds")
        openings = {slot: Opening(agent, approval=approve, upstreams=upstreams) for slot, agent in agents.items()}
        commentary = Commentary(workspace, tasks, task, openings)
        code = commentary.run(max_rounds or workspace.settings.tasks.max_rounds, as_json)
    exit_like(code)


def _default_agents(task: Task, planner: str | None, implementer: str | None) -> dict[str, str | None]:
    agents = {PLANNER: planner or task.slots[0].agent, IMPLEMENTER: implementer or task.slots[1].agent}
    options = {PLANNER: "--planner AGENT", IMPLEMENTER: "--implementer AGENT"}
    if missing := [options[slot] for slot, agent in agents.items() if not agent]:
        raise TaskError(f"the task does not say which agents to start: pass {' and '.join(missing)}")
    return agents


def _custom_agents(task: Task) -> dict[str, str | None]:
    """A slot without a prompt has nothing to do, and stays free for `run --task`."""
    if not task.prompts:
        raise TaskError(f"no slot has a prompt. Attach an agent with `coatcheck run --task {task.id} --slot S`")
    return {slot.name: slot.agent for slot in task.slots if slot.name in task.prompts}
