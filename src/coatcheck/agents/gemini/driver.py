"""Driving Gemini CLI over ACP."""

from collections.abc import Mapping

from acp import schema

from coatcheck.agents.contract import Launch
from coatcheck.agents.drivers.acp import AcpDriver, ToolCall
from coatcheck.agents.drivers.base import turn_failure
from coatcheck.agents.drivers.contract import ToolStarted, TurnEnded
from coatcheck.agents.drivers.fields import UUID, identifier
from coatcheck.model.entries import Usage
from coatcheck.model.jsonio import JsonObject, member


class GeminiDriver(AcpDriver):
    session_ids = UUID
    _is_retrying = False

    def driven_mode(self, env: Mapping[str, str]) -> Launch:
        model = (f"--model={self.options.model}",) if self.options.model else ()
        return Launch(("--acp", "--approval-mode=default", *model))

    async def begin_turn(self, text: str) -> None:
        self._is_retrying = False
        await super().begin_turn(text)

    def means_missing(self, error: str) -> bool:
        return "Invalid session identifier" in error or "No previous sessions" in error

    def describe(self, call: ToolCall) -> ToolStarted:
        """The id joins the tool's name and the wire's id. A description, and an edit's texts, stand for arguments."""
        name, _, wire_id = identifier(call.tool_call_id).partition("__")
        # The title of an edit or a sub-agent cuts its arguments short, and masking would not know half of a secret.
        paths = ", ".join(location.path for location in call.locations or ())
        arguments: JsonObject = {"path": paths} if paths else {}
        if call.kind not in ("edit", "think"):
            arguments = {"description": call.title}
        for part in call.content or ():
            if isinstance(part, schema.FileEditToolCallContent):
                arguments |= {"path": part.path, "old_text": part.old_text, "new_text": part.new_text}
        return ToolStarted(wire_id or name, name if wire_id else call.kind or "", arguments)

    def is_trusted(self, call: ToolCall) -> bool:
        return member(call.field_meta, "gemini-cli", "mcp").get("server_name") in self.options.trusted_servers

    def usage(self, reported: schema.Usage) -> Usage | None:
        output = (reported.output_tokens or 0) + (reported.thought_tokens or 0)
        return Usage(reported.input_tokens or 0, output, reported.cached_read_tokens or 0)

    def on_update(self, update: object) -> None:
        if isinstance(update, schema.AgentThoughtChunk) and (update.field_meta or {}).get("retry"):
            self._is_retrying = True
        elif isinstance(update, schema.UsageUpdate | schema.ToolCallStart):  # Either follows a whole reply.
            self._is_retrying = False
        super().on_update(update)

    def outcome(self, stop_reason: str) -> TurnEnded:
        """When it gives up on replies that break off, Gemini CLI reports an ordinary end."""
        if stop_reason == "end_turn" and self._is_retrying:
            return turn_failure("the model's reply broke off, and so did the retries")
        return super().outcome(stop_reason)
