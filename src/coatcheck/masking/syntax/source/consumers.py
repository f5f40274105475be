"""The calls that read a string as more than data: a command, a pattern, a replacement, a format, a file's text."""

import re
from dataclasses import dataclass

from coatcheck.masking.syntax import patterns
from coatcheck.masking.syntax.files.names import syntax_of_file
from coatcheck.masking.syntax.layers import Layer
from coatcheck.masking.syntax.reader import Syntax


@dataclass(frozen=True, slots=True, repr=False)
class CallArgument:
    callee: str
    """The source before the call's parenthesis."""
    position: int
    arguments: list[str]
    """The source of each."""


@dataclass(frozen=True, slots=True)
class _Consumer:
    callee: str
    """A pattern for the end of the callee."""
    position: int
    reads: Syntax | Layer
    needs: str = ""
    """A pattern that the other arguments must hold."""


_SUBPROCESS = r"\b(?:run|call|check_call|check_output|Popen)"
_MORE = r"\S"
_REGEX, _PERCENT, _BRACES = patterns.PERL, patterns.PERCENT_FORMAT, patterns.BRACE_FORMAT
_JVM = [
    _Consumer(r"(?:String\.format|\.printf|out\.format)", 0, _PERCENT),
    _Consumer(r"(?:Pattern\.(?:compile|matches)|\.matches|\.replace(?:All|First)|\bRegex)", 0, _REGEX),
    _Consumer(r"\.replace(?:All|First)", 1, patterns.JAVA_REPLACEMENT),
]
_CONSUMERS = {
    "Python": [
        _Consumer(
            r"\b(?:system|popen|getoutput|getstatusoutput|create_subprocess_shell|exec_command)", 0, Syntax.SHELL
        ),
        _Consumer(r"\bshlex\.split", 0, Syntax.SHELL),
        _Consumer(_SUBPROCESS, 0, Syntax.SHELL, r"shell\s*=\s*True"),
        _Consumer(r"(?<![\w.])(?:exec|eval)", 0, Syntax.PYTHON),
        _Consumer(r"\bre\.(?:compile|search|match|fullmatch|findall|finditer|subn?|split)", 0, _REGEX),
        _Consumer(r"\bre\.subn?", 1, patterns.BACKSLASH_REPLACEMENT),
        _Consumer(r"(?<!\bre)\.subn?", 0, patterns.BACKSLASH_REPLACEMENT, _MORE),
        _Consumer(r"\b(?:logging|logger|log)\.(?:debug|info|warning|error|exception)", 0, _PERCENT, _MORE),
    ],
    "JavaScript": [
        _Consumer(r"(?:\bexecSync|(?<![\w.])exec(?:Async)?|(?:child_process|\bcp)\W*\.exec)", 0, Syntax.SHELL),
        _Consumer(r"\bspawn(?:Sync)?", 0, Syntax.SHELL, r"shell\s*:\s*true"),
        _Consumer(r"(?<![\w.])eval", 0, Syntax.JAVASCRIPT),
        _Consumer(r"(?:\bRegExp|\.match(?:All)?)", 0, _REGEX),
        _Consumer(r"\.replace(?:All)?", 1, patterns.DOLLAR_REPLACEMENT),
        _Consumer(r"(?:console\.(?:log|error|warn|info)|util\.format)", 0, _PERCENT, _MORE),
    ],
    "Go": [
        _Consumer(r"\.(?:Printf|Sprintf|Errorf|Fatalf|Panicf|Logf|Infof|Debugf)", 0, _PERCENT),
        _Consumer(r"\.Fprintf", 1, _PERCENT),
        _Consumer(r"regexp\.(?:MustCompile|Compile|MatchString)", 0, _REGEX),
        _Consumer(r"\.ReplaceAllString", 1, patterns.DOLLAR_REPLACEMENT),
    ],
    "Rust": [
        _Consumer(r"\b(?:e?print(?:ln)?|format|panic|info|warn|error|debug|anyhow|bail)!", 0, _BRACES),
        _Consumer(r"\bwrite(?:ln)?!", 1, _BRACES),
        _Consumer(r"\bRegex::new", 0, _REGEX),
    ],
    "Java": [*_JVM, _Consumer(r"\.split", 0, _REGEX)],
    "Kotlin": _JVM,
    "C": [
        _Consumer(r"\b(?:system|popen)", 0, Syntax.SHELL),
        _Consumer(r"\bprintf", 0, _PERCENT),
        _Consumer(r"\b(?:f|s|d|as)printf", 1, _PERCENT),
        _Consumer(r"\bsnprintf", 2, _PERCENT),
    ],
    "C#": [
        _Consumer(r"(?:[sS]tring\.Format|\.AppendFormat|Console\.Write(?:Line)?)", 0, _BRACES, _MORE),
        _Consumer(r"new Regex", 0, _REGEX),
        _Consumer(r"Regex\.(?:IsMatch|Match|Matches|Replace|Split)", 1, _REGEX),
        _Consumer(r"Regex\.Replace", 2, patterns.DOLLAR_REPLACEMENT),
    ],
    "Ruby": [
        _Consumer(r"\b(?:system|exec|spawn|popen\d?|capture[23]e?|sh)", 0, Syntax.SHELL, r"\A\Z"),
        _Consumer(r"\b(?:s?printf|format)", 0, _PERCENT),
        _Consumer(r"Regexp\.new", 0, _REGEX),
        _Consumer(r"\bg?sub!?", 1, patterns.BACKSLASH_REPLACEMENT),
    ],
    "PHP": [
        _Consumer(r"(?<![\w>:])(?:system|exec|shell_exec|passthru|popen)", 0, Syntax.SHELL),
        _Consumer(r"\bs?printf", 0, _PERCENT),
        _Consumer(r"\bfprintf", 1, _PERCENT),
        _Consumer(r"\bpreg_\w+", 0, Syntax.OTHER_CODE),
        _Consumer(r"\bpreg_replace", 1, patterns.JAVA_REPLACEMENT),
    ],
}
_FORMATS_AFTER = {
    "Python": {r"\s*%": _PERCENT, r"\s*\.format(?:_map)?\(": _BRACES},
    "Ruby": {r"\s*%": _PERCENT},
    "Java": {r"\s*\.formatted\(": _PERCENT},
    "Kotlin": {r"\s*\.format\(": _PERCENT},
}
_SHELL_BEFORE = re.compile(r"""sh["'][\s,)\[]*(?:\.arg\()?["']-\w*c["'][\s,)]*(?:\.arg\()?\Z""")
_NAME = r"""["']([^"'\n]+)["']"""
_WRITES_TO_CALLEE = re.compile(rf"\b(?:open|Path)\(\s*{_NAME}[^()]*\)\s*\.write(?:_text)?\Z")
_WRITES_TO_FIRST = re.compile(r"(?:(?:write|append)File(?:Sync)?|file_put_contents|File\.write|WriteAllText)\Z")
_WRITES_TO_VARIABLE = re.compile(r"(\w+)\.write(?:_text)?\Z")


def consumer_of(language: str, argument: CallArgument) -> Syntax | Layer | None:
    """What the callee reads the argument as. A layer is that of a pattern, a replacement or a format."""
    others = " ".join(each for at, each in enumerate(argument.arguments) if at != argument.position)
    for consumer in _CONSUMERS.get(language, ()):
        is_callee = consumer.position == argument.position and re.search(rf"{consumer.callee}\Z", argument.callee)
        if is_callee and re.search(consumer.needs, others):
            return consumer.reads
    return None


def format_after(language: str, following: str) -> Layer | None:
    """The layer of a format, if the source that follows a string makes it one."""
    return next((layer for sign, layer in _FORMATS_AFTER.get(language, {}).items() if re.match(sign, following)), None)


def takes_argv(argument: CallArgument) -> bool:
    return argument.position == 0 and bool(re.search(rf"{_SUBPROCESS}\Z", argument.callee))


def follows_shell(before: str) -> bool:
    """Whether a string is the one after `"sh", "-c"` in a program's arguments."""
    return bool(_SHELL_BEFORE.search(before))


def file_written_by(argument: CallArgument, program: str) -> str | None:
    named = None
    if argument.position == 1 and _WRITES_TO_FIRST.search(argument.callee):
        named = re.fullmatch(_NAME, argument.arguments[0])
    elif argument.position == 0:
        named = _WRITES_TO_CALLEE.search(argument.callee)
        if variable := _WRITES_TO_VARIABLE.search(argument.callee):
            opened = rf"open\(\s*{_NAME}[^\n]*\bas {variable[1]}\b|\b{variable[1]} = [\w.]*(?:open|Path)\(\s*{_NAME}"
            files = {first or second for first, second in re.findall(opened, program)}
            return files.pop() if len(files) == 1 else None
    return named[1] if named else None


def file_edited_by(argument: CallArgument, program: str) -> str | None:
    """For the new text of `str.replace`, in a program that reads and writes one file."""
    if argument.position != 1 or not argument.callee.endswith(".replace") or ".write" not in program:
        return None
    files = {name for name in re.findall(r"""["']([\w./~-]+)["']""", program) if syntax_of_file(name)}
    return files.pop() if len(files) == 1 and ".read" in program else None
