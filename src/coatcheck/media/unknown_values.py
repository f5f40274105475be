"""Finding secrets by the usual rules in text that may be misread."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from coatcheck.detect.detector import Detector
from coatcheck.detect.shapes.rule import Rule, load_rules
from coatcheck.detect.shapes.tokens import is_generated
from coatcheck.detect.values import is_random, is_weak, is_wordy
from coatcheck.media.misreading import folded
from coatcheck.model.findings import PERSONAL_KINDS, Kind, Secret
from coatcheck.model.text import to_bytes, to_text

# Signs that no token has, but that a zero, a one or a letter of one is often read as.
_STRAY = r"@|!$%\]\[}{)(?\\\x80-\U0010ffff"
_RUN = re.compile(rf"[A-Za-z0-9][A-Za-z0-9_+/{_STRAY}-]{{14,}}[A-Za-z0-9@\x80-\U0010ffff]")
_STRAY_SIGN = re.compile(f"[{_STRAY}]")
_REST_OF_TOKEN = re.compile(
    rf"(?:[\w+/@-]|[{_STRAY}.,:*~]{{1,2}}(?=[A-Za-z0-9_])(?!\w+=\w))*+(?:=+|[:\x80-\U0010ffff](?![^\n ]))?"
)
_NEXT_PIECE = re.compile(rf"(?:[.,]? )([\w+/.{_STRAY}-]++)(?!=\w)")
_REST_OF_PASSWORD = re.compile(r"""(?:[^\s"'`,;&<>)\]}.]|\.(?=\w))*""")
_FOREIGN_SIGN = re.compile(r"(?<=[!-~])[®©°€£¢§¥«»é]|[®©€£¢§¥é](?=[!-~])")
_LOST_UNDERSCORE = re.compile(r"(?<=[A-Z]{2}) (?=[A-Z][A-Z_ ]{1,40}=)")
_NAME_FIRST = re.compile(r"[A-Z][A-Z_]{2,}=(?=[^=])")
_CODE = re.compile(r"""\(["')]|;$|[,({\[]$|^[A-Za-z_]{3,}[=:].|^[$<{]|^\w+(?:\.[a-z_]{3,})+\b""")
_WORD_START = re.compile(r"(?<![A-Za-z0-9+/_-])[A-Za-z0-9$@]")
_LONG_TAIL = re.compile(r"[A-Za-z0-9]{30}")
_LONGEST_PREFIX = 24
_SHORT_BUT_TELLING = ("AKIA", "ASIA", "AIza", "eyJ", "hf_", "r8_", "sk-", "SG.", "hvs.")
_SHORTEST_TAIL = 15
_KEY_BLOCK = re.compile(r"BE[GC6][I1l]N[A-Z ]{0,20}PR[I1l]VATE\W{0,3}KEY[^\n]{0,16}\n")
_KEY_LINE = re.compile(r"\s*(?:\d{1,4} +)?(?![^\n]*END[A-Z ]*KEY)((?=[^\n]*\S{16})[^\n]{24,}|[^\n]+(?=\n[^\n]*END))")


class Guess(NamedTuple):
    """A stretch of recognised text that looks like a secret, though no known value matches it."""

    start: int
    end: int
    secret: Secret
    """Its value is as it was read."""


def find_unknown(text: str, detector: Detector) -> Iterator[Guess]:
    """Each paragraph by itself, since it may stand anywhere on the screen and have nothing to do with the last."""
    offset = 0
    for paragraph in text.split("\n\n"):
        for start, end, secret in _in_paragraph(paragraph + "\n", detector):
            yield Guess(offset + start, offset + end, secret)
        offset += len(paragraph) + 2


def _in_paragraph(text: str, detector: Detector) -> list[Guess]:
    text = _LOST_UNDERSCORE.sub("_", _FOREIGN_SIGN.sub("0", text))
    mended = _RUN.sub(_without_strays, text)
    guesses = [*_by_prefix(mended), *_private_keys(text), *by_rules(mended, detector)]
    if mended != text:
        # An address or a URL has a true @, and a password any sign.
        guesses += by_rules(text, detector)
    return [_whole_value(text, guess) for guess in guesses if not _is_no_secret(text, guess)]


def find_labelled(label: str, text: str, detector: Detector) -> Guess | None:
    """The text of a field or a cell, if its label says that it is a secret."""
    value = text.split("  ")[0].rstrip()
    first, _, others = value.partition(" ")
    if others and is_random(first):
        value = text[: _end_of_token(text, len(first))]
    # Menus, buttons and hints stand beside and under such labels too.
    if " " in value and not is_random(first):
        return None
    if not _could_be_chosen(value) or _CODE.search(value):
        return None
    dense = _STRAY_SIGN.sub("0", value) if len(value) >= 20 else value
    found = detector.scan(to_bytes(dense.replace(" ", "")), name=label.replace(" ", "_"))
    for each in found:
        if each.kind not in PERSONAL_KINDS and (each.end - each.start) * 4 > len(value) * 3:
            return Guess(0, len(value), Secret(value, each.label or each.kind, str(each.kind), each.rule))
    return None


def _could_be_chosen(value: str) -> bool:
    word = value.strip(".,:;|()[]'\"")
    return len(word) >= 6 and not _is_dots(word) and not (is_wordy(word) and is_weak(word) and word.istitle())


def _is_no_secret(text: str, guess: Guess) -> bool:
    """After an empty setting, the next line's is not its value."""
    is_next_setting = text.endswith(("=\n", ":\n"), 0, guess.start) and _NAME_FIRST.match(text, guess.start)
    return bool(is_next_setting) or _is_dots(guess.secret.value)


def _is_dots(value: str) -> bool:
    """The dots of a password field are read as one letter, give or take a few."""
    return len(value) >= 4 and sum(count for _, count in Counter(value.lower()).most_common(3)) > max(
        len(value) * 0.8, 5
    )


def _without_strays(run: re.Match[str]) -> str:
    mended = _STRAY_SIGN.sub("0", run[0])
    strays = sum(ours != theirs for ours, theirs in zip(mended, run[0], strict=True))
    is_token = 0 < strays * 4 <= len(mended) and all(map(_is_no_word, _STRAY_SIGN.split(run[0])[1:]))
    return mended if is_token and is_random(mended) else run[0]


def _is_no_word(piece: str) -> bool:
    return len(piece) < 5 or not is_wordy(piece)


def by_rules(text: str, detector: Detector) -> Iterator[Guess]:
    data = to_bytes(text)
    for each in detector.scan(data):
        start, value = len(to_text(data[: each.start])), to_text(data[each.start : each.end])
        yield Guess(start, start + len(value), Secret(value, each.label or each.kind, str(each.kind), each.rule))


def _by_prefix(text: str) -> Iterator[Guess]:
    """A rule wants its vendor's exact prefix, alphabet and length, and one misread character breaks any of them."""
    alike, rules = folded(text), _rules_by_prefix()
    for word in _WORD_START.finditer(text):
        start = word.start()
        for end in range(min(start + _LONGEST_PREFIX, len(text)), start + 2, -1):
            prefix = alike[start:end].replace(" ", "_")
            if rule := rules.get(prefix) or _without_underscore(text, start, end, rules.get(f"{prefix}_")):
                token_end = _end_of_token(text, end)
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


def _private_keys(text: str) -> Iterator[Guess]:
    for header in _KEY_BLOCK.finditer(text):
        lines, position = [], header.end()
        while line := _KEY_LINE.match(text, position):
            lines.append(line)
            position = line.end()
        if lines:
            start = lines[0].start(1)
            yield Guess(
                start, position, Secret(text[start:position], Kind.PRIVATE_KEY, Kind.PRIVATE_KEY, "private-key")
            )


def _end_of_token(text: str, position: int) -> int:
    """It goes on over stray signs, and over a space if what follows is as random."""
    while True:
        rest = _REST_OF_TOKEN.match(text, position)
        position = rest.end() if rest else position
        piece = _NEXT_PIECE.match(text, position)
        if not piece or not _goes_on(piece[1], text[piece.end() : piece.end() + 16]):
            return position
        position = piece.start(1)


def _goes_on(piece: str, after: str) -> bool:
    """Whether this is more of the token before it, and no word, option or number of its own."""
    if is_random(piece) or re.search(r"[a-z][A-Z0-9].*[A-Z0-9]|\d[A-Za-z].*\d|\d[A-Z][a-z]*[A-Z]", piece):
        return True
    if len(piece) == 1 and piece.isalnum() and after.startswith("\n"):
        return True
    return len(piece) <= 2 and not (len(piece) == 2 and piece.islower()) and is_random(after.lstrip().partition(" ")[0])


def _whole_value(text: str, guess: Guess) -> Guess:
    """A rule stops at a character that it does not expect, and takes a name that lost its underscore for a value."""
    start, end, secret = guess
    if name := _NAME_FIRST.match(text, start, end):
        start = name.end()
    is_in_url = text.startswith("@", end) and "://" in text[max(start - 64, 0) : start]
    if is_in_url or secret.kind in PERSONAL_KINDS:
        return Guess(start, end, secret)
    if end - start >= 16 and is_random(secret.value):
        return Guess(start, _end_of_token(text, end), secret)
    rest = _REST_OF_PASSWORD.match(text, end)
    return Guess(start, rest.end() if rest else end, secret)
