import pytest

from coatcheck.detect.files.dotenv import parse_dotenv
from coatcheck.detect.known import KnownValues
from coatcheck.model.findings import Encoding
from tests.support.secret_files import read_secret_file

VALUE = "plum-otter-4412"


def read(text):
    return [each.spelling for each in read_secret_file(".env", text).held]


def values(text):
    return {spelling.secret.value for spelling in read(text)}


@pytest.mark.parametrize(
    "line",
    [
        "DB_PASSWORD=@",
        "export DB_PASSWORD='@'",
        '  DB_PASSWORD = "@"  # rotate it',
        "DB_PASSWORD=@ # rotate it",
        "DB_PASSWORD=@ #rotate",
        "DB_PASSWORD=@\t\r\nPORT=80\r\n",
        "PORT=80\rDB_PASSWORD=@\r",
        "DB_PASSWORD=`@`",
        "DB_PASSWORD: @",
        'DB_PASSWORD="@";',
        "set DB_PASSWORD=@",
        "# DB_PASSWORD=@",
        '## export DB_PASSWORD="@" # old',
        "# DB_PASSWORD=@ (the old one)",
        "DB_PASSWORD=${FROM_OUTSIDE:-@}",
        "BASE=@\nDB_PASSWORD=${BASE}",
    ],
)
def test_as_people_write_it(line):
    text = line.replace("@", VALUE)
    assert values(text) == {VALUE}
    assert parse_dotenv(text).broken_assignments == parse_dotenv(text).other_lines == []


@pytest.mark.parametrize(
    ("written", "readings"),
    [
        ("Vx81mQzr#55kTn", {"Vx81mQzr#55kTn", "Vx81mQzr"}),
        ("Vx81mQzr #55kTn9", {"Vx81mQzr #55kTn9", "Vx81mQzr"}),
        ("Vx81mQzr 55kTn", {"Vx81mQzr 55kTn", "Vx81mQzr"}),
        ("“Vx81mQzr”", {"“Vx81mQzr”", "Vx81mQzr"}),
        ("open#55kTn", {"open#55kTn"}),
        ("Vx81mQzr$kTn", {"Vx81mQzr$kTn", "Vx81mQzr"}),
        ("Vx81$$55kTn", {"Vx81$$55kTn", "Vx81$55kTn"}),
        (r"Vx81\&55kTn", {r"Vx81\&55kTn", "Vx81&55kTn"}),
        (r'"Vx81\$55kTn"', {r"Vx81\$55kTn", "Vx81$55kTn"}),
        (r"'Vx81\\55kTn'", {r"Vx81\\55kTn", r"Vx81\55kTn"}),
        (r"'Vx81'\''55kTn'", {"Vx81'55kTn"}),
        ('"Vx81mQzr\r\n55kTn"', {"Vx81mQzr\n55kTn"}),
    ],
)
def test_each_loaders_reading(written, readings):
    assert values(f"DB_PASSWORD={written}\n") == readings


def test_the_spelling_in_the_file_stands_for_the_value():
    spellings = read(r'DB_PASSWORD="Vx81\"55kTn"')
    assert [(spelling.text, spelling.secret.value, spelling.encoding) for spelling in spellings] == [
        ('Vx81"55kTn', 'Vx81"55kTn', Encoding.RAW),
        (r"Vx81\"55kTn", 'Vx81"55kTn', Encoding.ESCAPED),
    ]


def test_a_reference_to_an_outside_variable_leaves_no_stub():
    assert values('API_TOKEN="Bearer ${OUTSIDE}"\nDB_URL=postgres://app:${OUTSIDE}@db/shop') == set()


def test_a_name_set_twice():
    assert values(f"API_KEY={VALUE}\nAPI_KEY=heron-Pickle-3307") == {VALUE, "heron-Pickle-3307"}


def test_comments_and_empty_values_hold_nothing():
    text = "# password: see the wiki\n# API_KEY=get it from the dashboard\nDB_PASSWORD=\nPORT=3000\nTOKEN= # later\n"
    assert values(text) == set()


def test_an_open_quote_is_reported_and_loses_no_secret():
    text = f'PORT=80\n\nAPI_KEY="{VALUE}\nDB_PASSWORD="heron-Pickle-3307"\nnot a line\n'
    assert values(text) == {VALUE, "heron-Pickle-3307"}
    assert (parse_dotenv(text).broken_assignments, parse_dotenv(text).other_lines) == ([3], [5])


def test_references_cannot_multiply_without_end():
    text = "A=plain\n" + "A=${A}${A}${A}${A}\n" * 40
    assert values(text + f"API_KEY={VALUE}") == {VALUE}


@pytest.mark.parametrize("quote", "\"'")
def test_a_value_that_holds_its_own_quote_is_found_as_escaped(quote):
    value = f"Vx81{quote}55kTn"
    text = f"DB_PASSWORD={quote}{value}{quote}\n"
    known = KnownValues()
    known.add(read(text))
    [match] = known.search(text.encode())
    assert (text[match.start : match.end], match.secret.value, match.encoding) == (value, value, Encoding.ESCAPED)
