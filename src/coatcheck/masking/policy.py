"""Which tools get real values."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from coatcheck.model.exchange import ToolCall
from coatcheck.model.settings import Settings, ToolPolicy

# Tools that send their arguments to the web. Names are matched in lower case, without separators.
_WEB_TOOLS = re.compile(
    "web(fetch|search|run)|(fetch|search|read|open|browse)(the)?(web|url)|urlcontext|^codesearch$"
    "|(google|brave|bing|duckduckgo|exa|kagi|internet)search|tavily|firecrawl|perplexity|^(mcp.*)?fetch(content)?$"
)
_NAMES_A_WEB_TOOL = re.compile("web|fetch|search|url|tavily|firecrawl|perplexity", re.IGNORECASE)
# A tool whose input is a script calls other tools as `tools.name(...)`.
_INNER_TOOL = re.compile(r"""\btools\s*(?:\??\.\s*|\[\s*["'`])([\w.-]+)""")
_BY_STRICTNESS: tuple[ToolPolicy, ...] = ("restore", "keep", "block")


def policy_for(call: ToolCall, settings: Settings) -> ToolPolicy:
    inner = _INNER_TOOL.findall(call.arguments) if isinstance(call.arguments, str) else []
    return max((_policy_by_name(name, settings) for name in (call.name, *inner)), key=_BY_STRICTNESS.index)


def allows_literals(call: ToolCall, settings: Settings) -> bool:
    if _matching(call.name, settings.allow_literal_in):
        return True
    inner = _INNER_TOOL.findall(call.arguments) if isinstance(call.arguments, str) else []
    return bool(inner) and all(_matching(name, settings.allow_literal_in) for name in inner)


def _policy_by_name(name: str, settings: Settings) -> ToolPolicy:
    is_web_tool = bool(_WEB_TOOLS.search(re.sub("[^a-z0-9]", "", name.lower())))
    patterns = _matching(name, settings.tools)
    if is_web_tool:
        # A broad glob such as `mcp__*` was not written with the web in mind.
        patterns = [pattern for pattern in patterns if _NAMES_A_WEB_TOOL.search(pattern) or "*" not in pattern]
    if patterns:
        return settings.tools[max(patterns, key=lambda pattern: len(pattern.replace("*", "")))]
    return "block" if is_web_tool else "restore"


def _matching(name: str, patterns: Iterable[str]) -> list[str]:
    return [pattern for pattern in patterns if fnmatchcase(name.lower(), pattern.lower())]
