"""Sending what signed reasoning depends on exactly as the provider has it already.

A value that is learned late would be masked in earlier turns too, and the provider would then refuse all reasoning that
followed them. So the vault remembers how each part of a conversation went out. A part that reasoning follows goes out
that way again, which tells the provider nothing new. Every other part is masked with all that is known.

A part is known by a keyed hash of the session, the provider and the part as the agent sent it. What masking made of it
is kept as a patch against that text, so the vault holds no copy of the conversation.
"""

import base64
import copy
import hashlib
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import zstandard

from coatcheck.model import jsonio
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.sessions import SessionRef
from coatcheck.vault.project_vault import ProjectVault
from coatcheck.vault.sent_parts import SentParts
from coatcheck.wire.signed_prefix import PrefixPart, SignedPrefix

_STALE = "stale"


class _Original(NamedTuple):
    """A part as the agent sent it."""

    text: bytes
    ids: list[str]
    """In this session, and then in the one that it is a sub-agent of."""


class KeptPrefix:
    """One request's way: made before masking, `keep` after it, and `save` once the provider has accepted it."""

    def __init__(
        self,
        vault: ProjectVault,
        api: SignedPrefix,
        session: SessionRef,
        upstream: str,
        request: JsonObject,
        left_out: tuple[Json, Counter[str]] | None = None,
    ) -> None:
        """`left_out` is a marker among the messages, and the `count_parts` of those that it stands for."""
        self.is_plain = True
        """Whether the request goes out as masking alone would make it."""
        self._vault, self._rows, self._api, self._request = vault, SentParts(vault), api, request
        self._owners = [f"{each}\0{upstream}" for each in dict.fromkeys((session.id, session.scope))]
        self._repeats: Counter[str] = Counter()
        self._unsaved: dict[str, str] = {}
        self._drop_stale_reasoning()
        if left_out is None:
            self._originals = [self._original(part) for part in api.parts(request)]
        else:
            messages, at = request["messages"], request["messages"].index(left_out[0])
            self._originals = [self._original(part) for part in api.parts(request | {"messages": messages[:at]})]
            self._repeats += left_out[1]
            self._originals += [self._original(part) for part in api.parts({"messages": messages[at:]})]

    @property
    def reasoning(self) -> list[str]:
        """The signed texts of the request, which nothing may mask."""
        return list(self._api.reasoning(self._request).values())

    def count_parts(self, messages: list[Json]) -> Counter[str]:
        return Counter(_name(part.kind, jsonio.dumps(part.blocks)) for part in self._api.parts({"messages": messages}))

    def keep(self) -> list[Json]:
        """Undoes what masking has changed in bound parts since they were sent. Returns the blocks of those parts."""
        earlier = self._rows.read([each for original in self._originals for each in original.ids])
        kept: list[Json] = []
        # From the end, so that a part which changes its length moves none that is still to come.
        for part, original in reversed(list(zip(self._api.parts(self._request), self._originals, strict=True))):
            masked = jsonio.dumps(part.blocks)
            patch = next((earlier[each] for each in original.ids if each in earlier), None)
            sent = None if patch is None else _patched(original.text, patch)
            if sent is not None and sent != masked and part.is_bound:
                part.replace(blocks := jsonio.loads(sent))
                kept, self.is_plain = kept + blocks, False
            elif sent != masked:
                self._unsaved[original.ids[0]] = _patch(original.text, masked)
        return kept

    def remember_reply(self, reply: list[Json], restore: Callable[[JsonObject], None]) -> None:
        """The provider has its own reply as it wrote it, though the agent will send it back restored."""
        produced = self._api.produced(reply)
        restore(delivered := copy.deepcopy(produced))
        parts = (self._api.parts({"messages": [message]}) for message in (produced, delivered))
        for written, resent in zip(*parts, strict=True):
            original = self._original(resent)
            self._unsaved[original.ids[0]] = _patch(original.text, jsonio.dumps(written.blocks))

    def without_refused(self, error: Json) -> JsonObject | None:
        """The request without the reasoning that an error calls stale; None for any other error."""
        if not (signatures := self._api.refused(self._request, error)):
            return None
        self.is_plain = False
        # What the provider signs from now on is bound to a conversation that lacks these blocks.
        self._unsaved |= dict.fromkeys(map(self._stale_id, signatures), "")
        return {**self._request, "messages": self._api.without(self._request, set(signatures))}

    def save(self) -> None:
        unsaved, self._unsaved = self._unsaved, {}
        if unsaved:
            self._rows.write(unsaved)

    def _drop_stale_reasoning(self) -> None:
        signatures = {self._stale_id(each): each for each in self._api.reasoning(self._request)}
        if signatures and (stale := {signatures[each] for each in self._rows.read(signatures)}):
            self._request["messages"], self.is_plain = self._api.without(self._request, stale), False

    def _stale_id(self, signature: str) -> str:
        return self._vault.digest(_STALE, f"{self._owners[-1]}\0{signature}")

    def _original(self, part: PrefixPart) -> _Original:
        text = jsonio.dumps(part.blocks)
        content = _name(part.kind, text)
        # The same words may have gone out once before a value was learned, and once after.
        self._repeats[content] += 1
        name = f"{content}\0{self._repeats[content]}"
        return _Original(text, [self._vault.digest("sent", f"{owner}\0{name}") for owner in self._owners])


def _name(kind: str, text: bytes) -> str:
    return f"{kind}\0{hashlib.sha256(text).hexdigest()}"


def _patch(original: bytes, changed: bytes) -> str:
    if changed == original:
        return ""
    return base64.b64encode(zstandard.ZstdCompressor(dict_data=_dictionary(original)).compress(changed)).decode()


def _patched(original: bytes, patch: str) -> bytes:
    if not patch:
        return original
    return zstandard.ZstdDecompressor(dict_data=_dictionary(original)).decompress(base64.b64decode(patch))


def _dictionary(text: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(text, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
