"""Secrets that are known only by what stands around them, or by the command that printed them.

- A **cue** is a keyword in the text. The `sieve` drops, in native code, those that no value could follow.
- A **mention** is the whole sensitive name around a cue.
- A **reader** knows one sort of place. At a cue it proposes **candidates**: exact spans that may be secrets.
- A **feature** is one named fact about a candidate's name, place, source or value. A **doubt** is one that speaks
  against it.
- The **scorer** adds up their weights, which are in `weights.toml`. Its **verdict** is the sum with its reasons.
"""

import re
from collections.abc import Iterable, Iterator

from coatcheck.detect.context import scorer
from coatcheck.detect.context.candidates import Candidate, Place, Reader
from coatcheck.detect.context.literals import span_value
from coatcheck.detect.context.mention import read_mention
from coatcheck.detect.context.nesting import Nesting
from coatcheck.detect.context.readers import calls, commands, files, prose, records
from coatcheck.detect.context.readers.expressions import narrow
from coatcheck.detect.context.readers.named import read_named
from coatcheck.detect.context.readers.output import read_output
from coatcheck.detect.context.scorer import Verdict
from coatcheck.detect.context.sieve import Sieve
from coatcheck.detect.context.sources import file_features, source_of
from coatcheck.detect.keywords import Hit
from coatcheck.detect.labels import CONTEXT_RULE, label_from
from coatcheck.detect.languages import in_english
from coatcheck.detect.matching import DeadEnds
from coatcheck.detect.names import Grade, grade_name
from coatcheck.model.cancellation import stop_if_abandoned
from coatcheck.model.findings import Detection, Encoding, Kind
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes

_READERS: list[tuple[str, Reader]] = [
    each for module in (calls, commands, files, prose, records) for each in module.READERS
]
_CONFIDENCE = {Grade.FAINT: 0.6, Grade.POSSIBLE: 0.7, Grade.CLEAR: 0.85, Grade.PASSWORD: 0.85}


class ContextFinder:
    """Given a list of `verdicts`, each method adds one for every candidate, taken or not."""

    def __init__(self, settings: Settings) -> None:
        self._names = settings.secret_names
        # The cue for one of the user's names is the longest literal part of its glob.
        literals = (max(re.split(r"[*?]|\[.*?\]", glob), key=len)[:80] for glob in self._names)
        self._sieve = Sieve([*(cue for cue, _ in _READERS), *filter(None, literals)])
        self.keywords = self._sieve.keywords

    def find(
        self, text: bytes, hits: list[Hit], command: str = "", verdicts: list[Verdict] | None = None
    ) -> list[Detection]:
        """`hits` are those of `keywords`, and `command` is what printed the text."""
        source = file_features(command)
        found: dict[tuple[int, int], Detection] = {}
        name_end, last, dead_ends, nesting = 0, range(0), DeadEnds(text), Nesting(text)
        for start, end, number in self._sieve.cues(text, hits):
            stop_if_abandoned()
            is_keyword = number >= len(_READERS)
            if start in last or (is_keyword and end <= name_end) or dead_ends.has(number, start):
                continue
            if nesting.is_too_deep(start):
                continue
            readings: Iterable[list[Candidate]] = ()
            if not is_keyword:
                readings = [_READERS[number][1](text, start, end)]
            elif mention := read_mention(text, start, end, self._names):
                name_end = mention.end
                readings = read_named(text, mention)
            detections: list[Detection] = []
            for reading in filter(None, readings):
                nesting.add(start, reading[-1].value.end)
                candidates = [each._replace(source=source) for each in reading] if source else reading
                # The first reading that holds a secret is taken for the right one.
                if detections := _secrets_among(candidates, text, verdicts):
                    break
            for detection in detections:
                found.setdefault((detection.start, detection.end), detection)
                last = range(detection.start, detection.end)
            if not detections and verdicts is None:
                dead_ends.add(number, start)
        return list(found.values())

    def find_in_field(self, name: str, text: bytes, verdicts: list[Verdict] | None = None) -> list[Detection]:
        """The whole text as a secret, if it is one as the value of this key."""
        grade = grade_name(name, self._names)
        content = text.strip() if grade else b""
        if not content or b"\n" in content:
            return []
        start = len(text) - len(text.lstrip())
        value = span_value(text, start, start + len(content))
        return _secrets_among([Candidate(name, grade, value, "field")], text, verdicts)

    def find_in_output(self, command: str, text: bytes, verdicts: list[Verdict] | None = None) -> list[Detection]:
        """The values with no name of their own that the command explains."""
        source = source_of(command, self._names)
        return _secrets_among(read_output(text, source), text, verdicts) if source else []


def _secrets_among(candidates: Iterable[Candidate], text: bytes, verdicts: list[Verdict] | None) -> list[Detection]:
    return [_detection(each, text) for each in _weighed(candidates, text, verdicts)]


def _weighed(candidates: Iterable[Candidate], text: bytes, verdicts: list[Verdict] | None) -> Iterator[Candidate]:
    for candidate in map(narrow, candidates):
        stop_if_abandoned()
        if verdicts is not None:
            verdicts.append(scorer.weigh(candidate, text))
        if scorer.is_secret(candidate, text):
            yield candidate


def _detection(candidate: Candidate, text: bytes) -> Detection:
    value, label = candidate.value, _label(candidate.name)
    is_escaped = to_bytes(value.text) != text[value.start : value.end]
    grade = Grade.FAINT if candidate.place is Place.NEARBY else candidate.grade
    return Detection(
        value.start,
        value.end,
        Kind.ENV_VAR_SECRET if label.isupper() else Kind.CONFIG_SECRET,
        CONTEXT_RULE + candidate.rule,
        label,
        confidence=_CONFIDENCE[max(grade, Grade.POSSIBLE) if candidate.place is Place.OUTPUT else grade],
        value=value.text if is_escaped else None,
        encoding=Encoding.ESCAPED if is_escaped else Encoding.RAW,
    )


def _label(name: str) -> str:
    """`process.env.DB_PASSWORD` is called DB_PASSWORD, while `stripe.key` needs both its parts."""
    last = name.rpartition(".")[2]
    return label_from(in_english(last if grade_name(last) >= Grade.POSSIBLE else name))
