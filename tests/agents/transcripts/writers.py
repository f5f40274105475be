"""Transcripts for tests: rows in each agent's format, and one conversation told in all of them."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import zstandard

from coatcheck.agents.transcripts.providers import discover_transcripts, history_provider
from coatcheck.model.entries import TextPart, ToolCallPart

SESSION = "019a0000-0000-7000-8000-00000000000a"
CHILD = "019a0000-5000-7000-8000-00000000000b"
START = 1_800_000_000


def at(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat().replace("+00:00", "Z")


def millis(second):
    return (START + second) * 1000


def encode(row):
    """As JavaScript writes it: raw UTF-8, and an escape for a lone surrogate."""
    return json.dumps(row, ensure_ascii=False).encode(errors="backslashreplace")


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    data = b"".join(encode(row) + b"\n" for row in rows)
    path.write_bytes(zstandard.compress(data) if path.suffix == ".zst" else data)
    return path


def write_document(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2))
    return path


def read(path, native_id=None):
    """The inspection and entries of the one session at a path."""
    (transcript,) = [
        found for found in discover_transcripts({}, [path]).transcripts if native_id in (None, found.native_id)
    ]
    stream = history_provider(transcript.adapter).stream_history(transcript)
    return stream.inspection, list(stream.entries)


def told(entries):
    """Each entry in a few words. Injected text is in brackets, and an abandoned entry starts with a dash."""

    def words(part):
        if isinstance(part, ToolCallPart):
            outcome = {"pending": "", "completed": f" = {part.result}", "failed": f" ! {part.error}"}[part.status]
            return f"{part.name}({part.id}){outcome}"
        if isinstance(part, TextPart):
            return f"[{part.text}]" if part.injected else part.text
        return f"({part.text})"

    return [f"{'-' * entry.abandoned}{entry.role}: {' '.join(map(words, entry.parts))}" for entry in entries]


def output_tokens(entries):
    return sum(entry.usage.output_tokens for entry in entries if entry.usage)


def claude_row(kind, row_id, parent, content, second=0, message=None, **more):
    row = {"type": kind, "uuid": row_id, "parentUuid": parent, "sessionId": SESSION, "cwd": "/repo"}
    return row | {"timestamp": at(second), "message": {"role": kind, "content": content, **(message or {})}, **more}


def claude_reply(row_id, parent, message_id, block, output=5, second=0, **more):
    usage = {"input_tokens": 7, "cache_read_input_tokens": 3, "output_tokens": output}
    block = {"type": "text", "text": block} if isinstance(block, str) else block
    message = {"id": message_id, "model": "m1", "usage": usage}
    return claude_row("assistant", row_id, parent, [block], second, message, **more)


def claude_call(call_id):
    return {"type": "tool_use", "id": call_id, "name": "shell", "input": {"command": "ls"}}


def claude_result(row_id, parent, call_id, text, second=0, **more):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": text}
    return claude_row("user", row_id, parent, [block], second, **more)


def claude_rows(prompts):
    rows = []
    for n, prompt in enumerate(prompts):
        rows += [
            claude_row("user", f"u{n}", f"d{n - 1}" if n else None, prompt, 10 * n),
            claude_reply(f"t{n}", f"u{n}", f"m{n}", {"type": "thinking", "thinking": "hm"}, 1, 10 * n + 1),
            claude_reply(f"c{n}", f"t{n}", f"m{n}", claude_call(f"call{n}"), 5, 10 * n + 1),
            claude_result(f"r{n}", f"c{n}", f"call{n}", "a.txt", 10 * n + 2, toolUseResult={"stdout": "a.txt"}),
            claude_reply(f"d{n}", f"r{n}", f"e{n}", "done", 5, 10 * n + 3),
        ]
    return rows


def codex_row(kind, second=0, **payload):
    return {"timestamp": at(second), "type": kind, "payload": payload}


def codex_meta(thread_id=SESSION, second=0, **more):
    return codex_row("session_meta", second, id=thread_id, cwd="/repo", cli_version="0.1.0", **more)


def codex_message(role, text, second=0):
    return codex_row("response_item", second, type="message", role=role, content=[{"type": "input_text", "text": text}])


def codex_count(replies, second=0):
    last = {"input_tokens": 10, "cached_input_tokens": 3, "output_tokens": 5}
    info = {"last_token_usage": last, "total_token_usage": {name: value * replies for name, value in last.items()}}
    return codex_row("event_msg", second, type="token_count", info=info)


def codex_rows(prompts):
    rows = [codex_meta(), codex_row("turn_context", model="m1")]
    for n, prompt in enumerate(prompts):
        call = {"call_id": f"call{n}", "name": "shell", "arguments": '{"command": "ls"}'}
        rows += [
            codex_message("user", prompt, 10 * n),
            codex_row("event_msg", 10 * n, type="user_message", message=prompt),
            codex_row("response_item", 10 * n + 1, type="reasoning", summary=[{"type": "summary_text", "text": "hm"}]),
            codex_row("response_item", 10 * n + 1, type="function_call", **call),
            codex_count(2 * n + 1),
            codex_row("response_item", 10 * n + 2, type="function_call_output", call_id=f"call{n}", output="a.txt"),
            codex_count(2 * n + 1),
            codex_row("event_msg", type="item_completed", item={"type": "AgentMessage", "content": [{"text": "done"}]}),
            codex_message("assistant", "done", 10 * n + 3),
            codex_count(2 * n + 2),
        ]
    return rows


def pi_header(second=0, **more):
    return {"type": "session", "version": 3, "id": SESSION, "timestamp": at(second), "cwd": "/repo", **more}


def pi_row(row_id, parent, role, content, second=0, **more):
    if role == "assistant":
        more = {"model": "m1", "usage": {"input": 7, "cacheRead": 3, "output": 5}, **more}
    message = {"role": role, "content": content, **more}
    return {"type": "message", "id": row_id, "parentId": parent, "timestamp": at(second), "message": message}


def pi_rows(prompts):
    rows = [pi_header()]
    for n, prompt in enumerate(prompts):
        call = {"type": "toolCall", "id": f"call{n}|fc_{n}", "name": "shell", "arguments": {"command": "ls"}}
        rows += [
            pi_row(f"u{n}", f"d{n - 1}" if n else None, "user", prompt, 10 * n),
            pi_row(f"c{n}", f"u{n}", "assistant", [{"type": "thinking", "thinking": "hm"}, call], 10 * n + 1),
            pi_row(f"r{n}", f"c{n}", "toolResult", "a.txt", 10 * n + 2, toolCallId=call["id"], toolName="shell"),
            pi_row(f"d{n}", f"r{n}", "assistant", [{"type": "text", "text": "done"}], 10 * n + 3),
        ]
    return rows


def pi_linear_rows(prompts):
    _, *rows = pi_rows(prompts)
    header = {name: value for name, value in pi_header().items() if name != "version"}
    return [header, *({name: row[name] for name in ("type", "timestamp", "message")} for row in rows)]


def gemini_header(session_id=SESSION, **more):
    return {"sessionId": session_id, "projectHash": "00", "startTime": at(0), **more}


def gemini_message(message_id, kind, content, second=0, **more):
    if kind == "gemini":
        more = {"model": "m1", "tokens": {"input": 10, "cached": 3, "output": 4, "thoughts": 1}, **more}
    return {"id": message_id, "timestamp": at(second), "type": kind, "content": content, **more}


def gemini_answer(call_id, text):
    return {"functionResponse": {"id": f"shell__{call_id}", "name": "shell", "response": {"output": text}}}


def gemini_call(call_id, second=0, **more):
    call = {"id": f"shell__{call_id}", "name": "shell", "args": {"command": "ls"}, "timestamp": at(second)}
    return call | {"status": "success", "result": [gemini_answer(call_id, "a.txt")], **more}


def gemini_rows(prompts):
    rows = [gemini_header()]
    for n, prompt in enumerate(prompts):
        reply = gemini_message(f"c{n}", "gemini", "", 10 * n + 1, thoughts=[{"subject": "hm"}])
        rows += [
            gemini_message(f"u{n}", "user", [{"text": prompt}], 10 * n),
            {"$set": {"lastUpdated": at(10 * n)}},
            reply,
            reply | {"toolCalls": [gemini_call(f"call{n}", 10 * n + 2)]},
            gemini_message(f"r{n}", "user", [gemini_answer(f"call{n}", "a.txt")], 10 * n + 2),
            gemini_message(f"d{n}", "gemini", "done", 10 * n + 3),
        ]
    return rows


def opencode_message(message_id, role, parts, second=0, **more):
    if role == "assistant":
        tokens = {"input": 7, "output": 4, "reasoning": 1, "cache": {"read": 3, "write": 0}}
        more = {"modelID": "m1", "tokens": tokens, **more}
    parts = [{"type": "text", "text": parts}] if isinstance(parts, str) else parts
    return {"id": message_id, "role": role, "time": {"created": millis(second)}, "parts": parts, **more}


def opencode_tool(call_id, second=0, **state):
    done = {"status": "completed", "input": {"command": "ls"}, "output": "a.txt", "time": {"end": millis(second)}}
    return {"type": "tool", "tool": "shell", "callID": call_id, "state": done | state}


def opencode_rows(prompts):
    rows = []
    for n, prompt in enumerate(prompts):
        parts = [{"type": "step-start"}, {"type": "reasoning", "text": "hm"}, opencode_tool(f"call{n}", 10 * n + 2)]
        rows += [
            opencode_message(f"u{n}", "user", prompt, 10 * n),
            opencode_message(f"c{n}", "assistant", parts, 10 * n + 1),
            opencode_message(f"d{n}", "assistant", "done", 10 * n + 3),
        ]
    return rows


def _without_parts(message):
    return {name: value for name, value in message.items() if name != "parts"}


def _newest_form(message):
    if message["role"] != "assistant":
        return {"time": message["time"], "text": message["parts"][0]["text"]}
    content = []
    for part in message["parts"]:
        if part["type"] == "tool":
            state = part["state"]
            output = [{"type": "text", "text": state["output"]}]
            part = {"type": "tool", "id": part["callID"], "name": part["tool"]}
            part["time"] = {"completed": state["time"]["end"]}
            part["state"] = {"status": state["status"], "input": state["input"], "content": output}
        content.append(part)
    return {"time": message["time"], "model": {"id": "m1"}, "tokens": message["tokens"], "content": content}


def write_database(path, messages, session_id=SESSION, *, newest=False, parent=None, created=0, revert=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    sessions = "session_v2" if newest else "session"
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS {sessions}
                (id PRIMARY KEY, parent_id, directory, revert, time_created, time_updated);
            CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
            CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_updated, data);
            CREATE TABLE IF NOT EXISTS session_message (id PRIMARY KEY, session_id, type, seq, time_updated, data);
        """)

        def insert(table, *values):
            values = [encode(value).decode() if isinstance(value, dict) else value for value in values]
            database.execute(f"INSERT OR REPLACE INTO {table} VALUES ({','.join('?' * len(values))})", values)

        insert(sessions, session_id, parent, "/repo", revert, millis(created), millis(created))
        for number, message in enumerate(messages):
            message_id, time = message["id"], message["time"]["created"]
            if newest:
                insert("session_message", message_id, session_id, message["role"], number, time, _newest_form(message))
                continue
            insert("message", message_id, session_id, time, time, _without_parts(message))
            for place, part in enumerate(message["parts"]):
                insert("part", f"{message_id}-{place}", message_id, session_id, time, part)
    return path


def write_storage(root, messages, *, first_layout=False):
    info = {"id": SESSION, "directory": "/repo", "time": {"created": millis(0), "updated": millis(0)}}
    rows = root / "session" if first_layout else root
    for message in messages:
        write_document(rows / "message" / SESSION / f"{message['id']}.json", _without_parts(message))
        for place, part in enumerate(message["parts"]):
            write_document(rows / "part" / (SESSION if first_layout else "") / message["id"] / f"{place}.json", part)
    return write_document(root / "session" / ("info" if first_layout else "p1") / f"{SESSION}.json", info)


def write_gemini_document(path, rows):
    return write_document(path, {"messages": list({row["id"]: row for row in rows if "id" in row}.values()), **rows[0]})


OPENCODE = ".local/share/opencode"


# By form: the adapter, the rows for some prompts, the place under HOME, and how rows get there.
def copilot_rows(prompts):
    def event(kind, row_id, second, **data):
        return {"type": kind, "data": data, "id": row_id, "timestamp": at(second)}

    usage = {"inputTokens": 10, "outputTokens": 5, "cacheReadTokens": 3}
    rows = [event("session.start", "s", 0, sessionId=SESSION, context={"cwd": "/repo"})]
    for n, prompt in enumerate(prompts):
        call = {"toolCallId": f"call{n}", "name": "shell", "arguments": {"command": "ls"}}
        rows += [
            event("user.message", f"u{n}", 10 * n, content=prompt),
            event("session.usage_record", f"x{n}", 10 * n + 1, usage=usage),
            event("assistant.message", f"c{n}", 10 * n + 1, model="m1", reasoningText="hm", toolRequests=[call]),
            event("user.message", f"k{n}", 10 * n + 1, content="a sub-agent's") | {"agentId": CHILD},
            event("tool.execution_complete", f"r{n}", 10 * n + 2, toolCallId=f"call{n}", result={"content": "a.txt"}),
            event("session.usage_record", f"y{n}", 10 * n + 3, usage=usage),
            event("assistant.message", f"d{n}", 10 * n + 3, model="m1", content="done"),
        ]
    return rows


def qwen_rows(prompts):
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "cachedContentTokenCount": 3, "totalTokenCount": 15}
    rows = []

    def add(kind, second, *parts):
        row = {"uuid": f"r{len(rows)}", "parentUuid": rows[-1]["uuid"] if rows else None, "sessionId": SESSION}
        reply = {"model": "m1", "usageMetadata": usage} if kind == "assistant" else {}
        rows.append(row | reply | {"type": kind, "timestamp": at(second), "cwd": "/repo", "message": {"parts": parts}})

    for n, prompt in enumerate(prompts):
        call = {"id": f"call{n}", "name": "shell"}
        add("user", 10 * n, {"text": prompt})
        add("system", 10 * n)
        add(
            "assistant",
            10 * n + 1,
            {"text": "hm", "thought": True},
            {"functionCall": call | {"args": {"command": "ls"}}},
        )
        add("tool_result", 10 * n + 2, {"functionResponse": call | {"response": {"output": "a.txt"}}})
        add("assistant", 10 * n + 3, {"text": "done"})
    return json.loads(json.dumps(rows))


FORMS = {
    "copilot": ("copilot", copilot_rows, f".copilot/session-state/{SESSION}/events.jsonl", write),
    "qwen": ("qwen", qwen_rows, f".qwen/projects/-repo/chats/{SESSION}.jsonl", write),
    "claude": ("claude", claude_rows, f".claude/projects/-repo/{SESSION}.jsonl", write),
    "codex": ("codex", codex_rows, f".codex/sessions/2027/01/15/rollout-1-{SESSION}.jsonl", write),
    "codex-zst": ("codex", codex_rows, f".codex/archived_sessions/rollout-1-{SESSION}.jsonl.zst", write),
    "pi": ("pi", pi_rows, ".pi/agent/sessions/--repo--/1.jsonl", write),
    "pi-linear": ("pi", pi_linear_rows, ".pi/agent/sessions/--repo--/1.jsonl", write),
    "gemini": ("gemini", gemini_rows, ".gemini/tmp/repo/chats/session-1.jsonl", write),
    "gemini-json": ("gemini", gemini_rows, ".gemini/tmp/repo/chats/session-1.json", write_gemini_document),
    "opencode": ("opencode", opencode_rows, f"{OPENCODE}/opencode.db", write_database),
    "opencode-v2": (
        "opencode",
        opencode_rows,
        f"{OPENCODE}/opencode-beta.db",
        lambda path, rows: write_database(path, rows, newest=True),
    ),
    "opencode-files": ("opencode", opencode_rows, f"{OPENCODE}/storage", write_storage),
    "opencode-first": (
        "opencode",
        opencode_rows,
        f"{OPENCODE}/project/repo/storage",
        lambda path, rows: write_storage(path, rows, first_layout=True),
    ),
}
