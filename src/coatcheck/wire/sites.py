"""Where a tool call or its result stands in a request or a reply."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from coatcheck.model import jsonio
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.wire.structure import parse_arguments

_NOT_TEXT = ("type", "source", "image_url", "file_data", "cache_control")


@dataclass(slots=True)
class CallSite:
    """The object that holds a tool call's name and arguments."""

    holder: JsonObject
    call_id: Json
    arguments_key: str
    as_text: bool = False
    """The arguments are a string: JSON, unless the tool is free-form."""
    free_form: bool = False

    @property
    def id(self) -> str:
        return self.call_id if isinstance(self.call_id, str) else ""

    @property
    def name(self) -> str:
        return str(self.holder.get("name", ""))

    def read(self) -> ToolCall:
        name, value = self.name, self.holder.get(self.arguments_key)
        if isinstance(value, str) and not self.free_form and (parsed := parse_arguments(value)) is not None:
            return ToolCall(self.id, name, parsed, value)
        return ToolCall(self.id, name, value)

    def write(self, call: ToolCall) -> None:
        self.holder["name"] = call.name
        if self.as_text and not isinstance(call.arguments, str):
            self.holder[self.arguments_key] = call.source or jsonio.dumps_text(call.arguments)
        elif self.as_text or not isinstance(call.arguments, str):
            self.holder[self.arguments_key] = call.arguments
        else:
            # Arguments that were cut off cannot go back where the API takes only an object.
            self.holder[self.arguments_key] = {}

    def put_back(self, original: ToolCall) -> None:
        """Writes the call as the model wrote it, in place of what the agent was given."""
        self.write(original)


@dataclass(slots=True)
class ResultSite:
    """The object that holds a tool's result."""

    holder: JsonObject
    result_key: str
    call_id: Json
    explain: Callable[[ToolCall, str], None]
    """Replaces the result, given the blocked call as the model wrote it, and the reason."""
    name: Json = None
    """The tool's name, where results are matched by that."""

    @property
    def id(self) -> str:
        return self.call_id if isinstance(self.call_id, str) else ""

    def text(self) -> str:
        return "\n".join(_texts(self.holder.get(self.result_key)))


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        yield from _texts([member for key, member in value.items() if key not in _NOT_TEXT])


def paired(sites: Iterable[CallSite | ResultSite]) -> Iterator[tuple[ResultSite, CallSite | None]]:
    """Each result with its call, if that is there.

    Some providers use an id again in each turn, and some give none. So a result answers the first call of the latest
    turn that is still open and has its id, or else its name.
    """
    latest: dict[str, CallSite] = {}
    open_calls: dict[tuple[str, str], deque[CallSite]] = defaultdict(deque)
    answered: set[int] = set()
    for site in sites:
        if isinstance(site, CallSite):
            if answered:
                open_calls.clear()
                answered.clear()
            open_calls["name", site.name].append(site)
            if site.id:
                open_calls["id", site.id].append(site)
                latest[site.id] = site
            continue
        waiting = open_calls["id", site.id] if site.id in latest else open_calls["name", str(site.name)]
        while waiting and id(waiting[0]) in answered:
            waiting.popleft()
        call = waiting[0] if waiting else latest.get(site.id)
        answered.add(id(call))
        yield site, call
