"""Whether a value stands where it counts: at word edges if it is short, as a secret if it is weak."""

import re

from coatcheck.detect.names import is_sensitive_name

_ESCAPE_BEFORE = re.compile(
    rb"(?:\\[nrtbf0]|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|%[0-9a-fA-F]{2}|\x1b\[[mK]|\[[0-9;]{1,16}m)\Z"
)
# Scripts from here on are written without spaces, so each of their characters is an edge.
_UNSPACED_SCRIPTS = "\u0e00"

# These two read the text before a value backwards, which anchors them at the value.
_NAME_REVERSED = re.compile(
    rb"""(?P<quote>["'`]\\*)?"""
    rb"""(?:[ \t]*(?:>=|=[:=!?]?=?|-?:|>|(?P<comma>,)(?=["'])|[ \t]si(?=[ \t]))[ \t]*|(?P<space>[ \t]+))"""
    rb"""\]?(?:["']\\*)?(?P<name>[\w.-]+)(?P<escaped>\\)?(?P<call>["']\()?"""
)
_URL_USER_REVERSED = re.compile(rb":[^\s/:@]*(?:/\\?){2}:")
_COMMAND_BEFORE = re.compile(
    rb"""(?:\b(?:mysql\w*|mariadb[\w-]*)\b.* -p|\b(?:sshpass|login|mongo\w*)\b.* -p ?|\bredis-cli\b.* -a """
    rb"""|\bsqlcmd\b.* -P ?|\bcurl\b.* (?:-u ?|--user[ =])["']?[^\s:]+:|(?i:\bidentified by )"""
    rb"""|\blogin \S+ password )\\?["']?\Z"""
)
_VALUE_GOES_ON = re.compile(rb"[\w(\[]|[.:/@-]+\w")
_CONTEXT = 160


def escape_ending_at(text: bytes, position: int) -> bool:
    """Whether the letters before a position belong to an escape or a colour code, and so to no word."""
    return _ESCAPE_BEFORE.search(text, max(position - 20, 0), position) is not None


def at_word_edges(text: bytes, start: int, end: int) -> bool:
    if _splits_word(text, end):
        return False
    return not _splits_word(text, start) or escape_ending_at(text, start)


def _splits_word(text: bytes, position: int) -> bool:
    before = text[max(position - 4, 0) : position].decode(errors="ignore")[-1:]
    after = text[position : position + 4].decode(errors="ignore")[:1]
    return before.isalnum() and after.isalnum() and max(before, after) < _UNSPACED_SCRIPTS


def stands_as_secret(text: bytes, start: int, end: int, label: str) -> bool:
    """After a sensitive name or the secret's own, in a URL's place for a password, or after a password flag."""
    before = text[max(start - _CONTEXT, 0) : start].rpartition(b"\n")[2]
    backwards = before[::-1]
    if text.startswith(b"@", end) and _URL_USER_REVERSED.match(backwards):
        return True
    if _VALUE_GOES_ON.match(text, end):
        return False
    if (named := _NAME_REVERSED.match(backwards)) and _names_secret(named, text[start:end], label):
        return True
    lower = before.lower()
    return (b" -" in lower or b" by " in lower or b"login " in lower) and _COMMAND_BEFORE.search(before) is not None


def _names_secret(named: re.Match[bytes], value: bytes, label: str) -> bool:
    name = named["name"][::-1].decode()[bool(named["escaped"]) :]
    if name != label and not is_sensitive_name(name.lstrip("-")):
        return False
    if named["comma"]:
        return bool(named["call"] and named["quote"])
    if named["quote"] or name.startswith("--") or name.isupper():
        return True
    # Bare words are prose, and `password=password` passes a variable on.
    return not named["space"] and not is_sensitive_name(value.decode(errors="replace"))
