"""Records in which one field names the secret and another holds it: `{"value": "...", "name": "DB_PASSWORD"}`.

The fields may come in any order, on one line or on several, in JSON, YAML, HCL, XML or a program's list format.
"""

import re
import string
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from coatcheck.detect.context.candidates import Candidate, Place, Reader
from coatcheck.detect.context.lines import Line, line_start, lines_above, lines_from, lines_under, text_before
from coatcheck.detect.context.literals import opens_literal, read_literal, span_value
from coatcheck.detect.context.mention import Mention
from coatcheck.detect.context.readers.bare import read_assigned
from coatcheck.detect.context.readers.nearby import holds_no_secret
from coatcheck.detect.names import Grade

_NAMING_WORDS = (
    'name key "k id type label title variable var env path purpose field element setting option param parameter '
    "property attribute header"
)
# It reads backwards from the name, which is far quicker than searching for where it begins.
_NAMING_FIELD = re.compile(
    rb"""(?:[\w/:.@-]{0,100}?|(?P<title>(?: \w+){1,3}))(?:["']? {0,40}(?:>=|[:=|]) {0,40}["']?|>)(?i:%b)"""
    % "|".join(word[::-1] for word in _NAMING_WORDS.split()).encode()
)
NAME_END = rb"""(?:[ /][\w/]{1,40})?(?:["'<,}]|[ \t]*(?:\r?\n|\Z)| \w+=| \w+:\S)"""
OPENING = rb"""["']?(?: ?[:=]| "[\w-]{1,60}")? ?(?:(?P<brace>\{)|[ \t]*\r?\n)"""

_FIELD = (
    rb"""(?<![\w.-])["'<]?(?P<field>%b)"""
    rb"""(?:["']? {0,40}(?:=>|[:=|]) {0,40}|(?: \w{1,20}="\w{0,20}"){0,3}>)(?:[|>][-+]?\r?\n {1,40})?(?=%b)"""
)
_STRING = rb""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_ANY_FIELD_BEFORE = re.compile(rb"""\b\w++["']? ?[:=] ?["']?[\w/]*\Z""")
_VALUE_WORD = re.compile(rb"""(?:alue|ALUE|val|efault|esult|ontent|ata|ext|raw)["']? *(?:=>|[:=]) *[^\s\[{]{6}""")
_BACKWARDS = re.compile(rb""""(?:"\\|[^"\n])*+"|'[^'\n]*+'|[{}<\n]""")
_ELEMENTS = re.compile(rb"(?:<(\w{1,40})(?: [^<>]{1,100})?>[^<]*+</\1>)+")
_OPENER = re.compile(rb"(?:- +|[\[{] *)*")
_BEFORE_FIELD = re.compile(rb"""["'<]?[\w:]*""")
_MARK = re.compile(rb"""(?i)(?:sensitive|secret|masked)["']? *[:=] *true|["']?type["']? *[:=] *["']?\w*$""")
_REACH = 2000
_MOST_LINES = 40
_KEY = (string.ascii_letters + "_\"'").encode()

_Found = tuple[re.Match[bytes], bool]
"""A field that holds a value, and whether it is only loosely tied to the name, as one of an inner record is."""


class _Fields(NamedTuple):
    """The fields that are looked for."""

    alone: re.Pattern[bytes]
    among_marks: re.Pattern[bytes]
    """Also matches the strings and brackets between them."""


def _fields(name: bytes, value: bytes) -> _Fields:
    field = _FIELD % (name, value)
    return _Fields(re.compile(field), re.compile(rb"%b|%b|[{}]|/?>|\n\n" % (field, _STRING)))


_VALUES = _fields(
    rb'(?i:(?:[a-z]{1,12}[_:]?)?value|val|(?<=")v(?=")|default|result|content|data|text|current|plaintext|raw)',
    rb"[^\s\[{|>]",
)
_LONG_TOKEN = rb"""["']?(?=[\w+/-]{16})[\w+/-]{0,40}?(?:\d|[a-z][A-Z]{2})"""
_TOKENS = _fields(rb"[A-Za-z_][\w-]{0,30}+", _LONG_TOKEN)


def naming_field(before: bytes) -> re.Match[bytes] | None:
    """A match as long as the `name: "` that this text ends in, if the name after it is such a field's value."""
    return _NAMING_FIELD.match(before[::-1])


def read_record(text: bytes, mention: Mention, _link: re.Match[bytes]) -> list[Candidate]:
    naming = naming_field(mention.before)
    if not naming:
        return []
    return _candidates(text, mention, _beside(text, mention.start - naming.end()), may_be_words=not naming["title"])


def read_other_fields(text: bytes, mention: Mention, _link: re.Match[bytes]) -> list[Candidate]:
    """Whatever its fields are called, a record that has a clear name for a value may have a long token for another."""
    is_clear = mention.grade >= Grade.CLEAR or (mention.grade is Grade.POSSIBLE and mention.name.isupper())
    own = _ANY_FIELD_BEFORE.search(mention.before[-60:]) if is_clear else None
    if not own:
        return []
    fields = islice(_beside(text, mention.start - len(own[0]), _TOKENS), 8)
    others = ((field, True) for field, inner in fields if not inner and not holds_no_secret(field["field"].decode()))
    return _candidates(text, mention._replace(grade=Grade.POSSIBLE), others, may_be_words=False)


def read_members(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    """The name is the record's own key, as in Terraform's outputs."""
    if not _VALUE_WORD.search(text, link.end(), link.end() + 600):
        return []
    if link["brace"]:
        fields = [found for found in _on_one_line(text, link.end(), _VALUES) if not found[1]]
    else:
        lines = list(islice(lines_under(text, mention.start), _MOST_LINES))
        own = (_VALUES.alone.match(text, line.start) for line in lines if line.indent == lines[0].indent)
        fields = [(field, False) for field in own if field]
    return _candidates(text, mention, iter(fields), may_be_words=False)


def _read_marked(text: bytes, start: int, end: int) -> list[Candidate]:
    """A field such as `"sensitive": true` or `"Type": "SecureString"` says that its record holds a secret."""
    before = text_before(text, start)
    mark = _MARK.match(text, start) or _MARK.search(before[-30:])
    if not mark:
        return []
    position = start if mark.string is text else start - len(mark[0])
    mention = Mention("secret", Grade.CLEAR, start, end, before)
    return _candidates(text, mention, _beside(text, position), may_be_words=False)


def _candidates(text: bytes, mention: Mention, fields: Iterator[_Found], *, may_be_words: bool) -> list[Candidate]:
    found = []
    for field, is_inner in islice(fields, 4):
        # Protocol buffers wrap a value in a record that names its type.
        is_inner = is_inner and field["field"] not in (b"stringValue", b"string_value")
        position, place = field.end(), Place.NEARBY if is_inner else Place.BOUND
        if opens_literal(text, position):
            value = read_literal(text, position)
        elif field[0].endswith(b">") and not field[0].endswith(b"=>"):
            value = span_value(text, position, max(position, text.find(b"<", position, position + _REACH)))
        elif bare := read_assigned(text, position, "value", text_before(text, field.start()), _separator(field)):
            value, place = bare.value, bare.place if bare.place is Place.EXPRESSION else place
        else:
            continue
        is_plain = may_be_words and not is_inner and field["field"].lower().endswith(b"value")
        found += mention.holds(value, "record", may_be_words=is_plain, place=place)
    return found


def _separator(field: re.Match[bytes]) -> bytes:
    return field.string[field.end("field") : field.end()].lstrip(b"\"'")


def _beside(text: bytes, position: int, fields: _Fields = _VALUES) -> Iterator[_Found]:
    """The fields that hold a value, in the record that has a field at this position."""
    start = line_start(text, position)
    line = next(lines_from(text, start)) if start is not None else None
    opens_line = line and _BEFORE_FIELD.fullmatch(text, line.start + _column(line) - line.indent, position)
    if line and opens_line and not line.content.rstrip(b",]").endswith((b"}", b"/>")):
        return _on_several_lines(text, line, position, fields)
    if text[position - 1 : position] == b"<":
        return _among_elements(text, position - 1, fields)
    return _on_one_line(text, _record_start(text, position), fields)


def _among_elements(text: bytes, position: int, fields: _Fields) -> Iterator[_Found]:
    """In the unbroken run of XML elements with text that has one at this position."""
    for run in _ELEMENTS.finditer(text, max(0, position - _REACH // 4), position + _REACH // 4):
        if run.start() <= position < run.end():
            yield from ((field, False) for field in fields.alone.finditer(text, *run.span()))


def _column(line: Line) -> int:
    """Where the line's field begins, past the dash or bracket that opens a record."""
    opener = _OPENER.match(line.content)
    return line.indent + (opener.end() if opener else 0)


def _aligned(text: bytes, line: Line) -> Line:
    """A diff's sign counts as indent, since its unchanged lines have a space in that place."""
    end = line.start - line.indent
    is_changed = text[max(0, end - 2) : end] in (b"\n+", b"\n-", b"+", b"-")
    return line._replace(indent=line.indent + 1) if is_changed else line


def _on_several_lines(text: bytes, own: Line, position: int, fields: _Fields) -> Iterator[_Found]:
    own = _aligned(text, own)
    column, field = _column(own), re.split(rb"[:=|>]", text[position : position + 30])[0]

    def ends_record(line: Line) -> bool:
        return not line.content or _column(line) < column or (_column(line) == column and field in line.content[:30])

    def fields_of(line: Line) -> Iterator[_Found]:
        # A block scalar begins on the next line.
        end = line.start + min(len(line.content), _REACH)
        for found in takewhile(lambda found: found.start() < end, fields.alone.finditer(text, line.start, end + 48)):
            yield found, line.indent + found.start() - line.start > column

    below = list(fields_of(own))
    following = lines_from(text, text.find(b"\n", position) + 1 or len(text))
    for line in (_aligned(text, each) for each in islice(following, _MOST_LINES)):
        if ends_record(line) or line.indent < column:
            break
        below += fields_of(line)
    yield from ((found, is_inner and found.start() > own.start + len(own.content)) for found, is_inner in below)
    if own.indent < column or any(not is_inner for _, is_inner in below):
        return
    above: list[_Found] = []
    for line in (_aligned(text, each) for each in islice(lines_above(text, position), _MOST_LINES)):
        if ends_record(line):
            # With nothing between two records, a value belongs to the name before it.
            above = above if _column(line) < column or not line.content else []
            break
        above += fields_of(line)
        if line.indent < column:
            break
    yield from above


def _record_start(text: bytes, position: int) -> int:
    """Just inside the nearest open brace or tag, or else at the line's start."""
    key = text[max(0, position - 30) : position]
    position -= len(key) - len(key.rstrip(_KEY))
    depth = 0
    for mark in _BACKWARDS.finditer(text[max(0, position - _REACH) : position][::-1]):
        if mark[0] == b"}":
            depth += 1
        elif mark[0] in b"{<\n":
            if not depth:
                return position - mark.start()
            depth -= mark[0] == b"{"
    return 0 if position <= _REACH else position


def _on_one_line(text: bytes, start: int, fields: _Fields) -> Iterator[_Found]:
    depth, is_enclosed = 0, text[start - 1 : start] in (b"{", b"<")
    end = start + _REACH if is_enclosed else text.find(b"\n", start, start + _REACH) + 1 or start + _REACH
    for mark in fields.among_marks.finditer(text, start, end):
        if mark["field"]:
            yield mark, depth > 0
        elif mark[0] == b"{":
            depth += 1
        elif mark[0] == b"}" and depth:
            depth -= 1
        elif mark[0][0] not in b"\"'" and (text[start - 1 : start] == b"<" or not mark[0].endswith(b">")):
            return


_FLAGS = (flag + link for flag in ("sensitive", "secret", "masked") for link in ('": true', '":true', ": true"))
READERS: list[tuple[str, Reader]] = [
    (cue, _read_marked) for cue in (*_FLAGS, "sensitive = true", "securestring", "concealed")
]
