"""Tokens with no prefix, known by their vendor's name before them: `datadog = <32 hex digits>`."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from coatcheck.detect.shapes import tokens
from coatcheck.detect.shapes.rule import compiled
from coatcheck.model.findings import Finding, Kind

_VENDORS = tomllib.loads(files(__package__).joinpath("vendors.toml").read_text(encoding="utf-8"))
_WORDS = frozenset(_VENDORS["words"].split())

KEYWORDS = (*_VENDORS["names"].split(), *_WORDS)
BEFORE = 24
AFTER = 72

_NAMES = BytesAhoCorasick([name.encode() for name in KEYWORDS], MatchKind.LeftmostLongest)
_VALUE = r"""[\s"'`=:>(,](<alnum>[\w+/.~:-]{13,}=*|[_+/-][\w+/-]{19,}=*)"""
_HAS_DIGIT_OR_CAPITALS = re.compile(rb"\d|[a-z][A-Z]+[a-z]{1,2}[A-Z]")
# What lies between the vendor's name and the value: the rest of a name, perhaps a type, then punctuation.
_LINK = re.compile(
    rb"""(?P<rest>[\w.-]{0,40}+(?:\ [A-Za-z]{1,12}\b){0,4}?)
         (?::\ ?&?[Ss]tr(?:ing)?)?
         (?P<sign>[\s"'`\\\]=:>(,|?]{1,24})""",
    re.VERBOSE,
)
_SECRET_WORD = re.compile(rb"key|token|secret|passw|cred|auth(?!or)|(?<![a-z])(?:pat|pwd|pass)(?![a-z])")
_PUBLIC_WORD = re.compile(
    rb"(?:id|ids|sid|url|uri|name|hash|sha\d*|path|file|arn|version|commit|rev|digest|checksum|fingerprint)$"
    rb"|public|publishable|site_?key"
)
_BARE = re.compile(rb"[_. -]?(?:api|app|client|io|sdk|init|initialize|v\d)?")
_LEAD = re.compile(rb"[\w.-]*\Z")
_NOT_A_TOKEN = re.compile(rb"://|^sha\d+[:-]|^h1:|^pk[_.-]|^pub|^phc_|\.[a-z]{2,4}$|^v?\d+\.\d+\.|^\d{4}-\d\d-\d\d")


def find(text: bytes, start: int, end: int) -> Iterator[Finding]:
    for match in compiled(_VALUE).finditer(text, start, end):
        first = match.start(1)
        value = match[1].rstrip(b".:")
        if not _HAS_DIGIT_OR_CAPITALS.search(value) or _NOT_A_TOKEN.search(value) or not tokens.is_generated(value):
            continue
        lead = text[max(first - BEFORE - AFTER, 0) : first]
        for vendor, name_start, name_end in _NAMES.find_matches_as_indexes(lead.lower()):
            name = KEYWORDS[vendor]
            confidence = _confidence(lead, name_start, name_end, bare_counts=name not in _WORDS and len(value) >= 20)
            if confidence:
                label = re.sub(r"\W", "_", name.upper().strip("_")) + "_KEY"
                yield Finding(
                    first, first + len(value), Kind.API_KEY, "vendor-name", label, confidence == 1, confidence
                )
                break


def _confidence(lead: bytes, start: int, end: int, *, bare_counts: bool) -> float:
    """How surely the name at this place in `lead` announces a secret right after `lead`."""
    link = _LINK.fullmatch(lead, end)
    if link is None or not (tokens.starts_word(lead, start) or lead[start : start + 1].isupper()):
        return 0
    rest = link["rest"].lower()
    if _PUBLIC_WORD.search(rest):
        return 0
    if _SECRET_WORD.search(rest):
        return 1
    if not _BARE.fullmatch(rest):
        return 0
    before = _LEAD.search(lead, 0, start)
    if before and _SECRET_WORD.search(before[0].lower()):
        return 1
    return 0.7 if bare_counts and link["sign"].strip(b" \t\r\n\"'`\\,|") else 0
