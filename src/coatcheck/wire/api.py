"""What an API's registration holds: all that the rest of coatcheck knows of that API."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from coatcheck.masking.call_restorer import CallRestorer
from coatcheck.masking.placeholders import Issued
from coatcheck.masking.text_restorer import TextRestorer
from coatcheck.model.entries import Entry
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.sessions import Purpose
from coatcheck.wire.note import HoldsPlaceholder, NotePlace
from coatcheck.wire.offsets import Offsets
from coatcheck.wire.producers import producer_of
from coatcheck.wire.reading import Reply
from coatcheck.wire.signed_prefix import SignedPrefix
from coatcheck.wire.sites import CallSite, ResultSite
from coatcheck.wire.structure import Shape
from coatcheck.wire.threads import Thread


@dataclass(frozen=True, slots=True)
class Restorer:
    """Restores one reply."""

    text: TextRestorer
    calls: CallRestorer
    request: JsonObject = field(default_factory=dict, repr=False)
    """The masked request that the reply answers."""
    thread: Thread | None = None
    """What to remember, if the provider keeps this conversation."""
    name_thread: Callable[[Json], None] = lambda _: None
    """Takes an id by which a later request may continue from this reply."""
    on_call: Callable[[ToolCall], None] = lambda _: None
    """Is shown each call as the model wrote it."""

    def offsets(self, masked: str, measure: Callable[[str], int] = len) -> Offsets:
        """From a text of the reply to what restoring makes of it."""
        found = self.text.restorable(self.text.issued.find(masked))
        edits = [(start, end, self.text.restore(masked[start:end])) for start, end, _ in found]
        return Offsets.between(masked, edits, measure)

    def restore_text(self, holder: JsonObject, key: str) -> None:
        if isinstance(holder.get(key), str):
            holder[key] = self.text.restore(holder[key])

    def restore_call(self, site: CallSite, *, whole: bool = True) -> bool:
        """Whether the call changed."""
        call = site.read()
        self.on_call(call)
        if self.thread:
            self.thread.producers[call.id] = producer_of(call.name, call.arguments)
        parses = site.free_form or not isinstance(call.arguments, str)
        restored = self.calls.restore(call, whole=whole and parses)
        if restored is not call:
            site.write(restored)
        return restored is not call


class Stream(ABC):
    """Restores a reply event by event. It may edit the events that it is given."""

    def __init__(self, restorer: Restorer) -> None:
        self.restorer = restorer

    @abstractmethod
    def feed(self, event: JsonObject) -> list[JsonObject]: ...

    @abstractmethod
    def finish(self, *, cleanly: bool) -> list[JsonObject]:
        """What is still held when the stream ends: its text, but no call that may be incomplete."""

    def no_op(self) -> JsonObject | None:
        """While a call is held, an event that means nothing but shows that the stream is alive."""
        return None


@dataclass(frozen=True, slots=True)
class Batch:
    """A body that holds many requests. Their replies are fetched later as a file, which is not restored."""

    shape: Shape
    requests: Callable[[JsonObject], list[JsonObject]]


@dataclass(frozen=True, slots=True)
class Endpoint:
    """What the requests to one of an API's paths are for."""

    purpose: Purpose = Purpose.TURN
    takes_note: bool = True
    batch: Batch | None = None
    unpack: Callable[[Json], Json] = lambda body: body
    """The request itself, from a body that holds it in an encoding."""
    pack: Callable[[Json], Json] = lambda request: request


@dataclass(frozen=True, slots=True)
class HistoryFormat:
    """How history reads an API's masked requests and replies."""

    read_request: Callable[[JsonObject], list[Entry]]
    read_reply: Callable[[list[JsonObject], Reply], None]
    """Fills the reply in from a stream's events, or from a list that holds the whole body."""
    context_fields: tuple[str, ...]
    """The fields of a request that the model reads as the conversation."""
    telemetry_provider: str
    """`gen_ai.provider.name` in OpenTelemetry's conventions."""
    telemetry_operation: str = "chat"


@dataclass(frozen=True, slots=True, kw_only=True)
class Api:
    """The registration of one provider API."""

    name: str
    endpoints: Mapping[str, Endpoint]
    """By a pattern for the end of the path, since proxies put what they like before it. The first match counts."""
    upstream: str = ""
    """The name of the upstream whose other paths share this API's errors and credentials."""
    error_body: Callable[[int, str], JsonObject]
    takes_key_parameter: bool = False
    """The agent's credential may stand in the query, as `key`."""

    request: Shape
    unwrap: Callable[[JsonObject], JsonObject] = lambda body: body
    """The request itself, where a body may be an envelope around it."""
    conversation: Callable[[JsonObject], list[JsonObject]]
    """The messages of a request, oldest first."""
    tool_sites: Callable[[JsonObject], Iterator[CallSite | ResultSite]]
    """The calls and results in one of those messages."""
    user_texts: Callable[[JsonObject], list[list[str]]]
    """The texts of each message in the user's name, without results and files."""
    wants_json: Callable[[JsonObject], bool]
    prepare: Callable[[JsonObject, Issued], None] = lambda request, issued: None
    """Edits that the masked request needs besides the note."""
    add_note_to_system: Callable[[JsonObject, str], NotePlace]
    """After the agent's own system text, if it has any."""
    add_note_to_message: Callable[[JsonObject, str, HoldsPlaceholder], bool]
    """At the end of the first message that holds a placeholder. Whether one did."""

    is_kept: Callable[[JsonObject], bool] = lambda _: False
    """The provider keeps this request and its reply as a thread."""
    continued_from: Callable[[JsonObject], Json] = lambda _: None
    """The id of the thread that a request goes on from."""
    may_begin_thread: Callable[[JsonObject], bool] = lambda _: False
    """That id may be one of a thread that is still empty."""

    restore_whole: Callable[[JsonObject, Restorer], None]
    stream: Callable[[Restorer], Stream]

    signed_prefix: SignedPrefix | None = None
    """For an API whose signed reasoning is void once anything before it changes."""

    history: HistoryFormat

    def sites_in(self, request: JsonObject) -> list[CallSite | ResultSite]:
        return [site for message in self.conversation(request) for site in self.tool_sites(message)]


@dataclass(frozen=True, slots=True)
class Route:
    """What a request's path and upstream say about it."""

    api: Api | None
    """None for a path that no API has: its body is masked throughout, and its reply passes as it is."""
    endpoint: Endpoint
    presumed_api: Api
    """The API itself, or the one that the upstream's name suggests."""

    @property
    def api_name(self) -> str:
        return self.api.name if self.api else "unknown"

    @property
    def purpose(self) -> Purpose:
        return self.endpoint.purpose

    @property
    def restores_reply(self) -> bool:
        return self.api is not None and self.endpoint.batch is None

    @property
    def takes_key_parameter(self) -> bool:
        return self.presumed_api.takes_key_parameter

    def error_body(self, status: int, message: str) -> JsonObject:
        """An error of coatcheck's own, in the shape that the agent expects from its provider."""
        return self.presumed_api.error_body(status, f"coatcheck: {message}")
