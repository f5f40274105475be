"""Which secrets a variable holds, in a secret file or in the environment."""

import re
from enum import Enum, auto

from coatcheck.detect.detector import Detector
from coatcheck.detect.doubt import doubtful_secrets, is_only_instruction
from coatcheck.detect.known.weak import is_weak_anywhere
from coatcheck.detect.names import Grade, grade_name
from coatcheck.detect.values import is_random, is_stand_in, is_weak
from coatcheck.model import jsonio
from coatcheck.model.findings import Kind, Secret
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes, to_text

_URL = re.compile(r"[a-zA-Z][\w+.:-]{0,30}://(?P<login>[^/]*@)?[^/?#]*(?P<rest>.*)", re.DOTALL)
_PATH = re.compile(r"(?:~|\$\{?[A-Z_]+\}?|\.{1,2}|[A-Za-z]:)?[/\\][\w .@/\\-]*")
_FILE_NAME = re.compile(r"[\w./-]+\.(?:json|pem|key|crt|p8|p12|pfx|jks|txt|ya?ml|sock)")
_PORT = re.compile(r"\d{1,5}")
_STAND_IN_BY_CHANCE = re.compile(r"\$\{[\w:-]*\}?|(?<=[A-Za-z0-9])(?:\*{3}|\.{3}|\{\{\w*\}\})(?=[A-Za-z0-9])")
_DOLLAR_WORD = re.compile(r"\$[a-z]+[A-Z]\w*")
_WORDS = re.compile(r"[A-Za-z _.-]+")
# No reference or blank has this form, so only a word in it can have made it a stand-in.
_WORDS_AND_SIGNS = re.compile(
    r"(?!ENC\(|.*(?:\.\.|\*{3}|[$%]\(|(?i:xxx|env\.|environ|getenv)))[A-Za-z][\w .,!?@#$%^&*()~+=-]*"
)
_LOGIN = re.compile(r"[\w.@-]+:(?!//)(\S{6,})")
_LIST = re.compile(r"[\w.+/=,; -]+")
_SHORTEST_ITEM = 12
_SHORTEST_UNDER_FAINT_NAME = 20
_MEMBER = re.compile(r'"([\w.-]+)"\s*:\s*("(?:[^"\\]|\\.)*+")')


class Origin(Enum):
    """Where a variable is set, which decides what doubt counts for."""

    SECRET_FILE = auto()
    """Doubt counts for masking, wherever the name is sensitive or the value random."""
    ENVIRONMENT = auto()
    """It is full of random values that are no secrets, so the name must suggest one."""
    EXAMPLE_FILE = auto()
    """Its values are there to be read, so doubt counts against masking."""


def secrets_in_variable(
    name: str, value: str, rule: str, detector: Detector, settings: Settings, origin: Origin = Origin.ENVIRONMENT
) -> list[Secret]:
    """The value itself if it is one, and any certain secret inside it. All are labelled with the name."""
    if len(value) < settings.min_value_length:
        return []
    kinds: dict[str, str] = {}
    decoded: dict[str, str] = {}
    value = value.strip()
    members = _members(value)
    for key, text in [(name, value), *members] if Kind.ENV_VAR_SECRET not in settings.disable_types else ():
        if _is_secret(key, text, settings, origin):
            kinds |= dict.fromkeys([text, *_items(key, text)], Kind.ENV_VAR_SECRET)
        elif origin is not Origin.EXAMPLE_FILE and not _only_stands_in(text, key, origin):
            doubtful = doubtful_secrets(key, text, under_any_name=origin is Origin.SECRET_FILE)
            kinds |= dict.fromkeys(doubtful, Kind.ENV_VAR_SECRET)
    for text in [value, *(text for _, text in members if text not in value)]:
        data = to_bytes(text)
        for finding in detector.scan(data, shaped_only=True):
            # The decoded value comes first. Where a URL's percent sign is meant as it stands, the other is right.
            written = to_text(data[finding.start : finding.end])
            kinds |= dict.fromkeys([finding.value or written, written], finding.kind)
            if finding.value and finding.value != written and len(finding.value) >= settings.min_value_length:
                decoded[written] = finding.value
    return [
        Secret(text, name, kind, rule, is_weak_anywhere(text), decoded.get(text, ""))
        for text, kind in kinds.items()
        if len(text) >= settings.min_value_length
    ]


def _members(value: str) -> list[tuple[str, str]]:
    """The string members of a JSON value, at any depth."""
    members = []
    for key, literal in _MEMBER.findall(value) if value.lstrip().startswith(("{", "[")) else ():
        try:
            members.append((key, jsonio.loads(literal)))
        except ValueError:
            # A loader has already turned its escapes into line breaks.
            members.append((key, literal[1:-1]))
    return members


def _items(name: str, value: str) -> list[str]:
    """The secrets in a value that is more than one: `key1,key2`, `Bearer token`, `user:password`."""
    if grade_name(name) < Grade.CLEAR and (login := _LOGIN.fullmatch(value)) and not is_weak(login[1]):
        return [login[1]]
    items = re.split("[,; ]+", value) if _LIST.fullmatch(value) else []
    return [item for item in items if len(item) >= _SHORTEST_ITEM and is_random(item)]


def _is_secret(name: str, value: str, settings: Settings, origin: Origin) -> bool:
    grade = grade_name(name, settings.secret_names)
    if grade is Grade.NONE or (name in ("PWD", "OLDPWD") and value.startswith("/")):
        return False
    if _only_stands_in(value, name, origin):
        return False
    if grade is Grade.FAINT and not (len(value) >= _SHORTEST_UNDER_FAINT_NAME and is_random(value)):
        return False
    if url := _URL.fullmatch(value):
        return is_random(url["rest"] + (url["login"] or "").partition(":")[0])
    if _FILE_NAME.fullmatch(value):
        return False
    if _PATH.fullmatch(value):
        return _only_starts_like_path(value, grade)
    return grade >= Grade.CLEAR or not _PORT.fullmatch(value)


def _only_stands_in(value: str, name: str, origin: Origin) -> bool:
    if origin is Origin.EXAMPLE_FILE:
        return is_stand_in(value) or is_weak(value) or (bool(_WORDS.fullmatch(value)) and not is_random(value))
    if not is_stand_in(value):
        return False
    if _WORDS_AND_SIGNS.fullmatch(value):
        return is_only_instruction(value, name)
    # A password may hold `${` or `***` or start with `$` by chance, and many loaders leave that as it is.
    rest = _STAND_IN_BY_CHANCE.sub("", value).strip()
    return not _DOLLAR_WORD.fullmatch(value) and (is_stand_in(rest) or is_weak(rest) or "://" in rest)


def _only_starts_like_path(value: str, grade: Grade) -> bool:
    """A password may start with a slash, and one base64 key in 64 does."""
    first, *others = re.split(r"[/\\]", value)[1:]
    if not others:
        return grade >= Grade.CLEAR and not is_weak(first)
    is_folder = len(first) > 2 and first[1:].islower() and is_weak(first)
    return not is_folder and value.replace("/", "").isalnum() and is_random(value)
