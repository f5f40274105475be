"""`coatcheck install`, with real shells. A script stands in for the agent, and prints how it was started."""

import errno
import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from coatcheck.agents.registry import ADAPTERS
from coatcheck.model.errors import CoatcheckError
from coatcheck.sessions.always_on.installation import Installation
from coatcheck.sessions.always_on.plain_names import check_plain_names
from tests.support.cli import COATCHECK, User, require
from tests.support.terminal import Terminal

AGENT = '#!/bin/sh\necho "agent=$0 base=${ANTHROPIC_BASE_URL-none} arguments=$*"\n'
ROUTED = "base=http://127.0.0.1:"
STARTUP_FILES = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}


def program(path, text=AGENT):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    user.state = user.home / "it's my state"
    user.extra_env |= {"PATH": f"{program(tmp_path / 'agents/claude').parent}:{user.env['PATH']}", "SHELL": "/bin/bash"}
    user.launcher = user.state / "bin/claude"
    return user


def run(user, *command, **env):
    options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL, "start_new_session": True}
    return subprocess.run(command, cwd=user.project, env=user.env | env, timeout=60, **options)


def snapshot(folder):
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def use_shell(user, shell):
    require(shutil.which(shell), f"{shell} is not installed")
    user.extra_env["SHELL"] = shutil.which(shell)


@pytest.mark.parametrize("shell", STARTUP_FILES)
def test_the_plain_name_is_protected_in_a_new_shell_and_its_scripts_whatever_moves_first_on_path(user, shell):
    use_shell(user, shell)
    assert user.run("install", "--yes", "claude").returncode == 0
    newer = program(user.folder / "newer/claude")
    switch = f"set -gx PATH {newer.parent} $PATH" if shell == "fish" else f"PATH={newer.parent}:$PATH"

    def start(*command, **options):
        return subprocess.Popen(
            command, cwd=user.project, env=user.env | {"TERM": "dumb"}, start_new_session=True, **options
        )

    with Terminal(start, shell, "-i") as terminal:
        terminal.type(f"{switch}\nsh -c 'claude -p hi'; exit\n")
        terminal.expect(f"agent={newer} {ROUTED}")
        terminal.exit_code()


@pytest.mark.parametrize("shell", STARTUP_FILES)
@pytest.mark.parametrize("before", [None, b"# caf\xe9\r\n# no line break"])
def test_uninstall_undoes_install_exactly(user, shell, before):
    user.extra_env["SHELL"] = f"/bin/{shell}"
    file = user.home / STARTUP_FILES[shell]
    if before:
        (user.home / "dotfile").write_bytes(before)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.symlink_to(user.home / "dotfile")
    untouched = snapshot(user.home)

    for agents in (["--all"], ["claude", "codex"]):
        assert user.run("install", "--yes", *agents).returncode == 0
    assert file.read_bytes().count(b"coatcheck install") == 1
    user.run("uninstall", "claude")
    assert b"coatcheck install" in file.read_bytes()
    user.run("uninstall", "codex")
    assert snapshot(user.home) == untouched


def test_a_link_whose_file_is_missing_is_left_as_it_was(user):
    (user.home / ".bashrc").symlink_to(user.home / "dotfile")
    untouched = snapshot(user.home)
    user.run("install", "--yes", "claude")
    assert b"coatcheck install" in (user.home / "dotfile").read_bytes()
    user.run("uninstall", "claude")
    assert snapshot(user.home) == untouched


def test_zsh_is_protected_where_only_its_own_files_know_its_folder(user):
    use_shell(user, "zsh")
    (user.home / ".zshenv").write_text('echo Welcome\nZDOTDIR="$HOME/my zsh"\n')
    user.run("install", "--yes", "claude")

    assert run(user, "zsh", "-ic", "command -v claude").stdout.endswith(f"{user.launcher}\n")
    assert not (user.home / ".zshrc").exists()


def test_a_file_that_cannot_be_written_keeps_nothing_else_from_being_done(user, monkeypatch):
    """Root can write any file, so opening it fails as it would for others."""
    monkeypatch.setenv("HOME", str(user.home))
    locked, other, open_file = user.home / ".bashrc", user.home / ".profile", Path.open

    def refusing(path, mode="r", *arguments, **options):
        if path == locked and mode not in ("r", "rb"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return open_file(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", refusing)
    with pytest.raises(CoatcheckError, match="Add this line yourself"):
        Installation(user.state, user.env).install(["claude"])
    shutil.copy(other, locked)

    with pytest.raises(CoatcheckError, match=r"\.bashrc.*Remove coatcheck's line"):
        Installation(user.state, user.env).uninstall(["claude"])
    assert list(user.home.iterdir()) == [locked]


def test_a_line_that_was_commented_out_or_that_a_login_no_longer_reads_is_added_again(user, monkeypatch):
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.setenv("COATCHECK_HOME", str(user.state))

    def is_protected():
        return check_plain_names(["claude"], user.env)["claude"].is_protected

    Installation(user.state, user.env).install(["claude"])
    bashrc = user.home / ".bashrc"
    for file, text in ((bashrc, f"# {bashrc.read_text()}"), (user.home / ".bash_profile", "umask 022\n")):
        file.write_text(text)
        assert not is_protected()
        Installation(user.state, user.env).install(["claude"])
        assert is_protected()

    installed = bashrc.read_text()
    for line in ("export COATCHECK_BYPASS=1", "alias claude='COATCHECK_BYPASS=1 claude'"):
        bashrc.write_text(f"{installed}{line}\n")
        assert not is_protected()


def test_install_shows_its_changes_and_asks(user):
    for answer in ("", "n\n"):
        declined = user.run("install", "claude", stdin=answer)
        assert declined.returncode == 1 and ".bashrc" in declined.stdout
        assert not snapshot(user.home)

    accepted = user.run("install", "claude", stdin="y\n")
    assert f'"claudeCode.claudeProcessWrapper": {json.dumps(str(user.launcher))}' in accepted.stdout
    assert ROUTED in run(user, "bash", "-lic", f"PATH=$PATH:{user.folder}/agents; claude").stdout


def test_without_coatcheck_only_what_reaches_no_model_starts_unless_it_is_bypassed(user):
    moving = program(user.folder / "old/coatcheck", Path(COATCHECK).read_text())
    run(user, moving, "install", "--yes", "claude")
    moving.write_text("#!/nonexistent/python\n")
    assert ROUTED in run(user, user.launcher).stdout, "the coatcheck on PATH is used"

    user.extra_env["PATH"] = "/usr/bin:/bin"
    for line in ("--version", "-v", "auth status --json", "mcp list", *ADAPTERS["claude"].local_commands):
        result = run(user, user.launcher, *line.split())
        assert result.stdout.endswith(f"base=none arguments={line}\n") and not result.stderr
    for arguments in ([], ["mcp list"], ["mcp", "serve"], ["--version", "hi"], ["-v", "hi"], ["-p", "auth"]):
        refused = run(user, user.launcher, *arguments)
        assert refused.returncode and not refused.stdout and "COATCHECK_BYPASS=1 claude" in refused.stderr
    assert "base=none" in run(user, user.launcher, COATCHECK_BYPASS="1").stdout


def test_a_refusal_says_how_to_bypass_it(user):
    user.run("install", "--yes", "claude")
    user.configure("one_wya = true")
    refused = run(user, user.launcher)

    assert not refused.stdout
    assert "one_wya" in refused.stderr and "COATCHECK_BYPASS=1 claude" in refused.stderr


def test_a_launch_that_meets_a_launcher_has_one_gateway(user):
    user.run("install", "--yes", "claude")
    for line in ("coatcheck run claude", "coatcheck run timeout 60 claude"):
        result = run(user, "bash", "-ic", line)
        assert ROUTED in result.stdout and result.stdout.count("--settings") == 1
        assert result.stderr.count("see what the provider sees") == 1


def test_vs_code_brings_its_own_copy_and_no_variables(user):
    user.run("install", "--yes", "claude")
    bundled = program(user.folder / "extension/native-binary/claude")
    result = run(user, user.launcher, bundled, "--output-format", "stream-json", PATH="/bin", COATCHECK_HOME="")

    assert result.stdout.startswith(f"agent={bundled} {ROUTED}") and result.stdout.count("\n") == 1
    assert (user.state / "vault").exists()


def test_doctor_says_whether_the_plain_name_is_protected(user):
    def verdict():
        result = user.run("doctor", "--check", "--json")
        (claude,) = (agent for agent in json.loads(result.stdout)["agents"] if agent["name"] == "claude")
        return result.returncode, claude["protected"]

    assert verdict() == (1, False)
    user.run("install", "--yes", "claude")
    assert verdict() == (0, True)
    with (user.home / ".bashrc").open("a") as file:
        file.write("alias claude='claude --verbose'\n")
    assert verdict() == (0, True)
    with (user.home / ".bashrc").open("a") as file:
        file.write(f"alias claude={shlex.quote(str(user.folder / 'agents/claude'))}\n")
    assert verdict() == (1, False)
    assert "leads past the launcher" in user.run("install", "--yes", "claude").stderr
