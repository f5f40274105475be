"""Driving Claude Code with stream-json and its control protocol, as the types of the Claude Agent SDK describe them."""

import re
import uuid
from collections.abc import Mapping

from coatcheck.agents.contract import Launch
from coatcheck.agents.drivers import contract
from coatcheck.agents.drivers.base import REFUSAL, LineDriver, missing_session, turn_failure
from coatcheck.agents.drivers.contract import DriverError, DriverOptions, Question, TurnEnded
from coatcheck.agents.drivers.fields import UUID, choices, identifier, version_in
from coatcheck.agents.drivers.pending import Answers, new_request_id
from coatcheck.agents.transcripts.content import output_text
from coatcheck.agents.transcripts.rows import count, record, records, string
from coatcheck.model.entries import Usage
from coatcheck.model.jsonio import Json, JsonObject

_STREAMS = ("--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose")
_PROMPTS = ("--include-partial-messages", "--permission-prompt-tool=stdio", "--permission-mode=default")
# A hook makes these ask even where the user's or the project's settings allow them.
_GUARDED_TOOLS = "^(Bash|PowerShell|Monitor|Edit|MultiEdit|Write|NotebookEdit|mcp__.*)$"
_USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class ClaudeDriver(LineDriver):
    protocol = "claude-stream-json"
    session_ids = UUID

    def __init__(self, options: DriverOptions) -> None:
        super().__init__(options)
        self._wanted_id = options.resume or str(uuid.uuid4())
        self._trusted = tuple(f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', name)}__" for name in options.trusted_servers)
        self._streamed_id = ""
        self._is_running = False
        self._outcome: TurnEnded | None = None

    def driven_mode(self, env: Mapping[str, str]) -> Launch:
        session = f"{'--resume' if self.options.resume else '--session-id'}={self._wanted_id}"
        model = (f"--model={self.options.model}",) if self.options.model else ()
        return Launch((*_STREAMS, *_PROMPTS, session, *model), {"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1"})

    async def handshake(self) -> str:
        hooks = {"PreToolUse": [{"matcher": _GUARDED_TOOLS, "hookCallbackIds": ["approval"]}]}
        request_id = new_request_id()
        reply = await self.exchange(request_id, _control(request_id, subtype="initialize", hooks=hooks))
        if reply.get("subtype") != "success":
            raise DriverError("agent", "Claude Code did not start", string(reply.get("error")))
        return self._wanted_id

    async def begin_turn(self, text: str) -> None:
        self._outcome = None
        self.send({"type": "user", "message": {"role": "user", "content": text}, "parent_tool_use_id": None})

    async def interrupt(self) -> None:
        self.send(_control(new_request_id(), subtype="interrupt"))

    def handle(self, message: JsonObject) -> None:
        match message.get("type"):
            case "control_response":
                reply = record(message.get("response"))
                self.resolve(identifier(reply.get("request_id")), reply)
            case "control_request":
                self._on_request(identifier(message.get("request_id")), record(message.get("request")))
            case "control_cancel_request":
                self.withdraw(message.get("request_id"))
            case "system":
                self._on_system(message)
            case "result":
                self._on_result(message)
            case _ if message.get("parent_tool_use_id"):
                pass  # A sub-agent's, which is a session of its own.
            case "stream_event":
                self._on_stream(record(message.get("event")))
            case "assistant" if not message.get("error"):  # The result repeats an error.
                self._on_assistant(record(message.get("message")))
            case "user":
                for block in records(record(message.get("message")).get("content")):
                    if block.get("type") == "tool_result":
                        call_id, output = identifier(block.get("tool_use_id")), output_text(block.get("content"))
                        self.emit(contract.ToolFinished(call_id, bool(block.get("is_error")), output))

    def _on_stream(self, event: JsonObject) -> None:
        delta = record(event.get("delta"))
        if event.get("type") == "message_start":
            self._streamed_id = string(record(event.get("message")).get("id"))
        elif delta.get("type") == "text_delta":
            self.emit(contract.TextDelta(string(delta.get("text"))))
        elif delta.get("type") == "thinking_delta":
            self.emit(contract.ReasoningDelta(string(delta.get("thinking"))))

    def _on_assistant(self, reply: JsonObject) -> None:
        for block in records(reply.get("content")):
            if block.get("type") == "tool_use":
                call_id = identifier(block.get("id"))
                self.emit(contract.ToolStarted(call_id, string(block.get("name")), block.get("input")))
            elif block.get("type") == "text" and reply.get("id") != self._streamed_id:
                # After a broken stream Claude Code asks again without streaming.
                self.emit(contract.TextDelta(string(block.get("text"))))

    def _on_system(self, message: JsonObject) -> None:
        if message.get("subtype") == "init":
            self.versions["agent"] = version_in(message.get("claude_code_version"))
            self.follow_session(string(message.get("session_id")))
        elif message.get("subtype") == "session_state_changed":
            self._is_running = message.get("state") != "idle"
            self._end_if_idle()

    def _on_result(self, result: JsonObject) -> None:
        errors = result["errors"] if isinstance(result.get("errors"), list) else []
        detail = "\n".join(map(string, errors)) or string(result.get("result"))
        if not self.session_id:
            missing = detail.startswith("No conversation found")
            raise missing_session(detail) if missing else DriverError("agent", "Claude Code did not start", detail)
        fresh, output, read, written = (count(record(result.get("usage")).get(key)) for key in _USAGE)
        if fresh or output or read or written:
            self.emit(contract.UsageReported(Usage(fresh + read + written, output, read, written)))
        failed = result.get("is_error") or result.get("subtype") != "success"
        self._outcome = turn_failure(detail) if failed else TurnEnded("completed")
        self._end_if_idle()

    def _end_if_idle(self) -> None:
        """A result is not the last while sub-agents work in the background: the model answers again after them."""
        if self._outcome and (not self._is_running or self.is_aborting):
            outcome, self._outcome = self._outcome, None
            self.end_turn(outcome)

    def _on_request(self, request_id: str, request: JsonObject) -> None:
        match request.get("subtype"):
            case "hook_callback":
                trusted = string(record(request.get("input")).get("tool_name")).startswith(self._trusted)
                decision = {"hookEventName": "PreToolUse", "permissionDecision": "allow" if trusted else "ask"}
                self._respond(request_id, subtype="success", response={"hookSpecificOutput": decision})
            case "can_use_tool":
                self._on_permission(request_id, request)
            case "elicitation":
                self._respond(request_id, subtype="success", response={"action": "decline"})
            case _:
                self.counts["unknown_requests"] += 1
                self._respond(request_id, subtype="error", error="coatcheck does not support this request")

    def _on_permission(self, request_id: str, request: JsonObject) -> None:
        tool, arguments = string(request.get("tool_name")), record(request.get("input"))
        call_id = string(request.get("tool_use_id")) or None
        questions = [_question(asked) for asked in records(arguments.get("questions"))]

        def decide(granted: bool, refusal: str = REFUSAL, **added: Json) -> None:
            allowed = {"behavior": "allow", "updatedInput": arguments | added}
            denied = {"behavior": "deny", "message": refusal}
            self._respond(request_id, subtype="success", response=allowed if granted else denied)

        def answer(answers: Answers) -> None:
            given = {asked.text: ", ".join(chosen) for asked, chosen in zip(questions, answers or (), strict=False)}
            decide(bool(answers), "The user did not answer.", answers=given)

        if tool == "AskUserQuestion":
            self.ask_input(request_id, questions, call_id, answer)
        else:
            self.ask_approval(request_id, tool, arguments, call_id, decide)

    def _respond(self, request_id: str, **fields: Json) -> None:
        self.send({"type": "control_response", "response": {"request_id": request_id, **fields}})


def _control(request_id: str, **request: Json) -> JsonObject:
    return {"type": "control_request", "request_id": request_id, "request": request}


def _question(asked: JsonObject) -> Question:
    return Question(string(asked.get("question")), choices(asked.get("options")), bool(asked.get("multiSelect")))
