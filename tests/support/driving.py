"""What the tests of live sessions share."""

import json
import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from tests.support.agents import shell_tool
from tests.support.dialects import Call, Reply

_START_SCRIPTED = (sys.executable, "-IS", str(Path(__file__).with_name("scripted_agent.py")))
MCP_SERVER = Path(__file__).with_name("mcp_server.py")

SCRIPTED_INSTANCES = "".join(
    f'[instances.{start}]\nadapter = "pi"\ncommand = {json.dumps([*_START_SCRIPTED, start])}\n'
    for start in ("steady", "crash", "mute", "replay", "forget")
)

_TOOL_NAMES = {"copilot": "{}-{}", "gemini": "mcp_{}_{}", "opencode": "{}_{}"}


def mcp_call(agent, server, tool, **arguments):
    """A step for `Model.will`."""
    name = _TOOL_NAMES.get(agent, "mcp__{}__{}").format(server, tool)

    def step(request):
        if shell_tool(request) == "exec":
            return Reply(calls=[Call("exec", f"text(await tools.{name}({json.dumps(arguments)}));")])
        if agent == "qwen":
            return Reply(calls=[Call("tool_call", {"name": name, "arguments": arguments})])
        return Reply(calls=[Call(name, arguments)])

    return step


def seen_by_agents(project):
    """What each scripted agent met, the latest last."""
    paths = sorted(project.glob("seen-*.json"), key=lambda path: path.stat().st_mtime_ns)
    return [json.loads(text) for path in paths if (text := path.read_text())]


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def leftovers(project, state):
    """The processes, ports and folders of the scripted agents' generations."""
    seen = seen_by_agents(project)
    processes = [pid for each in seen for pid in each["pids"] if is_running(pid)]
    ports = [port for each in seen for url in each["urls"] if _is_taken(port := urlsplit(url).port)]
    return [*processes, *ports, *state.glob("generations/*")]


def wait_until(is_true, seconds=30):
    deadline = time.monotonic() + seconds
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def _is_taken(port):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return True
    return False
