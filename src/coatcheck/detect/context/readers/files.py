"""Files whose layout alone marks a secret: pgpass, htpasswd and shadow, lists of logins, and Kubernetes Secrets."""

import re

from coatcheck.detect.context.candidates import Candidate
from coatcheck.detect.context.features import is_mixed
from coatcheck.detect.context.lines import lines_under, text_before
from coatcheck.detect.context.literals import read_literal, span_value
from coatcheck.detect.names import Grade

_PGPASS_HOST = re.compile(rb"""(?:^|[\s"':+]|\xe2\x86\x92)(?:[A-Za-z][\w.-]*|[\d.]{7,15}|\*)$""")
_PGPASS = re.compile(
    rb"""(?::\d{4,5}|:\*):(?:[A-Za-z_][\w-]{0,62}|\*):(?:[A-Za-z_][\w.@-]{0,62}|\*):"""
    rb"""(?P<password>(?:[^\s:\\"']|\\[:\\]){1,200}+)(?=[\r\n"']|\\[rn]|\Z)"""
)
# After the last colon of `scp` and `git` comes a path.
_ADDRESS_BEFORE = re.compile(rb"(?:^|:\d+ +|\t|\xe2\x86\x92)(?!git@)[\w.+-]+@[\w.-]+$")
_AFTER_ADDRESS = re.compile(rb"[^\s:/~.]{6,64}+(?=[\r\n]|\Z)")
_CRYPT = re.compile(rb"\$\w{1,8}\$[\w./$=,+]{20,200}|\{S?SHA\}[\w+/]{26,80}=*")
_DOCUMENT_EDGE = re.compile(rb'---|kind"?: |- apiVersion')
_DATA = re.compile(rb'(?<![\w.-])(?:data|stringData)"?: ?\{?[ \t]*\r?\n')
_ENTRY = re.compile(rb'"?(?P<name>[\w.-]{1,200})"?: +(?=[^\s|>#])')
_DOCUMENT_REACH = 32_768
_PUBLIC_ENTRY = re.compile(r"(?i)(?:.*[_.-])?(?:host(?:name)?|port|user(?:name)?|name|database|region|namespace|crt)")


def _read_pgpass(text: bytes, start: int, _end: int) -> list[Candidate]:
    entry = _PGPASS.match(text, start)
    if not entry or not _PGPASS_HOST.search(text_before(text, start)):
        return []
    value = span_value(text, *entry.span("password"))
    return [Candidate("password", Grade.PASSWORD, value._replace(text=re.sub(r"\\(.)", r"\1", value.text)), "pgpass")]


def _read_mail_login(text: bytes, start: int, end: int) -> list[Candidate]:
    """`address:password` at a line's end, as in Postfix's sasl_passwd and in lists of accounts."""
    entry = _AFTER_ADDRESS.match(text, end)
    if not entry or not _ADDRESS_BEFORE.search(text_before(text, start)[-100:]):
        return []
    value = span_value(text, *entry.span())
    return [Candidate("password", Grade.PASSWORD, value, "login", may_be_words=False)] if is_mixed(value.text) else []


def _read_crypt(text: bytes, start: int, _end: int) -> list[Candidate]:
    """A password's hash is worth masking too, since a weak password can be found from it."""
    crypt = _CRYPT.match(text, start)
    if not crypt or text[start - 1 : start] != b":":
        return []
    return [Candidate("password_hash", Grade.POSSIBLE, span_value(text, *crypt.span()), "htpasswd")]


def _read_kubernetes_secret(text: bytes, start: int, end: int) -> list[Candidate]:
    """Every entry of `data` and `stringData`, which kubectl prints before `kind` and people write after it."""
    # In any other case it would not be the edge of the last document, which would then be searched again.
    if text[end : end + 1].isalpha() or b"kind" not in text[start:end]:
        return []
    low = max(0, start - _DOCUMENT_REACH)
    for edge in (b"kind", b"apiVersion", b"---"):
        low = max(low, text.rfind(edge, low, start))
    following = _DOCUMENT_EDGE.search(text, end, end + _DOCUMENT_REACH)
    blocks = list(_DATA.finditer(text, low, start))
    blocks = blocks or list(_DATA.finditer(text, end, following.start() if following else end + _DOCUMENT_REACH))
    found = []
    for block in blocks[:2]:
        for line in lines_under(text, block.start()):
            if line.content.startswith((b"kind", b'"kind"')):
                break
            entry = _ENTRY.match(line.content)
            if entry and not _PUBLIC_ENTRY.fullmatch(name := entry["name"].decode()):
                position = line.start + entry.end()
                bare = line.content[entry.end() :].partition(b" #")[0].rstrip()
                value = read_literal(text, position) or span_value(text, position, position + len(bare))
                found.append(
                    Candidate(name, Grade.CLEAR, value, "kubernetes", may_be_words=block[0].startswith(b"string"))
                )
    return found


READERS = [
    *((cue, _read_pgpass) for cue in (":543", ":643", ":5439", ":2506", ":1543", ":*:")),
    *(
        (cue, _read_crypt)
        for cue in ("$apr1$", "$2a$", "$2b$", "$2y$", "$1$", "$5$", "$6$", "$y$", "$argon2", "{sha}", "{ssha}")
    ),
    *((f".{ending}:", _read_mail_login) for ending in ("com", "net", "org", "edu", "io", "de", "uk", "fr", "ru")),
    *((cue, _read_kubernetes_secret) for cue in ("kind: secret", '"kind": "secret')),
]
