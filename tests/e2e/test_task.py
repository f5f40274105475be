"""Tasks with real agents."""

import json

import pytest

from tests.history.recorded import files_holding
from tests.support.agents import ANSWER, Shell
from tests.support.cli import COATCHECK
from tests.support.dialects import Reply
from tests.support.driving import mcp_call
from tests.support.secrets import github_token

GUESSED, TOKEN = "Maple" + "2031x", github_token(9)
END = Reply(ANSWER)


def task(desk, *arguments):
    done = desk.run(COATCHECK, "task", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def report(agent, number, status, summary=""):
    return mcp_call(agent, "coatcheck", "task_report", round=number, status=status, summary=summary)


def send(agent, words, label):
    """An instruction that ends in a placeholder, with none of the context that made a secret of its value."""

    def step(request):
        return mcp_call(agent, "coatcheck", "task_send", instruction=f"{words} {request.placeholder(label)}")(request)

    return step


def save(label, file):
    return lambda request: Shell(f"printf %s {request.placeholder(label)} > {file}")


@pytest.mark.parametrize(("planner", "implementer"), [("codex", "claude"), ("qwen", "copilot")])
def test_two_agents_complete_a_task_with_one_rework_round(desk, planner, implementer):
    desk.prepare(planner)
    desk.prepare(implementer)
    desk.write("notes.txt", f"api_secret={GUESSED}\n")
    task_id = task(desk, "create", f"Save {TOKEN} and the secret", "--planner", planner)["id"]
    desk.model.will(Shell("cat notes.txt"), send(planner, "Put into one.txt:", "API_SECRET"), END)
    desk.model.will(report(implementer, 1, "WORKING"), save("API_SECRET", "one.txt"))
    desk.model.will(report(implementer, 1, "DONE", "Wrote one.txt"), END)
    desk.model.will(report(planner, 1, "REVIEWING"), report(planner, 1, "CHANGES_REQUESTED", "The token is missing"))
    desk.model.will(send(planner, "Put into two.txt:", "GITHUB"), END)
    desk.model.will(save("GITHUB", "two.txt"), Reply("I am done."), report(implementer, 2, "DONE"), END)
    desk.model.will(report(planner, 2, "REVIEWING"), report(planner, 2, "APPROVED"), END)

    options = ["--implementer", implementer, "--approve", "all", *desk.upstreams]
    done = desk.run(COATCHECK, "task", "start", task_id, *options)

    assert (done.returncode, done.stdout) == (0, "Round 2 is APPROVED, at revision 9.\n"), done.stderr
    assert [(desk.project / name).read_text() for name in ("one.txt", "two.txt")] == [GUESSED, TOKEN]
    assert "round 1 is CHANGES_REQUESTED: The token is missing" in done.stderr
    assert done.stderr.count("implementer: reminded") == 1
    for secret in (GUESSED, TOKEN):
        assert (desk.provider.saw(secret), secret in done.stderr) == (False, False)
        assert files_holding(desk.user.state, secret) == []
    shown = task(desk, "show", task_id)
    sessions = [slot["session"] for slot in shown["slots"]]
    assert [(each["agent"], each["state"]) for each in sessions] == [(planner, "exited"), (implementer, "exited")]
    in_history = json.loads(desk.run(COATCHECK, "history", "list", "--json").stdout)
    assert {each["id"] for each in sessions} == {each["id"] for each in in_history}
    assert shown["health"] == "normal"


def test_an_attached_planner_sends_what_only_its_second_conversation_guessed(desk):
    desk.write("notes.txt", f"api_secret={GUESSED}\n")
    task_id = task(desk, "create", "Log in")["id"]
    attach = (COATCHECK, "run", *desk.upstreams, "--task", task_id, "--slot")
    planner = desk.drive_pi(*attach, "planner-reviewer", "pi")
    planner.prompt("Hello")
    assert "You are the planner-reviewer" in desk.model.turns[0].text
    first = task(desk, "show", task_id)["slots"][0]["session"]
    planner.command("new_session")
    desk.model.will(Shell("cat notes.txt"), send("pi", "Log in with", "API_SECRET"))
    planner.prompt("Plan it")
    shown = task(desk, "show", task_id)
    assert shown["instruction"].startswith("Log in with MASKED_API_SECRET_")
    assert shown["slots"][0]["session"]["id"] not in (None, first["id"])

    desk.prepare("claude")
    desk.model.will(mcp_call("claude", "coatcheck", "task_wait"), save("API_SECRET", "one.txt"))
    desk.model.will(report("claude", 1, "DONE"))
    done = desk.run(*attach, "implementer", "claude", "--allowedTools", "Bash", "-p", "Go")
    assert (done.returncode, (desk.project / "one.txt").read_text()) == (0, GUESSED), done.stderr

    assert task(desk, "archive", task_id)["status"] == "DONE"
    planner.process.wait(10)
    assert (desk.provider.saw(GUESSED), files_holding(desk.user.state, GUESSED)) == (False, [])
