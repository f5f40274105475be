"""The agents that the viewer can start, and the sessions that it can continue."""

import os
from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct

from coatcheck.history.native.locating import is_kept_by_agent
from coatcheck.history.opening import Archive
from coatcheck.model.errors import CoatcheckError, LaunchError
from coatcheck.model.profiles import Setup
from coatcheck.project.workspace import Workspace
from coatcheck.sessions.driven.bindings import check_not_open, read_binding
from coatcheck.sessions.driven.live import LiveSession, SessionError
from coatcheck.sessions.driven.obstacles import NotContinuableError, ObstacleKind
from coatcheck.sessions.profiles.saved import Profiles
from coatcheck.sessions.profiles.setups import check_program, choose_setup, instances
from coatcheck.viewer.chats import Start


class StartableAgent(Struct):
    """An agent or an instance."""

    name: str
    profiles: list[str]
    is_installed: bool


class Obstacle(Struct):
    kind: ObstacleKind
    message: str


def startable(workspace: Workspace) -> list[StartableAgent]:
    found = {name: StartableAgent(name, [], _is_installed(workspace, name)) for name in instances(workspace.settings)}
    profiles = Profiles(workspace.home)
    for name in profiles.names():
        # One broken profile should not take the page down. `profile show` says what is wrong with it.
        with suppress(CoatcheckError, KeyError):
            found[profiles.read(name).instance].profiles.append(name)
    return list(found.values())


def _is_installed(workspace: Workspace, name: str) -> bool:
    try:
        check_program(choose_setup(workspace.settings, workspace.home, name, None, workspace.project.root), os.environ)
    except CoatcheckError as error:
        # Any other fault of an instance is told when it is started.
        return not isinstance(error, LaunchError)
    return True


def check_agent(workspace: Workspace, agent: str | None) -> None:
    """Unlike a command, the page cannot name a program by its path."""
    if agent not in instances(workspace.settings):
        raise SessionError(f"choose an agent from {', '.join(instances(workspace.settings))}")


def obstacle_to(archive: Archive, session_id: str) -> Obstacle | None:
    """It makes the checks of a start, and foresees what the agent itself would refuse."""
    workspace = archive.workspace
    try:
        session, setup = read_binding(workspace, archive.store, session_id, None, None, workspace.project.root)
        check_not_open(workspace.home, session.id, own_openings=0)
        check_program(setup, os.environ)
        if not _may_resume(archive, session.id, setup):
            raise NotContinuableError("no-transcript", "the agent does not have this session")
    except NotContinuableError as error:
        return Obstacle(error.kind, str(error))
    except CoatcheckError as error:
        return Obstacle("no-agent" if isinstance(error, LaunchError) else "other", str(error))
    return None


def _may_resume(archive: Archive, session_id: str, setup: Setup) -> bool:
    session = archive.history.find(session_id).session
    if not session.counts.turns:  # An agent saves a session with its first message.
        return False
    # A command of the user's own may keep the transcripts anywhere.
    return bool(setup.instance.command) or is_kept_by_agent(archive.workspace, archive.store, session)


async def start_chat(workspace: Workspace, upstreams: Mapping[str, str], start: Start) -> LiveSession:
    # This brings the gateway with it, which a viewer that only reads does not need.
    from coatcheck.sessions.driven.starting import Opening, start_session

    if not workspace.settings.history.enabled:
        raise SessionError("the chat is read from history, so it needs history.enabled = true")
    if start.agent is not None or start.session is None:
        check_agent(workspace, start.agent)
    return await start_session(workspace, Opening(start.agent, start.profile, start.session, start.approval, upstreams))
