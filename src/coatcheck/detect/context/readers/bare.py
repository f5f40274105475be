"""Values without quotes, where a password must be told from a variable, a type or a sentence."""

import re
from typing import NamedTuple

from coatcheck.detect.context.candidates import Place
from coatcheck.detect.context.features import LONG, PROSE_WORDS
from coatcheck.detect.context.lines import MARGIN, REACH
from coatcheck.detect.context.literals import Value, opens_literal, read_literal, span_value
from coatcheck.detect.names import split_words
from coatcheck.detect.values import is_gibberish, is_noise, is_random, is_wordy


class Bare(NamedTuple):
    value: Value
    may_be_words: bool
    place: Place = Place.BOUND


# Past 256 bytes only a token's characters go on, so that text with no spaces is not read over and over.
# The first branch is only a quicker way to the second's result.
_RUN = re.compile(
    rb"(?:[^\s\\\x1b\xe3\xef]{1,256}+(?![\\\xe3\xef])"
    rb"|(?:[^\s\\\x1b\xe3\xef]|\\(?![\\]*[nr\"']|t|u00(?:00|1b|2[27])|x(?:00|2[27]))|\xe3(?!\x80)|\xef(?!\xbc)){1,256}+)[\x80-\xbf]*+[\w+/.~-]*+=*"
)
# A password may hold a shell's operators, so one ends the value only before a well-known command or a path.
_NEXT_COMMAND = (
    rb"(?:;|&&|\|\|?)(?:(?:export|echo|exec|exit|true|cd|cat|tee|grep|base64|sudo|ssh|curl|docker|then|fi|done)(?!\S)"
    rb"|\.\.?/[a-z]{2})|>>?(?:[\w~./-]{0,80}\.(?:env|conf|txt|ini|properties)[a-z.]{0,12}|/dev/null)(?!\S)"
)
_NEXT_FIELD = re.compile(
    rb"""[;&,](?:amp;)?(?:[A-Z]?[a-z]{2,}+[_.-]?|[A-Z]{2,}+_?){1,6}+=(?!=)"""
    rb"""|;[A-Z][a-z]{3,}$|&quot;|\\u0026\w+=|\)?\]\(|,[a-z_]{3,}:|</\w+>|<br ?/?>"""
    rb"""|["'`](?:[,;:)\]}>]|/>|\.?$)|&&(?:[a-z]{2}|$)""" + b"|%b" % _NEXT_COMMAND
)
_CLOSERS = re.compile(rb"(?<=\w)(?:\}\]|\}\})[\]}]*$")
_NEXT_PARAMETER = re.compile(r"[&#][\w.%\[\]-]*=|&[a-z_]{3,}(?:&|$)|&$")
_FORM = re.compile(rb"""([\w.%+~-]{1,256}+)(?:&[a-z][\w.%\[\]-]{0,64}+=[\w.%+~:/,@-]{0,256}+){1,16}+(?![^\s"'`\\&])""")
_KEYBOARD_RUN = re.compile(rb"""[!#-&(-_a-~][!-~]{11,79}+(?!\S)""")
_ENDS_EARLIER = re.compile(
    rb"""[;&,][A-Za-z_]{3,}=|\\[nr]|</[a-z]|[(\[{]["'].*["'][)\]}]|^\$[({]|^\{\{|%b""" % _NEXT_COMMAND
)
_EXPRESSION_END = re.compile(r"^[\w.]+[(\[][\w.]*[)\]]?$")
_SHELL_END = re.compile(rb"""[;|<>)`"']|&&""")
_OPENS_LINE = re.compile(
    rb"(?:[\w./-]+:)?" + MARGIN + rb"[\s#;*-]*+(?:\xef\xbb\xbf)?(?:(?:export|set|ENV|ARG|declare -x) +)?"
)
_CHOSEN = re.compile(r"[A-Za-z][a-z]{2,}_?\d{2,}|[A-Za-z][a-z]{5,}\d")
_IN_OPTIONS = re.compile(rb"(?:-o|cifs) +(?:\w+(?:=[^\s,]+)?,)*$")
_WHOSE = re.compile(
    rb"(?i)\b(?:temp(?:orary)?|old|new|default|initial|admin|root|wi-?fi|db|database|guest|login|ssh|sudo|my|your"
    rb"|generated|(?:user(?:name)?|login): \S+(?: /)?) $"
)
_REST_OF_LINE = re.compile(
    rb"(?: [^\s#\\\"'`;|&(){}<>=$-][^\s\\\"'`;|&(){}<>=:,/]*+){1,24}(?=[ \t]*(?:\r?\n|\\[rn]|\Z| #))"
)
_LINE_END = re.compile(rb"""[ \t]*(?:[\r\n]|\\[rn]|\Z|[ \t][#;]|"\s*[,}])""")
_FOREIGN_END = re.compile(rb"\xef\xbc|\xe3\x80|\r?\n|\Z")
_PROGRAM = re.compile(
    rb" (?:\.?/|(?:psql|pg_\w+|mysql\w*|np[mx]|node|python3?|make|docker|go|cargo|yarn|bash|sh|pytest|java|rails)\b)"
)
_EXPRESSION = re.compile(
    r"""(?x)
      [-&*!@$:~+]{0,2} (?P<head>[A-Za-z_]\w*) (?P<members>(?:(?:[?!]?\.|::|->)[A-Za-z_$\#]\w*)*)
      (?: (?P<opens>!?[(\[<{].*) | [?!]? | \+\+ )
    """
)
_PLAIN_CALL = re.compile(r"[a-z_]{4,}(?:\)\.[a-z_]{3}|\([a-z_]{3,}[=,)]|\}\)|\)\})")
_OPERATION = re.compile(
    r"""[({\[<]+(?:[A-Za-z_.$"'*!()\[\]{},:]|$)[\w.$"'*!()\[\]{}<>,:=|]*|[-+]?\d+[(\[].*|/.*/[gimu]*|\[\d[\],].*|\d+<<\d+|\$\w+->.*|[A-Z][a-z]+[A-Z][A-Za-z]+\$|:[a-z]+:.*"""
)
_OPERAND = re.compile(
    r"[(!\[]*[\w$#]+(?:(?:\??\.|->|::)\{?\+?[\w$#]+)*(?=[,;:)}\]({<]|\|\||&&|\?\?|\?\w|!?==|!=|=[>\w]|\+[a-z]+$)"
)
# An optional type, or one that a default or another type follows.
_TYPE = re.compile(rb"(?:[A-Z]{1,4}[a-z]{1,20}){1,8}\d{0,3}(?:\?(?![^\s,;)])| [=|] )")
_DECLARES = re.compile(rb"\b(?:let|va[lr]|const) (?:mut )?$")
_CODE_BEFORE = re.compile(
    rb"\)\{|=>|\bthis\.|\b(?:let|const|var|my|return|function|type)\b[^\"'`]*$|[;,{]\w+[=:][\w.]+[;,]$|\(\{$"
)
_CODE_NEARBY = re.compile(
    rb"(?m)\b(?<!-)(?:def|class|return|const|let|var|func|function|import|elif|else|if|end)\b[ :\n]"
    rb"|self\.|this\.|[;{(,)]\r?$"
)


def read_word(text: bytes, position: int) -> Value | None:
    """The word that starts here in a sentence or a log line, without the punctuation after it."""
    run = _RUN.match(text, position)
    if not run:
        return None
    word = run[0]
    if field := _NEXT_FIELD.search(word, 0, 2 * LONG):
        word = word[: field.start()]
    word = word.rstrip(b".,;:")
    if word.endswith(b"`") and word.count(b"`") == 1:
        word = word[:-1]
    for opening, closing in (b"()", b"[]", b"{}"):
        if word and word[-1] == closing and word.count(closing) > word.count(opening):
            word = word[:-1]
    if closers := _CLOSERS.search(word, 0, LONG):
        word = word[: closers.start()]
    return span_value(text, position, position + len(word)) if word else None


def read_shell_word(text: bytes, position: int) -> Value | None:
    if opens_literal(text, position):
        return read_literal(text, position)
    run = _RUN.match(text, position)
    if not run or run[0].startswith((b"-", b"[", b"(", b"$(")):
        return None
    word = _SHELL_END.split(run[0], 1)[0].rstrip(b",")
    return span_value(text, position, position + len(word))


def read_parameter(text: bytes, position: int, name: str) -> Value | None:
    """The value of a form's or query's parameter that others follow."""
    form = _FORM.match(text, position) if name.islower() and "." not in name else None
    return span_value(text, *form.span(1)) if form else None


def read_noise(text: bytes, position: int, before: bytes) -> Value | None:
    """A generated password up to the next space, in a setting or a log, though it may hold any symbol."""
    run = _KEYBOARD_RUN.match(text, position)
    if not run or _ENDS_EARLIER.search(run[0]) or any(before.count(quote) % 2 for quote in b"\"'`"):
        return None
    word = run[0].decode()
    if not is_noise(word.rstrip(".,;)]}")) or (opens_literal(text, position) and read_literal(text, position)):
        return None
    if not (_OPENS_LINE.fullmatch(before) and _LINE_END.match(text, run.end())):
        if _CODE_BEFORE.search(before) or re.search(rb"[(\[{,;?&]$", before):
            return None
        word = word.rstrip(".,;") if _LINE_END.match(text, run.end()) or word[-1] == "," else word
    return span_value(text, position, position + len(word))


def read_generated(text: bytes, position: int, before: bytes) -> Value | None:
    """A generated password that fills the rest of a setting's line, whatever punctuation it has."""
    run = _RUN.match(text, position)
    if not run or len(run[0]) > LONG or not _LINE_END.match(text, run.end()) or _NEXT_FIELD.search(run[0]):
        return None
    value = span_value(text, *run.span())
    is_whole = not value.text.endswith((",", ";")) and not _EXPRESSION_END.search(value.text)
    return value if is_whole and is_gibberish(value.text) and _OPENS_LINE.fullmatch(before) else None


def read_assigned(text: bytes, position: int, name: str, before: bytes, separator: bytes) -> Bare | None:
    """The value after `name=` or `name:`, and whether it is code."""
    value = read_word(text, position)
    if value and before.endswith((b"?", b"&")):
        value = value.cut(0, len(_NEXT_PARAMETER.split(value.text)[0]))
    if not value:
        return None
    code = Bare(value, False, Place.EXPRESSION)
    is_typed = separator.strip() == b":" and (_TYPE.match(text, position) or _DECLARES.search(before[-12:]))
    if is_typed or _starts_as_code(value.text[:LONG], before):
        return code
    if len(value.text) > LONG:
        return code if "(" in value.text else Bare(value, False)
    opens_line = _OPENS_LINE.fullmatch(before) is not None
    is_variable = separator == b"=" and name.isupper()
    if opens_line:
        value = _extend(text, value, is_variable)
    follower = text[value.after : value.after + 1]
    # `mount -o user=ann,password=...,vers=3` has commas, but is no call.
    is_argument = follower in (b",", b")") and not _IN_OPTIONS.search(before[-100:])
    if _is_code(value.text, is_variable and not is_argument):
        return code
    if is_variable and not is_argument:
        return Bare(value, not (value.text.isupper() and value.text.isidentifier()))
    is_spaced = separator.startswith(b" ")
    if is_wordy(value.text) and is_spaced and "_" in value.text:
        return code
    is_field = separator == b"=" and not is_argument and b"(" not in before
    is_labelled = opens_line or (name.lower() == "password" and _WHOSE.search(before[-60:]) is not None)
    # In Chinese, Japanese or Korean, a word in Latin letters stands out by itself.
    is_east_asian = separator.startswith("\uff1a".encode()) or name[-1:] > "\u3000"
    is_foreign = is_east_asian and _FOREIGN_END.match(text, value.after) is not None
    is_setting = is_field or is_foreign or (is_labelled and _LINE_END.match(text, value.after) is not None)
    if (is_setting or is_argument or follower == b";") and _is_amid_code(text, position):
        # `pw2` could be a password, but is a variable where code surrounds it.
        is_name = value.text.isidentifier() and not is_random(value.text) and separator != b"="
        is_name = is_name and not _CHOSEN.fullmatch(value.text)
        return code if is_name and (not is_setting or (is_spaced and before[-1:].isspace())) else Bare(value, False)
    return Bare(value, is_setting)


def _extend(text: bytes, value: Value, is_variable: bool) -> Value:
    """A setting takes the rest of its line, punctuation and spaces included."""
    run = _RUN.match(text, value.start)
    if not run or _NEXT_FIELD.search(run[0]):
        return value
    end = run.end()
    if run[0][-1] in b",;" or (end > value.end and not is_variable):
        return value
    rest = _REST_OF_LINE.match(text, end)
    if rest and not _PROGRAM.match(rest[0]) and not is_random(value.text):
        words = rest[0].decode("latin-1").lower().split()
        if is_wordy(value.text) or not PROSE_WORDS.intersection(words):
            end = rest.end()
    return span_value(text, value.start, end)


def _starts_as_code(value: str, before: bytes) -> bool:
    """Whether this is a variable and then an operator, as in minified code, where no space ends an expression."""
    operand = _OPERAND.match(value)
    if not operand:
        return False
    names = [name.rstrip("0123456789") for name in re.findall(r"[A-Za-z]\w*", operand[0])]
    if not all(is_wordy(name) or len(name) < 8 for name in names):
        return False
    if _CODE_BEFORE.search(before):
        return True
    return len(names) > 1 and all(map(is_wordy, names)) and len(names[0]) > 2 and not is_gibberish(value)


def _is_code(value: str, is_variable: bool) -> bool:
    """In an environment variable's line, only what is plainly a call counts."""
    if _PLAIN_CALL.match(value):
        return True
    expression = _EXPRESSION.fullmatch(value)
    if not expression:
        return _OPERATION.fullmatch(value) is not None and not is_random(value)
    head, members = expression["head"], expression["members"]
    if "->" in members or "::" in members or (head.count("_") > 1 and (expression["opens"] or "").startswith("(")):
        return not is_gibberish(value) or bool(re.search(r"[a-z]{3}", members))
    if re.search(r"[a-z]{4}|[A-Z][a-z]+[A-Z]", members) and not is_random(members):
        return bool(expression["opens"]) or not (is_variable or re.search(r"\d{3}$", value))
    words = split_words(head)
    if (words and not is_wordy("_".join(words))) or re.search(r"\d\D+\d|\d[a-z]{2}$", head):
        return value.endswith(("(", "()", "({"))
    if expression["opens"]:
        return not re.search(r"[!@#%^&~]", value)
    if members:
        return not is_variable and not is_random(value) and not re.search(r"\d{3}|!$", value)
    return value[0] in "&*$:_" and not re.search(r"\d\d", value)


def _is_amid_code(text: bytes, position: int) -> bool:
    return _CODE_NEARBY.search(text, max(0, position - REACH), position + REACH // 2) is not None
