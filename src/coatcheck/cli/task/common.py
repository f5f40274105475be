"""What the task commands share."""

import re
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated

import typer

from coatcheck.cli.common import print_json
from coatcheck.cli.inputs import STANDARD_INPUT, read_text
from coatcheck.model.errors import CoatcheckError
from coatcheck.tasks.rounds import PLANNER
from coatcheck.tasks.texts import LONGEST_TEXT
from coatcheck.tasks.views import EventLine, Mode, Progress

if TYPE_CHECKING:
    from coatcheck.tasks.opening import Tasks

TaskId = Annotated[str, typer.Argument(metavar="ID", help="A task's id, or the start of it.")]
PlannerOption = Annotated[str | None, typer.Option(metavar="AGENT", help="The agent that plans and reviews.")]
ImplementerOption = Annotated[str | None, typer.Option(metavar="AGENT", help="The agent that implements.")]
ProfilesOption = Annotated[
    list[str] | None,
    typer.Option("--profile", metavar="SLOT=P", help="A slot's profile, such as planner=review. Once for each slot."),
]


def slot_profiles(options: list[str] | None, mode: Mode) -> dict[str, str]:
    """By slot. An empty one stands for no profile."""
    pairs = [option.partition("=") for option in options or ()]
    short_names = {"planner": PLANNER} if mode == "default" else {}
    profiles = {short_names.get(slot, slot): profile for slot, _, profile in pairs}
    if len(profiles) < len(pairs) or not all(sign for _, sign, _ in pairs):
        raise CoatcheckError("--profile takes SLOT=PROFILE, once for a slot, such as planner=review")
    return profiles


def opened() -> AbstractContextManager["Tasks"]:
    from coatcheck.tasks.opening import open_tasks

    return open_tasks()


def no_option(text: str) -> str:
    """Commands that take a text let unknown options through, and a mistyped one must not start a round."""
    if re.fullmatch("--[a-z][a-z-]{0,19}", text):
        raise CoatcheckError(f"no such option: {text}")
    return text


def text_or_input(text: str) -> str:
    if text != "-":
        return no_option(text)
    return read_text(STANDARD_INPUT, LONGEST_TEXT).removeprefix("\N{BYTE ORDER MARK}")


def standing(progress: Progress) -> str:
    where = f"Round {progress.round} is {progress.status}" if progress.round else "Nothing has been sent"
    return f"{where}, at revision {progress.revision}."


def marked_line(event: EventLine) -> str:
    return event.summary + " […]" * event.is_cut


def print_progress(progress: Progress, as_json: bool, lead: str = "") -> None:
    if as_json:
        print_json(progress)
    else:
        print(lead + standing(progress))
