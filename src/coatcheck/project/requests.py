"""The door between the gateway and a project's secrets: a request goes in, and what to send comes out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from coatcheck.masking import replay
from coatcheck.masking.call_restorer import CallRestorer
from coatcheck.masking.destinations.conversation import Conversation
from coatcheck.masking.destinations.judge import DestinationJudge


def _secret_id(knowledge: Knowledge, placeholder: Placeholder) -> str:
    spelling = placeholder.spelling
    return placeholder.id if spelling.text == spelling.secret.value else knowledge.secret_id(spelling.secret)


def _still_in(body: Json, placeholders: list[Placeholder]) -> list[Placeholder]:
    """A value that stands only in a part that goes out as before was not masked."""
    ids = {each[-ID_LENGTH:] for each in WITH_ANY_PREFIX.findall(jsonio.dumps_text(body))}
    return [each for each in placeholders if each.id in ids]
