import re

import pytest

from coatcheck.model.errors import ConfigError
from coatcheck.model.findings import OFF_BY_DEFAULT
from coatcheck.model.settings import CustomPattern, DashboardSettings, NerSettings, RecordSettings, Settings
from tests.support.configuration import Files


@pytest.fixture
def files(tmp_path, monkeypatch):
    return Files(tmp_path, monkeypatch)


def test_a_whole_setup_carries_over(files):
    theirs = {
        "envFiles": ["./config/*.{env,ini}"],
        "redactValues": ["first"],
        "minValueLength": 6,
        "locale": "de-DE",
        "vcsIdentities": True,
        "allowLiteralTagsIn": ["write"],
        "tagFormat": {"keyword": "Pii"},
        "nerFailure": "block",
        "record": {"enabled": False, "includeOriginal": False, "keepDays": 1, "keepBytes": 2, "maxRecordBytes": 3},
        "dashboard": {"enabled": False},
        "policy": {
            "typePriority": ["GITHUB_USERNAME", "EMAIL"],
            "allowlistTerms": ["Acme"],
            "denylistPatterns": ["x+"],
            "customIdPatterns": ["A-\\d+", {"name": "vault", "pattern": "L\\d+", "type": "ACCOUNT_NUMBER"}],
            "confidenceThresholds": {"PHONE": 0.8},
        },
        "anonymizer": {
            "mode": "anonymize",
            "ner": {"mode": "quantized", "thresholds": {"PERSON": 0.9}},
            "secrets": {
                "enabled": True,
                "envFiles": ["keys.txt"],
                "redactValues": ["second"],
                "secretKeyPatterns": ["^ACME_.*$", "pin|otp$"],
                "minValueLength": 8,
            },
        },
    }
    assert files.load(pi=theirs).settings == Settings(
        env_files=("config/*.env", "config/*.ini", "keys.txt"),
        secret_names=("ACME_*", "*pin*", "*otp"),
        redact_values=("first", "second"),
        min_value_length=6,
        locale="de-DE",
        vcs_identities=True,
        allow_terms=("Acme",),
        deny_patterns=("x+",),
        custom_patterns=(CustomPattern("A-\\d+", type="CASE_ID"), CustomPattern("L\\d+", "vault", "ACCOUNT_NUMBER")),
        thresholds={"PHONE": 0.8, "PERSON": 0.9},
        type_priority=("EMAIL", "VCS_IDENTITY"),
        placeholder_prefix="PII",
        one_way=True,
        allow_literal_in=("write",),
        ner=NerSettings(enabled=True, on_failure="block"),
        record=RecordSettings(False, False, 1, 2, 3),
        dashboard=DashboardSettings(enabled=False),
    )
    assert files.notices == []


def test_their_disabled_types_replace_the_default_list(files):
    assert files.load(pi={}).settings == Settings()
    assert set(files.load(pi={"disableTypes": []}).settings.enable_types) == OFF_BY_DEFAULT
    settings = files.load(pi={"disableTypes": ["URL", "EMAIL"]}).settings
    assert (set(settings.enable_types), settings.disable_types) == (OFF_BY_DEFAULT - {"URL"}, ("EMAIL", "URL"))


@pytest.mark.parametrize(
    ("theirs", "field"),
    [
        ({"tagFormat": {"open": "[["}}, "tagFormat.open"),
        ({"tagFormat": {"close": "]]"}}, "tagFormat.close"),
        ({"tagFormat": {"keyword": "not a word"}}, "tagFormat.keyword"),
        ({"record": {"dir": "logs"}}, "record.dir"),
        ({"policy": {"enableLeakScan": False}}, "policy.enableLeakScan"),
        ({"policy": {"enabledTypes": []}}, "policy.enabledTypes"),
        ({"anonymizer": {"secrets": {"enabled": False}}}, "anonymizer.secrets.enabled"),
        ({"anonymizer": {"secrets": {"secretKeyPatterns": ["[a-z]+"]}}}, "anonymizer.secrets.secretKeyPatterns[0]"),
        ({"anonymizer": {"ner": {"modelPath": "model.onnx"}}}, "anonymizer.ner.modelPath"),
        ({"disableTypes": ["TAX_ID", *OFF_BY_DEFAULT]}, "disableTypes[0]"),
    ],
)
def test_a_setting_without_an_equivalent_is_named_and_changes_nothing(files, theirs, field):
    settings = files.load(pi=theirs).settings
    assert settings == Settings(disable_types=tuple(sorted(OFF_BY_DEFAULT)) if "disableTypes" in theirs else ())
    assert [notice.startswith(f"{files.pi}: rehydra.{field} ") for notice in files.notices] == [True]


def test_a_custom_model_in_a_folder_is_used(files, tmp_path):
    (tmp_path / "model.safetensors").touch()
    settings = files.load(pi={"anonymizer": {"ner": {"mode": "custom", "modelPath": str(tmp_path)}}}).settings
    assert settings.ner == NerSettings(enabled=True, model=str(tmp_path))


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        ({"redactValues": "otter-4412"}, "rehydra.redactValues must be a list"),
        ({"redactValue": []}, "rehydra.redactValue is not a setting; did you mean redactValues?"),
        ({"minValueLength": "4412"}, "rehydra.minValueLength must be a whole number"),
        ({"disableTypes": ["MAIL"]}, "rehydra.disableTypes[0] is not a known type; did you mean EMAIL?"),
        ({"policy": {"customIdPatterns": [{"name": "a"}]}}, "rehydra.policy.customIdPatterns[0].pattern is missing"),
        ({"policy": {"denylistPatterns": ["(?<=4412)a"]}}, "rehydra.policy.denylistPatterns[0] is not a valid RE2"),
        ({"locale": "4412"}, "rehydra.locale must name a country"),
        ('{"rehydra": []}', "rehydra must be a table"),
        ('{"rehydra": {"redactValues": ["otter-4412",]}}', "not valid JSON (at line 1"),
    ],
)
def test_a_mistake_is_named_in_their_words(files, theirs, message):
    with pytest.raises(ConfigError, match=re.escape(message)) as raised:
        files.load(pi=theirs)
    assert "4412" not in str(raised.value).removeprefix(str(files.pi))


@pytest.mark.parametrize("text", ["", "{broken", "[]", '{"rehydra": null}'])
def test_pis_other_faults_stop_nothing(files, text):
    assert files.load(pi=text).settings == Settings()


def test_pis_own_folder_is_followed(files, tmp_path, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(tmp_path))
    (tmp_path / "settings.json").write_bytes(b'\xef\xbb\xbf{"rehydra":\r\n{"minValueLength": 9}}')
    assert files.load(pi={"minValueLength": 5}).settings.min_value_length == 9


@pytest.mark.parametrize("make", [lambda path: path.symlink_to("gone"), lambda path: path.mkdir()])
def test_settings_that_pi_cannot_read_either_stop_nothing(files, make):
    files.pi.parent.mkdir(parents=True)
    make(files.pi)

    assert files.load(user="one_way = true").settings.one_way
    (notice,) = files.notices
    assert "settings.json" in notice and "not applied" in notice
