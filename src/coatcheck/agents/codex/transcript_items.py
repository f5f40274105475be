"""The items of a Codex rollout as parts. They are the Responses API's, under the names that each release gave them."""

import re

from coatcheck.agents.transcripts.content import InjectedContext, block_text, blocks, output_text, typed_texts
from coatcheck.agents.transcripts.rows import record, string, whole_row
from coatcheck.model.entries import Part
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.text import to_bytes

CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call", "tool_call")
HOSTED_CALLS = ("web_search_call", "image_generation_call")
"""The provider runs these, and no result follows."""
RESULTS = ("function_call_output", "custom_tool_call_output", "tool_search_output", "tool_result", "function_result")

_CONTEXT = InjectedContext(
    """
    environment_context user_instructions turn_aborted user_shell_command user_action subagent_notification skill
    recommended_plugins hook_prompt goal_context codex_internal_context session_context
    """,
    ("# AGENTS.md instructions", "<image name=", "</image>"),
)
# What an editor, or the agent that sends a task, puts before the request.
_PREAMBLE = re.compile(
    r"# Context from my IDE setup:.*?## My request for Codex:\s*|Message Type: NEW_TASK\n.*?Payload:\n", re.DOTALL
)
_CIPHERTEXT = re.compile(r"[\w+/=-]{80}")
_FAILED = re.compile(
    r"""
    (?:(?:Chunk\ ID|Wall\ time):.*\n)* (?:Process\ exited\ with\ code|Exit\ code:)\ -?[1-9]
    | Script\ failed | unsupported\ call: | failed\ to\ parse\ function\ arguments | apply_patch\ verification\ failed
    """,
    re.VERBOSE,
)


def item_of(row: JsonObject) -> JsonObject:
    """The first rollouts held items bare."""
    payload = record(row.get("payload")) or row
    return record(payload.get("item")) or payload


def call_name(item: JsonObject) -> str:
    named = string(item.get("name")) or string(record(item.get("function")).get("name"))
    return named or string(item.get("type")).removesuffix("_call")


def call_arguments(item: JsonObject) -> Json:
    arguments = item.get("arguments")
    if isinstance(arguments, str):
        parsed = whole_row(to_bytes(arguments))
        return arguments if parsed is None else parsed
    return next((item[key] for key in ("arguments", "input", "action", "revised_prompt") if key in item), None)


def call_outcome(item: JsonObject) -> tuple[str, bool]:
    """A result's text, and whether it tells of a failure. Rollouts keep no flag for that."""
    output = next((item[key] for key in ("output", "result", "tools") if key in item), None)
    text = output_text(output)
    wrapped = whole_row(to_bytes(text)) if text.startswith('{"output":') else None
    if wrapped and "metadata" in wrapped:
        return output_text(wrapped["output"]), bool(record(wrapped["metadata"]).get("exit_code"))
    return text, _FAILED.match(text[:500]) is not None


def texts(item: JsonObject) -> list[str]:
    return [block_text(block) or _sealed_text(block) for block in blocks(item.get("content", item.get("message")))]


def _sealed_text(block: JsonObject) -> str:
    """A message between agents is only encrypted if the provider does that."""
    text = string(block.get("encrypted_content"))
    return "[encrypted]" if _CIPHERTEXT.match(text) else text


def reasoning(item: JsonObject) -> str:
    return "\n\n".join(filter(None, map(block_text, blocks(item.get("summary")) + blocks(item.get("content")))))


def _content_kinds(item: JsonObject) -> list[str]:
    """Where each block came from, in the rollouts that say."""
    kinds = record(item.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    return [string(kind) for kind in kinds] if isinstance(kinds, list) else []


def _is_typed(kind: str) -> bool:
    return kind.startswith("user.") or kind == "unknown"


def prompt_parts(item: JsonObject, *, injected: bool) -> list[Part]:
    kinds = iter(_content_kinds(item))
    parts: list[Part] = []
    for text in texts(item):
        added = not _is_typed(next(kinds, "unknown")) or injected
        start = preamble.end() if (preamble := _PREAMBLE.match(text)) else 0
        parts += _CONTEXT.split(text[:start], injected=True) + _CONTEXT.split(text[start:], injected=added)
    return parts


def is_prompt(item: JsonObject) -> bool:
    return bool(typed_texts(prompt_parts(item, injected=False)))
