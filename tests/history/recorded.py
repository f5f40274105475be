"""History over a real vault and store, fed with exchanges as the gateway would hand them over."""

import time
from contextlib import suppress

import zstandard

from coatcheck.history import trace
from coatcheck.history.opening import Archive
from coatcheck.history.recording.recorder import Recorder
from coatcheck.history.records.reader import RecordFilter
from coatcheck.history.records.snapshot import Chunk
from coatcheck.history.stores import open_store
from coatcheck.model.entries import TextPart, ToolCallPart
from coatcheck.model.exchange import Exchange
from coatcheck.model.sessions import Purpose, SessionRef
from coatcheck.project.workspace import open_workspace
from coatcheck.store.schema import chunks, tables
from coatcheck.tasks.opening import Tasks
from tests.support.dialects import ANTHROPIC, Reply

OK = Reply("ok")


def files_holding(folder, text):
    return [path.name for path in folder.rglob("*") if text.encode() in _content(path)]


def _content(path):
    """An item of the spool is compressed, and may be delivered at any moment."""
    with suppress(FileNotFoundError, IsADirectoryError):
        return zstandard.decompress(path.read_bytes()) if path.suffix == ".zst" else path.read_bytes()
    return b""


def size_of(folder):
    return sum(path.stat().st_size for path in folder.glob("store.db*"))


def tasks_of(someone):
    return Tasks(someone.workspace, someone.store, someone.workspace.project)


class Recorded:
    def __init__(self, folder):
        self.folder, self.notices = folder, []
        self._open()

    def _open(self):
        self.workspace = open_workspace(self.folder, self.notices.append)
        self.home, self.store = self.workspace.home, open_store(self.workspace)
        self.recorder = Recorder(self.store, self.workspace)
        self.archive = Archive(self.workspace, self.store)
        self.history, self.records = self.archive.history, self.archive.records

    def close(self):
        self.store.close()
        self.workspace.close()

    def restart(self, config=None):
        self.close()
        if config is not None:
            (self.home / "config.toml").write_text(config)
        self._open()

    def exchange(self, request, reply=OK, *, dialect=ANTHROPIC, session="s1", parent=None, **fields):
        """`request` is a conversation or a body; `reply` is a `Reply` or a list of events."""
        body = dialect.request(request, True) if isinstance(request, list) else request
        ref = SessionRef(session, parent or session, self.workspace.project, parent)
        masked = self.workspace.storage_masker(ref.project, ref.scope).mask(body)
        events = dialect.events(reply, 7) if isinstance(reply, Reply) else reply
        now = time.time()
        given = {"purpose": Purpose.TURN, "started_at": now, "finished_at": now, "http_status": 200, "streamed": True}
        api = dialect.name.replace("google-login", "gemini")
        return Exchange(ref, api, "/v1/route", request=masked, reply=events, **given | fields)

    def send(self, *arguments, **options):
        exchange = self.exchange(*arguments, **options)
        self.recorder.begin(exchange)
        self.recorder.finish(exchange)
        return exchange

    def run_upkeep(self):
        while self.recorder.upkeep_step():
            pass

    def entries(self, session="s1", *, full=True):
        return list(self.history.find(session).entries(full=full))

    def said(self, session="s1"):
        """Each typed text, call (as →name) and result (as ←text). What was abandoned is in brackets."""
        return [
            f"({_word(entry, part)})" if entry.abandoned else _word(entry, part)
            for entry in self.entries(session)
            for part in entry.parts
            if entry.role != "system"
            and (isinstance(part, ToolCallPart) or (isinstance(part, TextPart) and not part.injected))
        ]

    def record(self, source, status=None, *, reveal=False):
        """The latest."""
        return self.records.get(self.records.page(RecordFilter(None, source, status), 1)[0].id, reveal=reveal)

    def chunks(self):
        with self.store.reading() as db:
            return [Chunk.unpack(row.data) for row in db.execute(chunks.select())]

    def indexed_terms(self):
        """Of SQLite's index. PostgreSQL keeps its own in step."""
        with self.store.reading() as db:
            return set() if self.store.is_shared else {row[0] for row in db.exec_driver_sql("SELECT * FROM text_terms")}

    def places_holding(self, text):
        """The files of the state folder, and the tables on a server."""
        with self.store.reading() as db:
            on_server = tables.sorted_tables if self.store.is_shared else []
            found = [table.name for table in on_server if text in repr(list(map(tuple, db.execute(table.select()))))]
        return files_holding(self.home, text) + found

    def turns(self, session="s1"):
        return [turn.status for turn in self.history.find(session).turns()]

    def events(self, session="s1"):
        return [event.type for event in self.history.find(session).events()]

    def problems(self, session="s1"):
        return [finding.problem for finding in trace.check(trace.read(self.history.find(session), None))]


def _word(entry, part):
    if isinstance(part, TextPart):
        return part.text
    return f"←{part.result or part.error}" if entry.role == "tool" else f"→{part.name}"
