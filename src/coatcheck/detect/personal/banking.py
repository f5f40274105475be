"""Payment cards, IBANs and BICs."""

import re
from functools import lru_cache

from coatcheck.detect.personal.rules import (
    DASH,
    DIGITS,
    NUMBER_WORD,
    SPACE,
    Field,
    Shape,
    digits_of,
    group_ends,
    stands_alone,
)
from coatcheck.model.findings import Kind

_GAP = rf"(?:{SPACE}|{DASH})"
_CARD = (
    rf"\b(?:[2-6]\d{{11,18}}|1800\d{{11}}|[2-6]\d{{3}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}"
    rf"|[2-6]\d{{3}}(?:{_GAP}\d{{4}}){{2}}{_GAP}\d{{1,4}}(?:{_GAP}\d{{3}})?|[2-6]\d{{3}}(?:\.\d{{4}}){{3}})\b"
)
_ISSUED = re.compile(
    r"4\d{12}(?:\d{3}){0,2}"  # Visa
    r"|(?:5[0-8]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|220[0-4])\d{12}"  # Mastercard, Maestro, Mir
    r"|(?:50(?:18|20|38)|5893|6304|6390|6759|676[1-3])\d{8,15}"  # Maestro's other lengths
    r"|3[47]\d{13}"  # American Express
    r"|3(?:0[0-59]|[689]\d)\d{11}(?:\d\d)?"  # Diners Club
    r"|35\d{14}|(?:2131|1800)\d{11}"  # JCB
    r"|6\d{15}|62\d{15,17}|6011\d{15}"  # Discover, UnionPay, RuPay
)
_ROW_BEFORE = re.compile(rb"(?<![\w:/.-])(?:\d{4} ){2,4}\Z")
_ROW_AFTER = re.compile(rb"(?: \d{4}\b){3,4}")
_HEX_BEFORE = re.compile(rb"\b(?=\d+[A-F])[\dA-F]{4,5}(?: \d{4}){0,6}\s\Z")
_HEX_AFTER = re.compile(rb"(?: \d{4}){0,6}\s(?=\d+[A-F])[\dA-F]{4,5}\b")
_CARD_LABELS = (
    rf"(?:(?:credit|debit|payment|bank|master)?[ _-]?card|visa|amex|maestro|kreditkarte|karten|tarjeta){NUMBER_WORD}?"
    rf"|cc{NUMBER_WORD}|ccn"
)
_BANKING_WORD = re.compile(rb"(?i)(?<![a-z])(?:bic|swift|iban|bank|banque|banco|sepa|wire|beneficiary|konto)")


# In a table, each number is also looked at as a neighbour of those around it.
@lru_cache(maxsize=64)
def _passes_luhn(digits: str) -> bool:
    from stdnum import luhn

    return len(set(digits)) > 1 and bool(luhn.is_valid(digits))


def _card(text: bytes, start: int, end: int) -> int | None:
    for stop in group_ends(text, start, end):
        digits = digits_of(text[start:stop])
        if _ISSUED.fullmatch(digits) and stands_alone(text, start, stop) and _passes_luhn(digits):
            return None if _is_chance(text, start, stop) else stop
    return None


def _is_chance(text: bytes, start: int, end: int) -> bool:
    """One number in ten passes the check, so in a table of numbers some do."""
    value = text[start:end]
    if not value.isdigit():
        return _is_in_longer_row(text, start, end)
    is_round = len(value) != 16 and value.endswith(b"0000")
    if is_round or any((int(value) + step).bit_count() == 1 for step in (-1, 0, 1, 2)):
        return True
    nearby = text[max(0, start - 240) : start] + b" " + text[end : end + 240]
    peers = re.findall(rb"(?<![\d.])\d{%d,%d}(?!\d)" % (len(value) - 1, len(value) + 1), nearby)
    return len(peers) >= 4 and sum(_passes_luhn(peer.decode()) for peer in peers) * 3 <= len(peers)


def _is_in_longer_row(text: bytes, start: int, end: int) -> bool:
    """More groups of four stand before or after it, and they are code points or not another card."""
    is_hex = _HEX_AFTER.match(text, end) or _HEX_BEFORE.search(text, max(0, start - 36), start)
    if is_hex and text[start + 4] == ord(" "):
        return True
    before = _ROW_BEFORE.search(text, max(0, start - 21), start)
    after = _ROW_AFTER.match(text, end)
    neighbours = [digits_of(row[0]) for row in (before, after) if row]
    return any(len(digits) != 16 or not _passes_luhn(digits) for digits in neighbours)


def _is_labelled_card(label: bytes, value: bytes) -> bool:
    digits = digits_of(value)
    is_timestamp = len(digits) == 13 and digits.startswith("1")
    return 12 <= len(digits) <= 19 and not is_timestamp and _passes_luhn(digits)


def _iban(text: bytes, start: int, end: int) -> int | None:
    if len(digits_of(text[start:end])) < 6:
        return None
    from stdnum import iban

    for stop in group_ends(text, start, end):
        compact = re.sub(rb"[^0-9A-Za-z]", b"", text[start:stop]).decode()
        # The checks of single countries would reject an account that is made up or at a new bank.
        if len(compact) >= 15 and iban.is_valid(compact, check_country=False):
            return stop
    return None


def _bic(text: bytes, start: int, end: int) -> int | None:
    from stdnum import bic

    before, code = text[max(0, start - 80) : start], text[start:end]
    # Many words in capitals have a country's code as their fifth and sixth letters.
    if re.match(rb"TRANSFER|BENEFICIARY|CURRENCY|INFORMATION|INSTITUTION|PAYMENTS|ACCOUNTS|REQUIRED", code):
        return None
    return end if _BANKING_WORD.search(before + b" " + text[end : end + 40]) and bic.is_valid(code.decode()) else None


RULES: list[Shape | Field] = [
    Shape("card", Kind.CREDIT_CARD, _CARD, _card, may_follow_numbers=True),
    Field("card-labelled", Kind.CREDIT_CARD, _CARD_LABELS, rf"\d(?:{_GAP}?\d){{11,18}}", _is_labelled_card, loose=True),
    Shape(
        "iban",
        Kind.IBAN,
        rf"(?:\b|IBAN)([A-Z]{{2}} ?\d\d(?:{_GAP}?[A-Z0-9]){{11,30}}|[a-z]{{2}}\d\d(?: ?[a-z0-9]){{11,30}})\b",
        _iban,
        confidence=1.0,
        anchor=rf"{DIGITS}|[A-Za-z]{{2}} ?\d\d{_GAP}?[A-Z]{{4}}|\d{{4}} ?[A-Z]\d\d",
    ),
    Shape("bic", Kind.BIC_SWIFT, r"\b[A-Z]{6}[A-Z0-9]{2}(?:[A-Z0-9]{3})?\b", _bic, confidence=0.8, anchor=None),
]
