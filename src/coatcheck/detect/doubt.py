"""The doubtful variables of a secret file: those whose name is not sensitive, and those that read like a stand-in.

In running text one word may rule a secret out: `S3_KEY` is an object's key, `your` begins a hint. In a file that is
kept for secrets it takes more, since a miss there is a leak and a false alarm costs little.
"""

import re

from coatcheck.detect.names import is_keyword, name_words, word_set
from coatcheck.detect.values import is_gibberish, is_noise, is_random, is_stand_in, is_wordy

_LONG, _LONG_UNDER_KEYWORD, _SHORTEST_PASSWORD = 16, 12, 8
_TOKEN = re.compile(r"(?:base64:|hex:)?[\w+/=.~:-]+")
_RUN = re.compile(r"[A-Za-z0-9+/]+")
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_URL = re.compile(r"[a-zA-Z][\w+.:-]{0,30}://(?:(?P<user>[^/@:]*)(?::[^/@]*)?@)?[^/?#]*(?P<rest>\S*)")
_URL_PART = re.compile(r"[\w+%~-]+")
_ADDRESS = re.compile(
    r"""(?x)
      [\w.-]+\.[a-z]{2,12}(?::\d+)?(?:/\S*)?    # a host, or a file's name
    | (?:~|\.{1,2})?/[a-z.][a-z_.-]*/.* | [a-z][a-z_.-]{2,}/[a-z_.-]{3,}(?:[/:@].*)?    # a path, or an image
    | arn:.* | sha\d+[:-].* | 0x[0-9a-fA-F]{40}
    | LS0tLS1CRUdJTiB(?:DRVJU|QVUJM).*    # a certificate or a public key, in base64
    """
)
# Under these, what is random names something.
_IDENTIFYING = word_set(
    "id ids uuid guid sid sha commit revision rev ref release version tag digest checksum fingerprint thumbprint etag "
    "name bucket host hostname domain tenant project account region zone image branch path file dir folder prefix "
    "address user username database db queue topic table cluster namespace price plan cert certificate ca pubkey"
)
_PUBLIC = word_set("public pub publishable site sitekey")
_DESCRIBING = _IDENTIFYING | word_set("regex regexp pattern format chars charset alphabet algorithm alg cipher method")
_INSTRUCTION_WORDS = word_set(
    "your yours my our the a an some this it me here with in on to for from of and or please own real actual new "
    "change changeme changethis replace replaceme insert enter put paste set add fill generate goes go not before "
    "example sample placeholder dummy fake test todo tbd fixme redacted omitted default value string random secure "
    "strong long very super api access auth client app private id production prod deploy dev local db sk pk"
)


def doubtful_secrets(name: str, value: str, *, under_any_name: bool) -> list[str]:
    """What is to be masked of a value whose name alone does not make it a secret."""
    words = name_words(name)
    has_keyword = any(map(is_keyword, words)) and name not in ("PWD", "OLDPWD")
    if not (has_keyword or under_any_name) or _is_public(words):
        return []
    if url := _URL.fullmatch(value):
        # The host stays readable. A hook's or a node's key is a part of its path.
        parts = [url["user"] or "", *_URL_PART.findall(url["rest"])]
        return [part for part in parts if under_any_name and _is_machine_made(part, _LONG + 4)]
    last_word = words[-1] if words else ""
    if _ADDRESS.fullmatch(value) or re.search(r"\s", value):
        return []
    if last_word in _IDENTIFYING:
        # An agent's shell has the id of its own session.
        return [value] if under_any_name and _is_more_than_an_id(value, has_keyword) else []
    if _TOKEN.fullmatch(value) and _is_machine_made(value, _LONG_UNDER_KEYWORD if has_keyword else _LONG):
        return [value]
    if last_word in _DESCRIBING or not under_any_name or value.startswith(("{", "[")):
        return []
    return [value] if _is_generated(value) or (has_keyword and _is_chosen_password(value)) else []


def is_only_instruction(value: str, name: str) -> bool:
    """Whether every word of the value tells the reader to fill it in: `your-stripe-key-here`, `change_me`."""
    words, own = name_words(value), name_words(name)
    if len(words) < 2:
        return is_stand_in(value) and not re.search(r"\d\D|[!@#$%^&*+]", value)
    if re.search(r"[!@#$%^&*+]|\d[a-z]|\d{2}", value):
        return False
    others = [word for word in words if word not in _INSTRUCTION_WORDS and word not in own and not is_keyword(word)]
    # The vendor's name may stand in it: `your_openai_key`.
    names_vendor = len(others) <= 2 and "your" in words and (words[-1] == "here" or is_keyword(words[-1]))
    return not others or names_vendor


def _is_public(words: list[str]) -> bool:
    """A framework's prefix, as in `NEXT_PUBLIC_`, is often put before a key that should not have it."""
    return not _PUBLIC.isdisjoint(words[-2:]) or ("public" in words and not any(map(is_keyword, words)))


def _is_more_than_an_id(value: str, has_keyword: bool) -> bool:
    """Ids are UUIDs, hashes, or have a prefix such as `price_`. Beside `key` or `secret`, only a UUID is let pass."""
    if _UUID.fullmatch(value) or not _TOKEN.fullmatch(value):
        return False
    if has_keyword:
        return _is_machine_made(value, _LONG)
    return value != value.lower() and not re.match("[a-z]+[_-]", value) and _is_machine_made(value, 2 * _LONG)


def _is_machine_made(value: str, shortest: int) -> bool:
    """Mostly random, unlike a name with a random ending such as `shop-assets-7f9c2a41`."""
    if len(value) < shortest:
        return False
    random = sum(len(run) for run in _RUN.findall(value) if is_random(run) or not (run.isdigit() or is_wordy(run)))
    is_mostly_random = random >= shortest and 2 * random > len(value)
    return bool(_UUID.fullmatch(value)) or (is_mostly_random and (is_random(value) or is_gibberish(value)))


def _is_generated(value: str) -> bool:
    """By a password manager, from all the keyboard's symbols."""
    letters = "".join(_RUN.findall(value))
    has_symbols = not _TOKEN.fullmatch(value) and not re.search(r"\\[a-z.]|\]\{|\]\+|%[A-Za-z][-:/]|,.*,|@.*\.", value)
    return has_symbols and len(value) >= _LONG and (is_noise(value) or is_gibberish(value) or is_random(letters))


def _is_chosen_password(value: str) -> bool:
    """Letters and digits with a capital or a sign, as rules for passwords ask, and unlike `aes-256-gcm` or `HS256`."""
    has_kinds = all(re.search(kind, value) for kind in ("[a-z]{3}", r"\d", "[A-Z!@#$%^&*]"))
    return len(value) >= _SHORTEST_PASSWORD and has_kinds and not is_wordy(value)
