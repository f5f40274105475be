"""`scan`, `mask` and `restore`, and the Python API that does the same."""

import json

import pytest

import coatcheck
from tests.support.cli import User
from tests.support.secrets import PLAIN, github_token

TOKEN = github_token("texts")


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    (user.project / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    return user


def test_a_round_trip_is_exact_to_the_byte(user):
    original = b"\xef\xbb\xbfcaf\xe9\r\n%b\r%b" % (TOKEN.encode(), PLAIN.encode())
    (user.project / "notes").write_bytes(original)
    masked = user.run("mask", "notes", stdin=b"").stdout
    assert masked.count(b"MASKED_") == 2
    assert user.run("restore", stdin=masked).stdout == original


def test_another_session_restores_nothing_and_says_so(user):
    masked = user.run("mask", "--session", "one", stdin=TOKEN).stdout
    assert user.run("restore", "--session", "one", stdin=masked).stdout == TOKEN
    done = user.run("restore", stdin=masked)
    assert (done.stdout, "left 1 placeholder" in done.stderr) == (masked, True)


def test_scan_gives_positions_but_no_values(user):
    done = user.run("scan", "--json", stdin=f"é\n登录 {TOKEN} {PLAIN}\n")
    places = [(row["type"], row["line"], row["column"]) for row in json.loads(done.stdout)]
    assert (done.returncode, places) == (1, [("API_KEY", 2, 4), ("ENV_VAR_SECRET", 2, 45)])
    assert TOKEN not in done.stdout + user.run("scan", stdin=TOKEN).stdout
    assert user.run("scan", stdin="nothing here").returncode == 0


def test_scan_explains_each_finding_without_its_value(user):
    guess = "Maple" + "2031!"
    text = f"é db_password = '{guess}'\n{TOKEN} {PLAIN} {guess}\n"
    rows = json.loads(user.run("scan", "--explain", "--json", stdin=text).stdout)
    assert [row["reason"] for row in rows] == ["its context", "a rule's pattern", "a known value", "a known value"]
    assert (rows[0]["score"], rows[0]["evidence"]) == (14, {"name.password": 8, "place.bound": 0, "value.mixed": 6})
    printed = user.run("scan", "--explain", stdin=text).stdout
    assert "  +8 name.password" in printed
    assert not any(part in printed for part in (guess, TOKEN, PLAIN, "db_password"))


def test_scan_says_why_a_line_was_passed_over(user):
    text = f"{TOKEN}\n登录 api_key: <your-key>\nplain words\n"
    done = user.run("scan", "--line", "2", "--json", stdin=text)
    [row] = json.loads(done.stdout)
    assert (done.returncode, row["masked"], text[row["start"] : row["end"]], row["column"]) == (
        0,
        False,
        "<your-key>",
        13,
    )
    assert row["evidence"]["doubt.stand-in"] < 0
    assert "line 3 has no candidate" in user.run("scan", "--explain", "--line", "3", stdin=text).stderr
    assert user.run("scan", "--line", "4", stdin=text).returncode == 2


def test_a_files_path_is_evidence(user):
    (user.project / "db_password.txt").write_text("Maple" + "2031!\n")
    assert "(context-output)" in user.run("scan", "db_password.txt").stdout
    assert user.run("mask", "db_password.txt").stdout.startswith("MASKED_DB_PASSWORD_")


def test_scan_walks_folders(user):
    (user.project / "logo.png").write_bytes(b"\x89PNG\0")
    done = user.run("scan", ".")
    assert (done.stdout, "skipped 1" in done.stderr) == (".env:1:13: ENV_VAR_SECRET (env-file)\n", True)


@pytest.mark.parametrize("command", ["scan", "mask"])
def test_what_cannot_be_read_is_refused_by_name(user, command):
    (user.project / "data.bin").write_bytes(b"\0\0\0\xff" + TOKEN.encode())
    for name, cause in (("data.bin", "binary"), ("absent.txt", "No such file")):
        done = user.run(command, name)
        assert (done.returncode, done.stdout, name in done.stderr, cause in done.stderr) == (2, "", True, True)


def test_scan_reads_utf16_and_mask_refuses_it(user):
    encodings = ("utf-8", "utf-16", "utf-16-le", "utf-16-be")
    for encoding in encodings:
        (user.project / encoding).write_bytes(f"café\r\nuse {TOKEN}\r\n".encode(encoding))
    places = [line.split(" ")[0] for line in user.run("scan", *encodings).stdout.splitlines()]
    assert places == [f"{encoding}:2:5:" for encoding in encodings]
    done = user.run("mask", "utf-16")
    assert (done.returncode, done.stdout, "UTF-16" in done.stderr) == (2, "", True)


def test_the_python_api(user, monkeypatch):
    monkeypatch.setattr("os.environ", user.env)
    text = f"{PLAIN} ann@corp.test"
    with coatcheck.Coatcheck(user.project) as project:
        assert [text[found.start : found.end] for found in project.scan(text)] == text.split()
        masked = project.mask(text)
        assert (project.restore(masked), project.restore(masked, session="other")) == (text, masked)
    assert user.run("restore", stdin=masked).stdout == text
    assert all(getattr(coatcheck, name) for name in coatcheck.__all__)
