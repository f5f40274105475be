"""YAML, by PyYAML's scanner. It does not check the structure, so it also reads fragments and most templates."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from coatcheck.masking.syntax.escapes import json_escaped, unescape
from coatcheck.masking.syntax.holes import HOLE, HOLE_RANGE, UNKNOWN, Holes, Spot
from coatcheck.masking.syntax.layers import COMMENT, Layer, Quoted, Unwritable, escaping, refusing, unknown
from coatcheck.masking.syntax.reader import Syntax, TextReader

_UNPRINTABLE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff"
# What YAML 1.1 or 1.2 reads as a number, a date, a truth value or nothing.
_TYPED = re.compile(
    r"[-+]?(?:[0-9][0-9_:]*\.?[0-9_]*(?:[eE][-+]?[0-9]+)?|\.[0-9_]+(?:[eE][-+]?[0-9]+)?|0[xob][0-9a-fA-F_]+|\.inf)"
    r"|\.nan|\d{4}-\d\d?-\d\d?(?:[T ][\d:.+ Z-]*)?|y|n|yes|no|on|off|true|false|null|~|=|<<",
    re.IGNORECASE,
)
_BREAKS_PLAIN = re.compile(rf""":(?:\s|\Z)|\s#|\s\Z|[\t\n{_UNPRINTABLE}]|\A(?:[\s,\[\]{{}}#&*!|>'"%@`]|[-?:](?!\S))""")
_BREAKS_FLOW = re.compile(r"[,\[\]{}?]|\A:")
_BREAKS_SINGLE = re.compile(rf"[\n{_UNPRINTABLE}]")
_BREAKS_BLOCK = re.compile(rf"(?!\r\n)[{_UNPRINTABLE}]")
_IN_COMMENT = re.compile(r"(?<!\S)#[^\n]*")
_TEMPLATE_LINE = re.compile(rf"(?m)^ *\{{[{{%][^\n{HOLE_RANGE}]*[}}%]\}} *$")
_VARIABLE = re.compile(r"\$(?:\$|\w+|\{[^}]*\})")
_SCRIPT_KEYS = frozenset({"run", "script", "before_script", "after_script", "shell", "commands", "cmds", "runcmd"})
_COMMAND_KEYS = frozenset({"command", "entrypoint", "test", "cmd"})
_ANNOUNCES_SCRIPT = re.compile(r"-[a-z]*c|CMD-SHELL")

_DOUBLE = Layer("YAML's double quotes", json_escaped)
# Spaces at the edge of a line are folded away.
_LONG_DOUBLE = Layer(_DOUBLE.name, lambda text: re.sub(r"\A | \Z", r"\\x20", json_escaped(text)))
_OUTSIDE = unknown("YAML that could not be read", "+=/", "put it in double quotes, or include the whole line")
_COMPOSE = escaping("a Compose file", {"$": "$$"})
_KUBERNETES = refusing("a container's settings, where Kubernetes expands $", r"\$[$(]", "put it in a Secret")
_COMPOSE_DEFAULT = unknown("a ${…} of a Compose file", "@%+=:,/!#&*()<>?[]^|~;", "write the placeholder without ${…}")


def is_typed(text: str) -> bool:
    return bool(_TYPED.fullmatch(text))


@dataclass(frozen=True, slots=True, repr=False)
class _Scalar:
    start: int
    end: int
    style: str
    """Its quote or its block's indicator; empty if it is plain."""
    value: str
    in_flow: bool
    is_fragment: bool
    """It has no key or dash before it, so it may be a piece of any line."""
    key: str
    is_script: bool


def read_yaml(text: str, reader: TextReader, *, interpolates: bool = False) -> None:
    holes, at = reader.holes, 0
    has_containers = "apiVersion:" in text and "containers:" in text
    for scalar in _scalars(text):
        source = text[scalar.start : scalar.end]
        if not HOLE.search(source) or (scalar.is_fragment and not scalar.style):
            continue
        _read_between(text[at : scalar.start], holes)
        at = scalar.end
        _push_scalar(source, scalar, holes)
        if has_containers and scalar.key in ("value", "args", "command"):
            holes.push(source, _KUBERNETES)
        value = _interpolated(scalar.value, holes) if interpolates else scalar.value
        reader.read(Syntax.SHELL if scalar.is_script and " " in value.strip() else Syntax.VALUE, value)
    _read_between(text[at:], holes)


def _read_between(text: str, holes: Holes) -> None:
    holes.push("".join(_IN_COMMENT.findall(text)), COMMENT)
    holes.push(_IN_COMMENT.sub("", text), _OUTSIDE)


def _scalars(text: str) -> Iterator[_Scalar]:
    """Those before the first error."""
    import yaml

    keys, flow_depth, previous, last_value = [""], 0, "", ""
    text = _TEMPLATE_LINE.sub(lambda line: " " * len(line[0]), text)
    with suppress(yaml.YAMLError):
        for token in yaml.scan(re.sub(f"[{_UNPRINTABLE}]", UNKNOWN, text), yaml.SafeLoader):
            kind = token.id
            if kind in ("<block mapping start>", "<block sequence start>", "{", "["):
                keys.append(keys[-1])
            elif kind in ("<block end>", "}", "]") and len(keys) > 1:
                keys.pop()
            flow_depth += (kind in ("{", "[")) - (kind in ("}", "]"))
            if kind == "<scalar>":
                key, is_key = keys[-1], previous == "?"
                runs = key in _SCRIPT_KEYS or (key in _COMMAND_KEYS and previous == ":")
                runs = not is_key and (runs or bool(_ANNOUNCES_SCRIPT.fullmatch(last_value)))
                start, end, is_fragment = token.start_mark.index, token.end_mark.index, previous == "<stream start>"
                yield _Scalar(start, end, token.style or "", token.value, flow_depth > 0, is_fragment, key, runs)
                keys[-1], last_value = (token.value, last_value) if is_key else (key, token.value)
            if kind not in ("<anchor>", "<tag>"):
                previous = kind


def _push_scalar(source: str, scalar: _Scalar, holes: Holes) -> None:
    if scalar.style == '"':
        unescape(holes.push(source, _LONG_DOUBLE if "\n" in source else _DOUBLE), holes)
    elif scalar.style == "'":
        holes.push_each(source[1:-1], _in_single_quotes)
    elif scalar.style:
        header, _, body = source.partition("\n")
        holes.push(header, COMMENT)
        margin = re.search(r"^( *)[^ \n]", body, re.MULTILINE)
        holes.push_each(body, partial(_in_block, header, margin[1] if margin else ""))
    else:
        holes.push_each(source, partial(_in_plain, scalar.in_flow))


def _in_single_quotes(spot: Spot) -> Layer:
    own = spot.before + spot.after

    def encode(text: str) -> str | Quoted:
        if not _BREAKS_SINGLE.search(text) and ("\n" not in own or text == text.strip()):
            return text.replace("'", "''")
        if "\n" in own or "'" in own:
            raise Unwritable("use double quotes")
        return spot.requoted(text, "''", '""', json_escaped)

    return Layer("YAML's single quotes", encode)


def _in_plain(in_flow: bool, spot: Spot) -> Layer:
    def encode(text: str) -> str | Quoted:
        whole = spot.before.rpartition("\n")[2].lstrip() + text + spot.after.partition("\n")[0].rstrip()
        breaks = _BREAKS_PLAIN.search(whole) or is_typed(whole) or whole.startswith(("---", "..."))
        if not breaks and not (in_flow and _BREAKS_FLOW.search(whole)):
            return text
        if "\n" in spot.before + spot.after:
            raise Unwritable("put double quotes around the whole text")
        return spot.requoted(text, "", '""', json_escaped)

    return Layer("YAML without quotes" if spot.before else "the start of YAML without quotes", encode)


def _in_block(header: str, margin: str, spot: Spot) -> Layer:
    begins_line = bool(re.search(r"(?:\A|\n) *\Z", spot.before))
    ends_block = not spot.after.strip("\n")

    def encode(text: str) -> str:
        is_folded = header.startswith(">") and "\n" in text
        loses_end = ends_block and text.endswith("\n\n" if "-" not in header else "\n")
        if _BREAKS_BLOCK.search(text) or is_folded or loses_end or (begins_line and text[0].isspace()):
            raise Unwritable("use double quotes")
        # A key that was read in a block has its indentation already.
        if text.startswith("-----BEGIN ") and all(line.startswith(margin) for line in text.split("\n")[1:] if line):
            return text
        text = re.sub(r"\n(?=[^\r\n])", "\n" + margin, text)
        return text + margin if text.endswith("\n") and not ends_block else text

    return Layer("a YAML block", encode)


def _interpolated(value: str, holes: Holes) -> str:
    """The text after Compose has put in its variables."""

    def expanded(variable: re.Match[str]) -> str:
        holes.push(variable[0], _COMPOSE_DEFAULT)
        return "$" if variable[0] == "$$" else re.sub(f"[^{HOLE_RANGE}]+", UNKNOWN, variable[0])

    return _VARIABLE.sub(expanded, holes.push(value, _COMPOSE))
