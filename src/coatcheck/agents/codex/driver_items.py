"""The items of Codex's app-server that stand for tool calls."""

from coatcheck.agents.drivers.contract import ToolFinished, ToolStarted
from coatcheck.agents.drivers.fields import identifier
from coatcheck.agents.transcripts.content import output_text
from coatcheck.agents.transcripts.rows import string
from coatcheck.model.jsonio import JsonObject, member

# By an item's type, the tool's name where the item has none, and the fields that are its arguments.
_TOOLS = {
    "commandExecution": ("exec_command", ("command", "cwd")),
    "fileChange": ("apply_patch", ("changes",)),
    "webSearch": ("web_search", ("query",)),
    "imageView": ("view_image", ("path",)),
    "collabAgentToolCall": ("", ("prompt",)),
    "mcpToolCall": ("", ()),
}


def started_tool(item: JsonObject) -> ToolStarted | None:
    kind = string(item.get("type"))
    if kind not in _TOOLS:
        return None
    call_id, tool = identifier(item.get("id")), string(item.get("tool"))
    if kind == "mcpToolCall":
        return ToolStarted(call_id, f"mcp__{string(item.get('server'))}__{tool}", item.get("arguments"))
    name, arguments = _TOOLS[kind]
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
