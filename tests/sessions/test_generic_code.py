"""Only an adapter knows its agent's files."""

import re
from pathlib import Path

import pytest

import coatcheck

SOURCE = Path(coatcheck.__file__).parent
GENERIC_PACKAGES = ("sessions", "history", "store", "gateway", "bridge", "tasks", "viewer")

_AGENT = "(claude|codex|gemini|opencode|pi)"
_REACHING_IN = re.compile(
    rf"agents(\.| import ){_AGENT}\b|[\"'/]\.{_AGENT}\b|CODEX_HOME|CLAUDE_CONFIG|GEMINI_CLI|OPENCODE_|PI_CODING"
    r"|(CLAUDE|GEMINI|AGENTS)\.md|opencode\.(db|json)|auth\.json"
)


def test_generic_code_neither_imports_an_adapter_nor_names_its_files():
    paths = [path for package in GENERIC_PACKAGES for path in (SOURCE / package).rglob("*.py")]
    assert [path.name for path in paths if _REACHING_IN.search(path.read_text())] == []


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode", "pi"])
def test_an_adapters_code_would_be_caught_there(agent):
    assert _REACHING_IN.search((SOURCE / "agents" / agent / "resources.py").read_text())
