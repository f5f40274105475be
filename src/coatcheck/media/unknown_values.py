"""Finding secrets by the usual rules in text that may be misread."""

import re
from collections import Counter
from collections.abc import Iterator

from coatcheck.detect.detector import Detector
from coatcheck.detect.values import is_random, is_stand_in, is_wordy
from coatcheck.media.misread_tokens import STRAY_SIGN, end_of_token, tokens_by_prefix, without_strays
from coatcheck.media.misreading import Guess
from coatcheck.model.findings import PERSONAL_KINDS, Kind, Secret
from coatcheck.model.text import to_bytes, to_text

_REST_OF_PASSWORD = re.compile(r"""(?:[^\s"'`,;&<>)\]}.]|\.(?=\w)| - (?=\w)|(?<=-) (?=\w))*""")
# A slashed zero, mostly.
_FOREIGN_SIGN = re.compile(r"(?<=[!-~])[®©°€£¢§¥«»é]|[®©€£¢§¥é](?=[!-~])")
_LOST_UNDERSCORE = re.compile(r"(?<=[A-Z]{2}) (?=[A-Z][A-Z_ ]{1,40}=)")
_NAME_FIRST = re.compile(r"[A-Z][A-Z_]{2,}=(?=[^=])")
_CODE = re.compile(r"""\(["')]|;$|[,({\[]$|^[A-Za-z_]{3,}[=:].|^[$<{]|^\w+(?:\.[a-z_]{3,})+\b""")
_DOTS = re.compile(r"(?i)(?!\d+$)[eocs@0689•.,*+~ -]+")
_URL_WITHOUT_AT = re.compile(r"://[\w.-]*:(?!\d{1,5}\D?(?![\w]))(\w[^\s@/:.]{7,}+)(?=[.:/][^\s@]*+(?!\S))")
# All that a dashboard shows of a key before its dots.
_PREFIX_ALONE = re.compile(r"(?:[a-z]{2,6}_){1,3}")
_NAMED_THING = re.compile(r"[a-z]{3,}[/-]")
_KEY_BLOCK = re.compile(r"BE[GC6][I1l]N[A-Z ]{0,20}PR[I1l]VATE\W{0,3}KEY[^\n]{0,16}\n")
_KEY_LINE = re.compile(r"\s*(?:\d{1,4} +)?(?![^\n]*END[A-Z ]*KEY)((?=[^\n]*\S{16})[^\n]{24,}|[^\n]+(?=\n[^\n]*END))")


def find_unknown(text: str, detector: Detector) -> Iterator[Guess]:
    """Each paragraph by itself, since it may stand anywhere on the screen and have nothing to do with the last."""
    offset = 0
    for paragraph in text.split("\n\n"):
        for start, end, secret in _in_paragraph(paragraph + "\n", detector):
            yield Guess(offset + start, offset + end, secret)
        offset += len(paragraph) + 2


def _in_paragraph(text: str, detector: Detector) -> list[Guess]:
    text = _LOST_UNDERSCORE.sub("_", _FOREIGN_SIGN.sub("0", text))
    mended = without_strays(text)
    guesses = [*tokens_by_prefix(mended), *_private_keys(text), *_url_passwords(text), *by_rules(mended, detector)]
    if mended != text:
        # An address or a URL has a true @, and a password any sign.
        guesses += by_rules(text, detector)
    return [_whole_value(text, guess) for guess in guesses if not _is_no_secret(text, guess)]


def find_labelled(label: str, text: str, detector: Detector) -> Guess | None:
    """The text of a field or a cell, if its label says that it is a secret."""
    value = text.split("  ")[0].rstrip()
    first, _, others = value.partition(" ")
    is_token = is_random(first) or (not is_wordy(first) and is_random(others.partition(" ")[0]))
    if others and is_token:
        value = text[: end_of_token(text, len(first))]
    # Menus, buttons and hints stand beside and under such labels too.
    if " " in value and not is_token:
        return None
    if not _could_be_chosen(value) or _CODE.search(value) or _PREFIX_ALONE.fullmatch(value):
        return None
    dense = STRAY_SIGN.sub("0", value) if len(value) >= 20 else value
    found = detector.scan(to_bytes(dense.replace(" ", "")), name=label.replace(" ", "_"))
    for each in found:
        if each.kind not in PERSONAL_KINDS and (each.end - each.start) * 4 > len(value) * 3:
            return Guess(0, len(value), Secret(value, each.label or each.kind, str(each.kind), each.rule))
    return None


def _could_be_chosen(value: str) -> bool:
    word = value.strip(".,:;|()[]'\"")
    return len(word) >= 6 and not _is_dots(word) and not (is_wordy(word) and word.isalpha() and word[0].isupper())


def _is_no_secret(text: str, guess: Guess) -> bool:
    """After an empty setting, the next line's is not its value. A misread hash in a name looks like a token."""
    if guess.secret.rule == "context-nearby" and _NAMED_THING.match(guess.secret.value):
        return True
    is_next_setting = text.endswith(("=\n", ":\n"), 0, guess.start) and _NAME_FIRST.match(text, guess.start)
    return bool(is_next_setting) or _is_dots(guess.secret.value)


def _is_dots(value: str) -> bool:
    """The dots of a password field are read as one letter, give or take a few."""
    commonest = sum(count for _, count in Counter(value.lower()).most_common(3))
    return commonest > max(len(value) * 0.75, 5) and len(_DOTS.sub("", value)) <= max(len(value) // 6, 2)


def by_rules(text: str, detector: Detector) -> Iterator[Guess]:
    data = to_bytes(text)
    for each in detector.scan(data):
        start, value = len(to_text(data[: each.start])), to_text(data[each.start : each.end])
        yield Guess(start, start + len(value), Secret(value, each.label or each.kind, str(each.kind), each.rule))


def _url_passwords(text: str) -> Iterator[Guess]:
    """Where the @ is read as a letter or not at all, the password runs into the host, whose first part goes with it."""
    for url in _URL_WITHOUT_AT.finditer(text):
        if not (url[1].isdigit() or is_stand_in(url[1]) or url[1].lower().startswith(("pass", "port"))):
            yield Guess(*url.span(1), Secret(url[1], "URL_PASSWORD", Kind.CONNECTION_STRING, "url-password"))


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


def _whole_value(text: str, guess: Guess) -> Guess:
    """A rule stops at a character that it does not expect, and takes a name that lost its underscore for a value."""
    start, end, secret = guess
    if name := _NAME_FIRST.match(text, start, end):
        start = name.end()
    is_in_url = text.startswith("@", end) and "://" in text[max(start - 64, 0) : start]
    if is_in_url or secret.kind is Kind.CONNECTION_STRING or secret.kind in PERSONAL_KINDS:
        return Guess(start, end, secret)
    if end - start >= 16 and is_random(secret.value):
        return Guess(start, end_of_token(text, end), secret)
    rest = _REST_OF_PASSWORD.match(text, end)
    return Guess(start, rest.end() if rest else end, secret)
