"""Finds the cues worth a look. One native pass picks the lines, so that Python sees few of them."""

import re
from collections.abc import Iterator, Sequence

import re2
from ahocorasick_rs import BytesAhoCorasick

from coatcheck.detect.context.named import CLEAR_CUES, COMMON_CUES, SHORT_CUES

_NOT_A_WORD = rb"(?:[A-Za-z][0-9]|[0-9][A-Za-z]|[0-9]{4}|[a-z][A-Z]{2}[a-z]|[A-Za-z]{16}|[a-z][-!@#$%&+][A-Za-z0-9])"
_OWNED = rb"(?i:(?:auth|access|private|signing|master|encryption|app|api|jwt|admin)[_. -]?(?:key|token))"
_STRETCH = 65_536
_LONGEST_CUE = 200


class Sieve:
    def __init__(self, other_cues: Sequence[str]) -> None:
        """Cues match in any case of ASCII letters. Those given here are numbered from 0, and keywords after them."""
        cues = [cue.encode().lower() for cue in (*other_cues, *CLEAR_CUES, *SHORT_CUES, *COMMON_CUES)]
        self._first_whole_word = len(other_cues) + len(CLEAR_CUES)
        self._cues = BytesAhoCorasick(cues)
        common = _any_of((*SHORT_CUES, *COMMON_CUES))
        forms = (
            _any_of((*other_cues, *CLEAR_CUES)),
            _OWNED + rb"""\\?["'\]]* *[:=>]""",
            _any_of(SHORT_CUES) + rb"""\\?["'\]]* *[:=>]""",
            common + rb"(?:[^a-z\n].*?)??" + _NOT_A_WORD,
            common + rb"[A-Z_]*(?:</\w+>)?[^\w\n]*\n.*?" + _NOT_A_WORD,
            common + rb'" \{',
        )
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.log_errors = False
        self._lines = re2.compile(b"|".join(forms), options)

    def cues(self, text: bytes) -> Iterator[tuple[int, int, int]]:
        """Each cue's number, start and end."""
        position = 0
        while hit := self._lines.search(text, position):
            start = hit.start()
            position = text.find(b"\n", start) + 1 or len(text)
            # In stretches, since the search holds the interpreter's lock and a line may be megabytes long.
            for offset in range(start, position, _STRETCH):
                stretch = text[offset : min(position, offset + _STRETCH + _LONGEST_CUE)].lower()
                for number, cue_start, cue_end in self._cues.find_matches_as_indexes(stretch, overlapping=True):
                    end = offset + cue_end
                    if cue_start < _STRETCH and not (number >= self._first_whole_word and text[end : end + 1].islower()):
                        yield number, offset + cue_start, end


def _any_of(cues: Sequence[str]) -> bytes:
    return b"(?i:%b)" % b"|".join(re.sub(rb"[^\w\x80-\xff]", rb"\\\g<0>", cue.encode()) for cue in cues)
