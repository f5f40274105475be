"""Citations of the Messages API, whose offsets count the characters of a document in the request."""

from collections.abc import Iterator
from functools import cached_property

from coatcheck.masking.placeholders import Issued
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.wire.anthropic.request import continued_from
from coatcheck.wire.api import Restorer
from coatcheck.wire.offsets import Offsets

_QUOTED = ("cited_text", "document_title", "title", "source")
_SPAN = ("start_char_index", "end_char_index")


class CitedDocuments:
    """The documents of a masked request. The agent counts in its own copies, which hold the values."""

    def __init__(self, request: JsonObject, issued: Issued) -> None:
        self._request = request
        self._issued = issued
        self._offsets: dict[int, Offsets] = {}

    def restore(self, citations: Json, restorer: Restorer) -> None:
        for citation in objects(citations):
            for key in _QUOTED:
                restorer.restore_text(citation, key)
            if offsets := self.offsets_for(citation):
                offsets.shift(citation, *_SPAN)

    def offsets_for(self, citation: JsonObject) -> Offsets | None:
        index = citation.get("document_index")
        if not (_SPAN[0] in citation and isinstance(index, int) and 0 <= index < len(self._texts)):
            return None
        if index not in self._offsets:
            self._offsets[index] = Offsets.to_original(self._texts[index], self._issued)
        return self._offsets[index]

    @cached_property
    def _texts(self) -> list[str]:
        # A thread numbers its documents from a first turn that is not in this request.
        sources = [] if continued_from(self._request) else _document_sources(self._request.get("messages"))
        return [str(source.get("data")) if source.get("type") == "text" else "" for source in sources]


def _document_sources(content: Json) -> Iterator[JsonObject]:
    for block in [content] if isinstance(content, dict) else objects(content):
        if block.get("type") == "document":
            yield member(block, "source")
        else:
            yield from _document_sources(block.get("content"))


def shift_citations_back(request: JsonObject, issued: Issued) -> None:
    """The provider gets earlier citations with the offsets that it gave them."""
    documents = CitedDocuments(request, issued)
    for message in objects(request.get("messages")):
        for block in objects(message.get("content")):
            for citation in objects(block.get("citations")):
                if offsets := documents.offsets_for(citation):
                    offsets.reversed().shift(citation, *_SPAN)
