"""What a session says about hosts: which the user typed, which were read from the web, and where a secret turned up.

What must outlast compaction and restarts is kept as *mentions*. The rest is read from the request's earlier calls.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from coatcheck.masking.destinations.hosts import UNTOLD, URL, hosts_in, hosts_of, trimmed
from coatcheck.masking.destinations.surroundings import Mentions
from coatcheck.masking.destinations.tools import delegates, is_browser
from coatcheck.masking.policy import is_web_tool, tools_called_by
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import Json

EarlierCalls = Callable[[], Iterable[tuple[ToolCall, str]]]
"""A request's calls with their results, masked, oldest first."""

# Playwright's MCP server reports the first, and Chrome DevTools' the second.
_PAGE_IN_RESULT = re.compile(r"Page URL: (\S+)|(\S+) \[selected\]")
_PATH = re.compile(r"[\w~./@+-]*[./][\w@+-]+")
_MOST_PATHS = 40


class Conversation:
    """What one session has said and done that bears on a destination: hosts typed, and earlier calls."""

    def __init__(
        self, session: str, mentions: Mentions, earlier_calls: EarlierCalls, *, is_sub_agent: bool = False
    ) -> None:
        self.is_sub_agent = is_sub_agent
        self._session = session
        self._mentions = mentions
        self._earlier_calls = earlier_calls
        self._passed: list[tuple[ToolCall, str]] = []

    def remember_typed(self, texts: Iterable[str]) -> None:
        """A sub-agent that cannot be told from its parent sends the model's prompt as if the user had typed it."""
        with_hosts = ((text, hosts) for text in texts if (hosts := hosts_in(text)))
        own = (hosts for text, hosts in with_hosts if ("prompt", self._session, text.strip()) not in self._mentions)
        self._mentions.add({("typed", self._session, host) for hosts in own for host in hosts})

    def remember_passed(self, call: ToolCall) -> None:
        """Take note of a call of this reply, which the agent is about to run."""
        self._passed.append((call, ""))
        mentions = {("read", self._session, host) for host in _hosts_read_by(call)}
        if delegates(call.name):
            mentions |= {("prompt", self._session, text.strip()) for text in _strings(call.arguments) if hosts_in(text)}
        self._mentions.add(mentions)

    def user_vouches_for(self, host: str) -> bool:
        """A page that was read may have told the model to send a secret back."""
        if ("typed", self._session, host) not in self._mentions or ("read", self._session, host) in self._mentions:
            return False
        return not any(host in _hosts_read_by(call) for call, _ in self._calls)

    def results(self) -> list[tuple[str, str]]:
        """The text of each earlier call's arguments, and its result."""
        return [(" ".join(_strings(call.arguments)), result) for call, result in self._calls]

    def latest_commands(self, tool: str) -> Iterator[tuple[str, str]]:
        """Each command that a shell tool was given, with its result, newest first."""
        for call, result in reversed([*self._calls, *self._passed]):
            command = call.arguments.get("command") if call.name == tool and isinstance(call.arguments, dict) else None
            if isinstance(command, str):
                yield command, result

    def last_page(self) -> str | None:
        for call, result in reversed([*self._calls, *self._passed]):
            if any(map(is_browser, tools_called_by(call))):
                reported = ["".join(found) for found in _PAGE_IN_RESULT.findall(result)]
                if urls := reported[:1] or _opened_by(call):
                    return next(iter(hosts_of(urls[-1])), "localhost")
        return None

    def files_that_showed(self, placeholders: re.Pattern[str]) -> list[str]:
        """The paths in each call whose result held one of the placeholders, and in those lines of the result."""
        paths: list[str] = []
        for call, result in self._calls:
            if placeholders.search(result):
                lines = (line[:300] for line in result.split("\n") if placeholders.search(line) or "+++ " in line)
                paths += _PATH.findall(placeholders.sub(" ", "\n".join([*_strings(call.arguments), *lines])[:20_000]))
        return list(dict.fromkeys(paths))[:_MOST_PATHS]

    def own_url_names(self, host: str, secret_id: str, placeholders: re.Pattern[str]) -> bool:
        """Whether the secret first turned up in a URL of that host."""
        mention = ("own", self._session, secret_id, host)
        if mention in self._mentions:
            return True
        for call, result in self._calls:
            if any(map(placeholders.search, _strings(call.arguments))):
                break
            if placeholders.search(result):
                if host in _url_hosts(url for url in URL.findall(result) if placeholders.search(url)):
                    self._mentions.add([mention])
                    return True
                break
        return False

    @cached_property
    def _calls(self) -> list[tuple[ToolCall, str]]:
        return list(self._earlier_calls())


def _hosts_read_by(call: ToolCall) -> set[str]:
    if not any(is_web_tool(tool, call.arguments) and not is_browser(tool) for tool in tools_called_by(call)):
        return set()
    texts = list(_strings(call.arguments))
    bare = (host for text in texts if " " not in text for host in hosts_in(text))
    return _url_hosts(url for text in texts for url in URL.findall(text)).union(bare)


def _opened_by(call: ToolCall) -> list[str]:
    if isinstance(call.arguments, dict):
        return [url for url in [call.arguments.get("url")] if isinstance(url, str) and url]
    return re.findall(r"""\burl["']?\s*:\s*["'`]([^"'`]+)""", str(call.arguments))


def _url_hosts(urls: Iterable[str]) -> set[str]:
    return {host for url in urls for host in hosts_of(trimmed(url))} - {UNTOLD}


def _strings(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
