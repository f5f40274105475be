"""`task start`."""

from typing import Annotated

import typer

from coatcheck.cli.ask import ApproveOption
from coatcheck.cli.common import JsonFlag, UpstreamOption, parse_upstreams
from coatcheck.cli.task.common import ImplementerOption, PlannerOption, ProfilesOption, TaskId, slot_profiles
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER, TaskError


def start(
    typed_id: TaskId,
    planner: PlannerOption = None,
    implementer: ImplementerOption = None,
    profile: ProfilesOption = None,
    worktree: Annotated[
        bool, typer.Option("--worktree", help="Work in a git worktree and on a branch of the task's own.")
    ] = False,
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
    from coatcheck.tasks.seats import choose_openings

    upstreams = parse_upstreams(upstream)
    with open_workspace(notify=tell) as workspace, open_tasks(workspace) as tasks:
        task = tasks.reader.view(tasks.reader.find(typed_id))
        if task.mode == "custom" and (planner or implementer or max_rounds):
            raise TaskError("a custom task has no planner, implementer or rounds")
        agents = {slot: agent for slot, agent in ((PLANNER, planner), (IMPLEMENTER, implementer)) if agent}
        shared = Opening(approval=approve, upstreams=upstreams)
        openings = choose_openings(workspace, task, agents, slot_profiles(profile, task.mode), shared)
        commentary = Commentary(workspace, tasks, task, openings)
        code = commentary.run(max_rounds or workspace.settings.tasks.max_rounds, worktree, as_json)
    exit_like(code)
