"""Values in files. A spelling is written as it was read, unless that would break the text around it."""

import json
import re
from contextlib import suppress

from coatcheck.masking.quoting.file_formats import Spot, Style, scan_json, scanner_for
from coatcheck.masking.quoting.holes import MARKERS, Hole, Holes, UncertainQuoting
from coatcheck.model.findings import Encoding, Spelling

_CONTROL = r"\x00-\x08\x0a-\x1f\x7f"
_YAML_CONTROL = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff"
_CODE_POINT = r"u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}"
# For each style: the text that means itself there, and the escapes that an escaped spelling may hold besides.
_FITS = {
    Style.JSON_STRING: (r'[^"\\\x00-\x1f]', r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})'),
    Style.YAML_DOUBLE: (rf'[^"\\\n{_YAML_CONTROL}]', rf'\\(?:[0abtnvfre "/\\N_LP\n]|x\w\w|{_CODE_POINT})|\r?\n[ \t]'),
    Style.YAML_SINGLE: (rf"[^'\n{_YAML_CONTROL}]", r"''|\r?\n+[ \t]"),
    Style.TOML_BASIC: (rf'[^"\\{_CONTROL}]', rf'\\(?:["\\bfnrte]|{_CODE_POINT})'),
    Style.TOML_LONG_BASIC: (rf'[^"\\{_CONTROL}]|\r?\n|"(?!"|\Z)', rf'\\(?:["\\bfnrte\s]|{_CODE_POINT})|""?(?!")'),
    Style.TOML_LITERAL: (rf"[^'{_CONTROL}]", "(?!)"),
    Style.TOML_LONG_LITERAL: (rf"[^'{_CONTROL}]|\r?\n|'(?!'')", "(?!)"),
    Style.ENV_DOUBLE: (r"""[^"\\]|\\[^\\'"abfnrtv]""", r"\\[\s\S]"),
    Style.ENV_SINGLE: (r"[^']", r"""\\[\s\S]|'\\''|'"'"'"""),
}
_MEANS_ITSELF = {style: re.compile(f"(?:{itself})*+") for style, (itself, _) in _FITS.items()}
_WELL_ESCAPED = {style: re.compile(f"(?:{escapes}|{itself})*+") for style, (itself, escapes) in _FITS.items()}
_BREAKS_YAML = re.compile(rf":(?:\s|\Z)|\s#|\s\Z|[\t\n{_YAML_CONTROL}]")
_BREAKS_YAML_AT_THE_START = re.compile(r"""[\s,\[\]{}#&*!|>'"%@`]|[-?:](?!\S)""")
_BREAKS_YAML_BLOCK = re.compile(rf"(?!\r\n)[{_YAML_CONTROL}]")
_BREAKS_ENV = re.compile(r"\s#|\s\Z|[\r\n]")
# A key that was read over several lines holds its file's indentation, and the quotes and commas between its lines.
_KEY_WITH_ITS_LAYOUT = re.compile(r"""-----BEGIN [^\n]*["'],?\r?\n""")
_INDENTED_KEY = re.compile(r"-----BEGIN [^\n]*\n+ ")
_LOOKS_LIKE_JSON = re.compile(r'\s*(?:\[\s*)*+(?:\{\s*"[^"\n]*"\s*:|(?<=[\[\s])"[^"\n]*"\s*[,\]])')


def quote_file(text: str, path: str, holes: Holes) -> None:
    if MARKERS.search(text) and (scan := scanner_for(path)):
        for spot in scan(text):
            _write(holes[spot.marker], spot)
    else:
        quote_if_json(text, holes)
    _settle(text, holes)


def quote_edit(old: str, new: str, path: str, holes: Holes, *, whole_lines: bool = False) -> None:
    """Both texts are fragments of the file. The old one has to match it, so it is never refused."""
    if MARKERS.search(old + new) and (scan := scanner_for(path)):
        seen = set()
        for spot in scan(old):
            hole = holes[spot.marker]
            seen.add((hole.spelling, spot.style))
            with suppress(UncertainQuoting):
                _write(hole, spot if whole_lines else _in_fragment(hole, spot))
        for spot in scan(new):
            hole = holes[spot.marker]
            if spot.style is Style.UNKNOWN and not whole_lines and (hole.spelling, spot.style) not in seen:
                _check_without_context(hole)
            _write(hole, spot if whole_lines else _in_fragment(hole, spot))
    _settle(old + new, holes)


def quote_if_json(text: str, holes: Holes) -> None:
    """For text of no known format: if it is a JSON document, it stays one."""
    if _LOOKS_LIKE_JSON.match(text) and text.rstrip().endswith(("}", "]")):
        for spot in scan_json(text):
            hole = holes[spot.marker]
            if spot.style is Style.JSON_STRING:
                _write(hole, spot)
                hole.settle(as_value=False)


def _settle(text: str, holes: Holes) -> None:
    for hole in holes.within(text):
        hole.settle(as_value=False)


def _in_fragment(hole: Hole, spot: Spot) -> Spot:
    """A fragment of JSON may begin inside a string, and no value but a whole document can stand outside one."""
    if spot.style is Style.JSON_OUTSIDE and not _LOOKS_LIKE_JSON.match(hole.text):
        return spot._replace(style=Style.JSON_STRING)
    return spot


def _check_without_context(hole: Hole) -> None:
    if re.search(r"""["'\\]""", hole.text) or _BREAKS_ENV.search(hole.text):
        hole.refuse("the edit does not show which quotes are around the value; include the whole line")


def _write(hole: Hole, spot: Spot) -> None:
    if hole.spelling is None or _KEY_WITH_ITS_LAYOUT.match(hole.text):
        return
    text, style = hole.text, spot.style
    is_value = text == hole.spelling.secret.value
    value = hole.spelling.secret.value if hole.spelling.encoding is Encoding.ESCAPED else text
    if style in (Style.YAML_DOUBLE, Style.YAML_SINGLE, Style.YAML_PLAIN) and _INDENTED_KEY.match(text):
        return
    if style in _FITS:
        fits = (_MEANS_ITSELF if is_value else _WELL_ESCAPED)[style].fullmatch(text)
        if not fits and not _was_loosely_quoted(hole.spelling, style):
            hole.text = _escape(hole, value, style)
    elif style is Style.YAML_BLOCK:
        if _BREAKS_YAML_BLOCK.search(text):
            hole.refuse("the value cannot be written in a YAML block; use double quotes")
        margin = " " * spot.indent
        if not all(line.startswith(margin) for line in text.split("\n")[1:] if line.strip()):
            hole.text = re.sub(r"\n(?=[^\r\n])", "\n" + margin, text)
        if text.endswith("\n") and not spot.alone:
            hole.text += margin
    elif style is Style.COMMENT:
        if re.search(r"\r(?!\n)|\n(?![ \t]*(?:#|//))", text):
            hole.refuse("a value of several lines does not fit in a comment")
    elif _breaks_unquoted(text, spot):
        if not spot.alone:
            hole.refuse("the value needs quotes in this file; put double quotes around the whole setting")
        hole.text = f'"{_escape(hole, value, Style.ENV_DOUBLE if style is Style.ENV_BARE else Style.YAML_DOUBLE)}"'


def _was_loosely_quoted(spelling: Spelling, style: Style) -> bool:
    """People type `K="{"a":1}"` in .env files, and some loaders read it as they mean it."""
    quote = {Style.ENV_DOUBLE: '"', Style.ENV_SINGLE: "'"}.get(style)
    if quote is None or spelling.encoding is not Encoding.ESCAPED:
        return False
    return spelling.secret.value in (spelling.text, spelling.text.replace(quote, ""))


def _breaks_unquoted(text: str, spot: Spot) -> bool:
    if spot.style is Style.ENV_BARE:
        return bool(_BREAKS_ENV.search(spot.before + text) or (not spot.before and re.match(r"""[\s'"]""", text)))
    if spot.style is Style.YAML_FLOW and re.search(r"[,\[\]{}?]|\A:", text):
        return True
    if spot.style in (Style.YAML_PLAIN, Style.YAML_FLOW):
        breaks_start = not spot.before and _BREAKS_YAML_AT_THE_START.match(text)
        return bool(breaks_start or _BREAKS_YAML.search(spot.before + text))
    return False


def _escape(hole: Hole, value: str, style: Style) -> str:
    if _MEANS_ITSELF[style].fullmatch(value):
        return value
    if style is Style.ENV_DOUBLE:
        return value.translate({ord("\\"): "\\\\", ord('"'): '\\"', ord("\n"): "\\n", ord("\r"): "\\r"})
    if style is Style.YAML_SINGLE and _MEANS_ITSELF[style].fullmatch(value.replace("'", "")):
        return value.replace("'", "''")
    if style in (Style.YAML_SINGLE, Style.TOML_LITERAL, Style.TOML_LONG_LITERAL, Style.ENV_SINGLE):
        hole.refuse("the value cannot be written between single quotes in this file; use double quotes")
    # YAML and TOML read every escape that JSON writes, but forbid a few more characters.
    escaped = json.dumps(value, ensure_ascii=False)[1:-1]
    return re.sub(f"[{_YAML_CONTROL}]", lambda match: f"\\u{ord(match[0]):04x}", escaped)
