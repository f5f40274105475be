import json

import pytest

from tests.history.recorded import files_holding
from tests.support.cli import User
from tests.support.secrets import PLAIN, github_token
from tests.tasks.coordinate_agents import SOURCE, events, write_task


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


def task(user, *arguments, stdin="", code=0):
    done = user.run("task", *arguments, "--json", stdin=stdin)
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout) if done.stdout else done.stderr


def test_a_task_from_create_to_clear(user):
    token = github_token(5)
    task_id = task(user, "create", "Fix it", "--planner", "codex")["id"]
    assert "no such option" in task(user, "send", task_id, "--jsno", code=2)
    assert task(user, "send", task_id, f"- push the branch with {token}")["round"] == 1
    assert task(user, "wait", task_id, "--timeout", "0", code=1)["status"] == "SENT"
    assert task(user, "report", task_id[:6], 1, "working", "-", stdin="\ufeffHalf\r\nway\r\n")["revision"] == 2
    assert "from WORKING to APPROVED" in task(user, "report", task_id, 1, "APPROVED", code=2)
    assert task(user, "restart", task_id)["revision"] == 3
    task(user, "report", task_id, 1, "DONE", "\x1b[2JDone")
    assert task(user, "wait", task_id, "--after", 1, "--status", "working")["status"] == "DONE"
    shown = task(user, "show", task_id)
    assert (shown["status"], shown["revision"], shown["health"]) == ("DONE", 4, "waiting")
    assert [event["revision"] for event in shown["events"]] == [1, 2, 4]
    assert (shown["events"][1]["summary"], shown["history"]) == (
        "Half way",
        {"archived_events": 0, "previous_page": None},
    )
    text = user.run("task", "show", task_id).stdout
    assert ("- push the branch with MASKED_" in text, token in text, "\x1b" in text) == (True, False, False)
    assert user.run("task", "list").stdout.splitlines()[1].split()[-5:] == ["1", "DONE", "waiting", "Fix", "it"]
    task(user, "archive", task_id)
    assert task(user, "clear") == {"deleted": [task_id]}


def test_import_and_pages(user):
    write_task(user.project, events(129))
    write_task(user.project, source="workspace-damaged", schemaVersion=9)
    assert [each["outcome"] for each in task(user, "import", code=1)] == ["imported", "skipped"]
    page = task(user, "show", SOURCE, "--history-page", 1)
    assert (len(page["events"]), page["history"]) == (128, {"archived_events": 128, "previous_page": None})
    assert "plain number" in task(user, "show", SOURCE, "--history-page", "1_0", code=2)


def test_history_scrub_takes_a_late_secret_out_of_tasks(user):
    write_task(user.project, [{**event, "summary": f"Saw {PLAIN}"} for event in events(129)], title=f"On {PLAIN}")
    task(user, "import")
    assert files_holding(user.state, PLAIN)
    (user.project / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    assert json.loads(user.run("history", "scrub", "--json").stdout)["changed"] == 131
    assert not files_holding(user.state, PLAIN)
    page = task(user, "show", SOURCE, "--history-page", 1)
    assert [event["revision"] for event in page["events"]] == list(range(1, 256, 2))
    assert page["events"][0]["summary"].startswith("Saw MASKED_DB_PASSWORD_")


def test_a_custom_task(user):
    made = task(user, "create", "Talk", "--slot", "a=claude", "--slot", "b=aider", "--prompt", "a=Set x=1")
    assert (made["mode"], made["prompts"], made["slots"][1]["agent"]) == ("custom", {"a": "Set x=1"}, "aider")
    assert "--prompt takes" in task(user, "create", "Talk", "--slot", "a=pi", "--slot", "b=pi", "--prompt", "a", code=2)
    assert "one of claude" in task(user, "create", "Talk", "--implementer", "aider", code=2)
