"""Whether a value that stands in a secret's place is a secret."""

import re
from collections.abc import Callable
from typing import NamedTuple

from coatcheck.detect.context.literals import Value
from coatcheck.detect.names import Grade, is_keyword, split_words, word_set
from coatcheck.detect.values import is_gibberish, is_noise, is_random, is_stand_in, is_wordy


class Candidate(NamedTuple):
    name: str
    grade: Grade
    value: Value
    rule: str
    may_be_words: bool = True
    """False where plain words would more likely be code or a sentence than a password."""


Reader = Callable[[bytes, int, int], list[Candidate]]
"""Given a text and the span of a cue in it."""

# Words of messages, labels and documentation, which nobody's passphrase is built from.
PROSE_WORDS = word_set(
    "a an the your you this that these it its is are was were be been not no must should can cannot could will may "
    "to of for in on at by as or and if with from has have does do when than then please enter type confirm retype "
    "invalid incorrect wrong required missing empty expired failed error forgot reset change changed update new old "
    "current too match used use using valid provided given set unset found same see below above optional only also "
    "again here there now still never always just very ok okay fine good bad weak strong short long secure insecure "
    "safe blank present absent unknown unchanged available mandatory necessary case different sent known shown kept "
    "hidden option options argument flag parameter field prompt via instead stdin file none null true false yes "
    "right ready public private visible sensitive mismatch success successful failure accepted denied n/a what which"
)
TYPE_WORDS = word_set(
    "str string bytes bool boolean int integer number float any object dict list tuple array char text varchar "
    "function callable symbol void buffer unicode map self this cls await async lambda return pass null nil "
    "read write include omit inherit same-origin basic bearer digest oauth plain md5 sha256 bcrypt ldap keyring"
)
_NOT_A_SECRET = re.compile(
    r"""(?x)
      ----- | urn: | (?:\.{1,2}|~|\$[A-Z_]+|[A-Za-z]:)[/\\][\w .\\/-]*$ | /(?:[a-z_.-]+\d?/?)+$
    | /(?:home|Users|tmp|var|etc|usr|opt|run|mnt|srv|app|root|work\w*|private)/
    | [\w./\\-]+\.(?:pem|key|crt|cer|json|ya?ml|txt|p12|pfx|jks|env|py|[jt]sx?|html?|md|png|svg|cfg|conf|ini|pub|php)$
    | \^.*\$$ | .*(?:\[[\^\\]?(?:a-z|A-Z|0-9)|\\[dwsS][+*{]|\(\?[:=!P]|\.[*+]\)) | --?[a-z]+(?:-[a-z]+)*=?$
    | [\^~<>=]{0,2}v?\d+\.\d+\.[\dx]+(?:[-+][\w.]+)?$ | \d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?$ | [\W_]{1,9}$
    | [a-z_:/=. -]*(?:%[sdr]|\{\w*\})(?:[a-z_:/=. -]|%[sdr]|\{\w*\})*$ | [\#.][a-z]+(?:[-_]?[A-Za-z]+)$ | :[a-z_]+$
    | (?:localhost|[a-z]+(?:\.[a-z]+)+):\d+$ | [a-z.]+\.\*$
    | (?i:utf|iso|windows)-?\d[\w-]*$ | [a-z]+:`
    | [A-Za-z ]+:$ | (?i:abcdefghijklmnopqrstuvwxyz)
    | 0x[0-9A-Fa-f]{1,8}[uUlL]*$ | -?\d\.\d+$ | -\d+$ | ![a-z]+\  | [a-z]{2,4}[-_]$ | \*[a-z]+\*$
    | -?anonymous@$ | (?:\$[a-z_]{3,}[:/@]?){2,}$ | qr[/{]
    """
)
LONG = 256
"""A longer value is judged by its start alone, which keeps the patterns here cheap."""
_URL = re.compile(r"[a-z][a-z0-9+.:-]{1,30}://")
_EMAIL = re.compile(r"[\w.+-]+@[a-z-]+(?:\.[a-z]{2,})+")
_TOKEN = re.compile(r"[\w+/=.~:|$-]+", re.ASCII)
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ONE_DIGIT_REPEATED = re.compile(r"([1-9])\1{3,7}")
_FEWEST_DIGITS = {Grade.PASSWORD: 4, Grade.CLEAR: 6, Grade.POSSIBLE: 10}
_PHRASE = re.compile(r"[A-Za-z][a-z]{2,}(?:-[A-Za-z][a-z]{2,}){2,}")
_NAMING_WORDS = word_set("header env param field attr prop property label pref type arg option err error msg")


def is_secret(candidate: Candidate) -> bool:
    name, grade, value = candidate.name, candidate.grade, candidate.value.text
    if _URL.match(value):
        # The password in a URL has a rule of its own, which leaves the host readable.
        return grade >= Grade.CLEAR and "@" not in value and is_random(value[:LONG].replace("/", " "))
    if len(value) > LONG:
        return " " not in value and "\n" not in value and is_random(value[:LONG])
    if grade is Grade.PASSWORD and _ONE_DIGIT_REPEATED.fullmatch(value):
        return True
    if len(value) < 3 or is_stand_in(value) or _NOT_A_SECRET.match(value):
        return False
    if grade is Grade.FAINT:
        return len(value) >= 16 and bool(_TOKEN.fullmatch(value)) and is_random(value) and not _UUID.fullmatch(value)
    if value.isdigit():
        return len(value) >= (4 if split_words(name)[-1:] == ["pin"] else _FEWEST_DIGITS[grade])
    if " " in value:
        return grade >= Grade.CLEAR and _is_passphrase(value, candidate.may_be_words and name != "pass")
    if is_wordy(value):
        may_be_words = candidate.may_be_words or (grade is Grade.PASSWORD and is_phrase(value))
        return grade >= Grade.CLEAR and may_be_words and not _names_something(value, name)
    if not candidate.may_be_words and _is_numbered_name(value):
        return False
    if not value.isascii() and not re.search(r"[0-9!@#$%&*_]", value):
        return False
    return grade >= Grade.CLEAR or _is_token(value, name)


def is_mixed(value: str) -> bool:
    """Whether this has letters and also digits or symbols, as no word of a sentence has."""
    return bool(re.search(r"[A-Za-z]", value) and re.search(r"[0-9!@#$%^&*+]", value))


def is_phrase(value: str) -> bool:
    """`plum-otter-canyon`: no variable has such a name, and no sentence such a word."""
    words = value.lower().split("-") if _PHRASE.fullmatch(value) else []
    return bool(words) and PROSE_WORDS.isdisjoint(words) and not any(map(is_keyword, words))


def _is_numbered_name(value: str) -> bool:
    """`password2`, `address_line1`."""
    stem = value[:-1]
    if not (value[-1].isdigit() and stem[-1].isalpha() and stem[0].islower() and is_wordy(stem)):
        return False
    return "_" in stem or all(word in ("new", "old") or is_keyword(word) for word in split_words(stem))


def _is_token(value: str, name: str) -> bool:
    if is_random(value) or is_noise(value) or (len(value) >= 12 and is_gibberish(value)):
        return True
    if _EMAIL.fullmatch(value) or not value[0].isalnum() or re.search(r"[(){}<>\[\],\\]", value):
        return False
    if re.fullmatch(r"[a-z0-9]+(?:[_./-][a-z0-9]+)+", value) and sum(map(str.isdigit, value)) < 3:
        return False
    if value.isupper() and any(is_keyword(word) for word in set(split_words(value)) & set(split_words(name))):
        return False
    if name.isupper() or "passw" in name.lower():
        return len(value) >= (8 if value.isupper() else 6) and is_mixed(value)
    # Keys of maps and caches are numbered words too, but seldom long ones.
    return len(value) >= (12 if "key" in split_words(name) else 8) and is_mixed(value)


def _is_passphrase(value: str, may_be_words: bool) -> bool:
    words = value.split()
    if any(is_random(word) and len(word) >= 16 for word in words):
        return len(words) <= 2
    if not value.isascii() or value[-1] in ":.?> " or re.search(r"[(){}<>=%|/]|[,:;] ", value):
        return False
    prose = sum(word.lower().strip("!") in PROSE_WORDS for word in words)
    keywords = any(is_keyword(word.lower()) for word in words)
    if any(map(is_mixed, words)) and re.search(r"\d", value):
        return prose * 3 <= len(words) and (may_be_words or not prose)
    if not may_be_words or (value[0].isupper() and (keywords or len(words) < 4 or prose)):
        return False
    return not prose if keywords else prose * 4 <= len(words)


def _names_something(value: str, name: str) -> bool:
    """Whether these words are a field's, variable's or header's name, a type or a label."""
    words, name_words = split_words(value), split_words(name)
    if value.lower() in PROSE_WORDS or value.lower() in TYPE_WORDS or set(words) <= set(name_words):
        return True
    if len(name_words) > 1 and name_words[0] in _NAMING_WORDS:
        return True
    # KEY_PASSWORD names a preference in one program, and opens a keystore in another.
    if len(name_words) > 1 and name_words[0] == "key" and any(map(is_keyword, words)):
        return True
    if "api" in name_words and "secret" not in value.lower() + name.lower() and len(value) < 12:
        return True
    if len(words) == 1:
        return False
    if (
        words[-1] in TYPE_WORDS - {"pass"}
        or re.search(r"[./:]", value)
        or (value.isupper() and "_" in value)
        or value[0] == "_"
    ):
        return True
    is_camel_case = value[0].islower() and not value.islower() and words[0] not in ("super", "top", "very")
    is_label = is_camel_case or value.lower().startswith(("x-", "new-", "current-"))
    keywords = {word for word in words if is_keyword(word)}
    # People do choose `super-secret-key`, while `vendor_api_key` is a name.
    return bool(keywords) and (is_label or "test" in words or not keywords & {"secret", "password", "pass", "pw"})
