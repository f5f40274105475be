"""What a command line says about the values that it prints: `op read op://prod/db/password` prints a password."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from coatcheck.detect.names import Grade, grade_name, is_about_a_secret

_PROGRAMS = tomllib.loads(files(__package__).joinpath("sources.toml").read_text(encoding="utf-8"))
_PRINTS_SECRETS, _LISTING, _DIGEST = (
    re.compile(rf"(?<![\w-])(?:{'|'.join(_PROGRAMS[kind])})(?![\w-])")
    for kind in ("prints-secrets", "listing", "digest")
)
_HARMLESS = re.compile(rf"(?:sudo )?(?:{'|'.join(_PROGRAMS['harmless'])})(?!\S)")
_SOURCE_CODE = re.compile(rf"\.(?:{'|'.join(_PROGRAMS['other-files'].split())})$")

LOCK_FILE, TRANSLATIONS = "source.lock-file", "source.translations"
_FILE_KINDS = {LOCK_FILE: re.compile(_PROGRAMS["lock-files"]), TRANSLATIONS: re.compile(_PROGRAMS["translations"])}
_PATH = re.compile(r"(?<![\w./-])[\w/-]*+\.[\w./-]*[a-z]")
_PUBLIC_FILE = re.compile(r"\w[/\\](?:[\w.-]*[_.-])?(?:user(?:name)?|host|port|name(?:space)?|crt|pub|md|README)(?!\S)")
_LONGEST_COMMAND = 4096
_WORD = re.compile(r"""&&|\|\||[;|\n]|\d?>+ ?\S+|(?:[^\s;|&"'>]|"(?:[^"\\]|\\.)*+"|'[^']*+')++""")
_RUNS_A_SCRIPT = re.compile(r"(?:\b(?:ba|z)?sh -\w*c|\bssh .*|-Command|--command)$")
_HEREDOC = re.compile(
    r"""(?m)^(?P<head>.*?)(?<!<)<<-? ?["']?(?P<mark>\w++)["']?(?P<rest>.*)"""
    r"""(?P<body>(?:\n.*+)*?)(?:\n\t*+(?P=mark)$|\Z)"""
)
_SELECTS = re.compile(r"(?:--?(?:fields?|query|format|raw|extract)|(?:-o=?|--output=)?(?:jsonpath|go-template))(?:=|$)")
# An option's value that goes into a program: a header, a login, a message, an account's place.
_TAKES_INPUT = re.compile(r"-[HumUn]|--(?:header|user|message|namespace|profile|context|data\S*|pass\w*|token|api-key)")
# What has a secret's name and is not printed: a file that a program is set up with, and the system's own names.
_NOT_PRINTED = re.compile(
    r"(?:(?<=\bssh )|(?<=\bscp ))-i \S+|--(?:env-file|kubeconfig|cacert)[ =]\S+|-var-file=\S+|--key \S+\.(?:key|pem)\b"
    r"|\b[A-Z_]*(?:CONFIG|_FILE|CREDENTIALS)=[\w./~-]+(?= +[a-z])|\$\{?(?:OLD)?PWD\b\}?|/etc/passwd\b|\$\{\w+:?\+\w*\}"
)
_PRINTED = re.compile(r"(?is)\b(?:select|print\w*|puts|console\.log|echo)\b(.{1,200}?)(?:\bfrom\b|;|$)")
# What sed or awk looks for and then leaves out, and the row whose value a query asks for.
_LOOKED_UP = re.compile(
    r"""\bs[/|#](?:\^|\.\*)?([\w.-]{1,60})[^/|#]{0,40}[/|#](?:\\1)?[/|#]p\b"""
    r"""|/\^?([\w.-]{1,60})[^/]{0,10}/ ?\{ ?print \$(?:[2-9]|NF)"""
    r"""|(?i:\bselect \w{0,20}value from [^;]{1,100}? ?= ?)['"]([\w.-]{1,60})"""
)
_QUOTED_PHRASE = re.compile(r"""(?<!\S)(["'])(?:(?!\1)[^|])* (?:(?!\1)[^|])*\1""")
_NAME = re.compile(r"[^\W\d][\w.-]*")
_EXTENSION = re.compile(r"\.(?:txt|json|ya?ml|enc|gpg|age|b64|dat|sh|ps1|value|result)$")
_DESCRIBES = re.compile(r"(?i)etag|uid$|created|updated|stamp|hash|accessor|revision|tenant|subscription|pid$|href")
_SCRIPT = re.compile(r"\./[\w-]+$|.*\.(?:sh|ps1)$")
_PASSES_ON = frozenset({"", "value", "data", "parameter", "result", "text", "tsv", "json", "payload", "items"})


class Source(NamedTuple):
    """The command behind an output, as evidence."""

    name: str
    """What it asks for, if that has a name."""
    grade: Grade
    features: tuple[str, ...]


@lru_cache(maxsize=256)
def file_features(command: str) -> tuple[str, ...]:
    """What kind of file the command reads, if all that it names are of one kind."""
    paths = _PATH.findall(command[:_LONGEST_COMMAND])
    return tuple(feature for feature, kind in _FILE_KINDS.items() if paths and all(map(kind.search, paths)))


@lru_cache(maxsize=256)
def source_of(command: str, extra_names: tuple[str, ...]) -> Source | None:
    """None if nothing in the command suggests a secret. Of several commands on a line, the most telling counts."""
    line = _NOT_PRINTED.sub("", _HEREDOC.sub(_as_argument, command[:_LONGEST_COMMAND]))
    sources = filter(None, (_source_of(stages, extra_names) for stages in _pipelines(line)))
    return max(sources, key=_clarity, default=None)


def only_describes(field: str) -> bool:
    """Whether this field of a secret's record says something about it, and is not the secret."""
    return is_about_a_secret(field) or _DESCRIBES.search(field) is not None


def _as_argument(heredoc: re.Match[str]) -> str:
    """Only a shell's here-document holds commands. Another program's is a script, and a file's is only text."""
    if re.search(r"\b(?:(?:ba|z)?sh|ssh)\b", heredoc["head"]):
        return heredoc[0]
    is_text = re.search(r"\b(?:cat|tee)\b[^;&|]*$", heredoc["head"])
    script = "" if is_text else heredoc["body"].replace("'", '"').replace("\n", "; ")
    return f"{heredoc['head']} '{script} '{heredoc['rest']}"


def _clarity(source: Source) -> tuple[bool, int]:
    return set(source.features) <= {"source.prints-secrets"}, source.grade + 2 * len(source.features)


def _pipelines(command: str) -> list[list[list[str]]]:
    """Each pipeline's stages and their words, with those of a quoted script or a substitution."""
    pipelines: list[list[list[str]]] = [[[]]]
    nested = []
    for word in _WORD.findall(command.replace("\\\n", " ")):
        stage = pipelines[-1][-1]
        if word in ("&&", "||", ";", "\n"):
            pipelines.append([[]])
        elif word == "|":
            pipelines[-1].append([])
        elif word[0] in "\"'" and " " in word and _RUNS_A_SCRIPT.search(" ".join(stage[-8:])):
            nested += _pipelines(word[1:-1])
        elif re.match(r"1?>+ ?(?![&>]|/dev/(?:std|tty))", word):
            # What goes to a file is not printed.
            pipelines[-1] = [[]]
        elif not re.match(r"\d?>", word):
            stage.append(word)
    return pipelines + nested


def _source_of(stages: list[list[str]], extra_names: tuple[str, ...]) -> Source | None:
    line = " | ".join(" ".join(words) for words in stages)
    # What a substitution gives may be put into a variable, and printed later.
    if _HARMLESS.match(" ".join(stages[-1])) and "$(" not in line and "`" not in line:
        return None
    names, fields = [], []
    for words in stages:
        names += _asked_for(words)
        fields += _fields(words)
    names += ("".join(groups) for groups in _LOOKED_UP.findall(line))
    # In a secret's address, the last part is the field.
    fields += re.findall(r"op://[^/]+/[^\"']*/([\w-]+)", line)
    grade, name = max(((grade_name(each, extra_names), each) for each in names + fields), default=(Grade.NONE, ""))
    # Source code in a folder named `secrets` is only about them.
    without_code = " ".join(word for word in line.split(" ") if not _SOURCE_CODE.search(word.rstrip("\"'")))
    features = ["source.prints-secrets"] if _PRINTS_SECRETS.search(without_code) else []
    if not grade and not features:
        return None
    selects_secret = any(grade_name(field, extra_names) for field in fields)
    is_public_file = grade < Grade.CLEAR and _PUBLIC_FILE.search(line)
    if not selects_secret and (is_public_file or (fields and only_describes(fields[-1]))):
        features.append("source.other-field")
    elif not selects_secret and (_LISTING.search(_QUOTED_PHRASE.sub("", line)) or _searches_for(name, stages[-1])):
        features.append("source.listing")
    elif _DIGEST.search(line) and not re.search("/dev/u?random|openssl rand", line):
        features.append("source.digest")
    if any(_SCRIPT.match(word) and name in word for words in stages for word in words[:2]):
        # A script that is named after a password may well print something else.
        grade = min(grade, Grade.POSSIBLE)
    return Source(name if grade else "secret", grade, tuple(features))


def _searches_for(name: str, words: list[str]) -> bool:
    """`grep password` prints whole lines, which hold the name and more."""
    options = "".join(word for word in words if re.match(r"-[a-zA-Z]", word))
    pattern = next((word for word in words[1:] if not word.startswith("-")), "")
    return words[:1] in (["grep"], ["rg"]) and "o" not in options and bool(name) and name in pattern


def _asked_for(words: list[str]) -> list[str]:
    """The names in a command's arguments, apart from those of what it is given: `-H "X-Token: ..."`, `PASSWORD=...`."""
    names: list[str] = []
    prints_variables = not {"echo", "printf", "Write-Output", "Write-Host"}.isdisjoint(words)
    # PowerShell prints a variable that stands alone.
    prints_variables |= len(words) == 1 and words[0].startswith("$")
    for previous, word in zip(["", *words], words, strict=False):
        if _TAKES_INPUT.fullmatch(previous) or ("$" in word and " " not in word and not prints_variables):
            continue
        if " " in word and not prints_variables:
            is_title = len(word) < 40 and re.fullmatch(r"[\w \"'-]+", word) and not _PRINTED.search(word)
            names += [word.strip("\"'")] if is_title else _NAME.findall(" ".join(_PRINTED.findall(word)))
        elif prints_variables:
            names += re.findall(r"\$\{?(?:env:)?(\w+)", word) + _NAME.findall(word) * ("/" in word and " " not in word)
        elif word.startswith("--"):
            names += _last_name(word.partition("=")[2]) if word.startswith(("--name=", "--secret=")) else []
        elif not word.startswith("-") and not re.match(r"[\w.]+=[^\"']", word.strip("\"'")):
            names += _last_name(word)
    return names


def _last_name(word: str) -> list[str]:
    """What a path, an address or a query ends in, unless that is a file of source code or prose."""
    names = _NAME.findall(word.partition("?")[0])
    return [_EXTENSION.sub("", names[-1])] if names and not _SOURCE_CODE.search(names[-1]) else []


def _fields(words: list[str]) -> list[str]:
    """The fields that a command picks out of a record."""
    picked = [word for word in words[1:] if word.lstrip("\"'").startswith(".")] if words[:1] in (["jq"], ["yq"]) else []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if option := _SELECTS.match(word):
            picked.append(word[option.end() :] or following)
    fields = ((re.findall(r"[^\W\d][\w-]*", each.partition("|")[0]) or [""])[-1] for each in picked)
    return [field for field in fields if field.lower() not in _PASSES_ON]
