"""Secrets beside a sensitive name: the ways in which a value may be linked to it."""

import re
from collections.abc import Callable, Iterator

from coatcheck.detect.context.candidates import Candidate
from coatcheck.detect.context.mention import Mention
from coatcheck.detect.context.readers import (
    arrays,
    browser,
    code,
    groups,
    lists,
    markup,
    nearby,
    prose,
    records,
    tables,
)
from coatcheck.detect.names import Grade

# Sixteen characters that no identifier has: with a digit, an odd change of case or no word break.
_LONG_TOKEN = re.compile(
    rb"""[\s"'`=:>\[(\x9a](?=[\w+/=.~:|$-]{16})(?:[\w+/=.~:|$-]{0,40}?(?:\d|[a-z][A-Z]{2}|[A-Z][a-z][A-Z])|[a-z]{16}"""
    rb"""|[A-Z]{16})|["'][^\s"'{},]{32,200}+["']|[0\\]x[0-9A-Fa-f]{2}"""
    # A shorter key in quotes, or a key's bytes apart.
    rb"""|["'](?:[A-Za-z]{0,11}+\d[A-Za-z\d]{0,14}+(?<=\w{12})["']|(?:[0-9A-Fa-f]{2,8}+ ){3})|,(?: ?-?\d{1,3},){6}"""
)
# Most mentions are in sentences, where no link of code or markup can follow.
_WORDS = re.compile(rb"[.,]?(?: [A-Za-z\x80-\xff][a-z\x80-\xff]{0,20}+[.,]?){3}(?![^\s])")
_ADDED_LINE = re.compile(rb",?\r?\n\+")
_Reader = Callable[[bytes, Mention, re.Match[bytes]], list[Candidate]]
_Links = list[tuple[re.Pattern[bytes], _Reader]]


def _compiled(*links: tuple[bytes, _Reader]) -> _Links:
    return [(re.compile(link), reader) for link, reader in links]


_IN_CODE = _compiled(
    (markup.PAIR, markup.read_pair),
    (markup.NEXT_REPLY, markup.read_next_reply),
    (markup.SERIALIZED, markup.read_serialized),
    (groups.OPENING, groups.read_group),
    (browser.TEXT_BOX, browser.read_text_box),
    (browser.UNNAMED_BOX, browser.read_text_box),
    (browser.FILLED, browser.read_filled),
    (code.BACKREFERENCE, code.read_backreference),
    (code.TEMPLATE_MARK, code.read_template_mark),
    (code.COMPARISON, code.read_comparison),
    (code.DECLARATION, code.read_declaration),
    (code.ASSIGNMENT, code.read_assignment),
    (code.FALLBACK, code.read_fallback),
    (code.NEXT_ARGUMENT, code.read_next_argument),
    (code.RETURNED, code.read_returned),
    (code.CALL, code.read_setter),
    (markup.ELEMENT, markup.read_element),
    (markup.INSERTED, markup.read_inserted),
)
_IN_PROSE = _compiled(
    (prose.SENTENCE, prose.read_sentence), (prose.SPACE, prose.read_spaced), (prose.NEXT_ITEM, prose.read_next_item)
)
_IN_STRUCTURES = _compiled(
    (arrays.TO_FIRST_ROW, arrays.read_array_column),
    (records.NAME_END, records.read_record),
    (records.OPENING, records.read_members),
    (tables.CELL_END, tables.read_table),
    (markup.HTML_HEADING, markup.read_html_column),
    (records.NAME_END, records.read_other_fields),
)
_IN_LISTS = _compiled((lists.OPENING, lists.read_list))
_NEARBY = _compiled((nearby.ON_THE_LINE, nearby.read_nearby), (nearby.BELOW, nearby.read_nearby))
_BEFORE_THE_NAME = (code.read_reversed_comparison, code.read_commented, prose.read_said_first)


def read_named(text: bytes, mention: Mention) -> Iterator[list[Candidate]]:
    """The candidates of each way to read what surrounds the name, the firmest link first."""
    # Faint names are frequent, and only a long token is a secret under one.
    if mention.grade is Grade.FAINT and not _LONG_TOKEN.search(text, mention.end, mention.end + 160):
        yield from _readings(_IN_STRUCTURES, text, mention)
        return
    # A list may mix tokens with passwords, which the other readers take.
    listed = next(_readings(_IN_LISTS, text, mention), [])
    in_sentence = _WORDS.match(text, mention.end)
    if assigned := None if in_sentence else next(_readings(_IN_CODE, text, mention), None):
        assigned += _replacements(text, mention, assigned[-1])
        yield listed + [each for each in assigned if not listed or each.rule != "setting"]
    elif listed:
        yield listed
    else:
        yield from _readings(_IN_PROSE if in_sentence else _IN_PROSE + _IN_STRUCTURES, text, mention)
        if mention.before:
            yield from filter(None, (reader(text, mention) for reader in _BEFORE_THE_NAME))
    if mention.grade > Grade.FAINT:
        yield from _readings(_NEARBY, text, mention)


def _replacements(text: bytes, mention: Mention, old: Candidate) -> list[Candidate]:
    """In a diff, a record's new value stands below the old one, while the line with its name is there only once."""
    if old.rule != "pair" or not _ADDED_LINE.match(text, old.value.after):
        return []
    return [each for each in next(_readings(_IN_STRUCTURES, text, mention), []) if each.value.start > old.value.end]


def _readings(links: _Links, text: bytes, mention: Mention) -> Iterator[list[Candidate]]:
    for pattern, reader in links:
        if (link := pattern.match(text, mention.end)) and (candidates := reader(text, mention, link)):
            yield candidates
