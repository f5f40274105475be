"""Masking what a request holds outside its body: path, query and headers."""

import re
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from coatcheck.detect.names import is_sensitive_name
from coatcheck.detect.values import is_stand_in, is_weak
from coatcheck.masking.masker import Mode
from coatcheck.model.findings import Kind, Secret, Spelling
from coatcheck.wire.api import Route
from coatcheck.wire.structure import Document

_API_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
# Company gateways take credentials and accounts in headers of their own.
_FOR_THE_PROVIDER = re.compile("auth|key|token|cookie|signature|jwt|account|organization|project")
_SHORTEST_CREDENTIAL = 8
_ANY_BYTES = "surrogateescape"


class _Component:
    """A piece of a URL. It goes out as it came unless it holds a secret, as written or once decoded."""

    def __init__(self, raw: str, decoded: str) -> None:
        self._decoded = decoded
        self._texts = [raw, decoded]

    def collect(self, document: Document, mode: Mode, name: str = "") -> None:
        document.add(self._texts, 0, self._texts[0], Mode.KNOWN)
        document.add(self._texts, 1, self._decoded, mode, name)

    def __str__(self) -> str:
        raw, decoded = self._texts
        return raw if decoded == self._decoded else quote(decoded, safe="", errors=_ANY_BYTES)


def _other_credentials(name: str, value: str) -> list[str]:
    if name == "cookie":
        return [cookie.partition("=")[2].strip(' "') for cookie in value.split(";")]
    return [value.rpartition(" ")[2]] if name.endswith("-authorization") or is_sensitive_name(name) else []


def as_credentials(values: list[str]) -> list[Spelling]:
    """Values that go to the provider for its own use, and are a secret anywhere else."""
    return [
        Spelling(value, Secret(value, "API_KEY", Kind.API_KEY, "credential", is_weak(value)))
        for value in values
        if len(value) >= _SHORTEST_CREDENTIAL and not is_stand_in(value)
    ]


class Head:
    """A request's path, query and headers, on their way to the provider at `base_url`."""

    def __init__(
        self, route: Route, upstream: str, base_url: str, path: str, query: str, headers: list[tuple[str, str]]
    ) -> None:
        self.upstream = upstream
        """The name that the user knows the provider by."""
        self._route = route
        self._base_url = base_url
        self._segments = [_Component(each, unquote(each, errors=_ANY_BYTES)) for each in path.split("/")]
        self._parameters = [pair.split("=", 1) for pair in query.split("&")] if query else []
        self._query = [[_Component(x, unquote_plus(x, errors=_ANY_BYTES)) for x in pair] for pair in self._parameters]
        self._headers = [[name, value] for name, value in headers]
        self._unmasked = self._parts()

    def credentials(self) -> list[Spelling]:
        """The agent's own, which go to its provider and are a secret anywhere else."""
        values = [value.rpartition(" ")[2] for name, value in self._headers if name in _API_KEY_HEADERS]
        values += [unquote(pair[-1]) for pair in self._parameters if self._is_credential(pair[0])]
        values += [value for header in self._headers for value in _other_credentials(*header) if not is_weak(value)]
        return as_credentials(values)

    def collect(self, document: Document) -> None:
        if not self._route.api:
            for segment in self._segments:
                segment.collect(document, Mode.DECLARATION)
        for (name, *_), components in zip(self._parameters, self._query, strict=True):
            if not self._is_credential(name):
                components[0].collect(document, Mode.INPUT)
                for value in components[1:]:
                    value.collect(document, Mode.INPUT, unquote(name))
        for header in self._headers:
            if not _FOR_THE_PROVIDER.search(header[0]) and not is_sensitive_name(header[0]):
                document.add(header, 1, header[1], Mode.DECLARATION)

    @property
    def host(self) -> str:
        """The provider's name, with its port if the URL gives one."""
        return urlsplit(self._base_url).netloc.rpartition("@")[2].lower()

    @property
    def path(self) -> str:
        return "/".join(map(str, self._segments))

    @property
    def url(self) -> str:
        base = urlsplit(self._base_url)
        query = [*filter(None, [base.query]), *("=".join(map(str, pair)) for pair in self._query)]
        return base._replace(path=base.path.rstrip("/") + self.path, query="&".join(query), fragment="").geturl()

    @property
    def headers(self) -> list[tuple[str, str]]:
        return [(name, value) for name, value in self._headers]

    def masked_parts(self) -> list[str]:
        """The path, each `?name=value` and each `name: value` that masking has changed."""
        return [new for old, new in zip(self._unmasked, self._parts(), strict=True) if new != old]

    def _parts(self) -> list[str]:
        query = ["?" + "=".join(map(str, pair)) for pair in self._query]
        return [self.path, *query, *(f"{name}: {value}" for name, value in self._headers)]

    def _is_credential(self, parameter: str) -> bool:
        return parameter == "key" and (self._route.takes_key_parameter or "googleapis.com" in self._base_url)
