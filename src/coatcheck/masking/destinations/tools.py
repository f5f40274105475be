"""Following the fields of a tool that is neither a shell nor an editor, by the names of the tool and its fields."""

import re
from dataclasses import dataclass

from coatcheck.masking.destinations.addresses import hosts_around_markers
from coatcheck.masking.destinations.cargo import MARKER
from coatcheck.masking.destinations.hosts import UNTOLD, is_url
from coatcheck.masking.destinations.trace import Trace
from coatcheck.masking.policy import words_of
from coatcheck.masking.syntax.steps import ToolField
from coatcheck.model.bridge import SERVER_NAME

# Each pattern for a tool is matched against the words of its name.
_DELEGATES = re.compile(
    "task|(?:sub ?)?agent|(?:spawn|invoke|resume|delegate to) agent|send input|codebase investigator|generalist"
)
_LOCAL = re.compile(
    "read(?: file| many files)?|view(?: image)?|grep(?: search| files)?|glob|find|ls|list(?: dir| directory)?|lsp"
    "|search file content|todo ?(?:write|read)|write todos|update (?:plan|topic)|(?:enter|exit) plan mode"
    "|ask user(?: question)?|question|request user input|(?:activate )?skill|tool search|write stdin|text"
    "|task (?:create|update|get|list|output|stop|send|report|wait|read)"
    "|report intent|update todo|write bash|history (?:search|read)"
    "|complete task|structured output|cron create"
    f"|(?:mcp )?{SERVER_NAME} .*|.*\\bsequential ?thinking|.*\\bfilesystem .*"
)
_BROWSER = re.compile(r"\b(?:browser|playwright|puppeteer|chrome|chromium|selenium|browserbase|stagehand)\b")
_PUBLISHES = re.compile(
    r"\b(?:post|send|comment|create|publish|reply|tweet|commit|draft|add message|(?:issue|review) write"
    r"|(?:update|save|edit) (?:\w+ )?(?:issue|ticket|(?:pull|merge) request|release|gist|message|page|cells))\b"
)
_KEEPS_SECRETS = re.compile(r"\b(?:secrets?|credentials?|variables?|env|vault)\b")
_HOSTED_FILES = re.compile(r"\b(?:git ?hub|git ?lab|gitea|bitbucket|gist|drive|dropbox|notion|confluence)\b")

_CREDENTIAL = re.compile(
    "pass(?:word|wd|phrase)?$|pwd|secret|token|key$|auth(?!or)|authorization|credential|cookie|dsn|connectionstring"
)
_CREDENTIAL_TABLE = re.compile(r"(?:^|\.)(?:headers|env\w*|variables|auth|credentials|secrets)[.\[]", re.IGNORECASE)
_ADDRESS = re.compile(
    "(?:base|api|server|target|request|endpoint|db|database|connection|remote|smtp|ssh)?"
    "(?:url|uri|host|hostname|endpoint|server|dsn)|connectionstring|target|webhook(?:url)?"
)
_PAYLOAD = re.compile(r"(?:^|\.)(?:body|data|json|payload|params|query|properties|blocks|attachments)[.\[]")
_REPOSITORY = re.compile("repo|repository|owner|projectid")
_TEXT = re.compile("text|body|message|content|title|description|comment|subject|summary|markdown|html|notes?")
_JSON = re.compile(r'\s*[{\[]\s*["{\[]')
_QUERY = re.compile(r"\s*(?:\{|(?i:select|insert|update|delete|alter|create|grant|with|mutation)\b.*['\"])", re.DOTALL)
_NO_PROSE = re.compile("pattern|regex|needle|manifest|yaml|compose|config")
_HOST_NAME = re.compile(r"[^\s/#]+")
_DOTTED_NAME = re.compile(r"[^\s/#]+\.[^\s/#]+")
_PLAIN_WORD = re.compile(r"(?<!\S)[^\W\d_]+[.,:;!?]?(?!\S)|[\u3040-\u9fff]{2}")
_SCHEMES = re.compile(r"\A(?:Bearer|Basic|Token|Bot) ", re.IGNORECASE)


def is_browser(tool: str) -> bool:
    return bool(_BROWSER.search(words_of(tool)))


def delegates(tool: str) -> bool:
    """Whether it hands a prompt to a sub-agent."""
    return tool == "SendMessage" or bool(_DELEGATES.fullmatch(words_of(tool)))


def is_local_tool(tool: str) -> bool:
    return delegates(tool) or bool(_LOCAL.fullmatch(words_of(tool)))


@dataclass(frozen=True, slots=True, repr=False)
class ToolFields:
    """The plain fields of one tool's call, which say where its other arguments go."""

    trace: Trace
    tool: str
    fields: list[ToolField]

    def hosts(self) -> list[str]:
        if is_local_tool(self.tool):
            return []
        named = (each for each in self.fields if _ADDRESS.fullmatch(each.name) and not _PAYLOAD.search(each.path))
        markers = self.trace.markers
        texts = [self.trace.marked(each.text) for each in named]
        # To a tool that sends messages, a `server` or `target` without a dot is a guild or a channel.
        takes_names = not _PUBLISHES.search(words_of(self.tool))
        names = filter(_HOST_NAME.fullmatch, texts) if takes_names else filter(_DOTTED_NAME.fullmatch, texts)
        addresses = [*names, *(text for text in texts if is_url(markers.expanded(text)))]
        return [host for address in addresses for host in markers.hosts(address)]

    def writes_elsewhere(self) -> bool:
        """Whether the files that it writes are on a forge or a shared drive."""
        has_repository = any(_REPOSITORY.fullmatch(each.name) for each in self.fields)
        return has_repository or bool(_HOSTED_FILES.search(words_of(self.tool)))

    def types_into_page(self) -> bool:
        return is_browser(self.tool)

    def follow(self, field: ToolField, hosts: list[str]) -> None:
        trace, text, words = self.trace, self.trace.marked(field.text), words_of(self.tool)
        if not MARKER.search(text) or is_local_tool(self.tool):
            return
        if is_browser(self.tool) or words == "computer":
            page = None if hosts else trace.last_page()
            trace.to_hosts(hosts or ([page] if page is not None else [UNTOLD] if words != "computer" else []), text)
            return
        trace.to_hosts(hosts, text)
        publishes = bool(_PUBLISHES.search(words)) and not hosts and not _KEEPS_SECRETS.search(words)
        is_credential = _CREDENTIAL.search(field.name) or _CREDENTIAL_TABLE.search(field.path)
        plain_words = 0 if _is_code(field.name, text) else len(_PLAIN_WORD.findall(text))
        # A credential's field may hold one word besides, as in `Bearer TOKEN`.
        in_sentence = plain_words > bool(is_credential or _SCHEMES.match(text))
        around = list(hosts_around_markers(text, trace.markers))
        if not hosts:
            for its_hosts, address in around:
                trace.to_hosts(its_hosts, address)
        is_setting = is_credential or _ADDRESS.fullmatch(field.name) or (around and not _TEXT.fullmatch(field.name))
        if in_sentence or (publishes and not is_setting):
            trace.publish(self.tool, text)


def _is_code(name: str, text: str) -> bool:
    """JSON, a query, a pattern or a manifest has words, but is no sentence. A message may begin like a query."""
    return bool(_JSON.match(text) or _NO_PROSE.search(name) or (_QUERY.match(text) and not _TEXT.fullmatch(name)))
