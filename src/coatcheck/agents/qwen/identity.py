"""Which session a request of Qwen Code belongs to, and what it is for."""

from coatcheck.agents.requests import Headers, first_id, prompt_purpose, route_purpose, system_purpose
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Caller, Purpose

# Set by preload.cjs.
_SESSION_HEADER = "x-coatcheck-qwen-session"
_SYSTEM_TEXTS = {
    "Generate a concise, sentence-case title": Purpose.TITLE,
    "You are the component that summarizes a conversation": Purpose.COMPACTION,
    "You are a specialized context summarizer": Purpose.OTHER,
    "You are a security classifier": Purpose.OTHER,
    "You are now acting as the managed memory": Purpose.OTHER,
    "You are a web search agent": Purpose.OTHER,
}
_PROMPTS = {"[SUGGESTION MODE:": Purpose.OTHER}


def recognises(headers: Headers) -> bool:
    return _SESSION_HEADER in headers or headers.get("user-agent", "").startswith("QwenCode/")


def identify(headers: Headers, body: Json, path: str) -> Caller:
    purpose = route_purpose(path) or system_purpose(body, _SYSTEM_TEXTS) or prompt_purpose(body, _PROMPTS)
    return Caller("qwen", first_id(headers.get(_SESSION_HEADER)), purpose=purpose or Purpose.TURN)
