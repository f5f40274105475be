"""Escapes that only a finding's surroundings tell: a URL's `%40`, and the `$$` of a Compose file or a Makefile."""

import re
from dataclasses import replace

from coatcheck.detect.shapes.rule import percent_decoded
from coatcheck.model.findings import PERSONAL_KINDS, Detection, Encoding
from coatcheck.model.text import to_bytes, to_text

_LOOK_BEHIND = 300
_LOOK_FOR_HEADING = 20_000
_IN_URL = re.compile(rb"""(?:://[^\s/:@"']*:|(?P<query>[?&][\w.\[\]-]+=))\Z""")
_ENCODED = re.compile(rb"(?:[\w.~!$'()*+,;=:@/-]|%[0-9A-Fa-f]{2})+")
_COMPOSE_FILE = re.compile(rb"compose(?:[.-][\w.-]+)?\.ya?ml\b|compose\b[^|;&\n]* config\b")
_COMPOSE_HEADING = re.compile(rb"(?m)^(?: *\d+[\t:|] ?|[ +-])?services:\r?\n[^\n]*  [\w.-]+:\r?$")
_IN_YAML_LINE = re.compile(rb"  (?:- |[\w.-]+: )")
_MAKEFILE = re.compile(rb"[Mm]akefile\b|\.mk\b")
_CONFIGPARSER_FILE = re.compile(rb"\b(?:alembic\.ini|setup\.cfg)\b")


def without_source_escapes(detection: Detection, text: bytes, produced_by: str) -> Detection:
    """The detection with the value that the reader of its file or URL gets."""
    written = text[detection.start : detection.end]
    if detection.kind in PERSONAL_KINDS or (b"%" not in written and b"$$" not in written):
        return detection
    line = text[max(0, detection.start - _LOOK_BEHIND) : detection.start].rpartition(b"\n")[2]
    # The output of grep names the file on the line itself.
    source = to_bytes(produced_by) + b"\n" + line
    undoubled = written
    if b"$$" in written and (_MAKEFILE.search(source) or _is_in_compose_file(detection, text, line, source)):
        undoubled = written.replace(b"$$", b"$")
    elif _CONFIGPARSER_FILE.search(source) and b"%" not in written.replace(b"%%", b""):
        undoubled = written.replace(b"%%", b"%")
    if undoubled == written and detection.value is not None:
        return detection
    url = _IN_URL.search(line)
    if url and b"%" in undoubled and _ENCODED.fullmatch(undoubled):
        decoded = percent_decoded(undoubled.replace(b"+", b" ") if url["query"] else undoubled)
        return replace(detection, value=decoded, encoding=Encoding.URL) if decoded else detection
    if undoubled == written:
        return detection
    value = to_text(undoubled) if detection.value is None else detection.value.replace("$$", "$").replace("%%", "%")
    return replace(detection, value=value, encoding=detection.encoding or Encoding.ESCAPED)


def _is_in_compose_file(detection: Detection, text: bytes, line: bytes, source: bytes) -> bool:
    """The line must be YAML too, since `docker compose -f compose.yaml exec db env` prints the value itself."""
    above = max(0, detection.start - _LOOK_FOR_HEADING)
    is_named = _COMPOSE_FILE.search(source) or _COMPOSE_HEADING.search(text, above, detection.start)
    return bool(is_named and _IN_YAML_LINE.search(line))
