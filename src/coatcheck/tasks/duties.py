"""What each status asks of a slot, and the words in which its agent is told."""

from dataclasses import dataclass
from typing import Literal

from coatcheck.tasks.rounds import FINISHED, IMPLEMENTER, PLANNER, Status, whose_turn
from coatcheck.tasks.views import Mode, Progress

Work = Literal["plan", "implement", "review", "rework"]

_WORK: dict[Status, Work] = {
    Status.IDLE: "plan",
    Status.SENT: "implement",
    Status.WORKING: "implement",
    Status.DONE: "review",
    Status.REVIEWING: "review",
    Status.CHANGES_REQUESTED: "rework",
}

_ROLES = {
    PLANNER: (
        "You are the planner-reviewer of a coatcheck task. Another agent, the implementer, makes the changes in this "
        "folder: make none yourself. It sees only what you give task_send, so make each instruction complete. When it "
        "reports DONE, report REVIEWING with task_report and check the work itself. Then report APPROVED, or report "
        "CHANGES_REQUESTED and send what to change."
    ),
    IMPLEMENTER: (
        "You are the implementer of a coatcheck task. Another agent sends the instructions and reviews your work. "
        "With task_report, report WORKING when you begin a round and DONE, with a summary, when it is finished."
    ),
}
_BOTH = (
    "Report FAILED, with the reason, if the work cannot be done. The task_ tools are those of the coatcheck MCP "
    "server, and only a call to them counts: saying that you are done does not."
)
_DRIVEN = "Once you have handed over, end your turn: you will be called again. Nobody is there to answer questions."
_INTERACTIVE = (
    "Begin with task_read, which gives the round and what you are to work on. After you hand over, call task_wait "
    "until it is your turn again or the task is APPROVED or FAILED."
)
_CUSTOM = (
    "You are the {slot} of a coatcheck task. The coatcheck MCP server's task_read gives the user's prompt for you."
)

_ASKED: dict[Work, str] = {
    "plan": "Look at the project, plan the goal below, and give the implementer its instruction with task_send.",
    "implement": "Carry out round {round}'s instruction, below, and report on round {round} with task_report.",
    "review": "The implementer has finished round {round}. Get its summary from task_read, and review the work.",
    "rework": "Changes were requested in round {round}: task_read says which. Ask for them with task_send.",
}
_REMINDERS: dict[Work, str] = {
    "plan": "Send an instruction with task_send.",
    "implement": "Finish the work, then call task_report for round {round} with DONE, or with FAILED.",
    "review": "Call task_report for round {round}: REVIEWING, then APPROVED or CHANGES_REQUESTED. Or report FAILED.",
    "rework": "Send the changes that you want with task_send.",
}


def role_text(mode: Mode, slot: str, *, is_driven: bool) -> str:
    """For the system text, which is written to a file: it holds nothing of the task's own."""
    if mode == "custom":
        return "" if is_driven else _CUSTOM.format(slot=slot)
    return " ".join([_ROLES[slot], _BOTH, _DRIVEN if is_driven else _INTERACTIVE])


@dataclass(frozen=True, slots=True)
class Duty:
    """It is met by the receipt or the send that leads to another."""

    slot: str
    round: int
    work: Work

    def prompt(self, delivered: str) -> str:
        # Text in an element does not count as typed, so a host that another model names gets no secret for that.
        text = (
            f"<instruction>\n{delivered}\n</instruction>"
            if self.slot == IMPLEMENTER
            else f"The task's goal:\n{delivered}"
        )
        return f"{_ASKED[self.work].format(round=self.round)}\n\n{text}"

    def reminder(self, status: Status) -> str:
        return f"Your turn ended, but the task is still {status}. {_REMINDERS[self.work].format(round=self.round)}"


def duty_at(now: Progress) -> Duty | None:
    return None if now.status in FINISHED else Duty(whose_turn(now.status), now.round, _WORK[now.status])
