"""Phone numbers: international ones, national layouts that little else has, and any number after a label."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache, partial

from coatcheck.detect.personal.rules import (
    DASH,
    NUMBER_WORD,
    SPACE,
    Field,
    Shape,
    digits_of,
    ends_alone,
    group_ends,
    if_alone,
    in_row_of_numbers,
    stands_alone,
    starts_alone,
)
from coatcheck.model.findings import Kind

_GAP = rf"(?:{SPACE}|{DASH}|[./]| [-/] )"
_GROUPS = rf"(?:{_GAP}?\(\d{{1,5}}\){_GAP}?\d|{_GAP}?\d)"
_ANY_NUMBER = rf"(?:(?:\+ ?|%2B)\d|\(\+?\d{{1,5}}\){_GAP}?\d|\d){_GROUPS}{{3,16}}(?:x\d{{1,6}})?"
_EXTENSION = re.compile(rb" ?(?:x|ext\.? ?)\d{1,6}\b")
_NOT_A_PHONE = re.compile(
    rb"(?:19|20)\d\d([-./]?)[01]\d\1[0-3]\d(?!\d{2,3}\Z)|[0-3]?\d([-./])[0-3]?\d\2(?:19|20)\d\d(?!\d)"  # a date
    rb"|\d\.\d\.|\d{1,3}(?:\.\d{1,3}){3}\Z|(?:19|20)\d\d ?- ?(?:19|20)\d\d\Z"  # version, IP, years
)
_DECIMAL = re.compile(rb"\+?\d+\.\d+(?: |\Z)")
_IN_TIME_OR_PATH = re.compile(rb"(?<=\d[:/])")
# Dots throughout, or an area code that is set off in any way from groups with spaces or dashes.
_EVENLY_SEPARATED = re.compile(rb"\d+(?:\.\d+){2,}|\(?\d+(?:\) ?| ?/ ?)?[- \d\x80-\xff]*")

_COMMON_REGIONS = ("US", "GB", "DE", "FR", "AU", "IN", "NL", "IT", "ES", "CH", "JP", "BR", "CN")
# The lengths of the groups of a number with a leading 0 in Britain, France, Australia, Japan and their neighbours.
_TRUNK_LAYOUTS = frozenset(
    {(3, 4, 4), (4, 3, 4), (5, 6), (5, 3, 3), (2, 2, 2, 2, 2), (4, 3, 3), (2, 4, 4), (3, 3, 2, 2), (4, 2, 2, 2)}
    | {(4, 3, 2, 2)}  # Turkey
)
# British, German, Austrian, Chinese and Russian.
_MOBILES = (
    r"\b(?:07[1-9]\d{8}|0(?:1[5-7]|6[5-9])\d[ /-]\d{7,8}|1[3-9]\d(?:-\d{4}-| \d{4} )\d{4}"
    r"|8(?: ?\([3-9]\d\d\) ?|[ -][3-9]\d\d[ -])\d{3}-\d\d-\d\d)\b"
)

_LABELS = (
    r"(?:(?:tele|cell|mobile|home|work)?phones?|tel|tele?fono?|t\xc3\xa9l(?:\xc3\xa9phone)?|tel\xc3\xa9fono|telefone"
    rf"|mobile|mobil|celular|fax|msisdn|whatsapp|hotline|landline){NUMBER_WORD}?"
    r"|(?:cell|contact|caller|callback|sms)[ _-]?(?:number|no)|\xe7\x94\xb5\xe8\xaf\x9d|\xe6\x89\x8b\xe6\x9c\xba"
)
_CUES = (
    r"phone|mobile|(?:call|text|ring|reach|contact) (?:me|us|him|her|them)|reached|dial|cell:"
    r"|(?:my|his|her|their|our) (?:number|cell)|please call"
)


def rules(region: str | None) -> list[Shape | Field]:
    regions = (region, *_COMMON_REGIONS) if region else _COMMON_REGIONS
    dash_or_dot = rf"(?:{DASH}|\.)"
    shapes = [
        Shape("phone-international", Kind.PHONE, rf"(?:\+[1-9]|\(\+\d{{1,3}}\) ?\d){_GROUPS}{{6,18}}", _international),
        Shape("phone-dialled-abroad", Kind.PHONE, rf"\b00[1-9]\d{{0,2}}[ -]\(?\d{_GROUPS}{{6,14}}", _dialled_abroad),
        Shape(
            "phone-north-american",
            Kind.PHONE,
            rf"(?:\b1[-. ]?)?\(\d{{3}}\)(?:{SPACE}|-)?\d{{3}}(?:{dash_or_dot}|{SPACE})?\d{{4}}"
            rf"|\b(?:1[-. ])?\d{{3}}(?:{dash_or_dot}|{SPACE}|/)\d{{3}}(?:{dash_or_dot}|{SPACE})\d{{4}}",
            _north_american,
            confidence=0.8,
        ),
        Shape(
            "phone-national",
            Kind.PHONE,
            rf"(?:\(0[1-9]\d{{0,3}}\)[ -]?|\([1-9]\d\) ?|\b0[1-9]\d{{0,3}}{_GAP})\d(?:{_GAP}?\d){{4,10}}",
            partial(_national, regions),
            confidence=0.7,
        ),
        Shape("phone-mobile", Kind.PHONE, _MOBILES, _if_apart, confidence=0.6),
        Shape("phone-without-area", Kind.PHONE, r"\+1(?:-[2-9]\d\d-| 555 )\d{4}\b", if_alone, confidence=0.6),
    ]
    if region:
        local = rf"(?:\(\d{{1,5}}\) ?|\b)\d(?:{_GAP}?\d){{6,13}}"
        shapes.append(Shape("phone-local", Kind.PHONE, local, partial(_local, region), confidence=0.7))
    return [
        *shapes,
        Field("phone-labelled", Kind.PHONE, _LABELS, _ANY_NUMBER, _is_dialable),
        Field("phone-in-prose", Kind.PHONE, _CUES, _ANY_NUMBER, partial(_is_assigned, regions), True, in_tables=False),
    ]


@cache
def _assigned_in(region: str) -> re.Pattern[str]:
    """A first check, a hundred times quicker than the library's own."""
    from phonenumbers import PhoneMetadata

    plan = PhoneMetadata.metadata_for_region(region)
    kinds = ("fixed_line", "mobile", "toll_free", "premium_rate", "shared_cost", "personal_number", "voip", "uan")
    ranges = [each.national_number_pattern for kind in kinds if (each := getattr(plan, kind))]
    trunk = getattr(plan, "national_prefix", None) or ""
    return re.compile(f"(?:{trunk})?(?:{'|'.join(filter(None, ranges))})")


@lru_cache(maxsize=1024)
def _usual_groups(number: str, region: str | None) -> tuple[str, ...]:
    """The groups in which its own country writes a number; none if no such number is assigned."""
    import phonenumbers

    if region and not _assigned_in(region).fullmatch(number):
        return ()
    try:
        parsed = phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return ()
    if not phonenumbers.is_valid_number(parsed):
        return ()
    return tuple(re.findall(r"\d+", phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.NATIONAL)))


def _has_usual_length(country_code: str, rest: str) -> bool:
    """Made-up and newly assigned numbers are not in the library's plans, but they have a number's length."""
    import phonenumbers

    if len(country_code) > 3 or len(rest.lstrip("0")) < 8:
        return False
    number = phonenumbers.PhoneNumber(int(country_code), int(rest))
    return phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE


def _groups(value: bytes) -> list[str]:
    return re.findall(r"\d+", value.decode())


def _with_extension(text: bytes, end: int) -> int:
    extension = _EXTENSION.match(text, end)
    return extension.end() if extension else end


def _international(text: bytes, start: int, end: int) -> int | None:
    is_sum = re.search(rb"[\w)\]+](?<!\\[nrt])\Z", text[max(0, start - 2) : start])
    if is_sum or _DECIMAL.match(text[start:end]):
        return None
    stops = [stop for stop in group_ends(text, start, end) if ends_alone(text, _with_extension(text, stop))]
    candidates = [(stop, _groups(text[start:stop])) for stop in stops if 8 <= len(digits_of(text[start:stop])) <= 16]
    # A diff puts a plus before each added line, which may be a row of numbers or hold a date.
    if re.match(rb"\+(?:\d+ )?(?:19|20)\d\d[-./][01]\d[-./][0-3]\d\b", text[start:end]):
        return None
    possible = [stop for stop, groups in candidates if _is_possible(*groups)]
    # The library's full check takes a fifth of a millisecond, so it is left out where it could change nothing.
    for stop, groups in () if possible and len(candidates) == 1 else candidates:
        if sum(len(group) == 1 for group in groups) <= 3 and _usual_groups("+" + "".join(groups), None):
            return _with_extension(text, stop)
    return _with_extension(text, possible[0]) if possible else None


def _is_possible(first: str, *others: str) -> bool:
    """Whether these groups, the first of which begins with the country's code, have the length of a number there."""
    digits = first + "".join(others)
    sizes = (len(first),) if len(first) <= 3 else (1, 2, 3) if len(digits) >= 11 else ()
    return all(len(group) > 1 for group in others[2:]) and any(
        _has_usual_length(digits[:size], digits[size:]) for size in sizes
    )


def _dialled_abroad(text: bytes, start: int, end: int) -> int | None:
    if _IN_TIME_OR_PATH.match(text, start):
        return None
    for stop in group_ends(text, start, end):
        first, *others = _groups(text[start:stop])
        stop = _with_extension(text, stop)
        alone = stands_alone(text, start, stop) and not in_row_of_numbers(text, start, stop)
        if {len(group) for group in (first, *others)} == {4}:
            return None  # code points, or words of a dump
        if alone and all(len(group) > 1 for group in others[2:]) and _has_usual_length(first[2:], "".join(others)):
            return stop
    return None


def _north_american(text: bytes, start: int, end: int) -> int | None:
    value, end = text[start:end], _with_extension(text, end)
    digits = digits_of(value)[-10:]
    if not stands_alone(text, start, end) or len(set(digits)) == 1 or re.fullmatch(r"\d00\d00\d\d00", digits):
        return None
    if b"(" in value or re.search(rb"\d{3}(-|\.|\xe2\x80[\x90-\x93])\d{3}\1\d{4}\Z", value):
        return end
    # `ls -ln` prints a count of links, two ids and a size.
    is_listing = re.search(rb"[-rwxt@+.]{4} +\Z", text[max(0, start - 10) : start])
    is_usual = "555" in (digits[:3], digits[3:6]) or _assigned_in("US").fullmatch(digits)
    assigned = not is_listing and (is_usual or _usual_groups("+1" + digits, None))
    return end if assigned and b"." not in value and not in_row_of_numbers(text, start, end) else None


def _if_apart(text: bytes, start: int, end: int) -> int | None:
    return None if in_row_of_numbers(text, start, end) else if_alone(text, start, end)


def _readings(text: bytes, start: int, end: int) -> Iterator[tuple[int, list[str]]]:
    """The ends that a number without a label or a country code may have, longest first, with its groups."""
    value = text[start:end]
    if not starts_alone(text, start) or _IN_TIME_OR_PATH.match(text, start) or _NOT_A_PHONE.match(value):
        return
    for stop in group_ends(text, start, end):
        groups = _groups(text[start:stop])
        if sum(map(len, groups)) < 8:
            return
        alone = ends_alone(text, stop) and not re.match(rb"[:/]\d", text[stop : stop + 2])
        if alone and _EVENLY_SEPARATED.fullmatch(text, start, stop) and not in_row_of_numbers(text, start, stop):
            yield stop, groups


def _national(regions: tuple[str, ...], text: bytes, start: int, end: int) -> int | None:
    for stop, groups in _readings(text, start, end):
        digits = "".join(groups)
        if not 10 <= len(digits) <= 12:
            continue
        layout = tuple(map(len, groups))
        if layout == (4, 4, 4) and all(group.startswith("0") for group in groups):
            continue  # code points
        if layout == (2, 2, 2, 2, 2) and groups == sorted(groups) and int(groups[-1]) - int(groups[0]) < 10:
            continue
        if layout in _TRUNK_LAYOUTS or any(_is_written_as_usual(groups, region) for region in regions):
            return stop
    return None


def _is_written_as_usual(groups: list[str], region: str) -> bool:
    return all(len(group) > 1 for group in groups[1:]) and _usual_groups("".join(groups), region)[:1] == (groups[0],)


def _local(region: str, text: bytes, start: int, end: int) -> int | None:
    for stop, groups in _readings(text, start, end):
        digits = "".join(groups)
        usual = _usual_groups(digits, region)
        # No quantity begins with 0. Any other number must be grouped as the country does it.
        if (digits.startswith("0") and "".join(usual) == digits) or (len(groups) > 1 and tuple(groups) == usual):
            return stop
    return None


def _is_dialable(label: bytes, value: bytes) -> bool:
    digits = digits_of(value.partition(b"x")[0])
    is_quantity = re.fullmatch(rb"\d+\.\d{1,3}|0\.\d+", value) or len(set(digits)) == 1
    return 7 <= len(digits) <= 15 and not is_quantity and not _NOT_A_PHONE.match(value)


def _is_assigned(regions: tuple[str, ...], label: bytes, value: bytes) -> bool:
    digits = digits_of(value)
    if re.fullmatch(rb"[2-9]\d\d-\d{4}|[2-9]\d\d ?\d{3} ?\d{4}", value):
        return True
    return _is_dialable(label, value) and any("".join(_usual_groups(digits, region)) == digits for region in regions)
