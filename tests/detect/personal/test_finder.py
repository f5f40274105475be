"""Each example marks what must be found as «value»; a text without marks must be left alone."""

import argparse
import re
import statistics
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coatcheck.detect.personal import PersonalFinder
from coatcheck.model.findings import OFF_BY_DEFAULT, Encoding, Kind
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes, to_text

DEFAULT = frozenset(Kind) - OFF_BY_DEFAULT - {Kind.VCS_IDENTITY}
VISA, AMEX = "4539" + "148803436467", "3742" + "51018720950"

EXAMPLES = {
    Kind.EMAIL: [
        "repeat «ann@corp.test».",
        "Ann <«ann.lee+news@mail.corp.co.uk»>, «BOB@CORP.COM»;«c_d@corp.photography»",
        "to=b'«ann@corp.io»' and '«sean.o'brien@corp.ie»'",
        "«jürgen@münchen.de» 请联系«li@corp.cn»谢谢",
        'password="«ann@corp.test»-Zq81!"',
        r'"one\n«ann@corp.com»" \u003c«bob@corp.com»\u003e',
        "\x1b[32m«ann@corp.com»\x1b[0m",
        "https://host/u?mail=«ann%40corp.com»&to=mailto%3A«bob%2Bx%40corp.com»",
        "«77+ann@users.noreply.github.com» ssh-keygen -C «ann@corp.com» keys/«ann@corp.com».json",
        "«ann@notexample.com», «Jo@Firma.De», «it@next.com», «ann@corp.de»(work)",
    ],
    Kind.PHONE: [
        "«+1 415 555 2732», «+14155552732» or «+1 (555) 123-4567»",
        "«+44 (0)20 7123 4958» / «+44 7712 304123» / «+49 30 901820» / «+33.1.42.68.53.00»",
        "«+91 98765 43210» 3 times, «(+34) 612 345 678», «0044 20 7123 4958», «+61\u00a02\u00a09374\u00a04000»",
        "«(415) 555-2732», «415-555-2732x12», «415.555.2732», «1-800-555-2799» or «415 555 2732».",
        "«020 7123 4958», «07712 304123», «01 42 68 53 00», «030/12345678», «0412 345 678», «(11) 91234-5678»",
        '{"homePhone": "«4155552732»", "fax_no": «4155552733»} <tel>«555-2732»</tel>',
        "«+1-555-2723», «0151 23456789», «138-0013-8000», «07712304123», ?phone=«%2B14155552732»",
        "«8 (495) 123-45-67», «138 0013 8000», «0664 1234567», doi.org/10.1016/0020-0190(88)90066-X",
        "Her number is «612 34 56 78»; «0501 234 56 78»",
        "You can call me tomorrow on «4155552732».",
        "2024-05-01 12:00:03 «415-555-2732» 200",
    ],
    Kind.CREDIT_CARD: [
        f"paid with «{VISA}», then «{AMEX}».",
        "«4539 1488 0343 6467» 12/27, «5425-2334-3010-9903» 123, «3742 510187 20950», «2222420000001113»",
        "«4539 1488 0343 6467» «5425 2334 3010 9903»",
        "in 2024 «4539 1488 0343 6467», room 2671 «5425-2334-3010-9903»",
        f"7,1714564803000,«{VISA}»,123\n-«{VISA}»",
        "card_number=«9792030000000000»",
    ],
    Kind.IBAN: [
        "«DE17 3704 0044 0532 0163 33» AND «GB10WEST12345698768765».",
        "«BE45 5390 0754 0367» BIC; iban=«nl19abna0417167633» «FR39-2004-1010-0505-0001-3M05-939»",
    ],
    Kind.NATIONAL_ID: [
        "«536-90-4399», «536 90 4399» and the ITIN «912-70-1234»",
        'SSN-«536-90-4399» {"ssn": «536904399»} my social security number is «536904399»',
        "BSN: «111222333», DNI «54362315K», SIN «130 692 544», «390.533.447-05»",
        "passport no. «C03005988»; «AB 12 34 56 C»; «RCCMNL83S18D969H»; NHS number «9434765919»",
    ],
    Kind.ADDRESS: [
        "Ship to «1600 Pennsylvania Avenue NW, Washington, DC 20500» today",
        "«221B Baker Street, London NW1 6XE»; «350 5th Ave, Suite 3300»; «42 Wallaby Way»; «PO Box 412»",
        "«Hauptstraße 12, 10115 Berlin», «Berliner Str. 5a», «12 rue de la Paix, 75002 Paris», «Via Roma 10»",
        "«Unter den Linden 77, 10117 Berlin»; «Storgata 12, 0155 Oslo»; «Av. Paulista, 1578»; June 5, 2020 Release",
        "«One Infinite Loop, Cupertino, CA 95014» or «742 evergreen terrace, springfield, il 62704»",
        "«1600 Amphitheatre Pkwy\nMountain View, CA 94043»\n«123 Main St, Springfield, Illinois 62704»",
        '«4175 Moreno Burg Apt. 985» {"street": "«12 elm park»"}',
    ],
    Kind.CASE_ID: ["see «CASE-2024-00123», «INC0012345», case #«4471902», ticket_id: «HD-20417»"],
    Kind.CUSTOMER_ID: ['«CUST-88213» {"customerId": «4471902»} Kundennummer «K-20417» «cus_NffrFeUfNV2Hib»'],
    Kind.URL: ["(see «https://corp.io/a_(b)?c=1»). [x](«http://corp.io/x»), «www.corp.io», https://example.com/x"],
    Kind.IP_ADDRESS: [
        "from «10.2.3.4»:80, «2001:db8::8a2e:370:7334» and [«fe80::1»].",
        "«8.8.8.8». 127.0.0.1 255.255.255.0 1.2.3.4.5 Chrome/120.0.0.0 999.1.1.1 face::add 12:30:45",
    ],
    Kind.BIC_SWIFT: ["BIC: «DEUTDEFF500», SWIFT TRANSFER", f"SWIFT «NWBKGB2L» {' ' * 100} DATABASE DEUTDEFF"],
    Kind.POSTAL_CODE: ["Austin, TX «73301», «SW1A 1AA», «K1A 0B1», «10115» Berlin, zip=«94105», port 54321"],
    Kind.DATE: ["«1984-03-07», «07.03.1984», «3/7/84», «March 7th, 1984», «7 Mar 1984», 2024-05-01T12:00:03Z"],
    Kind.VCS_IDENTITY: [
        "commit 1f\nAuthor: «Zoë van Dijk» <z@x>\n\n    Signed-off-by: «Bob» <b@x>\n    Co-Authored-By: Claude <n@x>",
        "^4b1d8633 («Ann Lee»   2024-01-02 10:00:00 +0100 1) x\n    12\t«Ann Lee»\n    13\treturn None\n",
        "author «Ann Lee»\nauthor-mail <a@x>\nuser.name=«Ann Lee»\nMerge pull request #4 from «annlee»/fix",
        'author:\t«annlee»\nreviewers:\t«bob» (Approved), «cy»\n{"login":"«annlee»","name":"«Ann Lee»"}',
        "«Ann Lee» (2):\n      Fix\n[user]\n\tname = «Ann Lee»\nOpen • «annlee» wants to merge 2 commits",
        "Logged in to github.com account «annlee» (keyring)\norigin\tgit@github.com:«annlee»/x.git (fetch)",
    ],
}

TABLES = [
    'id,name,phone,ssn,total\n1,"Lee, Ann",«4155552732»,«536904399»,4155552799\n2,Bob,,"«536904398»",1\n',
    "Phone Number;n\r\n«4155552732»;7\r\n«4155552733»;8\r\n",
    "     1\tphone,n\n     2\t«4155552732»,4155552799\n",
    " id |   mobile   | n\n----+------------+---\n  1 | «4155552732» | 2\n(1 row)\n",
    "| ssn | n |\n|---|---|\n| «536904399» | 536904398 |\n",
    "INSERT INTO t (n, note, `phone`) VALUES (4155552799, 'it''s, (ok)', '«4155552732»'),\n (2, NOW(), «4155552733»);",
    "COPY public.t (id, ssn, n) FROM stdin;\n1\t«536904399»\t536904398\n\\.\n",
    "a,phone\n1,«4155552732»\nssn,b\n",
]

HARMLESS = [
    "6700 51F1 4539 1488 0343 6467\n4539 1488 0343 6467 52DE 52DD # U+1FB7 => 0391 0342 0345",
    "ann@example.com bob@mail.example.org c@host.example d@x.invalid e@app.localhost",
    "git@github.com:org/repo.git ssh -i key deploy@host.corp.com scp x me@host.corp.com:/srv",
    "postgres://app:hunter2@db.corp.com/app https://user@host.corp.com/",
    "react@18.2.0 @types/node@20.1.0 pkg@1.0.0-beta.tgz actions/checkout@v4.x.y logo@2x.png getty@tty1.service",
    "@pytest.mark.slow\n+@app.route\n" r"\n@functools.cache x@self.weight a@b.conj() q@k.T",
    "Co-Authored-By: Claude <noreply@anthropic.com> aes128-gcm@openssh.com $USER@corp.com %s@corp.com",
    "1.2.3 10.0.19041.1234 v120.0.6099.109 2024.01.15 192.168.100.1234x",
    "2024-05-01 12:00:03.123456-05:00 +0100 01/05/04 01/06/04 1714564803 1714564803123 01-02-2024 10",
    "550e8400-e29b-41d4-a716-446655440000 4539148803436467abcdef00 sha256-123-45-6789",
    "00000000: 01 23 45 67 89 ab cd ef\n01 02 03 04 05\n100 200 3000 400 500 6000\n120 45 6789 12",
    f"x = 0.{VISA} + 4503599627370496 + 4539148803436468; y = n+14155552732; z = +1.4142135623 * -.{AMEX}",
    f"[4539148803436461, 4539148803436462, {VISA}, 4539148803436463, 4539148803436464]",
    "+2024-01-15 10\n+1 2 3 4 5 6 7 8 9 10\n+2147483647\n",
    "000-12-3456 666-12-3456 123-00-4567 DE89370400440532013001 ISBN 0-306-40615-2 02139-4307",
    "microphone: 44100123, hotel 12345678, phone_updated_at=1714564803, mobile: 2024-01-15, BSN 111222334",
    "case 12345: break; see ticket #12345; client_id=1234567890; customer_id = row[12345]; customer_id: int64",
    "Free Software Foundation, Inc., 51 Franklin Street, Fifth Floor; 2 Hard Drive; 10 Event Loop; Via HTTP 2",
    "-rw-r--r-- 1 501 201 4096 Jan; 100-200-3000; passport: 0.4.1234567; 32 Bit Drive; 0031 2044 0034",
    "def f(self, phone, size):\n    return g(1, 12345678, 3)\n",
]


def marked(text, kinds=DEFAULT, name="", **configured):
    data = to_bytes(text)
    findings = PersonalFinder(Settings(**configured), frozenset(kinds)).find_in_field(name, data)
    for finding in sorted(findings, key=lambda each: -each.start):
        data = b"%s\xc2\xab%s\xc2\xbb%s" % (
            data[: finding.start],
            data[finding.start : finding.end],
            data[finding.end :],
        )
    return to_text(data)


def plain(example):
    return re.sub("[«»]", "", example)


@pytest.mark.parametrize(("kind", "example"), [(kind, each) for kind, all_ in EXAMPLES.items() for each in all_])
def test_exactly_the_value_is_found(kind, example):
    assert marked(plain(example), {kind}) == example
    assert marked(plain(example), DEFAULT if kind in DEFAULT else {kind}) == example
    assert marked(plain(example), ()) == plain(example)


@pytest.mark.parametrize("example", TABLES)
def test_a_heading_labels_its_column(example):
    assert marked(plain(example)) == example


@pytest.mark.parametrize("text", HARMLESS)
def test_lookalikes_are_left_alone(text):
    assert marked(text) == text


@pytest.mark.parametrize("module", [argparse, statistics])
def test_real_code_holds_only_its_authors_addresses(module):
    source = Path(module.__file__).read_text()
    assert marked(source, DEFAULT - {Kind.EMAIL}) == source


def test_a_key_labels_its_value():
    assert marked("4155552732", name="phone") == "«4155552732»"
    assert marked("4155552732", name="ann@corp.com") == "4155552732"


@pytest.mark.parametrize(
    ("locale", "number"), [("es", "612 34 56 78"), ("fr_FR.UTF-8", "0612345678"), ("sv", "08-123 456 78")]
)
def test_the_locale_adds_its_national_formats(locale, number):
    assert marked(f"see {number} at 1714564803", locale=locale) == f"see «{number}» at 1714564803"


def test_a_national_format_needs_its_locale():
    assert marked("see 612 34 56 78, 0612345678") == "see 612 34 56 78, 0612345678"


def test_a_percent_encoded_address_stands_for_the_plain_one():
    [finding] = PersonalFinder(Settings(), DEFAULT).find(b"?to=ann%40corp.com")
    assert (finding.value, finding.encoding) == ("ann@corp.com", Encoding.URL)


@given(
    st.lists(
        st.tuples(
            st.sampled_from([each for kind in sorted(DEFAULT) for each in EXAMPLES.get(kind, ())]), st.integers(0, 300)
        )
    )
)
def test_what_is_found_does_not_depend_on_where_the_windows_fall(parts):
    example = "".join(f"{each}\n{'~' * (30 + gap)}\n" for each, gap in parts)
    assert marked(plain(example)) == example


def test_every_row_of_a_long_file_is_read():
    example = "id,phone,mail\n" + "".join(f"{n},«41555{n:05}»,«user{n}@corp.com»\n" for n in range(1500))
    text = plain(example)
    findings = PersonalFinder(Settings(), DEFAULT).find(to_bytes(text))
    assert [text[each.start : each.end] for each in findings] == re.findall("«(.*?)»", example)


PIECES = sorted({piece for all_ in EXAMPLES.values() for each in all_ for piece in re.findall(r"\w+|\W", plain(each))})


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*PIECES, *"".join(TABLES).splitlines(True), "\ud83d", "–", "×"]), max_size=40).map(
        "".join
    )
)
def test_findings_lie_between_characters(text):
    data = to_bytes(text)
    for finding in PersonalFinder(Settings(locale="de"), frozenset(Kind)).find(data):
        assert to_text(data[finding.start : finding.end]) in text
        assert finding.start < finding.end
