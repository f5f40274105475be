"""The literals that an expression yields: wrapped in a call, as a default, joined or listed."""

import re
from collections.abc import Iterator

from coatcheck.detect.context.candidates import Candidate
from coatcheck.detect.context.lines import MARGIN
from coatcheck.detect.context.literals import Value, argument_starts, opens_literal, read_literal, span_value
from coatcheck.detect.names import Grade

_LEAD = re.compile(
    rb"(?:(?:[({]|&(?!quot;))\s{0,80}|\\?\r?\n[ \t]{1,80}|(?:await|new|ConvertTo-SecureString(?: -String)?) +){0,3}"
)
_CALL = re.compile(rb"(?:new )?(?P<callee>(?:\[[\w.]{0,40}\]|&)?[\w.:$>-]{1,80}(?:\(\)\.\w{1,20})?)(?:<\w{1,20}>|!)?\(")
_WRAPPER = re.compile(
    rb"(?i)(?:^|[.:\]_])(?:secret(?:str|string|bytes)|securestring|string|str|from|some|bytes?|bytearray|getbytes|"
    rb"(?:from)?hex|of|valueof|(?:string)?ptr|_?t|text|sensitive|ref|usestate|\w*plaintext|(?:b64|base64)?(?:en|de)code|"
    rb"\w*(?:from|decode|parse)(?:base64|hex)\w*|decodestring|unhexlify|hex2bin|\w+_(?:b64)?decode|"
    rb"q?string(?:literal)?|atob|btoa|\w*hash\w*(?:::make)?|\w*crypt|md5|sha\d+)$"
)
_STRING_TYPE = re.compile(
    rb"Secret[SB]|String(?:::from)?$|^(?:Some|\[\]byte|PASSWORD|MD5|SHA[12]?|md5|sha1|bcrypt|Hash::make)$"
)
_GETTER = re.compile(rb"(?i)env|get|config|fetch|property|setting|coalesce|lookup|option")
_DEFAULT = re.compile(rb"(?:default\w{0,5}|fallback)\s?[=:]\s?")
_FALLBACK = re.compile(rb"""[\w.$?\[\]()"':>-]{1,100}+\s{0,40}(?:\|\||\?\?|\?:|or\b|if [^\n]{1,80}? else )\s{0,40}""")
_JOINED = re.compile(rb"\s{0,80}[+.&]\s{0,80}|[ \t\\]{0,4}\r?\n[ \t]{1,80}(?=[\"'])")
_FORMATTED = re.compile(rb" ?(?:[+%]|\.(?:format|join))| (?:in|not) ")
_WRAPPED = re.compile(
    r"\$\{[\w.-]+(?::[-=]?+|=)([^{}?+][^{}]*)\}|(?:Bearer|Basic|Token|Bot) (\S+)|\{noop\}(.+)|(.+)\{enter\}"
)
_COLLECTION = re.compile(
    rb"(?:new \w{1,20}\[\d{0,3}\] ?|\[\d{0,3}\]\w{1,20}|\w{1,12}Of|\w{1,12}\.(?:of|asList)|array|(?:frozen)?set"
    rb"|bytes\(|vec!|[&@])?[\[({]"
)
_PLURAL = re.compile(r"(?i)[^s]s$|list$")
_GAP = rb"(?:[ \t,]|(?:#|//)[^\n]{0,200}+|\r?\n%b){0,400}+" % MARGIN
_BETWEEN_ITEMS = re.compile(_GAP)
_ITEM_END = re.compile(rb"\s{0,40}[,\])}#/]|\r?\n")
_BYTE = rb"(?:\(byte\) ?)?(?:0[xX][0-9A-Fa-f]{1,2}|-?[12]?\d?\d)(?![\w.])"
_BYTE_LIST = re.compile(rb"(?:%b%b){8,128}+%b[\])}]" % (_GAP, _BYTE, _GAP))
_BYTE_ROW = re.compile(rb"%b(?:, ?%b)*" % (_BYTE, _BYTE))
_NUMBER = re.compile(rb"0[xX][0-9A-Fa-f]+|-?\d+")
_MOST_PIECES = 40


def read_expression(text: bytes, position: int, name: str, grade: Grade, rule: str) -> list[Candidate] | None:
    """None if no literal is in sight, so that the value may be one without quotes."""
    for _ in range(3):
        if (opening := _COLLECTION.match(text, position)) and (items := _read_items(text, opening, name)):
            return [Candidate(name, grade, value, rule, may_be_words=False) for value in items]
        lead = _LEAD.match(text, position)
        start = lead.end() if lead else position
        if opens_literal(text, start):
            return list(_read_pieces(text, start, name, grade, rule, is_displaced=start > position))
        if fallback := _FALLBACK.match(text, start):
            position = fallback.end()
        elif call := _CALL.match(text, start):
            return list(_read_call(text, call, name, grade, rule)) or None
        else:
            break
    return None


def narrow(candidate: Candidate) -> Candidate:
    """Leaves out what surrounds the secret in `${NAME:-secret}`, `Bearer secret` and Cypress's `secret{enter}`."""
    wrapped = _WRAPPED.fullmatch(candidate.value.text)
    if not wrapped:
        return candidate
    value = candidate.value.cut(*wrapped.span(wrapped.lastindex or 0))
    return candidate._replace(value=value, may_be_words=wrapped[2] is None)


def _read_pieces(
    text: bytes, position: int, name: str, grade: Grade, rule: str, *, is_displaced: bool
) -> Iterator[Candidate]:
    for piece in range(_MOST_PIECES):
        value = read_literal(text, position)
        is_other_key = value is not None and text[value.after : value.after + 3].lstrip(b" ").startswith((b":", b"="))
        if not value or (is_other_key and (piece or is_displaced)):
            return
        is_whole = not piece and not _FORMATTED.match(text, value.after)
        yield Candidate(name, grade, value, rule, may_be_words=is_whole)
        joined = _JOINED.match(text, value.after)
        if not joined:
            return
        position = joined.end()


def _read_items(text: bytes, opening: re.Match[bytes], name: str) -> list[Value]:
    """The strings of a list. A key that is written as a list of bytes is one value a line."""
    if (rows := _BYTE_LIST.match(text, opening.end())) and _is_key_material(rows[0], name):
        return [span_value(text, *row.span()) for row in _BYTE_ROW.finditer(text, *rows.span())]
    if not opening[0].endswith(b"[") and not _PLURAL.search(name):
        return []
    items, position = [], opening.end()
    while gap := _BETWEEN_ITEMS.match(text, position):
        item = read_literal(text, gap.end())
        if not item or not _ITEM_END.match(text, item.after):
            break
        items.append(item)
        position = item.after
    return items


def _is_key_material(listed: bytes, name: str) -> bool:
    """Key codes, a lexer's tables and a tokenizer's ids are lists of small numbers too."""
    numbers = [int(each, 16 if b"x" in each.lower() else 10) for each in _NUMBER.findall(listed)]
    is_hex = b"0x" in listed.lower()
    if is_hex and len(numbers) >= 16:
        return True
    is_spread = max(numbers) - min(numbers) > 127 and len(set(numbers)) * 4 >= len(numbers) * 3
    is_sized = len(numbers) % 4 == 0 and (is_hex or len(numbers) >= 16)
    return (
        is_spread and is_sized and numbers != sorted(numbers) and not _PLURAL.search(name.lower().removesuffix("bytes"))
    )


def _read_call(
    text: bytes, call: re.Match[bytes], name: str, grade: Grade, rule: str, depth: int = 2
) -> Iterator[Candidate]:
    callee, starts = call["callee"], argument_starts(text, call.end())
    first = read_literal(text, starts[0])
    if first and _WRAPPER.search(callee):
        yield Candidate(name, grade, first, rule, may_be_words=bool(_STRING_TYPE.search(callee)))
    elif first:
        yield Candidate(name, Grade.FAINT, first, rule)
    elif depth and (inner := _CALL.match(text, starts[0])):
        yield from _read_call(text, inner, name, grade, rule, depth - 1)
    for index, start in enumerate(starts):
        if default := _DEFAULT.match(text, start):
            if value := read_literal(text, default.end()):
                yield Candidate(name, grade, value, "default")
        elif index == 1 and _GETTER.search(callee) and (value := read_literal(text, start)):
            yield Candidate(name, grade, value, "default", may_be_words=bool(first and first.text.isupper()))
