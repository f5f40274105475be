"""The agents that the viewer can start."""

from collections.abc import Mapping
from contextlib import suppress

from coatcheck.model.errors import CoatcheckError
from coatcheck.project.workspace import Workspace
from coatcheck.sessions.driven.live import LiveSession, SessionError
from coatcheck.sessions.profiles.saved import Profiles
from coatcheck.sessions.profiles.setups import instances
from coatcheck.viewer.chats import Start


def startable(workspace: Workspace) -> dict[str, list[str]]:
    """Each instance, with its profiles."""
    found: dict[str, list[str]] = {name: [] for name in instances(workspace.settings)}
    profiles = Profiles(workspace.home)
    for name in profiles.names():
        # One broken profile should not take the page down. `profile show` says what is wrong with it.
        with suppress(CoatcheckError):
            found.get(profiles.read(name).instance, []).append(name)
    return found


async def start_chat(workspace: Workspace, upstreams: Mapping[str, str], start: Start) -> LiveSession:
    # A driven session has a gateway, which has a viewer, which leads here.
    from coatcheck.sessions.driven.starting import Opening, start_session

    if not workspace.settings.history.enabled:
        raise SessionError("the chat is read from history, so it needs history.enabled = true")
    # Unlike `ask`, the page cannot name a program by its path.
    if (start.agent is not None or start.session is None) and start.agent not in instances(workspace.settings):
        raise SessionError(f"choose an agent from {', '.join(instances(workspace.settings))}")
    return await start_session(workspace, Opening(start.agent, start.profile, start.session, start.approval, upstreams))
