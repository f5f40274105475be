"""Where the holes stand in JSON, YAML, TOML and .env text, which may be a fragment of a file."""

import re
from collections.abc import Callable, Generator, Iterator
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from coatcheck.masking.quoting.holes import MARKERS


class Style(Enum):
    JSON_STRING = auto()
    JSON_OUTSIDE = auto()
    YAML_DOUBLE = auto()
    YAML_SINGLE = auto()
    YAML_PLAIN = auto()
    YAML_FLOW = auto()
    YAML_BLOCK = auto()
    TOML_BASIC = auto()
    TOML_LONG_BASIC = auto()
    TOML_LITERAL = auto()
    TOML_LONG_LITERAL = auto()
    ENV_DOUBLE = auto()
    ENV_SINGLE = auto()
    ENV_BARE = auto()
    COMMENT = auto()
    UNKNOWN = auto()


class Spot(NamedTuple):
    marker: str
    style: Style
    before: str = ""
    """The character of its scalar that comes before it."""
    alone: bool = False
    """It is the whole scalar."""
    indent: int = 0


Scanner: TypeAlias = Callable[[str], Iterator[Spot]]

_DOUBLE = r'"(?:[^"\\]|\\.)*+"?'
_DOUBLE_ON_A_LINE = r'"(?:[^"\\\n]|\\.)*+"?'
_JSON = re.compile(
    rf"(?P<JSON_STRING>{_DOUBLE_ON_A_LINE})|(?P<COMMENT>(?<![^\s,])(?://[^\n]*|/\*.*?(?:\*/|\Z)))|(?P<JSON_OUTSIDE>.)",
    re.DOTALL,
)
_TOML = re.compile(
    r'(?P<TOML_LONG_BASIC>"""(?:[^"\\]|\\.|"(?!""))*+"{0,5})'
    r"|(?P<TOML_LONG_LITERAL>'''(?:[^']|'(?!''))*+'{0,5})"
    rf"|(?P<TOML_BASIC>{_DOUBLE_ON_A_LINE})|(?P<TOML_LITERAL>'[^'\n]*+'?)|(?P<COMMENT>#[^\n]*)|(?P<UNKNOWN>.)",
    re.DOTALL,
)
_ENV = re.compile(
    r"^\ufeff?[ \t]*+(?:(?P<COMMENT>#[^\n]*)|(?:export[ \t]+)?[\w.-]*+[ \t]*+=[ \t]*+"
    rf"(?:(?P<ENV_DOUBLE>{_DOUBLE})|(?P<ENV_SINGLE>'(?:[^']|(?<=\\)'(?![ \t\r]*$))*+'?)"
    r"|(?P<ENV_BARE>(?:[^\s]|[ \t]++(?![#\r\n]|\Z))++)))"
    rf"|(?P<COMMENT_>(?<=[ \t])#[^\n]*)|(?P<ENV_DOUBLE_>{_DOUBLE_ON_A_LINE})|(?P<UNKNOWN>.)",
    re.DOTALL | re.MULTILINE,
)
_YAML_QUOTED = (
    r"(?P<COMMENT>#[^\n]*)|(?P<newline>\n)|[ \t\r\ufeff]+|[&!]\S*"
    rf"|(?P<YAML_DOUBLE>{_DOUBLE})|(?P<YAML_SINGLE>'(?:[^']|'')*+'?)|(?P<open>[\[{{])"
)
_YAML = re.compile(
    rf"{_YAML_QUOTED}|(?P<indicator>[-?:](?!\S))|(?P<block>[|>][-+0-9]*(?=[ \t\r]*(?:#|$)))"
    r"|(?P<YAML_PLAIN>(?:[^\s:]|:(?=\S)|[ \t]++(?![#\r\n]|:\s|\Z))++)|.",
    re.DOTALL | re.MULTILINE,
)
_YAML_FLOW = re.compile(
    rf"{_YAML_QUOTED}|(?P<close>[\]}}])|[,:]"
    r"|(?P<YAML_FLOW>(?:[^\s:,\[\]{}]|:(?=\S)|[ \t]++(?![#\r\n,\]}]|\Z))++)|.",
    re.DOTALL,
)
_LINE = re.compile(r"\n( *)([^\n]*)")
_ENV_NAME = re.compile(r"\.env(?:[.-].*)?|.*\.env|\.dev\.vars|\.flaskenv")
_JSON_NAME = re.compile(r".*\.(?:json[cl]?|ndjson|ipynb|tfstate|webmanifest)|\.(?:babel|eslint|prettier)rc")
_COPY_SUFFIX = re.compile(r"\.(?:example|sample|template|dist|local|bak|tmp|new)\Z")


def scanner_for(path: str) -> Scanner | None:
    name = _COPY_SUFFIX.sub("", re.split(r"[/\\]", path)[-1].lower())
    if _JSON_NAME.fullmatch(name):
        return scan_json
    if name.endswith((".yaml", ".yml")):
        return _scan_yaml
    if name.endswith(".toml"):
        return lambda text: _scan(_TOML, text)
    if _ENV_NAME.fullmatch(name) and not name.endswith((".js", ".ts", ".py", ".sh")):
        return lambda text: _scan(_ENV, text)
    return None


def scan_json(text: str) -> Iterator[Spot]:
    return _scan(_JSON, text)


def _scan(pattern: re.Pattern[str], text: str) -> Iterator[Spot]:
    for token in pattern.finditer(text):
        group = token.lastgroup or ""
        yield from _spots(token[group], Style[group.rstrip("_")])


def _spots(scalar: str, style: Style, indent: int = 0) -> Iterator[Spot]:
    for match in MARKERS.finditer(scalar):
        yield Spot(match[0], style, scalar[match.start() - 1 : match.start()], len(scalar) == 1, indent)


def _scan_yaml(text: str) -> Iterator[Spot]:
    at = line_start = flow_depth = parent_column = 0
    after_indicator = in_block = False
    while token := (_YAML_FLOW if flow_depth else _YAML).match(text, at):
        kind, at = token.lastgroup, token.end()
        if kind == "newline":
            if in_block:
                at = yield from _scan_block(text, token.start(), parent_column)
            line_start, after_indicator, in_block = at, False, False
        elif kind in ("open", "close"):
            flow_depth += 1 if kind == "open" else -1
        elif kind == "block":
            in_block = True
        elif kind == "indicator":
            after_indicator = True
            parent_column = parent_column if token[0] == ":" else token.start() - line_start
        elif kind:
            column = token.start() - line_start
            is_key = text.startswith(":", at)
            parent_column = column if is_key else parent_column
            if kind == "YAML_PLAIN" and not after_indicator and not is_key:
                # A line with no key is part of a block that began before the fragment, or a piece of some line.
                yield from _spots(token[0], Style.YAML_BLOCK if column else Style.UNKNOWN, column)
            else:
                yield from _spots(token[0], Style[kind])


def _scan_block(text: str, at: int, parent_column: int) -> Generator[Spot, None, int]:
    """The lines of a block scalar. Returns where the next line begins."""
    indent = 0
    while (line := _LINE.match(text, at)) and (len(line[1]) > parent_column or not line[2].strip()):
        indent = indent or (len(line[1]) if line[2].strip() else 0)
        yield from _spots(line[2], Style.YAML_BLOCK, indent)
        at = line.end()
    return min(at + 1, len(text))
