"""Running the real agents, with made-up logins, against a scripted model.

    with Desk(tmp_path) as desk:
        desk.model.will(Shell("cat .env"), lambda request: Shell(f"echo {request.placeholder()}"))
        result = desk.ask("claude", "Show the file")

`scripts/install-agents` installs them.
"""

import base64
import json
import os
import signal
import subprocess
from collections import deque
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.cli import COATCHECK, User, require
from tests.support.dialects import Call, Reply
from tests.support.namespace import Network
from tests.support.secrets import random_text

TOOLS = Path(__file__).parents[2] / ".tools"
AGENT_BIN, NODE_BIN = TOOLS / "agents/node_modules/.bin", TOOLS / "node/caching"
API_KEY = "made-up-" + random_text("api key", 24)
ANSWER = "All done here."


@dataclass(frozen=True)
class Agent:
    headless: tuple
    """The arguments before the prompt, with every tool approved."""
    resuming: tuple
    """The same, for going on with the last session."""
    key_variable: str
    env: dict = field(default_factory=dict)


_UPSTREAMS = ("anthropic", "openai", "gemini")
_CLAUDE = ("--allowedTools", "Bash,Agent", "-p")
_CODEX_OFFLINE = ("--disable", "plugins", "--disable", "apps", "-c", "analytics.enabled=false")
_CODEX = (*_CODEX_OFFLINE, "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox")
_COPILOT = ("--allow-all", "--silent", "-p")
_GEMINI = ("--approval-mode", "yolo", "-p")
AGENTS = {
    "claude": Agent(
        _CLAUDE, ("--continue", *_CLAUDE), "ANTHROPIC_API_KEY", {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    ),
    "codex": Agent(("exec", *_CODEX), ("exec", "resume", "--last", *_CODEX), "CODEX_API_KEY"),
    "copilot": Agent(
        _COPILOT,
        ("--continue", *_COPILOT),
        "COPILOT_PROVIDER_API_KEY",
        {
            "COPILOT_PROVIDER_BASE_URL": "https://api.openai.com/v1",
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_OFFLINE": "true",
            # It would unpack 235 MB into each test's home.
            "COPILOT_PKG_CACHE_HOME": str(TOOLS / "copilot-cache"),
        },
    ),
    "gemini": Agent(
        _GEMINI, ("--resume", "latest", *_GEMINI), "GEMINI_API_KEY", {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
    ),
    "opencode": Agent(
        ("run",),
        ("run", "--continue"),
        "ANTHROPIC_API_KEY",
        {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_PERMISSION": '{"*": "allow"}'},
    ),
    "pi": Agent(("-p",), ("--continue", "-p"), "ANTHROPIC_API_KEY", {"PI_OFFLINE": "1"}),
    "qwen": Agent(
        ("--yolo", "-p"),
        ("--continue", "--yolo", "-p"),
        "OPENAI_API_KEY",
        {
            "OPENAI_BASE_URL": "https://api.openai.com/v1",
            "OPENAI_MODEL": "qwen3-coder-plus",
            # Without a pseudo-terminal it often loses a quick command's output, with or without a gateway.
            "QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(Path(__file__).parents[1] / "agents/qwen-defaults.json"),
        },
    ),
}
ENDS_TURN_AT_REFUSAL = ("copilot", "qwen")
"""The others tell the model that a call was not approved, and go on."""


@dataclass
class Shell:
    """A step that calls whichever shell tool the agent offers."""

    command: str


_SHELL_ARGUMENTS = {
    "Bash": lambda command: {"command": command},
    "bash": lambda command: {"command": command, "description": "A step"},
    "run_shell_command": lambda command: {"command": command},
    "exec_command": lambda command: {"cmd": command},
    "exec": lambda command: f"text((await tools.exec_command({{cmd: {json.dumps(command)}}})).output);",
}


def _names(tools):
    """At any depth, since APIs group their tools in several ways."""
    if isinstance(tools, dict):
        return {str(tools.get("name")), *_names(list(tools.values()))}
    return set().union(*map(_names, tools)) if isinstance(tools, list) else set()


_QWENS_OWN_CALLS = ("acting as the managed memory extraction subagent", "[SUGGESTION MODE:")


def shell_tool(request):
    """None in the calls that an agent makes by itself, such as for a title."""
    body = request.body.get("request", request.body)
    if any(words in request.text for words in _QWENS_OWN_CALLS):
        return None
    offered = _names([body.get("tools"), [item.get("tools") for item in body.get("input", ())]])
    return next((name for name in _SHELL_ARGUMENTS if name in offered), None)


class Model:
    """Takes one step for each request of the conversation, then answers. A step may be a function of the request."""

    def __init__(self):
        self.steps = deque()
        self.turns = []

    def will(self, *steps):
        self.steps.extend(steps)

    def __call__(self, request):
        if not (request.dialect and shell_tool(request)):
            # Gemini CLI's router needs these fields, and to the others any text will do.
            return Reply('{"title": "A test", "complexity_reasoning": "Small.", "complexity_score": 1}')
        self.turns.append(request)
        step = self.steps.popleft() if self.steps else Reply(ANSWER)
        step = step(request) if callable(step) else step
        if isinstance(step, Shell):
            tool = shell_tool(request)
            return Reply(calls=[Call(tool, _SHELL_ARGUMENTS[tool](step.command))])
        return step


class Desk:
    """A `User` with the agents on their PATH, and one provider. Use it as a context manager."""

    def __init__(self, folder):
        require((AGENT_BIN / "pi").exists(), "the real agents are not installed: run `make agents`")
        self._stack = ExitStack()
        self.network = Network()
        self._stack.callback(self.network.close)
        self.model = Model()
        self.provider = self.new_provider(self.model)
        self.user = User(folder)
        self.home, self.project, self.env = self.user.home, self.user.project, self.user.extra_env
        self.env |= {"PATH": f"{AGENT_BIN}:{NODE_BIN}:{self.user.env['PATH']}", "TERM": "xterm-256color"}
        if not self.network.prefix:
            self.env["HTTPS_PROXY"] = self.provider.url  # It refuses to connect anywhere.

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()

    def new_provider(self, script):
        return self._stack.enter_context(self.network.provider(script))

    @property
    def upstreams(self):
        return [f"--upstream={name}={self.provider.url}" for name in _UPSTREAMS]

    def write(self, path, content):
        """A path that starts with ~/ is in the home folder; any other, in the project. All but text is JSON."""
        path = self.home / path[2:] if path.startswith("~/") else self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def prepare(self, agent, *, key=True):
        self.env |= AGENTS[agent].env | ({AGENTS[agent].key_variable: API_KEY} if key else {})

    def ask(self, agent, prompt="Get on with it.", *, options=(), resume=False, key=True, upstreams=True):
        """One headless run behind the gateway. `options` are the agent's."""
        self.prepare(agent, key=key)
        *before, last = AGENTS[agent].resuming if resume else AGENTS[agent].headless
        arguments = (*before, last, *options) if agent in ("codex", "opencode") else (*before, *options, last)
        return self.run(COATCHECK, "run", *(self.upstreams if upstreams else ()), agent, *arguments, prompt)

    def install(self, agent):
        """Afterwards its plain name is protected, and reaches the provider."""
        self.prepare(agent)
        self.user.configure("[upstreams]\n" + "".join(f'{name} = "{self.provider.url}"\n' for name in _UPSTREAMS))
        self.env["SHELL"] = "/bin/bash"
        assert self.run(COATCHECK, "install", "--yes", agent).returncode == 0
        return self.user.state / "bin" / agent

    def drive_pi(self, *command):
        self.prepare("pi")
        return DrivenPi(self.start(*command, "--mode", "rpc", stdin=subprocess.PIPE, stdout=subprocess.PIPE))

    def start(self, *command, **options):
        """In a process group of its own, which ends with the desk."""
        process = subprocess.Popen(
            [*self.network.prefix, *map(str, command)],
            cwd=self.project,
            env=self.user.env,
            start_new_session=True,
            **options,
        )
        self._stack.enter_context(process)
        self._stack.callback(_end_group, process)
        return process

    def run(self, *command, stdin=""):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.start(*command, text=True, **pipes)
        output, errors = process.communicate(stdin, timeout=120)
        return subprocess.CompletedProcess(command, process.returncode, output, errors)


class DrivenPi:
    def __init__(self, process):
        self.process = process

    def command(self, kind, **fields):
        return self._exchange({"type": kind, **fields}, until="response")[-1]

    def prompt(self, text):
        """All the events of the turn, as one text."""
        return json.dumps(self._exchange({"type": "prompt", "message": text}, until="agent_settled"))

    def _exchange(self, message, until):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        events = []
        for line in self.process.stdout:
            events.append(json.loads(line))
            if events[-1]["type"] == until:
                return events
        raise AssertionError(f"Pi ended after {events[-3:]}")


def _end_group(process):
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def chatgpt_token():
    """Shaped like a ChatGPT login's, and signed by nobody."""
    account = {"chatgpt_account_id": "account-1", "chatgpt_plan_type": "plus", "chatgpt_user_id": "user-1"}
    parts = ({"alg": "none"}, {"exp": 4_000_000_000, "https://api.openai.com/auth": account}, "unsigned")
    return ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
