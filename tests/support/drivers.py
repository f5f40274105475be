"""A driver with its real agent behind the gateway, or with streams on which a test plays the agent."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

from coatcheck.agents.drivers.contract import ApprovalRequested, DriverOptions, TextDelta
from coatcheck.agents.registry import ADAPTERS
from tests.support.agents import API_KEY
from tests.support.cli import COATCHECK


class Events(list):
    @property
    def text(self):
        return "".join(event.text for event in self.of(TextDelta))

    @property
    def end(self):
        return self[-1]

    def of(self, kind):
        return [event for event in self if isinstance(event, kind)]


async def turn(driver, text="Get on with it.", *, granting=None):
    events = Events()
    async for event in driver.prompt(text):
        events.append(event)
        if isinstance(event, ApprovalRequested) and granting is not None:
            assert await driver.approve(event.request_id, granting)
    return events


@asynccontextmanager
async def driven(desk, agent, arguments=(), launcher=None, folder=None, **options):
    """An open driver, whose agent has to exit by itself once it is disposed of."""
    desk.prepare(agent)
    if agent == "codex":  # Only `codex exec` reads a key from the environment.
        desk.write("~/.codex/auth.json", {"OPENAI_API_KEY": API_KEY})
    options = {"approval": "ask", "silence_seconds": 60} | options
    driver = ADAPTERS[agent].new_driver(DriverOptions(folder or desk.project, desk.home, **options))
    mode = driver.driven_mode(desk.user.env)
    variables = [f"{name}={value}" for name, value in mode.env.items()]
    program = [launcher] if launcher else [COATCHECK, "run", *desk.upstreams, agent]
    command = ("env", *variables, *program, *arguments, *mode.arguments)
    process = desk.start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    loop, stdout = asyncio.get_running_loop(), asyncio.StreamReader()
    reading, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stdout), process.stdout)
    writing = await loop.connect_write_pipe(lambda: asyncio.StreamReaderProtocol(None), process.stdin)
    stdin = asyncio.StreamWriter(*writing, None, loop)
    try:
        await driver.open(stdin, stdout)
        yield driver
    finally:
        await driver.dispose()
        await asyncio.to_thread(process.wait, 30)
        reading.close()


SESSION = "0b5e7a52-1c3d-4e6f-8a9b-0c1d2e3f4a5b"
_RESULTS = {
    "initialize": {"protocolVersion": 1},
    "config/read": {},
    "thread/start": {"thread": {"id": SESSION}},
    "turn/start": {"turn": {"id": "turn-1"}},
    "session/new": {"sessionId": SESSION},
}


class Stage:
    """The agent's input and output. It answers what opens a session and accepts a prompt; the test says the rest."""

    def __init__(self):
        self.stdout = asyncio.StreamReader()
        self.transport = self
        self.heard = []
        self.is_reading = True
        self.is_closed = False
        self._unread = 0

    def say(self, *messages):
        for message in messages:
            self.stdout.feed_data(message if isinstance(message, bytes) else json.dumps(message).encode() + b"\n")

    def write(self, line):
        if not self.is_reading:
            self._unread += len(line)
            return
        message = json.loads(line)
        self.heard.append(message)
        if message.get("method") in _RESULTS:
            self.say({"id": message["id"], "result": _RESULTS[message["method"]]})
        elif message.get("type") in ("get_state", "prompt"):
            self.say({"type": "response", "id": message["id"], "success": True, "data": {"sessionId": SESSION}})
        elif message.get("request", {}).get("subtype") == "initialize":
            reply = {"subtype": "success", "request_id": message["request_id"]}
            self.say({"type": "control_response", "response": reply})

    def get_write_buffer_size(self):
        return self._unread

    def is_closing(self):
        return self.is_closed

    def close(self):
        self.is_closed = True


def new_driver(agent, **options):
    return ADAPTERS[agent].new_driver(
        DriverOptions(Path("/project"), Path("/private"), **{"approval": "ask"} | options)
    )


@asynccontextmanager
async def staged(agent, **options):
    """A driver in the middle of a turn, that turn's events, and the stage."""
    driver, stage = new_driver(agent, **options), Stage()
    try:
        async with asyncio.timeout(60):
            await driver.open(stage, stage.stdout)
            events = driver.prompt("Go.")
            await settle()
            yield driver, events, stage
    finally:
        await driver.dispose()


async def settle(steps=50):
    for _ in range(steps):
        await asyncio.sleep(0)


async def rest(events):
    return Events([event async for event in events])
