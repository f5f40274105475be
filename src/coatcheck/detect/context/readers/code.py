"""What follows a sensitive name in code and configuration: assignments, comparisons, defaults and setters.

Each public pattern is a link: the text between a name's end and its value. `named` pairs it with its reader.
"""

import re

from coatcheck.detect.context.candidates import Candidate
from coatcheck.detect.context.features import is_mixed
from coatcheck.detect.context.lines import lines_under
from coatcheck.detect.context.literals import Value, argument_starts, read_literal, span_value
from coatcheck.detect.context.mention import Mention
from coatcheck.detect.context.readers.bare import (
    read_assigned,
    read_generated,
    read_noise,
    read_parameter,
    read_shell_word,
)
from coatcheck.detect.context.readers.expressions import read_expression
from coatcheck.detect.names import Grade, is_keyword, split_words, word_set
from coatcheck.detect.values import is_random

CLOSE = rb"""(?:\\{0,7}["'`]|&quot;|\*\*)?"""

ASSIGNMENT = CLOSE + (
    rb"""(?:(?:\[\d{1,3})?\]|\)\.value|, (?:_|err)(?= :?=))?"""
    rb"""(?: \([\w ]{1,20}\)|\xef\xbc\x88[^\n]{1,60}?\xef\xbc\x89)?"""
    rb"""(?P<separator>[ \t]{0,60}(?:(?<=" )to(?= ")|=>|[:?]=|<-|->|=(?![=~])|:(?!:|//[a-z])|\xef\xbc[\x9a\x9d])"""
    rb"""(?:\*\*(?= ))?[ \t]{0,60})"""
)
DECLARATION = (
    rb"""(?:[?!]? ?: ?[\w&\[][\w.&'\[\]<>|?, ;]{0,50}?|(?: [Aa]s| CONSTANT)? +[\w\[\]*]{1,20}(?:\(\d+\))?"""
    rb"""|\[\w{0,30}\](?: PROGMEM)?|\$| ?\{ ?get;[\w; ]{0,20}\})[ \t]{0,40}(?::?=|DEFAULT )>?[ \t]{0,40}"""
)
COMPARISON = rb"(?:: ?)?%b" % CLOSE + (
    rb"""(?:[\])}]{0,2}"?(?:\(\)|\.value)?(?: {0,4}(?:[=!]==?|<>|~=)| -?(?:eq|ne)| in [(\[{]|" =) {0,4}"""
    rb"""|(?:\(\))?\)?\.(?i:equals\w{0,10}|compareTo|contentEquals|toBe|to(?:Strict)?Equal|isEqualTo"""
    rb"""|(?:to|should(?:\(\))?)[. ](?:be(?:\.equal)?|eq(?:ua)?l?)"""
    rb"""|(?:then|will|and)Return|mockRe(?:turn|solved)Value)[( ]"""
    rb"""|(?:\(\))?, (?:is\(|equalTo\(|Equals, |Some\(){1,2}| (?:should|must)(?:Be | (?:be|equal) ?\())"""
)
FALLBACK = CLOSE + (
    rb"""[\])}]{0,2}(?:\s{0,40}(?:\|\|=?|\?\?=?|\?:|or |\| ?default[ (])\s{0,40}"""
    rb"""|\s{0,40}\.(?:unwrap_or\w{0,5}|orElse|getOrElse)\((?:\|_?\w?\| ?)?| ?\{ ?(?=["'][^\n:]{1,200}?["'] ?\}))"""
)
NEXT_ARGUMENT = (
    rb"""(?P<quote>(?:["']?\])?\\{0,7}["']|)\]?(?P<found>\)?), {0,2}(?:\r?\n[ \t]{0,60})?(?P<typed>with: )?"""
)
# sed's `s/^(PASSWORD=).*/\1.../`, which keeps the name in a group.
BACKREFERENCE = rb"""[ =:"'\\s*]{1,12}\\?\)[^\n]{1,20}?(?P<delimiter>[/|#@,!~])(?:\\1|\$\{1\})=?"""
# sed's `s/__PASSWORD__/.../`, which fills in a template.
TEMPLATE_MARK = rb"(?:(?<=_)|[%@>}]{1,2})(?P<delimiter>[/|#])"
# A getter's or a fixture's only statement.
RETURNED = rb"""\((?:self)?\)(?:(?::| ->)? [\w&' ]{1,20}+)? ?[:{]\s[\s\d]{0,60}+return (?=b?["'])"""
CALL = rb"""(?:(?:\.assign)?\(|(?:["']?\])?["']\)\)?\.(?:send_?[kK]eys|type|fill|setValue|val)\()"""

_BLOCK = re.compile(rb"(?P<scalar>[|>][-+]?\d?)?[ \t]*(?:(?<=\s)#[^\n]{0,200})?\r?\n")
_DOCSTRING = re.compile(rb'[\d\s]{0,80}+r?"""')
_LONE_WORD = re.compile(rb"(?:- +)?(?P<word>[^\s:]+|[^\s:]+:[^\s:]{8,})(?: +#.*)?")
_SUBSTITUTION = re.compile(rb"""\b(?:sed|perl) .*[\s"';{/]s(?P<delimiter>[/|#@,!~])(?:(?!["'] -)[^\n])*\Z""")
_BRANCH = re.compile(rb"""(?:\? ?|\bcase )["'][\w -]*$""")
_EARLIER_TARGETS = re.compile(rb"\s*(?:[\w.]+, )+")
_ANCHOR = re.compile(rb"(?:&[\w-]{1,40}|!!str) +")
_HEREDOC = re.compile(rb"""<<[-~]?["']?(\w{1,20})["']?\r?\n[ \t]*(?P<line>\S{1,4096})\r?\n[ \t]*\1\b""")
_USER_FIRST = re.compile(rb"[a-z][a-z.@_-]{1,40} ?/ ?")
_IN_EXPANSION = re.compile(rb"[-=]?(?P<default>[^{}\s?+$][^{}\r\n]{0,200})\}")
_CALLEE = re.compile(rb"""(?P<callee>[\w.]*) ?[(\[{]\s*(?:&?[\w.]+, ?)?[@:]?\\*["']?(?:--?|[#$&@])?$""")
_STORES = re.compile(
    rb"(?i)env|(?:get|put|set|add|fetch)(?:_?(?:or_?)?default|property|string|value|item)?$|define|config|fill|StringVarP?$"
    rb"|(?:\.option|param(?:eter)?|WithValue)$"
)
_IN_FORM_FIELD = re.compile(rb"""\.(?:fill|type)\(["']\w*\[\w+=["']?$""")
_COMPARES = re.compile(rb"(?i)cmp|cpy|compare|equal|same|checkpw|verify")
# `"PASSWORD" || "PHONE"` lists names, where `env["PASSWORD"] || "..."` gives a default.
_AMONG_STRINGS = re.compile(rb"""["'`]\s*[|o]""")
_OPTION_DEFAULT = re.compile(rb"[^()\n]{0,120}?\bdefault\w{0,5} ?[=:] ?")
_COMPARED_FIRST = re.compile(
    rb"""(?P<literal>"[^"]*"|'[^']*')(?: ?[=!]==? ?|\.(?i:equals)\w*\(|(?P<comma>, ?))[\w$.>-]*(?:[(\[]["'])?$"""
)
_COMMENTED = re.compile(rb"""["'][^\s"']{6,100}+["'][,;:)]{0,3} {0,40}(?:#|//|--) ?(?:[\w>-]{1,12} ){0,2}$""")
_LINE_END = re.compile(rb" ?(?:[\r\n]|\Z)")
_SETTERS = word_set("set with check verify hash make encode encrypt change update validate using and")
_GETTER = re.compile(r"get|re|load|fetch|find|ask|prompt|input|delete|split|parse|rotate")


def read_assignment(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    position, separator = link.end(), link["separator"]
    if mention.before.endswith(b"/") and (user := _USER_FIRST.match(text, position)):
        position = user.end()
    if mention.before.endswith(b"${"):
        return _read_expansion(text, mention, position)
    if (b"sed" in mention.before or b"perl" in mention.before) and (script := _SUBSTITUTION.search(mention.before)):
        return mention.holds(_read_substituted(text, position, script["delimiter"]), "setting")
    if block := _BLOCK.match(text, position):
        if separator.strip() == b":" and (found := _read_block(text, mention, is_scalar=bool(block["scalar"]))):
            return found
        if separator == b"=" or block["scalar"] or (separator == b":" and _DOCSTRING.match(text, block.end())):
            return []
    if anchor := _ANCHOR.match(text, position):
        position = anchor.end()
    if heredoc := _HEREDOC.match(text, position):
        return mention.holds(span_value(text, *heredoc.span("line")), "assignment")
    is_quoted_name = text[mention.end] in b"\\\"'"
    if is_quoted_name and _BRANCH.search(mention.before[-60:]):
        return []
    if separator == b" = " and (targets := _EARLIER_TARGETS.fullmatch(mention.before)):
        own = argument_starts(text, position)[: targets[0].count(b",") + 1][-1]
        position = position if b"\n" in text[position:own] else own
    if separator == b"=" and (parameter := read_parameter(text, position, mention.name)):
        return mention.holds(parameter, "setting")
    if generated := read_generated(text, position, mention.before) or read_noise(text, position, mention.before):
        return mention.holds(generated, "setting")
    if (literals := read_expression(text, position, mention.name, mention.grade, "assignment")) is not None:
        return literals
    if mention.before.endswith((b"-", b"-literal=")) and separator == b"=":
        return mention.holds(read_shell_word(text, position), "option")
    bare = read_assigned(text, position, mention.name, mention.before, separator)
    if not bare:
        return []
    return mention.holds(bare.value, "setting", may_be_words=bare.may_be_words and not is_quoted_name, place=bare.place)


def read_backreference(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    return mention.holds(_read_substituted(text, link.end(), link["delimiter"]), "setting")


def read_template_mark(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    delimiter = link["delimiter"]
    if not (b"sed " in mention.before and mention.before.rstrip(b"%@<{$\\").endswith(b"s" + delimiter)):
        return []
    return mention.holds(_read_substituted(text, link.end(), delimiter), "setting")


def read_declaration(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    # In a log, `token refreshed id="..."` has the shape of Go's `token string = "..."`, but for the spaces.
    if link[0].startswith(b" ") and not link[0].endswith(b" "):
        return []
    return read_expression(text, link.end(), mention.name, mention.grade, "assignment") or []


def read_comparison(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    value = read_literal(text, link.end())
    return mention.holds(value, "comparison", may_be_words=mention.grade is Grade.PASSWORD)


def read_reversed_comparison(text: bytes, mention: Mention) -> list[Candidate]:
    """`"..." == password`, `"...".equals(password)`, `strcmp("...", password)`."""
    before = mention.before[-100:]
    if not (b"=" in before or b"qual" in before or b"Same" in before or b"cmp" in before or b"ompare" in before):
        return []
    compared = _COMPARED_FIRST.search(before)
    if not compared or (
        compared["comma"] and not _COMPARES.search(before, max(0, compared.start() - 20), compared.start())
    ):
        return []
    value = read_literal(text, mention.start - len(before) + compared.start())
    return mention.holds(value, "comparison", may_be_words=mention.grade is Grade.PASSWORD)


def read_commented(text: bytes, mention: Mention) -> list[Candidate]:
    """A line's last string, where the comment after it says what it is."""
    commented = _COMMENTED.search(mention.before) if _LINE_END.match(text, mention.end) else None
    if not commented or mention.grade < Grade.CLEAR:
        return []
    value = read_literal(text, mention.start - len(mention.before) + commented.start())
    is_odd = value and is_mixed(value.text) and " " not in value.text
    return mention.holds(value, "comment", may_be_words=False) if is_odd else []


def read_fallback(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    if _AMONG_STRINGS.match(link[0]):
        return []
    return mention.holds(read_literal(text, link.end()), "default")


def read_returned(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    return mention.holds(read_literal(text, link.end()), "assignment", may_be_words=False)


def read_next_argument(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    """`getenv("PASSWORD", "...")`, `strcmp(password, "...")`, `["--password", "..."]`."""
    position = link.end()
    if link["quote"] and (default := _OPTION_DEFAULT.match(text, position)):
        return mention.holds(read_literal(text, default.end()), "default")
    value = read_literal(text, position + 2 if text.startswith(b'<<"', position) else position)
    if not value:
        return []
    if link["typed"] or mention.before.lower().endswith((b'"string", "', b"'string', '")):
        return mention.holds(value, "argument")
    if mention.before.endswith(b"-"):
        return mention.holds(value, "option") if mention.grade >= Grade.CLEAR or value.text.isalnum() else []
    call = _CALLEE.search(text, max(0, mention.start - 60), mention.start)
    callee = call["callee"] if call else b""
    if text[value.after : value.after + 1] == b":":
        return []
    if mention.name.rpartition(".")[2].isupper() and callee.endswith((b".put", b".setProperty")):
        return mention.holds(value, "argument")
    if link["found"] or not (link["quote"] or mention.before.endswith((b" :", b"(:", b"{"))):
        may_be_words = mention.grade is Grade.PASSWORD and mention.name != "pass"
        return mention.holds(value, "comparison", may_be_words=may_be_words) if _COMPARES.search(callee) else []
    if _STORES.search(callee) or _IN_FORM_FIELD.search(mention.before[-60:]) or text.startswith(b"<<", position):
        return mention.holds(value, "argument")
    # In a list of fields, the next string is only another name.
    is_name = not is_mixed(value.text) or " " in value.text or any(map(is_keyword, split_words(value.text)[1:]))
    is_listed = mention.grade < Grade.PASSWORD and not call
    if is_listed or (is_name and not is_random(value.text)):
        return []
    return mention.holds(value, "argument", may_be_words=False)


def read_setter(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    """`setPassword("...")`, `.apiKey("...")`, `check_password(user, "...")`."""
    words = split_words(mention.name.rpartition(".")[2])
    if not words or _GETTER.match(words[0]) or not is_keyword(words[-1]):
        return []
    is_method = "." in mention.name or mention.before.endswith((b".", b'"', b"'", b"="))
    may_be_words = mention.grade is Grade.PASSWORD and (words[0] in _SETTERS or is_method or mention.name == "PASSWORD")
    starts = argument_starts(text, link.end())
    value = read_literal(text, starts[-1]) or read_literal(text, starts[0])
    if not value:
        wrapped = read_expression(text, starts[0], mention.name, mention.grade, "argument") or []
        return [each._replace(may_be_words=False) for each in wrapped]
    if len(starts) > 1 and words[0] not in _SETTERS and mention.grade < Grade.CLEAR:
        mention = mention._replace(grade=Grade.FAINT)
    if len(starts) > 2 and value.start < starts[1]:
        return []
    return mention.holds(value, "argument", may_be_words=may_be_words)


def _read_substituted(text: bytes, position: int, delimiter: bytes) -> Value | None:
    """A value in either half of sed's `s/old/new/`, which ends at the delimiter."""
    end = re.compile(rb"(?<!\\)%b|\n" % re.escape(delimiter)).search(text, position, position + 1024)
    if not end:
        return None
    literal = read_literal(text, position)
    return literal if literal and literal.after <= end.start() else span_value(text, position, end.start())


def _read_expansion(text: bytes, mention: Mention, position: int) -> list[Candidate]:
    expansion = _IN_EXPANSION.match(text, position)
    if not expansion:
        return []
    start, end = expansion.span("default")
    return mention.holds(read_literal(text, start) or span_value(text, start, end), "default")


def _read_block(text: bytes, mention: Mention, *, is_scalar: bool) -> list[Candidate]:
    """A YAML value on the lines below its key: a block scalar, one word, or a list."""
    found: list[Candidate] = []
    for line in lines_under(text, mention.start):
        word = _LONE_WORD.fullmatch(line.content)
        if line.content.startswith((b"{{", b"{%", b'"""')):
            break
        if word and (is_scalar or not re.search(rb"[(\[]|^[a-z_]+\.[a-z]|=[^=]", word["word"])):
            start = line.start + word.start("word")
            value = read_literal(text, start) or span_value(text, start, line.start + word.end("word"))
        elif is_scalar and not re.search(rb"[:=]|^-----", line.content):
            value = span_value(text, line.start, line.start + len(line.content))
        else:
            break
        found += mention.holds(value, "block", may_be_words=is_scalar or mention.name.lower().endswith("passwords"))
    return found
