"""Which session a driven agent opens. A binding is frozen: its instance, profile, folder and native id never move."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from coatcheck.history.frozen import freeze, read_frozen
from coatcheck.history.reader import History
from coatcheck.history.recording import spooling
from coatcheck.history.recording.annotations import Opened
from coatcheck.history.stores import open_store
from coatcheck.model.profiles import Setup
from coatcheck.model.sessions import SessionRef, native_session_id
from coatcheck.project.workspace import Workspace
from coatcheck.sessions.driven.live import SessionError
from coatcheck.sessions.driven.obstacles import NotContinuableError
from coatcheck.sessions.foreground.claims import open_in_terminals
from coatcheck.sessions.generation import live_generations
from coatcheck.sessions.profiles.setups import choose_setup, name_agent
from coatcheck.store.database import Store


def find_binding(
    workspace: Workspace, typed: str, agent: str | None, profile_name: str | None, folder: Path
) -> tuple[SessionRef, Setup]:
    """The session to continue. `agent` and `profile_name`, where given, must be what it is bound to."""
    _require_history(workspace)
    with closing(open_store(workspace)) as store:
        spooling.deliver_waiting(workspace, store)
        return read_binding(workspace, store, typed, agent, profile_name, folder)


def read_binding(
    workspace: Workspace, store: Store, typed: str, agent: str | None, profile_name: str | None, folder: Path
) -> tuple[SessionRef, Setup]:
    """As `find_binding`, from a store that is open."""
    _require_history(workspace)
    session_id = History(store, workspace).find(typed).session.id
    with store.reading() as db:
        frozen = read_frozen(db, session_id)
    if frozen is None:
        raise SessionError(f"session {session_id} has been deleted")
    session, setup = frozen.session, frozen.setup
    if session.project.path != workspace.project.path:
        raise NotContinuableError(
            "other-project", f"session {session_id} belongs to another project: {session.project.path}"
        )
    if session.parent_id:
        raise NotContinuableError(
            "not-an-agents", f"session {session_id} is a sub-agent's. Continue its parent, {session.parent_id}"
        )
    if not session.adapter or session_id != native_session_id(session.adapter, session.native_id or ""):
        raise NotContinuableError(
            "not-an-agents", f"session {session_id} is not bound to a session of an agent, so none can continue it"
        )
    instance = setup.profile.instance if setup else session.instance or session.adapter
    if agent and (name := name_agent(workspace.settings, agent)[0]) not in (instance, session.adapter):
        raise SessionError(f"session {session_id} belongs to {instance}, not {name}")
    if setup is None:
        setup = choose_setup(workspace.settings, workspace.home, agent or instance, profile_name, folder)
        if setup.instance.adapter != session.adapter or instance not in (setup.profile.instance, session.adapter):
            raise SessionError(f"session {session_id} belongs to {instance}, not {setup.profile.instance}")
    elif profile_name not in (None, setup.profile_name):
        bound = f"profile {setup.profile_name}" if setup.profile_name else "the default profile"
        raise SessionError(f"session {session_id} is bound to {bound}. Leave out --profile, or start a new session")
    if not Path(setup.folder).resolve().is_relative_to(workspace.project.root) or not Path(setup.folder).is_dir():
        raise NotContinuableError(
            "other-folder", f"session {session_id} works in {setup.folder}, which is not in this working tree"
        )
    return session, setup


def check_not_open(home: Path, session_id: str, own_openings: int) -> None:
    """Two agents must not write one transcript."""
    if len(live_generations(home, [session_id])) > own_openings:
        raise NotContinuableError("open", f"session {session_id} is open already")
    if session_id in open_in_terminals(home):
        advice = "under `coatcheck run`. Leave it there first"
        raise NotContinuableError("in-terminal", f"session {session_id} is open already, {advice}")


def _require_history(workspace: Workspace) -> None:
    if not workspace.settings.history.enabled:
        raise NotContinuableError("history-off", "a session cannot be continued while history.enabled is false")


def bind(workspace: Workspace, setup: Setup, native_id: str, resumed: SessionRef | None, *, is_new: bool) -> SessionRef:
    """`native_id` is the agent's word, so it may be one that belongs to another binding."""
    adapter = setup.instance.adapter
    session_id = native_session_id(adapter, native_id)
    session = SessionRef(session_id, session_id, workspace.project, None, adapter, setup.profile.instance, native_id)
    if resumed and resumed.id != session_id:
        raise SessionError(f"{adapter} opened another session in place of {resumed.id}")
    if workspace.settings.history.enabled and workspace.settings.store.url:
        spooling.add_annotation(workspace, session, Opened(setup))
    elif workspace.settings.history.enabled:
        with closing(open_store(workspace)) as store, store.writing() as db:
            if is_new and read_frozen(db, session_id):
                raise SessionError(f"{adapter} gave a new session the native id of session {session_id}")
            freeze(db, session, setup, workspace.storage_masker(workspace.project, session_id))
    return replace(session, scope=resumed.scope) if resumed else session
