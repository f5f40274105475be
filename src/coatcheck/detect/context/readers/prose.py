"""Secrets that only a space or some words part from their name: sentences, logs, options and directives."""

import re

from coatcheck.detect.context.candidates import Candidate, Place
from coatcheck.detect.context.doubts import CODE_IN_PROSE
from coatcheck.detect.context.features import LONG
from coatcheck.detect.context.literals import Value, opens_literal, read_literal
from coatcheck.detect.context.mention import Mention
from coatcheck.detect.context.readers.bare import read_shell_word, read_word
from coatcheck.detect.context.readers.tables import is_digest
from coatcheck.detect.labels import is_name
from coatcheck.detect.names import Grade

_PREPOSITION = "for|of|on|to|in|at|from|i|we|you|de|du|del|do|da|di|für|von|voor|para|pour|от|для"
_ABOUT = rf"(?: (?:{_PREPOSITION})(?: [^\s=]{{1,40}}?){{1,5}}?)?"
_VERB = (
    r"(?:(?:'s| (?:is|was|are|(?:has been |was |is |got )?(?:set|changed|reset|updated|rotated) to|to|as"
    r"|(?:will|should|must) be|remains|ist|lautet|est|es|é|è|är|er|je|—|–|-))"
    r"(?: (?:now|still|just|currently))?:? |(?<![ :=])(?:: | = )| ?(?:是|为|は|는|은)(?::|：)? ?)"
)
_BELOW = r"(?: is)?:(?:\*\*)? ?(?:\r?\n){1,2}(?:```\w{0,9}\r?\n)?(?=\S+(?:\r?\n|\Z))"
SENTENCE = rf"(?:\*\*|`)?(?i:(?: is \w{{1,12}}ed)?{_ABOUT}(?:{_BELOW}|{_VERB})| \((?=[^\s()]+\)(?:\s|\.|$)))".encode()
SPACE = rb"""(?:["'](?= ["']))?[ \t]{1,40}(?:\\\r?\n[ \t]{0,40})?(?:(?:--body|--value|-b) )?"""
NEXT_ITEM = rb"""["']?\r?\n[ \t]{0,40}- """

_DIRECTIVE = re.compile(rb"(?:\bENV|#\s*define|\b[sS]et[eE]nv|\bsetx|\bset -\w+|\bconfig\w* set|gi_param) +$")
_DIRECTIVE_NAME = re.compile(r"(?i)requirepass|masterauth|rootpw|bindpw|auth_pass|wpa-psk")
_NETRC = re.compile(
    rb"\b(?:login|machine|user|username)[ \t]+(?!(?:and|or|with|name|the|/)\s)[^\s,]+\s+(?:\d+(?:\t|\xe2\x86\x92)\s*)?$"
)
_AFTER_USER = re.compile(
    rb"(?i)\b(?:user(?:name)?|login)\b(?::| is)? \S+(?<!n't),? (?:and |with |/ )?$|-$"
    rb"|(?:\b(?:the|my|define)|^>|command:) $"
)
_WITH_USER = re.compile(
    rb"(?i)\b(?:user(?:name)?|login) (?!name|id|account|above|below|first|here)\S+,? and (?:the )?$"
)
_FTP_USER = re.compile(rb"\bUSER \S+\r?\n(?:331[^\n]*\n)?$")
_LAST_WORD = re.compile(rb"[^\s/.]{5,64}(?:[\r\n]|\Z)")
_CISCO_TYPE = re.compile(rb"[05789] (?=\S)")
_USER_FIRST = re.compile(rb"""(?::|\*\*)? `?[\w.@-]{1,60}`?(?: / |/|:| with )(?!/)""")
_SENTENCE_END = re.compile(rb"[.!]?[ \t]*(?:[\r\n]|\Z)|[.,] ")
_UNIT = re.compile(rb" (?:bytes|bits|char|digits|octets|seconds|times|iterations|rounds)")
_TYPE_NAME = re.compile(r"\w*[a-z]\w*[A-Z]\w*|[A-Z]{2}\w*[a-z]\w*")
_NOT_A_NOUN = re.compile(r".*(?:ed|ing|ble|ly|ive|al|ent|ous|ry|ful|less|en)")
_SAID_FIRST = re.compile(
    rb"""(?<![\x80-\xff])(?P<word>[!#-&(-_a-~]+)(?:["'`]? (?:is|as)|["'] (?:for|in|into))"""
    rb""" (?:the|my|your|our) (?:\w+ )?$"""
)
_SHORT_WORD = re.compile(r"[A-Za-z][a-z]{0,9}")
_ARGUMENT_BEFORE = re.compile(rb"^[^(]*\w $")
_DECLARED = re.compile(rb"\s{0,40}[(;]")


def read_sentence(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    """As in "the password for staging is ...", in several languages."""
    position = link.end()
    if link[0] in (b": ", b" = ") or _is_verb(mention, link[0]):
        return []
    is_password = mention.grade is Grade.PASSWORD
    if opens_literal(text, position):
        is_stated = is_password and not link[0].endswith((b" as ", b" - ", b" = "))
        return mention.holds(_read_quoted(text, position), "prose", may_be_words=is_stated)
    word = _read_spoken(text, position)
    if not word or _UNIT.match(text, word.after):
        return []
    is_stated = link[0].endswith((b" is ", b" is: ")) and mention.name.lower() in ("password", "pw", "passphrase")
    is_conditional = is_stated and re.search(rb"(?i)\b(?:if|when|whether|unless|that|a|no)\b", mention.before[-40:])
    is_long_phrase = word.text.count("-") > 2 and word.text.islower()
    # In Chinese, Japanese or Korean, a word in Latin letters stands out by itself.
    is_foreign = is_password and link[0].strip(b" :")[:1] >= b"\xe3" and word.text.isascii()
    return _said(
        mention, word, is_long_phrase or is_foreign or (is_stated and not is_conditional and _is_last_noun(text, word))
    )


def read_spaced(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    """`--password x`, `ENV TOKEN x`, `#define KEY "x"`, netrc's `password x`, SQL's `PASSWORD 'x'`."""
    position, is_password = link.end(), mention.grade is Grade.PASSWORD
    if _is_verb(mention, link[0]) and not _is_alone_on_line(text, mention, position):
        return []
    is_directive = bool(_DIRECTIVE.search(mention.before[-24:]) or _DIRECTIVE_NAME.fullmatch(mention.name))
    if opens_literal(text, position):
        # Amid a command's arguments, `bad-password 'x'` are two of them.
        is_argument = "-" in mention.name and _ARGUMENT_BEFORE.search(mention.before) is not None
        may_be_words = is_directive or (is_password and text[position] != ord("`") and not is_argument)
        return mention.holds(_read_quoted(text, position), "directive", may_be_words=may_be_words)
    if b"#" in mention.before and b"define" in mention.before:
        return []
    if mention.before.endswith(b"-") and mention.before.rstrip(b"-")[-1:] in b" \t":
        value = read_shell_word(text, position)
        is_plain = value is not None and is_password and value.text.islower() and bool(mention.before.strip(b" \t-"))
        return mention.holds(value, "option", may_be_words=is_plain)
    if cisco := _CISCO_TYPE.match(text, position):
        position, is_directive = cisco.end(), is_directive or mention.before.startswith(b"username ")
    is_netrc = mention.name == "password" and _NETRC.search(text, max(0, mention.start - 120), mention.start)
    if is_directive or is_netrc:
        word = read_word(text, position)
        is_plain = word is not None and not word.text.isupper()
        return mention.holds(word, "directive", may_be_words=is_plain)
    word = _read_spoken(text, position)
    if word and link[0].endswith((b"  ", b"\t")) and is_digest(text, word):
        return []
    if word and is_password and _WITH_USER.search(mention.before[-80:]) and _is_last_noun(text, word):
        return _said(mention, word, is_stated=True)
    # Of two words side by side, the first may be a password with `secret` in it.
    if not word or not (candidates := _said(mention, word)) or not is_name(mention.name):
        return []
    return [] if _TYPE_NAME.fullmatch(mention.name) and _DECLARED.match(text, word.after) else candidates


def read_next_item(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    """A YAML list of arguments, with `--password` as one item and its value as the next."""
    is_option = mention.before.endswith(b"--") and mention.grade >= Grade.POSSIBLE
    return mention.holds(read_shell_word(text, link.end()), "option") if is_option else []


def read_said_first(text: bytes, mention: Mention) -> list[Candidate]:
    """As in "use ... as the password"."""
    before = mention.before[-80:]
    said = _SAID_FIRST.search(before) if b" the " in before or b"s my " in before or b"our " in before else None
    word = read_word(text, mention.start - len(before) + said.start("word")) if said else None
    return _said(mention, word)


def _read_login(text: bytes, start: int, end: int) -> list[Candidate]:
    """A user's name and password together: "Login: ann / ..."."""
    user = _USER_FIRST.match(text, end)
    word = user and (read_literal(text, user.end()) or _read_spoken(text, user.end()))
    mention = Mention("password", Grade.PASSWORD, start, end, b"")
    if not user or not word or word.text.isdigit() or "/" in word.text:
        return []
    return _said(mention, word, user[0].endswith(b" / ") and _is_last_noun(text, word))


def _said(mention: Mention, word: Value | None, is_stated: bool = False) -> list[Candidate]:
    """`is_stated` if the sentence says outright that this word is the secret."""
    if word and not is_stated and _SHORT_WORD.fullmatch(word.text):
        return []
    return mention.holds(word, "prose", may_be_words=is_stated, place=Place.SENTENCE)


def _is_last_noun(text: bytes, word: Value) -> bool:
    is_noun = word.text.isalpha() and len(word.text) > 5 and not _NOT_A_NOUN.fullmatch(word.text)
    return is_noun and _SENTENCE_END.match(text, word.after) is not None


def _is_verb(mention: Mention, link: bytes) -> bool:
    return mention.name.lower() in ("pass", "pwd") and link != b" - " and not _AFTER_USER.search(mention.before[-60:])


def _is_alone_on_line(text: bytes, mention: Mention, position: int) -> bool:
    """A note's `pwd ...`, or FTP's `PASS ...` after `USER`. Test runners print PASS too."""
    if mention.name == "PASS":
        return _FTP_USER.search(text, max(0, mention.start - 100), mention.start) is not None
    return not mention.before.strip(b" \t#/") and _LAST_WORD.match(text, position) is not None


def _read_quoted(text: bytes, position: int) -> Value | None:
    """Backticks hold code more often than anything else."""
    value = read_literal(text, position)
    return None if value and text[position] == ord("`") and CODE_IN_PROSE.fullmatch(value.text[:LONG]) else value


def _read_spoken(text: bytes, position: int) -> Value | None:
    if text.startswith(b"**", position):
        word = read_word(text, position + 2)
        if word and word.text.endswith("**"):
            return word._replace(end=word.end - 2, text=word.text[:-2])
    return read_word(text, position)


READERS = [
    (cue, _read_login)
    for cue in (
        *("login:", "credentials:", "credentials are", "creds:", "creds are"),
        *(f"{verb} {link}" for verb in ("login", "log in", "sign in") for link in ("with", "as")),
    )
]
