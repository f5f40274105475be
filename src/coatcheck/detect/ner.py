"""Names of people, organisations and places, found by a token-classification model that runs on this machine."""

import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from coatcheck.model.errors import CoatcheckError, describe
from coatcheck.model.findings import Detection, Kind
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes, to_text

DEFAULT_THRESHOLDS = {Kind.PERSON: 0.7, Kind.ORG: 0.7, Kind.LOCATION: 0.5}

# The tags of the CoNLL, OntoNotes and personal-data models, without their B- and I-.
_KIND_OF_TAG = {
    **dict.fromkeys(("PER", "PERSON", "NAME", "GIVENNAME", "SURNAME", "FIRSTNAME", "LASTNAME"), Kind.PERSON),
    **dict.fromkeys(("ORG", "ORGANIZATION", "ORGANISATION", "COMPANY", "COMPANYNAME"), Kind.ORG),
    **dict.fromkeys(("LOC", "LOCATION", "GPE", "CITY"), Kind.LOCATION),
}
_WINDOW_TOKENS = 256
_SHARED_TOKENS = 64
_PIECE_CHARACTERS = 20_000
_SHARED_CHARACTERS = 400


class NerError(CoatcheckError):
    """The model cannot be loaded or run."""


@dataclass(slots=True)
class _Word:
    start: int
    end: int
    kind: Kind | None
    begins: bool
    score: float


class NameFinder:
    """The model that finds names of people, organisations and places.

    Safe to share between threads. The model is loaded, and fetched if need be, on first use.
    """

    def __init__(self, settings: Settings) -> None:
        self._name = settings.ner.model
        self._thresholds = {
            kind: settings.thresholds.get(kind, default)
            for kind, default in DEFAULT_THRESHOLDS.items()
            if kind not in settings.disable_types
        }
        self._lock = threading.Lock()
        self._model: _Model | None = None
        self._load_failure = ""

    def find(self, text: bytes) -> list[Detection]:
        """Raises `NerError`."""
        if not self._thresholds or not text.strip():
            return []
        with self._lock:
            model = self._loaded()
            try:
                return list(self._findings(model, to_text(text)))
            except Exception as error:
                raise NerError(f"The name model failed: {describe(error)}") from None

    def _loaded(self) -> "_Model":
        # A failure is remembered, or every text would wait for the same download to time out.
        if self._model is None and not self._load_failure:
            try:
                self._model = _Model(self._name)
            except ModuleNotFoundError:
                self._load_failure = "Finding names needs the ner extra: install coatcheck again as coatcheck[ner]"
            except Exception as error:
                self._load_failure = f"The model that ner.model names cannot be loaded: {describe(error)}"
        if self._model is None:
            raise NerError(self._load_failure)
        return self._model

    def _findings(self, model: "_Model", text: str) -> Iterator[Detection]:
        position = offset = 0
        for name in _names(_words(model, text), text):
            start, end, kind = name[0].start, name[-1].end, name[0].kind
            confidence = fmean(word.score for word in name)
            if kind in self._thresholds and confidence >= self._thresholds[kind] and end - start > 1:
                offset += len(to_bytes(text[position:start]))
                position = start
                yield Detection(offset, offset + len(to_bytes(text[start:end])), kind, "ner", confidence=confidence)


def _words(model: "_Model", text: str) -> Iterator[_Word]:
    """Reads the text in overlapping pieces, so that memory stays bounded."""
    read_to = 0
    for start in range(0, len(text), _PIECE_CHARACTERS):
        first, limit = max(0, start - _SHARED_CHARACTERS), start + _PIECE_CHARACTERS
        # Tokenizers reject lone surrogates. Each becomes one question mark, so positions hold.
        piece = text[first : limit + _SHARED_CHARACTERS].encode(errors="replace").decode()
        for word in model.words(piece):
            word.start, word.end = word.start + first, word.end + first
            if read_to <= word.start < limit and word.start >= start:
                read_to = word.end
                yield word


def _names(words: Iterator[_Word], text: str) -> Iterator[list[_Word]]:
    name: list[_Word] = []
    for word in words:
        if word.kind is None and not text[word.start].isalnum():
            continue
        if name:
            gap = text[name[-1].end : word.start]
            goes_on = gap in ("", "-", "'") or (gap == " " and not word.begins)
            if word.kind != name[0].kind or not goes_on:
                yield name
                name = []
        if word.kind and (name or text[word.start].isalnum()):
            name.append(word)
    if name:
        yield name


class _Model:
    def __init__(self, name: str) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import huggingface_hub.utils
            import torch
            import transformers

            # The terminal belongs to the agent.
            huggingface_hub.utils.logging.set_verbosity(transformers.logging.CRITICAL)
            transformers.logging.set_verbosity(transformers.logging.CRITICAL)
            transformers.logging.disable_progress_bar()
            self._torch = torch
            self._tokenizer = _load(transformers.AutoTokenizer, name)
            self._network = _load(transformers.AutoModelForTokenClassification, name).eval()
        labels = self._network.config.id2label
        self._tags = [_tag(labels[index]) for index in range(len(labels))]
        if not any(kind for kind, _ in self._tags):
            raise NerError("it tags no people, organisations or places")
        self._window = min(_WINDOW_TOKENS, self._tokenizer.model_max_length)

    def words(self, text: str) -> list[_Word]:
        """Each word is tagged by its first token, in the window where that has the most context."""
        windows = self._tokenizer(
            text,
            truncation=True,
            max_length=self._window,
            stride=min(_SHARED_TOKENS, self._window // 4),
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        tokens: dict[tuple[int, int], tuple[int, int, int, float]] = {}
        for index, (ids, offsets) in enumerate(zip(windows["input_ids"], windows["offset_mapping"], strict=True)):
            with self._torch.inference_mode():
                scores, tags = self._network(input_ids=self._torch.tensor([ids])).logits[0].softmax(-1).max(-1)
            tagged = zip(windows.word_ids(index), tags.tolist(), scores.tolist(), strict=True)
            for place, (word, tag, score) in enumerate(tagged):
                context, span = min(place, len(ids) - place), tuple(offsets[place])
                if word is not None and context > tokens.get(span, (-1,))[0]:
                    tokens[span] = (context, word, tag, score)
        words: list[_Word] = []
        previous = None
        for (start, end), (_, word, tag, score) in sorted(tokens.items()):
            # Some tokenizers count the space before a word, and keep punctuation in it.
            start = end - len(text[start:end].lstrip())
            if start == end:
                continue
            if word == previous and text[start].isalnum() and text[words[-1].end - 1].isalnum():
                words[-1].end = end
            else:
                words.append(_Word(start, end, *self._tags[tag], score))
            previous = word
        return words


def _load(loader: Any, name: str) -> Any:
    """A model that is already here is used without asking the hub."""
    source = str(Path(name).expanduser()) if name.startswith("~") else name
    try:
        return loader.from_pretrained(source, trust_remote_code=False, local_files_only=True)
    except OSError:
        return loader.from_pretrained(source, trust_remote_code=False)


def _tag(label: str) -> tuple[Kind | None, bool]:
    """The kind that a label stands for, and whether it begins a name."""
    position, _, tag = label.upper().rpartition("-")
    return _KIND_OF_TAG.get(tag), position in ("B", "S", "U")
