"""Which keywords are worth a look, so that the readers see few of the words of ordinary code."""

import re
from collections.abc import Iterator, Sequence

from coatcheck.detect.context.readers import arrays, code, markup, nearby, records, tables
from coatcheck.detect.keywords import Hit
from coatcheck.detect.languages import LATIN_WORDS, OTHER_WORDS
from coatcheck.detect.matching import first_match, line_end

_CASES = (str.lower, str.capitalize, str.upper)
# Rare enough in code that each is worth a look. Only ASCII letters match in any case.
_RARE = (
    *("passw", "pasword", "passphrase", "passcode", "pincode", "psw", "pwd", "pword", "secret", "mnemonic"),
    *("requirepass", "masterauth", "authtok", "access_code", "accesscode", "de passe", "de_passe", "depasse"),
    *("paswd", "pwrd", "passkey", "scrt", "rootpw", "bindpw"),
    *(f"{purpose}{gap}code" for purpose in ("recovery", "backup") for gap in ("", "_", " ", "-")),
    *sorted({case(word).encode().lower().decode() for word in LATIN_WORDS | OTHER_WORDS for case in _CASES}),
)
# Worth a look only at the end of a word, before a link or with more than words on the rest of their line.
_COMMON = (
    "pass pw psk pin key keys token tokens auth authorization cred creds credential credentials salt pepper bearer "
    "jwt _pat otp session sessionid sessid hmac seed tkn nonce verifier"
)
_OWNERS = ("auth", "access", "private", "signing", "master", "encryption", "app", "api", "jwt", "admin")
_OWNED = re.compile(rf"(?i)(?:{'|'.join(_OWNERS)})[_. -]?(?:key|token)\Z".encode())
_ASSIGNS = rb"""(?:\[\d{0,3})?\\?["'\])]{0,4} {0,80}(?:[:=>,{]|!=)"""
_LINK = re.compile(
    rb"(?i:(?<=pass)\d?|(?<=pw)|(?<=psk)|(?P<if_owned>(?<=key)|(?<=token)))%b|(?i:(?<=[a-z_]pass)|(?<=_pw)) " % _ASSIGNS
)
_VALUE_APART = re.compile(
    rb"""</\w{1,40}>\s{0,200}<|["',]{0,4}\s\W{0,200}+value|" \{| ?[=:] ?[(\[|>\\-]{0,4}\s{1,200}+[-"'`0-9]|:\r?\n"""
    rb"""|(?<=[sS])(?:\]|(?:["']|: [\w\[\]]{1,20})? ?:?[=:]>? ?(?:[\w.\[\]!( ]{0,20}[\[({])?)(?: +(?:#|//)|\r?\n)"""
    rb"""|(?<=[sS])>\r?\n"""
    rb"""|["']\)\s[\s\d+\xe2\x86\x92]{0,48}+\.|</th>|[\w ,"]{0,200}+\) FROM stdin"""
    rb"""|["']? ?[:=] ?\{|\[\d{0,3}\] ?= ?\{| = (?:new byte\[\] ?|\[\]byte)?[\[{]\r?\n"""
    # A table's heading or row.
    rb"""|(?i: value)?"?(?: {0,200}+%b|\t|  +[^\s#=]|(?:[,;](?! )[^\n,;()]{1,200}+){1,40}+(?:\n|\Z)| *\r?\n *[-=]{3})"""
    % tables.BAR
    + b"|%b|%b" % (code.RETURNED, markup.NEXT_REPLY)
)
_LAST_HEADING = re.compile(rb"""(?:[^ ][,;]"?|\t|  |%b +)(?:\w+ ){0,3}[\w-]*\Z""" % tables.BAR)
_ENDS_FIELD = re.compile(rb"""(?P<field>["'<]|,? ?\})|"? *(?:\r?\n|\Z)""")
_TO_FIRST_ROW = re.compile(arrays.TO_FIRST_ROW)
_TOKEN_BELOW = re.compile(nearby.BELOW)
# It starts with one class of characters, which is found many times faster than a choice of patterns.
_NOT_A_WORD = re.compile(
    rb"""[0-9A-Z!@#$%&^*+"'=: -](?:(?<=["'=: ])[A-Za-z]{16}|(?<!["'=: ])(?:
        (?<=[A-Za-z][0-9]) | (?<=[0-9])(?:[A-Za-z]|[0-9]{3}) | (?<=[a-z][_.][0-9])[0-9] | (?<=[a-z][A-Z])[A-Z][a-z]
        | (?:(?<=[a-z][-+])|(?<=[A-Za-z0-9][!@#$%&^*]))[A-Za-z0-9]))""",
    re.VERBOSE,
)
# An argument, a member or a part of a longer name, which is what most hits are.
_IN_PLAIN_CODE = re.compile(
    rb"\)[\n:,)]|[.(_][a-z]{3}[a-z_]*+[ ,.()]|\(\)[^ :]|, [a-z]++(?:\)[\n:]| in | = )|\][.)]| in "
)
_REACH = 200
_LOWER_CASE = frozenset(bytes([letter]) for letter in range(ord("a"), ord("z") + 1))


class Sieve:
    def __init__(self, own_cues: Sequence[str]) -> None:
        """The finder's own cues keep their places in `keywords`, and all of them pass."""
        self.keywords = [cue.encode() for cue in (*own_cues, *_RARE, *_COMMON.split())]
        self._first_common = len(own_cues) + len(_RARE)

    def cues(self, text: bytes, hits: list[Hit]) -> Iterator[Hit]:
        # What one search tells holds for the later hits before `searched`.
        line_stop = searched = 0
        for hit in hits:
            start, end, number = hit
            if number < self._first_common:
                yield hit
            elif text[end : end + 1] not in _LOWER_CASE:
                if end >= searched:
                    line_stop = line_stop if end < line_stop else line_end(text, end)
                    more_than_words = first_match(_NOT_A_WORD, text, end, line_stop)
                    searched = more_than_words.start() if more_than_words else line_stop
                if searched < min(line_stop, end + _REACH) or _has_value_elsewhere(text, start, end):
                    yield hit


def _has_value_elsewhere(text: bytes, start: int, end: int) -> bool:
    if _IN_PLAIN_CODE.match(text, end):
        return False
    return bool(_VALUE_APART.match(text, end)) or _is_linked(text, start, end) or _is_in_structure(text, start, end)


def _is_in_structure(text: bytes, start: int, end: int) -> bool:
    """Whether the name is a field's value or a table's heading, or a token stands below it."""
    if ending := _ENDS_FIELD.match(text, end):
        if _TO_FIRST_ROW.match(text, end):
            return True
        before = text[max(0, start - 80) : start].rpartition(b"\n")[2]
        if records.naming_field(before) or (not ending["field"] and _LAST_HEADING.search(before.lstrip())):
            return True
    return text[start - 1 : start] == b" " and _TOKEN_BELOW.match(text, end) is not None


def _is_linked(text: bytes, start: int, end: int) -> bool:
    """Whether a name that is clear enough for a value of plain words is given one."""
    link = _LINK.match(text, end)
    return bool(link and (link["if_owned"] is None or _OWNED.search(text, max(start - 11, 0), end)))
