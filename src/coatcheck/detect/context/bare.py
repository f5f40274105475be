"""Values without quotes, where a password must be told from a variable, a type or a sentence."""

import re
from typing import NamedTuple

from coatcheck.detect.context.judge import PROSE_WORDS
from coatcheck.detect.context.lines import MARGIN, REACH
from coatcheck.detect.context.literals import Value, opens_literal, read_literal, span_value
from coatcheck.detect.names import is_keyword, split_words
from coatcheck.detect.values import is_random, is_wordy


class Bare(NamedTuple):
    value: Value
    may_be_words: bool


# Past 256 bytes only a token's characters go on, so that text with no spaces is not read over and over.
_RUN = re.compile(
    rb"(?:[^\s\\\x1b\xe3\xef]|\\(?![\\]*[nr\"']|t|u001b)|\xe3(?!\x80)|\xef(?!\xbc)){1,256}+[\x80-\xbf]*+[\w+/.~-]*+=*"
)
_NEXT_FIELD = re.compile(
    rb"""[;&,](?:amp;)?(?:[A-Z]?[a-z]{2,}+[_.-]?|[A-Z]{2,}+_?){1,6}+=(?!=)|;[A-Z][a-z]{3,}$|&quot;|,[a-z_]{3,}:|</|<br|["'`](?:[,;:)\]}>]|/>|\.?$)|&&"""
)
_SHELL_END = re.compile(rb"""[;|<>)`"']|&&""")
_OPENS_LINE = re.compile(
    rb"(?:[\w./-]+:)?" + MARGIN + rb"[\s#;*-]*+(?:\xef\xbb\xbf)?(?:(?:export|set|ENV|ARG|declare -x) +)?"
)
_REST_OF_LINE = re.compile(
    rb"(?: [^\s#\\\"'`;|&(){}<>=$-][^\s\\\"'`;|&(){}<>=:,/]*+){1,24}(?=[ \t]*(?:\r?\n|\\[rn]|\Z| #))"
)
_LINE_END = re.compile(rb"""[ \t]*(?:[\r\n]|\\[rn]|\Z|[ \t][#;]|"\s*[,}])""")
_PROGRAM = re.compile(
    rb" (?:\.?/|(?:psql|pg_\w+|mysql\w*|np[mx]|node|python3?|make|docker|go|cargo|yarn|bash|sh|pytest|java|rails)\b)"
)
_EXPRESSION = re.compile(
    r"""(?x)
      [-&*!@$:~+]{0,2} (?P<head>[A-Za-z_]\w*) (?P<members>(?:(?:[?!]?\.|::|->)[A-Za-z_$\#]\w*)*)
      (?: (?P<opens>!?[(\[<{].*) | [?!]? | \+\+ )
    """
)
_OPERATION = re.compile(
    r"""[({\[<]+(?:[A-Za-z_.$"'*!()\[\]{},:]|$)[\w.$"'*!()\[\]{}<>,:=|]*|[-+]?\d+[(\[].*|/.*/[gimu]*|\[\d\].*|:[a-z]+:.*"""
)
_CODE_NEARBY = re.compile(
    rb"(?m)\b(?:def|class|return|const|let|var|func|function|import|elif|else|if|end)\b[ :\n]|self\.|this\.|[;{(,)]\r?$"
)


def read_word(text: bytes, position: int) -> Value | None:
    """The word that starts here in a sentence or a log line, without the punctuation after it."""
    run = _RUN.match(text, position)
    if not run:
        return None
    word = run[0]
    if field := _NEXT_FIELD.search(word):
        word = word[: field.start()]
    word = word.rstrip(b".,;:")
    for opening, closing in (b"()", b"[]", b"{}"):
        if word and word[-1] == closing and word.count(closing) > word.count(opening):
            word = word[:-1]
    return span_value(text, position, position + len(word)) if word else None


def read_shell_word(text: bytes, position: int) -> Value | None:
    if opens_literal(text, position):
        return read_literal(text, position)
    run = _RUN.match(text, position)
    if not run or run[0].startswith((b"-", b"[", b"$(")):
        return None
    word = _SHELL_END.split(run[0], 1)[0].rstrip(b",")
    return span_value(text, position, position + len(word))


def read_assigned(text: bytes, position: int, name: str, before: bytes, separator: bytes) -> Bare | None:
    """The value after `name=` or `name:`, unless it is code."""
    value = read_word(text, position)
    if not value:
        return None
    opens_line = _OPENS_LINE.fullmatch(before) is not None
    is_variable = separator == b"=" and name.isupper()
    if opens_line:
        value = _extend(text, value, is_variable)
        if _is_gibberish(value.text):
            return Bare(value, False)
    follower = text[value.after : value.after + 1]
    is_variable = is_variable and follower not in (b",", b")")
    ends_line = _LINE_END.match(text, value.after) is not None
    if not is_wordy(value.text) and " " not in value.text and not _is_code(value.text, is_variable):
        if value.text.isidentifier() and not is_random(value.text) and separator != b"=":
            # `hunter2` could be a variable: it is one where code surrounds it.
            return None if follower in (b",", b";", b")") and _is_amid_code(text, position) else Bare(value, False)
        return Bare(value, False)
    if _is_code(value.text, is_variable):
        return None
    if is_variable:
        return Bare(value, not value.text.isupper())
    if separator.startswith(b" ") and "_" in value.text:
        return None
    is_field = separator == b"=" and follower not in (b",", b")") and b"(" not in before
    is_setting = (opens_line and ends_line) or is_field
    return Bare(value, is_setting and not _is_amid_code(text, position))


def _extend(text: bytes, value: Value, is_variable: bool) -> Value:
    """A setting takes the rest of its line, punctuation and spaces included."""
    run = _RUN.match(text, value.start)
    if not run or _NEXT_FIELD.search(run[0]):
        return value
    end = run.end()
    if run[0][-1] in b",;" or (end > value.end and not is_variable and not _is_gibberish(value.text)):
        return value
    rest = _REST_OF_LINE.match(text, end)
    if rest and not _PROGRAM.match(rest[0]) and not is_random(value.text):
        words = rest[0].decode("latin-1").lower().split()
        if is_wordy(value.text) or not PROSE_WORDS.intersection(words):
            end = rest.end()
    return span_value(text, value.start, end)


def _is_gibberish(value: str) -> bool:
    """Whether case, digits and symbols change too often for this to be code, whatever brackets it has."""
    changes = len(re.findall(r"[a-z][A-Z0-9]|[0-9][A-Za-z]|[A-Z][0-9]|[A-Z]{2}[a-z]|[!@#%^&~]", value))
    return len(value) >= 8 and changes * 5 >= len(value) and not re.search(r"[a-z]{5}|[\"']|^[$(\[{<]", value)


def _is_code(value: str, is_variable: bool) -> bool:
    expression = _EXPRESSION.fullmatch(value)
    if not expression:
        return _OPERATION.fullmatch(value) is not None and not is_random(value)
    head = expression["head"]
    words = split_words(head)
    if re.search(r"[a-z]{4}|[A-Z][a-z]+[A-Z]", expression["members"]) and not is_random(expression["members"]):
        return not is_variable or bool(expression["opens"])
    if words and not (is_wordy("_".join(words)) and len(re.findall(r"\d+", head)) <= 1):
        return value.endswith(("(", "()"))
    if expression["opens"]:
        return not (is_variable and re.search(r"[!@#%^&~]", value))
    if expression["members"]:
        return not is_variable and not is_random(value) and not re.search(r"\d{3}|!$", value)
    if value[0] in "&*$:" and not re.search(r"\d\d", value):
        return True
    is_numbered = re.fullmatch(r"\D+(?:\d|16|32|64|256)?\D*", head) is not None
    return (
        head == value
        and is_numbered
        and not is_variable
        and ("_" in head[:1] or any(map(is_keyword, words)) and not is_wordy(value))
    )


def _is_amid_code(text: bytes, position: int) -> bool:
    return _CODE_NEARBY.search(text, max(0, position - REACH), position + REACH // 2) is not None
