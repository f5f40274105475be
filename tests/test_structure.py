"""What holds for the source tree as a whole. import-linter checks the layers."""

import ast
import graphlib
import re
from collections import defaultdict
from pathlib import Path

import grimp
import pytest

import coatcheck
from coatcheck.agents.registry import AGENT_NAMES

SOURCE = Path(coatcheck.__file__).parent
MOST_REPEATED_CLASS_NAMES = 10

_AGENT = f"({'|'.join(AGENT_NAMES)})"
_AGENTS_FILES = re.compile(
    rf"agents(\.| import ){_AGENT}\b|[\"'/]\.{_AGENT}\b|CODEX_HOME|CLAUDE_CONFIG|GEMINI_CLI|OPENCODE_|PI_CODING"
    r"|COPILOT_HOME|QWEN_CODE|(CLAUDE|GEMINI|QWEN)\.md|opencode\.(db|json)"
)
# Where an agent's name means something else: a vendor's API or keys, and a role in another tool's file of tasks.
_RULES = "detect/shapes/rules/"
_NAMESAKES = {
    "claude": _RULES,
    "gemini": (_RULES, "wire/", "gateway/upstreams.py"),
    "codex": "tasks/coordinate_agents.py",
}


def test_no_module_is_in_an_import_cycle():
    """Imports inside functions and under TYPE_CHECKING count too."""
    graph = grimp.build_graph("coatcheck", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    graphlib.TopologicalSorter(imports).prepare()  # Its error lists the cycle.

    assert "coatcheck.sessions.posix" in imports["coatcheck.cli.run"], "an import inside a function was missed"


def test_few_public_class_names_are_defined_twice():
    homes = defaultdict(list)
    for path in SOURCE.rglob("*.py"):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(str(path.relative_to(SOURCE)))
    repeated = [f"{name}: {' '.join(paths)}" for name, paths in sorted(homes.items()) if len(paths) > 1]

    assert len(repeated) <= MOST_REPEATED_CLASS_NAMES, "\n".join(repeated)


def agent_knowledge(path):
    """What a file holds that belongs in an adapter. A name inside a sentence is only an example."""
    text, place = path.read_text(errors="replace"), path.relative_to(SOURCE).as_posix()
    names = re.findall(rf"[\"']{_AGENT}[\"']", text)
    found = [match[0] for match in _AGENTS_FILES.finditer(text)]
    return found + [name for name in names if not place.startswith(_NAMESAKES.get(name, ()))]


def test_nothing_outside_agents_knows_an_agent():
    files = [path for path in SOURCE.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    outside = [path for path in files if not path.is_relative_to(SOURCE / "agents")]

    assert {str(path.relative_to(SOURCE)): found for path in outside if (found := agent_knowledge(path))} == {}


@pytest.mark.parametrize("agent", AGENT_NAMES)
@pytest.mark.parametrize("module", ["__init__.py", "identity.py", "resources.py"])
def test_an_adapters_code_would_be_caught_there(agent, module):
    assert agent_knowledge(SOURCE / "agents" / agent / module)
