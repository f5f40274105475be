"""A task's own git worktree and branch.

The worktree lies inside the project's folder, so the project's secret files, settings and trust hold there too.
Git alone remembers it. That makes it a matter of this machine, also in a task that a team shares.
"""

import os
from pathlib import Path

from coatcheck.model.errors import describe
from coatcheck.model.limits import KIB, MIB
from coatcheck.tasks.git import Git, GitError

FOLDER = ".coatcheck-worktrees"

# Git keeps such a ref for each worktree apart, and removes it with the worktree.
_START = "refs/worktree/coatcheck-start"
_SECONDS_TO_CHECK_OUT = 600


def branch_of(task_id: str) -> str:
    return f"coatcheck/{task_id}"


def worktree_path(root: Path, task_id: str) -> Path:
    return root / FOLDER / task_id


def find_worktree(root: Path, task_id: str) -> Path | None:
    folder = worktree_path(root, task_id)
    return folder if os.path.isfile(folder / ".git") else None  # noqa: PTH113


def open_worktree(root: Path, task_id: str) -> Path:
    """Makes it from the last commit, or from the task's branch if only that is left."""
    git, branch = Git(root), branch_of(task_id)
    if folder := find_worktree(root, task_id):
        # Git's links are absolute, so they break when the project moves.
        git.run("worktree", "repair", str(folder), most=KIB)
        return folder
    if not (root / ".git").exists():
        raise GitError("a worktree needs a git repository, and the task's folder is none")
    if not (start := git.commit("HEAD")):
        raise GitError("a worktree starts from the last commit, and the repository has none yet")
    _make_ignored(root / FOLDER)
    folder = worktree_path(root, task_id)
    _refuse_if_checked_out(git, branch)
    target = (str(folder), branch) if git.commit(f"refs/heads/{branch}") else ("-b", branch, str(folder))
    # With --force it may take the place of one whose folder was deleted without git.
    git.run("worktree", "add", "--quiet", "--force", *target, most=KIB, seconds=_SECONDS_TO_CHECK_OUT)
    fork = git.run("merge-base", start, f"refs/heads/{branch}", most=KIB, fine=(0, 1)).decode().strip()
    Git(folder).run("update-ref", _START, fork or start, most=KIB)
    return folder


def starting_commit(git: Git) -> str | None:
    """Where the work in a task's worktree began. None in any other working tree."""
    return git.commit(_START)


def _refuse_if_checked_out(git: Git, branch: str) -> None:
    """Of two working trees on one branch, each one's commits would undo the other's."""
    listed = git.run("worktree", "list", "--porcelain", most=MIB)
    for entry in os.fsdecode(listed).split("\n\n"):
        lines = entry.split("\n")
        if f"branch refs/heads/{branch}" in lines and Path(lines[0].removeprefix("worktree ")).is_dir():
            raise GitError(f"{branch} is checked out in another working tree. Switch that to another branch first")


def _make_ignored(folder: Path) -> None:
    if folder.is_symlink() or (folder / ".gitignore").is_symlink():
        raise GitError(f"{FOLDER} or its .gitignore is a link. Remove it first")
    try:
        folder.mkdir(exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        raise GitError(f"{FOLDER} cannot be made: {describe(error)}") from None
