"""The Agent Client Protocol, through its SDK, which takes most of a second to import.

The SDK makes our requests and checks every message. It does not read the agent's output itself: it would start a task
for each message, without a bound, and log those that it rejects.
"""

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable
from importlib.metadata import version
from typing import TypeVar, cast

from acp import PROTOCOL_VERSION, Client, RequestError, schema
from acp.client.connection import ClientSideConnection

from coatcheck.agents.drivers import contract
from coatcheck.agents.drivers.base import LineDriver, missing_session, turn_failure
from coatcheck.agents.drivers.contract import DriverError, DriverOptions, TurnEnded
from coatcheck.agents.drivers.fields import rpc_id, version_in
from coatcheck.agents.transcripts.rows import record, string
from coatcheck.model.entries import Usage
from coatcheck.model.jsonio import Json, JsonObject, dumps_text

_Result = TypeVar("_Result")
ToolCall = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate

_STOPS = {
    "max_tokens": "the model's limit of tokens was reached",
    "max_turn_requests": "the limit of requests for one turn was reached, or the model was in a loop",
    "refusal": "the model refused to go on",
}
_AUTH_REQUIRED = -32000


class _Transport:
    """Gives the SDK one reply for each of its requests, and nothing else."""

    def __init__(self, driver: LineDriver) -> None:
        self._driver = driver
        self._replies: asyncio.Queue[JsonObject] = asyncio.Queue()

    async def send(self, message: JsonObject) -> None:
        if "id" not in message:
            self._driver.send(message)
            return
        reply = await self._driver.exchange(message["id"], message)
        self._replies.put_nowait(reply | {"error": record(reply.get("error"))})

    async def receive(self) -> JsonObject:
        return await self._replies.get()

    async def close(self) -> None:
        """The driver closes the agent's input."""


class AcpDriver(LineDriver):
    """A `Driver` for an agent that speaks ACP."""

    protocol = "acp"

    def __init__(self, options: DriverOptions) -> None:
        super().__init__(options)
        self._connection: ClientSideConnection | None = None

    @property
    def agent(self) -> ClientSideConnection:
        if not self._connection:
            self._connection = ClientSideConnection(cast(Client, object()), _Transport(self))
        return self._connection

    async def request(self, what: str, call: Awaitable[_Result]) -> _Result:
        try:
            return await call
        except RequestError as error:
            detail = f"{error} {dumps_text(error.data)}" if error.data else str(error)
            cause = "is not logged in" if error.code == _AUTH_REQUIRED else f"could not {what}"
            raise DriverError("agent", f"the agent {cause}", detail) from None

    async def handshake(self) -> str:
        client = schema.Implementation(name="coatcheck", version=version("coatcheck"))
        agent = await self.request("start", self.agent.initialize(PROTOCOL_VERSION, client_info=client))
        self.versions["agent"] = version_in(agent.agent_info.version) if agent.agent_info else None
        self.versions["protocol"] = agent.protocol_version
        if agent.protocol_version != PROTOCOL_VERSION:
            raise DriverError("protocol", f"the agent does not speak version {PROTOCOL_VERSION} of ACP")
        folder, wanted = str(self.options.folder), self.options.resume
        if not wanted:
            return (await self.request("open a session", self.agent.new_session(folder))).session_id
        try:
            await self.request("resume the session", self.agent.load_session(folder, wanted))
        except DriverError as error:
            raise missing_session(error.detail) if self.means_missing(error.detail) else error from None
        return wanted

    async def begin_turn(self, text: str) -> None:
        block = schema.TextContentBlock(type="text", text=text)
        reply = await self.request("finish the turn", self.agent.prompt(self.session_id, [block]))
        self.end_turn(self.outcome(reply.stop_reason))

    async def interrupt(self) -> None:
        await self.agent.cancel(self.session_id)

    async def dispose(self) -> None:
        await super().dispose()
        if self._connection:
            await self._connection.close()

    def handle(self, message: JsonObject) -> None:
        method, params = message.get("method"), record(message.get("params"))
        if method is None:
            self.resolve(rpc_id(message.get("id")), message)
            # Agents count a turn's tokens in the prompt's reply. The SDK's schema has no such field, and drops it.
            reported = record(message.get("result")).get("usage")
            if reported and (usage := self.usage(schema.Usage.model_validate(reported))):
                self.emit(contract.UsageReported(usage))
        elif "id" in message:
            self._on_request(rpc_id(message["id"]), method, params)
        elif method == "$/cancel_request":
            self.withdraw(params.get("requestId"))
        elif method == "session/update" and params.get("sessionId") == self.session_id:
            self.on_update(schema.SessionNotification.model_validate(params).update)

    # What the agents do differently

    def means_missing(self, error: str) -> bool:
        """Whether loading failed for want of the session."""
        return error.startswith("Resource not found")

    @abstractmethod
    def describe(self, call: ToolCall) -> contract.ToolStarted:
        """ACP has a title for a call, but no place for the tool's name."""

    def is_trusted(self, call: ToolCall) -> bool:
        return False

    def usage(self, reported: schema.Usage) -> Usage | None:
        """The whole turn's token counts, from an agent that reports them. History takes its own from the gateway."""
        return None

    def outcome(self, stop_reason: str) -> TurnEnded:
        if stop_reason == "end_turn":
            return TurnEnded("completed")
        return TurnEnded("aborted") if stop_reason == "cancelled" else turn_failure(_STOPS.get(stop_reason, ""))

    def on_update(self, update: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self.emit(contract.TextDelta(text))
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                self.emit(contract.ReasoningDelta(text))
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self.on_tool(update)

    def on_tool(self, call: ToolCall) -> None:
        started, output = self.describe(call), content_text(call)
        self.emit(started)
        if call.status in ("completed", "failed"):
            self.emit(contract.ToolFinished(started.call_id, call.status == "failed", output))
        elif output and isinstance(call, schema.ToolCallProgress):
            self.emit_output(started.call_id, output)

    def _on_request(self, request_id: int | str, method: Json, params: JsonObject) -> None:
        def respond(**fields: Json) -> None:
            self.send({"jsonrpc": "2.0", "id": request_id, **fields})

        if method != "session/request_permission":
            self.counts["unknown_requests"] += 1
            respond(error=RequestError.method_not_found(string(method)[:100]).to_error_obj())
            return
        try:
            request = schema.RequestPermissionRequest.model_validate(params)
            call = self.describe(request.tool_call)
        except ValueError:
            respond(error=RequestError.invalid_params().to_error_obj())
            raise

        def reply(granted: bool) -> None:
            # Never an "always" option, which the agent may save in the user's settings.
            kind = "allow_once" if granted else "reject_once"
            option = next((option.option_id for option in request.options if option.kind == kind), None)
            chosen = option is not None and not self.is_aborting
            respond(
                result={"outcome": {"outcome": "selected", "optionId": option} if chosen else {"outcome": "cancelled"}}
            )

        self.emit(call)  # The request may overtake the call's own start.
        if self.is_trusted(request.tool_call):
            reply(True)
        else:
            # Some agents give only the kind of a tool, and this one is for all that ACP has no kind for.
            is_one_tool = call.name not in ("", "other")
            self.ask_approval(request_id, call.name, call.arguments, call.call_id, reply, is_one_tool=is_one_tool)


def content_text(call: ToolCall) -> str:
    blocks = [part.content for part in call.content or () if isinstance(part, schema.ContentToolCallContent)]
    return "\n".join(block.text for block in blocks if isinstance(block, schema.TextContentBlock))


def whole_usage(reported: schema.Usage) -> Usage:
    """For counts that include the cached and the reasoning tokens, as ACP says they should."""
    counts = (reported.input_tokens, reported.output_tokens, reported.cached_read_tokens, reported.cached_write_tokens)
    return Usage(*(count or 0 for count in counts))
