"""Scanning, masking and restoring plain texts, outside any request."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from coatcheck.masking.masker import Passage, Use
from coatcheck.masking.text_restorer import TextRestorer
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.sessions import named_session_id
from coatcheck.project.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Finding:
    """Where a secret is. It holds no value."""

    type: str
    rule: str
    start: int
    """`text[start:end]` is the secret."""
    end: int
    line: int
    """Lines and columns count from 1."""
    column: int


class Texts:
    """Plain texts in one named session of the workspace's project."""

    def __init__(self, workspace: Workspace, session: str | None = None) -> None:
        self._workspace = workspace
        self._scope = named_session_id(workspace.project, session or "")

    def scan(self, text: str, producer: str = "") -> list[Finding]:
        """`producer` is the command that gave the text, if that is known."""
        findings, line, line_start, counted = [], 1, 0, 0
        masker = self._workspace.protection.masker(self._scope, Use.SCAN)
        for span in masker.locate([Passage(text, producer=producer)]).get(0, []):
            line += text.count("\n", counted, span.start)
            line_start = max(line_start, text.rfind("\n", counted, span.start) + 1)
            counted, secret = span.start, span.spelling.secret
            findings.append(
                Finding(str(secret.kind), secret.rule, span.start, span.end, line, counted - line_start + 1)
            )
        return findings

    def mask(self, texts: Sequence[str], producers: Sequence[str] = ()) -> list[str]:
        passages = [Passage(text, producer=each) for text, each in zip_longest(texts, producers, fillvalue="")]
        masked = self._workspace.protection.masker(self._scope).mask(passages)
        if masked.rules_only:
            self._workspace.notify("the name-finding model failed, so rules alone were used")
        return [masked.changed.get(at, text) for at, text in enumerate(texts)]

    def restore(self, text: str) -> str:
        if self._workspace.settings.one_way:
            raise CoatcheckError("nothing is restored while one_way is set")
        issued = self._workspace.protection.knowledge.scope(self._scope).issued
        if unknown := len(issued.find_broken(text, issued.find(text))):
            self._workspace.notify(f"left {unknown} placeholder(s) that this session was not issued")
        return TextRestorer(issued, one_way=False).restore(text)
