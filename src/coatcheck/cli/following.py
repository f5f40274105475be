"""Following a driven turn from a terminal or a script: its tools go to stderr, and its questions to the user."""

import asyncio
import os
import signal
from collections.abc import Callable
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
from coatcheck.cli.common import notice, printable
from coatcheck.cli.reading import one_line
from coatcheck.model import jsonio
from coatcheck.model.jsonio import Json
from coatcheck.sessions.driven.live import LiveSession

_KEYBOARD = asyncio.Lock()


def tell(message: str) -> None:
    """A terminal that has hung up must not cut the clean-up short."""
    with suppress(OSError):
        notice(message)


def on_interrupt(handler: Callable[[int], None]) -> None:
    """Calls it, in the running event loop, with the number of each signal that asks us to end."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, handler, number)


class Follower:
    def __init__(
        self, session: LiveSession, on_text: Callable[[str], None], on_pause: Callable[[], None], lead: str = ""
    ) -> None:
        """`on_text` gets the answer in pieces, with real values. `lead` goes before each line on stderr."""
        self._session, self._on_text, self._on_pause, self._lead = session, on_text, on_pause, lead
        self._asking: dict[str, asyncio.Task[None]] = {}
        self._tools: dict[str, str] = {}

    async def follow(self, prompt: str) -> TurnEnded:
        ended = TurnEnded("aborted")
        async for event in self._session.send(prompt):
            match event:
                case TextDelta():
                    self._on_text(event.text)
                case ToolStarted():
                    self._on_pause()
                    self._tools[event.call_id] = event.name
                    self._tell(f"running {event.name} {one_line(await self._masked(event.arguments))}".rstrip())
                case ToolFinished():
                    self._tell(f"{self._tools.pop(event.call_id, 'a tool')} {'failed' if event.failed else 'finished'}")
                case ApprovalRequested(granted=None) | InputRequested():
                    self._on_pause()
                    self._asking[event.request_id] = asyncio.create_task(self._ask(event))
                case ApprovalRequested():
                    self._tell(f"{'approved' if event.granted else 'denied'} {event.tool}")
                case RequestWithdrawn() if event.request_id in self._asking:
                    self._asking.pop(event.request_id).cancel()
                case TurnEnded():
                    ended = event
        for task in self._asking.values():
            task.cancel()
        self._on_pause()
        return ended

    async def _ask(self, request: ApprovalRequested | InputRequested) -> None:
        has_terminal = os.isatty(0)
        async with _KEYBOARD:
            if isinstance(request, InputRequested):
                if not has_terminal:
                    self._tell("declined the agent's question, as there is no terminal to ask on")
                answers = [await _answer(self._lead, question) for question in request.questions if has_terminal]
                await self._session.answer(request.request_id, answers if any(answers) else None)
            elif has_terminal:
                await self._ask_approval(request)
            else:
                self._tell(
                    f"denied {request.tool}, as there is no terminal to ask on. Pass --approve all to allow tools"
                )
                await self._session.approve(request.request_id, granted=False)
        del self._asking[request.request_id]

    async def _ask_approval(self, request: ApprovalRequested) -> None:
        if request.request_id not in self._session.pending:  # An "always" has answered it while it stood in line.
            return
        call = f"{self._lead}{request.tool} {await self._masked(request.arguments)}"
        offer = f"(a: always allow {request.tool} in this session) " if request.is_one_tool else ""
        typed = (await _read_line(f"{call}\nAllow it? [y/N] {offer}")).lower()
        always = request.is_one_tool and typed in ("a", "always")
        await self._session.approve(request.request_id, always or typed in ("y", "yes"), always=always)

    async def _masked(self, arguments: Json) -> str:
        """Standard error often ends up in a log."""
        text = arguments if isinstance(arguments, str) else jsonio.dumps_text(arguments) if arguments else ""
        return await asyncio.to_thread(self._session.mask, text)

    def _tell(self, message: str) -> None:
        tell(self._lead + message)


async def _answer(lead: str, question: Question) -> list[str]:
    """Choices by their numbers, or free text."""
    choices = {str(number): choice for number, choice in enumerate(question.choices, start=1)}
    listed = "".join(
        f"  {number}. {': '.join(filter(None, [each.label, each.description]))}\n" for number, each in choices.items()
    )
    typed = await _read_line(f"{lead}{question.text}\n{listed}> ")
    numbers = typed.replace(",", " ").split() if question.multiple else [typed]
    if all(number in choices for number in numbers):
        return [choices[number].label for number in numbers]
    return [typed] if typed else []


async def _read_line(question: str) -> str:
    """Without a thread, which could not be cancelled. A terminal hands over one line at a time."""
    loop, is_typed = asyncio.get_running_loop(), asyncio.Event()
    try:
        # With standard error in a file, nobody would see that an answer is wanted.
        with open(2 if os.isatty(2) else 0, "wb", closefd=False) as terminal:
            terminal.write(printable(question).encode())
        loop.add_reader(0, is_typed.set)
        await is_typed.wait()
        return os.read(0, 65536).decode(errors="replace").strip()
    except OSError:
        return ""
    finally:
        loop.remove_reader(0)
