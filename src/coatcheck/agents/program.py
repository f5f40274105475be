"""Any other program gets the variables that the vendors' SDKs and LiteLLM read."""

from contextlib import suppress
from pathlib import Path

from coatcheck.agents.contract import Gateway, Invocation, Launch
from coatcheck.agents.upstreams import ANTHROPIC, GEMINI, OPENAI, route, route_versioned
from coatcheck.model.errors import LaunchError

_PROVIDERS = (
    ("anthropic", ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"), ANTHROPIC, route),
    ("openai", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{OPENAI}/v1", route_versioned),
    ("gemini", ("GOOGLE_GEMINI_BASE_URL",), GEMINI, route),
)


def prepare(invocation: Invocation, gateway: Gateway) -> Launch:
    env: dict[str, str] = {}
    in_file = _env_file(invocation.folder)
    for name, variables, vendor, to_base in _PROVIDERS:
        urls = {url.rstrip("/") for variable in variables if (url := invocation.env.get(variable))}
        if name not in gateway.upstreams:
            advice = f"so the program's own upstream is not known. Pass --upstream {name}=URL"
            if len(urls) > 1:
                raise LaunchError(f"{' and '.join(variables)} differ, {advice}")
            # A program that loads the file would find our variable set, and its key would go to the wrong provider.
            moved = [variable for variable in variables if (in_file.get(variable) or vendor).rstrip("/") != vendor]
            if moved and not urls:
                raise LaunchError(f".env sets {moved[0]} but the environment does not, {advice}, or export it")
        env |= dict.fromkeys(variables, to_base(gateway, name, min(urls, default=vendor)))
    return Launch(invocation.arguments, env)


def _env_file(folder: Path) -> dict[str, str | None]:
    from dotenv import dotenv_values

    with suppress(OSError, ValueError):
        if (folder / ".env").is_file():
            return dotenv_values(folder / ".env", interpolate=False, encoding="utf-8-sig")
    return {}
