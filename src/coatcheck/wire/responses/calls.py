"""The calls of the Responses API that the agent runs, and their outputs.

A built-in tool has a type of item and no name. To be blocked, its call reaches the agent as a function call, and the
agent answers with a function's output. On the way back both become items of the tool's own type again, since the
provider checks each item against its id and its call.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from coatcheck.model import jsonio
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import JsonObject, member, objects
from coatcheck.wire.attachments import BLANK_PNG
from coatcheck.wire.sites import CallSite, ResultSite


class _BuiltIn(NamedTuple):
    arguments_key: str
    failed_output: Callable[[str], JsonObject]
    """The members of an output item that gives a reason."""


def _failed_command(reason: str) -> JsonObject:
    return {"output": [{"stdout": "", "stderr": reason, "outcome": {"type": "exit", "exit_code": 1}}]}


def _blank_screen(reason: str) -> JsonObject:
    screenshot = {"type": "computer_screenshot", "image_url": f"data:image/png;base64,{BLANK_PNG}"}
    return {"output": screenshot, _REASON: reason}


NAMED_CALLS = {"function_call": "arguments", "custom_tool_call": "input"}
"""The key of each kind's arguments."""
BUILT_IN_CALLS = {
    "local_shell_call": _BuiltIn("action", lambda reason: {"output": reason}),
    "shell_call": _BuiltIn("action", _failed_command),
    "apply_patch_call": _BuiltIn("operation", lambda reason: {"status": "failed", "output": reason}),
    "computer_call": _BuiltIn("action", _blank_screen),
}
ARGUMENT_KEYS = ("arguments", "input", "action", "actions", "operation")

_OUTPUTS = {f"{kind}_output" for kind in (*NAMED_CALLS, *BUILT_IN_CALLS)}
_STAND_IN_ID = "fc_blocked_"
"""What goes before a blocked built-in call's id, whose own prefix a function call may not have."""
_REASON = "coatcheck_reason"
"""Holds the reason in an output that takes no text, until `finish_blocked` moves it to a message."""


class _BuiltInSite(CallSite):
    @property
    def name(self) -> str:
        return str(self.holder["type"])

    def read(self) -> ToolCall:
        if self.holder.get("actions"):
            # A computer's actions come as a list, as one, or as both.
            actions = {key: self.holder[key] for key in ("action", "actions") if self.holder.get(key)}
            return ToolCall(self.id, self.name, actions)
        return ToolCall(self.id, self.name, self.holder.get(self.arguments_key))

    def write(self, call: ToolCall) -> None:
        if call.name == self.name:
            has_many = isinstance(call.arguments, dict) and "actions" in call.arguments
            self.holder.update(call.arguments if has_many else {self.arguments_key: call.arguments})
            return
        _keep_only(self.holder, "id", "call_id", "status", "caller")
        self.holder.update(type="function_call", name=call.name, arguments=jsonio.dumps_text(call.arguments))
        if isinstance(self.holder.get("id"), str):
            self.holder["id"] = _STAND_IN_ID + self.holder["id"]


class _NamedSite(CallSite):
    def put_back(self, original: ToolCall) -> None:
        if not _is_built_in(original):
            self.write(original)
            return
        _keep_only(self.holder, "id", "call_id", "caller")
        self.holder.update(type=original.name, status="completed")
        _BuiltInSite(self.holder, self.call_id, BUILT_IN_CALLS[original.name].arguments_key).write(original)
        if original.name == "computer_call":
            self.holder["pending_safety_checks"] = []


def _is_built_in(call: ToolCall) -> bool:
    """A function may have a built-in tool's name, but its arguments come as text."""
    return call.name in BUILT_IN_CALLS and not call.source and not isinstance(call.arguments, str)


def _keep_only(item: JsonObject, *keys: str) -> None:
    for key in item.keys() - keys:
        del item[key]


def is_hosted_shell(item_or_tool: JsonObject) -> bool:
    return str(member(item_or_tool, "environment").get("type")).startswith("container")


def call_site(item: JsonObject, request: JsonObject | None = None) -> CallSite | None:
    """None for any other item, and for a call that the provider runs."""
    kind = str(item.get("type"))
    if kind in NAMED_CALLS:
        return _NamedSite(item, item.get("call_id"), NAMED_CALLS[kind], as_text=True, free_form=kind != "function_call")
    if kind == "shell_call":
        shells = [item] if item.get("environment") else objects((request or {}).get("tools"))
        if any(map(is_hosted_shell, shells)):
            return None
    if kind in BUILT_IN_CALLS:
        return _BuiltInSite(item, item.get("call_id"), BUILT_IN_CALLS[kind].arguments_key)
    return None


def tool_sites(item: JsonObject) -> Iterator[CallSite | ResultSite]:
    if site := call_site(item):
        yield site
    elif str(item.get("type")) in _OUTPUTS:
        # A local shell's output names its call in `id`.
        yield ResultSite(item, "output", item.get("call_id") or item.get("id"), lambda *why: _explain(item, *why))


def _explain(item: JsonObject, call: ToolCall, reason: str) -> None:
    if not _is_built_in(call):
        item.update({"output": reason, "name": call.name} if "name" in item else {"output": reason})
        return
    _keep_only(item, "caller")
    call_key = "id" if call.name == "local_shell_call" else "call_id"
    item.update({"type": f"{call.name}_output", call_key: call.id}, **BUILT_IN_CALLS[call.name].failed_output(reason))


def finish_blocked(items: list[JsonObject]) -> None:
    """Gives blocked calls their ids back, and tells the model in a message what an output could not say."""
    for index, item in reversed(list(enumerate(items))):
        if not isinstance(item, dict):
            continue
        if str(item.get("id")).startswith(_STAND_IN_ID):
            item["id"] = item["id"].removeprefix(_STAND_IN_ID)
            if item.get("type") == "function_call":
                # The vault no longer has the original, and the provider knows no function call by either id.
                del item["id"]
        if _REASON in item:
            items.insert(index + 1, text_message("user", item.pop(_REASON)))


def text_message(role: str, text: str) -> JsonObject:
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
