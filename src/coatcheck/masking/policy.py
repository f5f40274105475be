"""A tool's own policy, which comes before the question of where a call takes a secret."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from coatcheck.model import jsonio
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import Json
from coatcheck.model.settings import Settings, ToolPolicy

# These are matched against a name's words, so that `search_webhooks` is no search of the web.
_WEB_TOOL = re.compile(
    r"\b(?:web ?(?:fetch|search|run)|(?:fetch|search|read|open|browse) ?(?:the )?(?:web(?:page|site)?|url)s?"
    r"|url ?context|(?:google|brave|bing|duck ?duck ?go|exa|kagi|internet) ?search|tavily|firecrawl|perplexity)\b"
    r"|^code ?search$|^(?:mcp )?(?:fetch )*fetch(?: content)?$"
)
_FETCH = re.compile(r"(?<!\bgit) fetch(?: content)?$")
_NAMES_A_WEB_TOOL = re.compile("web|fetch|search|url|tavily|firecrawl|perplexity", re.IGNORECASE)
_WORD = re.compile("[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")
_WEB_ADDRESS = re.compile("https?://", re.IGNORECASE)
# A tool whose input is a script calls other tools as `tools.name(...)`.
_INNER_TOOL = re.compile(r"""\btools\s*(?:\??\.\s*|\[\s*["'`])([\w.-]+)""")
_WRAPPER_TOOL = "tool_call"
"""It calls the tool that its `name` argument names."""
_BY_STRICTNESS: tuple[ToolPolicy, ...] = ("restore", "keep", "block")


def policy_for(call: ToolCall, settings: Settings) -> ToolPolicy:
    policies = (_policy_by_name(name, call.arguments, settings) for name in tools_called_by(call))
    return max(policies, key=_BY_STRICTNESS.index)


def tools_called_by(call: ToolCall) -> list[str]:
    """The call's own tool, and those that it calls in turn."""
    return [call.name, *_inner_tools(call)]


def restores_anywhere(tool: str, settings: Settings) -> bool:
    """Whether the tool gets real values wherever it takes them. A glob was not written with that in mind."""
    named = (policy for name, policy in settings.tools.items() if name.lower() == tool.lower())
    return settings.restore_anywhere or "restore" in named


def allows_literals(call: ToolCall, settings: Settings) -> bool:
    if allows_literals_in(call.name, settings):
        return True
    inner = _inner_tools(call)
    return bool(inner) and all(allows_literals_in(name, settings) for name in inner)


def allows_literals_in(tool: str, settings: Settings) -> bool:
    return bool(_matching(tool, settings.allow_literal_in))


def is_web_tool(name: str, arguments: Json) -> bool:
    """Whether the tool searches the web or reads a page. Many a `fetch` reads mail, rows or commits instead."""
    words = words_of(name)
    if _FETCH.search(words) and _WEB_ADDRESS.search(jsonio.dumps_text(arguments)):
        return True
    return bool(_WEB_TOOL.search(words))


def words_of(name: str) -> str:
    """The name of a tool or field as words in lower case, with a space between them."""
    return " ".join(_WORD.findall(name)).lower()


def _inner_tools(call: ToolCall) -> list[str]:
    if call.name == _WRAPPER_TOOL and isinstance(call.arguments, dict):
        return [name for name in [call.arguments.get("name")] if isinstance(name, str)]
    return _INNER_TOOL.findall(call.arguments) if isinstance(call.arguments, str) else []


def _policy_by_name(name: str, arguments: Json, settings: Settings) -> ToolPolicy:
    reaches_web = is_web_tool(name, arguments)
    patterns = _matching(name, settings.tools)
    if reaches_web:
        # A broad glob such as `mcp__*` was not written with the web in mind.
        patterns = [pattern for pattern in patterns if _NAMES_A_WEB_TOOL.search(pattern) or "*" not in pattern]
    if patterns:
        return settings.tools[max(patterns, key=lambda pattern: len(pattern.replace("*", "")))]
    return "block" if reaches_web else "restore"


def _matching(name: str, patterns: Iterable[str]) -> list[str]:
    return [pattern for pattern in patterns if fnmatchcase(name.lower(), pattern.lower())]
