"""The parts of a URL, and form data."""

import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote, unquote, unquote_plus

from coatcheck.masking.syntax.holes import HOLE, HOLE_RANGE, Hole, Holes
from coatcheck.masking.syntax.layers import Layer
from coatcheck.masking.syntax.reader import TextReader
from coatcheck.model.findings import Kind, Spelling
from coatcheck.model.text import to_bytes


def _part(name: str, safe: str = "") -> Layer:
    return Layer(name, lambda text: quote(to_bytes(text), safe), percent_encodes=True)


_USER, _PATH, _QUERY = _part("a URL's user or password"), _part("a URL's path", ":@"), _part("a query or a form")
# What may stand in each part of a URL that is already encoded.
_ENCODED = {
    _USER: re.compile(r"(?:[\w.~!$&'()*+,;=:-]|%[0-9A-Fa-f]{2})*", re.ASCII),
    _PATH: re.compile(r"(?:[\w.~!$&'()*+,;=:@/-]|%[0-9A-Fa-f]{2})*", re.ASCII),
    _QUERY: re.compile(r"(?:[\w.~!$'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})*", re.ASCII),
}
_ENCODED_BASE64 = re.compile(r"(?:[A-Za-z0-9]|%2[BFbf]|%3[Dd])+")
_WORD = re.compile(r"""[^\s"'<>`]+""")
_URL = re.compile(r"(?:(?<=.)://(?:(?P<user>[^/?#]*)@)?[^/?#&]*(?P<path>[^?#&]*))(?P<query>.*)")
_QUERY_ALONE = re.compile(r"[?&][\w.\[\]-]+=.*")
_FIELD_VALUE = re.compile(r"=([^&#]*)")
_FORM = re.compile(rf"[\w.\[\]%-]+=[^\s&?]*(?:&[\w.\[\]%-]+=[^\s&]*|&[{HOLE_RANGE}])+\n?")
_WANTS_ENCODING = re.compile(
    r"""(?:(?i:(?:encoded|escaped|_enc\b)\w*["']?\s*[:=]|(?:unquote|decode|unescape|replace)\w*\(|cookie\b[^\n"']*=)"""
    r"""|\bgit\b[^\n|;&]* -S|\bcurl\b[^\n|;&]* (?:-b|--cookie) ["']?[^\n"']*=)[\s\\"']*\Z"""
)
_LOOK_BEHIND = 120
_NOT_A_URL_PATH = re.compile(r"(?:sqlite|file|unix|s3|gs)\w*(?:\+\w+)?\Z")


def is_form(text: str) -> bool:
    return bool(_FORM.fullmatch(text))


def read_form(text: str, reader: TextReader) -> None:
    for value in _FIELD_VALUE.findall(text):
        _push(reader.holes.within(value), _QUERY)


def read_urls(text: str, holes: Holes) -> None:
    keep_encoding_in_urls(text, holes)
    for part, layer in _parts(text):
        _push(holes.within(part), layer)


def keep_encoding_in_urls(text: str, holes: Holes) -> None:
    for word in filter(HOLE.search, _WORD.findall(text)):
        if url := _URL.search(word) or _QUERY_ALONE.search(word):
            for hole in holes.within(url[0]):
                hole.keep_percent_encoding()


def wants_percent_encoding(before: str) -> bool:
    """Whether the model's words before a placeholder show that the text of the URL is meant, not the value."""
    return bool(_WANTS_ENCODING.search(before[-_LOOK_BEHIND:]))


def _parts(text: str) -> Iterator[tuple[str, Layer]]:
    """A hole in a host, or in a query with no name before it, is left alone: it stands for a whole piece of URL."""
    for word in filter(HOLE.search, _WORD.findall(text)):
        query = ""
        if url := _URL.search(word):
            yield url["user"] or "", _USER
            if not _NOT_A_URL_PATH.search(word[max(0, url.start() - 20) : url.start()]):
                yield url["path"], _PATH
            query = url["query"]
        elif alone := _QUERY_ALONE.search(word):
            query = alone[0]
        yield from ((value, _QUERY) for value in _FIELD_VALUE.findall(query))


def _push(holes: Iterable[Hole], layer: Layer) -> None:
    for hole in holes:
        hole.keep_percent_encoding()
        if not hole.is_percent_encoded:
            hole.push(layer)
        elif hole.kept is None and not _fits(hole, layer):
            hole.spelling = Spelling(hole.spelling.secret.value, hole.spelling.secret)
            hole.push(layer)


def _fits(hole: Hole, layer: Layer) -> bool:
    """Whether a percent-encoded spelling means the same here. Only in a query does `+` stand for a space."""
    text, value = hole.spelling.text, hole.spelling.secret.value
    has_plus = text.count("+") > value.count("+") if layer is not _QUERY else "+" in text and " " not in value
    is_only_encoded = value in (unquote(text), unquote_plus(text))
    return is_only_encoded and bool(_ENCODED[layer].fullmatch(text)) and not has_plus


def leave_urls_as_shown(holes: Holes, results: Callable[[], Iterable[tuple[str, str]]]) -> None:
    """A value that the model saw in the same part of a URL is written for a URL already, like a webhook's path."""
    shown: dict[tuple[str, Layer], bool] = {}
    for hole in holes:
        layer = hole.layers[-1] if hole.layers else None
        if layer and layer in _ENCODED and layer.encode(hole.value) != hole.value:
            key = hole.placeholder, layer
            if key not in shown:
                fits = bool(_ENCODED[layer].fullmatch(hole.value))
                shown[key] = fits and (_was_found_in_a_url(layer, hole) or _was_shown_in(layer, hole, results()))
            if shown[key]:
                hole.layers.pop()


def _was_found_in_a_url(layer: Layer, hole: Hole) -> bool:
    """What the secret itself tells, for one that the user typed, or that a summary has carried over."""
    secret = hole.spelling.secret
    if layer is _PATH and "webhook" in f"{secret.rule} {secret.label}".lower():
        return True
    if secret.kind == Kind.CONNECTION_STRING:
        return layer is _USER and "%" in hole.value
    return secret.rule.startswith("context-") and bool(_ENCODED_BASE64.fullmatch(hole.value))


def _was_shown_in(layer: Layer, hole: Hole, results: Iterable[tuple[str, str]]) -> bool:
    marker = HOLE_RANGE[0]
    texts = (text.replace(hole.placeholder, marker) for _, text in results if hole.placeholder in text)
    return any(marker in part and found is layer for text in texts for part, found in _parts(text))
