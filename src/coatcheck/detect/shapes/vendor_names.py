"""Tokens with no prefix, known by their vendor's name before them: `datadog = <32 hex digits>`."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from coatcheck.detect.shapes import tokens
from coatcheck.detect.values import is_class_name
from coatcheck.model.findings import Detection, Kind

_VENDORS = tomllib.loads(files(__package__).joinpath("vendors.toml").read_text(encoding="utf-8"))
_WORDS = frozenset(_VENDORS["words"].split())

KEYWORDS = (*_VENDORS["names"].split(), *_WORDS)
BEFORE = AFTER = 0

_LONGEST_LEAD = 24
# A longer value holds no vendor's name, so it is read only once.
_LONGEST_NAME = 128
_BARE_NAME_CONFIDENCE = 0.6

_NAMES = BytesAhoCorasick([name.encode() for name in KEYWORDS], MatchKind.LeftmostLongest)
# After the vendor's name: the rest of a name or a few words, perhaps a type, punctuation, and the value.
_ASSIGNMENT = re.compile(
    rb"""(?P<rest>[\w.-]{0,40}+(?:\ [A-Za-z]{1,12}+\b){0,4}?|:\r?\n[\ \t]{1,16}[\w-]{1,40}+)
         (?::\ ?&?[Ss]tr(?:ing)?)?
         (?P<sign>[\s"'`\\\]=:>(,|?*]{1,24}+)
         (?P<value>[\w+/-][\w+/.~:-]{13,4096}+={0,2})""",
    re.VERBOSE,
)
_SECRET_WORD = re.compile(rb"key|token|secret|passw|cred|auth(?!or)|(?<![a-z])(?:pat|pwd|pass)(?![a-z])")
_PUBLIC_WORD = re.compile(
    rb"(?:id|ids|sid|url|uri|name|hash|sha\d*|path|file|arn|version|commit|rev|digest|checksum|fingerprint)$"
    rb"|public|publishable|site_?key"
)
_BARE = re.compile(rb"[_. -]?(?:api|app|client|admin|access|private|prod|live|io|sdk|init|initialize|v\d)?")
_SECRET_WORD_BEFORE = re.compile(rb"(?i)(?:key|token|secret)s?(?: for |[_.-]|\[['\"])?\Z")
_COMMIT = re.compile(rb"[0-9a-f]{40}")
_NOT_A_TOKEN = re.compile(
    rb"^//|://|^/[a-z]+/|^[\w-]+(?:\.[a-z_]\w*){2}|^sha\d+[:-]|^h1:|^pk[_.-]|^pub|^phc_|\.[a-z]{2,4}$|^v?\d+\.\d+\.|^\d{4}-\d\d-\d\d"
)


def find(text: bytes, start: int, end: int) -> Iterator[Detection]:
    position = start
    for vendor, name_start, name_end in _NAMES.find_matches_as_indexes(text[start:end].lower()):
        match = _ASSIGNMENT.match(text, start + name_end) if start + name_start >= position else None
        if match is None:
            continue
        if len(match["value"]) > _LONGEST_NAME:
            position = match.end()
        name, value = KEYWORDS[vendor], match["value"].rstrip(b".:")
        confidence = _confidence(text, start + name_start, match, is_word=name in _WORDS)
        if confidence and not _NOT_A_TOKEN.search(value) and _is_generated(value):
            position = match.start("value") + len(value)
            label = name.upper().replace("-", "_") + "_KEY"
            yield Detection(
                match.start("value"), position, Kind.API_KEY, "vendor-name", label, confidence == 1, confidence
            )


def _is_generated(value: bytes) -> bool:
    return tokens.is_generated(value) and not is_class_name(value.decode())


def _confidence(text: bytes, name_start: int, match: re.Match[bytes], *, is_word: bool) -> float:
    """How surely the words from the vendor's name on announce a secret."""
    rest = match["rest"].lower()
    if _PUBLIC_WORD.search(rest) or not (
        tokens.starts_word(text, name_start) or text[name_start : name_start + 1].isupper()
    ):
        return 0
    if _SECRET_WORD.search(rest):
        return 1
    if not _BARE.fullmatch(rest):
        return 0
    if _SECRET_WORD_BEFORE.search(text, max(name_start - _LONGEST_LEAD, 0), name_start):
        return 1
    # A list of names and hashes, or a line that happens to end in the name, assigns nothing.
    assigns = match["sign"].strip(b" \t\r\n\"'`\\,|") or match["sign"] == b" "
    is_literal = match["sign"].strip(b" ")[:1] in (b"=", b"(") and match["sign"].endswith((b'"', b"'"))
    if is_literal and not (is_word and _COMMIT.fullmatch(match["value"])):
        return _BARE_NAME_CONFIDENCE if len(match["value"]) >= 16 else 0
    return _BARE_NAME_CONFIDENCE if assigns and not is_word and len(match["value"]) >= 20 else 0
