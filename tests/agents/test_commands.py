from pathlib import Path

import pytest

from coatcheck.agents.commands import parse_command
from coatcheck.model.errors import LaunchError


@pytest.mark.parametrize(
    ("line", "agent", "arguments"),
    [
        ("claude -p codex", "claude", "-p codex"),
        ("./tools/gemini --help", "gemini", "--help"),
        ("/opt/opencode.exe run", "opencode", "run"),
        ("npx -y @openai/codex@latest exec", "codex", "exec"),
        ("npx -p @openai/codex codex exec", "codex", "exec"),
        ("timeout 60 pi -p hi", "pi", "-p hi"),
        ("node /lib/@earendil-works/pi-coding-agent/dist/cli.js -p hi", "pi", "-p hi"),
        ("node app.js claude", None, "app.js claude"),
        ("grep claude notes", None, "claude notes"),
        ("pip install", None, "install"),
    ],
)
def test_the_agent_is_known_however_it_is_started(line, agent, arguments):
    words = line.split()
    command = parse_command(words, Path("/bin", words[0]))

    assert (command.agent, command.arguments) == (agent, tuple(arguments.split()))
    assert [*command.program, *command.arguments] == words


def test_a_link_of_another_name_is_followed(tmp_path):
    (tmp_path / "cc").symlink_to(tmp_path / "claude/versions/2.1.0")

    assert parse_command(["cc"], tmp_path / "cc").agent == "claude"


def test_a_runner_that_can_undo_the_route_is_refused():
    with pytest.raises(LaunchError, match="Put `env` before `coatcheck`"):
        parse_command(["env", "CODEX_HOME=other", "codex"], Path("/usr/bin/env"))


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("codex exec -C other hi", Path("other")),
        ("opencode -m a/b other", Path("other")),
        ("opencode run --dir=other hi", Path("other")),
        ("opencode run other", None),
        ("claude other", None),
    ],
)
def test_the_project_is_where_the_agent_is_told_to_work(tmp_path, monkeypatch, line, folder):
    monkeypatch.chdir(tmp_path)
    for name in ("other", "run"):
        (tmp_path / name).mkdir()

    assert parse_command(line.split(), Path("/bin/agent")).other_folder == folder
