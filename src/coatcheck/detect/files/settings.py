"""Reads files of settings: YAML and JSON by a parser, and INI, TOML, HCL, XML and the like as plain assignments."""

import base64
import html
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from coatcheck.detect.files.variable import HOST, FileVariable, Parsed
from coatcheck.model import jsonio

_STRING = r'''"""(?s:.*?)"""|\'\'\'(?s:.*?)\'\'\'|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+\''''
_ASSIGNMENT = re.compile(
    rf"""(?mx)
    (?:^[ \t]*+(?:[#;-][ \t]*+|//[ \t]++)?(?:export\ )?(?://(?P<registry>[^/\s]++)\S*:)?:?|(?<=[{{,])[ \t]*+)
    ["']?(?P<name>[A-Za-z_][\w.-]{{0,200}}+)["']?[ \t]*+(?:=|:(?!//))[ \t]*+
    (?:(?P<string>{_STRING})(?![\w"'])
      |\[(?P<list>(?:{_STRING}|[^\]\["'{{]){{0,4096}}+)\]
      |<<-?(?P<end>\w++)\n(?P<document>(?:(?![ \t]*+(?P=end)$|.*<<).*+\n){{0,400}}+)[ \t]*+(?P=end)$
      |(?P<bare>[^\s{{].*+))
    """
)
# As Redis, OpenLDAP and msmtp are configured.
_DIRECTIVE = re.compile(r"""[ \t]*+(?P<name>[A-Za-z_][\w.-]{0,200}+)[ \t]++(?P<value>"[^"\n]++"|[^\s=:{"]\S*+)$""")
_ELEMENT = re.compile(
    r"""(?:name|key)="(?P<name>[\w.:-]++)"(?:\s++value="(?P<attribute>[^"]*+)"|[^<>]{0,200}+>(?P<text>[^<>]++)<)"""
    r"""|<key>(?P<key>[\w.-]++)</key>\s*+<string>(?P<string>[^<>]++)<|<(?P<tag>[\w.-]++)>(?P<content>[^<>]++)</(?P=tag)>"""
)
_COMMENT = re.compile(r"\s+(?:#|;|//).*")
_HOST_KEY = re.compile(r"(?:https?://)?(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?(?:/\S*)?")
# Docker and npm keep `user:password` under these, in base64.
_LOGIN_NAMES = ("auth", "_auth")


def parse_assignments(text: str) -> Parsed:
    """These formats differ in much, but little in how a name gets its value. A mistake elsewhere loses nothing."""
    variables, line, counted = [], 1, 0
    for match in _ASSIGNMENT.finditer(text):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        variables += [replace(each, line=line + each.line - 1) for each in _assigned(match)]
    for number, content in enumerate(text.split("\n"), 1):
        if directive := _DIRECTIVE.match(content.rstrip()):
            variables.append(FileVariable(directive["name"], directive["value"].strip('"'), line=number))
    return Parsed([each for variable in variables for each in _with_login(variable)])


def parse_markup(text: str) -> Parsed:
    variables, line, counted = [], 1, 0
    for match in _ELEMENT.finditer(text):
        line, counted = line + text.count("\n", counted, match.end()), match.end()
        name, written = [group for group in match.groups() if group is not None]
        variables.append(FileVariable(name, html.unescape(written.strip()), written.strip(), line=line))
    return Parsed(variables)


def parse_tree(text: str) -> Parsed:
    """YAML, of which JSON is a part. A template, or a file with a mistake in it, is read as assignments."""
    import yaml

    try:
        variables = _scalars(yaml.parse(text.expandtabs(1) if text[:1] == "{" else text, yaml.CSafeLoader))
    except (yaml.YAMLError, ValueError):
        return parse_assignments(text)
    return Parsed([each for variable in variables for each in _with_login(variable)])


def _assigned(match: re.Match[str]) -> Iterator[FileVariable]:
    name = match["name"]
    if match["registry"]:
        yield FileVariable(HOST, match["registry"])
    if match["string"]:
        yield _quoted(name, match["string"])
    elif match["list"]:
        for item in re.finditer(_STRING, match["list"]):
            yield replace(_quoted(name, item[0]), line=1 + match["list"].count("\n", 0, item.start()))
    elif match["document"]:
        yield FileVariable(name, match["document"].strip())
    elif bare := (match["bare"] or "").strip():
        # Some of these formats end a value at a comment, and some take the comment for a part of it.
        yield FileVariable(name, _COMMENT.sub("", bare[:4096]).rstrip(",") + bare[4096:])


def _quoted(name: str, string: str) -> FileVariable:
    quote = string[:3] if string.startswith(('"""', "'''")) else string[0]
    value = written = string[len(quote) : -len(quote)]
    if quote == '"':
        with suppress(ValueError):
            value = jsonio.loads(string)
    return FileVariable(name, value, written)


@dataclass(slots=True, repr=False)
class _Collection:
    """A mapping or a sequence that is being read."""

    name: str
    is_mapping: bool
    key: str | None = None
    """The one whose value comes next."""
    members: list[FileVariable] = field(default_factory=list)


def _scalars(events: Iterator[Any]) -> list[FileVariable]:
    """From the parser's events, which need no recursion and leave aliases unexpanded."""
    variables: list[FileVariable] = []
    open_ones = [_Collection("", is_mapping=False)]
    for event in events:
        kind, current, line = type(event).__name__, open_ones[-1], event.start_mark.line + 1
        if kind in ("MappingEndEvent", "SequenceEndEvent"):
            variables += _members(open_ones.pop())
        elif kind == "ScalarEvent" and current.is_mapping and current.key is None:
            current.key = event.value
            if _HOST_KEY.fullmatch(event.value):
                variables.append(FileVariable(HOST, event.value, line=line))
        elif kind in ("ScalarEvent", "AliasEvent", "MappingStartEvent", "SequenceStartEvent"):
            name, current.key = current.key or current.name, None
            if kind.endswith("StartEvent"):
                open_ones.append(_Collection(name, kind == "MappingStartEvent"))
            # A tag, as in `!vault` or `!secret`, makes the value a reference.
            elif kind == "ScalarEvent" and not (event.tag or "").startswith("!"):
                current.members.append(FileVariable(name, event.value, line=line))
    return sorted(variables + open_ones[0].members, key=lambda variable: variable.line)


def _members(collection: _Collection) -> list[FileVariable]:
    members = collection.members
    if collection.name == "data":
        # As a Kubernetes Secret holds them.
        return [replace(each, value=_decoded(each.value) or each.value) for each in members]
    own_name = next((each.value for each in members if each.name.lower() in ("name", "key")), collection.name)
    return [replace(each, name=own_name) if each.name.lower() == "value" else each for each in members]


def _with_login(variable: FileVariable) -> list[FileVariable]:
    decoded = _decoded(variable.value) if variable.name in (*_LOGIN_NAMES, "_password") else ""
    password = decoded.partition(":")[2] if variable.name in _LOGIN_NAMES else decoded
    return [variable, FileVariable("REGISTRY_PASSWORD", password, line=variable.line)] if password else [variable]


def _decoded(value: str) -> str:
    """Empty unless it is base64 of text."""
    with suppress(ValueError):
        text = base64.b64decode("".join(value.split()), validate=True).decode().strip()
        return text if "".join(text.split()).isprintable() else ""
    return ""
