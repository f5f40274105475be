"""Driving an agent over its standard input and output. Each agent's own driver is in its folder."""

from importlib import import_module
from typing import cast

from coatcheck.agents.drivers.contract import Driver, DriverOptions

_DRIVERS = {
    "claude": "ClaudeDriver",
    "codex": "CodexDriver",
    "gemini": "GeminiDriver",
    "opencode": "OpencodeDriver",
    "pi": "PiDriver",
}


def load_driver(adapter: str, options: DriverOptions) -> Driver:
    """`adapter` is one of `AGENT_NAMES`. Raises `DriverError` if the session to resume cannot be that agent's."""
    return cast(Driver, getattr(import_module(f"coatcheck.agents.{adapter}.driver"), _DRIVERS[adapter])(options))
