"""Secrets that are known by their shape."""

import re2

from coatcheck.model.findings import Finding, Kind

_SHAPES = [
    (Kind.AWS_CREDENTIALS, "aws-access-key", rb"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    (Kind.API_KEY, "github-token", rb"\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})"),
    (Kind.API_KEY, "anthropic-key", rb"\b(sk-ant-[\w-]{20,})"),
    (Kind.API_KEY, "openai-key", rb"\b(sk-(?:proj-[\w-]{20,}|[A-Za-z0-9]{32,}))"),
    (Kind.API_KEY, "stripe-key", rb"\b([sr]k_(?:live|test)_[A-Za-z0-9]{16,})"),
    (Kind.API_KEY, "slack-token", rb"\b(xox[abprs]-[A-Za-z0-9-]{20,})"),
    (Kind.API_KEY, "google-api-key", rb"\b(AIza[\w-]{35})"),
    (Kind.JWT, "jwt", rb"\b(eyJ[\w-]{10,}\.eyJ[\w-]{5,}\.[\w-]*)"),
    (Kind.CONNECTION_STRING, "url-password", rb"://[\w.%+-]*:([^\s/@${<]+)@\w"),
    (Kind.PRIVATE_KEY, "private-key", rb"(-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=]{40,}-----END [A-Z ]*-----)"),
]


class ShapeFinder:
    def __init__(self) -> None:
        self._pattern = re2.compile(b"|".join(pattern for _, _, pattern in _SHAPES))

    def find(self, text: bytes) -> list[Finding]:
        findings = []
        for match in self._pattern.finditer(text):
            kind, rule, _ = _SHAPES[match.lastindex - 1]
            start, end = match.span(match.lastindex)
            findings.append(Finding(start, end, kind, rule, rule.upper().replace("-", "_"), certain=True))
        return findings
