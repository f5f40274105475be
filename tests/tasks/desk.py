"""One project's tasks over a real vault and store."""

import queue
from contextlib import ExitStack

from sqlalchemy import update

from coatcheck.history.stores import open_store
from coatcheck.project.workspace import open_workspace
from coatcheck.tasks.opening import Tasks
from coatcheck.tasks.rounds import Status
from coatcheck.tasks.views import Slot
from coatcheck.tasks.writer import Author

CUSTOM = (Slot("writer", "claude", "Write."), Slot("critic", "my-agent"))


class Desk(ExitStack):
    def __init__(self, folder):
        super().__init__()
        folder.mkdir(exist_ok=True)
        self.folder, self.notices, self.dismissals = folder, [], queue.Queue()
        self.workspace = self.enter_context(open_workspace(folder, self.notices.append))
        self.store = open_store(self.workspace)
        self.callback(self.store.close)
        self.tasks = Tasks(self.workspace, self.store, self.workspace.project)
        self.writer, self.reader = self.tasks.writer, self.tasks.reader

    def task(self, *steps):
        """A new task, taken through these statuses."""
        task_id = self.writer.create("A job")
        self.walk(task_id, *steps)
        return task_id

    def walk(self, task_id, *steps):
        for step in steps:
            if step == "SENT":
                self.writer.send(task_id, "Do it")
            else:
                self.writer.report(task_id, self.reader.progress(task_id).round, Status(step))

    def attached(self, task_id, slot):
        return self.tasks.attach(task_id, slot, "pi", self.dismissals.put)

    def author(self, task_id, slot, session_id="s1"):
        return Author(self.enter_context(self.attached(task_id, slot)).link, (session_id,))

    def all_events(self, task_id):
        view = self.reader.view(task_id)
        pages = range(1, (view.history.previous_page or 0) + 1)
        return [*(event for page in pages for event in self.reader.view(task_id, page).events), *view.events]

    def overwrite(self, table, **columns):
        with self.store.writing() as db:
            db.execute(update(table).values(columns))
