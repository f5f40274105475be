"""Numbers that a state gives to a person. Most are only digits, so they need their name nearby."""

import re
from importlib import import_module

from coatcheck.detect.personal.rules import (
    DASH,
    DIGITS,
    NUMBER_WORD,
    SPACE,
    Field,
    Shape,
    digits_of,
    in_row_of_numbers,
    stands_alone,
)
from coatcheck.model.findings import Kind

# A number's names, and python-stdnum's modules for it.
_CHECKED = {
    "aadhaa?r": "in_.aadhaar",
    "pan[ _-]?(?:card|no|number)": "in_.pan",
    "ahv|avs": "ch.ssn",
    "bsn|burgerservicenummer": "nl.bsn",
    "cnp": "ro.cnp",
    "codice[ _]?fiscale": "it.codicefiscale",
    "cpf": "br.cpf",
    "cpr": "dk.cpr",
    "curp": "mx.curp",
    "dni|nie|nif": "es.dni es.nie pt.nif",
    r"f(?:o|\xc3\xb8)dselsnummer": "no.fodselsnummer",
    r"hetu|henkil(?:o|\xc3\xb6)tunnus": "fi.hetu",
    "nhs": "gb.nhs",
    r"nir|insee|s(?:e|\xc3\xa9)curit(?:e|\xc3\xa9) sociale": "fr.nir",
    "niss|rijksregisternummer": "be.nn",
    "personnummer": "se.personnummer",
    "pesel": "pl.pesel",
    "ppsn?": "ie.pps",
    r"resident[ _]id|\xe8\xba\xab\xe4\xbb\xbd\xe8\xaf\x81": "cn.ric",
    "rrn": "kr.rrn",
    "rut": "cl.rut",
    "sin[ _-]?(?:number|no|[:#])|(?-i:SIN)|social[ _]insurance": "ca.sin",
    "steuer[ _-]?id|steueridentifikationsnummer|idnr": "de.idnr",
    "tckn|kimlik": "tr.tckimlik",
    "tfn|tax[ _]file": "au.tfn",
}
_US_LABELS = rf"(?:ssns?|ss#|social[ _-]?security|soc[ _.]{{1,2}}sec|itin){NUMBER_WORD}?|my social"
_GENERAL_LABELS = (
    rf"(?:national[ _-]?(?:id|identity|insurance)|tax(?:payer)?[ _-]?id|passport|driv(?:er'?s?|ing)[ _-]?licen[cs]e"
    rf"|nino|personalausweis|reisepass){NUMBER_WORD}?|ni[ _](?:number|no)"
)
_ID = r"(?:[A-Z]{1,6}[ -]?)?\d(?:[ ./+-]?[0-9A-Z]){5,20}"
# The numbers that have fewer digits in a row than most: India's PAN, Italy's, Mexico's and Britain's.
_WITH_LETTERS = rf"{DIGITS}|[A-Z]\d{{4}}[A-Z]|[A-Z]\d\d[A-Z]\d\d[A-Z]|\d{{6}}[HM]|\d\d \d\d \d\d [A-D]"
_ITIN_GROUPS = re.compile(r"5\d|6[0-5]|7\d|8[0-8]|9[0-24-9]")


def _is_us_number(digits: str) -> bool:
    """An SSN or an ITIN. Neither has a check digit, but some ranges are never issued."""
    area, group, serial = digits[:3], digits[3:5], digits[5:]
    if area.startswith("9"):
        return bool(_ITIN_GROUPS.fullmatch(group))
    return area not in ("000", "666") and group != "00" and serial != "0000"


def _ssn(text: bytes, start: int, end: int) -> int | None:
    alone = stands_alone(text, start, end) and not in_row_of_numbers(text, start, end)
    return end if alone and _is_us_number(digits_of(text[start:end])) else None


def _is_valid(module: str, value: bytes) -> bool:
    return bool(import_module(f"stdnum.{module}").is_valid(value.decode()))


def _passes_its_check(label: bytes, value: bytes) -> bool:
    modules = (modules for names, modules in _CHECKED.items() if re.match(names.encode(), label, re.IGNORECASE))
    return any(_is_valid(module, value) for each in modules for module in each.split())


def _is_id_like(label: bytes, value: bytes) -> bool:
    digits = digits_of(value)
    is_date_or_version = re.match(rb"\d{4}-\d\d-\d\d\b|\d\d[./]\d\d[./]\d{4}\b|\d\.\d\d?\.", value)
    return len(digits) >= 6 and len(set(digits)) > 1 and not is_date_or_version


def _distinct(module: str, pattern: str) -> Shape:
    """A number that needs no label, since nothing else has both its layout and its check."""
    return Shape(
        f"national-id-{module.partition('.')[0]}",
        Kind.NATIONAL_ID,
        rf"\b{pattern}\b",
        lambda text, start, end: end if stands_alone(text, start, end) and _is_valid(module, text[start:end]) else None,
        anchor=_WITH_LETTERS,
    )


RULES: list[Shape | Field] = [
    Shape("us-ssn", Kind.NATIONAL_ID, rf"\b\d{{3}}(?:{DASH}\d\d{DASH}|{SPACE}\d\d{SPACE})\d{{4}}\b", _ssn, 0.85),
    Field(
        "us-ssn-labelled",
        Kind.NATIONAL_ID,
        _US_LABELS,
        r"\d{3}[-. ]?\d\d[-. ]?\d{4}",
        lambda label, value: len(digits := digits_of(value)) == 9 and digits.strip("0") != "",
        loose=True,
    ),
    Field(
        "national-id-checked",
        Kind.NATIONAL_ID,
        rf"(?:{'|'.join(_CHECKED)}){NUMBER_WORD}?",
        _ID,
        _passes_its_check,
        loose=True,
        confidence=0.95,
        anchor=_WITH_LETTERS,
    ),
    Field(
        "national-id-labelled",
        Kind.NATIONAL_ID,
        rf"(?:{_GENERAL_LABELS})(?: is)?",
        _ID,
        _is_id_like,
        confidence=0.7,
        anchor=f"(?i:{_GENERAL_LABELS})",
    ),
    Shape(
        "national-id-gb",
        Kind.NATIONAL_ID,
        r"\b[A-CEGHJ-PR-TW-Z]{2} \d\d \d\d \d\d [A-D]\b",
        confidence=0.8,
        anchor=_WITH_LETTERS,
    ),
    _distinct("br.cpf", r"\d{3}\.\d{3}\.\d{3}-\d\d"),
    _distinct("ch.ssn", r"756\.\d{4}\.\d{4}\.\d\d"),
    _distinct("it.codicefiscale", r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]"),
    _distinct("mx.curp", r"[A-Z]{4}\d{6}[HM][A-Z]{5}[0-9A-Z]\d"),
]
