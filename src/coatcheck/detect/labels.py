"""What a secret may be called. A label goes to the provider inside the placeholder, so it must give nothing away.

A label that context suggests is a word from the scanned text, and that word may itself be a password:
`./rotate.sh Winter2026Secret a81f3c09`. Two checks keep it out. `is_name` needs only the word. `holds_secret` is for
a password that is spelled like a name, which only those who know its value can tell.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ahocorasick_rs import AhoCorasick

from coatcheck.detect.languages import LATIN_WORDS
from coatcheck.detect.names import is_keyword, name_words
from coatcheck.detect.values import is_wordy
from coatcheck.model.findings import Secret, Spelling

CONTEXT_RULE = "context-"
"""How the id begins of each rule whose label comes from the scanned text."""

_TERM_WITH_DIGITS = re.compile(
    r"(?i)base64|b64|sha256|oauth2|auth0|neo4j|k8s|i18n|[2m]fa|e2e|x509|(?<![a-z])(?:s3|ec2|r2)"
)
_COUNTER = re.compile(r"(?<=[A-Za-z_.-])\d(?![a-z\d])")
_SEPARATOR = re.compile(r"[_. -]+")
_NOT_IN_LABEL = re.compile(r"[^A-Z0-9]")
_SHORTEST_TELLING = 4


def is_name(text: str) -> bool:
    """Whether this is spelled as a programmer spells a name: in words, with a single digit at most."""
    letters = _COUNTER.sub("_", _TERM_WITH_DIGITS.sub("_", text), count=1)
    return all(_is_words(part) for part in _SEPARATOR.split(letters) if part)


def label_from(name: str) -> str:
    """The name if it is one, and otherwise only the keyword in it, which says what kind of secret it holds."""
    return name if is_name(name) else next(filter(is_keyword, reversed(name_words(name))), "")


def holds_secret(label: str, value: str, weak: bool) -> bool:
    """Whether the label is a part of the value, or the value a part of the label, in any case and punctuation.

    A weak value is a common word, so it must make up most of the label: `POSTGRES_PASSWORD` gives no `postgres` away.
    """
    if _is_keyword_alone(label):
        return False
    label, value = _folded(label), _folded(value)
    if min(len(label), len(value)) < _SHORTEST_TELLING:
        return False
    return label in value or (value in label and (not weak or 2 * len(value) > len(label)))


def with_safe_labels(spellings: list[Spelling], known: Iterable[Secret]) -> list[Spelling]:
    """The spellings, with the kind in place of each label from context that holds one of these or a known secret."""
    labels = list({each.secret.label for each in spellings if each.secret.rule.startswith(CONTEXT_RULE)})
    if not labels:
        return spellings
    secrets = [*known, *(each.secret for each in spellings)]
    folded_labels, folded_values = list(map(_folded, labels)), [_folded(each.value) for each in secrets]
    pairs = {
        *_containing(folded_labels, folded_values),
        *(pair[::-1] for pair in _containing(folded_values, folded_labels)),
    }
    unsafe = {labels[label] for label, at in pairs if holds_secret(labels[label], secrets[at].value, secrets[at].weak)}
    return [
        replace(each, secret=replace(each.secret, label=each.secret.kind))
        if each.secret.label in unsafe and each.secret.rule.startswith(CONTEXT_RULE)
        else each
        for each in spellings
    ]


def _containing(wholes: list[str], parts: list[str]) -> Iterator[tuple[int, int]]:
    """The places of each whole and each part in it, without trying every pair."""
    longest = max(map(len, wholes))
    places = [at for at, part in enumerate(parts) if _SHORTEST_TELLING <= len(part) <= longest]
    search = AhoCorasick([parts[at] for at in places])
    for whole, text in enumerate(wholes):
        yield from ((whole, places[part]) for part, _, _ in search.find_matches_as_indexes(text, overlapping=True))


def _folded(text: str) -> str:
    return _NOT_IN_LABEL.sub("", text.upper())


def _is_keyword_alone(label: str) -> bool:
    return name_words(label) == [label.lower()] and is_keyword(label.lower())


def _is_words(part: str) -> bool:
    if not part.isalpha() or not part.isascii() or part.lower() in LATIN_WORDS:
        return part.isalpha()
    # Words in one case run together, as in PGPASSWORD, and are parted at their keyword.
    return all(map(is_wordy, name_words(part))) if part.isupper() or part.islower() else is_wordy(part)
