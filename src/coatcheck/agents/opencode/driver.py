"""Driving opencode over ACP."""

import json
from collections.abc import Mapping
from pathlib import Path

from coatcheck.agents.contract import Launch
from coatcheck.agents.drivers.acp import AcpDriver, ToolCall
from coatcheck.agents.drivers.contract import ToolStarted
from coatcheck.agents.opencode.launch import CONFIG_VARIABLE, with_plugin

_APPROVALS = Path(__file__).with_name("driver.js")


class OpencodeDriver(AcpDriver):
    def driven_mode(self, env: Mapping[str, str]) -> Launch:
        return Launch(
            ("acp",),
            {
                CONFIG_VARIABLE: with_plugin(env.get(CONFIG_VARIABLE, ""), _APPROVALS),
                "COATCHECK_APPROVAL": self.options.approval,
                "COATCHECK_TRUSTED_SERVERS": json.dumps(self.options.trusted_servers),
            },
        )

    async def handshake(self) -> str:
        session_id = await super().handshake()
        if self.options.model:
            await self.request("use the model", self.agent.set_config_option("model", session_id, self.options.model))
        return session_id
