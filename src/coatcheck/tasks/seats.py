"""A driven session in its slot of a task."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from coatcheck.model.profiles import ProfileError
from coatcheck.project.workspace import Workspace
from coatcheck.sessions.driven.live import LiveSession
from coatcheck.sessions.driven.starting import Opening, start_session
from coatcheck.sessions.profiles.provisioning import Extras
from coatcheck.sessions.profiles.saved import Profiles
from coatcheck.sessions.profiles.setups import check_program, choose_setup, name_agent
from coatcheck.tasks.duties import role_text
from coatcheck.tasks.links import Link
from coatcheck.tasks.opening import TaskAttachment
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER, TaskError
from coatcheck.tasks.views import Mode, Task


@dataclass(slots=True)
class Seat:
    link: Link
    session: LiveSession
    has_failed: bool = False
    """Its agent lives, but has failed its turn or would not hand over."""

    def departure(self) -> str | None:
        """Why it can take no turn, if it cannot."""
        if self.session.state == "idle":
            return None
        code = "" if self.session.exit_code is None else f", with exit code {self.session.exit_code}"
        return f"the {self.link.slot}'s session has ended{code}"


def choose_openings(
    workspace: Workspace, task: Task, agents: Mapping[str, str], profiles: Mapping[str, str], shared: Opening
) -> dict[str, Opening]:
    """What to start in each slot. `agents` and `profiles` replace the task's own; an empty profile is none."""
    names = [slot.name for slot in task.slots]
    if not {*agents, *profiles} <= set(names):
        raise TaskError(f"the task's slots are {' and '.join(names)}")
    if task.mode == "custom" and not task.prompts:
        raise TaskError(f"no slot has a prompt. Attach an agent with `coatcheck run --task {task.id} --slot S`")
    openings = {}
    # A custom slot without a prompt has nothing to do, and stays free for `run --task`.
    for slot in (slot for slot in task.slots if task.mode == "default" or slot.name in task.prompts):
        profile = profiles.get(slot.name, slot.profile) or None
        agent = agents.get(slot.name) or slot.agent or (profile and Profiles(workspace.home).read(profile).instance)
        openings[slot.name] = replace(shared, agent=agent, profile=profile)
    options = {PLANNER: "--planner AGENT", IMPLEMENTER: "--implementer AGENT"}
    if missing := [options.get(slot, slot) for slot, opening in openings.items() if not opening.agent]:
        raise TaskError(f"the task does not say which agents to start: pass {' and '.join(missing)}")
    return openings


def check_seats(workspace: Workspace, task: Task, openings: Mapping[str, Opening]) -> None:
    """Refuses before any agent is started, rather than after the first."""
    for slot in task.slots:
        if (opening := openings.get(slot.name)) is None:
            continue
        if slot.session and slot.session.state == "running":
            raise TaskError(f"a session is running as {slot.name}. End it, or run `coatcheck task restart`")
        try:
            name_agent(workspace.settings, agent := opening.agent or "")
        except ProfileError as error:
            advice = f"attach any other program with `coatcheck run --task {task.id} --slot {slot.name}`"
            raise TaskError(f"{error}, or {advice}") from None
        setup = choose_setup(workspace.settings, workspace.home, agent, opening.profile, workspace.project.root)
        check_program(setup, os.environ)


@asynccontextmanager
async def take_seat(
    workspace: Workspace, attachment: TaskAttachment, opening: Opening, mode: Mode, last_round: int
) -> AsyncIterator[Seat]:
    # The other agent is prompted only once this one's turn has ended, so waiting for it would never end.
    tools = [tool for tool in attachment.tools(last_round) if tool.name != "task_wait"]
    extras = Extras(tools, role_text(mode, attachment.link.slot, is_driven=True), attachment.on_request)
    try:
        session = await start_session(workspace, replace(opening, extras=extras))
    except Exception:
        attachment.end("failed", None)
        raise
    seat = Seat(attachment.link, session)

    async def record_end() -> None:
        """At once, so that health shows an agent that dies while the other works."""
        await session.wait_closed()
        attachment.end("failed" if session.state == "failed" or seat.has_failed else "exited", session.exit_code)

    recording = asyncio.create_task(record_end())
    try:
        attachment.name_session(session.id)
        yield seat
    finally:
        await session.close()
        await recording
