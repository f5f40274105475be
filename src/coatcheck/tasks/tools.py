"""The bridge tools of one slot. Their task and slot are fixed, so no argument can name another."""

from collections.abc import Callable
from typing import Annotated

import msgspec
from msgspec import Meta

from coatcheck.model.bridge import Arguments, Call, Result, Tool
from coatcheck.tasks.links import Link
from coatcheck.tasks.reader import TaskReader
from coatcheck.tasks.rounds import FINISHED, IMPLEMENTER, PLANNER, status_named, whose_turn
from coatcheck.tasks.views import Progress
from coatcheck.tasks.writer import Author, TaskWriter

# Agents give up on a tool after a minute.
LONGEST_WAIT_SECONDS = 50

_EVENTS_SHOWN = 8
_SHOWN = ("id", "title", "status", "round", "revision", "health", "summary")


class SendInstruction(Arguments):
    """Sends the implementer an instruction, which starts a new round. To ask for rework, send again."""

    instruction: Annotated[str, Meta(description="All that the implementer needs to know, in 64 KiB at most.")]


class ReportRound(Arguments):
    """Reports on the current round. Nothing else changes its status: what you say or leave unsaid does not.

    The implementer reports WORKING, then DONE. The planner-reviewer reports REVIEWING, then APPROVED or
    CHANGES_REQUESTED. Either may report FAILED.
    """

    round: Annotated[int, Meta(description="The number of the round that the report is about.")]
    status: Annotated[str, Meta(description="WORKING, DONE, REVIEWING, APPROVED, CHANGES_REQUESTED or FAILED.")]
    summary: Annotated[str, Meta(description="What was done or found, or why it failed.")] = ""


class WaitForTurn(Arguments):
    """Waits until it is your turn or the task is approved or failed, then reads it. Call again if timed_out."""

    after_revision: Annotated[int, Meta(description="Also wait until the revision is above this one.")] = -1
    seconds: Annotated[int, Meta(ge=0, description=f"At most {LONGEST_WAIT_SECONDS}.")] = LONGEST_WAIT_SECONDS


class ReadTask(Arguments):
    """Reads your task: its status, round and latest events. What you are to work on follows as plain text."""

    all_events: Annotated[bool, Meta(description="Give all recent events, and the number of the page before.")] = False
    page: Annotated[int, Meta(ge=0, description="Give this page of older events instead. 1 is the oldest.")] = 0


class SlotTools:
    def __init__(
        self, writer: TaskWriter, reader: TaskReader, link: Link, scopes: Callable[[], set[str]], last_round: int | None
    ) -> None:
        self._scopes = scopes
        self._writer, self._reader, self._link, self._last_round = writer, reader, link, last_round
        self._has_rounds = reader.view(link.task_id).mode == "default"
        self.tools = [Tool("task_read", ReadTask, self._read)]
        if self._has_rounds:
            self.tools += [
                Tool("task_wait", WaitForTurn, self._wait),
                Tool("task_report", ReportRound, self._report, False),
            ]
        if self._has_rounds and link.slot == PLANNER:
            self.tools.append(Tool("task_send", SendInstruction, self._send, False))

    def _send(self, arguments: SendInstruction, call: Call) -> Result:
        link = self._link
        return Result(self._writer.send(link.task_id, arguments.instruction, self._author(call), self._last_round))

    def _report(self, arguments: ReportRound, call: Call) -> Result:
        status, author = status_named(arguments.status), self._author(call)
        return Result(self._writer.report(self._link.task_id, arguments.round, status, arguments.summary, author))

    def _wait(self, arguments: WaitForTurn, call: Call) -> Result:
        def is_due(now: Progress) -> bool:
            self._reader.check_member(self._link)
            concerns_us = now.status in FINISHED or whose_turn(now.status) == self._link.slot
            return concerns_us and now.revision > arguments.after_revision

        if self._reader.wait(self._link.task_id, is_due, min(arguments.seconds, LONGEST_WAIT_SECONDS), call.ended):
            return self._read(ReadTask(), call)
        return Result({"timed_out": True, **msgspec.structs.asdict(self._reader.progress(self._link.task_id))})

    def _read(self, arguments: ReadTask, _: Call) -> Result:
        task = self._reader.view(self._link.task_id, arguments.page or None)
        delivered_at, delivered = self._reader.deliver(self._link)
        if delivered_at.round != task.round:
            # A send came between the two reads, and its instruction must not go out under the old round's number.
            return self._read(arguments, _)
        if arguments.page:
            return Result({"events": task.events, "history": task.history})
        shown = {"slot": self._link.slot, **{key: getattr(task, key) for key in _SHOWN}}
        if self._has_rounds and self._link.slot != IMPLEMENTER:
            shown["instruction"] = task.instruction
        if arguments.all_events:
            return Result({**shown, "events": task.events, "history": task.history}, delivered)
        return Result({**shown, "events": task.events[-_EVENTS_SHOWN:]}, delivered)

    def _author(self, call: Call) -> Author:
        # The agent's tools get real values, and only its sessions know which of them were guessed to be secret.
        return Author(self._link, tuple(filter(None, {*self._scopes(), call.grant.session_id})))
