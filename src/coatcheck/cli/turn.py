"""One driven turn in a terminal or a script: the answer goes to stdout, and everything else to stderr."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

from coatcheck.agents.drivers.contract import (
    ApprovalRequested,
    InputRequested,
    Question,
    RequestWithdrawn,
    TextDelta,
    ToolFinished,
    ToolStarted,
    TurnEnded,
)
from coatcheck.app.driving import Opening, start_session
from coatcheck.app.workspace import Workspace, open_workspace
from coatcheck.cli.common import notice, printable
from coatcheck.cli.reading import one_line
from coatcheck.model import jsonio
from coatcheck.model.jsonio import Json
from coatcheck.runtime.live import LiveSession

_FAILED = 1


def run_turn(opening: Opening, prompt: str) -> int:
    """The exit code, or minus the number of the signal that stopped the turn."""
    with open_workspace(notify=_tell) as workspace:
        return asyncio.run(_Turn().run(workspace, opening, prompt))


def _tell(message: str) -> None:
    """A terminal that has hung up must not cut the clean-up short."""
    with suppress(OSError):
        notice(message)


class _Turn:
    _session: LiveSession

    def __init__(self) -> None:
        self._signal = 0
        self._starting: asyncio.Task[LiveSession] | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._asking: dict[str, asyncio.Task[None]] = {}
        self._keyboard = asyncio.Lock()
        self._tools: dict[str, str] = {}
        self._is_mid_line = False

    async def run(self, workspace: Workspace, opening: Opening, prompt: str) -> int:
        self._starting = asyncio.create_task(start_session(workspace, opening))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, self._interrupt, number)
        try:
            self._session = await self._starting
        except asyncio.CancelledError:
            return -self._signal
        self._starting = None
        async with self._session:
            ended = TurnEnded("aborted") if self._signal else await self._follow(prompt)
        if ended.status != "completed":
            _tell(f"the turn failed: {ended.error}" if ended.status == "failed" else "the turn was stopped")
        _tell(f"session {self._session.id}")
        return -self._signal or (0 if ended.status == "completed" else _FAILED)

    def _interrupt(self, number: int) -> None:
        """The first asks the agent to stop, and a second does not wait for it."""
        is_first, self._signal = not self._signal, self._signal or number
        if self._starting is None:
            self._tasks.append(asyncio.create_task(self._session.stop() if is_first else self._session.close()))
        elif is_first:
            self._starting.cancel()

    async def _follow(self, prompt: str) -> TurnEnded:
        ended = TurnEnded("aborted")
        async for event in self._session.send(prompt):
            match event:
                case TextDelta():
                    self._print(event.text)
                case ToolStarted():
                    self._end_line()
                    self._tools[event.call_id] = event.name
                    _tell(f"running {event.name} {one_line(await self._masked(event.arguments))}".rstrip())
                case ToolFinished():
                    _tell(f"{self._tools.pop(event.call_id, 'a tool')} {'failed' if event.failed else 'finished'}")
                case ApprovalRequested(granted=None) | InputRequested():
                    self._end_line()
                    self._asking[event.request_id] = asyncio.create_task(self._ask(event))
                case ApprovalRequested():
                    _tell(f"{'approved' if event.granted else 'denied'} {event.tool}")
                case RequestWithdrawn() if event.request_id in self._asking:
                    self._asking.pop(event.request_id).cancel()
                case TurnEnded():
                    ended = event
        for task in self._asking.values():
            task.cancel()
        self._end_line()
        return ended

    async def _ask(self, request: ApprovalRequested | InputRequested) -> None:
        has_terminal = os.isatty(0)
        async with self._keyboard:
            if isinstance(request, InputRequested):
                if not has_terminal:
                    _tell("declined the agent's question, as there is no terminal to ask on")
                answers = [await _answer(question) for question in request.questions if has_terminal]
                await self._session.answer(request.request_id, answers if any(answers) else None)
            elif has_terminal:
                typed = await _read_line(f"{request.tool} {await self._masked(request.arguments)}\nAllow it? [y/N] ")
                await self._session.approve(request.request_id, typed.lower() in ("y", "yes"))
            else:
                _tell(f"denied {request.tool}, as there is no terminal to ask on. Pass --approve all to allow tools")
                await self._session.approve(request.request_id, granted=False)
        del self._asking[request.request_id]

    async def _masked(self, arguments: Json) -> str:
        """Standard error often ends up in a log."""
        text = arguments if isinstance(arguments, str) else jsonio.dumps_text(arguments) if arguments else ""
        return await asyncio.to_thread(self._session.redact, text)

    def _print(self, text: str) -> None:
        self._is_mid_line = not text.endswith("\n") if text else self._is_mid_line
        try:
            sys.stdout.buffer.write((printable(text) if os.isatty(1) else text).encode(errors="replace"))
            sys.stdout.buffer.flush()
        except OSError:  # Nobody reads any more, as after `| head`.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            self._interrupt(signal.SIGPIPE)

    def _end_line(self) -> None:
        if self._is_mid_line:
            self._print("\n")


async def _answer(question: Question) -> list[str]:
    """Choices by their numbers, or free text."""
    choices = {str(number): choice for number, choice in enumerate(question.choices, start=1)}
    listed = "".join(f"  {number}. {choice}\n" for number, choice in choices.items())
    typed = await _read_line(f"{question.text}\n{listed}> ")
    numbers = typed.replace(",", " ").split() if question.multiple else [typed]
    if all(number in choices for number in numbers):
        return [choices[number] for number in numbers]
    return [typed] if typed else []


async def _read_line(question: str) -> str:
    """Without a thread, which could not be cancelled. A terminal hands over one line at a time."""
    loop, is_typed = asyncio.get_running_loop(), asyncio.Event()
    try:
        print(printable(question), end="", file=sys.stderr, flush=True)
        loop.add_reader(0, is_typed.set)
        await is_typed.wait()
        return os.read(0, 65536).decode(errors="replace").strip()
    except OSError:
        return ""
    finally:
        loop.remove_reader(0)
