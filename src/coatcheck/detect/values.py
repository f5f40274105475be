"""What a value looks like: ordinary words, a stand-in for a secret, or something random."""

import re
from functools import lru_cache

from coatcheck.detect.letters import frequent_pairs, rare_pairs
from coatcheck.detect.names import is_keyword, name_words, split_words, word_set

_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_IDENTIFIER = re.compile(r"[_.\-/@$:]{0,2}[A-Za-z][A-Za-z0-9]*(?:(?:[_.\-/:]|__|::)[A-Za-z0-9]+)*_{0,2}")
_TERM = re.compile(
    r"(?i)(?:sha3?|md|utf|base|aes|des|rsa|[ehpr]s|pkcs|x|u?int|float|ipv|https?|oauth|tlsv?|sslv?|python|sqlite|"
    r"latin|iso|win|arm|amd|ec|pbkdf|argon|ed|crc|log|web|cp|ucs|pop|imap|gpt|socks|v)[-_]?\d{1,5}(?![0-9])|k8s|i18n"
)
_ODDLY_SPELLED = re.compile(
    r"^(?:[Mm]y|[Dd]b|pg|is|to|on)|(?i:sql|http|json|django|jenkins|symfony|zabbix|google|unknown)"
    r"|(?:db|mq|js|Db|Id|DB|MQ|ID|API|URL)(?![a-z])"
)
_SHORT_NUMBER = re.compile(r"[-+]?\d{1,6}|\d{1,4}(?:[.:]\d{1,4}){1,3}|\d{1,4}(?:ms|[smhdkg]|[kmg]i?b)", re.IGNORECASE)
_CLASS_NAME = re.compile(r"(?:Private|Public|Secret|Encrypted)Key|[a-z\d](?:Token|Config|Model)")
_NUMBERED_CLASS = re.compile(
    r"(?=.*(?:Auth|Session|Token|Credential|Client|Provider))(?:(?:[A-Z]{1,8}+[a-z]{2,}+|[A-Z]{2,8}+)\d{0,3}+_?){2,8}(?<!\d)"
)
_CHANGE = re.compile(r"[a-z][A-Z0-9]|[0-9][A-Za-z]|[A-Z][0-9]|[A-Z]{2}[a-z]|[!@#%^&~]")
_SIGN_OF_CODE = re.compile(r"""[a-z]{5}|["'`\\]|^\$[({]|^\{""")
_SIGN_OF_ORDER = re.compile(
    r"""[A-Za-z][a-z]{5}|->[a-z]{3}|\s|a-z|0-9|=![01]\b|\\\||^[A-Za-z_.]+[(\[]["']|^[\w.]+\(.*\)[,;]?$"""
)
_LONGEST_WORD = 15
_LONGEST_ORDINARY = 80

_REFERENCE = re.compile(
    r"""(?x)
      ^[$\#%]\{ | [$\#%]\{[\w.:\[\]'"() -]+\} | \$\{[A-Z_a-z]{3}
    | \{\{[^{}]*\}\} | ^\{\{[\w.\ -]*$ | \{%.*%\} | <%.*%> | %\(\w+\)[sdr]
    | \$\((?:[A-Z_]{3,}|[a-z_]{3,}|[a-z]+\ .*)\) | \\\([\w.]+\) | ^\$\$?\( | ^`.*`$
    | ^\(\([\w./:-]+\)\)$ | ^\[[a-zA-Z]+\(.*\)\]$ | ^<[^<>]+>$ | ^<<.*>>$ | ^\{[\w.\[\]!:()'"]*\}$
    | ^&lt;[^&]+&gt;$ | ^<\+\w | ^%[\w.:()]+%$ | ^%[sdvrq]$
    | ^\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+\d?|[a-z]+(?:[A-Z][a-z]+)+|\d|(?i:env):\w+)$
    | ^\$[a-z]{3,}(?:\.[A-Z][a-z]+\w*)+$ | ^@(?:[A-Z_]+|[a-z.]+)@$ | ^__[A-Z_]+__$
    | ^\[[A-Za-z _-]+\]$ | ^(?:process\.env|import\.meta\.env|os\.environ|os\.getenv|System\.getenv|ENV\[)
    | ^(?:op|vault|ssm|secretsmanager|sm|keyring|env|file|ref\+\w+):(?://|[\w/]+[/\#_]) | ^arn:aws | ^ENC[(\[]
    | ^[a-z+-]*(?:vault|secret|kms)[a-z+-]*://
    | ^@Microsoft\.KeyVault | ^projects/[^/]+/secrets/ | ^!(?:Ref|Sub|GetAtt|vault|secret|ENV)\b
    """
)
_BLANKED = re.compile(r"(?i)x{5}|\*{3}|•{3}|\.{3}|…|(?<![a-z0-9])x{3,4}(?![a-z0-9])")
_MY_KEY = re.compile(r"(?i)my[-_ ]?(?:(?:api|secret|auth|access|client)[-_ ]?)?(?:key|token|secret)\d?")
_MARKERS = word_set(
    "your yours yourpassword example placeholder redacted changeme changethis replaceme replace todo tbd fixme "
    "dummy fake sample insert here omitted change"
)
_NOTHING = word_set(
    "true false yes no on off none null nil undefined nan empty unset n/a na required optional string str text "
    "hidden masked removed filtered unknown value default disabled enabled auto foo bar baz foobar"
)
_FILLERS = word_set(
    "the a an some test api access auth client app private me this it set enter put not add to id value"
)


@lru_cache(maxsize=4)
def is_weak(value: str) -> bool:
    """Whether masking this value everywhere would damage ordinary text: a word, an identifier, a short number."""
    if len(value) < 4 or _SHORT_NUMBER.fullmatch(value):
        return True
    if len(value) > _LONGEST_ORDINARY:
        return False
    if len(set(value)) == 1:
        return True
    if not value.isascii():
        return value.isalpha() and len(value) <= 10
    pieces = _PIECE.findall(value)
    # Several words in a row are a passphrase, which no other text holds by chance.
    if len(pieces) > 3 and ("-" in value or len(value) >= 20):
        return False
    return is_wordy(value) and len(value) < 32 and (len(value) < 6 or _is_surely_words(value))


# Readers and the judge ask in turn about the same value.
@lru_cache(maxsize=32)
def is_wordy(value: str) -> bool:
    """Whether this is made of words as a programmer joins them: `access_token`, `app.userName`, `sha256`."""
    if len(value) > _LONGEST_ORDINARY or not _IDENTIFIER.fullmatch(value):
        return False
    pieces = _PIECE.findall(_TERM.sub("_", value) if _is_named_by_term(value) else value)
    numbers = [piece for piece in pieces if piece.isdigit()]
    if numbers:
        # `user1` and `us-east-1` are names, while `hunter2` is somebody's choice.
        counted = len(value) <= 5 or not value[-2].isalnum()
        if len(numbers) > 1 or len(numbers[0]) > 1 or not (value.endswith(numbers[0]) and counted):
            return False
        pieces.remove(numbers[0])
    segments = (_PIECE.findall(letters) for letters in re.findall(r"[A-Za-z]+", value))
    return all(map(_is_word, pieces)) and all(len(parts) == 1 or _is_camel_case(parts) for parts in segments)


def is_random(value: str) -> bool:
    """Whether a machine seems to have made this: it has a long stretch that is not words."""
    return any(map(_is_random_run, set(re.findall(r"[A-Za-z0-9+/]{8,}", value))))


def _is_random_run(run: str) -> bool:
    if len(run) < 48 and _CLASS_NAME.search(run):
        return False
    # Random letters fall into pieces that read well by chance, but few of their pairs are frequent ones.
    if len(run) >= 16 and len(set(run)) > 11 and frequent_pairs(run[:96].encode()) < 0.43 * len(run[:96]):
        return True
    odd = sum(
        len(piece) for piece in _PIECE.findall(run) if piece.isdigit() or len(piece) < 4 or not _reads_well(piece)
    )
    return len(set(run)) > 4 and not run.isdigit() and odd >= 8 and odd * 2 > len(run) and not is_wordy(run)


def is_class_name(value: str) -> bool:
    """Whether this is named as `BaseOAuth2PKCE` is, whose acronyms and digits make it look random."""
    return len(value) <= _LONGEST_ORDINARY and _NUMBERED_CLASS.fullmatch(value) is not None


def is_gibberish(value: str) -> bool:
    """Whether case, digits and symbols change too often for this to be code, whatever brackets it has."""
    return len(value) >= 8 and len(_CHANGE.findall(value)) * 5 >= len(value) and not _SIGN_OF_CODE.search(value)


def is_noise(value: str) -> bool:
    """Whether this is what a password generator makes of all the keyboard's symbols, quotes and brackets included."""
    pieces = re.findall(r"[a-z]+|[A-Z]+|[0-9]+|.", value)
    symbols = {piece for piece in pieces[:-1] if not piece.isalnum()}
    has_both_cases = value != value.lower() and value != value.upper()
    is_varied = len(symbols) >= (2 if has_both_cases else 6) and len(pieces) * 5 >= len(value) * 3
    return len(value) >= 12 and is_varied and not _SIGN_OF_ORDER.search(value)


def is_unguessable(value: str) -> bool:
    """Whether no other text would hold this by chance, as a word, a name or a number."""
    sample = value[: 4 * _LONGEST_ORDINARY]
    return len(value) >= 12 and (is_random(sample) or is_gibberish(sample) or is_noise(sample))


def is_stand_in(value: str) -> bool:
    """Whether this only stands where a secret would: nothing, a reference, `<your-key>`, `xxxx`, `changeme`."""
    value = value.strip()
    if len(set(value)) <= 1 or value.lower().removesuffix("?") in _NOTHING:
        return True
    if len(value) > 4 * _LONGEST_ORDINARY:
        return False
    if _REFERENCE.search(value) or _BLANKED.search(value) or _MY_KEY.fullmatch(value):
        return True
    if is_random(value):
        return False
    words = split_words(value)
    plain = not re.search(r"[^A-Za-z _.\-/]", value)
    if plain and words and all(word in _FILLERS or is_keyword(word) for word in name_words(value)):
        return True
    return (plain or words[:1] == ["your"]) and bool(_MARKERS.intersection(words))


def _is_surely_words(value: str) -> bool:
    """A random value that passes for words leaks, while a word that does not is only masked too often."""
    if _TERM.fullmatch(value):
        return True
    if re.search(r"\d[A-Za-z]", value):
        return False
    words = [piece for piece in _PIECE.findall(_ODDLY_SPELLED.sub(" ", value)) if not piece.isdigit()]
    is_mixed_case = not (value.islower() or value.isupper() or value.istitle())
    if is_mixed_case and any(len(word) < 3 or word.isupper() or rare_pairs(word) for word in words):
        return False
    pairs = sum(len(word) - 1 for word in words)
    frequent = sum(frequent_pairs(word.lower().encode()) for word in words)
    return frequent - sum(map(rare_pairs, words)) / 2 >= 0.56 * pairs


def _is_named_by_term(value: str) -> bool:
    term = None if value.isalpha() else _TERM.search(value)
    return term is not None and not value[: term.start()][-1:].isalnum()


def _is_camel_case(pieces: list[str]) -> bool:
    """Random letters also fall into pieces, but short ones, with many capitals and rare pairs."""
    words = [piece.lower() for piece in pieces if not piece.isupper()]
    rare = sum(map(rare_pairs, words))
    return sum(map(len, pieces)) >= 3 * len(pieces) and len(pieces) - len(words) <= 1 and rare <= 1


def _is_word(piece: str) -> bool:
    return len(piece) <= 3 or (len(piece) <= _LONGEST_WORD and _reads_well(piece))


def _reads_well(letters: str) -> bool:
    return rare_pairs(letters) <= max(1, len(letters) // 10)
