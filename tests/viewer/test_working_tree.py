import os
import subprocess

import pytest

from coatcheck.viewer.git import GitError
from coatcheck.viewer.working_tree import LARGEST_FILE, MOST_FILES, tree_diff
from tests.viewer.site import commit_all, git


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    git(tmp_path, "init", "tree")
    return tmp_path / "tree"


def changes(root):
    return {file.path: (file.change, file.omitted or file.patch) for file in tree_diff(root, list).files}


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
        'a "新"\nb': ("added", "@@ -0,0 +1 @@\n+\ufffd\n"),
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


def test_it_is_bounded_and_needs_no_commit(root):
    assert changes(root) == {}
    for number in range(MOST_FILES + 1):
        (root / f"{number:03}").write_text("a line of text\n" * 4000)
    diff = tree_diff(root, list)
    assert (len(diff.files), diff.has_more) == (MOST_FILES, True)
    assert {(file.omitted, file.patch.count("\n")) for file in diff.files} == {(None, 4001), ("large", 0)}
    assert sum(len(file.patch) for file in diff.files) <= 2**20


def test_a_folder_that_is_no_repository_is_named(tmp_path):
    with pytest.raises(GitError, match="not a git repository"):
        tree_diff(tmp_path, list)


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
