"""What is typed into a form: in a browser's accessibility snapshot, and in the scripts that drive one."""

import re

from coatcheck.detect.context.candidates import Candidate
from coatcheck.detect.context.lines import SPACE
from coatcheck.detect.context.literals import opens_literal, read_literal, span_value
from coatcheck.detect.context.mention import Mention

# Playwright's `textbox "Password" [ref=e7]: ...`, with its `- text: ...` below, and DevTools' `value="..."`.
TEXT_BOX = (
    rb"""[\w *:()]{0,40}"(?: \[[^\]\n]{0,40}\]| [a-z]{1,20}(?:=\w{1,20})?){0,8}"""
    rb"""(?:: | value[=:] ?|:\r?\n(?: +- /[^\n]{0,200}\n){0,2} +- text: )"""
)
# A box with no name, below the text that labels it.
UNNAMED_BOX = rb"[ *:\"]{0,4}(?: \[[^\]\n]{0,40}\]){0,3}\r?\n *- textbox(?: \[[^\]\n]{0,40}\]){0,8}: "
FILLED = (
    rb"""[\w *:\]]{0,30}["'/][^\n;]{0,80}?\)%b{0,40}+\."""
    rb"""(?i:fill|type|send_?keys|press_?sequentially|set_?value|type_?text)(?:Async)?\(""" % SPACE
)

_ROLE = re.compile(rb'(?i)\b(?:textbox|textfield|input|combobox|searchbox) "[^"]*$')
_REST_OF_LINE = re.compile(rb"[^\r\n]{0,4096}")


def read_text_box(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    if b"- textbox" not in link[0] and not _ROLE.search(mention.before):
        return []
    rest = _REST_OF_LINE.match(text, link.end())
    if opens_literal(text, link.end()) or not rest:
        return mention.holds(read_literal(text, link.end()), "form")
    return mention.holds(span_value(text, link.end(), link.end() + len(rest[0].rstrip())), "form")


def read_filled(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    return mention.holds(read_literal(text, link.end()), "form")
