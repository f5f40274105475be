"""Two people with the same repository in different folders."""

import shutil

import pytest

from coatcheck.history import store_care
from coatcheck.history.opening import scrub_learned
from coatcheck.history.search import Query
from coatcheck.history.views import SessionFilter
from coatcheck.project.location import find_project
from coatcheck.store.repositories import repository_id
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER, Status, TaskError
from coatcheck.tasks.writer import Author
from tests.history.recorded import tasks_of
from tests.store.repositories import check_out, git
from tests.support.secrets import PLAIN

SHOP, BLOG = "https://git.example/acme/shop.git", "https://git.example/acme/blog.git"


def work(someone):
    someone.send([f"by {someone.folder.name}"], session=someone.folder.name)
    tasks_of(someone).writer.create(someone.folder.name)
    return someone


def in_project(someone):
    """The folders whose work is this project's, on which sessions, search and tasks must agree."""
    here = SessionFilter(str(someone.folder))
    folders = sorted(task.title for task in tasks_of(someone).reader.listed(9))
    sessions = someone.history.sessions(SessionFilter(), 9)
    for titles in (
        [session.title for session in someone.history.sessions(here, 9)],
        [session.title for session in sessions if someone.history.is_among(here, session.id)],
        [match.title for match in someone.history.search(Query("by ", sessions=here), 9)],
    ):
        assert sorted(titles) == [f"by {folder}" for folder in folders]
    return folders


def test_a_repository_is_the_same_however_it_is_reached(tmp_path):
    def named(**remotes):
        check_out(tmp_path, **remotes)
        return repository_id(tmp_path)

    shop = named(origin=SHOP)
    for url in (
        "git@git.example:Acme/Shop.git",
        "work-alias:acme/shop",
        "ssh://git@git.example:2222/acme/shop.git/",
        f"https://ada:{PLAIN}@git.example/acme/shop",
    ):
        assert named(origin=url) == shop, url
    assert named(origin="git@git.example:bob/shop.git", upstream=SHOP) == named(a=BLOG, origin=SHOP) == shop
    assert named(work=SHOP) == shop and len({shop, named(origin=BLOG), None}) == 3
    assert named() is None and repository_id(tmp_path / "gone") is None


def test_a_worktree_of_a_bare_repository_has_its_remote(tmp_path):
    check_out(tmp_path, origin=SHOP)
    git(tmp_path, "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-m", "first")
    git(tmp_path, "clone", "--bare", ".", "bare.git")
    git(tmp_path / "bare.git", "remote", "set-url", "origin", SHOP)
    git(tmp_path / "bare.git", "worktree", "add", "../tree")
    assert repository_id(find_project(tmp_path / "tree").path) == repository_id(tmp_path)


def test_teammates_share_a_repository_and_one_persons_clones_stay_apart(server_url, person):
    ada, clone, blog, bob = (
        work(person(name, folder=folder, origin=url))
        for name, folder, url in (("ada", "a", SHOP), ("ada", "a2", SHOP), ("bob", "blog", BLOG), ("bob", "b", SHOP))
    )
    assert list(map(in_project, (ada, clone, blog, bob))) == [["a", "b"], ["a2", "b"], ["blog"], ["a", "a2", "b"]]
    git(blog.folder, "remote", "add", "upstream", SHOP)
    blog.restart()
    assert in_project(ada) == ["a", "b", "blog"]


def test_different_repositories_at_one_path_stay_apart(server_url, person):
    ada = work(person("ada", origin=SHOP))
    assert (in_project(person("bob", origin=BLOG)), in_project(ada)) == ([], ["project"])


def test_a_copy_tells_the_server_of_every_project_in_it(postgres, person, monkeypatch):
    url = postgres.new_store()
    work(person("ada", folder="a", origin=SHOP))
    store_care.copy(person("ada").workspace, "local", url)
    monkeypatch.setenv("COATCHECK_STORE_URL", url)
    assert in_project(person("bob", folder="b", origin=SHOP)) == ["a"]


@pytest.fixture
def team(server_url, person):
    ada, bob = (person(name, folder=f"shop-{name}", origin=SHOP) for name in ("ada", "bob"))
    return ada, bob, tasks_of(ada), tasks_of(bob), tasks_of(ada).writer.create("A job")


def test_each_works_on_a_task_in_their_own_checkout(team):
    ada, bob, hers, his, task_id = team
    with (
        pytest.raises(TaskError, match=r"must work in .*shop-bob"),
        his.attach(task_id, PLANNER, "pi", print, ada.folder),
    ):
        pass
    with hers.attach(task_id, PLANNER, "pi", print) as planner, his.attach(task_id, IMPLEMENTER, "pi", print) as worker:
        hers.writer.send(task_id, "Do it", Author(planner.link, ()))
        shutil.rmtree(ada.folder)
        assert his.reader.deliver(worker.link)[1] == "Do it"
        his.writer.report(task_id, 1, Status.WORKING, "", Author(worker.link, ()))
        view = his.reader.view(task_id)
        assert (view.folder, view.health) == (str(bob.folder), "normal")
        assert [slot.session.state for slot in view.slots] == ["running", "running"]


def test_a_late_secret_leaves_a_teammates_task_only_if_one_has_written_in_it(team):
    ada, bob, hers, his, task_id = team
    untouched = hers.writer.create("Call the otter-on-duty")
    hers.writer.send(task_id, "Do it")
    his.writer.report(task_id, 1, Status.DONE, f"Tried {PLAIN}")
    assert sorted(ada.places_holding(PLAIN)) == ["task_events", "tasks"]
    bob.restart(f'redact_values = ["{PLAIN}", "otter-on-duty"]')
    bob.workspace.protection.refresh()
    scrub_learned(bob.workspace)
    assert (ada.places_holding(PLAIN), hers.reader.view(untouched).title) == ([], "Call the otter-on-duty")


def test_only_its_maker_clears_a_task(team):
    _, _, hers, his, task_id = team
    his.archive(task_id)
    with pytest.raises(TaskError, match="a teammate's"):
        his.clear([task_id])
    assert (his.clear(None), hers.clear(None)) == ([], [task_id])


def test_a_backup_keeps_who_did_what_in_a_shared_task(team, postgres, tmp_path, monkeypatch):
    _, bob, hers, his, task_id = team
    his.writer.send(task_id, f"Try {PLAIN}")
    with hers.attach(task_id, PLANNER, "pi", print), his.attach(task_id, IMPLEMENTER, "pi", print):
        store_care.back_up(bob.workspace, tmp_path / "backup.db")
    monkeypatch.setenv("COATCHECK_STORE_URL", postgres.new_store())
    bob.restart()
    store_care.copy(bob.workspace, str(tmp_path / "backup.db"), "server")
    assert [slot.session.state for slot in tasks_of(bob).reader.view(task_id).slots] == ["running", "failed"]
    bob.workspace.protect("LATE", PLAIN)
    assert bob.archive.scrub().texts_changed == 2
