"""A project keeps its secrets, placeholders and history when its folder moves, and a copy never gets them."""

import shutil
from contextlib import closing

import pytest
from sqlalchemy import select

from coatcheck.history.native import locating
from coatcheck.history.opening import adopt_project
from coatcheck.history.stores import open_store
from coatcheck.model.errors import CoatcheckError, VaultError
from coatcheck.model.sessions import Project
from coatcheck.project.holdings import Secrets
from coatcheck.project.texts import Texts
from coatcheck.project.workspace import open_workspace
from coatcheck.store.task_tables import tasks
from coatcheck.tasks.opening import open_tasks
from tests.support.secrets import PLAIN

OTHER = "-".join(["heron", "Pickle", "3307"])


@pytest.fixture
def notices():
    return []


@pytest.fixture
def start(notices):
    return lambda folder: open_workspace(folder, notices.append, watch=False)


def fill(workspace, value):
    """Lists the value, makes a task, and gives the value's placeholder."""
    Secrets(workspace.protection).add(value, "CODE")
    with open_tasks(workspace) as opened:
        opened.writer.create(f"in {workspace.project.path.name}")
    return Texts(workspace).mask([value])[0]


@pytest.fixture
def shop(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    (folder / "app.py").touch()
    return folder


@pytest.fixture
def masked(shop, start):
    with start(shop) as workspace:
        assert workspace.project.id == Project(shop, shop).id, "a released project keeps its id"
        return fill(workspace, PLAIN)


def task_paths(workspace):
    with closing(open_store(workspace)) as store, store.reading() as db:
        rows = db.execute(select(tasks)).all()
    assert all(row.project_root == row.project_path for row in rows)
    return {row.title: row.project_path for row in rows}


def has_all(workspace, masked):
    texts = Texts(workspace)
    assert (texts.mask([PLAIN]), texts.restore(masked)) == ([masked], PLAIN)
    assert task_paths(workspace)["in shop"] == str(workspace.project.path)
    assert workspace.check_vault() == []


def is_new(workspace):
    return Texts(workspace).mask([PLAIN]) == [PLAIN]


def test_a_moved_folder_keeps_everything_and_gets_no_file(either_store, shop, masked, start, notices):
    for name in ("one", "two", "shop"):
        old, shop = shop, shop.rename(shop.with_name(name))
        with start(shop) as workspace:
            has_all(workspace, masked)
        assert f"moved from {old}" in notices.pop()
    assert ([file.name for file in shop.iterdir()], notices) == (["app.py"], [])


def test_an_old_transcript_belongs_to_the_moved_project(shop, masked, start):
    (shop / ".git").mkdir()
    (shop / ".git/HEAD").touch()
    (shop / "src").mkdir()
    with start(shop.rename(shop.with_name("new"))) as workspace:
        assert locating.Projects(workspace).of(str(shop / "src")) == workspace.project


def test_a_link_left_at_the_old_path_changes_nothing(shop, masked, start):
    shop.symlink_to(shop.rename(shop.with_name("new")))
    with start(shop) as workspace:
        has_all(workspace, masked)


def test_a_copy_is_a_new_project_and_cannot_adopt(shop, masked, start, notices):
    with start(shutil.copytree(shop, shop.with_name("copy"))) as workspace:
        assert (is_new(workspace), notices) == (True, [])
        with pytest.raises(CoatcheckError, match="still at"):
            workspace.projects.adopt(workspace.project, shop)
    with start(shop) as workspace:
        has_all(workspace, masked)


def test_a_new_folder_does_not_inherit_from_a_deleted_one_by_its_inode(shop, masked, start, notices):
    shutil.rmtree(shop)
    (other := shop.with_name("blog")).mkdir()
    with start(other) as workspace:
        assert (is_new(workspace), notices) == (True, [])


def test_a_fresh_clone_in_place_of_a_deleted_folder_goes_on(shop, masked, start):
    clone = shutil.copytree(shop, shop.with_name("clone"))
    shutil.rmtree(shop)
    with start(clone.rename(shop)) as workspace:
        has_all(workspace, masked)


def test_a_clone_does_not_take_the_place_of_an_original_that_was_set_aside(shop, masked, start, notices):
    aside = shop.rename(shop.with_name("shop.old"))
    with start(shutil.copytree(aside, shop)) as workspace:
        assert is_new(workspace)
        assert f"now at {aside}" in notices[0]
    with start(aside) as workspace:
        has_all(workspace, masked)


def test_an_original_that_turns_up_later_takes_its_id_back_and_nobody_loses_a_secret(shop, masked, start):
    (far := shop.parent / "archive").mkdir()
    original = shop.rename(far / "original")
    with start(shutil.copytree(original, shop)) as workspace:
        meanwhile = Texts(workspace).mask([f"{PLAIN} x"])[0]
        with open_tasks(workspace) as opened:
            opened.writer.create("meanwhile")
    with start(original) as workspace:
        has_all(workspace, masked)
    with start(shop) as workspace:
        assert workspace.project.id != Project(shop, shop).id
        assert (is_new(workspace), Texts(workspace).restore(meanwhile)) == (False, f"{PLAIN} x")
        assert task_paths(workspace)["meanwhile"] == str(shop)


@pytest.mark.parametrize("aside", ["blog", "archive/blog"])
def test_a_project_that_moves_onto_anothers_path_does_not_mix_with_it(shop, masked, start, aside):
    (blog := shop.with_name("other")).mkdir()
    with start(blog) as workspace:
        theirs = fill(workspace, OTHER)
    (shop.parent / "archive").mkdir()
    moved = blog.rename(shop.parent / aside)
    with start(shop.rename(blog)) as workspace:
        has_all(workspace, masked)
    with start(moved) as workspace:
        assert (is_new(workspace), Texts(workspace).restore(theirs)) == (True, OTHER)
        assert task_paths(workspace) == {"in shop": str(blog), "in other": str(moved)}


def test_a_move_that_cannot_be_recognised_is_told_and_adopted_with_what_came_since(shop, masked, start, notices):
    new = shutil.copytree(shop, shop.with_name("on another disk"))
    shutil.rmtree(shop)
    with start(new) as workspace:
        assert notices.pop().endswith(f"coatcheck vault adopt {shop}")
        since = fill(workspace, OTHER)
        Secrets(workspace.protection).allow("a false alarm")
        with pytest.raises(CoatcheckError, match="knows no project"):
            workspace.projects.adopt(workspace.project, shop.with_name("typo"))
        workspace.projects.adopt(workspace.project, shop)
    with start(new) as workspace:
        has_all(workspace, masked)
        assert (Texts(workspace).restore(since), notices) == (OTHER, [])
        assert OTHER not in Texts(workspace).mask([OTHER])[0]
        assert workspace.protection.vault.allowed() == {"a false alarm"}


def test_a_released_project_that_moved_before_the_upgrade_is_known_from_history(shop, masked, start, notices):
    with start(shop) as workspace, workspace.protection.vault.database.writing() as connection:
        connection.execute("DELETE FROM projects")
    new = shop.rename(shop.with_name("shop-v2"))
    with start(new) as workspace:
        open_store(workspace).close()
    with start(new) as workspace:
        assert notices.pop().endswith(f"coatcheck vault adopt {shop}")
        adopt_project(workspace, shop)
    with start(new) as workspace:
        has_all(workspace, masked)


def test_the_lists_of_an_enclosing_project_count_and_stay_its_own(shop, start):
    (inner := shop / "vendor/lib").mkdir(parents=True)
    (shop / ".coatcheck.toml").write_text(f'redact_values = ["{OTHER}"]\n')
    with start(inner) as nested, start(shop) as outer:
        assert is_new(nested)
        Secrets(outer.protection).add(PLAIN, "CODE")
        assert Secrets(nested.protection).holdings() == []
        assert [text[:11] for text in Texts(nested).mask([PLAIN, OTHER])] == ["MASKED_CODE", "MASKED_SECR"]


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_vault_that_was_moved_away_is_refused(shop, start, private_home, is_replaced):
    with start(shop) as workspace:
        (private_home / "state").rename(private_home / "old")
        if is_replaced:
            start(shop).close()
        with pytest.raises(VaultError, match="Start coatcheck again"):
            Texts(workspace).mask(["anything"])
