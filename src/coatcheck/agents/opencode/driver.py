"""Driving opencode over ACP."""

import json
from collections.abc import Mapping
from pathlib import Path

from acp import schema

from coatcheck.agents.contract import Launch
from coatcheck.agents.drivers.acp import AcpDriver, ToolCall
from coatcheck.agents.drivers.contract import DriverOptions, ToolStarted
from coatcheck.agents.drivers.fields import identifier
from coatcheck.agents.opencode.launch import CONFIG_VARIABLE, with_plugin

_APPROVALS = Path(__file__).with_name("driver.js")
_USUAL_MODEL = Path(__file__).with_name("driver_model.js")
_MAX_NAMES = 1024


class OpencodeDriver(AcpDriver):
    def __init__(self, options: DriverOptions) -> None:
        super().__init__(options)
        self._names: dict[str, str] = {}

    def driven_mode(self, env: Mapping[str, str]) -> Launch:
        config = with_plugin(env.get(CONFIG_VARIABLE, ""), _APPROVALS)
        return Launch(
            ("acp",),
            {
                CONFIG_VARIABLE: config if self.options.model else with_plugin(config, _USUAL_MODEL),
                "COATCHECK_APPROVAL": self.options.approval,
                "COATCHECK_TRUSTED_SERVERS": json.dumps(self.options.trusted_servers),
            },
        )

    async def handshake(self) -> str:
        session_id = await super().handshake()
        if self.options.model:
            await self.request("use the model", self.agent.set_config_option("model", session_id, self.options.model))
        return session_id

    def means_missing(self, error: str) -> bool:
        """It says no more than which of its services failed."""
        return '"service":"session"' in error

    def on_tool(self, call: ToolCall) -> None:
        """Only the first message names the tool, and only the later ones have its arguments."""
        if isinstance(call, schema.ToolCallStart):
            if len(self._names) >= _MAX_NAMES:
                del self._names[next(iter(self._names))]
            self._names[identifier(call.tool_call_id)] = identifier(call.title)
        if call.status != "pending":
            super().on_tool(call)

    def describe(self, call: ToolCall) -> ToolStarted:
        call_id = identifier(call.tool_call_id)
        return ToolStarted(call_id, self._names.get(call_id) or call.title or "", call.raw_input)
