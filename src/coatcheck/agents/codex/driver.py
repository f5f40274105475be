"""Driving Codex through its app-server, whose types `codex app-server generate-ts` prints."""

import re
from collections.abc import Mapping
from importlib.metadata import version

from coatcheck.agents.codex.driver_items import command_arguments, finished_tool, started_tool
from coatcheck.agents.contract import Launch
from coatcheck.agents.drivers import contract
from coatcheck.agents.drivers.base import LineDriver, missing_session, turn_failure
from coatcheck.agents.drivers.contract import DriverError, Question, TurnEnded
from coatcheck.agents.drivers.fields import UUID, choices, identifier, rpc_id, version_in
from coatcheck.agents.drivers.pending import Answers, new_request_id
from coatcheck.agents.transcripts.rows import count, record, records, string
from coatcheck.model.entries import Usage
from coatcheck.model.jsonio import Json, JsonObject, member

_USAGE = ("inputTokens", "outputTokens", "cachedInputTokens", "cacheWriteInputTokens")
_METHOD_NOT_FOUND = -32601
# Only its question names the tool of an MCP server that is to be approved.
_ASKED_TOOL = re.compile(r'run tool "([^"]+)"\?$')


class CodexDriver(LineDriver):
    protocol = "codex-app-server"
    session_ids = UUID
    _api_key = ""
    _turn_id = ""
    _streamed_id = ""
    _total_usage: Json = None
    _sandbox: JsonObject | None = None
    _last_tool: contract.ToolStarted | None = None

    def driven_mode(self, env: Mapping[str, str]) -> Launch:
        # Unlike `codex exec`, the app server ignores this variable. In memory, it does not replace the saved login.
        self._api_key = env.get("CODEX_API_KEY", "")
        in_memory = ("-c", 'cli_auth_credentials_store="ephemeral"') if self._api_key else ()
        return Launch(("app-server", *in_memory))

    async def handshake(self) -> str:
        server = await self._call("initialize", clientInfo={"name": "coatcheck", "version": version("coatcheck")})
        self.versions["agent"] = version_in(server.get("userAgent"))
        self.send({"method": "initialized"})
        if self._api_key:
            await self._call("account/login/start", type="apiKey", apiKey=self._api_key)
        self._sandbox = await self._choose_sandbox()
        settings = {
            "cwd": str(self.options.folder),
            "model": self.options.model,
            # Under Codex's default, whatever stays inside its sandbox runs without asking.
            "approvalPolicy": "untrusted",
            "approvalsReviewer": "user",
        }
        if not self.options.resume:
            return identifier(member(await self._call("thread/start", **settings), "thread").get("id"))
        try:
            resumed = await self._call("thread/resume", threadId=self.options.resume, excludeTurns=True, **settings)
        except DriverError as error:
            missing = "no rollout found" in error.detail or "not found" in error.detail
            raise missing_session(error.detail) if missing else error from None
        return identifier(member(resumed, "thread").get("id"))

    async def begin_turn(self, text: str) -> None:
        self._turn_id = ""
        prompt = [{"type": "text", "text": text}]
        started = await self._call("turn/start", threadId=self.session_id, input=prompt, sandboxPolicy=self._sandbox)
        self._turn_id = identifier(member(started, "turn").get("id"))

    async def interrupt(self) -> None:
        if self._turn_id:
            turn = {"threadId": self.session_id, "turnId": self._turn_id}
            self.send({"id": new_request_id(), "method": "turn/interrupt", "params": turn})

    def handle(self, message: JsonObject) -> None:
        method, params = string(message.get("method")), record(message.get("params"))
        if not method:
            self.resolve(rpc_id(message.get("id")), message)
        elif "id" in message:
            self._on_request(rpc_id(message["id"]), method, params)
        elif method == "serverRequest/resolved":
            self.withdraw(params.get("requestId"))
        elif params.get("threadId") == self.session_id:  # A sub-agent is a session of its own.
            self._on_notification(method, params)

    async def _call(self, method: str, **params: Json) -> JsonObject:
        request_id = new_request_id()
        reply = await self.exchange(request_id, {"id": request_id, "method": method, "params": params})
        if "error" in reply:
            raise DriverError("agent", f"Codex refused {method}", string(member(reply, "error").get("message")))
        return record(reply.get("result"))

    async def _choose_sandbox(self) -> JsonObject | None:
        """Unless the user has chosen one, approvals take its place: by default an approved command cannot write.

        It goes with each turn, since Codex saves a folder as trusted when a thread starts there with such access.
        """
        config = member(await self._call("config/read", cwd=str(self.options.folder)), "config")
        is_chosen = any(map(config.get, ("sandbox_mode", "sandbox_workspace_write", "default_permissions")))
        return None if is_chosen or self.options.approval == "none" else {"type": "dangerFullAccess"}

    def _on_notification(self, method: str, params: JsonObject) -> None:
        item, delta = record(params.get("item")), string(params.get("delta"))
        match method:
            case "item/agentMessage/delta":
                self._streamed_id = string(params.get("itemId"))
                self.emit(contract.TextDelta(delta))
            case "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta":
                self.emit(contract.ReasoningDelta(delta))
            case "item/commandExecution/outputDelta":
                self.emit(contract.ToolUpdated(identifier(params.get("itemId")), delta))
            case "item/started" if started := started_tool(item):
                self._last_tool = started
                self.emit(started)
            case "item/completed" if finished := finished_tool(item):
                self.emit(finished)
            case "item/completed" if item.get("type") == "agentMessage" and item.get("id") != self._streamed_id:
                self.emit(contract.TextDelta(string(item.get("text"))))
            case "thread/tokenUsage/updated":
                self._on_usage(params)
            case "turn/completed":
                self._on_end(record(params.get("turn")))

    def _on_usage(self, params: JsonObject) -> None:
        """Codex repeats its last report on resuming, and after a request that gave none."""
        usage = record(params.get("tokenUsage"))
        if usage.get("total") != self._total_usage and params.get("turnId") == self._turn_id:
            self.emit(contract.UsageReported(Usage(*(count(member(usage, "last").get(key)) for key in _USAGE))))
        self._total_usage = usage.get("total")

    def _on_end(self, turn: JsonObject) -> None:
        if turn.get("status") == "completed":
            self.end_turn(TurnEnded("completed"))
        elif turn.get("status") == "interrupted":
            self.end_turn(TurnEnded("aborted"))
        else:
            self.end_turn(turn_failure(string(member(turn, "error").get("message"))))

    def _on_request(self, request_id: int | str, method: str, params: JsonObject) -> None:
        call_id = string(params.get("itemId")) or None
        stated = {key: params[key] for key in ("cwd", "reason", "grantRoot") if params.get(key)}

        def ask(tool: str, arguments: Json, accepted: JsonObject, declined: JsonObject, is_one: bool = True) -> None:
            def reply(granted: bool) -> None:
                self.send({"id": request_id, "result": accepted if granted else declined})

            self.ask_approval(request_id, tool, arguments, call_id, reply, is_one_tool=is_one)

        match method:
            case "item/commandExecution/requestApproval":
                ask("exec_command", command_arguments(params), {"decision": "accept"}, {"decision": "decline"})
            case "item/fileChange/requestApproval":
                # Only the item, which has just started, holds the changes.
                tool = self._last_tool
                changes = record(tool.arguments) if tool and tool.call_id == call_id else {}
                ask("apply_patch", stated | changes, {"decision": "accept"}, {"decision": "decline"})
            case "item/permissions/requestApproval":
                wanted = {"permissions": record(params.get("permissions"))}
                ask("request_permissions", stated | wanted, wanted | {"scope": "turn"}, {"permissions": {}}, False)
            case "mcpServer/elicitation/request":
                meta, server = member(params, "_meta"), string(params.get("serverName"))
                accepted, declined = {"action": "accept", "content": {}}, {"action": "decline"}
                if meta.get("codex_approval_kind") != "mcp_tool_call":  # A server's own form.
                    self.send({"id": request_id, "result": declined})
                elif server in self.options.trusted_servers:
                    self.send({"id": request_id, "result": accepted})
                else:
                    arguments = {"reason": params.get("message"), "arguments": meta.get("tool_params")}
                    named = _ASKED_TOOL.search(string(params.get("message")))
                    tool_name = f"mcp__{server}__{named[1]}" if named else f"mcp__{server}"
                    ask(tool_name, arguments, accepted, declined, bool(named))
            case "item/tool/requestUserInput":
                self._on_questions(request_id, records(params.get("questions")), call_id)
            case _:
                self.counts["unknown_requests"] += 1
                self.send({"id": request_id, "error": {"code": _METHOD_NOT_FOUND, "message": "Method not found"}})

    def _on_questions(self, request_id: int | str, asked: list[JsonObject], call_id: str | None) -> None:
        def reply(answers: Answers) -> None:
            pairs = zip(asked, answers or (), strict=False)
            given = {string(question.get("id")): {"answers": list(chosen)} for question, chosen in pairs}
            self.send({"id": request_id, "result": {"answers": given}})

        self.ask_input(request_id, [_question(question) for question in asked], call_id, reply)


def _question(asked: JsonObject) -> Question:
    return Question(string(asked.get("question")), choices(asked.get("options")))
