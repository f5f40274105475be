"""Made-up personal data that passes its checksum or numbering plan."""

import re
from collections.abc import Callable
from random import Random

import phonenumbers
from phonenumbers import PhoneNumberFormat, PhoneNumberType
from stdnum import iban, luhn

from evaluation.values import fill

GIVEN_NAMES = ("dana", "li", "mohammed", "sofia", "jean-luc", "priya", "olek", "yuki", "Marta")
SURNAMES = ("whitfield", "nguyen", "okafor", "rossi", "schmidt", "kowalski", "Silva")
DOMAINS = (
    *("gmail.com", "outlook.com", "yahoo.co.uk", "web.de", "proton.me", "qq.com", "orange.fr", "mail.ru"),
    *("cs.uni-bonn.de", "northwind-logistics.com", "brightleaf.io", "stanford.edu", "kestrel.studio", "uol.com.br"),
)
REGIONS = (
    *("US", "CA", "GB", "DE", "FR", "ES", "IT", "NL", "SE", "NO", "PL", "CH", "AT", "BE", "PT", "IE", "RU", "UA", "TR"),
    *("IN", "CN", "JP", "KR", "SG", "ID", "PH", "AU", "NZ", "BR", "MX", "AR", "ZA", "NG", "KE", "EG", "AE", "IL"),
)
CARD_RANGES = (
    *(("4", 16), ("4", 16), ("51", 16), ("55", 16), ("2324", 16), ("34", 15), ("37", 15)),
    *(("6011", 16), ("65", 16), ("3540", 16), ("36", 14), ("62", 16)),
)
ACCOUNTS = (
    *("DE37040044{d10}", "GBNWBK{d14}", "FR{d23}", "ES{d20}", "ITX{d22}", "NLINGB{d10}", "CH{d17}", "AT{d16}"),
    *("PL{d24}", "SE{d20}", "IEAIBK{d14}", "PT{d21}", "DK{d14}", "FI{d14}", "TR{d5}0{d16}", "AE{d19}", "LU{d16}"),
)


def _email(random: Random) -> str:
    given, surname = random.choice(GIVEN_NAMES), random.choice(SURNAMES)
    local = random.choice(
        (f"{given}.{surname}", given[0] + surname, f"{given}_{random.randrange(100)}", f"{given}+shop", given)
    )
    return f"{local}@{random.choice(DOMAINS)}"


def _number(region: str, random: Random) -> phonenumbers.PhoneNumber:
    line = random.choice((PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE))
    example = phonenumbers.example_number_for_type(region, line)
    assert example is not None
    start = phonenumbers.format_number(example, PhoneNumberFormat.E164)[:-6]
    while not phonenumbers.is_valid_number(number := phonenumbers.parse(start + fill("{d6}", random))):
        pass
    return number


def _international(random: Random) -> str:
    number = _number(random.choice(REGIONS), random)
    spaced = phonenumbers.format_number(number, PhoneNumberFormat.INTERNATIONAL)
    return random.choice((spaced, spaced, spaced.replace(" ", "-"), re.sub(r"[^+\d]", "", spaced)))


def _national(random: Random) -> str:
    spaced = phonenumbers.format_number(_number(random.choice(REGIONS), random), PhoneNumberFormat.NATIONAL)
    return random.choice((spaced, spaced, spaced, re.sub(r"\D", "", spaced)))


def _american(random: Random) -> str:
    area = random.choice((212, 312, 415, 503, 617, 713, 416))
    layout = random.choice(("({}) {}-{}", "{}-{}-{}", "{}.{}.{}", "1-{}-{}-{}"))
    return layout.format(area, f"{random.randrange(2, 10)}{random.randrange(20, 50)}", fill("{d4}", random))


def _grouped(text: str, separator: str) -> str:
    return separator.join(text[at : at + 4] for at in range(0, len(text), 4))


def _card(random: Random) -> str:
    start, length = random.choice(CARD_RANGES)
    digits = fill(f"{start}{{d{length - len(start) - 1}}}", random)
    digits += luhn.calc_check_digit(digits)
    separator = random.choice(("", "", " ", "-"))
    return _grouped(digits, separator) if length == 16 else separator.join((digits[:4], digits[4:10], digits[10:]))


def _iban(random: Random) -> str:
    """The IBAN's own check digits are right; a country's check digits inside the account number are random."""
    drawn = fill(random.choice(ACCOUNTS), random)
    country, account = drawn[:2], drawn[2:]
    return _grouped(country + iban.calc_check_digits(f"{country}00{account}") + account, random.choice(("", " ")))


def _dashed_ssn(random: Random) -> str:
    return f"{random.randrange(1, 666):03}-{random.randrange(1, 100):02}-{random.randrange(1, 10_000):04}"


PERSONAL: dict[str, Callable[[Random], str]] = {
    "email": _email,
    "international": _international,
    "national": _national,
    "american": _american,
    "card": _card,
    "iban": _iban,
    "dashed": _dashed_ssn,
    "ssn": lambda random: _dashed_ssn(random).replace("-", random.choice(("-", "-", " ", ""))),
}
