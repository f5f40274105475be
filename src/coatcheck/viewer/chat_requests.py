"""What a live session asks of a person: masked for the page, and answered with the real values."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from coatcheck.agents.drivers.contract import ApprovalRequested, Choice, InputRequested, Question
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.jsonio import Json

_MOST_CHARACTERS = 100_000
_MOST_ARGUMENTS = 200
# These show as nothing, or reorder their neighbours, so that a command would read as another.
_UNSEEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff]|\r(?!\n)")

Answer = list[int] | str
"""The numbers of choices, from 0, since the page has only their masked texts. Or a free text."""


class Approval(Struct, tag="approval"):
    id: str
    tool: str
    arguments: list[tuple[str, str]]
    is_cut: bool
    offers_always: bool


class Questions(Struct, tag="questions"):
    id: str
    questions: list[Question]
    is_cut: bool


class _Showing:
    """Masks each text whole, and only then cuts it to what room is left."""

    def __init__(self, mask: Callable[[str], str]) -> None:
        self._mask, self._room = mask, _MOST_CHARACTERS
        self.is_cut = False

    def __call__(self, text: str) -> str:
        if not self._room:
            self.is_cut = True
            return ""
        masked = _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], self._mask(text))
        kept = masked[: self._room]
        self._room -= len(kept)
        self.is_cut |= kept != masked
        return kept


def masked_request(
    request: ApprovalRequested | InputRequested, shown_id: str, mask: Callable[[str], str]
) -> Approval | Questions:
    show = _Showing(mask)
    if isinstance(request, InputRequested):
        asked = [_masked_question(question, show) for question in request.questions]
        return Questions(shown_id, asked, show.is_cut)
    tool = show(request.tool)
    leaves = list(islice(_leaves(request.arguments), _MOST_ARGUMENTS + 1))
    arguments = [(".".join(map(show, path)), show(text)) for path, text in leaves[:_MOST_ARGUMENTS]]
    return Approval(shown_id, tool, arguments, show.is_cut or len(leaves) > _MOST_ARGUMENTS, request.is_one_tool)


def _masked_question(question: Question, show: _Showing) -> Question:
    text = show(question.text)
    choices = tuple(Choice(show(each.label), show(each.description)) for each in question.choices)
    return Question(text, choices, question.multiple)


def _leaves(value: Json, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each string as the tool gets it: escaped once more, a secret could be missed."""
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*path, str(name)))
    elif value is not None:
        yield path, value if isinstance(value, str) else json.dumps(value)


def real_answers(request: InputRequested, answers: Sequence[Answer]) -> list[list[str]]:
    if len(answers) != len(request.questions):
        raise CoatcheckError("give one answer for each question")
    return [_real_answer(question, answer) for question, answer in zip(request.questions, answers, strict=True)]


def _real_answer(question: Question, answer: Answer) -> list[str]:
    if isinstance(answer, str):
        return [answer]
    if not answer or not set(answer) <= set(range(len(question.choices))):
        raise CoatcheckError("choose among the question's choices")
    if len(answer) > 1 and not question.multiple:
        raise CoatcheckError("that question takes one choice")
    return [question.choices[number].label for number in sorted(set(answer))]
