"""Email addresses, apart from the many other things that are written with an @."""

import re
from urllib.parse import unquote

from coatcheck.detect.personal.rules import LETTER, Match
from coatcheck.model.findings import Detection, Encoding, Kind

_ALNUM = rf"(?:{LETTER}|\d)"
_LOCAL = rf"(?:\b[oOdD]')?(?:{_ALNUM}|_)(?:{_ALNUM}|[._+-]|%2[Bb]|[._][oOdD]')*"
_DOMAIN = rf"(?:{_ALNUM}(?:{_ALNUM}|-)*\.)+(?:xn--[a-z0-9-]+|{LETTER}{{2,}})"
_LONGEST = 254

# What is left of an escape or a colour code that ends just where the address begins.
_ESCAPE = re.compile(rb"(?<=\\)(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|[nrt])|(?<=%)[0-7][\dA-Fa-f]|(?<=[\[;])\d{1,3}m")
_COLOUR_BEFORE = re.compile(rb"(?:\x1b|\\u001[bB]|\\033|\\x1[bB]|\\e)\[[\d;]*\Z")
_LOGIN_BEFORE = re.compile(rb"(?:://[^\s/?#\"'<>,;|]*|\b(?:ssh|sftp|mosh|ssh-copy-id)(?: -\w+(?: [^\s@-]\S*)?)* )\Z")
_REMOTE_AFTER = re.compile(rb":(?:/|~|[\w.-]+/[\w./-]*\.git\b)")
_CODE_AFTER = re.compile(rb"[\w(\[]|\.[\w]")

_RESERVED = re.compile(r"(?:^|\.)(?:example\.(?:com|org|net)|example|invalid|localhost|localdomain)$")
_NOBODY = re.compile(
    r"(?:git|hg|no[-_.]?reply|do[-_.]?not[-_.]?reply)@"
    r"|(?:codex@openai|cursoragent@cursor|copilot@github)\.com$"
    r"|.*[@.]gserviceaccount\.com$|actions?@github\.com$"
    r"|.*\d.*@(?:openssh\.com|libssh\.org)$|[a-z-]+@openssh\.com$"  # the names of SSH's algorithms and extensions
)
_VERSION = re.compile(r"v?\d+\.(?:\d|x\.)")
_OBJECT = re.compile(r"(?:self|this|cls|np|numpy|jnp|torch|tf)\.")
_COMMON_ENDINGS = frozenset(
    "com org net edu gov mil int info biz name io co ai app dev me test local internal corp lan".split()  # noqa: SIM905
)
_FILE_ENDINGS = frozenset(
    """avif bak bin bmp cfg cjs conf cpp css csv dll exe gif gz html ico ini jar java jpeg jpg js json jsx lock log map
    mjs mount patch path pdf pem php png pub rb scope service slice socket sql svg tar target tgz timer toml ts tsx txt
    wasm webp whl xml yaml yml zip""".split()  # noqa: SIM905
)


class Emails:
    pattern = rf"{_LOCAL}(?:@|%40){_DOMAIN}"
    anchor = r"[\w\x80-\xbf+-](?:@|%40)[\w\xc3-\xd3]"

    def read(self, text: bytes, match: Match, findings: list[Detection]) -> int:
        start, end = match.span()
        if end - start > _LONGEST:
            return end
        start = _after_escape(text, start)
        end = _before_file_ending(text, start, end)
        written = text[start:end].decode()
        address = unquote(written)
        if _is_address(address, text, start, end):
            value, encoding = (None, Encoding.RAW) if address == written else (address, Encoding.URL)
            findings.append(Detection(start, end, Kind.EMAIL, "email", confidence=0.95, value=value, encoding=encoding))
        return end


def _after_escape(text: bytes, start: int) -> int:
    escape = _ESCAPE.match(text, start)
    if not escape or (escape[0].endswith(b"m") and not _COLOUR_BEFORE.search(text, max(0, start - 24), start)):
        return start
    return escape.end()


def _before_file_ending(text: bytes, start: int, end: int) -> int:
    """A file may be named after an address."""
    *rest, ending, extension = text[start:end].decode().split(".")
    named = rest and ending in _COMMON_ENDINGS and extension in _FILE_ENDINGS
    return end - len(extension) - 1 if named else end


def _is_address(address: str, text: bytes, start: int, end: int) -> bool:
    local, _, domain = address.lower().partition("@")
    ending = domain.rpartition(".")[2]
    if not local.strip("_.+-") or _RESERVED.search(domain) or _NOBODY.match(address.lower()):
        return False
    if ending in _FILE_ENDINGS or _VERSION.match(domain):
        return False
    before = text[max(0, start - 200) : start]
    is_template = before.endswith(b"$") or (before.endswith(b"%") and len(local) == 1)
    if is_template or _REMOTE_AFTER.match(text, end) or _LOGIN_BEFORE.search(before):
        return False
    if ending in _COMMON_ENDINGS:
        return True
    # What remains may be a product of matrices, such as `a@b.conj()`, or random bytes.
    written_ending = address[-len(ending) :]
    is_word = written_ending.islower() or address.isupper() or (len(ending) == 2 and written_ending.istitle())
    is_country = len(ending) == 2 and ending != "to" and domain.index(".") > 2
    is_code = _CODE_AFTER.match(text, end) or (len(ending) > 2 and domain.index(".") < 2)
    return is_word and (is_country or not is_code) and not _OBJECT.match(domain) and len(local) + len(domain) > 6
