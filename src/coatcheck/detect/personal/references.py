"""The numbers under which a business files a customer or a case."""

import re

from coatcheck.detect.personal.rules import Field, Shape, digits_of, starts_alone
from coatcheck.model.findings import Kind

_REFERENCE = r"(?:[A-Za-z]{1,8}[-_]?){0,2}\d(?:[-_/]?[0-9A-Za-z]){3,35}"
_NUMBER = r"[ _-]?(?:number|num|no|nr|reference|ref)"
_ID = rf"(?:{_NUMBER}|[ _-]?id)"

# A bare `case 12345` is a switch, `ticket #12345` a bug tracker's, and `client_id` and `account_id` are a program's.
_CASE_LABELS = rf"(?:(?:case|ticket|claim|incident|docket|complaint){_ID}|(?:case|claim) #|aktenzeichen)(?: is)?"
_CUSTOMER_LABELS = (
    rf"(?:(?:customer|cust|member|membership|patient|subscriber){_ID}|(?:client|account|acct|policy|loyalty){_NUMBER}"
    r"|(?:customer|member|account) #|kunden(?:nummer|-?nr)|mrn)(?: is)?"
)


def _is_reference(label: bytes, value: bytes) -> bool:
    digits = digits_of(value)
    is_date = re.fullmatch(rb"\d{4}-\d\d-\d\d", value)
    is_name = value[:1].islower() and len(digits) * 3 < len(value)
    enough = 5 if value.isdigit() else 4
    return len(digits) >= enough and len(set(digits)) > 1 and not is_date and not is_name


def _prefixed(text: bytes, start: int, end: int) -> int | None:
    return end if starts_alone(text, start) else None


def _stripe_customer(text: bytes, start: int, end: int) -> int | None:
    return None if text[start + 4 : end].islower() else end


_SERIAL = r"(?:[A-Z]{1,4}-)?\d{4,12}(?:-[0-9A-Z]{1,12}){0,3}\b"

_CASE_PREFIX = r"\b(?:(?:CASE|TICKET|TKT|CLAIM|CLM|INC)[-#]?|REF-)"
_CUSTOMER_PREFIX = r"\b(?:(?:CUSTOMER|CUST|ACCT|MRN)[-#]?|CUS-|CUST_|KD-)"


def _shape(name: str, kind: Kind, prefix: str) -> Shape:
    return Shape(name, kind, prefix + _SERIAL, _prefixed, 0.8, anchor=prefix.removeprefix(r"\b") + r"[A-Z-]*\d")


def _field(name: str, kind: Kind, labels: str) -> Field:
    return Field(name, kind, labels, _REFERENCE, _is_reference, confidence=0.7, anchor=f"(?i:{labels})")


RULES: list[Shape | Field] = [
    _shape("case-id", Kind.CASE_ID, _CASE_PREFIX),
    _field("case-id-labelled", Kind.CASE_ID, _CASE_LABELS),
    _shape("customer-id", Kind.CUSTOMER_ID, _CUSTOMER_PREFIX),
    Shape(
        "stripe-customer",
        Kind.CUSTOMER_ID,
        r"\bcus_[0-9A-Za-z]{14,24}\b",
        _stripe_customer,
        anchor=r"cus_[0-9A-Za-z]{14}",
    ),
    _field("customer-id-labelled", Kind.CUSTOMER_ID, _CUSTOMER_LABELS),
]
