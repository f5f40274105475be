"""Reading the `.agent-bus/workspace-tasks` folder of coordinate-agents. Nothing in it is changed."""

import re
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from coatcheck.model import jsonio
from coatcheck.model.errors import CoatcheckError, NotFoundError, describe
from coatcheck.model.limits import MAX_BODY_BYTES, MIB
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER, Status
from coatcheck.tasks.views import Event, Mode, Slot

_FOLDER = Path(".agent-bus/workspace-tasks")
_TASK_ID = re.compile("workspace-[A-Za-z0-9_-]{1,128}")
_PAGE_SIZE = 128
_SLOTS = {"codex": PLANNER, "antigravity": IMPLEMENTER}
_CUSTOM_SLOTS = ("terminal1", "terminal2")

T = TypeVar("T")
Count = Annotated[int, Meta(ge=0, le=2**53)]


class SourceError(CoatcheckError):
    """One task's files are not what coordinate-agents writes."""


class _Event(Struct, rename="camel"):
    task_id: str
    round_id: str
    revision: Count
    timestamp: datetime
    agent: Literal["codex", "antigravity"]
    from_status: Status
    status: Status
    summary: str = ""


class _Cooperation(Struct, rename="camel", frozen=True):
    status: Status = Status.IDLE
    round_id: str | None = None
    revision: Count = 0
    summary: str = ""
    updated_at: datetime | None = None


class _Archive(Struct, rename="camel", frozen=True):
    page_count: Count = 0
    event_count: Count = 0
    last_revision: Count = 0


class _Terminal(Struct, frozen=True):
    command: str | None = None


class _Custom(Struct):
    terminal1: _Terminal = _Terminal()
    terminal2: _Terminal = _Terminal()
    prompts: dict[str, str] = {}


class _Task(Struct, rename="camel"):
    schema_version: Literal[1]
    title: str
    mode: Mode = "default"
    created_at: datetime | None = None
    updated_at: datetime | None = None
    archived_at: datetime | None = None
    custom: _Custom | None = None
    cooperation: _Cooperation | None = None
    collaboration_events: list[_Event] | None = None
    collaboration_archive: _Archive | None = None


@dataclass(frozen=True, slots=True, repr=False)
class SourceTask:
    """Its texts are not masked yet. Rounds are numbered in the order in which they began."""

    id: str
    title: str
    mode: Mode
    slots: list[Slot]
    status: Status
    round: int
    revision: int
    summary: str
    events: list[Event]
    times: dict[str, float]
    """Those of `created_at`, `updated_at`, `receipt_at` and `archived_at` that it has."""


def task_files(path: Path) -> list[Path]:
    """`path` is the folder itself, one of the two above it, or one task's file."""
    if path.is_file():
        return [path]
    folder = next((each for each in (path / _FOLDER, path / _FOLDER.name) if each.is_dir()), path)
    files = sorted(folder.glob("workspace-*.json"))
    if not files and not (folder.is_dir() and folder.resolve().name == _FOLDER.name):
        raise NotFoundError(f"{path} has no {_FOLDER} folder")
    return files


def read_task(file: Path) -> SourceTask:
    if not _TASK_ID.fullmatch(file.stem):
        raise SourceError("its name is not that of a task")
    task = _decode(file, _Task)
    state = task.cooperation or _Cooperation()
    events = [*_paged(file, task.collaboration_archive or _Archive()), *(task.collaboration_events or ())]
    if any(event.task_id != file.stem for event in events):
        raise SourceError("it holds an event of another task")
    revisions = [0, *(event.revision for event in events), state.revision + 1]
    if any(earlier >= later for earlier, later in pairwise(revisions)):
        raise SourceError("its events' revisions do not rise to the task's own")
    round_ids = dict.fromkeys([*(event.round_id for event in events), *filter(None, [state.round_id])])
    rounds = {round_id: number for number, round_id in enumerate(round_ids, 1)}
    times = {name: getattr(task, name) for name in ("created_at", "updated_at", "archived_at")}
    return SourceTask(
        id=file.stem,
        title=task.title,
        mode=task.mode,
        slots=_slots(task),
        status=state.status,
        round=len(rounds),
        revision=state.revision,
        summary=state.summary,
        events=[
            Event(
                rounds[each.round_id],
                each.revision,
                each.timestamp.timestamp(),
                _SLOTS[each.agent],
                each.from_status,
                each.status,
                each.summary,
            )
            for each in events
        ],
        times={name: time.timestamp() for name, time in (times | {"receipt_at": state.updated_at}).items() if time},
    )


def _paged(file: Path, archive: _Archive) -> list[_Event]:
    """A page above the count is left from an interrupted write, and its events are still among the recent ones."""
    events: list[_Event] = []
    for number in range(1, archive.page_count + 1):
        page = _decode(file.parent / "collaboration-history" / file.stem / f"{number}.json", list[_Event])
        if len(page) != _PAGE_SIZE:
            raise SourceError(f"page {number} does not have {_PAGE_SIZE} events")
        events += page
    if (len(events), events[-1].revision if events else 0) != (archive.event_count, archive.last_revision):
        raise SourceError("its pages are not those that it counts")
    return events


def _slots(task: _Task) -> list[Slot]:
    if task.mode == "default":
        # coatcheck does not drive Antigravity, so the user chooses the implementer.
        return [Slot(PLANNER, "codex"), Slot(IMPLEMENTER)]
    custom = task.custom or _Custom()
    return [
        Slot(name, getattr(custom, name).command, "\n\n".join(filter(None, map(custom.prompts.get, ("project", name)))))
        for name in _CUSTOM_SLOTS
    ]


def _decode(file: Path, kind: type[T]) -> T:
    try:
        if file.is_symlink() or not file.is_file():
            raise SourceError(f"{file.name} is missing, or is not a plain file")
        if file.stat().st_size > MAX_BODY_BYTES:
            raise SourceError(f"{file.name} is over the limit of {MAX_BODY_BYTES // MIB} MiB")
        return msgspec.convert(jsonio.loads(file.read_bytes()), kind)
    except OSError as error:
        raise SourceError(f"cannot read {file.name}: {describe(error)}") from None
    except msgspec.ValidationError as error:
        # The rest of its message may quote a value.
        place = re.search(r"at `([$\w.\[\]]+)`$|missing required field `(\w+)`$", str(error))
        field = place[1] or place[2] if place else "its top"
        raise SourceError(f"{file.name} is not in the format of schema version 1, at {field}") from None
    except (ValueError, RecursionError):
        raise SourceError(f"{file.name} is not valid JSON") from None
