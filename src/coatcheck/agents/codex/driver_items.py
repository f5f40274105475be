"""The items of Codex's app-server that stand for tool calls."""

import re

from coatcheck.agents.drivers.contract import ToolFinished, ToolStarted
from coatcheck.agents.drivers.fields import identifier
from coatcheck.agents.transcripts.content import output_text
from coatcheck.agents.transcripts.rows import string
from coatcheck.model.jsonio import JsonObject, member

# By an item's type, the tool's name where the item has none, and the fields that are its arguments.
_TOOLS = {
    "commandExecution": ("exec_command", ()),
    "fileChange": ("apply_patch", ("changes",)),
    "webSearch": ("web_search", ("query",)),
    "imageView": ("view_image", ("path",)),
    "collabAgentToolCall": ("", ("prompt",)),
    "mcpToolCall": ("", ()),
}
_SHELL_CALL = re.compile(r"(\S++) -l?c (.*)", re.DOTALL)
# `shlex` takes time that grows with the square of a word's length.
_QUOTED = re.compile(r"""'([^']*+)'|"((?:[^"\\]++|\\.)*+)"|\\(.)""", re.DOTALL)
_ESCAPED = re.compile(r'\\([\\"$`])')


def command_arguments(fields: JsonObject) -> JsonObject:
    """Codex quotes a script once more, to show it as a shell's argument. That is hard to read, and respells secrets."""
    shown = string(fields.get("command"))
    call = _SHELL_CALL.fullmatch(shown)
    arguments = {
        "command": _QUOTED.sub(_unquoted, call[2] if call else shown),
        "shell": call and call[1],
        "cwd": fields.get("cwd"),
        "reason": string(fields.get("reason")).replace(f"`{shown}`", "the command"),
    }
    return {key: value for key, value in arguments.items() if value}


def _unquoted(piece: re.Match[str]) -> str:
    return _ESCAPED.sub(r"\1", piece[2]) if piece[2] else piece[1] or piece[3] or ""


def started_tool(item: JsonObject) -> ToolStarted | None:
    kind = string(item.get("type"))
    if kind not in _TOOLS:
        return None
    call_id, tool = identifier(item.get("id")), string(item.get("tool"))
    if kind == "mcpToolCall":
        return ToolStarted(call_id, f"mcp__{string(item.get('server'))}__{tool}", item.get("arguments"))
    name, arguments = _TOOLS[kind]
    if kind == "commandExecution":
        return ToolStarted(call_id, name, command_arguments(item))
    return ToolStarted(call_id, name or tool, {key: item.get(key) for key in arguments})


def finished_tool(item: JsonObject) -> ToolFinished | None:
    if string(item.get("type")) not in _TOOLS:
        return None
    output = (
        string(item.get("aggregatedOutput"))
        or string(member(item, "error").get("message"))
        or output_text(member(item, "result").get("content"))
    )
    return ToolFinished(identifier(item.get("id")), item.get("status", "completed") != "completed", output)
