"""The patterns of grep and its kin, and the programs of awk and jq."""

import re
from collections.abc import Callable

from coatcheck.masking.syntax import patterns
from coatcheck.masking.syntax.escapes import unescape
from coatcheck.masking.syntax.holes import HOLE
from coatcheck.masking.syntax.layers import COMMENT, Layer, backslashed, escaping, refusing, unknown
from coatcheck.masking.syntax.reader import Syntax, TextReader
from coatcheck.masking.syntax.shell.options import OPERAND, options
from coatcheck.masking.syntax.shell.wrappers import ASSIGNMENT
from coatcheck.masking.syntax.values.json import JSON_STRING

_FIXED = refusing("a fixed pattern", "\n", "search for a single line of the value")
_FLAVOURS = {
    **dict.fromkeys(["-F", "--fixed-strings"], _FIXED),
    **dict.fromkeys(["-E", "--extended-regexp"], patterns.EXTENDED),
    **dict.fromkeys(["-G", "--basic-regexp"], patterns.BASIC),
    **dict.fromkeys(["-P", "--perl-regexp"], patterns.PERL),
}
_GREP_VALUED = r"-[efmABCdD]|--(?:regexp|file|include|exclude|exclude-dir|max-count)"
_RIPGREP_VALUED = r"-[efmABCdgtTjMEr]|--(?:regexp|file|glob|type|type-not|max-count|replace|context)"
_FIRST_FIXED = refusing("a pattern that could be taken for an option", r"\A-", "put -e before the pattern")
_FIRST = Layer(_FIRST_FIXED.name, lambda text: re.sub(r"\A-", "[-]", text))

_OUTSIDE = unknown("a program, outside a string", "", "put double quotes around the placeholder")
_AWK_TOKEN = re.compile(
    r'"(?P<string>(?:[^"\\]|\\.)*+)"|(?P<comment>#[^\n]*)'
    r"|(?:\A|(?<=[\n(,~!&|{};]))[ \t]*+/(?P<regex>(?:[^/\\\n]|\\.)*+)/|(?P<outside>\w+|.)",
    re.DOTALL,
)
_AWK_STRING = escaping("an awk string", backslashed('\\"') | {"\n": "\\n", "\r": "\\r"})
_AWK_VARIABLE = escaping("an awk variable", {"\\": "\\\\", "\n": "\\n"}, r"\A@/", "use ENVIRON")
_AWK_SLASHES = escaping("an awk pattern", backslashed("/"))
# The awks disagree on backslashes in a replacement.
_AWK_REPLACEMENT = escaping("awk's replacement", backslashed("&"), r"\\", "build the line from its parts, or use sed")
_AWK_ARGUMENT = r"""(?:/(?:[^/\\]|\\.)*/|"(?:[^"\\]|\\.)*"|[^,"/]+)"""
_AWK_USES = {
    re.compile(r"printf[\s(]*\Z"): patterns.PERCENT_FORMAT,
    re.compile(rf"sub\(\s*{_AWK_ARGUMENT}\s*,\s*\Z"): _AWK_REPLACEMENT,
    re.compile(r"(?:~|sub\(|match\([^,]*,)\s*\Z"): patterns.EXTENDED,
}
_JQ_TOKEN = re.compile(r'(?P<quote>")|(?P<comment>#[^\n]*)|(?P<open>\()|(?P<close>\))|[^"#()]+')
_JQ_TEXT = re.compile(r'((?:[^"\\]|\\[^(])*+)(\\\(|"|\\?\Z)', re.DOTALL)
_JQ_PATTERN = re.compile(r"\b(?:test|match|capture|scan|splits|g?sub)\(\s*\Z")
_JQ_VALUED = r"-[fL]|--(?:from-file|indent)"
_JQ_PAIRS = ("--arg", "--argjson", "--slurpfile", "--rawfile")
_LOOK_BEHIND = 200


def _searcher(default: Layer, valued: str) -> Callable[[list[str], TextReader], None]:
    def read(words: list[str], reader: TextReader) -> None:
        parsed = list(options(words, valued))
        given = [option for option, _ in parsed]
        chosen = (_FLAVOURS[option] for option in reversed(given) if option in _FLAVOURS)
        flavour = next((each for each in chosen if default is not patterns.PERL or each is _FIXED), default)
        searched = [value for option, value in parsed if option in ("-e", "--regexp")]
        if not searched and "-f" not in given:
            searched = [value for option, value in parsed if option == OPERAND][:1]
            if "--" not in words:
                reader.holes.push("".join(searched)[:1], _FIRST_FIXED if flavour is _FIXED else _FIRST)
        for pattern in searched:
            reader.search(words[-1], pattern)
            if flavour is _FIXED:
                reader.holes.push(pattern, _FIXED)
            else:
                patterns.read_pattern(pattern, reader.holes, flavour)

    return read


SEARCHERS = {
    **dict.fromkeys(["grep", "ggrep", "zgrep"], _searcher(patterns.BASIC, _GREP_VALUED)),
    **dict.fromkeys(["egrep", "pgrep", "pkill"], _searcher(patterns.EXTENDED, r"-[eu]")),
    "fgrep": _searcher(_FIXED, _GREP_VALUED),
    **dict.fromkeys(["rg", "ag", "ack"], _searcher(patterns.PERL, _RIPGREP_VALUED)),
}


def read_awk_arguments(words: list[str], reader: TextReader) -> None:
    parsed = list(options(words, "-[Fvfie]", until_operand=True))
    has_program = any(option in ("-f", "-e") for option, _ in parsed)
    for option, value in parsed:
        if option == "-e" or (option == OPERAND and not has_program):
            has_program = True
            reader.read(Syntax.AWK, value)
        elif ASSIGNMENT.match(value):
            reader.value(reader.holes.push(value, _AWK_VARIABLE))
        elif option == "-F":
            reader.holes.push(value, unknown("awk's field separator", "@%=:,/"))


def read_awk(program: str, reader: TextReader) -> None:
    holes = reader.holes
    for token in _AWK_TOKEN.finditer(program):
        kind = token.lastgroup or ""
        if not HOLE.search(text := token[kind]):
            continue
        if kind == "regex":
            patterns.read_pattern(holes.push(text, _AWK_SLASHES), holes, patterns.EXTENDED)
        elif kind == "string":
            text = unescape(holes.push(text, _AWK_STRING), holes)
            before = program[max(0, token.start() - _LOOK_BEHIND) : token.start()]
            use = next((layer for sign, layer in _AWK_USES.items() if sign.search(before)), None)
            if use:
                holes.push(text, use)
            if use is not patterns.EXTENDED:
                reader.read(Syntax.SHELL if re.search(r"system\(\s*\Z", before) else Syntax.VALUE, text)
        else:
            holes.push(text, COMMENT if kind == "comment" else _OUTSIDE)


def read_jq_arguments(words: list[str], reader: TextReader) -> None:
    rest = list(words)
    while (at := next((at for at, word in enumerate(rest) if word in _JQ_PAIRS), None)) is not None:
        reader.read(Syntax.JSON if rest[at] == "--argjson" else Syntax.VALUE, "".join(rest[at + 2 : at + 3]))
        del rest[at : at + 3]
    parsed = list(options(rest, _JQ_VALUED))
    operands = [value for option, value in parsed if option == OPERAND]
    if not any(option in ("-f", "--from-file") for option, _ in parsed):
        reader.read(Syntax.JQ, "".join(operands[:1]))


def read_yq_arguments(words: list[str], reader: TextReader) -> None:
    """The two programs of this name agree on one escape only."""
    layer = escaping(
        "an expression of yq", backslashed('"'), r"[\\\n]", "pass the value in a variable, and use strenv() or env"
    )
    reader.value(reader.holes.push(" ".join(words), layer))


def read_jq(program: str, reader: TextReader) -> None:
    holes, at = reader.holes, 0
    # For each open parenthesis, whether it is a `\(` after which its string goes on.
    resumes: list[bool] = []
    while token := _JQ_TOKEN.match(program, at):
        at = token.end()
        if token["open"]:
            resumes.append(False)
        elif token["quote"] or (token["close"] and resumes and resumes.pop()):
            string = _JQ_TEXT.match(program, at)
            assert string  # Its pattern matches up to the end of any text.
            text, at = unescape(holes.push(string[1], JSON_STRING), holes), string.end()
            resumes += [True] * (string[2] == "\\(")
            if _JQ_PATTERN.search(program, max(0, token.start() - _LOOK_BEHIND), token.start()):
                patterns.read_pattern(text, holes, patterns.PERL)
            else:
                reader.value(text)
        else:
            holes.push(token[0], COMMENT if token["comment"] else _OUTSIDE)
