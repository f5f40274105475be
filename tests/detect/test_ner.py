import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from coatcheck.detect.ner import NameFinder, NerError
from coatcheck.model.settings import NerSettings, Settings
from coatcheck.model.text import to_bytes, to_text
from tests.support.cli import require

pytestmark = pytest.mark.slow

CACHE = Path(__file__).parents[2] / ".tools" / "huggingface"
SENTENCE = "Angela Hoffmann joined Siemens in Lisbon last spring."
NAMES = [("Angela Hoffmann", "PERSON"), ("Siemens", "ORG"), ("Lisbon", "LOCATION")]


def run_python(program, *arguments):
    environment = {name: value for name, value in os.environ.items() if name.startswith(("HF_HUB_", "SSL_", "PATH"))}
    environment |= {"HOME": os.environ.get("HOME", ""), "HF_HOME": str(CACHE)}
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=280)


@pytest.fixture
def folder():
    """The default model's files."""
    require(find_spec("torch") and find_spec("transformers"), "the ner extra is not installed")
    from huggingface_hub import snapshot_download

    wanted = ["config.json", "model.safetensors", "vocab.txt", "tokenizer_config.json", "special_tokens_map.json"]
    try:
        return snapshot_download(NerSettings().model, cache_dir=CACHE / "hub", allow_patterns=wanted, token=False)
    except OSError:
        require(False, "the model cannot be downloaded")


def names(finder, text):
    data = to_bytes(text)
    return [(to_text(data[finding.start : finding.end]), finding.kind) for finding in finder.find(data)]


def test_the_model_finds_names_at_exact_bytes(folder):
    finder = NameFinder(Settings(ner=NerSettings(model=folder)))
    assert names(finder, SENTENCE) == NAMES
    assert names(finder, f"Déjà vu 🙂 \ud83d. {SENTENCE}") == NAMES
    assert names(finder, "We wrote to José Álvarez-Núñez today.") == [("José Álvarez-Núñez", "PERSON")]
    assert names(finder, "for index in range(10):\n    total += index\n") == []
    # Names lie across the edges of the model's windows.
    assert names(finder, f"{SENTENCE} " * 70) == NAMES * 70
    # And across the edge of the pieces in which a long text is read.
    assert names(finder, " " * 19_990 + SENTENCE) == NAMES


def test_types_and_thresholds_are_honoured(folder):
    settings = Settings(ner=NerSettings(model=folder), disable_types=("ORG",), thresholds={"LOCATION": 1.0})
    assert names(NameFinder(settings), SENTENCE) == NAMES[:1]


def test_a_hub_name_loads_and_nothing_is_printed(folder):
    result = run_python(
        "import sys; from coatcheck.detect.ner import NameFinder; from coatcheck.model.settings import Settings\n"
        "print(*(finding.kind for finding in NameFinder(Settings()).find(sys.argv[1].encode())))",
        SENTENCE,
    )
    assert (result.stdout, result.stderr) == ("PERSON ORG LOCATION\n", "")


def test_a_models_own_code_is_not_run(folder, tmp_path):
    marker = tmp_path / "ran"
    (tmp_path / "own.py").write_text(f"open({str(marker)!r}, 'w')")
    (tmp_path / "config.json").write_text('{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}')
    with pytest.raises(NerError):
        NameFinder(Settings(ner=NerSettings(model=str(tmp_path)))).find(b"Ann")
    assert not marker.exists()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(NerError, match=r"coatcheck\[ner\]"):
        NameFinder(Settings()).find(b"Ann")


def test_every_text_fails_while_the_model_is_broken(tmp_path):
    finder = NameFinder(Settings(ner=NerSettings(model=str(tmp_path))))
    for _ in range(2):
        with pytest.raises(NerError) as raised:
            finder.find(SENTENCE.encode())
        assert "Angela" not in str(raised.value)
