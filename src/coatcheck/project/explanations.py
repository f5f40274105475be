"""Why each secret of a text is masked, and why other candidates are not."""

from collections.abc import Sequence
from dataclasses import dataclass

from coatcheck.detect.context.scorer import THRESHOLD, Verdict
from coatcheck.detect.detector import Detector
from coatcheck.detect.labels import CONTEXT_RULE
from coatcheck.model.findings import PERSONAL_KINDS, Detection, Encoding
from coatcheck.model.text import to_bytes, to_text
from coatcheck.project.texts import Finding


@dataclass(frozen=True, slots=True)
class Explanation:
    """The reasons for one finding, or against one candidate. It holds nothing of the text."""

    reason: str
    score: int | None = None
    """Only what context suggests has one."""
    threshold: int | None = None
    evidence: dict[str, int] | None = None


class Explainer:
    """Why the rules took or passed over what stands in one text. `producer` is what `Texts.scan` was given."""

    def __init__(self, detector: Detector, text: str, producer: str) -> None:
        self._text, self._data = text, to_bytes(text)
        self._verdicts = detector.explain(self._data, producer)
        self._detections = detector.scan(self._data, produced_by=producer)

    def of(self, finding: Finding) -> Explanation:
        start, end = self._in_bytes(finding.start), self._in_bytes(finding.end)
        here = [each for each in self._detections if each.start < end and start < each.end]
        detection = next((each for each in here if each.rule == finding.rule), None)
        if detection is None:
            return Explanation("a known value")
        verdicts = (each for each in self._verdicts if each.is_secret and each.start == detection.start)
        if detection.rule.startswith(CONTEXT_RULE) and (verdict := next(verdicts, None)):
            return _scored("its context", verdict)
        return Explanation(_reason_for(detection))

    def passed_over(self, line: int, findings: Sequence[Finding]) -> list[tuple[Finding, Explanation]]:
        """The candidates that begin on a line and are not masked. They have no type."""
        lines = self._text.split("\n")
        first = sum(len(each) + 1 for each in lines[: line - 1])
        low = self._in_bytes(first)
        high = low + len(to_bytes("".join(lines[line - 1 : line])))
        passed = []
        for verdict in (each for each in self._verdicts if low <= each.start < high):
            start, end = (first + len(to_text(self._data[low:edge])) for edge in (verdict.start, verdict.end))
            if not any(each.start < end and start < each.end for each in findings):
                reason = "allowed, too short or of a type that is off" if verdict.is_secret else "too little evidence"
                place = Finding("", CONTEXT_RULE + verdict.rule, start, end, line, start - first + 1)
                passed.append((place, _scored(reason, verdict)))
        return passed

    def _in_bytes(self, offset: int) -> int:
        return offset if len(self._text) == len(self._data) else len(to_bytes(self._text[:offset]))


def _scored(reason: str, verdict: Verdict) -> Explanation:
    return Explanation(reason, verdict.score, THRESHOLD, verdict.evidence)


def _reason_for(detection: Detection) -> str:
    if detection.encoding is Encoding.BASE64:
        return "base64 that holds a secret"
    return "the form or label of personal data" if detection.kind in PERSONAL_KINDS else "a rule's pattern"
