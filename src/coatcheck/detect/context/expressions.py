"""The literals that an expression yields: wrapped in a call, as a default, joined or listed."""

import re
from collections.abc import Iterator

from coatcheck.detect.context.judge import Candidate
from coatcheck.detect.context.literals import argument_starts, opens_literal, read_literal
from coatcheck.detect.names import Grade

_LEAD = re.compile(
    rb"(?:(?:[({]|&(?!quot;))\s{0,80}|\\?\r?\n[ \t]{1,80}|(?:await|new|ConvertTo-SecureString(?: -String)?) +){0,3}"
)
_CALL = re.compile(rb"(?P<callee>(?:\[\]|&)?[\w.:$>-]{1,80}(?:\(\)\.\w{1,20})?)(?:<\w{1,20}>)?\(")
_WRAPPER = re.compile(
    rb"(?i)(?:^|[.:\]_])(?:secret(?:str|string|bytes)|securestring|string|str|from|some|bytes?|bytearray|getbytes|"
    rb"fromhex|of|valueof|(?:string)?ptr|_?t|text|sensitive|ref|usestate|\w*plaintext|(?:b64|base64)?(?:en|de)code|"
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
_WRAPPED = re.compile(r"\$\{[\w.-]+(?::[-=]?+|=)([^{}?+][^{}]*)\}|(?:Bearer|Basic|Token|Bot) (\S+)|\{noop\}(.+)")
_MOST_PIECES = 40


def read_expression(text: bytes, position: int, name: str, grade: Grade, rule: str) -> list[Candidate] | None:
    """None if no literal is in sight, so that the value may be one without quotes."""
    for _ in range(3):
        lead = _LEAD.match(text, position)
        start = lead.end() if lead else position
        if opens_literal(text, start):
            return list(_read_pieces(text, start, name, grade, rule, is_displaced=start > position))
        if fallback := _FALLBACK.match(text, start):
            position = fallback.end()
        elif call := _CALL.match(text, start):
            return list(_read_call(text, call, name, grade, rule)) or None
        elif text[start : start + 1] == b"[":
            values = (read_literal(text, item) for item in argument_starts(text, start + 1))
            return [Candidate(name, grade, value, rule, may_be_words=False) for value in values if value] or None
        else:
            break
    return None


def narrow(candidate: Candidate) -> Candidate:
    """Leaves out what surrounds the secret in `${NAME:-secret}` and `Bearer secret`."""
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


def _read_call(text: bytes, call: re.Match[bytes], name: str, grade: Grade, rule: str) -> Iterator[Candidate]:
    callee, starts = call["callee"], argument_starts(text, call.end())
    first = read_literal(text, starts[0])
    if first and _WRAPPER.search(callee):
        yield Candidate(name, grade, first, rule, may_be_words=bool(_STRING_TYPE.search(callee)))
    elif first:
        yield Candidate(name, Grade.FAINT, first, rule)
    for index, start in enumerate(starts):
        if default := _DEFAULT.match(text, start):
            if value := read_literal(text, default.end()):
                yield Candidate(name, grade, value, "default")
        elif index == 1 and _GETTER.search(callee) and (value := read_literal(text, start)):
            yield Candidate(name, grade, value, "default", may_be_words=bool(first and first.text.isupper()))
