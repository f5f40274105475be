"""The arguments of curl, wget and HTTPie."""

import re

from coatcheck.masking.syntax.holes import Spot
from coatcheck.masking.syntax.layers import Layer, Quoted, backslashed, escaped, escaping, refusing
from coatcheck.masking.syntax.reader import Syntax, TextReader
from coatcheck.masking.syntax.shell.options import OPERAND, options

_CURL_DATA = r"-d|--data(?:-raw|-binary|-ascii)?"
_CURL_VALUED = (
    rf"{_CURL_DATA}|-[AbcCDeEFHKmoPQrTuUwxXyYz]|--(?:data-urlencode|url-query|json|form|form-string|header|user|url"
    r"|cookie|output|request|proxy|proxy-user|oauth2-bearer|user-agent|pass|cert|key|max-time|write-out)"
)
_FIELDS = re.compile(r"[\w.\[\]%-]+=")
_HEADER = refusing("an HTTP header", r"[\r\n]")
_COOKIE = refusing("a cookie", r"[;\r\n]")
_AS_DATA = refusing("the start of curl's data, where @ names a file", r"\A@", "use --data-raw")
_QUOTED_PART = escaping("a quoted part of curl -F", backslashed('\\"'))
_ITEM_START = re.compile(r"[\w.\[\]-]+(:=|==|=|:)")


def read_curl(words: list[str], reader: TextReader) -> None:
    holes = reader.holes
    for option, value in options(words, _CURL_VALUED):
        if re.fullmatch(_CURL_DATA, option):
            holes.push("" if option == "--data-raw" else value[:1], _AS_DATA)
            _read_body(value, reader)
        elif option in ("-F", "--form"):
            part = value.partition("=")[2]
            holes.push_each(part, (lambda _: _QUOTED_PART) if part.startswith('"') else _in_form_part)
            reader.value(part)
        elif option in ("--data-urlencode", "--url-query", "--form-string"):
            reader.value(value.partition("=")[2])
        elif option in ("-b", "--cookie") or value.lower().startswith("cookie:"):
            holes.push(value, _COOKIE)
        elif option in ("-H", "--header"):
            reader.value(holes.push(value, _HEADER))
        elif option in (OPERAND, "--url", "-x", "--proxy"):
            reader.value(value if "://" in value else "http://" + value)
        elif option not in ("-u", "--user", "-U", "--proxy-user"):
            reader.value(value)


def read_wget(words: list[str], reader: TextReader) -> None:
    for option, value in options(words, "--post-data|--body-data"):
        if option in ("--post-data", "--body-data"):
            _read_body(value, reader)
        else:
            reader.value(value)


def read_httpie(words: list[str], reader: TextReader) -> None:
    for word in words:
        item = None if "://" in word.partition("=")[0] else _ITEM_START.match(word)
        if item is None:
            reader.value(word)
            continue
        value = word[item.end() :]
        # A backslash escapes a separator, and one at the start would lengthen the item's own.
        reader.holes.push(value, refusing("an item of HTTPie", r"\\(?:[:=@;\\]|\Z)|\A[=@]"))
        reader.read(Syntax.JSON if item[1] == ":=" else Syntax.VALUE, value)


def _read_body(body: str, reader: TextReader) -> None:
    reader.read(Syntax.FORM if _FIELDS.match(body) else Syntax.VALUE, body)


def _in_form_part(spot: Spot) -> Layer:
    def encode(text: str) -> str | Quoted:
        if not re.search(r""";|\A[\s"@<(]|\s\Z""", text):
            return text
        part = spot._replace(after=spot.after.partition(";")[0])
        return part.requoted(text, "", '""', lambda piece: escaped(piece, backslashed('\\"')))

    return Layer("a part of curl -F", encode)
