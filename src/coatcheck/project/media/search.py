"""The secrets of one file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import repeat

from coatcheck.detect.detector import Detector
from coatcheck.masking.knowledge import Knowledge
from coatcheck.masking.masker import Masker, Passage
from coatcheck.media.known_values import NearMatcher
from coatcheck.media.misreading import Guess
from coatcheck.media.page_text import PageLayout
from coatcheck.media.reading import Box, FileReading
from coatcheck.media.sightings import PageSearch
from coatcheck.media.wrapped_layer import wrapped_secrets
from coatcheck.model.findings import Secret, Spelling

HIDDEN = -1
"""The page of what is in the file but on no page that is painted."""


@dataclass(frozen=True, slots=True, repr=False)
class FileSecret:
    """One place in a file that holds a secret."""

    page: int
    spelling: Spelling
    restores: bool
    """False for what is known only by recognising it, and so may be misread."""
    span: tuple[int, int]
    """In the page's text layer or, if it has boxes, in the running text of its lines."""
    boxes: tuple[Box, ...] = ()


class FileTexts:
    """A reading without its geometry: small enough to keep, and enough to tell whether a value is in the file."""

    def __init__(self, reading: FileReading, detector: Detector, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self.layers = [page.layer for page in reading.pages]
        hidden = [*reading.hidden, *(("", page.layer) for page in reading.attached)]
        self.passages = [*map(Passage, self.layers), *(Passage(text, name=name) for name, text in hidden)]
        pages = (*reading.pages, *reading.attached)
        self.recognised = [PageLayout(page.lines).running_text(unwrapped=False).text for page in pages]
        self._wrapped = [
            (at, each) for at, layer in enumerate(self.layers) for each in wrapped_secrets(layer, detector)
        ]
        self._shows: dict[int, bool] = {}

    @property
    def size(self) -> int:
        return sum(len(each.text) + 100 for each in self.passages) + sum(map(len, self.recognised))

    def exact_secrets(self, masker: Masker) -> list[FileSecret]:
        """Those in the text layers and the hidden text. They are learned like those of any other text."""
        found = [
            FileSecret(at if at < len(self.layers) else HIDDEN, each.spelling, True, (each.start, each.end))
            for at, occurrences in masker.locate(self.passages).items()
            for each in occurrences
        ]
        for page, guess in self._wrapped:
            found = _with_wrapped(found, page, guess, masker, self._knowledge.is_exempt)
        return sorted(found, key=lambda each: (each.page, each.span))

    def shown_among(self, known: list[Secret]) -> tuple[Secret, ...]:
        """The known values that the recognised text may hold. Each is searched for only once."""
        texts = dict.fromkeys(filter(None, self.recognised))
        if not texts:
            return ()
        if new := [each for each in known if hash(each) not in self._shows]:
            matcher = NearMatcher(new)
            shown = {each for text in texts for each in matcher.shown_in(text)}
            self._shows |= {hash(each): each in shown for each in new}
        return tuple(each for each in known if self._shows[hash(each)])


def _with_wrapped(
    found: list[FileSecret], page: int, guess: Guess, masker: Masker, is_exempt: Callable[[Secret], bool]
) -> list[FileSecret]:
    """A secret that runs over lines takes the place of its pieces. Unless it is known, its end is only a guess."""
    pieces = [each for each in found if each.page == page and each.span[0] < guess.end and guess.start < each.span[1]]
    start, end = (
        min([guess.start, *(each.span[0] for each in pieces)]),
        max([guess.end, *(each.span[1] for each in pieces)]),
    )
    if any(each.span == (start, end) for each in pieces) or is_exempt(guess.secret):
        return found
    known = next((each for each in masker.known_secrets() if each.value == guess.secret.value), None)
    whole = FileSecret(page, Spelling(guess.secret.value, known or guess.secret), known is not None, (start, end))
    return [*(each for each in found if each not in pieces), whole]


def recognised_secrets(
    reading: FileReading, known: tuple[Secret, ...], detector: Detector, is_exempt: Callable[[Secret], bool]
) -> Iterator[FileSecret]:
    matcher = NearMatcher(known)
    # A painted animation keeps only its first frame.
    kept = reading.pages if reading.is_pdf else reading.pages[:1]
    for number, page in (*enumerate(kept), *zip(repeat(HIDDEN), reading.pages[len(kept) :] + reading.attached)):
        if page.lines:
            search = PageSearch(page.lines, detector)
            for each in search.sightings(matcher, is_exempt):
                spelling = Spelling(each.secret.value, each.secret)
                yield FileSecret(number, spelling, each.is_known, search.span(each), search.boxes(each))
