"""Long tokens listed under a name in the plural, with any brackets, bullets, tags or comments between them."""

import re

from coatcheck.detect.context.candidates import Candidate
from coatcheck.detect.context.features import LONG
from coatcheck.detect.context.lines import MARGIN
from coatcheck.detect.context.literals import span_value
from coatcheck.detect.context.mention import Mention
from coatcheck.detect.values import is_random

OPENING = (
    rb"""(?<=[^sS][sS])(?:["']?\]?(?:: ?[\w\[\]<>]{1,30})? ?(?::=|=>|[:=])|>) ?"""
    rb"""(?:(?:new )?(?:[%~]w|[\w.<>\[\]!&@]{1,24}?)(?=[\[({]))?(?=[\[({#\r\n<]| #)"""
)

_ITEM = re.compile(
    rb"""(?:\n(?![\w+/.~-]{12,}+(?:\s|\Z))%b|[\s,\[({"'`]|[*-](?= )|\xe2\x80\xa2"""
    rb"""|(?<=\s)\d{1,7}+(?:\t|\xe2\x86\x92|[.:)] )"""
    rb"""|\#(?= +- )|(?:\#|//)[^\n]{0,200}+|</?\w{1,12}>|[\w.-]{1,30}["'] ?=>){1,400}+"""
    rb"""(?P<token>[\w+/-][\w+/.~-]{11,4096}+={0,2}+)(?=["'`]?+[\s,\])}<]|\Z)""" % MARGIN
)


def read_list(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    found, position = [], link.end()
    while item := _ITEM.match(text, position):
        value, position = span_value(text, *item.span("token")), item.end()
        if is_random(value.text[:LONG]):
            found += mention.holds(value, "list", may_be_words=False)
        elif not found:
            break
    return found
