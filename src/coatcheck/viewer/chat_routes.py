"""`/page/chats`: driving an agent from the page. A chat is only ever touched on the background loop."""

from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar

from fastapi import Body
from pydantic import StrictBool

from coatcheck.sessions.driven.coming_reply import ComingReply
from coatcheck.viewer.chat import Chat
from coatcheck.viewer.chat_agents import Obstacle, StartableAgent, obstacle_to, startable
from coatcheck.viewer.chat_requests import Answer
from coatcheck.viewer.chats import Start
from coatcheck.viewer.routing import Routes
from coatcheck.viewer.sources import Stored, ViewerSources

routes = Routes("/page/chats", is_public=False)

T = TypeVar("T")
Flag = Annotated[StrictBool, Body(embed=True)]


def _in_chat(stored: ViewerSources, session_id: str, work: Callable[[Chat], Awaitable[T]]) -> T:
    async def find_and_work() -> T:
        return await work(stored.chats.find(session_id))

    return stored.background.call(find_and_work())


@routes.add("GET", "/agents")
def agents(stored: Stored) -> list[StartableAgent]:
    return startable(stored.workspace)


@routes.add("GET", "/waiting")
def count_waiting(stored: Stored) -> int:
    """How many sessions wait for a person: this viewer's, and those of its project's tasks, whoever drives them."""
    own = {chat.id for chat in stored.background.call(stored.chats.listed()) if chat.state == "waiting"}
    return len(own | stored.tasks.reader(None).waiting_sessions())


@routes.add("POST", "")
def start(stored: Stored, wanted: Start) -> str:
    return stored.background.call(stored.chats.start(wanted))


@routes.add("DELETE", "/starts/{ticket}")
def cancel_start(stored: Stored, ticket: str) -> None:
    stored.background.call(stored.chats.cancel_start(ticket))


@routes.add("GET", "/{session_id}/obstacle")
def obstacle(stored: Stored, session_id: str) -> Obstacle | None:
    """Null if the session can be continued here."""
    return obstacle_to(stored, session_id)


@routes.add("DELETE", "/{session_id}")
def end(stored: Stored, session_id: str) -> None:
    _in_chat(stored, session_id, lambda chat: chat.session.close())


@routes.add("POST", "/{session_id}/send")
def send(stored: Stored, session_id: str, text: Annotated[str, Body(embed=True)]) -> None:
    _in_chat(stored, session_id, lambda chat: chat.send(text))


@routes.add("POST", "/{session_id}/queue/{message_id}")
def unqueue(stored: Stored, session_id: str, message_id: str, send: Flag) -> None:
    """Takes a message out of the queue, to send it now or to drop it."""
    _in_chat(stored, session_id, lambda chat: chat.unqueue(message_id, send=send))


@routes.add("GET", "/{session_id}/reply")
def reply(stored: Stored, session_id: str) -> ComingReply:
    return _in_chat(stored, session_id, lambda chat: chat.session.masked_reply())


@routes.add("POST", "/{session_id}/stop")
def stop(stored: Stored, session_id: str) -> None:
    _in_chat(stored, session_id, lambda chat: chat.session.stop())


@routes.add("POST", "/{session_id}/approvals/{request_id}")
def approve(stored: Stored, session_id: str, request_id: str, granted: Flag, always: Flag = False) -> None:
    _in_chat(stored, session_id, lambda chat: chat.approve(request_id, granted, always))


@routes.add("DELETE", "/{session_id}/approvals")
def ask_again(stored: Stored, session_id: str) -> None:
    _in_chat(stored, session_id, Chat.ask_again)


@routes.add("POST", "/{session_id}/questions/{request_id}")
def answer(
    stored: Stored, session_id: str, request_id: str, answers: Annotated[list[Answer] | None, Body(embed=True)] = None
) -> None:
    """Without answers, it declines."""
    _in_chat(stored, session_id, lambda chat: chat.answer(request_id, answers))
