"""The features that speak for a candidate: its name, its place, its source and the form of its value."""

import re
from enum import StrEnum

from coatcheck.detect.context.candidates import Candidate, Place
from coatcheck.detect.names import Grade, is_keyword, split_words, word_set
from coatcheck.detect.values import is_gibberish, is_noise, is_random, is_wordy

LONG = 256
"""A longer value is judged by its start alone, which keeps the patterns here cheap."""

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
_URL = re.compile(r"[a-z][a-z0-9+.:-]{1,30}://")
_EMAIL = re.compile(r"[\w.+-]+@[a-z-]+(?:\.[a-z]{2,})+")
_TOKEN = re.compile(r"[\w+/=.~:|$-]+", re.ASCII)
# As a list, in a string with escapes, or in groups of hex digits.
_BYTES = re.compile(
    r"(?i)(?:(?:\(byte\) ?)?(?:0x|\\x)[0-9a-f]{1,2}(?:, ?)?){4,}"
    r"|(?!.*-\\x.*-\\x)(?:[^\\]{0,6}+\\(?:[^x][^\\]{0,6}+\\){0,3}x[0-9a-f]{2}){6,}.{0,8}"
    r"|(?:[0-9a-f]{2}[ :]){15,}[0-9a-f]{2}|(?:[0-9a-f]{8} ){3,}[0-9a-f]{8}"
)
_DECIMAL_BYTES = re.compile(r"(?:(?:\(byte\) ?)?-?[12]?\d?\d(?:, ?|$)){4,}")
_KEY = re.compile(r"[A-Za-z0-9]{12,}")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PHRASE = re.compile(r"[A-Za-z][a-z]{2,}(?:-[A-Za-z][a-z]{2,}){2,}")
_GRADES = {grade: f"name.{grade.name.lower()}" for grade in Grade}


class Form(StrEnum):
    """What a value looks like. `weights.toml` describes each."""

    LONG_TOKEN = "long-token"
    RANDOM = "random"
    MIXED = "mixed"
    LONG_NUMBER = "long-number"
    PHRASE = "phrase"
    PASSPHRASE = "passphrase"
    WORD = "word"
    ODD = "odd"
    NUMBER = "number"
    SECRET_URL = "secret-url"
    SHORT_NUMBER = "short-number"
    TEXT = "text"
    URL = "url"
    TOO_SHORT = "too-short"


def surroundings_of(candidate: Candidate) -> list[str]:
    features = [_GRADES[candidate.grade], f"place.{candidate.place}", *candidate.source]
    if candidate.value.text.isdigit() and split_words(candidate.name)[-1:] == ["pin"]:
        features.append("name.pin")
    if is_bare_key(candidate):
        features.append("name.bare-key")
    return features


def form_of(candidate: Candidate) -> Form:
    value = candidate.value.text
    if _URL.match(value):
        # The password in a URL has a rule of its own, which leaves the host readable.
        return Form.SECRET_URL if "@" not in value and is_random(value[:LONG].replace("/", " ")) else Form.URL
    if len(value) > LONG:
        return Form.LONG_TOKEN if " " not in value and "\n" not in value and is_random(value[:LONG]) else Form.TEXT
    if len(value) < (4 if value.isdigit() else 3):
        return Form.TOO_SHORT
    if value.isdigit():
        return Form.LONG_NUMBER if len(value) >= 10 else Form.NUMBER if len(value) >= 6 else Form.SHORT_NUMBER
    if _BYTES.fullmatch(value):
        return Form.LONG_TOKEN if len(set(value)) > 6 else Form.TEXT
    if _DECIMAL_BYTES.fullmatch(value):
        numbers = [int(each) for each in re.findall(r"-?\d+", value)]
        return Form.LONG_TOKEN if numbers != sorted(numbers) and max(numbers) - min(numbers) > 63 else Form.TEXT
    if " " in value:
        is_passphrase = _is_passphrase(value, candidate.may_be_words and candidate.name != "pass")
        return Form.PASSPHRASE if is_passphrase else Form.TEXT
    if is_wordy(value):
        return Form.PHRASE if is_phrase(value) else Form.WORD
    if not value.isascii() and not re.search(r"[0-9!@#$%&*_]", value):
        return Form.TEXT
    if is_random(value):
        is_long = len(value) >= 16 and _TOKEN.fullmatch(value) and not _UUID.fullmatch(value)
        return Form.LONG_TOKEN if is_long or _is_long_noise(value) else Form.RANDOM
    if is_noise(value) or (len(value) >= 12 and is_gibberish(value)):
        return Form.LONG_TOKEN if _is_long_noise(value) else Form.RANDOM
    return Form.MIXED if _is_chosen(value, candidate.name) else Form.ODD


def is_mixed(value: str) -> bool:
    """Whether this has letters and also digits or symbols, as no word of a sentence has."""
    return bool(re.search(r"[A-Za-z]", value) and re.search(r"[0-9!@#$%^&*+]", value))


def is_phrase(value: str) -> bool:
    """`plum-otter-canyon`: no variable has such a name, and no sentence such a word."""
    words = value.lower().split("-") if _PHRASE.fullmatch(value) else []
    return bool(words) and PROSE_WORDS.isdisjoint(words) and not any(map(is_keyword, words))


def is_bare_key(candidate: Candidate) -> bool:
    """Of the faint names, only `key` itself is often given a UUID or a short token as a credential."""
    if candidate.grade is not Grade.FAINT or candidate.name.rpartition(".")[2] not in ("key", "Key"):
        return False
    value = candidate.value.text
    is_short_token = len(value) < 16 and _KEY.fullmatch(value) and not value.isalpha()
    return candidate.place is Place.BOUND and bool(is_short_token or _UUID.fullmatch(value))


def _is_long_noise(value: str) -> bool:
    return len(value) >= 32 and len(set(value)) >= 24 and not re.search(r"""[a-z]{9}|["'\\{}<>,]""", value)


def _is_chosen(value: str, name: str) -> bool:
    """Whether this is what a person makes up, and too long for the key of a map."""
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
