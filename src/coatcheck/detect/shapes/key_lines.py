"""Lines of base64 among the line numbers, file names, signs and quotes that tools and source code put around them."""

import re
from collections.abc import Iterator

from coatcheck.detect.matching import Span
from coatcheck.detect.shapes import tokens
from coatcheck.detect.shapes.rule import compiled

FULL_LINE = 32
MOST_LINES_BETWEEN = 3
MOST_HEADER_LINES = 6

_LONGEST_GAP = 1024
OTHER_BLOCK = re.compile(rb"---- ?(?:BEGIN|END) ")
_ESCAPE = re.compile(
    # A string in source code that ends in `\n` at the end of its line makes one line break, not two.
    rb"""\\++n(?=\\*+["'][^\w\n]{0,8}(?:\n|\\n))"""
    rb"|(?P<newline>\\++n|&#(?:10|xA);|<br ?/?>)|(?P<base64>\\++(?:/|u002[bBfF]|u003[dD]))"
    rb"|\\++[rt]|&#(?:13|xD);|(?:\x1b|\\++u001b)\[[0-9;]*[mK]|\\++"
)
_RUN = re.compile(rb"[A-Za-z0-9+/]+=*")
_MIXED_CASE = re.compile(rb"[a-z][^A-Z]{0,16}[A-Z]|[A-Z][^a-z]{0,16}[a-z]")
_OTHER_SIGNS = (b"\n-", b"\n ")
_NO_LETTERS = b"0123456789+/="


def without_escapes(text: bytes) -> bytes:
    """The text with each escape and colour code overwritten by what it amounts to, so that positions hold."""

    def overwrite(escape: re.Match[bytes]) -> bytes:
        if escape["base64"]:
            return b"/" * len(escape[0])
        return (b"\n" if escape["newline"] else b"").rjust(len(escape[0]), b"\r")

    return _ESCAPE.sub(overwrite, text)


def blocks(plain: bytes) -> list[list[Span]]:
    """The long runs of base64, grouped where they stand close together."""
    found: list[list[Span]] = []
    for run in compiled("<b64>{20,}=*").finditer(plain):
        if not _is_key_material(plain, *run.span()):
            continue
        if found and _is_near(plain[found[-1][-1][1] : run.start()], MOST_LINES_BETWEEN):
            found[-1].append(run.span())
        else:
            found.append([run.span()])
    return found


def adjoins(gap: bytes, block: list[Span], most_lines: int) -> bool:
    """Whether a block belongs to the marker across `gap`. A mere scrap of base64 must be on the very next line."""
    return _is_near(gap, most_lines if any(end - start >= FULL_LINE for start, end in block) else 1)


def with_short_lines(plain: bytes, block: list[Span], *, cut_above: bool) -> Iterator[Span]:
    """A block's lines without a diff's signs, and the short ones that end a key or remain of a line that was cut."""
    in_diff = all(plain[start] == ord("+") or plain.endswith(_OTHER_SIGNS, 0, start) for start, _ in block)
    lines = list(_cut_line(plain, block[0][0])) if cut_above else []
    for number, (start, end) in enumerate(block):
        above = block[number - 1][1] if number else max(start - _LONGEST_GAP, 0)
        below = block[number + 1][0] if number + 1 < len(block) else min(end + _LONGEST_GAP, len(plain))
        clothing = {b"", *(_letters(run) for run in _RUN.findall(plain, above, start))}
        lines += [(start, end), *_short_lines(plain, end, below, clothing)]
    for start, end in lines:
        yield start + (in_diff and plain[start] == ord("+") and not plain.endswith(_OTHER_SIGNS, 0, start)), end


def _is_near(gap: bytes, most_lines: int) -> bool:
    return len(gap) <= _LONGEST_GAP and gap.count(b"\n") <= most_lines and not OTHER_BLOCK.search(gap)


def _is_key_material(plain: bytes, start: int, end: int) -> bool:
    run = plain[start:end]
    if _MIXED_CASE.search(run):
        return not tokens.spells_words(run)
    # In one case it is a line of padding or of OpenVPN's hex, unless it heads a line as a commit's hash does.
    if plain[end : end + 1] in (b" ", b":"):
        return False
    return len(run.strip(b"xX")) >= FULL_LINE and not tokens.spells_words(run)


def _letters(run: bytes) -> bytes:
    return run.translate(None, _NO_LETTERS)


def _cut_line(plain: bytes, start: int) -> Iterator[Span]:
    """The line above a block, if it is nothing but base64."""
    if plain[start - 1 : start] == b"\n":
        line_start = plain.rfind(b"\n", 0, start - 1) + 1
        line = plain[line_start : start - 1].rstrip()
        if _RUN.fullmatch(line) and _MIXED_CASE.search(line) and not tokens.spells_words(line):
            yield line_start, line_start + len(line)


def _short_lines(plain: bytes, start: int, end: int, clothing: set[bytes]) -> Iterator[Span]:
    """What follows a full line and is not in the clothing above it: the key's last line, then PGP's checksum."""
    runs = [run for run in _RUN.finditer(plain, start, end) if _letters(run[0]) not in clothing]
    for number, run in enumerate(runs[:2]):
        gap = plain[start : run.start()]
        is_checksum = gap.endswith(b"=") and len(run[0]) == 4
        if not _is_near(gap, 1) or not (is_checksum or (number == 0 and plain[start - 1] != ord("="))):
            return
        following = runs[number + 1 : number + 2]
        if following and b"\n" not in plain[run.end() : following[0].start()]:
            return
        is_last = not following and not run[0].islower()
        if not (is_checksum or is_last or run[0].endswith(b"=") or not tokens.spells_words(run[0])):
            return
        yield run.span()
        start = run.end()
