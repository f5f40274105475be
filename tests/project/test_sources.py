import base64

import pytest

from coatcheck.project.audit import Audit
from coatcheck.project.holdings import Secrets
from coatcheck.project.texts import Texts
from coatcheck.project.workspace import open_workspace
from tests.support.secrets import PLAIN, random_text


@pytest.fixture
def start(tmp_path):
    (tmp_path / "api").mkdir()
    return lambda: open_workspace(tmp_path, pytest.fail, watch=False)


def test_each_place_that_holds_a_secret_is_named(tmp_path, private_home, monkeypatch, start):
    (tmp_path / "api/.env").write_text(f"# db\n\nDB_PASSWORD={PLAIN}\nDB_HOST=db.corp.example\n# DB_HOST=old\n")
    (tmp_path / ".coatcheck.toml").write_text(f'redact_values = ["{PLAIN}"]\n')
    (private_home / ".pgpass").write_text(f"pg.corp.example:*:*:app:{PLAIN}\n")
    monkeypatch.setenv("PGPASSWORD", PLAIN)
    with start() as workspace:
        Secrets(workspace.protection).add(PLAIN)
        sources = workspace.protection.sources
        workspace.protection.refresh()
        named = ["api/.env:3", "~/.pgpass:1", ".coatcheck.toml", "environment", "vault add"]
        assert list(map(str, sources.of(PLAIN))) == named
        assert sources.variables()[tmp_path / "api/.env"]["DB_HOST"] == "db.corp.example"
        assert sources.variables()[private_home / ".pgpass"]["HOST"] == "pg.corp.example"
        (tmp_path / "api/.env").unlink()
        workspace.protection.refresh()
        assert list(map(str, sources.of(PLAIN))) == named[1:]


def test_a_secret_of_the_home_folder_enters_the_vault_only_once_it_is_masked(private_home, start):
    (private_home / ".netrc").write_text(f"machine api.corp.example login ann password {PLAIN}\n")
    with start() as workspace:
        assert Secrets(workspace.protection).holdings() == []
        assert Texts(workspace).mask([PLAIN])[0].startswith("MASKED_NETRC_PASSWORD_")
        assert [each.secret.value for each in Secrets(workspace.protection).holdings()] == [PLAIN]


@pytest.mark.parametrize("files", [(".env", ".env"), (".env", "api/.env"), ("api/.env", ".env")])
@pytest.mark.parametrize("order", [1, -1])
def test_a_value_is_labelled_by_its_own_variable(tmp_path, start, files, order):
    value = random_text("own", 20)
    lines = [f"POSTGRES_PASSWORD={value}\n", f"DATABASE_URL=postgres://app:{value}@db/app\n"][::order]
    for file, line in zip(files, lines, strict=True):
        with (tmp_path / file).open("a") as stream:
            stream.write(line)
    with start() as workspace:
        assert Texts(workspace).mask([value])[0].startswith("MASKED_POSTGRES_PASSWORD_")


def test_an_uncommon_word_is_masked_as_a_whole_word_and_a_weak_one_only_as_a_secret(tmp_path, start):
    (tmp_path / ".env").write_text("A_PASSWORD=sunshine\nB_PASSWORD=postgres\nC_PASSWORD=marmot\nDB_NAME=marmot\n")
    prose = "sunshines, postgres and marmot"
    with start() as workspace:
        masked = Texts(workspace).mask(["in the sunshine.", prose, "C_PASSWORD=marmot", prose])
    assert (masked[0][:24], masked[1::2]) == ("in the MASKED_A_PASSWORD", [prose, prose])
    assert "marmot" not in masked[2]


def test_started_in_the_home_folder_it_says_so_and_stores_no_other_projects_secrets(private_home):
    (private_home / "shop").mkdir()
    (private_home / "shop/.env").write_text(f"DB_PASSWORD={PLAIN}\n")
    notices = []
    with open_workspace(private_home, notices.append) as workspace:
        assert Secrets(workspace.protection).holdings() == []
        assert Texts(workspace).mask([PLAIN])[0].startswith("MASKED_DB_PASSWORD_")
    assert len(notices) == 1 and notices[0].startswith("this folder holds other projects")


@pytest.mark.parametrize(
    ("line", "readings"),
    [
        (r'DB_PASSWORD="Vx81\"mQzr$kTn"', ['Vx81"mQzr$kTn', 'Vx81"mQzr']),
        (r'DB_PASSWORD="Vx81\$55kTn"', [r"Vx81\$55kTn", "Vx81$55kTn"]),
        ("DB_PASSWORD=Vx81mQzr#55kTn", ["Vx81mQzr#55kTn", "Vx81mQzr"]),
        ("DB_URL=postgres://app:Vx81%40mQzr@db/shop", ["Vx81@mQzr", "Vx81%40mQzr"]),
        ("DB_URL=postgres://app:Vx81mQzr$kTn@db/shop", ["Vx81mQzr$kTn", "Vx81mQzr"]),
    ],
    # pytest puts a test's id into the environment.
    ids=["quote", "dollar", "hash", "percent", "url"],
)
def test_what_loaders_read_differently_is_one_secret(tmp_path, start, line, readings):
    (tmp_path / ".env").write_text(f"{line}\n")
    texts = [*readings, *(base64.b64encode(each.encode()).decode() for each in readings)]
    with start() as workspace:
        assert all(each.startswith("MASKED_DB_") for each in Texts(workspace).mask(texts))
    with start() as workspace:
        secrets = Secrets(workspace.protection)
        assert [each.secret.value for each in secrets.holdings()] == readings[:1]
        assert [each.sources for each in Audit(workspace.protection).secrets()] == [[".env:1"]]
        secrets.allow(secrets.find(line.partition("=")[0]).secret.value)
        assert Texts(workspace).mask(readings) == readings
        secrets.forget(readings[0])
        assert workspace.protection.vault.every_spelling() == []


def test_a_reading_that_is_another_variables_value_stays_a_secret_of_its_own(tmp_path, start):
    (tmp_path / ".env").write_text("A_PASSWORD=Vx81mQzr#55kTn\nB_PASSWORD=Vx81mQzr\n")
    with start() as workspace:
        Secrets(workspace.protection).allow("Vx81mQzr#55kTn")
        assert Texts(workspace).mask(["Vx81mQzr"])[0].startswith("MASKED_B_PASSWORD_")
