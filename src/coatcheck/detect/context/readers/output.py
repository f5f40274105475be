"""The values in a command's output that have no telling name of their own."""

import re
from collections.abc import Iterator

from coatcheck.detect.context.candidates import Candidate, Place
from coatcheck.detect.context.lines import lines_from
from coatcheck.detect.context.literals import Value, argument_starts, read_literal, span_value
from coatcheck.detect.context.sources import Source, only_describes
from coatcheck.detect.matching import line_start
from coatcheck.detect.names import Grade

# A longer output is a document or a log, which says for itself what its values are.
_LONGEST_OUTPUT = 64 * 1024
_MOST_LINES_OF_A_MESSAGE = 25
# What agents put before an output's first line, and redis-cli before each.
_LEAD = re.compile(
    rb"""(?i)(?:\[?\{(?:"\w+": ?[^,]{0,40}, ?)*)?"?(?:output|stdout|result|text)"?: ?"?"""
    rb"""|\d+\) |<\w+>|[\w./]*secrets?/[\w./-]+:"""
)
_WRAPPING = re.compile(rb"(?i)(?:[\w ]+: .*|Output:|</?\w+>.*|Process .*|\(.*\)|\".*\}|\{.*\": ?)?")
_TRAILER = re.compile(rb"""(?:</\w+>|" ?(?:,"\w+":.*|\})|,)$""")
_FIELD = re.compile(
    rb"""(?m)(?<![\w./-])(?P<name>[A-Za-z_][\w.-]{0,60}+)(?:["']? ?[:=] *+["']?| {2,}+|\t)(?!//)"""
    rb"""(?P<value>[^\s"',|]{8,4096}+)(?=["',\]}]|[ \t]*+\r?$)"""
)
_CALL_IN_CODE = re.compile(r"[A-Za-z_][A-Za-z_.]{3,}\([A-Za-z_.(),]*")
_INDENTED = re.compile(rb"(?:  |\t)\s*+(?!\d+(?:\t|\xe2\x86\x92))")
_ARRAY = re.compile(rb'\[(?:"[^"]*+",? ?)++\]')
_HOLDS_VALUE = re.compile(r"(?i)value|plaintext|data|payload|result")


def read_output(text: bytes, source: Source) -> Iterator[Candidate]:
    if len(text) > _LONGEST_OUTPUT:
        return
    values: list[Value] = []
    other_lines, in_armour = 0, False
    for line in lines_from(text, 0):
        # A certificate is public, and a private key has a shape.
        if in_armour or b"-----BEGIN" in line.content:
            in_armour = b"-----END" not in line.content
            continue
        if found := _lone_values(text, line.start, line.start + len(line.content)):
            # A store may print the name above the value.
            values += (each for each in found if not _is_name(each, source))
        else:
            other_lines += not _WRAPPING.fullmatch(line.content)
    if other_lines > _MOST_LINES_OF_A_MESSAGE:
        # What is indented in a long output belongs to its code or its traceback.
        values = [each for each in values if not _INDENTED.match(text, line_start(text, each.start))]
    # Among other lines, a plain word is a name or a status.
    is_all = len(values) == 1 and not other_lines
    is_clear = source.grade >= Grade.CLEAR or source.features[:1] == ("source.prints-secrets",)
    may_be_words = is_all and (source.grade is Grade.PASSWORD or bool(source.features))
    features = (*source.features, "source.only-output") if is_all and is_clear else source.features
    for value in values:
        if (" " not in value.text or may_be_words) and (is_all or not _CALL_IN_CODE.fullmatch(value.text)):
            yield Candidate(source.name, source.grade, value, "output", may_be_words, Place.OUTPUT, features)
    if is_clear:
        yield from _fields(text, source)


def _is_name(value: Value, source: Source) -> bool:
    return value.text.rpartition("/")[2] == source.name


def _lone_values(text: bytes, start: int, end: int) -> list[Value]:
    """A line's value, or the columns of them that `pwgen` prints."""
    # A value that is alone on its line may begin like a diff's sign or a line's number.
    if not re.search(rb"[\s\x92:|]", text[line_start(text, start) : start]):
        start = line_start(text, start)
    if lead := _LEAD.match(text, start, end):
        start = lead.end()
        if lead[0].endswith(b'"') and (quoted := read_literal(text, start - 1)):
            return [] if "\n" in quoted.text or " " in quoted.text else [quoted]
    if trailer := _TRAILER.search(text, start, end):
        end = trailer.start()
    literal = read_literal(text, start)
    if literal and literal.after == end:
        return [literal]
    line = text[start:end]
    if _ARRAY.fullmatch(line):
        return list(filter(None, (read_literal(text, item) for item in argument_starts(text, start + 1))))
    if not line or re.match(rb"""["']?[A-Za-z][\w.-]*["']?(?:: |:$|=[^=])|[\[{]["{]|[\[\]{}]+$""", line):
        return []
    words = list(re.compile(rb"\S+").finditer(text, start, end))
    if len(words) > 1 and len({len(word[0]) for word in words}) == 1 and len(words[0][0]) >= 8:
        return [span_value(text, *word.span()) for word in words]
    return [span_value(text, start, end)] if len(words) == 1 or re.fullmatch(rb"[a-z]+(?: [a-z]+){3,23}", line) else []


def _fields(text: bytes, source: Source) -> Iterator[Candidate]:
    """In a secret store's record, any field may be the secret, unless its name says that it only describes one."""
    for field in _FIELD.finditer(text):
        name = field["name"].decode()
        if only_describes(name):
            continue
        value = read_literal(text, field.start("value") - 1) or span_value(text, *field.span("value"))
        if _CALL_IN_CODE.fullmatch(value.text):
            continue
        if _HOLDS_VALUE.fullmatch(name):
            yield Candidate(source.name, source.grade, value, "output", False, Place.OUTPUT, source.features)
        elif source.features:
            yield Candidate(name, Grade.NONE, value, "output", False, Place.OUTPUT, source.features)
