"""Secrets beside a sensitive name: the ways in which a value may follow."""

import re
from collections.abc import Callable

from coatcheck.detect.context import code, groups, markup, prose
from coatcheck.detect.context.judge import Candidate
from coatcheck.detect.context.mention import Mention
from coatcheck.detect.names import Grade

_LONG_TOKEN = re.compile(rb"""[\s"'`=:>][\w+/=.~:|$-]{16}""")
_Reader = Callable[[bytes, Mention, re.Match[bytes]], list[Candidate]]
_FORMS: tuple[tuple[re.Pattern[bytes], _Reader], ...] = tuple(
    (re.compile(link), reader)
    for link, reader in (
        (markup.PAIR, markup.read_pair),
        (markup.SERIALIZED, markup.read_serialized),
        (groups.OPENING, groups.read_group),
        (code.COMPARISON, code.read_comparison),
        (code.DECLARATION, code.read_declaration),
        (code.ASSIGNMENT, code.read_assignment),
        (code.FALLBACK, code.read_fallback),
        (code.NEXT_ARGUMENT, code.read_next_argument),
        (code.CALL, code.read_setter),
        (markup.ELEMENT, markup.read_element),
        (markup.CELL, markup.read_cell),
        (prose.SENTENCE, prose.read_sentence),
        (prose.SPACE, prose.read_spaced),
        (prose.NEXT_ITEM, prose.read_next_item),
    )
)


def read_named(text: bytes, mention: Mention) -> list[Candidate]:
    """The values of the first form that gives any."""
    if mention.grade is Grade.FAINT and not _LONG_TOKEN.search(text, mention.end, mention.end + 120):
        return []
    for pattern, reader in _FORMS:
        if (link := pattern.match(text, mention.end)) and (candidates := reader(text, mention, link)):
            return candidates
    return (
        code.read_reversed_comparison(text, mention)
        or markup.read_reversed_pair(text, mention)
        or code.read_commented(text, mention)
        or prose.read_said_first(text, mention)
    )
