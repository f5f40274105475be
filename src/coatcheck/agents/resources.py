"""What an adapter can give its agent or keep from it, and how. Each agent's own answer is in its folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from coatcheck.agents.contract import Invocation, Launch
from coatcheck.model.jsonio import JsonObject

Resource = Literal["model", "skills", "context_files", "mcp_servers", "bridge_tools"]
EVERY_RESOURCE: tuple[Resource, ...] = ("model", "skills", "context_files", "mcp_servers", "bridge_tools")

PROVIDER_VARIABLES = (
    *("ANTHROPIC_*", "OPENAI_*", "AZURE_*", "GEMINI_*", "GOOGLE_*", "GCLOUD_PROJECT", "CLOUDFLARE_API_*"),
    *("CLOUDFLARE_ACCOUNT_ID", "CLOUDFLARE_GATEWAY_ID", "COPILOT_GITHUB_TOKEN", "HF_TOKEN", "AI_GATEWAY_API_KEY"),
    *("ANT_LING_*", "BASETEN_*", "CEREBRAS_*", "DEEPINFRA_*", "DEEPSEEK_*", "FIREWORKS_*", "GROQ_*", "KIMI_*"),
    *("META_API_KEY", "MINIMAX_*", "MISTRAL_*", "MOONSHOT_*", "NVIDIA_API_KEY", "OPENCODE_API_KEY", "OPENROUTER_*"),
    *("PERPLEXITY_*", "QWEN_*", "TOGETHER_*", "XAI_*", "XIAOMI_*", "ZAI_*", "ZHIPU_*"),
)
"""The logins of an agent that can use any provider."""


@dataclass(frozen=True, slots=True)
class Capabilities:
    """What a profile can and cannot do with one agent."""

    protocol: str
    cannot_exclude: tuple[str, ...]
    """What reaches the agent although an isolated profile did not select it. The user is told."""
    isolated: tuple[Resource, ...] = EVERY_RESOURCE
    """What an isolated profile can select."""
    inherited: tuple[Resource, ...] = EVERY_RESOURCE
    """What a profile can add to the agent's own setup."""
    server_variables: str = "COATCHECK_MCP_"
    """How the names of the variables that carry an MCP server's secrets begin."""


@dataclass(frozen=True, slots=True)
class SelectedServer:
    """An MCP server that a profile selects: a `url` or a `command`. It names variables, and holds no value."""

    name: str
    url: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    """For each header, the variable that holds its value."""
    bearer: str | None = None
    """The variable that holds a bearer token."""
    command: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    """What the command needs of the agent's environment."""
    trusted: bool = False
    """Its tools need no approval."""

    def usual_entry(self) -> JsonObject:
        """As an entry of `mcpServers`, the form that most agents share."""
        if self.url:
            return {"type": "http", "url": self.url, "headers": self.written_headers("${%s}")}
        env = {name: f"${{{name}}}" for name in self.variables}
        return {"command": self.command[0], "args": self.command[1:], "env": env}

    def written_headers(self, reference: str) -> dict[str, str]:
        """`reference` is how the agent refers to a variable, with %s for its name."""
        bearer = {"Authorization": f"Bearer {reference % self.bearer}"} if self.bearer else {}
        return {name: reference % variable for name, variable in self.headers.items()} | bearer


@dataclass(frozen=True, slots=True)
class Selection:
    """What a profile selects, with its references resolved to names of variables."""

    isolated: bool
    model: str | None
    has_skills: bool
    instructions: str
    """The context files and any further system text, as one text."""
    servers: tuple[SelectedServer, ...]


@dataclass(frozen=True, slots=True)
class Equipment:
    """How an adapter gives its agent a selection. Names are paths within the private folder."""

    launch: Launch
    skills_folder: str
    """Where each skill is to be copied."""
    links: Mapping[str, Path] = field(default_factory=dict)
    """What the agent keeps of a home that is replaced. A file that it saves over its link is carried back."""
    shared_folders: tuple[Path, ...] = ()
    """Targets of links that have to exist."""


class Resources(Protocol):
    """An adapter's `resources` module."""

    CAPABILITIES: Capabilities

    def own_variables(self, invocation: Invocation) -> tuple[str, ...]:
        """Patterns for the variables that hold the agent's login and settings."""

    def equip(self, invocation: Invocation, selection: Selection) -> Equipment:
        """Comes before the adapter prepares the launch. It only reads."""


def entries_of(folder: Path, under: str, *leaving_out: str) -> dict[str, Path]:
    """Links that make `under` mirror the folder."""
    found = sorted(folder.iterdir()) if folder.is_dir() else []
    return {f"{under}/{path.name}": path for path in found if path.name not in leaving_out}
