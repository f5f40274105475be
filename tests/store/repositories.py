import shutil
import subprocess

from tests.support.cli import require


def git(folder, *arguments):
    require(shutil.which("git"), "git is not installed")
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


def check_out(folder, **remotes):
    """Makes the folder a new repository with these remotes, none of which is ever reached."""
    shutil.rmtree(folder / ".git", ignore_errors=True)
    git(folder, "init")
    for name, url in remotes.items():
        git(folder, "remote", "add", name, url)
