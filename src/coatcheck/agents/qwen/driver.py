"""Driving Qwen Code over ACP."""

from collections.abc import Mapping

from acp import schema

from coatcheck.agents.contract import Launch
from coatcheck.agents.drivers.acp import AcpDriver, ToolCall, whole_usage
from coatcheck.agents.drivers.contract import ToolStarted, UsageReported
from coatcheck.agents.drivers.fields import UUID, identifier
from coatcheck.agents.transcripts.rows import record, string


class QwenDriver(AcpDriver):
    session_ids = UUID

    def driven_mode(self, env: Mapping[str, str]) -> Launch:
        model = (f"--model={self.options.model}",) if self.options.model else ()
        return Launch(("--acp", "--approval-mode=default", *model))

    def describe(self, call: ToolCall) -> ToolStarted:
        name = string(record(call.field_meta).get("toolName"))
        return ToolStarted(identifier(call.tool_call_id), name or call.kind or "", call.raw_input)

    def is_trusted(self, call: ToolCall) -> bool:
        return self.describe(call).name.startswith(tuple(f"mcp__{name}__" for name in self.options.trusted_servers))

    def on_tool(self, call: ToolCall) -> None:
        """A call is announced before it has arguments."""
        if record(call.field_meta).get("phase") != "preparing":
            super().on_tool(call)

    def on_update(self, update: object) -> None:
        if isinstance(update, schema.AgentMessageChunk):
            meta = record(update.field_meta)
            if reported := meta.get("usage"):
                self.emit(UsageReported(whole_usage(schema.Usage.model_validate(reported))))
            if meta.get("parentToolCallId"):  # A sub-agent's words are not the answer.
                return
        super().on_update(update)
