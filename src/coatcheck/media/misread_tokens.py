"""Where a token starts and ends when some of its characters are misread."""

import re
from collections.abc import Iterator
from functools import cache

from coatcheck.detect.shapes.rule import Rule, load_rules
from coatcheck.detect.shapes.tokens import is_generated
from coatcheck.detect.values import is_random, is_wordy
from coatcheck.media.misreading import Guess, folded
from coatcheck.model.findings import Kind, Secret
from coatcheck.model.text import to_bytes

# Signs that no token has, but that a zero, a one or a letter of one is often read as.
_STRAY = r"@|!$%\]\[}{)(?\\\x80-\U0010ffff"
_RUN = re.compile(rf"[A-Za-z0-9][A-Za-z0-9_+/{_STRAY}-]{{14,}}[A-Za-z0-9@\x80-\U0010ffff]")
STRAY_SIGN = re.compile(f"[{_STRAY}]")
_REST_OF_TOKEN = re.compile(
    rf"(?:[\w+/@-]|[{_STRAY}.,:*~]{{1,2}}(?=[A-Za-z0-9_])(?!\w+=\w))*+(?:=+|[:\x80-\U0010ffff](?![^\n ]))?"
)
_NEXT_PIECE = re.compile(rf"(?:[.,]? )([\w+/.{_STRAY}-]++)(?!=\w)")
_WORD_START = re.compile(r"(?<![A-Za-z0-9+/_-])[A-Za-z0-9$@]")
_LONG_TAIL = re.compile(r"[A-Za-z0-9]{30}")
_LONGEST_PREFIX = 24
_SHORT_BUT_TELLING = ("AKIA", "ASIA", "AIza", "eyJ", "hf_", "r8_", "sk-", "SG.", "hvs.")
_SHORT_WORDS = ("a", "as", "at", "by", "in", "is", "of", "on", "or", "to")
_SHORTEST_TAIL = 15


def without_strays(text: str) -> str:
    """With a zero for each stray sign in a random word. Offsets stay as they are."""
    return _RUN.sub(_mended, text)


def _mended(run: re.Match[str]) -> str:
    mended = STRAY_SIGN.sub("0", run[0])
    strays = sum(ours != theirs for ours, theirs in zip(mended, run[0], strict=True))
    is_token = 0 < strays * 4 <= len(mended) and all(map(_is_no_word, STRAY_SIGN.split(run[0])[1:]))
    return mended if is_token and is_random(mended) else run[0]


def _is_no_word(piece: str) -> bool:
    return len(piece) < 5 or not is_wordy(piece)


def tokens_by_prefix(text: str) -> Iterator[Guess]:
    """A rule wants its vendor's exact prefix, alphabet and length, and one misread character breaks any of them."""
    alike, rules = folded(text), _rules_by_prefix()
    for word in _WORD_START.finditer(text):
        start = word.start()
        for end in range(min(start + _LONGEST_PREFIX, len(text)), start + 2, -1):
            prefix = alike[start:end].replace(" ", "_")
            if rule := rules.get(prefix) or _without_underscore(text, start, end, rules.get(f"{prefix}_")):
                token_end = end_of_token(text, end)
                tail = text[end:token_end]
                if len(tail) >= _SHORTEST_TAIL and is_random(tail) and is_generated(to_bytes(tail)):
                    label = rule.label or rule.id.upper().replace("-", "_")
                    if rule.kind is not Kind.JWT or re.search("[.,] ?ey", tail):
                        yield Guess(start, token_end, Secret(text[start:token_end], label, str(rule.kind), rule.id))
                break


def _without_underscore(text: str, start: int, end: int, rule: Rule | None) -> Rule | None:
    """Three letters are a prefix only if they are read exactly, and a long token follows."""
    return rule if rule and f"{text[start:end]}_" in rule.prefixes and _LONG_TAIL.match(text, end) else None


@cache
def _rules_by_prefix() -> dict[str, Rule]:
    """Only prefixes that no hash or id has by chance, even with a few characters taken for others."""
    rules = {}
    for rule in load_rules():
        for prefix in () if rule.common_prefix or rule.unless else rule.prefixes:
            if len(prefix) >= (4 if prefix.endswith("_") else 5) or prefix in _SHORT_BUT_TELLING:
                rules[folded(prefix)] = rule
            if len(prefix) > 6:
                # An underscore is the character that is lost most often.
                rules |= {folded(each): rule for each in (prefix.replace("_", ""), prefix.rstrip("_"))}
    return rules


def end_of_token(text: str, position: int) -> int:
    """It goes on over stray signs, and over a space if what follows is as random."""
    while True:
        rest = _REST_OF_TOKEN.match(text, position)
        position = rest.end() if rest else position
        piece = _NEXT_PIECE.match(text, position)
        if not piece or not _goes_on(piece[1], text[piece.end() : piece.end() + 24]):
            return position
        position = piece.start(1)


def _goes_on(piece: str, after: str) -> bool:
    """Whether this is more of the token before it, and no word, option or number of its own."""
    if is_random(piece) or re.search(r"[a-z][A-Z0-9].*[A-Z0-9]|\d[A-Za-z].*\d|\d[A-Z][a-z]*[A-Z]", piece):
        return True
    if len(piece) == 1 and piece.isalnum() and after.startswith("\n"):
        return True
    is_word = piece in _SHORT_WORDS or (len(piece) > 2 and is_wordy(piece.lstrip("-"))) or piece.startswith("--")
    if is_word or len(piece) > 6 or (piece.startswith("-") and piece[1:].isalpha()):
        return False
    return any(map(is_random, after.partition("\n")[0].split()[:3]))
