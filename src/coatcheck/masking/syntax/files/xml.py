"""XML's text, attributes, CDATA sections and comments, and HTML with its scripts."""

import html
import re

from coatcheck.masking.syntax.holes import HOLE, HOLE_RANGE, without_markers
from coatcheck.masking.syntax.layers import Layer, Unwritable, escaping, refusing, unknown
from coatcheck.masking.syntax.reader import Syntax, TextReader

_TOKEN = re.compile(
    r"<!--(?P<comment>.*?)(?:-->|\Z)|<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)"
    r"""|(?P<tag><(?:[^<>"']|"[^"]*"|'[^']*')*+>?)|(?P<text>[^<]+)""",
    re.DOTALL,
)
_IN_TAG = re.compile(r"""(["'])(.*?)\1|[^"']+|.""", re.DOTALL)
_ENTITY = re.compile(r"&#?\w+;")
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_SPACES = {"\n": "&#10;", "\t": "&#9;"}
_QUOTES = {'"': "&quot;", "'": "&apos;"}

_TEXT = escaping("XML text", _ENTITIES, _NOT_IN_XML)
# An edit's fragment may begin inside a tag.
_TEXT_OR_ATTRIBUTE = escaping("XML", _ENTITIES | _SPACES | _QUOTES, _NOT_IN_XML)
_ATTRIBUTES = {
    quote: escaping(f"an XML attribute in {quote} quotes", _ENTITIES | _SPACES | {quote: entity}, _NOT_IN_XML)
    for quote, entity in _QUOTES.items()
}
_COMMENT = refusing("an XML comment", rf"--|\A-|-\Z|{_NOT_IN_XML}", "leave the value out of the comment")
_OUTSIDE = unknown("an XML tag, outside an attribute's quotes", "")
_SCRIPT = re.compile(rf"<script\b[^>{HOLE_RANGE}]*>(.*?)</script>", re.DOTALL | re.IGNORECASE)
_IN_SCRIPT = refusing("a page's script", r"(?i)</script|<!--")
_MSBUILD = refusing("a project file, where MSBuild would expand it", r"[$@%]\(|%[0-9A-Fa-f]{2}")


def _in_cdata(text: str) -> str:
    if re.search(rf"\r|{_NOT_IN_XML}", text):
        raise Unwritable("write the placeholder outside CDATA")
    # Ending the section and beginning another keeps `]]` and `>` apart.
    return re.sub(r"(?<=\]\])(?=>)|(?<=\])\Z|\A(?=\]?>)", "]]><![CDATA[", text)


_CDATA = Layer("a CDATA section", _in_cdata)


def read_html(text: str, reader: TextReader) -> None:
    for index, piece in enumerate(_SCRIPT.split(text)):
        if index % 2:
            reader.read(Syntax.TYPESCRIPT, reader.holes.push(piece, _IN_SCRIPT))
        else:
            reader.read(Syntax.XML, piece)


def read_xml(text: str, reader: TextReader, *, expands: bool = False) -> None:
    """`expands` is for the files of MSBuild, which reads more than XML in their text."""
    holes = reader.holes

    def read_inside(body: str, layer: Layer) -> None:
        holes.push(body, layer)
        if expands:
            holes.push(body, _MSBUILD)
        decoded = _ENTITY.sub(lambda entity: without_markers(html.unescape(entity[0])), body)
        reader.value(body if layer is _CDATA else decoded.strip())

    for token in _TOKEN.finditer(text):
        kind = token.lastgroup or ""
        if not HOLE.search(body := token[kind]):
            continue
        if kind == "comment":
            holes.push(body, _COMMENT)
        elif kind == "tag":
            for piece in _IN_TAG.finditer(body):
                if piece[1]:
                    read_inside(piece[2], _ATTRIBUTES[piece[1]])
                else:
                    holes.push(piece[0], _OUTSIDE)
        else:
            read_inside(body, _CDATA if kind == "cdata" else _TEXT if token.start() else _TEXT_OR_ATTRIBUTE)
