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
from coatcheck.sessions.profiles.equipping import instance_variables
from coatcheck.sessions.profiles.provisioning import Extras
from coatcheck.sessions.profiles.setups import choose_setup, instance_command
from coatcheck.tasks.duties import role_text
from coatcheck.tasks.links import Link
from coatcheck.tasks.opening import TaskAttachment
from coatcheck.tasks.rounds import TaskError
from coatcheck.tasks.views import Mode, Task


@dataclass(frozen=True, slots=True)
class Seat:
    link: Link
    session: LiveSession

    def departure(self) -> str | None:
        """Why it can take no turn, if it cannot."""
        if self.session.state == "idle":
            return None
        code = "" if self.session.exit_code is None else f", with exit code {self.session.exit_code}"
        return f"the {self.link.slot}'s session has ended{code}"


def check_seats(workspace: Workspace, task: Task, openings: Mapping[str, Opening]) -> None:
    """Refuses before any agent is started, rather than after the first."""
    for slot in task.slots:
        if (opening := openings.get(slot.name)) is None:
            continue
        if slot.session and slot.session.state == "running":
            raise TaskError(f"a session is running as {slot.name}. End it, or run `coatcheck task restart`")
        try:
            setup = choose_setup(workspace.settings, workspace.home, opening.agent or "", None, workspace.project.root)
        except ProfileError as error:
            advice = f"attach any other program with `coatcheck run --task {task.id} --slot {slot.name}`"
            raise TaskError(f"{error}, or {advice}") from None
        instance_command(setup.instance, {**os.environ, **instance_variables(setup, os.environ)})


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

    async def record_end() -> None:
        """At once, so that health shows an agent that dies while the other works."""
        await session.wait_closed()
        attachment.end("failed" if session.state == "failed" else "exited", session.exit_code)

    recording = asyncio.create_task(record_end())
    try:
        attachment.name_session(session.id)
        yield Seat(attachment.link, session)
    finally:
        await session.close()
        await recording
