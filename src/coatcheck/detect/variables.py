"""Which secrets a variable holds, in a `.env` file or in the environment."""

import re

from coatcheck.detect.detector import Detector
from coatcheck.detect.names import Grade, grade_name, is_sensitive_name
from coatcheck.detect.values import is_random, is_stand_in, is_weak
from coatcheck.model import jsonio
from coatcheck.model.findings import Kind, Secret
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes, to_text

_URL = re.compile(r"[a-zA-Z][\w+.:-]{0,30}://(?P<login>[^/]*@)?[^/?#]*(?P<rest>.*)")
_PATH = re.compile(r"(?:~|\.{1,2}|[A-Za-z]:)?[/\\][\w .@/\\-]*")
_FILE_NAME = re.compile(r"[\w./-]+\.(?:json|pem|key|crt|p8|p12|pfx|jks|txt|ya?ml|sock)")
_PORT = re.compile(r"\d{1,5}")
_EXPANSION = re.compile(r"\$\{[\w:-]*\}?")
_DOLLAR_WORD = re.compile(r"\$[a-z]+[A-Z]\w*")
_MEMBER = re.compile(r'"([\w.-]+)"\s*:\s*("(?:[^"\\]|\\.)*+")')


def secrets_in_variable(name: str, value: str, source: str, detector: Detector, settings: Settings) -> list[Secret]:
    """The value itself if its name is sensitive, and any certain secret inside it. All are labelled with the name."""
    if len(value) < settings.min_value_length:
        return []
    kinds: dict[str, str] = {}
    members = _members(value)
    for key, text in [(name, value), *members]:
        if Kind.ENV_VAR_SECRET not in settings.disable_types and _is_secret(key, text, settings):
            kinds[text] = Kind.ENV_VAR_SECRET
    for text in [value, *(text for _, text in members if text not in value)]:
        data = to_bytes(text)
        for finding in detector.scan(data, shaped_only=True):
            # The decoded value comes first. Where a URL's percent sign is meant as it stands, the other is right.
            for reading in filter(None, (finding.value, to_text(data[finding.start : finding.end]))):
                kinds[reading] = finding.kind
    return [
        Secret(text, name, kind, source, weak=is_weak(text))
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


def _is_secret(name: str, value: str, settings: Settings) -> bool:
    if not is_sensitive_name(name, settings.secret_names) or _only_stands_in(value):
        return False
    grade = grade_name(name, settings.secret_names)
    if url := _URL.fullmatch(value):
        return is_random(url["rest"] + (url["login"] or "").partition(":")[0])
    if _FILE_NAME.fullmatch(value):
        return False
    if _PATH.fullmatch(value):
        return _only_starts_like_path(value, grade)
    return grade >= Grade.CLEAR or not _PORT.fullmatch(value)


def _only_stands_in(value: str) -> bool:
    """A password may hold `${` or start with `$` by chance, and many loaders leave that as it is."""
    if not is_stand_in(value):
        return False
    rest = _EXPANSION.sub("", value)
    return not _DOLLAR_WORD.fullmatch(value) and (is_stand_in(rest) or is_weak(rest) or "://" in rest)


def _only_starts_like_path(value: str, grade: Grade) -> bool:
    """One base64 key in 64 starts with a slash."""
    folders = value.split("/")[1:]
    if len(folders) == 1 and grade >= Grade.CLEAR:
        return not is_weak(folders[0])
    return len(folders) > 0 and value.replace("/", "").isalnum() and not value.islower() and _is_noise(folders)


def _is_noise(folders: list[str]) -> bool:
    return not (len(folders[0]) > 2 and folders[0][1:].islower() and is_weak(folders[0])) and any(
        map(is_random, folders)
    )
