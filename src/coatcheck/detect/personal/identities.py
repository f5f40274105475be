"""People's names and logins where git and gh print them."""

import re
from dataclasses import dataclass

from coatcheck.detect.personal.rules import Match, Shape
from coatcheck.model.findings import Detection, Kind

_INITIAL = r"[A-Za-z\xc2-\xf4]"
_NAME = rf"{_INITIAL}[\w.'\x80-\xff-]{{0,40}}(?: [\w.'\x80-\xff-]{{1,40}}){{0,5}}"
_FULL_NAME = r"[A-Z\xc3-\xd3][a-z\x80-\xff]+(?: [A-Z\xc3-\xd3][A-Za-z.'\x80-\xff-]+){1,3}"
_LOGIN = r"[A-Za-z0-9][\w-]{0,38}"
_LINE = r"(?m:^)"
_LINE_END = r"\r?(?m:$)"
_ACTIVITY = r"(?:wants to merge \d|opened (?:about|less than|[A-Z][a-z]{2} \d|\d)|commented \xe2\x80\xa2)"
_NOBODY = re.compile(rb"(?i)(?:Not Committed Yet|GitHub|Claude|Codex|opencode|unknown|none|null|[\w-]*\[bot\])(?: |\Z)")


def _somebody(text: bytes, start: int, end: int) -> int | None:
    return None if _NOBODY.match(text[start:end]) or text.startswith(b"[bot]", end) else end


@dataclass(frozen=True, slots=True)
class _People(Shape):
    """gh lists several people on a line, each with a state or a full name in brackets."""

    def read(self, text: bytes, match: Match, findings: list[Detection]) -> int:
        offset = match.start(1)
        for person in re.finditer(
            rb"(?:^|, )([\w-]+)|\((?!Approved|Requested|Commented|Changes|Dism)([^()]+)\)", match[1]
        ):
            start, end = (offset + index for index in person.span(person.lastindex or 0))
            if _somebody(text, start, end):
                findings.append(Detection(start, end, self.kind, self.name, confidence=self.confidence))
        return match.end()


_PLACES = {
    "git-header": rf"\b(?:Author|Commit|Committer|Tagger|From|[A-Z][A-Za-z-]{{2,20}}-[Bb]y): +\"?({_NAME})\"? <",
    "git-object": rf"{_LINE}(?:author|committer|tagger) ({_NAME})(?: <|\r?\n(?:author|committer)-mail)",
    "git-blame": rf"\(({_NAME}) +\d{{4}}-\d\d-\d\d (?:\d\d:\d\d:\d\d [+-]\d{{4}})? *\d+\) ",
    "git-shortlog": rf"{_LINE}({_NAME}) \(\d+\):\r?\n      \S",
    # Numbered lines of a file look the same, so the name must look like one.
    "git-shortlog-summary": rf"{_LINE} +\d+\t({_FULL_NAME})(?: <|{_LINE_END})",
    "git-config": rf"(?:\buser\.name(?:=| +[\"'])|GIT_(?:AUTHOR|COMMITTER)_NAME=[\"']?)({_NAME})",
    "git-config-file": rf"\[user\]\s+(?:email ?=[^\n]{{1,100}}\s+)?name ?= ?\"?({_NAME})",
    "git-merge": rf"Merge pull request #\d+ from ({_LOGIN})/",
    "git-remote": rf"(?:\t|{_LINE}(?:To|From) )(?:git@|https://)?(?:github\.com|gitlab\.com|bitbucket\.org)[:/]({_LOGIN})/",
    "gh-login": rf"\"login\": ?\"({_LOGIN})\"",
    "gh-name": rf"\"(?:login\": ?\"{_LOGIN}\",|(?:author|committer|tagger)\": ?\{{)\s{{0,40}}\"name\": ?\"({_NAME})\"",
    "gh-account": rf"Logged in to \S{{1,100}} (?:account|as) ({_LOGIN})",
    "gh-activity": rf"(?:\xe2\x80\xa2 |{_LINE})({_LOGIN}) {_ACTIVITY}",
}
_ANCHOR = (
    r"(?:Author|Commit|Committer|Tagger|From|-[Bb]y): |(?m:^)(?:author|committer|tagger) | \d{4}-\d\d-\d\d | \(\d+\):"
    r"|\d\t[A-Z\xc3-\xd3]|user\.name|\[user\]|(?:AUTHOR|COMMITTER)_NAME=|Merge pull|git(?:hub|lab)\.com[:/]|bitbucket"
    r'|"(?:login|author|committer|tagger)":|Logged in to|wants to merge| opened | commented '
)

RULES = [
    *(Shape(name, Kind.VCS_IDENTITY, pattern, _somebody, anchor=_ANCHOR) for name, pattern in _PLACES.items()),
    _People(
        "gh-people", Kind.VCS_IDENTITY, rf"{_LINE}(?:author|assignees|reviewers):\t([^\r\n]{{1,300}})", anchor=None
    ),
]
