"""A long token close to a sensitive name, in a place that no other reader knows."""

import re

from coatcheck.detect.blobs import lies_in_blob
from coatcheck.detect.context.candidates import Candidate, Place
from coatcheck.detect.context.literals import span_value
from coatcheck.detect.context.mention import Mention
from coatcheck.detect.labels import is_name
from coatcheck.detect.names import is_about_a_secret

_TOKEN = rb"(?![A-Za-z][a-z_./-]++(?![\w+]))(?P<token>(?=[\w+/.~-]{16})(?:[\w+/-]{1,999}+|[.~](?=\w)){1,40}+={0,2}+)"
_STATES = rb"(?: \[[^\]\n]{0,20}\]){0,3}+"
# Quoted, or last on the line after a colon.
ON_THE_LINE = (
    rb"""(?P<gap>[^\n"'`]{0,100}+(?:["'`][^\n"'`]{0,100}+){0,6}?["'`](?=[^\s"'`]{16,4096}+["'`])"""
    rb"""|[^\n:\xef]{0,100}+(?:: +|\xef\xbc\x9a ?)(?=\S{16,4096}+(?:\s|\Z)))%b(?![(\\%%@:]|\.\.)""" % _TOKEN
)
# Alone on one of the next lines, or as the text of an element in a browser's snapshot.
BELOW = (
    rb"""(?P<gap>(?:[^\n]{0,160}+\n){1,4}?)(?: {0,8}+\d{1,7}+(?:\t|\xe2\x86\x92|: ))?+[ \t]{0,40}+"""
    rb"""(?:\| |\xe2\x94\x82 +|(?:-|uid=\w+) \w{4,10}%b(?:: | (?=")))?"""
    rb"""["'`]?%b["'`]?%b[,;)]{0,3}[ \t]*+(?:\||\xe2\x94\x82)?\r?(?:\n|\Z)""" % (_STATES, _TOKEN, _STATES)
)

_OWN_NAME = re.compile(rb"""([A-Za-z_][\w.-]*)["'\]]? *(?:[:=(,]|=>|==|is)? *["'`]?\s*\Z""")
_OTHER_STATEMENT = re.compile(
    rb"""[;}]|[,&] *["']?[\w-]+["']? ?[:=]| [\w-]+=|\n[^\n]*(?:=|: \S)|-----| AAAA|ingerprint"""
)
# DER and PEM in base64. The private keys among them have a shape.
_PUBLIC_KEY = (b"MII", b"MFkw", b"MHYw", b"LS0tLS1")
_EVERYDAY_WORDS = ("pass", "pin", "salt", "nonce", "pat", "pwd")
_PUBLIC = re.compile(r"(?i)hash|commit|rev|etag|uid|integrity|cert|sign|request|trace|correlation")


def read_nearby(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    if mention.name.lower() in _EVERYDAY_WORDS:
        return []
    if _OTHER_STATEMENT.search(link["gap"]) or b">>>" in mention.before:
        return []
    if (
        link["token"].startswith(_PUBLIC_KEY)
        or not is_name(mention.name)
        or lies_in_blob(text, mention.start, mention.end)
    ):
        return []
    own = _OWN_NAME.search(link["gap"][-60:])
    if own and b"\n" not in own[0] and holds_no_secret(own[1].decode()):
        return []
    return mention.holds(span_value(text, *link.span("token")), "nearby", may_be_words=False, place=Place.NEARBY)


def holds_no_secret(name: str) -> bool:
    """Whether a token of this name is an id or a hash, even close to a sensitive name."""
    return is_about_a_secret(name) or _PUBLIC.search(name) is not None
