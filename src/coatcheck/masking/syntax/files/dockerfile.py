"""Dockerfiles: the words of ENV and its kin, commands in the shell's form or as JSON, and here-documents."""

import re

from coatcheck.masking.syntax.holes import HOLE, UNKNOWN, Holes
from coatcheck.masking.syntax.layers import (
    AFTER_BACKSLASH,
    COMMENT,
    Layer,
    Quoted,
    backslashed,
    escaping,
    refusing,
    unknown,
)
from coatcheck.masking.syntax.reader import FileChange, Syntax, TextReader
from coatcheck.masking.syntax.values.json import json_strings

_INSTRUCTION = re.compile(
    r"\s*+(?:(?P<comment>#[^\n]*)|(?:ONBUILD\s+)?(?P<name>HEALTHCHECK\s+(?:--\S+\s+)*CMD|[^\s]+)[ \t]*"
    r"(?:--[\w-]+=\S+\s+)*(?P<rest>(?:\\[ \t]*\n(?:[ \t]*(?:#[^\n]*)?\n)*|[^\n])*+))",
    re.IGNORECASE,
)
_CONTINUATION = re.compile(r"\\[ \t]*\n(?:[ \t]*(?:#[^\n]*)?\n)*")
_DOCUMENT = re.compile(r"""<<-?(["']?)(\w+)\1""")
_WORD_PIECE = re.compile(
    r"""'(?P<single>[^']*)'|"(?P<double>(?:[^"\\]|\\.)*+)"|\\(?P<escaped>.)|(?P<variable>\$\{[^}]*\})|(?P<bare>\w+|.)"""
)
_OTHER_ESCAPE = re.compile(r"(?im)^#\s*escape\s*=\s*`")
_ESCAPES = backslashed('\\"$')

_ONE_LINE = refusing("a Dockerfile's line", r"[\r\n]|\\[ \t]*\Z", "pass the value as a build secret or at run time")
_OUTSIDE = unknown("this part of a Dockerfile", "@%+=:,/")
_DOUBLE = escaping("a Dockerfile's double quotes", _ESCAPES, r"[\r\n]")
_SINGLE = escaping("a Dockerfile's single quotes", {"'": "'\"'\"'", "\\": "'\\\\'"}, r"[\r\n]")
_BARE = Layer(
    "a Dockerfile's word",
    lambda text: Quoted(_DOUBLE.apply(text).text, '"', '"') if re.search(r"""[\s\\"'$]""", text) else text,
)
_IN_WORDS = {"single": _SINGLE, "double": _DOUBLE, "bare": _BARE, "escaped": AFTER_BACKSLASH, "variable": _OUTSIDE}


def read_dockerfile(text: str, reader: TextReader) -> None:
    holes, at = reader.holes, 0
    while not _OTHER_ESCAPE.search(text, 0, 200) and (instruction := _INSTRUCTION.match(text, at)):
        at = instruction.end()
        if instruction["comment"]:
            holes.push(instruction[0], COMMENT)
            continue
        holes.push(text[instruction.start() : instruction.start("rest")], _OUTSIDE)
        holes.push("".join(_CONTINUATION.findall(instruction["rest"])), COMMENT)
        name, rest = instruction["name"].upper().split()[-1], _CONTINUATION.sub("", instruction["rest"])
        document = _DOCUMENT.search(rest) if name in ("RUN", "COPY") else None
        if document and (end := re.compile(rf"\n\t*{document[2]}(?=\n|\Z)").search(text, at)):
            _read_with_document(name, rest, document, text[at + 1 : end.start() + 1], reader)
            at = end.end()
        elif HOLE.search(rest):
            _read_arguments(name, rest, reader)
    holes.push(text[at:], _OUTSIDE)


def _read_arguments(name: str, rest: str, reader: TextReader) -> None:
    if name in ("ENV", "ARG", "LABEL"):
        for word in _words(rest, reader.holes):
            reader.value(word)
    elif name not in ("RUN", "CMD", "ENTRYPOINT"):
        reader.value(reader.holes.push(rest, _OUTSIDE))
    elif re.match(r'\[\s*"', rest):
        for position, string in json_strings(rest, reader.holes):
            is_script = re.search(r'sh",\s*"-\w*c",\s*\Z', rest[:position])
            reader.read(Syntax.SHELL if is_script else Syntax.VALUE, string)
    else:
        reader.read(Syntax.SHELL, reader.holes.push(rest, _ONE_LINE))


def _read_with_document(name: str, rest: str, document: re.Match[str], body: str, reader: TextReader) -> None:
    if name == "RUN" and rest.strip() != document[0]:
        reader.read(Syntax.SHELL, f"{reader.holes.push(rest, _ONE_LINE)}\n{body}{document[2]}\n")
        return
    reader.holes.push(body, refusing("a Dockerfile's here-document", rf"(?m)^\t*{document[2]}$"))
    if name == "RUN":
        reader.read(Syntax.OTHER_CODE if body.startswith("#!") else Syntax.SHELL, body)
    else:
        if not document[1]:
            reader.holes.push(body, refusing("a here-document that expands", r"[\\$]", "put quotes around its name"))
        reader.change(FileChange(reader.holes.push(rest, _OUTSIDE).split()[-1], body))


def _words(text: str, holes: Holes) -> list[str]:
    words = [""]
    for piece in _WORD_PIECE.finditer(text):
        kind = piece.lastgroup or ""
        body = piece[kind]
        holes.push(body, _IN_WORDS[kind])
        if kind == "bare" and body.isspace():
            words.append("")
        else:
            words[-1] += UNKNOWN if kind == "variable" else re.sub(r'\\(["$])', r"\1", body)
    return words
