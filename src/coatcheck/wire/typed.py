"""Telling what a user typed from what an agent sent in the user's name: files, command output, skills and summaries.

A host that the user typed may receive a secret, so doubt counts against a text. The wordings are those of the agents
that the tests run.
"""

import re
from collections.abc import Iterator

from coatcheck.model.jsonio import Json, objects

_NOT_TYPED = re.compile(
    r"\s*(?:This session is being continued from a previous conversation"
    r"|Another language model started to solve this problem"
    r"|The conversation history before this point was compacted"
    r"|The following is a summary of a branch"
    r"|Base directory for this skill"
    r"|# \S+\.md instructions\b"
    r"|Ran `|I ran the following shell command"
    r"|Result of calling the \w+ tool|\w+ hook feedback:)"
)
# The next text of the message is a file, or the prompt that a slash command stands for.
_ANNOUNCES_NEXT = re.compile(r"\s*(?:Called the \w+ tool with the following input|<command-(?:name|message)>)")
_FILES_BEGIN, _FILES_END = "--- Content from referenced files ---", "--- End of content ---"
_OPENING_TAG = re.compile(r"(?:^|(?<=>))[ \t]{0,20}<([A-Za-z][\w-]{0,60})(?: [^<>\n]{0,500})?>", re.MULTILINE)
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w-]{0,60})>")
_TYPED_TAGS = ("command-args", "bash-input", "user_query", "user_message")


def texts_in(content: Json) -> list[str]:
    """Of a message's content, which is a string or a list of parts."""
    if isinstance(content, str):
        return [content]
    return [part["text"] for part in objects(content) if isinstance(part.get("text"), str)]


def typed_in(texts: list[str]) -> Iterator[str]:
    """What the user typed among the texts of one message."""
    is_announced = in_files = False
    for text in texts:
        before, files_begin, _ = text.partition(_FILES_BEGIN)
        announces = bool(_ANNOUNCES_NEXT.match(text))
        if not (is_announced or in_files or _NOT_TYPED.match(text) or (announces and "<command-args>" not in text)):
            yield from filter(None, map(str.strip, _outside_elements(before)))
        is_announced = announces
        in_files = (in_files or bool(files_begin)) and not text.rstrip().endswith(_FILES_END)


def _outside_elements(text: str) -> Iterator[str]:
    # An element ends at its last closing tag, since a file inside it may hold one too.
    ends = {tag[1]: tag.end() for tag in _CLOSING_TAG.finditer(text)}
    position = 0
    for tag in _OPENING_TAG.finditer(text) if ends else ():
        if tag.start() >= position and tag[1] not in _TYPED_TAGS and ends.get(tag[1], 0) > tag.end():
            yield text[position : tag.start()]
            position = ends[tag[1]]
    yield text[position:]
