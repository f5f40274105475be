"""Finding the project that a folder belongs to."""

from pathlib import Path

from coatcheck.model.sessions import Project


def find_project(folder: Path) -> Project:
    """Reads git's own files, since starting git would cost more than the rest of the search."""
    folder = folder.resolve()
    for root in (folder, *folder.parents):
        marker = root / ".git"
        if (marker / "HEAD").is_file():
            return Project(root, root)
        if marker.is_file():
            return Project(root, _main_tree(marker) or root)
    return Project(folder, folder)


def _main_tree(marker: Path) -> Path | None:
    """The repository of a linked worktree. A submodule has no `commondir`, and is a project of its own."""
    try:
        git_dir = marker.parent / marker.read_text().removeprefix("gitdir:").strip()
        common = (git_dir / (git_dir / "commondir").read_text().strip()).resolve()
        # Git links both ways; a folder that only claims to be a worktree does not get the repository's secrets.
        linked_back = (git_dir / (git_dir / "gitdir").read_text().strip()).resolve() == marker
    except (OSError, ValueError):
        return None
    if not linked_back or common not in git_dir.resolve().parents:
        return None
    return common.parent if common.name == ".git" else common
