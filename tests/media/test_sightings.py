"""Finding secrets in lines as the recognition gives them, with its typical mistakes."""

import base64
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coatcheck.detect.detector import Detector
from coatcheck.media.known_values import NearMatcher
from coatcheck.media.reading import Box, Line
from coatcheck.media.sightings import PageSearch
from coatcheck.model.findings import Kind, Secret
from coatcheck.model.settings import Settings
from tests.support.secrets import PLAIN, random_text

DETECTOR = Detector(Settings())
TAIL, KEY = random_text("tail"), random_text("key", 48)


def lines_of(screen):
    """On a grid of 10 by 20 pixels. Three spaces part two lines of one row."""
    return [
        Line(
            cell[0],
            Box(cell.start() * 10, row * 20, cell.end() * 10, row * 20 + 14),
            [(at * 10, at * 10 + 9) for at in range(*cell.span())],
        )
        for row, text in enumerate(screen.split("\n"))
        for cell in re.finditer(r"\S+(?: {1,2}\S+)*", text)
    ]


def sighted(screen, *known):
    """The text of each sighting, and the known value that it stands for, if any."""
    lines = lines_of(screen)
    secrets = [each if isinstance(each, Secret) else Secret(each, "KNOWN", Kind.SECRET, "listed") for each in known]
    return [
        (
            "".join(lines[line].text[column] for line, column in sorted(each.characters)),
            each.is_known and each.secret.value,
        )
        for each in PageSearch(lines, DETECTOR).sightings(NearMatcher(secrets), lambda _: False)
    ]


@pytest.mark.parametrize(
    ("read", "value"),
    [
        ("wa1rus-Fenne|-529O", PLAIN),
        ("walrus-Fenel -5290", PLAIN),
        ("K3stre1", "k3strel"),
        (KEY[:9] + "é " + KEY[10:30] + KEY[31:], KEY),
    ],
)
def test_a_known_value_is_found_though_misread(read, value):
    assert sighted(f"sent {read} twice", value) == [(read, value)]


@pytest.mark.parametrize(
    ("screen", "value"),
    [("Welcome to the shop", "Welcome1"), ("the password is long", "password123"), ("order 481517", "481516")],
)
def test_ordinary_text_that_is_near_a_known_value_is_left(screen, value):
    assert sighted(screen, value) == []


def test_of_two_known_values_the_nearer_is_named():
    first, second = f"{PLAIN}-test", f"{PLAIN}-prod"
    assert sighted(f"sent {second}", first, second) == [(second, second)]


@pytest.mark.parametrize(
    "shown", [KEY[:30], KEY[:39] + random_text("other", 9), base64.b64encode(KEY.encode()).decode()], ids=len
)
def test_a_piece_a_relative_or_an_encoding_of_a_known_value_is_hidden_but_does_not_stand_for_it(shown):
    assert sighted(f"sent {shown}", KEY) == [(shown, False)]


def test_a_weak_value_is_hidden_only_where_it_stands_as_a_secret():
    weak = Secret("postgres", "DB_PASSWORD", Kind.SECRET, "env-file", weak=True)
    assert sighted("image: postgres\nDB_PASSWORD=postgres", weak) == [("postgres", "postgres")]


@pytest.mark.parametrize(
    "read",
    [
        f"ghp_{TAIL[:8]}@{TAIL[9:20]}é{TAIL[21:]}",
        f"ghp_{TAIL[:8]} {TAIL[8:]}",
        f"ghp{TAIL}",
        f"g1pat-{TAIL[:20]}",
        f"sk_live{TAIL[:24]}",
        f"Alza{TAIL[:33]}",
    ],
)
def test_an_unknown_token_is_found_though_misread(read):
    assert sighted(f"refused {read} for now") == [(read, False)]


@pytest.mark.parametrize(
    "screen",
    [
        "Region        eu-west-1\nPassword      Tulip#4471x",
        "Password\n  Tulip#4471x\nRegion\n  eu-west-1",
        "User        Password        Role\nann     Tulip#4471x         admin",
        "DB PASSWORD=Tulip#4471x",
    ],
)
def test_a_password_is_found_by_its_label(screen):
    assert sighted(screen) == [("Tulip#4471x", False)]


def test_a_password_is_found_in_a_url_whose_at_sign_is_misread():
    assert sighted("psql postgres://app:Tulip4471xadb.internal/shop") == [("Tulip4471xadb", False)]


def test_spaces_that_are_read_into_a_url_do_not_hide_its_password():
    assert sighted("psql postgres: //app: Tulip4471x@db. internal/shop") == [("Tulip4471x", False)]


@pytest.mark.parametrize(
    "screen",
    [
        "Password      eeeeeeeseeee",
        "Password\nForgot it?",
        "Password\nSettings",
        "DB_PASSWORD=\nTOKEN_TTL=3600",
        f"              Deployment\nAPI keys      dpl_{TAIL[:24]}",
        "api-5441c41acd-h5z3v   Running",
        "check(password)\n- uses: actions/checkout@66220ed492d3838b10cd5eb375e63df25edc43f3",
        "Secret key\nProjectID",
        "open http://localhost:8080/admin.html",
        "Password\n@eeeeevoedo0de0eee0",
        "Secret key  sk_live_",
    ],
)
def test_what_only_stands_near_a_label_is_left(screen):
    assert sighted(screen) == []


def test_a_wrapped_token_is_found_whole_beside_a_sidebar():
    screen = f"src       a line that is cut at ghp_{TAIL[:5]}\ntests     {TAIL[5:]}\ndocs      done"
    assert sighted(screen) == [(f"ghp_{TAIL}", False)]


def test_a_private_key_is_found_without_its_dashes():
    rows = [random_text(row, 64) for row in range(3)]
    screen = "\n".join(["--BEGIN RSA PRIVATE" + " KEY-~", *rows, "-END RSA PRIVATE KEY", "done"])
    assert sighted(screen) == [("".join(rows), False)]


FRAGMENTS = (
    "Password",
    "api_key",
    ":",
    "=",
    " ",
    "  ",
    "   ",
    "\n",
    "://",
    "@",
    '"',
    "-",
    "|",
    "é",
    "ghp_",
    TAIL,
    PLAIN,
)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=20).map("".join))
def test_any_lines_can_be_searched_and_a_known_value_in_them_is_found(screen):
    lines, matcher = lines_of(screen), NearMatcher([Secret(PLAIN, "KNOWN", Kind.SECRET, "listed")])
    search = PageSearch(lines, DETECTOR)
    sightings = search.sightings(matcher, lambda _: False)
    assert all(search.boxes(each) and search.span(each) for each in sightings)
    hidden = {character for each in sightings for character in each.characters}
    for number, line in enumerate(lines):
        for match in re.finditer(PLAIN, line.text):
            assert {(number, column) for column in range(*match.span())} <= hidden
