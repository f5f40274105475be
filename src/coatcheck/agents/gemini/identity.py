"""Which session a request of Gemini CLI belongs to, and what it is for."""

from coatcheck.agents.requests import Headers, dig, first_id, prompt_purpose, route_purpose, system_purpose
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Caller, Purpose

# Set by session_header.cjs.
_SESSION_HEADER = "x-coatcheck-gemini-session"
_SYSTEM_TEXTS = {
    "You are a specialized Task Routing AI": Purpose.ROUTING,
    "You are a Task Routing AI": Purpose.ROUTING,
    "You are a specialized system component responsible for distilling chat history": Purpose.COMPACTION,
    "You are an expert code-editing assistant": Purpose.OTHER,
}
_PROMPTS = {"Summarize the user's primary intent or goal in this conversation": Purpose.TITLE}


def recognises(headers: Headers) -> bool:
    return headers.get("user-agent", "").startswith("GeminiCLI")


def identify(headers: Headers, body: Json, path: str) -> Caller:
    request = dig(body, "request") or body  # A Google login wraps the request, and names the session in it.
    # The conversation always streams; the rest are helpers, such as the check for who speaks next.
    usual = Purpose.TURN if ":streamGenerateContent" in path else Purpose.OTHER
    return Caller(
        "gemini",
        first_id(headers.get(_SESSION_HEADER), dig(request, "session_id")),
        purpose=route_purpose(path)
        or system_purpose(request, _SYSTEM_TEXTS)
        or prompt_purpose(request, _PROMPTS)
        or usual,
    )
