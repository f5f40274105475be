"""`/page/chats`: driving an agent from the page."""

from typing import Annotated

from fastapi import Body
from pydantic import StrictBool

from coatcheck.sessions.driven.coming_reply import ComingReply
from coatcheck.viewer.chat_requests import Answer
from coatcheck.viewer.chats import Start
from coatcheck.viewer.routing import Routes
from coatcheck.viewer.sources import Stored

routes = Routes("/page/chats", is_public=False)


@routes.add("POST", "")
def start(stored: Stored, wanted: Start) -> str:
    return stored.chats.call(stored.chats.start(wanted))


@routes.add("DELETE", "/{session_id}")
def end(stored: Stored, session_id: str) -> None:
    stored.chats.call(stored.chats.end(session_id))


@routes.add("POST", "/{session_id}/send")
def send(stored: Stored, session_id: str, text: Annotated[str, Body(embed=True)]) -> None:
    stored.chats.call(stored.chats.send(session_id, text))


@routes.add("GET", "/{session_id}/reply")
def reply(stored: Stored, session_id: str) -> ComingReply:
    return stored.chats.call(stored.chats.reply(session_id))


@routes.add("POST", "/{session_id}/stop")
def stop(stored: Stored, session_id: str) -> None:
    stored.chats.call(stored.chats.stop(session_id))


@routes.add("POST", "/{session_id}/approvals/{request_id}")
def approve(stored: Stored, session_id: str, request_id: str, granted: Annotated[StrictBool, Body(embed=True)]) -> None:
    stored.chats.call(stored.chats.approve(session_id, request_id, granted))


@routes.add("POST", "/{session_id}/questions/{request_id}")
def answer(
    stored: Stored, session_id: str, request_id: str, answers: Annotated[list[Answer] | None, Body(embed=True)] = None
) -> None:
    """Without answers, it declines."""
    stored.chats.call(stored.chats.answer(session_id, request_id, answers))
