"""`run --task`: an agent that a person drives, in its slot of a task."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from coatcheck.project.workspace import Workspace
from coatcheck.sessions.foreground.ending import end_foreground
from coatcheck.sessions.profiles.provisioning import Extras
from coatcheck.tasks.duties import role_text
from coatcheck.tasks.links import DISMISSALS
from coatcheck.tasks.opening import open_tasks


@contextmanager
def attach_foreground(typed_id: str, slot: str, workspace: Workspace, agent: str, folder: Path) -> Iterator[Extras]:
    """`archive` and `restart` end the program that `run_foreground` runs."""
    with open_tasks(workspace) as tasks:
        task = tasks.reader.view(tasks.reader.find(typed_id))
        with tasks.attach(task.id, slot, agent, lambda _: end_foreground(), folder) as attachment:
            role = role_text(task.mode, slot, is_driven=False)
            yield Extras(attachment.tools(), role, attachment.on_request, partial(setattr, attachment, "exit_code"))
    if attachment.dismissal:
        workspace.notify(f"{DISMISSALS[attachment.dismissal]}, so this session was ended")
