import pytest

from coatcheck.detect.detector import Detector
from coatcheck.model.errors import ConfigError
from coatcheck.model.settings import CustomPattern, Settings
from coatcheck.model.text import to_bytes, to_text


def found(text, **settings):
    data = to_bytes(text)
    findings = Detector(Settings(**settings)).scan(data, shaped_only=True)
    return [(to_text(data[finding.start : finding.end]), finding.kind, finding.rule) for finding in findings]


def test_both_sorts_of_pattern_are_found_with_their_type_and_name():
    custom = CustomPattern(r"T-(\d+)", name="ticket", type="TICKET")
    assert found("\ud800 Ölbaum T-12", deny_patterns=("(?i)ölbaum",), custom_patterns=(custom,)) == [
        ("Ölbaum", "SECRET", "deny-pattern"),
        ("T-12", "TICKET", "ticket"),
    ]


def test_no_other_setting_turns_a_pattern_off():
    settings = {"disable_types": ("SECRET",), "min_value_length": 20, "deny_patterns": ("ab",)}
    custom = CustomPattern("cd", type="URL")
    assert [text for text, _, _ in found("ab cd", custom_patterns=(custom,), **settings)] == ["ab", "cd"]


def test_many_matches_are_all_found_however_long_or_far_apart():
    wanted = ["<a>"] * 200 + ["<" + "a" * 50_000 + ">", "<aa>"]
    text = " ".join(wanted[:-1]) + " " * 100_000 + wanted[-1]
    assert [match for match, _, _ in found(text, deny_patterns=("<a+>",))] == wanted


def test_a_pattern_that_would_backtrack_for_ever_ends():
    assert found("a" * 100_000, deny_patterns=("(a+)+b",)) == []


@pytest.mark.parametrize("pattern", ["hush(", "(?<=hush)a", r"(hush)\1", "(hush)*"])
def test_a_bad_pattern_is_named_by_its_key_and_not_quoted(pattern, capfd):
    for settings, key in [
        (Settings(deny_patterns=("fine", pattern)), "deny_patterns[1]"),
        (Settings(custom_patterns=(CustomPattern(pattern),)), "custom_patterns[0].pattern"),
    ]:
        with pytest.raises(ConfigError) as error:
            Detector(settings)
        assert key in str(error.value)
        assert "hush" not in str(error.value) + capfd.readouterr().err
