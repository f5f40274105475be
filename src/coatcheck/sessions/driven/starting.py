"""Starting a live session: a generation, its gateway and bridge, the agent's process and its driver."""

import asyncio
import os
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from coatcheck.agents.contract import Invocation
from coatcheck.agents.drivers.contract import ApprovalMode, Driver, DriverError, DriverOptions
from coatcheck.agents.registry import ADAPTERS
from coatcheck.config.private_files import write_private
from coatcheck.gateway.hosting import HostedGateway, host_gateway
from coatcheck.history.recording.sinks import open_recorder
from coatcheck.model.bridge import SERVER_NAME, Bridge
from coatcheck.model.profiles import Setup
from coatcheck.model.sessions import SessionRef
from coatcheck.model.settings import OWN_VARIABLES
from coatcheck.project.workspace import Workspace
from coatcheck.sessions.driven.agent_process import AgentProcess
from coatcheck.sessions.driven.bindings import bind, check_not_open, find_binding
from coatcheck.sessions.driven.coming_reply import ComingReply
from coatcheck.sessions.driven.diagnostics import keep_diagnostics
from coatcheck.sessions.driven.environment import allowed_variables
from coatcheck.sessions.driven.live import LiveParts, LiveSession, SessionError, with_stderr_tail
from coatcheck.sessions.driven.turn_recorder import TurnRecorder
from coatcheck.sessions.generation import Generation, open_generation
from coatcheck.sessions.nesting import read_surroundings
from coatcheck.sessions.processes import MARK_VARIABLE
from coatcheck.sessions.profiles.equipping import instance_variables
from coatcheck.sessions.profiles.provisioning import Extras, provision
from coatcheck.sessions.profiles.setups import check_setup, choose_setup, instance_command
from coatcheck.sessions.routing import route_agent

SECONDS_TO_OPEN = 120.0

_SECONDS_TO_EXIT = 2.0

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Opening:
    """What to start: a new session of an agent, or one to continue."""

    agent: str | None = None
    """An adapter, an instance or a program's path. A session to continue needs none."""
    profile: str | None = None
    session: str | None = None
    """The id of one to continue, as the user typed it."""
    approval: ApprovalMode = "ask"
    upstreams: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None
    """Where a new session works. By default, the project's root."""
    extras: Extras = field(default_factory=Extras)


async def start_session(workspace: Workspace, opening: Opening) -> LiveSession:
    """Raises a `CoatcheckError`. A start that fails or is cancelled leaves nothing behind."""
    start = _Start(workspace, opening)
    try:
        return await start.run()
    except BaseException:
        await start.release()
        raise


class _Start:
    """Blocking steps run in threads, so that the other sessions of the event loop go on."""

    _setup: Setup
    _generation: Generation
    _recorder: TurnRecorder
    _gateway: HostedGateway
    _driver: Driver
    _bridge: Bridge | None

    def __init__(self, workspace: Workspace, opening: Opening) -> None:
        self._workspace, self._opening = workspace, opening
        self._hosted, self._running = ExitStack(), AsyncExitStack()
        self._running.push_async_callback(_in_thread, self._hosted.close)
        self._process: AgentProcess | None = None
        self._session: SessionRef | None = None

    async def run(self) -> LiveSession:
        words, env = await _in_thread(self._host)
        process = self._process = await AgentProcess.start(words, env, Path(self._setup.folder))
        self._running.push_async_callback(self._end_agent, process)
        self._generation.adopt(process.pid)
        native_id = await self._open(process)
        session_id = await self._bind(native_id, is_opening=True)
        parts = LiveParts(
            self._driver,
            process,
            self._generation,
            self._recorder,
            self._mask,
            self._mask_reply,
            self._bind,
            self.release,
        )
        return LiveSession(session_id, self._setup, parts)

    async def _bind(self, native_id: str, is_opening: bool = False) -> str:
        resumed, is_new = (self._session, not self._session) if is_opening else (None, False)
        session = await _in_thread(lambda: bind(self._workspace, self._setup, native_id, resumed, is_new=is_new))
        if self._bridge:
            self._bridge.bind_session(session.id, leaving=self._session.id if self._session else None)
        self._session = self._recorder.session = session
        self._generation.update(session_id=session.id)
        self._gateway.name_session(native_id)
        self._workspace.protection.surroundings.place_session(session.scope, Path(self._setup.folder))
        return session.id

    async def release(self) -> None:
        await self._running.aclose()

    def _host(self) -> tuple[tuple[str, ...], dict[str, str]]:
        """Everything but the process. Returns its words and its environment."""
        workspace, opening = self._workspace, self._opening
        # The folder goes last, which tells whoever is deleting the session that its history has been written.
        generation = self._generation = self._hosted.enter_context(open_generation(workspace.home))
        setup = self._setup = self._choose()
        check_setup(workspace.settings, setup.profile, setup.instance)
        surroundings = read_surroundings(os.environ)
        source = {name: value for name, value in surroundings.env.items() if name not in OWN_VARIABLES}
        program, invocation = self._invoke(source)

        recorder = self._hosted.enter_context(open_recorder(workspace))
        self._recorder = TurnRecorder(recorder)
        adapter, upstreams = setup.instance.adapter, {**surroundings.upstreams, **opening.upstreams}
        self._gateway = self._hosted.enter_context(
            host_gateway(workspace, upstreams, adapter=adapter, sink=self._recorder)
        )
        self._gateway.watch_requests(opening.extras.on_request)
        # The driver chooses the model.
        rest = structs.replace(setup, profile=structs.replace(setup.profile, model=None))
        invocation, self._bridge = self._hosted.enter_context(
            provision(workspace, generation, rest, opening.extras, invocation, source, self._is_running)
        )
        arguments, env = route_agent(workspace, adapter, invocation, self._gateway, upstreams)
        return (*program, *arguments), env | {MARK_VARIABLE: generation.record.id}

    def _choose(self) -> Setup:
        workspace, opening = self._workspace, self._opening
        folder = (opening.folder or workspace.project.root).resolve()
        if opening.session is None:
            return choose_setup(workspace.settings, workspace.home, opening.agent or "", opening.profile, folder)
        self._session, setup = find_binding(workspace, opening.session, opening.agent, opening.profile, folder)
        # Claimed before looking, so that two who start at once cannot both miss the other.
        self._generation.update(session_id=self._session.id)
        check_not_open(workspace.home, self._session.id, own_openings=1)
        return setup

    def _invoke(self, source: Mapping[str, str]) -> tuple[tuple[str, ...], Invocation]:
        """The agent's program, and how it would be started for its driver without a profile or a gateway."""
        setup, private = self._setup, self._generation.folder
        adapter, folder, own = setup.instance.adapter, Path(setup.folder), instance_variables(setup, source)
        command = instance_command(setup.instance, {**source, **own})
        invocation = Invocation(command.arguments, {**source, **own}, folder, on_terminal=False, private=private)
        patterns = (*ADAPTERS[adapter].load_resources().own_variables(invocation), *setup.profile.variables)
        env = allowed_variables(source, patterns) | own | {"PWD": setup.folder}

        resume = self._session.native_id if self._session else None
        options = DriverOptions(folder, private, self._opening.approval, setup.profile.model, resume, (SERVER_NAME,))
        self._driver = ADAPTERS[adapter].new_driver(options)
        mode = self._driver.driven_mode(env)
        for name, text in mode.files.items():
            write_private(private / name, text)
        arguments = (*command.arguments, *mode.arguments)
        return command.program, replace(invocation, arguments=arguments, env={**env, **mode.env})

    async def _open(self, process: AgentProcess) -> str:
        opened = asyncio.ensure_future(self._driver.open(process.stdin, process.stdout))
        try:
            async with asyncio.timeout(SECONDS_TO_OPEN):
                while not (await asyncio.wait([opened], timeout=0.5))[0]:
                    await _in_thread(self._generation.track)
                    if process.exit_code is not None:  # A child is holding its output open.
                        await _in_thread(self._generation.end_processes)
                return opened.result()
        except TimeoutError:
            cause = f"it did not answer within {SECONDS_TO_OPEN:.0f} seconds"
        except DriverError as error:
            cause = ": ".join(filter(None, [str(error), await asyncio.to_thread(self._mask, error.detail)]))
        finally:
            opened.cancel()
        cause = await with_stderr_tail(cause, process, self._mask)
        raise SessionError(f"{self._setup.profile.instance} did not start: {cause}")

    async def _end_agent(self, process: AgentProcess) -> None:
        if self._bridge:
            self._bridge.revoke()
        try:
            await self._driver.dispose()
            await process.wait(_SECONDS_TO_EXIT)
        finally:
            await _in_thread(self._generation.end_processes)
        await process.wait(_SECONDS_TO_EXIT)
        await process.close_pipes()
        facts = {"exit_code": process.exit_code, "stderr_bytes": process.stderr_bytes}
        keep_diagnostics(self._workspace.home, self._setup.instance.adapter, facts | self._driver.diagnostics())

    def _is_running(self) -> bool:
        return self._process is None or self._process.exit_code is None

    @property
    def _scope(self) -> str:
        return self._session.scope if self._session else self._generation.record.id

    def _mask(self, text: str, *, known_only: bool = False) -> str:
        return str(
            self._workspace.storage_masker(self._workspace.project, self._scope).mask(text, known_only=known_only)
        )

    def _mask_reply(self, reply: ComingReply) -> str:
        knowledge = self._workspace.protection.knowledge
        issued = knowledge.scope(self._scope).issued.placeholders
        masked = reply.masked({each.spelling.text: knowledge.write(each) for each in issued})
        # An agent may add words of its own, which never passed the gateway.
        return self._mask(masked, known_only=True)


async def _in_thread(step: Callable[[], T]) -> T:
    """A cancellation waits for the step, since clean-up must not run beside what it cleans up after."""
    running = asyncio.ensure_future(asyncio.to_thread(step))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.gather(running, return_exceptions=True)
        raise
