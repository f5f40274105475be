import json

import pytest
from playwright.sync_api import expect

from coatcheck.model.sessions import Project
from coatcheck.sessions.generation import open_generation
from coatcheck.tasks.opening import Tasks
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER, Status
from tests.support.secrets import random_text
from tests.viewer.site import DEPLOY, HOSTILE, TOKEN, commit_all, fetch, git, press

KEY_LINES = [random_text(f"key line {number}", 64) for number in range(12)]


def tasks_in(site, folder):
    folder.mkdir(exist_ok=True)
    return Tasks(site.workspace, site.store, Project(folder, folder))


def send(tasks, task_id, rounds):
    for _ in range(rounds):
        tasks.writer.send(task_id, "Again")


def revisions(page):
    return page.eval_on_selector_all(".event", "rows => rows.map(row => Number(row.dataset.revision))")


def hold(page, pattern):
    """Holds the next request of this kind. Gives a function that waits for it, and returns its route."""
    held = []
    page.route(pattern, lambda route: held.append(route), times=1)

    def caught():
        while not held:
            page.wait_for_timeout(20)
        return held[0]

    return caught


@pytest.fixture(scope="module")
def tasks(site):
    return tasks_in(site, site.workspace.project.root)


@pytest.fixture(scope="module")
def long_task(tasks):
    task_id = tasks.writer.create("A long job")
    send(tasks, task_id, 130)
    return task_id


def test_the_api_gives_what_the_commands_give(site, long_task):
    def shown(*options):
        return json.loads(site.served.user.run("task", "show", long_task, "--json", *options).stdout)

    assert site.call(f"/api/v1/tasks/{long_task}") == shown()
    assert site.call(f"/api/v1/tasks/{long_task}/pages/1") == shown("--history-page", "1")
    [listed] = [task for task in site.call("/api/v1/tasks")["items"] if task["id"] == long_task]
    assert listed["health"] == "waiting"
    assert "events" not in listed


@pytest.mark.parametrize(
    "page", ["0", "2", "-1", "+1", "01", "1.0", "1e0", "1_0", "%201", "1%0A", "%D9%A1", "..%2F1", "9" * 30, ""]
)
def test_a_page_is_a_plain_number_in_range(site, long_task, page):
    assert fetch(site.url, f"/api/v1/tasks/{long_task}/pages/{page}", headers=site.bearer).status in (400, 404)


def test_a_task_is_read_only_in_its_project(site, long_task, tmp_path):
    other = tasks_in(site, tmp_path).writer.create("Elsewhere")
    assert [task["id"] for task in site.call(f"/api/v1/tasks?project={tmp_path}")["items"]] == [other]
    for path in (other, f"{long_task}/pages/1?project={tmp_path}", f"{other}/pages/1?project={tmp_path}"):
        assert fetch(site.url, f"/api/v1/tasks/{path}", headers=site.bearer).status == 404
    assert fetch(site.url, f"/api/v1/tasks?project={tmp_path}/none", headers=site.bearer).status == 404


def test_a_timeline_follows_its_task_and_links_to_its_sessions(visit, tasks):
    task_id = tasks.writer.create(HOSTILE)
    tasks.writer.send(task_id, f"Use {TOKEN} {HOSTILE}")
    with tasks.attach(task_id, PLANNER, "codex", print) as planner:
        with tasks.attach(task_id, IMPLEMENTER, "claude", print) as implementer:
            planner.name_session("e" * 16)
            implementer.name_session(DEPLOY)
            page = visit(f"/tasks/{task_id}")
            expect(page.locator(".title .badge")).to_have_text("Waiting")
            for status in (Status.DONE, Status.REVIEWING, Status.CHANGES_REQUESTED):
                tasks.writer.report(task_id, 1, status, HOSTILE)
            send(tasks, task_id, 1)
            expect(page.locator(".timeline :is(h3, strong)")).to_have_text(
                ["Round 2", "Sent", "Round 1", "Changes requested", "Reviewing", "Done", "Sent"]
            )
            implementer.exit_code = 3
        expect(page.locator(f'[data-key="{task_id}"] .badge')).to_have_text("Session lost")
    expect(page.locator(".slots")).to_contain_text("Exit code 3")
    expect(page.locator(".title h2")).to_have_text(HOSTILE)
    expect(page.locator("main").locator("img, script")).to_have_count(0)
    assert TOKEN not in page.content()
    press(page, "中文")
    expect(page.locator(".round")).to_have_text(["第 2 轮", "第 1 轮"])
    expect(page.locator(".slots a")).to_have_count(2)
    page.locator(".slots a").last.click()
    expect(page.locator(".answer")).to_contain_text("The migration ran")


def test_polling_merges_reads_no_page_and_offers_what_it_missed(visit, tasks):
    task_id, pages = tasks.writer.create("A busy job"), []
    send(tasks, task_id, 130)
    page = visit(f"/tasks/{task_id}")
    page.on("request", lambda request: "/pages/" in request.url and pages.append(request.url.rpartition("/")[2]))
    expect(page.locator(".event")).to_have_count(2)
    poll = hold(page, f"**/tasks/{task_id}")()
    send(tasks, task_id, 127)
    poll.continue_()
    expect(page.locator(".gap")).to_have_count(2)
    assert (revisions(page), pages) == ([257, 130, 129], [])
    older = hold(page, "**/pages/2")
    page.locator(".gap button").first.click()
    send(tasks, task_id, 1)
    expect(page.locator(".event")).to_have_count(4)
    older().continue_()
    expect(page.locator(".gap")).to_have_count(1)
    press(page, "Load older events")
    expect(page.locator(".gap")).to_have_count(0)
    assert (revisions(page), pages) == (list(range(258, 0, -1)), ["2", "1"])


def test_a_late_reply_is_dropped_after_the_task_or_the_project_has_changed(visit, site, tasks, long_task, tmp_path):
    short, _ = tasks.writer.create("A short job"), tasks_in(site, tmp_path).writer.create("Elsewhere")
    send(tasks, short, 1)
    page = visit(f"/tasks/{long_task}")
    late = hold(page, "**/pages/1")
    press(page, "Load older events")
    late()
    page.click(f'[data-key="{short}"]')
    expect(page.locator(".title h2")).to_have_text("A short job")
    late().continue_()
    polls = [hold(page, pattern) for pattern in (f"**/tasks/{short}", "**/tasks?limit=*")]
    routes = [caught() for caught in polls]
    assert revisions(page) == [1]
    page.get_by_label("Project").select_option(str(tmp_path))
    expect(page.locator(".title h2")).to_have_text("Elsewhere")
    for route in routes:
        route.continue_()
    page.wait_for_timeout(300)
    assert page.locator(".rows strong, .title h2").all_inner_texts() == ["Elsewhere", "Elsewhere"]
    assert revisions(page) == []


def test_the_diff_masks_a_key_that_a_hunk_cuts_and_what_was_removed(visit, site, tmp_path):
    def write(lines, **others):
        kind = "RSA PRIVATE " + "KEY"
        (tmp_path / "key.txt").write_text("\n".join([f"-----BEGIN {kind}-----", *lines, f"-----END {kind}-----\n"]))
        for name, text in others.items():
            (tmp_path / name).write_text(text)

    old, known = random_text("old password", 20), random_text("known password", 20)
    git(tmp_path, "init")
    write(KEY_LINES, settings=f"DB_PASSWORD={old}\n")
    commit_all(tmp_path)
    (tmp_path / ".env").write_text(f"DB_PASSWORD={known}\n")
    write(KEY_LINES[:6] + KEY_LINES[7:], settings=f"{HOSTILE}\n", **{TOKEN: f"was {old}, is {known}\n"})
    tasks_in(site, tmp_path).writer.create("Rotate")
    page = visit(f"/tasks?project={tmp_path}")
    page.get_by_role("link", name="Diff").click()
    expect(page.locator(".diff")).to_have_count(4)
    expect(page.locator(".diff .added").last).to_have_text(f"+{HOSTILE}")
    expect(page.locator(".diff .removed").last).to_contain_text("-DB_PASSWORD=MASKED_")
    assert not [secret for secret in (old, known, TOKEN, *KEY_LINES) if secret in page.content()]


def test_the_diff_loads_each_file_on_request_and_names_what_no_line_shows(visit, site, tmp_path):
    git(tmp_path, "init")
    for name in ("a-ends", "a-mode", "z-last"):
        (tmp_path / name).write_text("one\n")
    commit_all(tmp_path)
    (tmp_path / "a-ends").write_bytes(b"one\r\n")
    (tmp_path / "a-mode").chmod(0o755)
    (tmp_path / "z-last").write_text("two\n")
    for number in range(100):
        (tmp_path / f"f{number:03}").write_text("line\n" * (1 if number else 2500))
    tasks_in(site, tmp_path).writer.create("Many files")
    page, loaded = visit(f"/tasks?project={tmp_path}"), []
    page.on("request", lambda request: "/changes/" in request.url and loaded.append(request.url))
    page.get_by_role("link", name="Diff").click()
    expect(page.locator(".folded .aside")).to_have_text(["Line ends: LF → CRLF", "Mode: not executable → executable"])
    press(page, "More lines: 501")
    press(page, "More files: 3")
    page.get_by_text("z-last").click()
    expect(page.locator(".diff .added").last).to_have_text("+two")
    assert len(loaded) == 6


def test_an_earlier_rounds_texts_can_be_read_whole_and_searched(visit, site, tasks):
    task_id, long = tasks.writer.create("A wordy job"), "Do this.\n" * 40 + f"Then ÜBERPRÜFE {TOKEN}"
    tasks.writer.send(task_id, long)
    send(tasks, task_id, 1)
    page = visit("/tasks")
    page.get_by_label("Search tasks").fill("überprüfe wordy")
    expect(page.locator(".rows strong")).to_have_text(["A wordy job"])
    expect(page.locator(".event p")).to_contain_text(["Again", "… Show all"])
    press(page, "Show all")
    expect(page.locator(".event pre")).to_contain_text("Then ÜBERPRÜFE MASKED_GITHUB_TOKEN")
    page.get_by_label("Search tasks").fill("überprüfe terse")
    expect(page.locator(".list")).to_contain_text("No task matches")
    run = site.served.user.run
    assert "[…]" in run("task", "show", task_id).stdout
    assert long[: -len(TOKEN)] + "MASKED_GITHUB_TOKEN" in run("task", "show", task_id, "--round", "1").stdout
    assert [task["id"] for task in json.loads(run("task", "list", "--search=then", "--json").stdout)] == [task_id]


def test_a_planner_at_work_waiting_in_another_process_or_failed_shows_as_that(visit, site, tasks):
    task_id = tasks.writer.create("A new job")
    page = visit(f"/tasks/{task_id}")
    facts = expect(page.locator(".title .facts"))
    facts.to_contain_text("NormalNot started")
    with tasks.attach(task_id, PLANNER, "codex", print) as planner, open_generation(site.workspace.home) as generation:
        planner.name_session("f" * 16)
        generation.update(session_id="f" * 16, state="working")
        facts.to_contain_text("NormalPlanning")
        expect(page.get_by_role("button", name="Start")).to_be_hidden()
        generation.update(state="waiting")
        facts.to_contain_text("Waiting for youPlanning")
        expect(page.locator(".slots")).to_contain_text("Answer it where the task was started")
        expect(page).to_have_title("(1) Waiting for you · Tasks · coatcheck")
        assert tasks.reader.view(task_id).health == "attention"
        planner.exit_code = 1
    facts.to_contain_text("Planner failed")
    assert tasks.reader.view(task_id).health == "session"
