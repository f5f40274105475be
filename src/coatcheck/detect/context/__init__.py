"""Secrets that are known only by what stands around them.

The sieve finds cues. A reader for each cue proposes candidates, and the judge weighs each value against its name.
"""

import re
from collections.abc import Iterator

from coatcheck.detect.context import calls, commands, files, prose
from coatcheck.detect.context.expressions import narrow
from coatcheck.detect.context.judge import Candidate, Reader, is_secret
from coatcheck.detect.context.literals import span_value
from coatcheck.detect.context.mention import read_mention
from coatcheck.detect.context.named import read_named
from coatcheck.detect.context.sieve import Sieve
from coatcheck.detect.keywords import Hit
from coatcheck.detect.labels import CONTEXT_RULE, label_from
from coatcheck.detect.matching import DeadEnds
from coatcheck.detect.names import Grade, grade_name
from coatcheck.model.findings import Detection, Encoding, Kind
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes

_READERS: list[tuple[str, Reader]] = [
    *calls.READERS,
    *commands.READERS,
    *files.READERS,
    *prose.READERS,
]
_CONFIDENCE = {Grade.FAINT: 0.6, Grade.POSSIBLE: 0.7, Grade.CLEAR: 0.85, Grade.PASSWORD: 0.85}


class ContextFinder:
    def __init__(self, settings: Settings) -> None:
        self._names = settings.secret_names
        # The cue for one of the user's names is the longest literal part of its glob.
        literals = (max(re.split(r"[*?]|\[.*?\]", glob), key=len)[:80] for glob in self._names)
        self._sieve = Sieve([*(cue for cue, _ in _READERS), *filter(None, literals)])
        self.keywords = self._sieve.keywords

    def find(self, text: bytes, hits: list[Hit]) -> list[Detection]:
        """`hits` are those of `keywords`."""
        found: dict[tuple[int, int], Detection] = {}
        name_end, last, dead_ends = 0, range(0), DeadEnds(text)
        for start, end, number in self._sieve.cues(text, hits):
            is_keyword = number >= len(_READERS)
            if start in last or (is_keyword and end <= name_end) or dead_ends.has(number, start):
                continue
            if not is_keyword:
                candidates = _READERS[number][1](text, start, end)
            elif mention := read_mention(text, start, end, self._names):
                name_end = mention.end
                candidates = read_named(text, mention)
            else:
                candidates = []
            findings = list(self._findings(text, candidates))
            for finding in findings:
                found.setdefault((finding.start, finding.end), finding)
                last = range(finding.start, finding.end)
            if not findings:
                dead_ends.add(number, start)
        return list(found.values())

    def find_in_field(self, name: str, text: bytes) -> list[Detection]:
        """The whole text as a secret, if it is one as the value of this key."""
        grade = grade_name(name, self._names)
        content = text.strip() if grade else b""
        if not content or b"\n" in content:
            return []
        start = len(text) - len(text.lstrip())
        value = span_value(text, start, start + len(content))
        return list(self._findings(text, [Candidate(name, grade, value, "field")]))

    def _findings(self, text: bytes, candidates: list[Candidate]) -> Iterator[Detection]:
        for candidate in map(narrow, candidates):
            value = candidate.value
            if not is_secret(candidate):
                continue
            # Oracle's sample login fills the manuals of database libraries.
            if value.text == "tiger" and b"scott" in text[max(0, value.start - 200) : value.end + 200]:
                continue
            is_escaped = to_bytes(value.text) != text[value.start : value.end]
            label = _label(candidate.name)
            yield Detection(
                value.start,
                value.end,
                Kind.ENV_VAR_SECRET if label.isupper() else Kind.CONFIG_SECRET,
                CONTEXT_RULE + candidate.rule,
                label,
                confidence=_CONFIDENCE[candidate.grade],
                value=value.text if is_escaped else None,
                encoding=Encoding.ESCAPED if is_escaped else Encoding.RAW,
            )


def _label(name: str) -> str:
    """`process.env.DB_PASSWORD` is called DB_PASSWORD, while `stripe.key` needs both its parts."""
    last = name.rpartition(".")[2]
    return label_from(last if grade_name(last) >= Grade.POSSIBLE else name)
