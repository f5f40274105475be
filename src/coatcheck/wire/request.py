"""One request to a provider, read by its API's registration and edited in place."""

from collections.abc import Callable, Iterator, Sequence

from coatcheck.masking.call_restorer import CallRestorer
from coatcheck.masking.masker import Mode
from coatcheck.masking.placeholders import Issued
from coatcheck.masking.text_restorer import TextRestorer
from coatcheck.masking.vault_access import ChangedCall
from coatcheck.model import jsonio
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.wire import files, structure
from coatcheck.wire.api import Api, Restorer, Route
from coatcheck.wire.note import NotePlace
from coatcheck.wire.producers import producer_of
from coatcheck.wire.sites import CallSite, ResultSite, paired
from coatcheck.wire.threads import Thread, Threads
from coatcheck.wire.typed import typed_in

FindOriginals = Callable[[Sequence[ToolCall]], list[ChangedCall | None]]
FindBlocked = Callable[[str], ChangedCall | None]


class ApiRequest:
    """A request's body on its way out: `collect`, mask `document`, `prepare`, `add_note`, then send `body`."""

    def __init__(self, route: Route, body: Json, threads: Threads | None = None) -> None:
        """`body` is None if the request has none."""
        self.route = route
        self.api = route.api if body is None or isinstance(body, dict) else None
        self.document = structure.Document()
        self._holder = [body]
        self._request: JsonObject = {}
        """The body, out of its envelope. A batch has none: its requests are in `_requests`."""
        self._requests: list[JsonObject] = []
        if self.api and body and route.endpoint.batch:
            self._requests = route.endpoint.batch.requests(body)
        elif self.api and body:
            self._request = self.api.unwrap(body)
            self._requests = [self._request]
        self.messages = self.api.conversation(self._request) if self.api else []
        self._threads = threads or Threads()
        self._continued = self._threads.get(self.api.continued_from(self._request)) if self.api else None
        self._thread_has_note = False
        self._note_place = NotePlace.NOWHERE

    @property
    def body(self) -> Json:
        return self._holder[0]

    @property
    def has_note_in_system(self) -> bool:
        return self._note_place is not NotePlace.NOWHERE

    def typed_texts(self) -> list[str]:
        """What the user typed: no tool result, attached file, summary or context that the agent added."""
        messages = self.api.user_texts(self._request) if self.api else []
        return [text for texts in messages for text in typed_in(texts)]

    def earlier_calls(self) -> Iterator[tuple[ToolCall, str]]:
        """Each call that the agent ran, oldest first, with the text of its result if it has one."""
        sites = self.api.sites_in(self._request) if self.api else []
        results = {id(call): result for result, call in paired(sites)}
        for site in sites:
            if isinstance(site, CallSite):
                yield site.read(), results[id(site)].text() if id(site) in results else ""

    def latest_calls(self, count: int) -> list[ToolCall]:
        sites = self.api.sites_in(self._request) if self.api else []
        return [site.read() for site in [site for site in sites if isinstance(site, CallSite)][-count:]]

    def collect(self, originals: FindOriginals, blocked_by_id: FindBlocked) -> None:
        """Puts earlier calls back as the model wrote them, and fills the document with all that is not opaque."""
        if not (self.api and self.body):
            files.unknown(self.document, self._holder, 0, Mode.INPUT)
            return
        for request in self._requests:
            self._read_calls(self.api.sites_in(request), originals, blocked_by_id)
        batch = self.route.endpoint.batch
        (batch.shape if batch else self.api.request)(self.document, self._holder, 0, Mode.INPUT)

    def prepare(self, issued: Issued) -> None:
        """Makes the edits that the API needs once the request is masked, such as moving citations."""
        if self.api:
            for request in self._requests:
                self.api.prepare(request, issued)

    def add_note(self, note: str, has_placeholder: Callable[[str], bool]) -> None:
        """The last edit, since where the note goes may depend on all the others."""
        if self.api and self.route.endpoint.takes_note:
            for request in self._requests:
                self._thread_has_note = self._add_note(self.api, request, note, has_placeholder)

    def restorer(self, issued: Issued, calls: CallRestorer, *, one_way: bool) -> Restorer:
        """For the reply to this request."""
        text = TextRestorer(issued, one_way, in_json=bool(self.api and self.api.wants_json(self._request)))
        if not (self.api and self.api.is_kept(self._request)):
            return Restorer(text, calls, self._request)
        thread = Thread(self._thread_has_note)
        return Restorer(text, calls, self._request, thread, lambda name: self._threads.remember(name, thread))

    def _read_calls(
        self, sites: list[CallSite | ResultSite], originals: FindOriginals, blocked_by_id: FindBlocked
    ) -> None:
        """Shows the model its calls as it wrote them and why any was blocked, and notes what produced each result."""
        call_sites = [site for site in sites if isinstance(site, CallSite)]
        calls = [site.read() for site in call_sites]
        written = dict(zip(map(id, call_sites), zip(calls, originals(calls), strict=True), strict=True))
        for result, site in paired(sites):
            # Where the provider keeps the conversation, a result comes without its call.
            call, change = written[id(site)] if site else (None, blocked_by_id(result.id) if result.id else None)
            if change and change.reason:
                result.explain(change.original, change.reason)
                # The reason may quote a placeholder as the model wrote it.
                self.document.verbatim.add(id(result.holder))
            elif call := change.original if change else call:
                self.document.producers[id(result.holder)] = producer_of(call.name, call.arguments)
            elif self._continued:
                self.document.producers[id(result.holder)] = self._continued.producers.get(result.id, "")
        for site in call_sites:
            if change := written[id(site)][1]:
                site.put_back(change.original)
                self.document.verbatim.add(id(site.holder))

    def _add_note(self, api: Api, request: JsonObject, note: str, has_placeholder: Callable[[str], bool]) -> bool:
        """Whether the conversation holds the note afterwards, for a request that continues it."""

        def holds_placeholder(message: Json) -> bool:
            written = jsonio.dumps_text(message)
            return has_placeholder(written) or any(file in written for file in self.document.masked_encodings)

        if self._continued and self._continued.has_note:
            return True
        self._note_place = api.add_note_to_system(request, note)
        if self.has_note_in_system:
            return self._note_place is NotePlace.CONVERSATION
        if not self._continued and api.continued_from(request) and not api.may_begin_thread(request):
            # A thread from before a restart. Nearly all begin with system text, and so with the note.
            return True
        return api.add_note_to_message(request, note, holds_placeholder)
