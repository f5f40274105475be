import os
import re
import tomllib
from pathlib import Path

import msgspec
import pytest

from coatcheck.config import load_settings, state_folder
from coatcheck.masking.policy import policy_for
from coatcheck.model.errors import ConfigError
from coatcheck.model.exchange import ToolCall
from coatcheck.model.settings import Settings
from tests.support.configuration import Files

MANUAL = Path(__file__).parents[2] / "docs" / "configuration.md"
VALUE = "plum-otter-4412"


@pytest.fixture
def files(tmp_path, monkeypatch):
    return Files(tmp_path, monkeypatch)


def test_without_files_the_defaults_hold_and_nothing_is_created(files):
    loaded = files.load()
    assert (loaded.settings, loaded.project_values, files.notices) == (Settings(), (), [])
    assert not state_folder().exists()


def test_the_state_folder_is_the_platforms_unless_chosen(private_home, monkeypatch):
    monkeypatch.setenv("COATCHECK_HOME", "~/elsewhere")
    assert state_folder() == private_home / "elsewhere"
    monkeypatch.setenv("COATCHECK_HOME", "")
    assert state_folder().name == "coatcheck"
    assert state_folder().is_relative_to(private_home)


def test_lists_add_up_and_the_later_layer_wins_the_rest(files):
    loaded = files.load(
        pi={
            "redactValues": ["from-pi"],
            "locale": "fr",
            "record": {"keepDays": 2, "keepBytes": 9},
            "disableTypes": ["EMAIL"],
        },
        user='redact_values = ["from-user"]\nlocale = "de"\nenable_types = ["EMAIL"]\n'
        'disable_types = ["URL", "PHONE"]\nrecord.keep_days = 3',
        project='redact_values = ["from-project"]\nenable_types = ["PHONE"]',
    )
    settings = loaded.settings
    assert (settings.redact_values, loaded.project_values) == (("from-pi", "from-user"), ("from-project",))
    assert (settings.locale, settings.record.keep_days, settings.record.keep_bytes) == ("de", 3, 9)
    assert settings.disable_types == ("URL",)
    assert set(settings.enable_types) == {"EMAIL", "PHONE", "IP_ADDRESS", "BIC_SWIFT", "POSTAL_CODE", "DATE"}


def test_the_environment_selects_the_store(files, monkeypatch):
    monkeypatch.setenv("COATCHECK_STORE_URL", "postgresql://db/second")
    assert files.load(user='store.url = "postgresql://db/first"').settings.store.url == "postgresql://db/second"


@pytest.mark.parametrize("save", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_a_file_saved_on_windows_reads_the_same(files, save):
    text = 'redact_values = ["naïve"]\n# note\n[tools]\n"mcp_*" = "keep"\n'
    assert files.load(user=save(text), project=save(text)) == files.load(user=text, project=text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'redact_values = "{VALUE}"', "redact_values must be a list"),
        (f'redact_values = ["{VALUE}", 4412]', "redact_values[1] must be a string"),
        ('redact_values = [" "]', "redact_values[0] must be a string that is not blank"),
        (f'redact_value = ["{VALUE}"]', "redact_value is not a setting; did you mean redact_values?"),
        ("minValueLength = 5", "did you mean min_value_length?"),
        ("persist = false", "did you mean vault.persist?"),
        ("[vault]\npersists = false", "vault.persists is not a setting; did you mean persist?"),
        ("[vault]\none_way = true", "vault.one_way is not a setting; vault takes only persist"),
        ("vault = false", "vault must be a table"),
        (f'one_way = "{VALUE}"', "one_way must be true or false"),
        ("min_value_length = true", "min_value_length must be a whole number above 0"),
        ("history.keep_days = 0", "history.keep_days must be a whole number above 0"),
        ("thresholds.EMAIL = nan", "thresholds.EMAIL must be a number from 0 to 1"),
        ("thresholds.EMIAL = 0.5", "thresholds.EMIAL is not a known type; did you mean EMAIL?"),
        ('disable_types = ["PHONES"]', "disable_types[0] is not a known type; did you mean PHONE?"),
        (f'enable_types = ["{VALUE}"]', "enable_types[0] must be a type in capitals"),
        ('enable_types = ["URL"]\ndisable_types = ["URL"]', "disable_types[0] is also in enable_types"),
        (f'tools.bash = "{VALUE}"', 'tools.bash must be one of "restore", "keep", "block"'),
        ('placeholder_prefix = "AB\\n"', "placeholder_prefix must be 2 to 16 capitals"),
        (f'locale = "{VALUE}"', "locale must name a country"),
        ('locale = "en-ZZ"', "locale must name a country"),
        (f'upstreams.openai = "{VALUE}"', "upstreams.openai must be an http or https URL"),
        (f'upstreams.openai = "http://host:{VALUE}"', "upstreams.openai must be an http or https URL"),
        ('upstreams."a/b" = "http://host"', 'the key upstreams."a/b" must be a plain name'),
        (f'deny_patterns = ["({VALUE}"]', "deny_patterns[0] is not a valid RE2 pattern"),
        ('deny_patterns = ["a*"]', "deny_patterns[0] matches an empty text"),
        ('[[custom_patterns]]\nname = "order"', "custom_patterns[0].pattern is missing"),
        ("env_files = ['a\\']", "env_files[0] is not a valid glob"),
        (f"\nredact_values = [{VALUE}]", "is not valid TOML: Invalid value (at line 2"),
        (f'deny_patterns = ["{VALUE}\\d"]', "'single quotes'"),
        ('"\\u001b[2J" = 1', '"\\u001b[2J" is not a setting'),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 2**21, "larger than 1 MiB", id="large"),
        ("locale = 'de'".encode("utf-16"), "must be saved as UTF-8"),
    ],
)
def test_a_mistake_names_the_file_and_the_field_but_no_value(files, capfd, text, message):
    with pytest.raises(ConfigError) as raised:
        files.load(user=text)
    assert str(raised.value).startswith(f"{files.user}: ")
    assert message in str(raised.value)
    assert "4412" not in str(raised.value).removeprefix(str(files.user))
    assert capfd.readouterr() == ("", "")


def test_a_custom_pattern_adds_its_type(files):
    text = "type_priority = ['ORDER']\ncustom_patterns = [{pattern = 'O-\\d+', type = 'ORDER'}]"
    assert files.load(user=text).settings.type_priority == ("ORDER",)


def test_names_without_the_model_get_a_notice(files):
    files.load(user='enable_types = ["PERSON"]')
    assert "ner.enabled" in files.notices[0]


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("gone")])
def test_only_a_regular_file_is_read(files, make):
    make(files.project_file)
    with pytest.raises(ConfigError, match="regular file"):
        load_settings(files.project, print)


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ('disable_types = ["EMAIL"]', "disable_types"),
        ("restore_anywhere = true", "restore_anywhere"),
        ("min_value_length = 99", "min_value_length"),
        ("thresholds.EMAIL = 1", "thresholds.EMAIL"),
        ('upstreams.anthropic = "http://127.0.0.1:1"', "upstreams.anthropic"),
        ('store.url = "postgresql://db/theirs"', "store.url"),
        ('ner.model = "theirs"', "ner.model"),
        ("vault.persist = false", "vault.persist"),
        ("history.keep_days = 1", "history.keep_days"),
        ('allow_literal_in = ["*"]', "allow_literal_in"),
        ("one_way = false", "one_way"),
        ('tools.webfetch = "restore"', "tools.webfetch"),
        *(
            (f"env_files = ['ok.env', '{glob}']", "env_files[1]")
            for glob in ("!.env", "../x", "a/../../x", "/x", "~/x", "a/.\\./x", "link/x", "link/*")
        ),
    ],
)
def test_a_project_cannot_take_protection_away(files, tmp_path, text, field):
    (files.project.root / "link").symlink_to(tmp_path)
    with pytest.raises(ConfigError, match=re.escape(f".coatcheck.toml: {field} ")):
        files.load(project=text)


def test_a_project_adds_protection(files):
    text = 'env_files = ["config/*.env"]\nsecret_names = ["*_PIN"]\ndeny_patterns = ["x+"]\nvcs_identities = true'
    expected = Settings(
        env_files=("config/*.env",), secret_names=("*_PIN",), deny_patterns=("x+",), vcs_identities=True
    )
    assert files.load(project=text).settings == expected


@pytest.mark.parametrize(
    ("user", "project", "tool", "policy"),
    [
        ("", '"mcp_*" = "keep"', "mcp_db", "keep"),
        ('bash = "restore"', 'BASH = "block"', "bash", "block"),
        ('bash = "block"', 'BASH = "keep"', "bash", "block"),
        ('"mcp_*" = "block"', 'mcp_db = "keep"', "mcp_db", "block"),
        ('"mcp_*" = "block"', '"*_query" = "keep"', "mcp_query", "block"),
        ('"mcp_*" = "block"', '"slack_*" = "keep"', "slack_post", "keep"),
        ("", 'WebFetch = "keep"', "WebFetch", "block"),
    ],
)
def test_a_project_only_tightens_a_tools_policy(files, user, project, tool, policy):
    settings = files.load(user=f"[tools]\n{user}", project=f"[tools]\n{project}").settings
    assert policy_for(ToolCall("id", tool, {}), settings) == policy


def test_the_manual_covers_every_key_and_its_examples_load(files):
    manual = MANUAL.read_text()
    for key, default in msgspec.structs.asdict(Settings()).items():
        names = (
            [f"{key}.{name}" for name in default.__struct_fields__] if isinstance(default, msgspec.Struct) else [key]
        )
        assert [name for name in names if f"`{name}`" not in manual] == []
    for example in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL):
        assert files.load(user=example).settings == msgspec.convert(tomllib.loads(example), Settings)
