"""Every way of finding a secret in a text that needs no memory of earlier texts."""

from coatcheck.detect.shapes import ShapeFinder
from coatcheck.detect.user_patterns import UserPatterns
from coatcheck.model.findings import OFF_BY_DEFAULT, Finding
from coatcheck.model.settings import Settings

DEFAULT_THRESHOLD = 0.5


class Detector:
    """Pure and safe to share between threads. Findings may overlap and come in any order."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._off = {*(OFF_BY_DEFAULT - set(settings.enable_types)), *settings.disable_types}
        self._user_patterns = UserPatterns(settings)
        self._shapes = ShapeFinder()

    def scan(self, text: bytes, *, name: str = "", shaped_only: bool = False) -> list[Finding]:
        """`name` is the JSON key whose whole value is `text`. `shaped_only` leaves out every guess."""
        findings = [*self._shapes.find(text), *self._user_patterns.find(text)]
        return [finding for finding in findings if self._is_wanted(finding)]

    def _is_wanted(self, finding: Finding) -> bool:
        threshold = self._settings.thresholds.get(finding.kind, DEFAULT_THRESHOLD)
        return finding.kind not in self._off and finding.confidence >= threshold
