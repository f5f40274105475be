"""Any other program gets the variables that the vendors' SDKs and LiteLLM read."""

from coatcheck.agents.contract import Gateway, Invocation, Launch
from coatcheck.agents.upstreams import ANTHROPIC, GEMINI, OPENAI, route, route_versioned

_PROVIDERS = (
    ("anthropic", ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"), ANTHROPIC, route),
    ("openai", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{OPENAI}/v1", route_versioned),
    ("gemini", ("GOOGLE_GEMINI_BASE_URL",), GEMINI, route),
)


def prepare(invocation: Invocation, gateway: Gateway) -> Launch:
    env: dict[str, str] = {}
    for name, variables, vendor, to_base in _PROVIDERS:
        url = next(filter(None, map(invocation.env.get, variables)), vendor)
        env |= dict.fromkeys(variables, to_base(gateway, name, url))
    return Launch(invocation.arguments, env)
