"""The features that speak against a candidate: what else its value may be."""

import re
from collections.abc import Iterator

from coatcheck.detect.context.candidates import Candidate, Place
from coatcheck.detect.context.features import LONG, PROSE_WORDS, Form, is_bare_key, is_mixed
from coatcheck.detect.context.lines import text_before
from coatcheck.detect.context.sources import LOCK_FILE, TRANSLATIONS
from coatcheck.detect.languages import LATIN_WORDS, OTHER_WORDS
from coatcheck.detect.names import Grade, is_keyword, split_words, word_set
from coatcheck.detect.values import is_class_name, is_stand_in, is_wordy

_LOOKS = {
    "path": r"""
          (?:\.{1,2}|~|\$[A-Z_]+|[A-Za-z]:)[/\\][\w .\\/-]*$ | /(?:[a-z_.-]++\d?/?)++$ | urn: | arn:
        | /(?:home|Users|tmp|var|etc|usr|opt|run|mnt|srv|app|root|work\w*|private)/
        | [\w./\\-]+\.(?:pem|key|crt|cer|json|ya?ml|txt|p12|pfx|jks|env|py|[jt]sx?|html?|md|png|svg|cfg|conf|ini|pub)$
        | [\w./\\:-]+\.pem:[a-z]+\w*=
        | [\w./\\-]+\.php$ | [a-z]{2,8}:[\w./-]+\.(?:pem|txt|key)$ | (?:id|type|src|source)=[\w./-]+,[a-z]+=
        | (?:[a-z]{2,}(?:[_.-][a-z]+)*/){1,8}[a-z]{2,}(?:[_.-][a-z0-9]{1,10})+$""",
    "pattern": r"""
          \^.*\$$ | .*(?:\[[\^\\]?(?:a-z|A-Z|0-9)|\\[dwsS][+*{]|\(\?[:=!P]|\.[*+]\\?\)) | [a-z.]+\.\*$ | qr[/{]
        | (?:\\?\()?(?:\.[*+](?![A-Za-z0-9])|\\K|\[\^[^\]]{1,8}\][*+]|\[\[:) | \\\d$ | /\ ?\{
        | (?:required|nullable|sometimes|bail)\|[a-z]""",
    "format-string": r"""
          [a-z_:/=. -]*(?:%[sdr]|\{\w*\})(?:[a-z_:/=. -]|%[sdr]|\{\w*\})*$
        | (?:\$[a-z_]{3,}[:/@]?){2,}$ | [A-Za-z]*\{[{%]$ | (?:.*["'])?\.format\( | ["']%[sdr]["']$
        | (?=.*/)[a-z/:._-]*\{[a-z][\w-]*\}[\w/:.{}?&=-]*$""",
    "package": r"""
          (?:(?:npm|workspace):)?[\^~<>=]{0,2}v?\d+\.\d+\.[\dx]+(?:[-+][\w.]+)?(?:$|\ [<>|]|\([@a-z])
        | [\^~<>=]{1,2}\d{1,3}(?:\.\d+)?$ | (?:npm:)?@?[a-z][a-z\d./-]*(?:@|[=~>]=)[\^~v]?\d+\.[\dx]
        | (?:workspace|catalog|link):\S{0,12}$ | [a-z][\w-]+/[\w./-]+@(?:v\d|main$|master$|[0-9a-f]{40}$)""",
    "date": r"\d{4}-\d\d-\d\d(?:[T\ ][\d:.+Z-]+)?$",
    "host": r"""
          (?:localhost|[a-z]+(?:\.[a-z]+)+):\d+$ | \d{1,3}(?:\.\d{1,3}){3}(?:[:/]\d+)?$ | -?anonymous@$
        | [a-z\d-]+(?:\.[a-z\d-]+)+\.(?:com|net|org|io|dev|cloud|local|internal)$""",
    "markup": r"""
          ----- | --[a-z]+\d?(?:-[a-z]+)*=?$ | -[a-z]+(?:-[a-z]+)*$ | [\W_]{1,9}$ | [\#.][a-z]+(?:[-_]?[A-Za-z]+)$
        | :[a-z_]+$ | [a-z]+:` | [A-Za-z\ ]+:$ | ![a-z]+\  | [a-z]{2,4}[-_]$ | \*\*?(?:[a-z]+|[A-Z]+)\*\*?$
        | [a-z-]+\{[a-z-]+: | //[a-z]{2} | (?:Optional|Union|List|Dict|Type|list|dict|type)\[.*\]$""",
    "constant": r"""
          \d+\ (?:bytes|bits|char\w*)$ | 0x[0-9A-Fa-f]{1,8}[uUlL]*$ | 0x0{8}[0-9A-Fa-f]{1,8}$ | -?\d\.\d+$ | -\d+$
        | RFC\ ?\d{3,4}$ | OAuth(?:\d(?:\.\d)?)?$
        | v\d\.[A-Z][A-Za-z]+\d?:?$ | (?:\\x[0-9A-Fa-f]{2}){1,3}$ | \\u25[0-9a-f]{2}$
        | (?i:utf|iso|windows)-?\d[\w-]*$
        | (?i:abcdefghijklmnopqrstuvwxyz) | (?i:[rd]sa|ec(?:dsa)?|aes|ed)[:_-]?\d{3,5}(?:-[a-zA-Z]{3,6})?$""",
    "migration": r"\d{4}(?:\d{10})?_[a-z]{3,}(?:_[a-z\d]+)*$",
    "public-key": r"AAAA(?:[BC]3NzaC1|E2VjZHNh)",
    "digest": r"(?:sha\d{1,3}|md5|h1)[-:=][\w+/]{20}",
}
_LOOK = re.compile("|".join(f"(?P<{name.replace('-', '_')}>{look})" for name, look in _LOOKS.items()), re.VERBOSE)
CODE_IN_PROSE = re.compile(
    r"""(?x)(?!\$[12569]\w?\$)(?:
      [A-Za-z_][a-z_.]+\d{0,2}[a-z_.]*[(\[=].* | \w+\(['"].*      # a call, an index, an argument
    | [A-Za-z]+\d?\((?:\d+|MAX)\) | @[a-z]+[.(].*                   # a column's type, an annotation
    | [*&]+(?:[)>(].*|[A-Za-z_]+\d?|\w+[(\[].*)                   # a pointer
    | [A-Za-z_]+\d?(?:\.[A-Za-z_]\w*)+                            # a member
    | [(\[{<%$\\].* | .*(?:\||<\$).*                              # markup, a variable
    | \w+\#\#\w.*                                                 # a macro's joined names
    | [\w:-]+=["'].+ | [Vv]alue:.+                                # an attribute, a record's next field
    | \w+: | .*[a-z]'s | \d+-[a-z]+ | RFC.* | \#\d+               # words with digits or marks
    )"""
)
TYPE_WORDS = word_set(
    "str string bytes bool boolean int integer number float any object dict list tuple array char text varchar "
    "function callable symbol void buffer unicode map self this cls await async lambda return pass null nil "
    "read write include omit inherit same-origin basic bearer digest oauth plain md5 sha256 bcrypt ldap keyring "
    "publickey"
)
_NAMING_WORDS = word_set("header env param field attr prop property label pref type arg option err error msg")
_REPEATED_DIGIT = re.compile(r"([1-9])\1{3,7}")
_REFERENCE_BEFORE = re.compile(rb"(?:\barn:aws[\w-]*:|\{\{resolve:)[\w:/-]*\Z")
_HASH = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64}")
_SPEAKS_OF_HASHES = re.compile(rb"(?i)commit|sha-?\d|md5|hash|digest|checksum|revision|fingerprint|revert|merge|\bid\b")
_COMMIT_AND_SUBJECT = re.compile(rb"(?:  |\w )[0-9a-f]{7} [A-Z\[]|  [0-9a-f]{7} \w")
_RESOURCE_NAME = re.compile(r"[a-z][a-z\d]*(?:[-._](?:[a-z]+\d?|v?\d{1,4}|[a-z\d]{5}|[a-z\d]{8,10}))+")
_REFERS = re.compile(
    r"(?i:(?:existing|pull|tls|cert|certificate|external|k8s|kubernetes|from|cred|config)\w*?[_-]?secrets?(?:[_-]?key)?)$"
    r"|[pP]asswordSecret(?:Key)?$|secretKeys\.|[sS]ecret\w*PasswordKey$"
)
_MANAGES_SECRETS = re.compile(rb"\b(?:gcloud|kubectl|oc|docker|podman|flux) ")
_LETTERS = re.compile(r"[^\W\d_]+(?:[ '’-][^\W\d_]+)*")
_MESSAGE = re.compile(rb"""(?:[:=] ?["']|">|: )(?:[A-Z]|[\xc3-\xf4])[^\s"'<]*(?: [^\s"'<]+){1,20}""")
_STATUS = re.compile(r"(?i)(?:[a-z]+(?:ed|ing|found)|done|ok|exists?|timeout|forbidden|saved)[.!]*")
_CLASS_OF_SECRETS = re.compile(r"[A-Z]{1,2}[a-z]+\d(?:Token|Auth|Credentials?)|V\d(?:[A-Z][a-z]{2,})+")
_CLASS_NAME = re.compile(r"[a-z]*(?:(?:[A-Z]{1,4}[a-z]{3,}|In|To|Of|Is|By|On|Id|Key)\d{0,3}){3,}")
_NUMBERED = re.compile(r"[a-z-]+-\d{1,6}")
_CAMEL_CASE = re.compile(r"[a-z]{3,}(?:[A-Z][a-z]{3,}|Of|To|By|In){2,}(?:[A-Z]{1,4}\d{1,3})?(?:[A-Z][a-z]{3,})*")
_IN_TAG = re.compile(rb"<[\w.]+\s[^<>]*\Z")
_ENTRY_FIELD = re.compile(rb"""(?i)\b(?:value|label|title|text|children|size|etag|doc_count)["']? ?[:=]""")
_CALL = re.compile(r"[a-z_]{3,}(?:\.[a-z_]+)*\([a-z_.]*\)")
_FOREIGN_WORDS = (*LATIN_WORDS, *OTHER_WORDS)
_LONG_FOREIGN_WORDS = tuple(word for word in _FOREIGN_WORDS if len(word) >= 8)
_WORDS = (Form.WORD, Form.PHRASE)
_RANDOM = (Form.LONG_TOKEN, Form.RANDOM)


def doubts_about(candidate: Candidate, form: Form, text: bytes) -> Iterator[str]:
    """One at a time, since the first often settles the matter."""
    value, start = candidate.value.text, candidate.value.start
    if len(value) > LONG:
        return
    if not candidate.may_be_words and _is_word_of_code(candidate, form):
        yield "doubt.word-among-code"
    if candidate.place in (Place.SENTENCE, Place.NEARBY) and CODE_IN_PROSE.fullmatch(value):
        yield "doubt.code-in-sentence"
    elif candidate.place is Place.SENTENCE and not candidate.may_be_words and not _stands_out(candidate, form):
        yield "doubt.common-in-sentence"
    if is_stand_in(value) and not (candidate.grade is Grade.PASSWORD and _REPEATED_DIGIT.fullmatch(value)):
        yield "doubt.stand-in"
    if (look := _LOOK.match(value)) and look.lastgroup:
        yield f"doubt.{look.lastgroup.replace('_', '-')}"
    if _is_identifier(candidate):
        yield "doubt.identifier"
    if candidate.place is Place.OUTPUT and _STATUS.fullmatch(value):
        yield "doubt.status"
    if form in _WORDS and _names_something(value, candidate.name):
        yield "doubt.names-something"
    if _RESOURCE_NAME.fullmatch(value) and _is_named_as_resource(candidate, text):
        yield "doubt.names-a-secret"
    if _is_translation(candidate, text):
        yield "doubt.translation"
    if text[start - 1 : start] == b":" and _REFERENCE_BEFORE.search(text_before(text, start)):
        yield "doubt.inside-reference"
    if not look and _HASH.fullmatch(value) and _is_among_hashes(candidate, text):
        yield "doubt.digest"
    if is_bare_key(candidate) and _is_key_of_entry(candidate, text):
        yield "doubt.entry-key"
    if value == "tiger" and b"scott" in text[max(0, start - 200) : start + 200]:
        yield "doubt.sample-login"


def _stands_out(candidate: Candidate, form: Form) -> bool:
    """Whether this could not be the sentence's next word."""
    word = candidate.value.text
    if word.isdigit():
        return candidate.grade is Grade.PASSWORD or candidate.name.lower() == "pin"
    if candidate.grade < Grade.CLEAR:
        return len(word) >= 12 and form in _RANDOM
    return len(word) >= 5 and (
        form in (*_RANDOM, Form.PHRASE) or is_mixed(word.rstrip("!*")) or re.search(r"[a-z][A-Z].*!$", word) is not None
    )


def _is_identifier(candidate: Candidate) -> bool:
    """A name of code with a digit in it, which makes it look random. The looser its place, the less it takes."""
    value = candidate.value.text
    if candidate.grade < Grade.CLEAR and is_class_name(value):
        return True
    if candidate.place is Place.NEARBY:
        return 2 * sum(len(word) for word in split_words(value) if len(word) > 3 and is_wordy(word)) > len(value) + 2
    if candidate.place is Place.OUTPUT:
        return bool(_CLASS_NAME.fullmatch(value) or _CALL.fullmatch(value))
    *owners, last = split_words(candidate.name) or [""]
    if last == "key" and owners and candidate.grade < Grade.CLEAR:
        # The key of a thing: `hostKey: host-191`, `unitKey="heightAboveWGS84Units"`.
        is_numbered = _NUMBERED.fullmatch(value) and owners[-1] in value
        if is_numbered or _CAMEL_CASE.fullmatch(value):
            return True
    return candidate.grade < Grade.PASSWORD and _CLASS_OF_SECRETS.fullmatch(value) is not None


def _is_key_of_entry(candidate: Candidate, text: bytes) -> bool:
    start, end = candidate.value.start, candidate.value.end
    record = text[max(0, start - 160) : start].rpartition(b"{")[2] + text[end : end + 160].partition(b"}")[0]
    return bool(_IN_TAG.search(text_before(text, start)) or _ENTRY_FIELD.search(record))


def _is_among_hashes(candidate: Candidate, text: bytes) -> bool:
    if LOCK_FILE in candidate.source:
        return True
    start, end = candidate.value.start, candidate.value.end
    if candidate.place in (Place.SENTENCE, Place.NEARBY) and _COMMIT_AND_SUBJECT.match(text, max(0, start - 2)):
        return True
    return candidate.place is Place.NEARBY and bool(_SPEAKS_OF_HASHES.search(text, max(0, start - 160), end + 40))


def _is_word_of_code(candidate: Candidate, form: Form) -> bool:
    if form in _WORDS:
        return form is Form.WORD or candidate.grade < Grade.PASSWORD
    if candidate.place is Place.CELL and candidate.grade is Grade.PASSWORD and "_" in candidate.value.text:
        return False
    return form in (Form.ODD, Form.MIXED) and _is_numbered_name(candidate.value.text)


def _is_named_as_resource(candidate: Candidate, text: bytes) -> bool:
    """`existingSecret`, Compose's `secrets` and kubectl's column SECRET hold the names of secrets."""
    name = candidate.name
    if candidate.place is Place.OUTPUT:
        return False
    if name == "secrets" or (candidate.place is Place.CELL and name.lower() in ("secret", "secrets")):
        return True
    if name.lower() == "secret" and _MANAGES_SECRETS.search(text_before(text, candidate.value.start)):
        return True
    if name == "secret" and re.search(r"\b(?:tls|certs?|creds|credentials|pull)\b", candidate.value.text):
        return True
    is_entry = name == "secretKey" and candidate.value.text.endswith(("password", "token"))
    return is_entry or _REFERS.search(name) is not None


def _is_translation(candidate: Candidate, text: bytes) -> bool:
    """A label in some language: it has the word for a secret in it, or stands among sentences."""
    start, end, written, _ = candidate.value
    value = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), written)
    if not _LETTERS.fullmatch(value):
        return False
    if candidate.place is Place.SENTENCE and value.islower() and candidate.name.lower() in LATIN_WORDS:
        return True
    words = re.split(r"[ '’-]", value)
    if not value[0].isupper() or not all(word.isupper() or word[1:] == word[1:].lower() for word in words):
        return False
    if TRANSLATIONS in candidate.source or any(map(_is_foreign_compound, words)):
        return True
    if len(words) > 1 and words[0].lower() in split_words(candidate.name)[:-1]:
        return True
    above, below = text[max(0, start - 300) : start], text[end : end + 300]
    return b"<string name=" in above[-80:] or len(_MESSAGE.findall(above) + _MESSAGE.findall(below)) >= 2


def _is_foreign_compound(word: str) -> bool:
    """Whether this is, ends in or begins with another language's word for a secret."""
    word = word.lower()
    return word.endswith(_FOREIGN_WORDS) or word.startswith(_LONG_FOREIGN_WORDS)


def _is_numbered_name(value: str) -> bool:
    """`password2`, `address_line1`."""
    stem = value[:-1]
    if not (value[-1].isdigit() and stem[-1].isalpha() and stem[0].islower() and is_wordy(stem)):
        return False
    return "_" in stem or all(word in ("new", "old") or is_keyword(word) for word in split_words(stem))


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
    keywords = {word for word in words if is_keyword(word)} - {"pepper", "salt", "seed", "cookie"}
    # People do choose `super-secret-key`, while `vendor_api_key` is a name.
    return bool(keywords) and (is_label or "test" in words or not keywords & {"secret", "password", "pass", "pw"})
