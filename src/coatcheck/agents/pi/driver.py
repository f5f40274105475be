"""Driving Pi in its RPC mode, as its docs/rpc.md and docs/json.md describe it."""

import json
from collections.abc import Mapping
from pathlib import Path

from coatcheck.agents.contract import Launch
from coatcheck.agents.drivers import contract
from coatcheck.agents.drivers.base import LineDriver, missing_session, turn_failure
from coatcheck.agents.drivers.contract import Choice, DriverError, Question, TurnEnded
from coatcheck.agents.drivers.fields import identifier
from coatcheck.agents.drivers.pending import Answers, new_request_id
from coatcheck.agents.transcripts.content import output_text
from coatcheck.agents.transcripts.rows import count, record, string
from coatcheck.model.entries import Usage
from coatcheck.model.jsonio import Json, JsonObject, loads_or_none

_APPROVALS = Path(__file__).with_name("driver.js")
_APPROVAL_TITLE = "coatcheck:approval"
_DIALOGS = ("select", "confirm", "input", "editor")
_YES, _NO = "Yes", "No"


class PiDriver(LineDriver):
    protocol = "pi-rpc"
    _outcome = TurnEnded("completed")

    def driven_mode(self, env: Mapping[str, str]) -> Launch:
        arguments = ["--mode", "rpc", "--extension", str(_APPROVALS)]
        if self.options.model:
            arguments += "--model", self.options.model
        if self.options.resume:
            # `--session` would match part of an id, and offer to fork a session of another folder.
            arguments += "--session-id", self.options.resume
        return Launch(tuple(arguments), {"COATCHECK_TRUSTED_SERVERS": json.dumps(self.options.trusted_servers)})

    async def handshake(self) -> str:
        state = await self._command("get_state")
        if self.options.resume and not count(state.get("messageCount")):
            raise missing_session()  # Pi has made a new one with that id, and saves it only once it has a message.
        return identifier(state.get("sessionId"))

    async def begin_turn(self, text: str) -> None:
        self._outcome = TurnEnded("completed")
        accepted = await self._command("prompt", message=text)
        if accepted.get("disposition") == "handled":  # By an extension, so that no run follows.
            self.follow_session(string((await self._command("get_state")).get("sessionId")))
            self.end_turn(self._outcome)

    async def interrupt(self) -> None:
        self.send({"type": "abort"})

    def handle(self, message: JsonObject) -> None:
        match message.get("type"):
            case "response":
                self.resolve(string(message.get("id")), message)
            case "message_update":
                self._on_delta(record(message.get("assistantMessageEvent")))
            case "message_end" if record(message.get("message")).get("role") == "assistant":
                self._on_reply(message["message"])
            case "tool_execution_start":
                self.emit(contract.ToolStarted(_call_id(message), string(message.get("toolName")), message.get("args")))
            case "tool_execution_update":
                self.emit_output(_call_id(message), _output(message.get("partialResult")))
            case "tool_execution_end":
                failed = bool(message.get("isError"))
                self.emit(contract.ToolFinished(_call_id(message), failed, _output(message.get("result"))))
            case "extension_ui_request" if message.get("method") in _DIALOGS:
                self._on_dialog(identifier(message.get("id")), message)
            case "extension_error":
                self.counts["extension_errors"] += 1
            case "agent_settled":
                self.end_turn(TurnEnded("aborted") if message.get("aborted") else self._outcome)

    async def _command(self, name: str, **fields: Json) -> JsonObject:
        request_id = new_request_id()
        reply = await self.exchange(request_id, {"id": request_id, "type": name, **fields})
        if not reply.get("success"):
            raise DriverError("agent", "Pi refused the request", string(reply.get("error")))
        return record(reply.get("data"))

    def _on_delta(self, update: JsonObject) -> None:
        if update.get("type") == "text_delta":
            self.emit(contract.TextDelta(string(update.get("delta"))))
        elif update.get("type") == "thinking_delta":
            self.emit(contract.ReasoningDelta(string(update.get("delta"))))

    def _on_reply(self, reply: JsonObject) -> None:
        """The last reply decides how the turn went, since Pi retries after some errors."""
        match reply.get("stopReason"):
            case "error":
                self._outcome = turn_failure(string(reply.get("errorMessage")))
            case "length":
                self._outcome = turn_failure("the answer was cut off at the model's limit")
            case "aborted":
                self._outcome = TurnEnded("aborted")
            case _:
                self._outcome = TurnEnded("completed")
        usage = record(reply.get("usage"))
        fresh, output, read, written = (count(usage.get(key)) for key in ("input", "output", "cacheRead", "cacheWrite"))
        if fresh or output or read or written:
            self.emit(contract.UsageReported(Usage(fresh + read + written, output, read, written)))

    def _on_dialog(self, dialog_id: str, dialog: JsonObject) -> None:
        is_confirm = dialog["method"] == "confirm"

        def respond(**fields: Json) -> None:
            self.send({"type": "extension_ui_response", "id": dialog_id, **fields})

        def answer(answers: Answers) -> None:
            if not answers or not answers[0]:
                respond(cancelled=True)
            elif is_confirm:
                respond(confirmed=answers[0][0].lower() == _YES.lower())
            else:
                respond(value=answers[0][0])

        if dialog.get("title") == _APPROVAL_TITLE:
            call = record(loads_or_none(string(dialog.get("message"))))
            tool, arguments = string(call.get("toolName")), call.get("input")
            self.ask_approval(dialog_id, tool, arguments, _call_id(call), lambda ok: respond(confirmed=bool(ok)))
            return
        text = "\n".join(filter(None, (string(dialog.get(key)) for key in ("title", "message", "prefill"))))
        options = dialog["options"] if isinstance(dialog.get("options"), list) else []
        labels = (_YES, _NO) if is_confirm else map(string, options)
        self.ask_input(dialog_id, [Question(text, tuple(map(Choice, labels)))], None, answer)


def _call_id(message: JsonObject) -> str:
    """On the Responses API, Pi adds the item's id after a bar. A call that another tool makes adds /N after that."""
    call_id, _, item_id = string(message.get("toolCallId")).partition("|")
    _, slash, step = item_id.rpartition("/")
    return identifier(call_id + slash + step if slash and step.isdecimal() else call_id)


def _output(result: Json) -> str:
    return output_text(record(result).get("content"))
