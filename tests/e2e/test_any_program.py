"""`coatcheck run` stays out of a program's way. These need no agent."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.cli import COATCHECK, User
from tests.support.dialects import Reply
from tests.support.provider import PLACEHOLDER, Provider
from tests.support.secrets import PLAIN, random_text
from tests.support.terminal import Terminal

CLIENT = """
import json, os, sys, urllib.request
body = {"model": "m", "messages": [{"role": "user", "content": sys.argv[1]}]}
request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json.dumps(body).encode())
request.add_header("content-type", "application/json")
print(json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"])
"""
# Names each signal that it gets, and ends on a line of input.
LISTENER = """
import os, signal, sys
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGCONT):
    signal.signal(number, lambda number, _: os.write(1, f"got {signal.Signals(number).name}\\n".encode()))
print("ready", flush=True)
sys.exit(int(input()))
"""


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    (user.project / ".env").write_text(f"API_TOKEN={PLAIN}\n")
    return user


@pytest.fixture
def provider():
    with Provider(lambda request: Reply(f"You said {request.placeholder()}")) as provider:
        yield provider


@pytest.fixture
def start(user):
    started = []

    def start(*command, **options):
        started.append(subprocess.Popen(command, cwd=user.project, env=user.env, start_new_session=True, **options))
        return started[-1]

    yield start
    for process in started:
        with process, suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


def test_arguments_input_output_and_exit_code_are_the_programs(user):
    script = 'printf "%s|" "$@"; cat; exit 7'
    result = user.run("run", "sh", "-c", script, "sh", "--help", "--upstream", "--", "", "é", stdin="typed")

    assert (result.returncode, result.stdout) == (7, "--help|--upstream|--||é|typed")
    assert "no request came" in result.stderr


def test_a_base_url_in_the_environment_becomes_the_upstream_past_any_proxy(user, provider):
    with Provider() as proxy:
        user.extra_env |= {"OPENAI_BASE_URL": f"{provider.url}/team/v1/", "http_proxy": proxy.url}
        result = user.run("run", sys.executable, "-c", CLIENT, PLAIN)

    assert result.stdout == f"You said {PLAIN}\n"
    assert provider.last.path == "/team/v1/chat/completions"
    assert not provider.saw(PLAIN)
    assert not proxy.received
    assert "1 request; masked 1 value" in result.stderr


def test_a_nested_run_masks_once_and_keeps_the_chosen_upstream(user, provider):
    result = user.run("run", f"--upstream=openai={provider.url}", COATCHECK, "run", sys.executable, "-c", CLIENT, PLAIN)

    assert result.stdout == f"You said {PLAIN}\n"
    assert provider.last.placeholder("API_TOKEN")
    assert not any("LITERAL" in each for each in PLACEHOLDER.findall(provider.last.text))
    assert result.stderr.count("1 request;") == 1


def test_the_vault_key_stays_behind_and_the_private_folder_goes(user):
    user.extra_env["COATCHECK_KEY"] = random_text("key", 44)
    result = user.run("run", sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))")

    env = json.loads(result.stdout)
    assert user.extra_env["COATCHECK_KEY"] not in result.stdout
    assert env["HOME"] == str(user.home)
    assert not list((user.state / "launches").iterdir())


def test_a_program_that_cannot_start_gets_a_shells_exit_code(user):
    (user.project / "notes").write_text("text")
    missing, unrunnable = user.run("run", "no-such-agent"), user.run("run", "./notes")

    assert (missing.returncode, unrunnable.returncode) == (127, 126)
    assert "no-such-agent: no such program" in missing.stderr
    assert "Permission denied" in unrunnable.stderr


def test_a_mistake_in_the_configuration_stops_the_launch(user):
    user.configure("one_wya = true")
    result = user.run("run", "touch", "started")

    assert result.returncode == 2
    assert "one_wya" in result.stderr
    assert not (user.project / "started").exists()


def test_signals_sent_to_coatcheck_reach_the_program(start):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = start(COATCHECK, "run", sys.executable, "-c", LISTENER, **pipes)
    assert process.stdout.readline() == "ready\n"

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        process.send_signal(number)
        assert process.stdout.readline() == f"got {number.name}\n"
    process.communicate("5\n")
    assert process.returncode == 5


def test_coatcheck_dies_of_the_signal_that_ended_the_program(user):
    assert user.run("run", "sh", "-c", "kill -TERM $$").returncode == -signal.SIGTERM
    assert user.run("run", "sh", "-c", "kill -KILL $$").returncode == 128 + signal.SIGKILL


def test_ctrl_c_arrives_once_and_nothing_is_printed_while_the_program_runs(user, start):
    (user.project / ".env.local").write_bytes(b'API_TOKEN="never closed')
    with Terminal(start, COATCHECK, "run", sys.executable, "-c", LISTENER) as terminal:
        terminal.expect("ready")
        terminal.type("\x03")
        terminal.expect("got SIGINT")
        before, _, after = terminal.text.partition("ready")
        assert ".env.local" in before and "coatcheck:" not in after
        terminal.type("3\n")
        terminal.expect("no request came through")
        assert terminal.exit_code() == 3
        assert terminal.text.count("got SIGINT") == 1


def test_ctrl_z_and_fg_work_in_a_shell(user, start):
    (user.project / "listener.py").write_text(LISTENER)
    with Terminal(start, "bash", "--norc", "-i") as terminal:
        terminal.type(f"coatcheck run {sys.executable} listener.py\n")
        terminal.expect("ready")
        terminal.type("\x1a")
        terminal.expect("Stopped")
        terminal.type("fg\n")
        terminal.expect("got SIGCONT")
        terminal.type("4\n")
        terminal.expect("no request came")
        terminal.type("echo code=$?\n")
        terminal.expect("code=4")


def test_closing_the_terminal_ends_the_program_and_cleans_up(user, start):
    with Terminal(start, COATCHECK, "run", "sh", "-c", "echo ready; exec sleep 60") as terminal:
        terminal.expect("ready")
        terminal.hang_up()
        assert terminal.exit_code() == -signal.SIGHUP
    assert not list((user.state / "launches").iterdir())
