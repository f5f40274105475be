import os
import shutil
import subprocess

import pytest

from coatcheck.tasks.changes import FILES_A_PAGE, LARGEST_FILE, Changes
from coatcheck.tasks.git import GitError
from coatcheck.tasks.worktrees import FOLDER, open_worktree
from tests.viewer.site import commit_all, git


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    git(tmp_path, "init", "tree")
    return tmp_path / "tree"


def changes(root):
    found, told = Changes(root, list, str), {}
    for file in found.page().files:
        diff = found.diff(file.id)
        properties = [f"{each.name}: {each.old} > {each.new}" for each in diff.properties]
        told[file.path] = (file.change, *properties, diff.omitted or diff.patch)
    return told


def test_each_kind_of_change(root):
    for name in ("kept", "edited", "gone", "staged", "piped", "linked/file"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("one\n")
    (root / ".gitignore").write_text("ignored\n")
    commit_all(root)
    written = {"edited": b"two\n", "staged": b"one\ndiff --git a/old/0000 x\n", "ignored": b"x", 'a "新"\nb': b"\xff\n"}
    for name, data in (written | {"binary": b"\0", "large": b"x" * (LARGEST_FILE + 1), "empty": b""}).items():
        (root / name).write_bytes(data)
    git(root, "add", "staged")
    for name in ("gone", "piped"):
        (root / name).unlink()
    os.mkfifo(root / "piped")
    (root / "linked").rename(root.parent / "outside")
    (root / "linked").symlink_to("../outside")
    assert changes(root) == {
        'a "新"\nb': ("added", "@@ -0,0 +1 @@\n+\\xff\n"),
        "binary": ("added", "binary"),
        "edited": ("changed", "@@ -1 +1 @@\n-one\n+two\n"),
        "empty": ("added", ""),
        "gone": ("deleted", "@@ -1 +0,0 @@\n-one\n"),
        "large": ("added", "large"),
        "linked": ("added", "@@ -0,0 +1 @@\n+../outside\n\\ No newline at end of file\n"),
        "linked/file": ("deleted", "@@ -1 +0,0 @@\n-one\n"),
        "piped": ("changed", "unreadable"),
        "staged": ("changed", "@@ -1 +1,2 @@\n one\n+diff --git a/old/0000 x\n"),
    }


def test_a_change_that_shows_in_no_line_is_named(root):
    text = "café\nthé\n"
    written = {
        "bom": text.encode("utf-8-sig"),
        "crlf": text.replace("\n", "\r\n").encode(),
        "latin": text.encode("latin-1"),
        "mixed": text.replace("\n", "\r\n", 1).encode(),
        "utf16": (text + "more\n").encode("utf-16"),
    }
    for name in (*written, "[mode]"):
        (root / name).write_bytes(text.encode())
    (root / "program").write_bytes(b"\0")
    commit_all(root)
    for name, data in written.items():
        (root / name).write_bytes(data)
    for name in ("[mode]", "program"):
        (root / name).chmod(0o755)
    assert changes(root) == {
        "[mode]": ("changed", "mode: 100644 > 100755", ""),
        "bom": ("changed", "encoding: UTF-8 > UTF-8 with BOM", ""),
        "crlf": ("changed", "line-ends: LF > CRLF", ""),
        "latin": ("changed", "encoding: UTF-8 > 8-bit", "@@ -1,2 +1,2 @@\n-café\n-thé\n+caf\\xe9\n+th\\xe9\n"),
        "mixed": ("changed", "line-ends: LF > LF + CRLF", ""),
        "program": ("changed", "mode: 100644 > 100755", ""),
        "utf16": ("changed", "encoding: UTF-8 > UTF-16", "@@ -1,2 +1,3 @@\n café\n thé\n+more\n"),
    }


def test_every_file_can_be_reached_whatever_the_others_hold_and_without_a_commit(root):
    assert changes(root) == {}
    for number in range(FILES_A_PAGE + 1):
        (root / f"{number:03}").write_text("a line of text\n" * 4000)
    found = Changes(root, list, str)
    first, second = found.page(), found.page(FILES_A_PAGE)
    assert (len(first.files), first.count, first.next_offset) == (FILES_A_PAGE, FILES_A_PAGE + 1, FILES_A_PAGE)
    assert (second.files[0].path, second.next_offset) == ("100", None)
    assert [found.diff(page.files[-1].id).patch.count("\n") for page in (first, second)] == [4001, 4001]


def test_a_worktrees_changes_are_its_whole_work_also_after_a_move_or_a_removal(root):
    for name in ("edited", "gone"):
        (root / name).write_text("one\n")
    commit_all(root)
    tree = open_worktree(root, "t1")
    (root / "later").write_text("not the task's\n")
    commit_all(root)
    (tree / "gone").rename(tree / "passing")
    (tree / "edited").write_text("two\n")
    commit_all(tree)
    committed = changes(tree)
    (tree / "passing").rename(tree / "loose")
    (tree / "edited").write_text("three\n")
    whole = {
        "edited": ("changed", "@@ -1 +1 @@\n-one\n+three\n"),
        "gone": ("deleted", "@@ -1 +0,0 @@\n-one\n"),
        "loose": ("added", "@@ -0,0 +1 @@\n+one\n"),
    }
    assert (changes(tree), changes(root)) == (whole, {})
    moved = root.rename(root.with_name("moved"))
    assert changes(open_worktree(moved, "t1")) == whole
    shutil.rmtree(moved / FOLDER)
    assert changes(open_worktree(moved, "t1")) == committed


def test_a_worktree_needs_a_commit_and_a_real_folder(root, tmp_path):
    for folder, cause in ((tmp_path, "needs a git repository"), (root, "has none yet")):
        with pytest.raises(GitError, match=cause):
            open_worktree(folder, "t1")
    (root / FOLDER).symlink_to(tmp_path)
    commit_all(root)
    with pytest.raises(GitError, match="is a link"):
        open_worktree(root, "t1")


def test_a_folder_that_is_no_repository_is_named(tmp_path):
    with pytest.raises(GitError, match="not a git repository"):
        changes(tmp_path)


def test_no_program_of_the_repository_runs(root):
    ran, program = root.parent / "ran", root / ".git/hooks/post-index-change"
    (root / ".gitattributes").write_text("a filter=odd=name.x diff=own\nb filter=long\n")
    for name in "ab":
        (root / name).write_text("one\n")
    commit_all(root)
    program.write_text(f'#!/bin/sh\necho "$*" >> {ran}\nexit 1\n')
    program.chmod(0o700)
    keys = ("core.fsmonitor", "core.pager", "diff.external", "diff.own.command", "diff.own.textconv")
    for key in (*keys, "filter.odd=name.x.clean", "filter.long.process"):
        git(root, "config", key, f"{program} {key}")
    git(root, "config", "filter.long.required", "true")
    for name in "ab":
        (root / name).write_text("two\n")
    index = (root / ".git/index").read_bytes()
    assert changes(root) == dict.fromkeys("ab", ("changed", "@@ -1 +1 @@\n-one\n+two\n"))
    assert not ran.exists()
    assert (root / ".git/index").read_bytes() == index
    with pytest.raises(subprocess.CalledProcessError):
        git(root, "status")
    assert "fsmonitor" in ran.read_text()
    assert "clean" in ran.read_text()


def test_a_branch_that_the_user_has_checked_out_gets_no_second_working_tree(root):
    (root / "file").write_text("one\n")
    commit_all(root)
    git(root, "worktree", "remove", str(open_worktree(root, "one")))
    git(root, "switch", "coatcheck/one")
    with pytest.raises(GitError, match="checked out in another working tree"):
        open_worktree(root, "one")


def test_a_worktree_is_made_again_after_its_folder_and_branch_were_deleted(root):
    (root / "file").write_text("one\n")
    commit_all(root)
    shutil.rmtree(open_worktree(root, "one"))
    git(root, "update-ref", "-d", "refs/heads/coatcheck/one")
    assert (open_worktree(root, "one") / "file").read_text() == "one\n"
