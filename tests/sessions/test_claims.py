"""A session that is open under `coatcheck run` cannot be opened again."""

import json

from coatcheck.model.sessions import Project, Purpose, SessionRef
from coatcheck.sessions.foreground.claims import Claims, open_in_terminals
from coatcheck.sessions.private_folder import LAUNCHES, private_folder
from tests.support.agents import ANSWER, Desk
from tests.support.cli import COATCHECK


def test_ask_refuses_a_session_until_its_terminal_has_left_it(tmp_path):
    with Desk(tmp_path) as desk:

        def ask():
            return desk.run(COATCHECK, "ask", *desk.upstreams, "--session", session["id"], "pi", "Go on")

        def leave(pi):
            pi.process.stdin.close()
            pi.process.wait(60)

        pi = desk.drive_pi(COATCHECK, "run", *desk.upstreams, "pi")
        pi.prompt("Hello")
        while not (listed := json.loads(desk.user.run("history", "list", "--json").stdout)):
            assert pi.process.poll() is None
        [session] = listed
        assert "open already, under `coatcheck run`" in ask().stderr
        leave(pi)

        pi = desk.drive_pi(
            COATCHECK, "run", *desk.upstreams, "pi", "--session", session["binding"]["adapter_native_id"]
        )
        pi.command("get_state")
        assert ask().returncode == 2
        leave(pi)
        assert ask().stdout.strip() == ANSWER


def test_only_the_latest_conversation_of_a_living_launch_counts(tmp_path):
    def session(name, parent=None):
        return SessionRef(name, name, Project(tmp_path, tmp_path), parent)

    with private_folder(tmp_path / LAUNCHES) as folder:
        claims = Claims(folder)
        for name in ("cleared", "current"):
            claims.on_request(session(name), Purpose.TURN)
        claims.on_request(session("title"), Purpose.TITLE)
        claims.on_request(session("child", "current"), Purpose.TURN)
        crashed = tmp_path / LAUNCHES / "crashed"
        crashed.mkdir()
        Claims(crashed).on_request(session("lost"), Purpose.TURN)
        assert open_in_terminals(tmp_path) == ["current"]
    assert open_in_terminals(tmp_path) == []
