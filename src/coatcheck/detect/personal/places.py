"""Street addresses and postal codes."""

import re

from coatcheck.detect.personal.rules import LETTER, Confirm, Field, Shape, if_alone, stands_alone, starts_alone
from coatcheck.model.findings import Kind


def _title_or_capitals(words: str) -> str:
    return f"(?:{words}|{words.upper()})"


_NAME = rf"(?:[A-Z]|\xc3[\x80-\x9e]|\xc5[\x81\x9a\xa0\xbb\xbd])(?:{LETTER}|['-])*"
_STATE = (
    "(?:A[AEKLPRSZ]|C[AOT]|D[CE]|F[LM]|G[AU]|HI|I[ADLN]|K[SY]|LA|M[ADEHINOPST]|N[CDEHJMVY]|O[HKR]|P[ARW]|RI|S[CD]"
    "|T[NX]|UT|V[AIT]|W[AIVY])"
)
_ZIP = r"\d{5}(?:-\d{4})?"
_BRITISH_CODE = r"[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}"
_CANADIAN_CODE = r"[ABCEGHJ-NPRSTVXY]\d[A-Z] \d[A-Z]\d"

_STREET_TYPES = "Street|Avenue|Ave|Road|Rd|Boulevard|Blvd|Parkway|Pkwy|Highway|Hwy|Terrace|Crescent|Plaza|Broadway"
_DOUBTFUL_TYPES = (
    "St|Lane|Ln|Drive|Dr|Court|Ct|Way|Place|Pl|Circle|Cir|Square|Sq|Trail|Loop|Close|Gardens|Grove|Mews|Row|Alley|Hill"
)
"""These also end phrases that are no address: `2 Hard Drive`, `1 Event Loop`."""
_HOUSE_AND_NAME = rf"\b\d{{1,6}}[A-Za-z]? (?:(?:{_NAME}\.?|\d{{1,3}}(?:st|nd|rd|th)) ){{1,4}}"
_HOUSE_ANCHOR = r"\d[A-Za-z]? (?:[A-Z\xc3][\w\x80-\xff'.-]*|\d+[snrt][tdh]) [A-Z\xc3\d]"
_POST_BOX = r"(?:P\.? ?O\.? (?:Box|BOX)|Postfach)"
_UNIT = r"(?:\.?,? (?:(?i:apt|apartment|suite|ste|unit|floor|flat)\.? ?#?|#)[A-Z]?\d{1,5}[A-Z]?)"
_FLAT = r"(?:Apt\.?|Apartment|Suite) #?\d{1,5}[A-Z]?"
_TOWN = rf"{_NAME}\.?(?: {_NAME}){{0,2}}"
_TOWN_AND_CODE = (
    rf"(?:(?:\.?, |\.?,?\r?\n){_TOWN}(?:,? {_STATE},? {_ZIP}|, {_TOWN},? {_ZIP}"
    rf"|(?:, {_TOWN})?,? (?:{_BRITISH_CODE}|{_CANADIAN_CODE})"
    r"|,? (?:NSW|VIC|QLD|WA|SA|TAS|ACT|NT) \d{4}))"
)
_TAIL = rf"(?: (?:[NS][EW]|[NSEW])\b)?{_UNIT}?{_TOWN_AND_CODE}?\b"
_CODE_AND_TOWN = rf"(?:,?(?: |\r?\n)\d{{4,5}}(?: ?[A-Z]{{2}})? {_NAME})?"
_PARTICLES = r"(?:(?:de|du|des|del|della|dei|di|da|do|dos|la|le|les|las|los) |[dl]')"
_HOUSE = r"\d{1,4}[a-z]?(?:[-/]\d{1,3})?\b"

_GERMANIC_ENDINGS = (
    r"(?:stra(?:ss|\xc3\x9f)e|str\.|weg|allee|platz|gasse|damm|ufer|straat|laan|gracht|plein"
    r"|gatan|gata|veien|gade|vej|v\xc3\xa4gen|[ -](?:Stra(?:ss|\xc3\x9f)e|Str\.|Weg|Allee|Platz|Gasse|Damm)|-Ring)"
)
_GERMANIC = rf"{_NAME}{_GERMANIC_ENDINGS} {_HOUSE}{_CODE_AND_TOWN}"
_FRENCH_TYPES = r"(?:[Rr]ue|[Aa]venue|[Bb]oulevard|[Cc]hemin|[Ii]mpasse|[Qq]uai|[Aa]ll\xc3\xa9e|place d[eu]s?)"
_FRENCH = (
    rf"\b\d{{1,4}}(?: ?bis| ?ter)?,? {_FRENCH_TYPES}"
    rf" {_PARTICLES}{{0,2}}{_NAME}(?: {_PARTICLES}?{_NAME}){{0,2}}{_CODE_AND_TOWN}"
)
_SOUTHERN_TYPES = r"\b(?:Calle|Avenida|Paseo|Carrer|Rua|Via|Viale|Piazza|Corso|Av\.|Avda\.|ul\.|ulica) "
_SOUTHERN = rf"{_SOUTHERN_TYPES}(?:{_PARTICLES}{{0,2}}{_NAME},? ){{1,3}}{_HOUSE}{_CODE_AND_TOWN}"

# Any street, if a postal code that is no year and a town follow its number.
_CODE_AFTER_HOUSE = r"\d[a-z]?, (?:\d{5}|\d\d-\d{3}|(?:[03-9]\d|1[0-7]|2[1-9])\d\d) [A-Z\xc3\xc5]"
_CONTINENTAL = rf"\b{_NAME}(?: (?:de[mnr] |{_PARTICLES})?{_NAME}){{0,2}} \d{{0,2}}{_CODE_AFTER_HOUSE}{LETTER}{{2,}}"
_SPELLED_HOUSE = r"\b(?:One|Two|Three|Four|Five|Six|Ten) [A-Z]"
_SPELLED = rf"{_SPELLED_HOUSE}[a-z]+(?: {_NAME}){{1,3}}{_UNIT}?{_TOWN_AND_CODE}\b"
_ANY_CASE = (
    rf"(?i:\b\d{{1,6}}(?: \d*[a-z]+){{1,4}} (?:{_STREET_TYPES}|{_DOUBTFUL_TYPES}){_UNIT}?"
    rf"\.?,?(?: [a-z]+){{1,3}},? {_STATE} {_ZIP}\b)"
)

# The offices that licences name, at the top of a great many files.
_LICENCE_OFFICES = re.compile(
    rb"(?:51|31) (?:Franklin|Milk) St|59 Temple Pl|675 Mass|171 Second St|P\.?O\.? Box 1866|One Microsoft Way"
)
_ADDRESS_CUE = re.compile(rb"(?i)(?:\b(?:at|to|on)|address\w*|street\w*|addr)\W{1,5}\Z")
_TOWN_AFTER = re.compile(rb"\.?, [A-Z][a-z]")


def _address(text: bytes, start: int, end: int) -> int | None:
    return end if starts_alone(text, start) and not _LICENCE_OFFICES.match(text, start) else None


def _doubtful_address(text: bytes, start: int, end: int) -> int | None:
    value = text[start:end]
    cued = (
        _ADDRESS_CUE.search(text[max(0, start - 24) : start])
        or re.search(rb"[ #]\d", value)
        or _TOWN_AFTER.match(text, end)
    )
    plain = re.match(rb"\d{2,}\w? [A-Z][a-z]", value) and not re.search(
        rb"\b(?:The|A|In|Of|For|Bit|Loop|Close|Row)\b|(?: \S+){4}", value
    )
    return _address(text, start, end) if cued or plain else None


def _southern_address(text: bytes, start: int, end: int) -> int | None:
    # In English, `Via Python 3` and `Via HTTP 2` are no streets.
    is_english = re.fullmatch(rb"Via \w+ \d", text[start:end]) or not stands_alone(text, start, end)
    return None if is_english else end


def _street(name: str, pattern: str, confirm: Confirm, confidence: float, anchor: str = _HOUSE_ANCHOR) -> Shape:
    return Shape(name, Kind.ADDRESS, pattern, confirm, confidence, anchor)


def _code(name: str, pattern: str, confidence: float) -> Shape:
    return Shape(name, Kind.POSTAL_CODE, pattern, if_alone, confidence, anchor=None)


RULES: list[Shape | Field] = [
    _street("street", _HOUSE_AND_NAME + _title_or_capitals(_STREET_TYPES) + _TAIL, _address, 0.8),
    _street("street-doubtful", _HOUSE_AND_NAME + _title_or_capitals(_DOUBTFUL_TYPES) + _TAIL, _doubtful_address, 0.6),
    _street("street-with-town", rf"{_HOUSE_AND_NAME}{_NAME}{_UNIT}?{_TOWN_AND_CODE}\b", _address, 0.9),
    _street("street-with-unit", rf"{_HOUSE_AND_NAME}{_NAME},? {_FLAT}{_TOWN_AND_CODE}?\b", _address, 0.7),
    _street("street-germanic", _GERMANIC, _address, 0.8, rf"{_GERMANIC_ENDINGS} \d"),
    _street("street-french", _FRENCH, _address, 0.8, rf"[\dsr],? {_FRENCH_TYPES} "),
    _street("street-southern", _SOUTHERN, _southern_address, 0.7, _SOUTHERN_TYPES),
    _street("street-with-code", _CONTINENTAL, _address, 0.7, _CODE_AFTER_HOUSE),
    _street("street-spelled-number", _SPELLED, _address, 0.8, _SPELLED_HOUSE),
    _street("street-in-any-case", _ANY_CASE, _address, 0.8, r"[a-z],? [A-Za-z]{2} \d{5}"),
    _street("post-box", rf"\b{_POST_BOX} \d{{1,6}}{_TOWN_AND_CODE}?\b", _address, 0.9, _POST_BOX),
    Field(
        "street-labelled",
        Kind.ADDRESS,
        r"(?:street|(?:street|home|billing|shipping|mailing|postal|delivery)[ _-]?address|address[ _-]?line)\d?",
        rf"\d{{1,6}}[A-Za-z]?(?: {LETTER}{{2,24}}){{2,3}}{_UNIT}?",
        confidence=0.7,
        anchor=r"(?i:street|address|line)\d?\W+\d+\w? \w",
    ),
    _code("zip-after-state", rf"\b{_STATE},? ({_ZIP})\b", 0.9),
    _code("postal-code", rf"\b(?:{_BRITISH_CODE}|{_CANADIAN_CODE}|\d{{5}}-\d{{4}})\b", 0.9),
    _code("postal-code-before-town", rf"\b(\d{{5}}|\d{{4}} ?[A-Z]{{2}}) [A-Z]{LETTER}{{2}}", 0.6),
    Field(
        "postal-code-labelled",
        Kind.POSTAL_CODE,
        r"(?:zip(?:[ _-]?code)?|post(?:al)?[ _-]?code|plz|postleitzahl|code postal|cep|pin[ _]?code)(?: is)?",
        r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4} ?[A-Z]{2}\b|\d{2,5}-\d{3,4}|\d{4,6}",
        lambda label, value: len(value) >= 4,
        anchor=None,
    ),
]
