"""Numbers that vendors and regulators publish for tests and fiction. They are nobody's, and tests need them."""

import re

from coatcheck.model.findings import Kind

# From the testing pages of Stripe, Braintree, PayPal and Adyen. Most have a pattern that no issuer would hand out.
_CARDS = re.compile(
    r"(\d\d)\1{6}\d\d|\d{4}(\d)\2{7,}\d{0,4}|\d\d(\d)\3{6,}\d{0,7}|400000\d{10}"
    r"|4000056655665556|4012888888881881|4009348888881881|4917610000000000|5105105105105100|5200828282828210"
    r"|2223003122003222|2223000048400011|378282246310005|371449635398431|378734493671000|6011000990139424"
    r"|6011981111111113|30569309025904|3056930009020004|38520000023237|36227206271667|3530111333300000|3566002020360505"
)
# The examples of the IBAN registry and of payment services' manuals.
_IBANS = re.compile(
    "DE89370400440532013000|GB82WEST12345698765432|GB29NWBK60161331926819|GB33BUKB20201555555555|NL91ABNA0417164300"
    "|FR1420041010050500013M02606|FR7630006000011234567890189|ES9121000418450200051332|IT60X0542811101000000123456"
    "|CH9300762011623852957|AT611904300234573201|BE68539007547034|BE62510007547061|IE29AIBK93115212345678"
    "|DE02120300000000202051"
)
# North America's 555-0100 to 555-0199, Twilio's test numbers, and the ranges that Britain and Australia keep for drama.
_PHONES = re.compile(
    r"1?(?:\d{3})?55501\d\d|1?500555000\d|(?:0|440?)(?:7700900|2079460|1632960|1(?:1[3-8]|[2-6]1)4960)\d{3}"
    r"|(?:0|61)(?:49157\d{4}|[2378](?:5550|7010)\d{4})"
)
_NUMBERS: dict[str, re.Pattern[str]] = {Kind.CREDIT_CARD: _CARDS, Kind.IBAN: _IBANS, Kind.PHONE: _PHONES}
_PUNCTUATION = re.compile(rb"%2B|[^0-9A-Za-z]")


def is_published(kind: str, value: bytes) -> bool:
    numbers = _NUMBERS.get(kind)
    return numbers is not None and numbers.fullmatch(_PUNCTUATION.sub(b"", value).decode().upper()) is not None
