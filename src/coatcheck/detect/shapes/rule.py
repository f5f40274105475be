"""A rule, as the files in `rules/` give it. Each table there is one rule, under its id."""

import binascii
import tomllib
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, Literal
from urllib.parse import unquote

import msgspec
import re2

from coatcheck.detect.matching import matches, re2_options
from coatcheck.detect.shapes import tokens
from coatcheck.detect.values import is_stand_in
from coatcheck.model.findings import Detection, Encoding, Kind
from coatcheck.model.text import to_text

_SHORTHANDS = {
    "<alnum>": "[A-Za-z0-9]",
    "<lower>": "[a-z0-9]",
    "<upper>": "[A-Z0-9]",
    "<hex>": "[0-9a-fA-F]",
    "<url>": "[A-Za-z0-9_-]",
    "<b64>": "[A-Za-z0-9+/]",
    "<uuid>": "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
}


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """One shape of token, as a TOML file gives it, with its examples."""

    id: str
    pattern: str
    """RE2, with the shorthands above. The secret is the group that matched, or without groups the whole match."""
    examples: tuple[str, ...]
    """Templates for the tests: `{hex:32}` is 32 random digits, and «» marks the secret unless it is everything."""
    misses: tuple[str, ...]
    prefixes: tuple[str, ...] = ()
    """What a token starts with. The pattern is the rest of it."""
    common_prefix: bool = False
    """The prefix is too frequent in code to be a keyword, so the rule is tried on words with a long random run."""
    keywords: tuple[str, ...] = ()
    """In lower case: one is in every match. A rule with neither these nor prefixes is tried on such words too."""
    before: int = 0
    after: int = 0
    """How far from the keyword a match may start, and how far on its last word may."""
    unless: str = ""
    """A pattern that rules a match out."""
    value: Literal["token", "random", "password", "login"] = "token"
    """What the secret must be: anything but an identifier or a blank; free of words; anything but a stand-in; the
    base64 of `name:password`."""
    percent_encoded: bool = False
    kind: Kind = Kind.API_KEY
    label: str = ""
    """By default, the id."""
    confidence: float = 1.0
    """Below 1, a finding is a guess."""
    hosts: tuple[str, ...] = ()
    """The vendor's domains, each with its subdomains. A token of a rule that has any is restored for no other host,
    so a product that people mostly host themselves has none."""
    vendor: tuple[str, ...] = ()
    """What the names of variables call the vendor, without separators. By default, the first word of the id."""
    shared_with: tuple[str, ...] = ()
    """Vendors in `vendors.toml` whose tokens have the same shape. A token is theirs only if its label names them."""

    @property
    def is_keyed(self) -> bool:
        return bool(self.keywords or self.prefixes) and not self.common_prefix

    @property
    def source(self) -> str:
        if not self.prefixes:
            return self.pattern
        return f"(?:{'|'.join(map(re2.escape, self.prefixes))})(?:{self.pattern})"

    @cached_property
    def _compiled(self) -> Any:
        return compiled(self.source)

    def find(self, text: bytes, start: int, end: int) -> Iterator[Detection]:
        for match in matches(self._compiled, text, start, end):
            first, last = match.span(match.lastindex or 0)
            # A pattern with no prefix takes the letter of an escape for the token's first.
            if self.value != "password" and text.endswith((b"\\n", b"\\r", b"\\t"), 0, first + 1):
                first += 1
            if not (self._stands_apart(text, match.start(), first, last) and self._is_secret(text[first:last])):
                continue
            if not (self.unless and compiled(self.unless).search(text, *match.span())):
                yield self._finding(text, first, last)

    def _stands_apart(self, text: bytes, match_start: int, start: int, end: int) -> bool:
        if self.value == "password":
            return True
        if self.prefixes and tokens.is_deep_in_blob(text, start):
            return False
        if self.value == "random" and start == match_start and tokens.touches_blob(text, start, end):
            return False
        return tokens.ends_word(text, end) and (
            tokens.starts_word(text, match_start) or tokens.starts_word(text, start)
        )

    def _is_secret(self, secret: bytes) -> bool:
        if self.value == "password":
            return is_password(secret)
        if self.value == "login":
            return _holds_login(secret)
        known = max((len(prefix) for prefix in self.prefixes if secret.startswith(prefix.encode())), default=0)
        body = secret[known:]
        if self.value == "random":
            return tokens.is_generated(body)
        return not (tokens.is_blanked(body) or tokens.is_identifier(body))

    def _finding(self, text: bytes, start: int, end: int) -> Detection:
        label = self.label or self.id.upper().replace("-", "_")
        value = percent_decoded(text[start:end]) if self.percent_encoded else None
        encoding = Encoding.RAW if value is None else Encoding.URL
        return Detection(start, end, self.kind, self.id, label, self.confidence == 1, self.confidence, value, encoding)


def percent_decoded(spelling: bytes) -> str | None:
    """What a part of a URL stands for, if that is something other than itself."""
    written = to_text(spelling)
    try:
        value = unquote(written, errors="strict")
    except UnicodeDecodeError:
        return None
    return None if value == written else value


def is_password(written: bytes) -> bool:
    # Oracle's sample login, scott and tiger, fills the manuals of database libraries.
    return written != b"tiger" and not is_stand_in(percent_decoded(written) or to_text(written))


def _holds_login(encoded: bytes) -> bool:
    try:
        name, colon, password = binascii.a2b_base64(encoded + b"==").decode().partition(":")
    except ValueError:
        return False
    # Some services take their key as the name, with no password or `x`.
    return bool(colon) and (name + password).isprintable() and not is_stand_in(password if password[1:] else name)


@cache
def compiled(pattern: str) -> Any:
    return re2.compile(expanded(pattern).encode(), re2_options())


def expanded(pattern: str) -> str:
    for shorthand, meaning in _SHORTHANDS.items():
        pattern = pattern.replace(shorthand, meaning)
    return pattern


@cache
def load_rules() -> list[Rule]:
    paths = sorted(files(__package__).joinpath("rules").iterdir(), key=lambda path: path.name)
    tables = (tomllib.loads(path.read_text(encoding="utf-8")) for path in paths if path.name.endswith(".toml"))
    return [msgspec.convert({"id": name, **rule}, Rule) for table in tables for name, rule in table.items()]
