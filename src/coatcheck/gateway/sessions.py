"""Which session a request belongs to."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from coatcheck.agents.thread_folders import ThreadFolders
from coatcheck.masking.vault_access import VaultAccess
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.sessions import (
    Caller,
    Project,
    Purpose,
    SessionRef,
    named_session_id,
    native_session_id,
    stable_id,
)
from coatcheck.project.visited import VisitedProjects

SESSION_HEADER = "x-coatcheck-session"

# How many messages one turn can add, and still be known as the next turn of its conversation.
_LOOK_BACK = 64
_SAMPLE = 200
# Agents move their cache markers, and write a text as a string or as a typed block.
_UNSTABLE_KEYS = ("cache_control", "type")

OnRequest = Callable[[SessionRef, Purpose], None]
"""Told of each request's session before the request is masked, on a worker thread."""


class SessionFinder:
    """Tells the session of each request that one gateway gets."""

    def __init__(
        self,
        project: Project,
        projects: VisitedProjects,
        vault: VaultAccess,
        adapter: str | None,
        *,
        launch_is_session: bool,
    ) -> None:
        """Under `serve` the launch is no conversation: each has its own history, and they share its placeholders."""
        self.adapter = adapter
        self.launch_native_id: str | None = None
        self.instance = adapter
        self.on_request: OnRequest | None = None
        self.thread_folders: ThreadFolders | None = None
        self._project, self._projects = project, projects
        self._vault = vault
        self._launch = secrets.token_hex(8)
        self._launch_is_session = launch_is_session
        self._continued: set[str] = set()

    @property
    def launch(self) -> SessionRef:
        return SessionRef(self._launch, self._launch, self._project, adapter=self.adapter, instance=self.instance)

    def presumed(self, headers: Mapping[str, str], caller: Caller | None) -> SessionRef:
        """By the headers alone, for a request whose body cannot be read."""
        adapter, native_id = (caller.adapter, caller.parent_native_id or caller.native_id) if caller else (None, None)
        if name := headers.get(SESSION_HEADER):
            session = named_session_id(self._project, name)
        elif adapter and native_id:
            session = native_session_id(adapter, native_id)
        else:
            return self.launch
        return SessionRef(session, session, self._project, None, adapter, self.instance or adapter, native_id)

    def resolve(
        self, headers: Mapping[str, str], caller: Caller | None, messages: list[JsonObject], purpose: Purpose
    ) -> SessionRef:
        adapter = caller.adapter if caller else self.adapter
        native_id = (caller and caller.native_id) or self.launch_native_id
        folder = self._folder_of(caller)
        project = self._projects.visit(folder) if folder else self._project
        named = named_session_id(project, name) if (name := headers.get(SESSION_HEADER)) else None
        parent = None
        if caller and caller.native_id and caller.parent_native_id:
            session = native_session_id(caller.adapter, caller.native_id)
            parent = named or native_session_id(caller.adapter, caller.parent_native_id)
            scope = self._scope_of_child(session, parent)
        elif named:
            session = scope = named
        elif adapter and native_id:
            session = scope = native_session_id(adapter, native_id)
        else:
            session, scope = self._by_conversation(messages, purpose)
        found = SessionRef(session, scope, project, parent, adapter, self.instance or adapter, native_id)
        if folder:
            self._projects.place_session(found, folder)
        if self.on_request:
            self.on_request(found, purpose)
        return found

    def _folder_of(self, caller: Caller | None) -> Path | None:
        if not self.thread_folders:
            return None
        # A request may name the wrong conversation, or none, so the secrets of all of them must be known by now.
        for folder in self.thread_folders.folders:
            self._projects.visit(folder)
        return self.thread_folders.folder_of(*((caller.native_id, caller.parent_native_id) if caller else ()))

    def _scope_of_child(self, child: str, parent: str) -> str:
        links = self._vault.links([child, parent])
        scope = links.get(parent, parent)
        if links.get(child) != scope:
            self._vault.link(child, scope)
        return scope

    def _by_conversation(self, messages: list[JsonObject], purpose: Purpose) -> tuple[str, str]:
        spoken = [message for message in messages if message.get("role") not in ("system", "developer")]
        marks = self._marks(spoken)
        # An opening message proves nothing by itself, since many conversations begin alike.
        links = self._vault.links(marks) if len(spoken) > 1 else {}
        if earlier := next((links[mark] for mark in marks if mark in links), None):
            session, _, scope = earlier.partition(" ")
            self._continued.add(session)
        elif self._launch_is_session or not marks or purpose is not Purpose.TURN:
            session = scope = self._launch
        else:
            session, scope = stable_id(self._launch, marks[0]), self._launch
            # The same opening is a retry only until its conversation has gone on.
            while session in self._continued:
                session = stable_id(session)
        if marks and purpose is Purpose.TURN:
            self._vault.link(marks[0], f"{session} {scope}")
        return session, scope

    def _marks(self, messages: list[JsonObject]) -> list[str]:
        """A digest of the conversation as it stood after each of its last messages, the latest first."""
        first = max(0, len(messages) - _LOOK_BACK)
        samples = {at: "\0".join(_samples(messages[at])) for at in {0, *range(first, len(messages))} if messages}
        return [
            self._vault.digest("conversation", f"{at}\0{samples[0]}\0{samples[at]}")
            for at in reversed(range(first, len(messages)))
        ]


def _samples(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield f"{len(value)}:{value[:_SAMPLE]}{value[-_SAMPLE:]}"
    elif isinstance(value, list):
        for item in value:
            yield from _samples(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in _UNSTABLE_KEYS:
                yield from _samples(item)
