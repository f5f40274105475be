"""Driving Copilot CLI over ACP."""

from collections.abc import Mapping

from acp import schema
from msgspec import structs

from coatcheck.agents.contract import Launch
from coatcheck.agents.drivers.acp import AcpDriver, ToolCall, whole_usage
from coatcheck.agents.drivers.base import turn_failure
from coatcheck.agents.drivers.contract import TextDelta, ToolStarted, TurnEnded
from coatcheck.agents.drivers.fields import UUID, identifier
from coatcheck.model.entries import Usage

_ERROR = "Error: "
_CANCELLED = "Info: Operation cancelled by user"


class CopilotDriver(AcpDriver):
    session_ids = UUID
    _usage_so_far = Usage()
    _held_error = ""

    def driven_mode(self, env: Mapping[str, str]) -> Launch:
        model = (f"--model={self.options.model}",) if self.options.model else ()
        return Launch(("--acp", *model), {"COPILOT_ALLOW_ALL": "false"})

    async def begin_turn(self, text: str) -> None:
        self._held_error = ""
        await super().begin_turn(text)

    def describe(self, call: ToolCall) -> ToolStarted:
        """It gives the tool's kind, and the model's own description as the title."""
        return ToolStarted(identifier(call.tool_call_id), call.kind or call.title or "", call.raw_input)

    def usage(self, reported: schema.Usage) -> Usage | None:
        """It counts from the start of its process."""
        earlier, self._usage_so_far = self._usage_so_far, whole_usage(reported)
        pairs = zip(structs.astuple(self._usage_so_far), structs.astuple(earlier), strict=True)
        return Usage(*(max(now - before, 0) for now, before in pairs))

    def on_update(self, update: object) -> None:
        """It reports a failure as a last piece of text, and then an ordinary end."""
        if isinstance(update, schema.AgentMessageChunk | schema.ToolCallStart):
            self.emit(TextDelta(self._held_error))
            self._held_error = ""
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if text.startswith(_ERROR):
                self._held_error = text
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if text == _CANCELLED:
                pass
            case _:
                super().on_update(update)

    def outcome(self, stop_reason: str) -> TurnEnded:
        return turn_failure(self._held_error.removeprefix(_ERROR)) if self._held_error else super().outcome(stop_reason)
