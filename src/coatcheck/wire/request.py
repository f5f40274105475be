"""One request to a provider, read by its API's registration and edited in place."""

from collections.abc import Callable, Sequence

from coatcheck.masking.masker import Mode
from coatcheck.masking.vault_access import ChangedCall
from coatcheck.model.entries import TextPart
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.wire import structure
from coatcheck.wire.api import Api, Route
from coatcheck.wire.sites import CallSite, ResultSite

FindOriginals = Callable[[Sequence[ToolCall]], list[ChangedCall | None]]
FindBlocked = Callable[[str], ChangedCall | None]


class ApiRequest:
    """A request's body on its way out: `collect`, mask `document`, `prepare`, then send `body`."""

    def __init__(self, route: Route, body: Json) -> None:
        """`body` is None if the request has none."""
        self.route = route
        self.api = route.api if body is None or isinstance(body, dict) else None
        self.document = structure.Document()
        self._holder = [body]
        self._request: JsonObject = self.api.unwrap(body) if self.api and body else {}
        self.messages = self.api.conversation(self._request) if self.api else []

    @property
    def body(self) -> Json:
        return self._holder[0]

    @property
    def wants_json(self) -> bool:
        """The model was told to answer in JSON."""
        return bool(self.api and self.api.wants_json(self._request))

    def typed_texts(self) -> list[str]:
        """What the user typed: no tool result, and no context that the agent added."""
        entries = self.api.history.read_request(self._request) if self.api else []
        parts = [part for entry in entries if entry.role == "user" for part in entry.parts]
        return [part.text for part in parts if isinstance(part, TextPart) and not part.injected]

    def earlier_calls(self) -> list[ToolCall]:
        """The calls that the agent ran, oldest first."""
        return [site.read() for site in self._sites() if isinstance(site, CallSite)]

    def collect(self, originals: FindOriginals, blocked_by_id: FindBlocked) -> None:
        """Puts earlier calls back as the model wrote them, and fills the document with all that is not opaque."""
        if self.api and self.body:
            self._put_back(self.api, originals, blocked_by_id)
            self.api.request(self.document, self._holder, 0, Mode.INPUT)
        else:
            structure.anything(self.document, self._holder, 0, Mode.INPUT)

    def prepare(self, note: str, holds_placeholder: Callable[[str], bool]) -> None:
        """Adds the note to the masked request."""
        if self.api and self._request and self.route.endpoint.takes_note:
            self.api.prepare(self._request, note)

    def _sites(self) -> list[CallSite | ResultSite]:
        return [site for message in self.messages for site in self.api.tool_sites(message)] if self.api else []

    def _put_back(self, api: Api, originals: FindOriginals, blocked_by_id: FindBlocked) -> None:
        """Shows the model its calls as it wrote them, and why any was blocked."""
        sites = self._sites()
        changes = iter(originals([site.read() for site in sites if isinstance(site, CallSite)]))
        # Some providers use an id again in each turn, so a result belongs to the latest call before it.
        blocked: dict[str, ChangedCall] = {}
        if api.continued_from(self._request):
            results = [str(site.call_id) for site in sites if not isinstance(site, CallSite)]
            blocked = {call_id: change for call_id in results if (change := blocked_by_id(call_id))}
        for site in sites:
            if isinstance(site, CallSite):
                blocked.pop(site.id, None)
                if change := next(changes):
                    site.write(change.original)
                    self.document.verbatim.add(id(site.holder))
                    if change.reason:
                        blocked |= dict.fromkeys(filter(None, (site.id, change.match)), change)
            elif change := blocked.get(str(site.name)) or blocked.get(str(site.call_id)):
                site.explain(change.original.name, change.reason)
