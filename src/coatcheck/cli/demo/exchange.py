"""One real exchange through the real gateway, between a tiny agent and a scripted provider, in a scratch project."""

import json
import os
import secrets
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from coatcheck.cli.demo.provider import LOGIN_SCRIPT, ScriptedProvider
from coatcheck.gateway.hosting import host_gateway
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.jsonio import JsonObject
from coatcheck.project.workspace import Workspace, open_workspace

PROMPT = "Read .env and log in to the database."
_PASSWORD = "tr0ub'4dor " + '$x&"Zq'


@dataclass(frozen=True, slots=True)
class DemoStep:
    title: str
    provider: str
    """What the provider saw or wrote."""
    local: str
    """What stood in its place on this machine."""


@contextmanager
def scratch_workspace() -> Iterator[Workspace]:
    """Replaces this process's environment, so that the user's settings, vault and variables stay out of it."""
    with tempfile.TemporaryDirectory(prefix="coatcheck-demo-") as scratch:
        project = Path(scratch, "storefront")
        (project / ".git").mkdir(parents=True)
        (project / ".git" / "HEAD").touch()
        token = "ghp" + "_" + secrets.token_urlsafe(54).replace("-", "").replace("_", "")[:36]
        settings = f"APP_NAME=storefront\nPORT=8443\nDB_PASSWORD={json.dumps(_PASSWORD)}\nGITHUB_TOKEN={token}\n"
        (project / ".env").write_text(settings)
        (project / LOGIN_SCRIPT).write_text('printf "logged in with password %s" "$1"\n')
        os.environ.clear()
        os.environ.update(HOME=scratch, COATCHECK_HOME=str(Path(scratch, "state")), PATH=os.defpath)
        with open_workspace(project) as workspace:
            yield workspace


def run_exchange(workspace: Workspace) -> tuple[list[DemoStep], list[str]]:
    """Each step from both sides, and the gateway's summary."""
    with ScriptedProvider() as provider, host_gateway(workspace, {"anthropic": provider.url}) as gateway:
        local = _converse(gateway.bases["anthropic"], workspace.project.root)
    blocks = zip(_blocks(provider.conversation), _blocks(local), strict=True)
    return [DemoStep(_TITLES[seen["type"]], _shown(seen), _shown(real)) for seen, real in blocks], gateway.summary()


def _converse(base: str, folder: Path) -> list[JsonObject]:
    messages: list[JsonObject] = [{"role": "user", "content": PROMPT}]
    while True:
        content = _ask(base, messages)
        messages.append({"role": "assistant", "content": content})
        results = [
            {"type": "tool_result", "tool_use_id": block["id"], "content": _run_tool(block, folder)}
            for block in content
            if block["type"] == "tool_use"
        ]
        if not results:
            return messages
        messages.append({"role": "user", "content": results})


def _ask(base: str, messages: list[JsonObject]) -> list[JsonObject]:
    url = urlsplit(base)
    connection = HTTPConnection(url.netloc, timeout=60)
    try:
        request = {"model": "scripted", "max_tokens": 1024, "system": "You are a coding agent.", "messages": messages}
        connection.request("POST", f"{url.path}/v1/messages", json.dumps(request), {"content-type": "application/json"})
        reply = json.load(connection.getresponse())
    finally:
        connection.close()
    if "error" in reply:
        raise CoatcheckError(reply["error"]["message"].removeprefix("coatcheck: "))
    return list(reply["content"])


def _run_tool(call: JsonObject, folder: Path) -> str:
    if call["name"] != "bash":
        return "Error: no such tool"
    done = subprocess.run(["sh", "-c", call["input"]["command"]], cwd=folder, capture_output=True, text=True)
    return done.stdout + done.stderr


_TITLES = {"tool_use": "Tool call", "tool_result": "Its result", "text": "Answer"}


def _blocks(messages: list[JsonObject]) -> list[JsonObject]:
    return [block for message in messages[1:] for block in message["content"]]


def _shown(block: JsonObject) -> str:
    if block["type"] == "tool_use":
        return f"$ {block['input']['command']}" if block["name"] == "bash" else "(blocked: nothing ran)"
    return str(block.get("text") or block["content"]).strip()
