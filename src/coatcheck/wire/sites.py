"""Where a tool call or its result stands in a request or a reply."""

from collections.abc import Callable
from dataclasses import dataclass

from coatcheck.model import jsonio
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.wire.structure import parse_arguments


@dataclass(slots=True)
class CallSite:
    """The object that holds a tool call's name and arguments."""

    holder: JsonObject
    call_id: Json
    arguments_key: str
    as_text: bool = False
    """The arguments are a string: JSON, unless the tool is free-form."""
    free_form: bool = False

    @property
    def id(self) -> str:
        return self.call_id if isinstance(self.call_id, str) else ""

    def read(self) -> ToolCall:
        name, value = str(self.holder.get("name", "")), self.holder.get(self.arguments_key)
        if isinstance(value, str) and not self.free_form and (parsed := parse_arguments(value)) is not None:
            return ToolCall(self.id, name, parsed, value)
        return ToolCall(self.id, name, value)

    def write(self, call: ToolCall) -> None:
        self.holder["name"] = call.name
        if self.as_text and not isinstance(call.arguments, str):
            self.holder[self.arguments_key] = call.source or jsonio.dumps_text(call.arguments)
        elif self.as_text or not isinstance(call.arguments, str):
            self.holder[self.arguments_key] = call.arguments
        else:
            # Arguments that were cut off cannot go back where the API takes only an object.
            self.holder[self.arguments_key] = {}


@dataclass(slots=True)
class ResultSite:
    """Where a tool's result stands."""

    call_id: Json
    explain: Callable[[str, str], None]
    """Replaces the result, given the blocked call's own name and the reason."""
    name: Json = None
    """The tool's name, where results are matched by that."""
