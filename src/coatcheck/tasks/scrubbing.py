"""Taking secrets that were learned late out of stored tasks. It does not rest on history, which may be turned off."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from coatcheck.masking.vault_access import PROJECT
from coatcheck.model.errors import describe
from coatcheck.model.sessions import Project
from coatcheck.project.workspace import Workspace
from coatcheck.sessions.private_folder import write_private

if TYPE_CHECKING:
    from coatcheck.store.database import Store


def mark_of(home: Path, project: Project) -> Path:
    """A file for each project that uses tasks, so that the others need not load the store to find that out.

    It says how far the vault had come when they were last scrubbed.
    """
    return home / "task-projects" / project.id


@contextmanager
def keep_tasks_scrubbed(workspace: Workspace) -> Iterator[None]:
    """In the background, after each new secret, and once more at the end for those that other processes learned."""
    wake, leaving = threading.Event(), threading.Event()

    def keep() -> None:
        is_last = False
        while not is_last:
            wake.wait()
            wake.clear()
            is_last = leaving.is_set()
            scrub_if_learned(workspace)

    workspace.on_learned(lambda _: wake.set())
    thread = threading.Thread(target=keep, name="task-scrubber", daemon=True)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        wake.set()
        thread.join()


def scrub_if_learned(workspace: Workspace) -> None:
    """This project's tasks, if its vault has a new secret since they were last scrubbed. A failure is a notice."""
    if not (mark := mark_of(workspace.home, workspace.project)).exists():
        return
    # The count holds for one vault and one store. A vault that is not kept counts from 0 in each process.
    stamp = workspace.sign("tasks scrubbed", workspace.settings.store.url or "")
    try:
        stamped, _, count = mark.read_text().partition(" ")
        seen = int(count) if stamped == stamp and count.isdecimal() and workspace.settings.vault.persist else 0
        if (news := workspace.protection.vault.read_scope(PROJECT, seen)).known:
            from coatcheck.history.stores import open_store

            with closing(open_store(workspace)) as store:
                scrub_tasks(workspace, store, workspace.project)
            write_private(mark, f"{stamp} {news.cursor}")
    except Exception as error:
        workspace.notify(f"a task may still hold a new secret ({describe(error)}): run `coatcheck history scrub` later")


def scrub_tasks(workspace: Workspace, store: "Store", project: Project | None = None) -> int:
    """Of one project, or of all. Returns how many texts changed."""
    from coatcheck.history import retention
    from coatcheck.tasks import scrub
    from coatcheck.tasks.masking import VaultMasking

    total = 0
    for changed in filter(
        None, scrub.steps(store, lambda owner: VaultMasking(workspace.protection_of(owner)), project)
    ):
        total += changed
        # After each step, so that the old bytes leave the file even if this process ends first.
        with store.writing() as db:
            retention.owe_reclaim(db, rewrite=True)
    if total:
        retention.reclaim(store)
    return total
